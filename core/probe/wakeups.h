// Who wakes the watched threads, from the tracepoint sched:sched_waking on every CPU. The kernel
// turns each CPU's event off after a set number of samples, which bounds their cost at any load.
#pragma once

#include "core/collect/state.h"
#include "pmu/abi/ring.h"

struct wakeup {
    uint64_t time;
    int32_t woken;
    struct thread_id waker; // zeroes for an interrupt
};

struct waker_name {
    struct thread_id key; // of a thread that is not watched
    char comm[COMM_SIZE];
    uint64_t read_at;
};

struct tid_range {
    int32_t first, last;
};

// All zeroes is ready for use, once the first three are set.
struct wakeups {
    const struct kernel *kernel;
    struct collector *collector;
    uint32_t per_second; // the samples that may be taken; with 0 the events are closed

    bool lacks_right;     // which is then the obstacle
    const char *obstacle; // why there can be none, or NULL
    const char *failure;  // why there are none until the events are tried again, or NULL
    uint64_t opened_at, renewed_at, drained_at;
    uint64_t tracepoint; // its id, or 0 until it is found
    size_t pid_offset;   // in a sample's raw data
    struct rings rings;
    VECTOR(uint32_t) samples_left;   // by CPU
    VECTOR(struct tid_range) ranges; // of the threads whose wake-ups pass the kernel's filter
    VECTOR(struct wakeup) queue;     // in time order, from `next` on
    size_t next;
    HASHMAP(struct waker_name) names;
};

// Whether the budget is all that keeps them from being sampled.
static inline bool wakeups_are_paused(const struct wakeups *wakeups)
{
    return wakeups->tracepoint && !wakeups->per_second;
}

// Opens the events if need be, and lets them take more samples. For each round of probes.
void wakeups_renew(struct wakeups *wakeups);
void wakeups_free(struct wakeups *wakeups);
