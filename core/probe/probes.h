// A probe reads from /proc why one live thread is blocked. Probes are made in rounds, and a token
// bucket, the allowance, limits how many there are in a second. docs/waits.md has the whole story.
#pragma once

#include "core/collect/state.h"
#include "core/probe/time_share.h"
#include "core/probe/wakeups.h"
#include "core/python/processes.h"
#include "pmu/files/open_files.h"

struct known_socket {
    uint64_t key; // its inode
    char *description;
    bool is_servers; // so a read waits for a client's next request
};

// What an epoll descriptor watches, in words.
struct known_epoll {
    struct task_fd key; // under its pid
    char *description;  // or NULL
    int only_fd;        // or -1 where it watches several
    uint64_t good_until;
};

enum { MOST_OPENERS = 8 };

// The processes that have the other end of a pipe or socket open, in the order of their pids.
struct openers {
    size_t count;
    struct opener {
        struct named_thread name;
        int32_t parent_pid;
        bool is_standard; // it has that end as its standard input, output or error
        uint64_t bytes;   // that it has written, if the waiter reads; or else read
    } items[MOST_OPENERS];
    uint64_t waiters_bytes; // the same for the waiter's process, the other way
    bool has_bytes;
};

// The process at the other end of a pipe or unix socket.
struct known_peer {
    struct task_fd key; // this end, under its pid
    uint64_t name;      // a hash of its link
    struct named_thread peer;
    struct openers openers;
    struct named_thread last_user; // the latest to be the only one that moved data
    uint64_t chosen_at, first_asked, good_until;
    uint64_t runnable, measured_at; // the peer's time on or waiting for a CPU, up to then
    int32_t measured_pid;
    bool is_busy, is_parent;
    bool is_unnamed; // the search is over, and the other end is not one other process's
};

// The thread that has some tid in its own PID namespace.
struct inner_thread {
    struct thread_id key; // the process that asks, and that tid
    int32_t tid;
};

struct lock_owner {
    struct thread_id id; // 0 for none
    int32_t claimed;     // the id that the lock names, even if no such thread lives
    bool by_layout;
    bool is_process; // of several threads, any of which may have taken the lock
};

struct seen_lock {
    struct lock_key {
        uint64_t address, command, awaited; // of a futex call
        int64_t pid;
    } key;
    struct lock_owner owner;
};

struct seen_holder {
    int32_t key; // its tid
    struct probed_holder *holder;
};

enum partner_kind { PARTNER_HOLDER, PARTNER_PEER, PARTNER_NONE };

// Waits whose holder, or whose other end, can change while they last.
struct followed_waits {
    VECTOR(int32_t) tids;
    size_t next;
    struct time_share share;
};

// Whether a lock in one process is in another's memory too.
struct shared_lock {
    struct shared_lock_key {
        uint64_t address;
        int32_t pid, other;
    } key;
    uint64_t checked_at;
    bool is_shared;
};

struct probes {
    const struct kernel *kernel;
    struct collector *collector;
    struct notes *notes;
    struct pythons *pythons; // may be NULL
    uint64_t refilled_at;
    size_t allowance;
    size_t retries;        // that this round may still make
    uint64_t last_read_at; // when the latest read of a thread's system call began
    bool had_work; // in the last round, so threads will probably have blocked again by the next

    struct time_share chasing; // each look for a short wait is paid for
    bool is_chasing;

    struct followed_waits followed[PARTNER_NONE]; // apart, so that idle readers delay no lock
    HASHMAP(struct seen_lock) locks;              // of this round
    HASHMAP(struct seen_holder) holders;          // of this round
    struct process *outsider; // the last process with a holder that is not watched; or NULL
    uint64_t outsider_read_at;

    HASHMAP(struct known_socket) sockets;
    HASHMAP(struct known_epoll) epolls;
    HASHMAP(struct known_peer) peers;
    HASHMAP(struct inner_thread) inner_threads;
    HASHMAP(struct shared_lock) shared_locks;
    struct open_files open_files;
    struct file_locks all_locks;
    uint64_t all_locks_read_at, all_locks_paused_until;
    struct time_share socket_tables, epoll_lists, file_scans, thread_scans, outsiders, stack_copies;
    bool wants_wakers; // some wait was on an object, and so may be ended by another thread
    struct wakeups wakeups;
};

// Probes the threads that have blocked since they were last probed, longest waiting first. It
// stops after a few milliseconds, so that the rings are not kept waiting; true if it did.
bool probes_run(struct probes *probes);
// When the allowance will cover the threads that are waiting for a probe, or half a second's
// worth of them. Fewer and larger rounds make the same number of probes for less.
uint64_t probes_ready_at(const struct probes *probes);
// Probes the threads that keep making short waits of a length that no probe has fallen in. The
// rings must just have been drained. Gives when to call it again, or UINT64_MAX.
uint64_t probes_chase(struct probes *probes);
void probes_free(struct probes *probes);
