#include "core/collect/survey.h"

#include "core/collect/scheduler.h"
#include "core/collect/tasks.h"
#include "pmu/procfs.h"
#include "util/clock.h"

#include <errno.h>

// Reads of schedstat a second. Threads that wake often queue the most, so they get the larger
// share.
enum { READS_FOR_BUSY = 256, READS_FOR_OTHERS = 24, BUSY_WAKE_UPS = 32 };

// The kernel adds to a running thread's CPU time once a tick.
#define LONGEST_TICK (12 * NS_PER_MS)

static void read_maps(void *context, struct process *process)
{
    struct survey *survey = context;
    process->maps_read_at = clock_now();
    const struct record_sink sink = {.take = collector_take, .context = survey->collector};
    if (!procfs_read_maps(survey->kernel, process->pid, &sink) && errno == EACCES)
        notes_add(survey->notes, "some processes have no names for code mapped before the run: "
                                 "reading their mappings needs CAP_SYS_PTRACE");
}

static bool read_stat(const struct survey *survey, const struct task *task, struct task_stat *stat)
{
    return procfs_read_stat(survey->kernel, task->process->pid, task->tid, stat) &&
           stat->state != 'Z' && stat->state != 'X';
}

static void read_name(void *context, struct task *task)
{
    struct survey *survey = context;
    struct task_stat stat;
    if (task->tid > 0 && read_stat(survey, task, &stat))
        tasks_name(survey->collector, task, stat.comm);
}

struct collector_questions survey_questions(struct survey *survey)
{
    return (struct collector_questions){read_maps, read_name, survey};
}

// The file stays open if it is likely to be read in every interval.
static bool read_schedstat(const struct survey *survey, struct task *task,
                           struct task_schedstat *schedstat)
{
    const bool done = procfs_read_schedstat(survey->kernel, &task->schedstat_file,
                                            task->process->pid, task->tid, schedstat);
    if (task->wake_ups < BUSY_WAKE_UPS && survey->collector->tasks.count > READS_FOR_OTHERS)
        held_file_close(&task->schedstat_file);
    return done;
}

void survey_thread(struct survey *survey, struct thread_id id, bool distrust)
{
    struct collector *collector = survey->collector;
    struct task_stat stat;
    if (!procfs_read_stat(survey->kernel, id.pid, id.tid, &stat) || stat.state == 'Z' ||
        stat.state == 'X')
        return;
    collector->questions.read_name = NULL; // the name has just been read
    struct task *task = tasks_get(collector, id.pid, id.tid);
    collector->questions.read_name = read_name;
    if (strcmp(task->comm, stat.comm) != 0)
        tasks_name(collector, task, stat.comm);
    if (task->state == TASK_EXITED)
        return;
    const bool is_on_our_cpus =
        cpuset_has(survey->cpus, stat.cpu) || cpuset_next(survey->cpus, -1) < 0;
    if (task->state == TASK_UNKNOWN || distrust)
        scheduler_enter(collector, task,
                        stat.state == 'R' && is_on_our_cpus ? TASK_RUNNABLE : TASK_BLOCKED);
    struct task_schedstat schedstat;
    if (!collector->times_waits && task->state != TASK_RUNNABLE)
        return;
    task->has_queued_total = read_schedstat(survey, task, &schedstat);
    task->queued_total = task->has_queued_total ? schedstat.queued : 0;
    task->running_at_seed = task->has_queued_total ? schedstat.running : 0;
}

void survey_after_loss(struct survey *survey)
{
    struct collector *collector = survey->collector;
    for_each (entry, &collector->tasks) {
        struct task_stat stat;
        struct task *task = entry->task;
        // One that was not just surveyed is probably gone.
        if (task->tid > 0 && task->entered_at < collector->now && !read_stat(survey, task, &stat))
            scheduler_end(collector, task);
    }
    for_each (entry, &collector->processes) {
        entry->process->maps_read_at = 0;
        entry->process->version = ++collector->last_version;
    }
}

// It has not switched since /proc called it runnable, so it has either run or starved throughout.
static void settle_runnable(struct survey *survey, struct task *task)
{
    struct task_schedstat schedstat;
    struct task_stat stat;
    if (!read_stat(survey, task, &stat))
        task->state = TASK_EXITED;
    else if (!read_schedstat(survey, task, &schedstat) || schedstat.running > task->running_at_seed)
        task->state = TASK_RUNNING;
    else if (survey->collector->now - task->entered_at > LONGEST_TICK)
        task->state = TASK_QUEUED;
}

// Takes turns among the tasks that have woken that often, from `*next` on. False if some must wait.
static bool correct_queueing(struct survey *survey, uint32_t wake_ups, size_t reads_per_second,
                             size_t *next)
{
    struct collector *collector = survey->collector;
    const double seconds = clock_seconds(collector->now - collector->start);
    size_t allowance = 1 + (size_t)(seconds * (double)reads_per_second);
    for (size_t visited = 0; visited < collector->tasks.count; visited++, ++*next) {
        struct task *task = collector->tasks.items[*next % collector->tasks.count].task;
        if (task->wake_ups < wake_ups || task->state == TASK_EXITED)
            continue;
        if (!allowance--)
            return false;
        struct task_schedstat schedstat;
        scheduler_credit(collector, task);
        if (read_schedstat(survey, task, &schedstat))
            scheduler_correct_queueing(collector, task, schedstat.queued);
    }
    return true;
}

void survey_finish_interval(struct survey *survey)
{
    for_each (entry, &survey->collector->tasks)
        if (entry->task->state == TASK_RUNNABLE)
            settle_runnable(survey, entry->task);
    if (!survey->collector->times_waits)
        return;
    correct_queueing(survey, BUSY_WAKE_UPS, READS_FOR_BUSY, &survey->next_busy);
    if (!correct_queueing(survey, 1, READS_FOR_OTHERS, &survey->next_other) &&
        survey->collector->now - survey->collector->start > NS_PER_SECOND / 2)
        notes_add(survey->notes, "many threads wake up, so their queueing after a wake-up is read "
                                 "in turns, and counts as blocked until then");
}
