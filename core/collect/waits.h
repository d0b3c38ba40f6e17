// Turns the time that tasks spend off their CPUs into entries, each with a reason and a stack.
//
// How long a task waits is measured. Why is known only where a probe of /proc fell inside the wait.
// A task's other waits are shared out among the reasons that probes found for waits like them.
#pragma once

#include "core/collect/state.h"
#include "util/clock.h"

#define WAIT_PROBE_PERIOD (100 * NS_PER_MS)

// The index of the event that measures waiting, if it is on; or SIZE_MAX.
size_t waits_event(const struct collector *collector);
// Queues the task for a probe.
void waits_begin(struct collector *collector, struct task *task);
// Time spent waiting for a CPU, in which `ended` such waits ended.
void waits_add_queued(struct collector *collector, struct task *task, uint64_t time,
                      uint64_t ended);
// Time spent in the task's current wait, which `ends` here or goes on.
void waits_add_blocked(struct collector *collector, struct task *task, uint64_t time, bool ends);
// The time that an untracked task was blocked for since the last poll, in which it also ran.
void waits_add_untimed(struct collector *collector, struct task *task, uint64_t time,
                       uint64_t ended, uint64_t since_last_poll);
// At the interval's end, once all time is credited.
void waits_finish_interval(struct collector *collector);
