#include "core/collect/scheduler.h"

#include "core/collect/probed_waits.h"
#include "core/collect/schedstat.h"
#include "core/collect/tasks.h"
#include "core/collect/waits.h"

// Two records this close are of one switch.
#define SAME_SWITCH (20 * NS_PER_US)
// Several polls.
#define LONG_IDLE (300 * NS_PER_MS)

enum { MOST_CPUS = 1 << 16 }; // a recording may name any

static bool is_timed(const struct collector *collector, const struct task *task)
{
    // Every CPU's idle task has tid 0, and every dying task -1.
    return collector->started && collector->times_running && task->tid > 0;
}

static void credit(struct collector *collector, struct task *task, bool ends)
{
    const enum task_state state = task->state;
    if (state == TASK_RUNNABLE)
        return;
    const uint64_t from = MAX(task->credited_until, collector->start);
    task->credited_until = collector->now;
    if (state == TASK_DETACHED && collector->started)
        tasks_row(collector, task)->flags &= ~(uint32_t)(THREAD_TIMED | THREAD_WAITS_TIMED);
    if (state == TASK_UNKNOWN || state == TASK_DETACHED || state == TASK_EXITED ||
        !is_timed(collector, task) ||
        (state != TASK_RUNNING && state != TASK_UNTRACKED && !collector->times_waits))
        return;
    const uint64_t time = collector->now - MIN(from, collector->now);
    if (state == TASK_UNTRACKED) {
        task->unknown += time;
        collector->has_untracked = true;
        return;
    }
    task->was_timed = true;
    struct thread *row = tasks_row(collector, task);
    row->flags |= collector->times_waits ? THREAD_TIMED | THREAD_WAITS_TIMED : THREAD_TIMED;
    if (state == TASK_RUNNING) {
        row->running += time;
        task->credited.running += time;
        task->recorded.running += time;
        collector->totals.running += time;
    } else if (state == TASK_QUEUED) {
        row->queued += time;
        task->credited.queued += time;
        task->recorded.queued += time;
        waits_add_queued(collector, task, time, ends);
    } else {
        row->blocked += time;
        waits_add_blocked(collector, task, time, ends);
    }
}

void scheduler_credit(struct collector *collector, struct task *task)
{
    credit(collector, task, false);
}

static void credit_unknown(struct collector *collector, struct task *task)
{
    if (task->unknown)
        tasks_row(collector, task)->unknown += task->unknown;
    // Its schedstat totals include that time, so they need a new starting point.
    task->has_schedstat &= !task->unknown;
    task->unknown = 0;
}

void scheduler_finish_interval(struct collector *collector, struct task *task)
{
    credit(collector, task, false);
    credit_unknown(collector, task);
}

void scheduler_enter(struct collector *collector, struct task *task, enum task_state state)
{
    credit(collector, task, true);
    task->state = state;
    task->entered_at = task->credited_until = collector->now;
    task->was_switched = false;
    if (state == TASK_BLOCKED)
        waits_begin(collector, task);
}

void scheduler_begin(struct collector *collector, struct task *task)
{
    task->has_switches = task->switches.is_runnable = collector->is_polled;
    task->has_schedstat = true;
    if (collector->times_running)
        scheduler_enter(collector, task, collector->is_polled ? TASK_UNTRACKED : TASK_QUEUED);
    if (collector->started)
        tasks_row(collector, task)->flags |= THREAD_BORN;
}

void scheduler_exec(struct collector *collector, struct task *task)
{
    if (task->state == TASK_EXITED) {
        task->has_schedstat = task->has_switches = false;
        task->state = TASK_UNKNOWN;
        if (collector->started)
            tasks_row(collector, task)->flags &= ~(uint32_t)THREAD_EXITED;
    }
    scheduler_saw_running(collector, task);
}

void scheduler_detach(struct collector *collector, struct task *task)
{
    scheduler_enter(collector, task, TASK_DETACHED);
    credit_unknown(collector, task);
    // A merge orders a thread's rows by `named_at`, and must see the untimed ones as the later.
    char name[COMM_SIZE];
    tasks_name(collector, task, memcpy(name, task->comm, sizeof name));
}

