// What the Threads view knows of each row beside its samples: times, waits, ratios and history.
#pragma once

#include "core/query/ratios.h"
#include "core/query/result.h"

// What a thread, or a heading's threads, did beside being sampled.
struct activity {
    struct thread thread;
    struct named_wait {
        enum wait_reason reason;
        const char *object;
    } longest_wait;
    uint64_t longest_wait_time;
    struct ratio_sums {
        uint64_t part, whole;
    } * ratios;    // by enum ratio_kind; NULL where the events make none
    uint32_t slot; // one past its place in each interval's `cpus`, or 0
    float *series; // NULL until it is read
};

struct threads_state {
    struct ratio ratios[RATIO_COUNT];
    bool has_ratio[RATIO_COUNT];
    size_t history_end, series_length; // in intervals
    // The CPUs used in each of those, or NAN. An interval has a slot for each of the result's
    // `threads`, and then for each heading.
    float *cpus;
    uint32_t slots, slots_taken;
    struct activity **activities; // by those threads; NULL for one that has no row
};

extern const struct row_accumulator THREAD_ACTIVITY;

static inline struct activity *activity_of(const struct result *result, const struct row *row)
{
    return result_row_state(result, row, &THREAD_ACTIVITY);
}

// activity.c

// Adds a row for each thread that has no samples, and fills in every row's activity.
void activity_gather(struct result *result);
// Its `ratios`, which it is given if it has none.
struct ratio_sums *activity_ratios(struct result *result, struct activity *activity);
bool thread_passes_filters(struct result *result, const struct thread_key *thread);

// The slot that a thread counts towards, as an activity has it.
typedef uint32_t slot_finder(struct result *result, void *context, const struct thread_key *thread);
// Adds each thread's running time in the last intervals to a slot.
void activity_trace(struct result *result, slot_finder *find, void *context);

// headings.c

// Takes the threads as they are listed, and lists them again with their headings.
void threads_add_headings(struct result *result);
