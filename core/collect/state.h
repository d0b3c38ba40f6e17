// The collector's state, which the files of this folder and the feeds share: the tasks and their
// address spaces as of the last record, and the open interval, which is the one being filled.
// A task is a thread, as in the kernel.
#pragma once

#include "core/collect/collector.h"
#include "core/collect/maps.h"
#include "core/model/script_stack.h"
#include "pmu/proc/procfs.h"

enum {
    CHAIN_LIMIT = 1024, // words
    IMAGE_CACHE_SIZE = 16,
    ENTRY_CACHE_SIZE = 512,
    CALLERS_CACHE_SIZE = 2048,
    CALLERS_KEY_WORDS = 1 << 16,
    BACKLOG_SIZE = 2048,
    RECENT_SAMPLES = 16,
    LINK_CACHE_SIZE = 4096,
    KNOWN_STARTS = 4,
    START_DEPTH = 3,
    COPY_SIZE_COUNT = 7,
};

// The C library's frames at the start of a process's threads, from the innermost out. Those of one
// that is less deep end in 0.
struct thread_starts {
    uint64_t addresses[KNOWN_STARTS][START_DEPTH];
    uint32_t next;
};

// How much of the stack the samples have needed copied, since the feed last cleared this.
struct copy_needs {
    uint64_t samples;
    uint64_t by_size[COPY_SIZE_COUNT]; // LEAST_FITTED_COPY, and then each twice the one before
    uint64_t unwound;                  // frame pointers would not have made these whole
};

struct process {
    int32_t pid;
    uint32_t task_count;
    uint32_t version; // changes with its code mappings, and is no other process's
    struct maps maps;
    struct code_period jit_period; // of its generated code, around its latest sample
    struct maps images;            // whole loaded files, for naming variables
    struct thread_starts starts;
    uint64_t maps_read_at;    // 0 if they are not known yet
    unsigned fruitless_reads; // of /proc, in a row, that lacked the address sought
    uint64_t probed_at;       // when `is_stopped` was read
    bool is_stopped;
    bool is_growing;      // its anonymous memory is
    int32_t inner_pid;    // in its own PID namespace; 0 until that is read
    int32_t last_sampled; // the tid of its latest sample
};

enum task_state {
    TASK_UNKNOWN,
    TASK_RUNNABLE, // /proc said so: running or queued, until a record tells which
    TASK_RUNNING,
    TASK_QUEUED,
    TASK_BLOCKED,
    TASK_UNTRACKED, // its switch records were lost or are off, so /proc must tell its times
    TASK_DETACHED,  // it has no events, so nothing is known but its name
    TASK_EXITED,
};

// See stacks.h.
struct chain {
    VECTOR(uint64_t) words;
};

// A thread or process that need not be watched. A tid of 0 is none.
struct named_thread {
    int32_t tid;
    char comm[COMM_SIZE];
};

// What a probe of /proc found a task waiting for.
struct probed_wait {
    // /proc was read between these. It may be of any wait that the thread was in meanwhile.
    uint64_t time, read_by; // 0 for none
    enum wait_reason reason;
    uint32_t flags; // enum wait_flag
    uint64_t address, pc;
    char *text;
    int fd;                     // the one descriptor that it waits on, or -1
    uint64_t gil;               // the address of Python's lock, if that is what it waits for
    struct chain chain;         // its stack, where one was sampled
    struct chain user_chain;    // its stack as the probe read it
    struct script_stack script; // the same in Python, which then stands for it
    uint32_t length;            // of that wait: an enum wait_length

    // These are renewed while the wait lasts.
    struct task_syscall call;
    struct probed_holder *holder; // or NULL
    int32_t claimed_by;           // the tid that the lock has held since that time
    uint64_t claimed_since;
    struct named_thread peer;
    bool is_peer_unnamed; // as on a pipe between two threads

    struct probed_wait *earlier; // the latest of each other length
};