void scheduler_end(struct collector *collector, struct task *task)
{
    if (task->state == TASK_EXITED)
        return;
    if (task->state == TASK_RUNNABLE)
        task->state = TASK_RUNNING;
    // One that has long been idle most likely ends because its process does.
    const bool was_idle = collector->is_polled && task->entered_at + LONG_IDLE < collector->now;
    scheduler_enter(collector, task, TASK_EXITED);
    if (!collector->started)
        return;
    if (task->unknown) {
        credit_unknown(collector, task);
        tasks_row(collector, task)->flags |=
            task->was_timed ? THREAD_TIMED | THREAD_WAITS_TIMED : 0U;
        if (!was_idle)
            vector_push(&collector->exited_rows, task->row);
        collector->totals.switches += collector->is_polled;
    } else if (task->row_serial == collector->serial) {
        schedstat_estimate_last_switches(collector, task);
    }
    if (task->row_serial == collector->serial)
        tasks_row(collector, task)->flags |= THREAD_EXITED;
}

static void count_switch(struct collector *collector, struct task *task,
                         const struct record *record)
{
    const bool out = record->context_switch.out;
    if (!out) {
        collector->has_busy |= ++task->switch_ins == BUSY_SWITCHES;
        task->credited.slices++;
        collector->totals.switches++;
        collector->totals.recorded_switches++;
    }
    if (record->cpu < 0 || record->cpu >= MOST_CPUS)
        return;
    vector_extend(&collector->last_switches, (size_t)record->cpu + 1);
    struct switch_out *last = &collector->last_switches.items[record->cpu];
    if (out)
        *last = (struct switch_out){collector->now, task->tid};
    else
        collector->totals.handovers +=
            last->tid != task->tid && collector->now - last->time < LONGEST_SWITCH;
}

void scheduler_on_switch(struct collector *collector, const struct record *record)
{
    if (record->tid <= 0)
        return;
    struct task *task = tasks_get(collector, record->pid, record->tid);
    const bool out = record->context_switch.out;
    if (task->state == TASK_EXITED) // CPU-wide records follow a task a little past its exit
        return;
    if (task->state == TASK_RUNNABLE)
        task->state = out ? TASK_RUNNING : TASK_QUEUED;
    const bool is_off_cpu = task->state == TASK_QUEUED || task->state == TASK_BLOCKED;
    if (out ? is_off_cpu : task->state == TASK_RUNNING) {
        // It is in that state already. Either it holds the event twice, which repeats each record,
        // or a record was lost.
        if (collector->now - task->entered_at < SAME_SWITCH && task->was_switched)
            return;
        // A sample can show that it runs just before its switch record does, but not long before.
        if (task->was_switched || (!out && collector->now - task->entered_at > LONGEST_TICK))
            task->state = TASK_UNTRACKED;
    }
    count_switch(collector, task, record);
    const enum task_state left = record->context_switch.preempted ? TASK_QUEUED : TASK_BLOCKED;
    scheduler_enter(collector, task, out ? left : TASK_RUNNING);
    task->was_switched = true;
}

static bool has_state(const struct task *task)
{
    return task->state == TASK_RUNNABLE || task->state == TASK_RUNNING ||
           task->state == TASK_QUEUED || task->state == TASK_BLOCKED;
}

void scheduler_on_loss(struct collector *collector)
{
    collector->saw_loss = collector->has_untracked = true;
    for_each (entry, &collector->tasks) {
        struct task *task = entry->task;
        if (collector->times_waits ? has_state(task) : task->state == TASK_RUNNING) {
            task->state = TASK_UNTRACKED;
            task->has_switches = false;
        }
    }
}

void scheduler_begin_polling(struct collector *collector)
{
    collector->is_polled = collector->has_untracked = true;
    for_each (entry, &collector->tasks) {
        struct task *task = entry->task;
        if (!has_state(task))
            continue;
        credit(collector, task, false);
        task->has_switches = false;
        task->blocked_before_poll = 0;
        task->switches.is_runnable = task->state != TASK_BLOCKED;
        task->state = TASK_UNTRACKED;
    }
}

// A stall makes the target quiet, and so ends the polling itself. It must stay one wait.
void scheduler_end_polling(struct collector *collector)
{
    collector->is_polled = false;
    for_each (entry, &collector->tasks) {
        struct task *task = entry->task;
        if (task->state != TASK_UNTRACKED || task->unknown || !probed_waits_is_current(task))
            continue;
        task->state = TASK_BLOCKED;
        task->entered_at -= MIN(task->blocked_before_poll, task->entered_at);
        task->off_cpu_chain_time = 0; // it may be of an earlier wait
    }
}
