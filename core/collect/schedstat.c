#include "core/collect/schedstat.h"

#include "core/collect/scheduler.h"
#include "core/collect/tasks.h"
#include "core/collect/waits.h"

// Switches count for something in a row once they make one part in this many of its running time.
enum { NOTICED_ONE_IN = 100 };

static uint64_t excess(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static void add_running(struct collector *collector, struct task *task, uint64_t time)
{
    tasks_row(collector, task)->running += time;
    task->credited.running += time;
    collector->totals.running += time;
}

// Moves `ran` from waiting to running, and raises the queued time to `queued_total`, as far as the
// task's row has waiting time to give. Gives how much became running time.
static uint64_t move_time(struct collector *collector, struct task *task, uint64_t ran,
                          uint64_t queued_total)
{
    struct thread *row = tasks_row(collector, task);
    if (!collector->times_waits) {
        add_running(collector, task, ran);
        return ran;
    }
    // A switch was credited as queued if the task had been preempted, and otherwise as blocked.
    const uint64_t surplus = excess(task->credited.queued, queued_total);
    const uint64_t from_blocked = MIN(excess(ran, MIN(surplus, row->queued)), row->blocked);
    const uint64_t from_queued = MIN(ran - from_blocked, row->queued);
    task->credited.queued = excess(task->credited.queued, from_queued);
    const uint64_t to_queued =
        MIN(excess(queued_total, task->credited.queued), row->blocked - from_blocked);
    task->credited.queued = MAX(task->credited.queued, queued_total);
    row->blocked -= from_blocked + to_queued;
    row->queued = row->queued - from_queued + to_queued;
    add_running(collector, task, from_blocked + from_queued);
    task->corrections.blocked_to_running += from_blocked;
    task->corrections.queued_to_running += from_queued;
    task->corrections.blocked_to_queued += to_queued;
    return from_blocked + from_queued;
}

// Records show how long a task was on a CPU. The scheduler leaves out what a hypervisor or
// interrupts stole of that, and the time from a wake-up to the preemption that it causes. The task
// was ready and got no work done, so that time becomes queued. Gives how much did.
static uint64_t take_back(struct collector *collector, struct task *task,
                          const struct task_schedstat *totals, bool may_be_running)
{
    const uint64_t most = totals->running + (may_be_running ? LONGEST_TICK : 0);
    const uint64_t over = excess(task->credited.running, most), skipped = MIN(over, task->skipped);
    task->credited.running -= over;
    task->skipped -= skipped;
    struct thread *row = tasks_row(collector, task);
    const uint64_t time = MIN(over - skipped, row->running);
    // A kernel that keeps no totals gives zeros.
    if (!time || !collector->finds_stolen_time || !totals->slices)
        return 0;
    row->running -= time;
    collector->taken_back += time;
    if (collector->times_waits) {
        row->queued += time;
        waits_add_queued(collector, task, time, 0);
    }
    return time;
}

// The totals are read a moment after the records, so they can hold time that records are yet to
// give. What is skipped here may come again, and is then not stolen.
static void skip_to(struct task *task, uint64_t running)
{
    task->skipped += excess(running, task->credited.running);
    task->credited.running = MAX(task->credited.running, running);
}

static void start_from(struct task *task, const struct task_schedstat *totals)
{
    task->credited = *totals;
    task->has_schedstat = true;
    task->switch_ins = 0;
    task->recorded_at_read = task->recorded.running;
}

void schedstat_correct(struct collector *collector, struct task *task,
                       const struct task_schedstat *totals)
{
    scheduler_credit(collector, task);
    // Where only some CPUs are watched, the totals may include time on the others.
    const bool ran_elsewhere =
        !collector->times_waits && totals->slices > task->credited.slices + task->switch_ins / 32;
    if (!task->has_schedstat || ran_elsewhere) {
        start_from(task, totals);
        return;
    }
    const uint64_t taken = take_back(collector, task, totals, task->state == TASK_RUNNING);
    const uint64_t in_queue = MIN(taken, excess(totals->queued, task->credited.queued));
    task->credited.queued += in_queue;
    collector->stolen += collector->times_waits ? taken - in_queue : 0;
    const uint64_t missed =
        MIN(excess(totals->running, task->credited.running), task->switch_ins * LONGEST_SWITCH);
    collector->totals.switch_time += move_time(collector, task, missed, totals->queued);
    collector->totals.checked_switches += task->switch_ins;
    skip_to(task, totals->running);
    task->credited.slices = totals->slices;
    task->switch_ins = 0;
    task->recorded_at_read = task->recorded.running;
}

static bool never_blocked(const struct task *task, const struct task_switches *switches,
                          uint64_t slices, uint64_t ran)
{
    if (!switches || !switches->is_runnable)
        return false;
    // One that has slept, and is woken but not yet on a CPU, has no new slice either.
    if (!task->has_switches)
        return !slices && ran && task->unknown - ran <= MAX(ran, LONGEST_TICK);
    return task->switches.is_runnable && switches->voluntary == task->switches.voluntary;
}

void schedstat_split(struct collector *collector, struct task *task,
                     const struct task_schedstat *totals, const struct task_switches *switches)
{
    scheduler_credit(collector, task);
    if (!task->has_schedstat) {
        scheduler_finish_interval(collector, task);
        start_from(task, totals);
        return;
    }
    const uint64_t time = task->unknown, slices = excess(totals->slices, task->credited.slices);
    uint64_t running = MIN(excess(totals->running, task->credited.running), time);
    uint64_t queued = MIN(excess(totals->queued, task->credited.queued), time - running);
    // The totals lag: by up to a tick while a task runs, and for as long as it is queued.
    if (never_blocked(task, switches, slices, running))
        *(!slices && (running || task->ran_at_last_poll) ? &running : &queued) +=
            time - running - queued;
    const uint64_t blocked = time - running - queued;
    const uint64_t blocks = switches && task->has_switches
                                ? excess(switches->voluntary, task->switches.voluntary)
                                : slices;
    struct thread *row = tasks_row(collector, task);
    row->flags |= THREAD_TIMED | THREAD_WAITS_TIMED;
    row->queued += queued;
    row->blocked += blocked;
    add_running(collector, task, running);
    task->credited.queued += queued;
    if (queued || slices > blocks)
        waits_add_queued(collector, task, queued, excess(slices, blocks));
    if (slices || running) {
        waits_add_untimed(collector, task, blocked, blocks, time);
        task->entered_at = task->state == TASK_UNTRACKED ? collector->now : task->entered_at;
    } else if (blocked) {
        waits_add_blocked(collector, task, blocked, false);
    }
    if (task->probed.time < task->entered_at && (blocked || blocks))
        waits_begin(collector, task);

    move_time(collector, task, excess(totals->running, task->credited.running), totals->queued);
    task->credited.queued += take_back(collector, task, totals, true);
    skip_to(task, excess(totals->running, LONGEST_TICK));
    if (slices)
        task->credited.queued = MIN(task->credited.queued, totals->queued + time);
    task->credited.slices = totals->slices;
    collector->totals.switches += slices;
    task->unknown = task->switch_ins = 0;
    task->was_timed = true;
    task->ran_at_last_poll = !slices && running == time;
    task->has_switches |= switches != NULL;
    task->switches = switches ? *switches : task->switches;
}

void schedstat_estimate_last_switches(struct collector *collector, struct task *task)
{
    const struct activity_totals *totals = &collector->totals;
    const bool has_average = totals->checked_switches >= BUSY_SWITCHES;
    if (!collector->times_waits || task->switch_ins < (has_average ? 1 : BUSY_SWITCHES))
        return;
    const uint64_t time =
        task->switch_ins *
        (has_average ? totals->switch_time / totals->checked_switches : LONGEST_SWITCH);
    if (has_average)
        move_time(collector, task, time, task->credited.queued);
    struct thread *row = tasks_row(collector, task);
    row->flags |= time > row->running / NOTICED_ONE_IN ? THREAD_ESTIMATED : 0U;
}
