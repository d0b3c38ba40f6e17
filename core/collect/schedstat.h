// Corrects a task's times with the scheduler's own totals, from /proc/PID/task/TID/schedstat.
//
// Switch records miss two things: the switch itself, which the scheduler charges to the task that
// comes in, and the queueing after a wake-up. They also count stolen time as running. A task
// without switch records is untracked, and the totals then split all of its time.
#pragma once

#include "core/collect/state.h"
#include "util/clock.h"

// The kernel adds to a running thread's CPU time once a tick.
#define LONGEST_TICK (12 * NS_PER_MS)
// The most running time that is put down to one switch. Any more comes of reading the totals a
// moment after the records.
#define LONGEST_SWITCH (50 * NS_PER_US)

// The time that records miss grows with a task's switches. It is busy once it has made this many
// since its totals were read.
enum { BUSY_SWITCHES = 32 };

// For a task with no untracked time.
void schedstat_correct(struct collector *collector, struct task *task,
                       const struct task_schedstat *totals);
// For one that has some. `switches` may be NULL.
void schedstat_split(struct collector *collector, struct task *task,
                     const struct task_schedstat *totals, const struct task_switches *switches);
// A task that has exited has no totals left to read, so its last switches are taken to be as long
// as those that were checked. Its row is marked as estimated where they matter, even if there is no
// average to go by.
void schedstat_estimate_last_switches(struct collector *collector, struct task *task);
