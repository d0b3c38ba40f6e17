// Tasks and their mappings as /proc tells them. A task can vanish at any moment, so each read may
// fail, with errno set.
#pragma once

#include "pmu/abi/record.h"
#include "pmu/proc/held_file.h"
#include "util/vector.h"

struct id_list {
    VECTOR(int32_t) ids;
};

struct task_stat {
    char comm[COMM_SIZE]; // zero-padded
    char state;           // R, S, D, Z and so on
    bool is_exiting;
    int32_t parent_pid;
    int32_t cpu;
    uint64_t cpu_ticks;      // user and system
    uint64_t children_ticks; // the same for the children that its process has waited for
    uint64_t started_at;     // on CLOCK_BOOTTIME, in whole clock ticks
};

struct task_schedstat {
    uint64_t running, queued; // nanoseconds on a CPU, and waiting for one
    uint64_t slices;          // how often it has been given a CPU
};

struct task_switches {
    bool is_runnable;
    uint64_t voluntary; // how often it has blocked
};

enum { SYSCALL_NONE = -1, SYSCALL_RUNNING = -2 };

struct task_syscall {
    int64_t number; // SYSCALL_NONE where it is blocked outside one
    uint64_t arguments[6], sp, pc;
};

// These append.
bool procfs_list_processes(const struct kernel *kernel, struct id_list *pids);
bool procfs_list_threads(const struct kernel *kernel, int32_t pid, struct id_list *tids);

bool procfs_read_stat(const struct kernel *kernel, int32_t pid, int32_t tid,
                      struct task_stat *stat);
bool procfs_read_switches(const struct kernel *kernel, int32_t pid, int32_t tid,
                          struct task_switches *switches);
// Whether the thread is gone or on its way out. One that hidepid hides has not ended.
bool procfs_has_ended(const struct kernel *kernel, int32_t pid, int32_t tid);
// These two keep their file open in `held`, of which each needs its own for each thread.
bool procfs_read_schedstat(const struct kernel *kernel, struct held_file *held, int32_t pid,
                           int32_t tid, struct task_schedstat *schedstat);
bool procfs_read_syscall(const struct kernel *kernel, struct held_file *held, int32_t pid,
                         int32_t tid, struct task_syscall *call);
// The first number of a field of /proc/TID/status, as "Tgid" or "Uid".
bool procfs_read_status(const struct kernel *kernel, int32_t tid, const char *field,
                        int64_t *value);
// The command line with spaces between its words, or the name where that is empty.
bool procfs_read_command(const struct kernel *kernel, int32_t pid, struct buffer *command);
// Delivers a RECORD_MMAP for each mapping, through a living thread if the leader has exited.
bool procfs_read_maps(const struct kernel *kernel, int32_t pid, const struct record_sink *sink);
// What a descriptor refers to: a path, or as "socket:[8121]". The caller frees it. May be NULL.
char *procfs_read_descriptor(const struct kernel *kernel, int32_t pid, int32_t tid, int fd);