// The holder of a lock at one moment. All who wait for it then share this.
struct probed_holder {
    size_t references;
    struct named_thread name;
    int32_t pid;
    struct process *outsider; // its code, where its process is not watched; or NULL
    struct probed_wait doing; // with no reason where it was running
    uint64_t seen_at;
    uint64_t born_at; // or any time before that
    uint32_t task;    // its serial, where it is watched; or 0
    bool was_traced;
    int32_t closes_cycle; // the tid that waits for it in a deadlock, or 0
};

// Time in the open interval that schedstat has moved from one state to another.
struct corrections {
    uint64_t blocked_to_queued, blocked_to_running, queued_to_running;
};

// A polled task's recent waits that were over between two polls, and those of the last such
// stretch.
struct short_waits {
    double time, count;
    uint64_t last_time, last_count;
};

struct task {
    int32_t tid;
    uint32_t serial;   // tells it from an earlier task with its tid
    int32_t inner_tid; // in its own PID namespace; 0 until that is read
    struct process *process;
    char comm[COMM_SIZE];
    uint64_t named_at;
    uint64_t born_at;         // 0 if that was before the run
    uint32_t row, row_serial; // its place in the open interval's threads, if the serial matches

    enum task_state state;
    bool was_switched; // into that state, by a record
    uint64_t entered_at, credited_until;
    // How much of the totals in its schedstat file is in some interval. The rest, records missed.
    struct task_schedstat credited;
    struct task_schedstat recorded;      // the part of that which records gave
    struct task_schedstat python_looked; // `recorded`, as of the python event's last look
    uint64_t recorded_at_read;           // its running time, as of schedstat's last reading
    uint64_t skipped;                    // running time in `credited` that is in no interval
    struct task_switches switches;       // as last read; only while it is untracked
    uint32_t switch_ins;                 // recorded since schedstat was read
    bool has_schedstat, has_switches, wants_probe;
    bool is_listed;        // a scan of the target's threads has found it
    bool was_timed;        // some of its time is known
    bool ran_at_last_poll; // and for all of the time since the poll before
    uint64_t unknown;      // its untracked time in the open interval, until schedstat tells

    struct held_file syscall_file, schedstat_file;
    uint64_t slices_at_probe, next_retry;
    bool shares_our_cpu;                 // when it last eluded a probe
    uint64_t bytes_read, slices_at_read; // when it was last probed in io_getevents
    struct probed_wait probed;
    struct chain off_cpu_chain; // its stack when it last left a CPU
    uint64_t off_cpu_chain_time;
    struct corrections corrections;
    struct short_waits short_waits;
    uint64_t blocked_before_poll; // probably, in its current wait, at the first poll inside that
    bool is_followed[2];          // for its holder, and for its peer
    bool is_chased;
    uint16_t lengths_probed;   // a bit for each enum wait_length
    uint32_t unprobed_waits;   // a score of its recent waits of the other lengths
    struct named_thread waker; // of its latest wake-up that was sampled
    uint64_t woken_at;

    // Where it was lately, for when it holds a lock. A sample of the kernel is 0.
    uint64_t sampled_at, recent_ips[RECENT_SAMPLES];
    uint32_t samples_taken;
};

struct task_entry {
    int32_t key;
    struct task *task;
};

struct process_entry {
    int32_t key;
    struct process *process;
};

// The entry that a sample without a stack or a memory access was last counted in.
struct cached_entry {
    uint64_t ip;
    uint64_t versions; // the interval's serial and the process's version
    uint64_t source;   // the thread's row, the event and the CPU
    uint32_t entry;
};

// What recent stacks came to in the open interval.
struct stack_cache {
    struct cached_image { // of a process's mapping of code
        uint64_t start, size;
        uint32_t version, image;
    } images[IMAGE_CACHE_SIZE];
    struct cached_link { // of a return address
        uint64_t address;
        uint32_t version;
        uint32_t link; // an enum frame_link
    } links[LINK_CACHE_SIZE];
    size_t last_depth;
    struct cached_node { // the callers that were added last, from the outermost in
        struct frame_key frame;
        uint32_t node;
    } last[CHAIN_LIMIT];
    // The node of a chain's callers. A hash picks the slot, and then the whole key is compared.
    // Keys lie in a ring, so a slot is valid until the ring has been written all the way round.
    struct cached_callers {
        uint64_t position; // `written`, when its key was
        uint32_t hash, node;
    } callers[CALLERS_CACHE_SIZE];
    uint64_t written;                               // words, since the start
    uint64_t keys[CALLERS_KEY_WORDS + CHAIN_LIMIT]; // with room for the last key to overhang
};

