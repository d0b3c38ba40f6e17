// Splits each task's time into running, queued and blocked, from switch records. To credit time is
// to add it to the task's row in the open interval. A task is in one state from `entered_at` on,
// and its time is credited up to `credited_until`.
#pragma once

#include "core/collect/state.h"

// Credits its time up to now.
void scheduler_credit(struct collector *collector, struct task *task);
// The same before a cut, when no more can be learnt of its untracked time.
void scheduler_finish_interval(struct collector *collector, struct task *task);
void scheduler_enter(struct collector *collector, struct task *task, enum task_state state);
// A task is born, calls exec, loses its events, or exits.
void scheduler_begin(struct collector *collector, struct task *task);
void scheduler_exec(struct collector *collector, struct task *task);
void scheduler_detach(struct collector *collector, struct task *task);
void scheduler_end(struct collector *collector, struct task *task);
void scheduler_on_switch(struct collector *collector, const struct record *record);
// Any task may have switched unseen since its last record.
void scheduler_on_loss(struct collector *collector);
// Switch records stop here, and every task is untracked until it is given a state again.
void scheduler_begin_polling(struct collector *collector);
// Call it just after a poll.
void scheduler_end_polling(struct collector *collector);

// A sample proves that a task whose state is in doubt is running.
static inline void scheduler_saw_running(struct collector *collector, struct task *task)
{
    if (task->state == TASK_RUNNING)
        return;
    if (task->state == TASK_RUNNABLE)
        task->state = TASK_RUNNING;
    else if (task->state == TASK_UNKNOWN && collector->times_running)
        scheduler_enter(collector, task, collector->is_polled ? TASK_UNTRACKED : TASK_RUNNING);
    else if (task->state == TASK_UNTRACKED && !collector->is_polled)
        scheduler_enter(collector, task, TASK_RUNNING);
}
