// What a whole process has used, as /proc tells it. No read here walks its page tables.
#pragma once

#include "pmu/proc/procfs.h"

struct usage_counts {
    uint64_t user, system; // nanoseconds, in whole clock ticks
    uint64_t minor_faults, major_faults;
};

struct process_stat {
    char comm[COMM_SIZE];
    char state; // of its main thread: R, S, D and so on
    int32_t parent_pid;
    uint64_t started_at;   // on CLOCK_BOOTTIME, in whole clock ticks
    uint64_t arguments_at; // the address of its command line; 0 without the right to know it
    struct usage_counts own, children; // the second: of those that it has waited for
};

// Resident bytes. Both are 0 for a process that has ended, and for a kernel thread.
struct process_memory {
    uint64_t rss, anonymous;
};

// Bytes from and to storage. They include those of the children that it has waited for.
struct process_io {
    uint64_t read, written;
};

bool usage_read_stat(const struct kernel *kernel, int32_t pid, struct process_stat *stat);
// Through any living thread of the process.
bool usage_read_memory(const struct kernel *kernel, int32_t tid, struct process_memory *memory);
// Only root can open this file once the process has ended, but one that is held can still be read.
bool usage_read_io(const struct kernel *kernel, struct held_file *held, int32_t pid,
                   struct process_io *io);
// The bytes that one thread has asked of storage.
bool usage_read_thread_input(const struct kernel *kernel, int32_t pid, int32_t tid,
                             uint64_t *bytes);
// The bytes that it has written, or else read, on any descriptor. Calls such as send and splice do
// not count.
bool usage_read_transferred(const struct kernel *kernel, int32_t pid, bool written,
                            uint64_t *bytes);
// Whether one of its first descriptors is an epoll instance.
bool usage_has_epoll(const struct kernel *kernel, int32_t pid);
// The number after `name` at the start of a line, as in "read_bytes: 4096".
bool usage_find_number(const char *text, const char *name, uint64_t *number);
