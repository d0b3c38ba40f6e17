// Polls /proc for the scheduler's totals of a live target's threads, which schedstat.h then
// applies: now and then to correct switch records, and many times a second where there are none.
#pragma once

#include "core/collect/state.h"
#include "util/clock.h"

// A thread that has run this long is read even if it has not switched, to find stolen time. In a
// shorter interval, that would land in the wrong one.
#define LONG_RUN (100 * NS_PER_MS)

struct polling {
    const struct kernel *kernel;
    struct collector *collector;
    struct notes *notes;
    bool has_whole_processes;     // every thread and child of a watched process is watched
    size_t next_busy, next_other; // where the last rounds of corrections stopped
    uint64_t polled_at;
    uint64_t corrected_at; // when the threads that switch most were last corrected
    // The processes' CPU time and the threads' at the last poll, and what has gone to no thread.
    uint64_t process_time, thread_time;
    int64_t unclaimed;
    // Of the new threads that recent polls have caught. Those that they missed are taken to have
    // switched as often.
    double new_slices, new_running;
};

// False where the kernel keeps no such totals.
bool polling_is_possible(const struct kernel *kernel);
bool polling_read(const struct polling *polling, struct task *task, struct task_schedstat *totals);
// Corrects the threads that have switched most.
void polling_correct_busy(struct polling *polling);
bool polling_is_due_for_busy(const struct polling *polling);
// Splits a thread's untracked time, up to the collector's time.
void polling_split(struct polling *polling, struct task *task);
// The same for all of them.
void polling_split_all(struct polling *polling);
// When switch records stop.
void polling_begin(struct polling *polling);
// Switch records have been turned on again. A scan must follow, to give the tasks their states.
void polling_end(struct polling *polling);
// Before an interval is cut, once the collector's time has reached its end.
void polling_finish_interval(struct polling *polling);