// A sample in the backlog. Its stack, `innermost` under `callers`, has no node yet.
struct waiting_sample {
    struct entry entry;
    struct frame_key innermost;
    uint32_t callers;
};

// The sum of a task's like waits in the open interval. At its end they become entries.
struct pending_wait {
    struct pending_key {
        int32_t tid;
        uint32_t task; // its serial
        uint32_t thread, stack;
        uint32_t wait; // NO_INDEX for the waits that no probe saw
        int32_t waker;
        uint32_t waker_comm; // one of the interval's texts, if there is a waker
        uint8_t length;      // an enum wait_length
        uint8_t decade;      // as in a wait's key
        bool is_queued;
        bool goes_on; // past the interval's end, so it may yet be longer
    } key;
    uint64_t time, ended, longest;
    uint64_t ends_time; // of long waits that were polled: about how much fell between polls
    uint32_t probes;    // that fell inside them
};

// What the target has done since the start, for working out what watching it costs.
struct activity_totals {
    uint64_t running, switches;
    uint64_t recorded_switches, handovers;  // the second: straight from another watched thread
    uint64_t checked_switches, switch_time; // what schedstat has added to that many recorded ones
    uint64_t sampled_wakeups;               // that watched threads made
};

struct switch_out {
    uint64_t time;
    int32_t tid;
};

// Brings each task's `waker` up to the collector's time.
struct wakeup_source {
    void (*deliver)(void *context); // NULL where wake-ups are not sampled
    void *context;
};

struct collector {
    struct symbolizer *symbolizer;

    // The feed sets these.
    const struct event_infos *events;
    struct proc_readers readers;
    struct memory_system memory;
    struct wakeup_source wakeups;
    const struct build_id *recorded_kernel; // NULL where it is live
    bool times_running;                     // switch records come
    bool times_waits;       // and from every CPU, so a thread that is switched out is waiting
    bool is_polled;         // no switch records come for now, so every task is untracked
    bool saw_loss;          // for the feed to clear
    bool has_untracked;     // some task may have untracked time in the open interval
    bool has_busy;          // some task has made BUSY_SWITCHES since its schedstat was read
    bool finds_stolen_time; // for the feed to set: see schedstat.c
    uint64_t stolen;        // from running tasks, in the open interval
    uint64_t taken_back;    // the part of `totals.running` that schedstat has since denied
    uint64_t stacks_sampled_since; // while it is polled: when off-cpu was last turned on
    struct activity_totals totals;
    struct copy_needs copy_needs;
    VECTOR(uint32_t) exited_rows; // of the tasks that have exited untracked since the last poll
    VECTOR(struct switch_out) last_switches; // by CPU

    HASHMAP(struct task_entry) tasks;
    HASHMAP(struct process_entry) processes;
    struct module *kernel;
    struct maps kernel_maps; // a recording's
    uint32_t last_version, last_task;
    uint64_t last_exec;
    uint64_t next_fault_stack;   // no page fault is unwound before then
    VECTOR(int32_t) probe_queue; // tids of the tasks that have blocked since they were probed
    VECTOR(int32_t) chased;      // a few of those whose short waits the probes keep missing

    struct interval *open;
    uint32_t serial;             // of the open interval
    uint64_t origin, start, now; // of the run, of the open interval, and of the latest record
    bool started;
    HASHMAP(struct pending_wait) pending_waits;

    uint64_t chain[CHAIN_LIMIT];
    struct cached_entry entry_cache[ENTRY_CACHE_SIZE];
    struct stack_cache stack_cache;
    size_t backlog_count;
    struct waiting_sample backlog[BACKLOG_SIZE];
};

static inline struct reading *collector_reading(struct collector *collector, size_t event)
{
    struct summary *summary = &collector->open->summary;
    vector_extend(&summary->events, event + 1);
    return &summary->events.items[event];
}
