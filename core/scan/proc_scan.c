#include "core/scan/proc_scan.h"

#include "core/collect/moved_text.h"
#include "core/collect/schedstat.h"
#include "core/collect/scheduler.h"
#include "core/collect/tasks.h"
#include "pmu/proc/procfs.h"
#include "util/clock.h"

#include <errno.h>

static void read_maps(void *context, struct process *process)
{
    struct proc_scan *scan = context;
    process->maps_read_at = clock_now();
    struct moved_text_scan moved = {.collector = scan->collector, .process = process};
    const struct record_sink sink = {.take = moved_text_scan_take, .context = &moved};
    if (!procfs_read_maps(scan->kernel, process->pid, &sink) && errno == EACCES)
        notes_add(scan->notes, "some processes have no names for code mapped before the run: "
                               "reading their mappings needs CAP_SYS_PTRACE");
    moved_text_scan_end(&moved);
}

// False for a thread that has ended.
static bool read_stat(const struct proc_scan *scan, int32_t pid, int32_t tid,
                      struct task_stat *stat)
{
    return procfs_read_stat(scan->kernel, pid, tid, stat) && stat->state != 'Z' &&
           stat->state != 'X';
}

static void read_name(void *context, struct task *task)
{
    struct proc_scan *scan = context;
    struct task_stat stat;
    if (task->tid > 0 && read_stat(scan, task->process->pid, task->tid, &stat))
        tasks_name(scan->collector, task, stat.comm);
}

struct proc_readers proc_scan_readers(struct proc_scan *scan)
{
    return (struct proc_readers){read_maps, read_name, scan};
}

// NULL for a thread that has ended.
static struct task *read_thread(struct proc_scan *scan, struct thread_id id)
{
    struct collector *collector = scan->collector;
    struct task_stat stat;
    if (!read_stat(scan, id.pid, id.tid, &stat))
        return NULL;
    collector->readers.read_name = NULL; // the name has just been read
    struct task *task = tasks_get(collector, id.pid, id.tid);
    collector->readers.read_name = read_name;
    if (strcmp(task->comm, stat.comm) != 0)
        tasks_name(collector, task, stat.comm);
    if (task->state == TASK_EXITED || task->state == TASK_DETACHED)
        return task;
    const bool is_on_our_cpus = cpuset_has(scan->cpus, stat.cpu) || cpuset_next(scan->cpus, -1) < 0;
    const enum task_state state = collector->is_polled                  ? TASK_UNTRACKED
                                  : stat.state == 'R' && is_on_our_cpus ? TASK_RUNNABLE
                                                                        : TASK_BLOCKED;
    polling_split(&scan->polling, task);
    if (task->state == TASK_UNKNOWN || (task->state == TASK_UNTRACKED && !collector->is_polled))
        scheduler_enter(collector, task, state);
    if (!task->has_schedstat || !collector->started) {
        task->has_schedstat = (collector->times_waits || task->state == TASK_RUNNABLE) &&
                              polling_read(&scan->polling, task, &task->credited);
        task->switch_ins = 0;
    }
    return task;
}

void proc_scan_thread(struct proc_scan *scan, struct thread_id id)
{
    struct task *task = read_thread(scan, id);
    if (task)
        task->is_listed = true;
}

void proc_scan_after_loss(struct proc_scan *scan)
{
    struct collector *collector = scan->collector;
    for_each (entry, &collector->tasks) {
        struct task *task = entry->task;
        // The scan has given a state to those that it found. It misses a child whose fork was lost.
        if (task->tid <= 0 || task->state == TASK_EXITED ||
            (task->is_listed && task->state != TASK_UNTRACKED))
            continue;
        if (!read_thread(scan, (struct thread_id){task->process->pid, task->tid}) &&
            task->state == TASK_UNTRACKED)
            scheduler_end(collector, task);
    }
    for_each (entry, &collector->processes) {
        entry->process->maps_read_at = 0;
        entry->process->version = ++collector->last_version;
    }
}

// It has not switched since /proc called it runnable, so it has either run or starved throughout.
static void resolve_runnable(struct proc_scan *scan, struct task *task)
{
    struct task_schedstat schedstat;
    struct task_stat stat;
    if (!read_stat(scan, task->process->pid, task->tid, &stat))
        task->state = TASK_EXITED;
    else if (!polling_read(&scan->polling, task, &schedstat) ||
             schedstat.running > task->credited.running)
        task->state = TASK_RUNNING;
    else if (scan->collector->now - task->entered_at > LONGEST_TICK)
        task->state = TASK_QUEUED;
}

void proc_scan_finish_interval(struct proc_scan *scan)
{
    for_each (entry, &scan->collector->tasks) {
        struct task *task = entry->task;
        if (task->state == TASK_RUNNABLE)
            resolve_runnable(scan, task);
        else if (task->state == TASK_DETACHED &&
                 procfs_has_ended(scan->kernel, task->process->pid, task->tid))
            scheduler_end(scan->collector, task);
    }
    polling_finish_interval(&scan->polling);
}
