// What is known of a task's waits beyond their length: the stack that it left its CPU with, and
// what probes of /proc found it waiting for. Its latest probed wait of each length is kept.
#pragma once

#include "core/collect/state.h"

// Waits of like length tend to have like reasons. Each step is four times as long as the last.
enum wait_length {
    LENGTH_UNKNOWN,
    LENGTH_SHORTEST, // under 16 us
    LENGTH_UNDER_1MS = LENGTH_SHORTEST + 3,
    LENGTH_LONGEST = LENGTH_SHORTEST + 7, // over 67 ms
    LENGTH_UNTIMED,                       // of an untracked task, and over between two polls
};

enum { UNLIKE = UINT8_MAX };

enum wait_length wait_length_of(uint64_t time);
uint8_t wait_decade_of(uint64_t time);
// How much a probed wait's length differs from that of unprobed ones: from 0 up to UNLIKE.
unsigned wait_length_distance(const struct pending_key *unseen, enum wait_length seen);
// How unlike a wait that no probe saw is to one that a probe did, by its stack or else its length.
unsigned pending_distance(const struct pending_wait *seen, const struct pending_wait *unseen);

// The sample that the kernel takes as a task leaves its CPU.
void probed_waits_on_sample(struct collector *collector, struct task *task,
                            const struct record_sample *sample);
// The node of the stack of the wait that it is in, or NO_INDEX.
uint32_t probed_waits_current_stack(struct collector *collector, struct task *task);
// What a probe found. The task takes its content over.
void probed_waits_add(const struct collector *collector, struct task *task,
                      struct probed_wait wait);
// Whether the latest is the wait that the task is in.
static inline bool probed_waits_is_current(const struct task *task)
{
    return task->probed.time && task->probed.time >= task->entered_at;
}

// A probed wait in the terms of the open interval. The process is NULL where it is not watched.
struct wait_key probed_waits_key(struct collector *collector, struct process *process,
                                 const struct probed_wait *seen);
// The stack for its entry: the one that was sampled as it began or else, as far as the run has
// stacks, what the probe read.
uint32_t probed_waits_stack(struct collector *collector, struct task *task,
                            const struct probed_wait *seen, bool has_stacks);
// The probed wait that is most like some unprobed ones, or NULL.
const struct probed_wait *probed_waits_find_like(struct collector *collector, struct task *task,
                                                 const struct pending_key *unseen);
void probed_waits_free(struct task *task);
// NULL does nothing.
void probed_holder_release(struct probed_holder *holder);
// The same for a process that is in no table, whose `task_count` counts references.
void outsider_release(struct process *process);
void chain_set(struct chain *chain, const uint64_t *words, size_t length);
