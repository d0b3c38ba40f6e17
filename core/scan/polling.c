#include "core/scan/polling.h"

#include "core/collect/schedstat.h"
#include "core/collect/scheduler.h"

#include <unistd.h>

// Reads of schedstat a second.
enum { READS_FOR_BUSY = 256, READS_FOR_OTHERS = 24 };
// Stolen time gets a note once it is one part in this many of the time on CPUs.
enum { NOTED_ONE_IN = 10 };
// A thread takes its totals with it when it exits, so a busy one's must not wait for the interval's
// end.
#define BUSY_PAUSE (70 * NS_PER_MS)

#define NEW_THREADS_DECAY 0.9 // at each poll

bool polling_is_possible(const struct kernel *kernel)
{
    struct held_file file = {0};
    struct task_schedstat own;
    const bool done = procfs_read_schedstat(kernel, &file, getpid(), getpid(), &own);
    held_file_close(&file);
    return done && own.slices;
}

// The file stays open if it is likely to be read again soon.
bool polling_read(const struct polling *polling, struct task *task, struct task_schedstat *totals)
{
    const struct collector *collector = polling->collector;
    const bool done = procfs_read_schedstat(polling->kernel, &task->schedstat_file,
                                            task->process->pid, task->tid, totals);
    if (!collector->is_polled && task->switch_ins < BUSY_SWITCHES &&
        collector->tasks.count > READS_FOR_OTHERS)
        held_file_close(&task->schedstat_file);
    return done;
}

static bool is_tracked(const struct task *task)
{
    return !task->unknown && (task->state == TASK_RUNNING || task->state == TASK_QUEUED ||
                              task->state == TASK_BLOCKED);
}

// Corrects about `allowed` of the tasks with that many switches, round-robin from `*next` on. False
// if some must wait for their turn.
static bool correct_in_turns(struct polling *polling, uint32_t switches, double allowed,
                             size_t *next)
{
    struct collector *collector = polling->collector;
    size_t allowance = 1 + (size_t)allowed;
    for (size_t visited = 0; visited < collector->tasks.count; visited++, ++*next) {
        struct task *task = collector->tasks.items[*next % collector->tasks.count].task;
        if (task->switch_ins < switches || !is_tracked(task))
            continue;
        if (!allowance--)
            return false;
        struct task_schedstat totals;
        if (polling_read(polling, task, &totals))
            schedstat_correct(collector, task, &totals);
    }
    return true;
}

bool polling_is_due_for_busy(const struct polling *polling)
{
    const struct collector *collector = polling->collector;
    return collector->has_busy && !collector->is_polled &&
           collector->now >= polling->corrected_at + BUSY_PAUSE;
}

void polling_correct_busy(struct polling *polling)
{
    struct collector *collector = polling->collector;
    const uint64_t since = collector->now - MAX(polling->corrected_at, collector->origin);
    polling->corrected_at = collector->now;
    collector->has_busy = !correct_in_turns(
        polling, BUSY_SWITCHES, clock_seconds(since) * READS_FOR_BUSY, &polling->next_busy);
}

void polling_split(struct polling *polling, struct task *task)
{
    struct task_schedstat totals;
    const bool is_due =
        task->state == TASK_UNTRACKED || (task->unknown && task->state != TASK_EXITED);
    if (!is_due || !polling->collector->times_waits || task->tid <= 0 ||
        !polling_read(polling, task, &totals))
        return;
    if (task->has_schedstat && !task->credited.slices) {
        polling->new_slices += (double)totals.slices;
        polling->new_running += (double)totals.running;
    }
    const bool may_have_changed = totals.slices != task->credited.slices ||
                                  totals.running > task->credited.running ||
                                  task->switches.is_runnable;
    struct task_switches switches;
    const bool has_switches =
        may_have_changed &&
        procfs_read_switches(polling->kernel, task->process->pid, task->tid, &switches);
    schedstat_split(polling->collector, task, &totals, has_switches ? &switches : NULL);
}

static uint64_t time_in_rows(const struct collector *collector)
{
    return collector->totals.running - collector->taken_back;
}

// The watched processes' CPU time, with their exited threads and the children they waited for.
static uint64_t read_process_time(const struct polling *polling)
{
    uint64_t time = 0;
    for_each (entry, &polling->collector->processes) {
        clockid_t clock;
        struct task_stat stat;
        if (entry->key > 0 && clock_getcpuclockid(entry->key, &clock) == 0 &&
            procfs_read_stat(polling->kernel, entry->key, entry->key, &stat))
            time += clock_read(clock) + clock_ticks_to_ns(stat.children_ticks);
    }
    return time;
}

// A thread takes its totals with it when it exits. What the processes used beyond their living
// threads is shared among the active ones that exited, by the time that is unknown of each.
static void estimate_exited(struct polling *polling)
{
    struct collector *collector = polling->collector;
    struct thread *rows = collector->open->threads.items;
    const uint64_t process_time = read_process_time(polling);
    const int64_t slack = (int64_t)clock_ticks_to_ns(2); // children's time comes in whole ticks
    polling->unclaimed += (int64_t)(process_time - polling->process_time) -
                          (int64_t)(time_in_rows(collector) - polling->thread_time);
    uint64_t unknown = 0;
    for_each (row, &collector->exited_rows)
        unknown += rows[*row].unknown;
    // A large deficit means that a process has gone, and its time with it.
    if (polling->unclaimed >= -slack && unknown) {
        const double share = MIN((double)MAX(polling->unclaimed, 0) / (double)unknown, 1);
        for_each (row, &collector->exited_rows) {
            const uint64_t running = (uint64_t)(share * (double)rows[*row].unknown);
            rows[*row].running += running;
            rows[*row].unknown -= running;
            rows[*row].flags |= THREAD_TIMED | THREAD_ESTIMATED;
            collector->totals.running += running;
            polling->unclaimed -= (int64_t)running;
            collector->totals.switches +=
                (uint64_t)((double)running * polling->new_slices / MAX(polling->new_running, 1));
        }
    }
    polling->unclaimed = llabs(polling->unclaimed) <= slack ? polling->unclaimed : 0;
    polling->new_slices *= NEW_THREADS_DECAY;
    polling->new_running *= NEW_THREADS_DECAY;
    polling->process_time = process_time;
    polling->thread_time = time_in_rows(collector);
}

void polling_split_all(struct polling *polling)
{
    struct collector *collector = polling->collector;
    for_each (entry, &collector->tasks)
        polling_split(polling, entry->task);
    if (collector->is_polled && polling->has_whole_processes)
        estimate_exited(polling);
    collector->exited_rows.count = 0;
    polling->polled_at = collector->now;
}

void polling_begin(struct polling *polling)
{
    scheduler_begin_polling(polling->collector);
    polling->process_time = UINT64_MAX / 2; // so that the first poll only takes a starting point
    polling_split_all(polling);
}

void polling_end(struct polling *polling)
{
    polling_split_all(polling);
    scheduler_end_polling(polling->collector);
}

static void correct_long_runs(const struct polling *polling)
{
    struct collector *collector = polling->collector;
    for_each (entry, &collector->tasks) {
        struct task *task = entry->task;
        if (task->state == TASK_RUNNING)
            scheduler_credit(collector, task);
        struct task_schedstat totals;
        if (task->recorded.running - task->recorded_at_read >= LONG_RUN && is_tracked(task) &&
            polling_read(polling, task, &totals))
            schedstat_correct(collector, task, &totals);
    }
}

static void note_stolen_time(const struct polling *polling)
{
    struct collector *collector = polling->collector;
    if (collector->stolen > LONG_RUN / 2 &&
        collector->stolen * (NOTED_ONE_IN - 1) > interval_running_time(collector->open))
        notes_add(&collector->open->summary.notes,
                  "at times, the hypervisor or interrupts took over %d%% of the threads' time on "
                  "CPUs; that counts as queued",
                  100 / NOTED_ONE_IN);
    collector->stolen = 0;
}

void polling_finish_interval(struct polling *polling)
{
    const struct collector *collector = polling->collector;
    if (collector->has_untracked)
        polling_split_all(polling);
    polling_correct_busy(polling);
    if (collector->finds_stolen_time)
        correct_long_runs(polling);
    const uint64_t length = collector->now - collector->start;
    if (collector->times_waits &&
        !correct_in_turns(polling, 1, clock_seconds(length) * READS_FOR_OTHERS,
                          &polling->next_other) &&
        length > NS_PER_SECOND / 2)
        notes_add(polling->notes, "many threads wake up, so their queueing after a wake-up is read "
                                  "in turns, and counts as blocked until then");
    note_stolen_time(polling);
}
