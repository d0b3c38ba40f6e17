#include "core/collect/samples.h"
#include "core/collect/scheduler.h"
#include "core/collect/stacks.h"
#include "core/collect/tasks.h"
#include "core/collect/waits.h"

// CPU-wide samples still come for a task just after its exit record.
#define EXIT_GRACE (100 * NS_PER_MS)

struct collector *collector_create(struct symbolizer *symbolizer)
{
    static const struct event_infos no_events;
    struct collector *collector = alloc_one(struct collector);
    collector->symbolizer = symbolizer;
    collector->events = &no_events;
    collector->open = interval_create();
    collector->serial = 1;
    return collector;
}

void collector_free(struct collector *collector)
{
    if (!collector)
        return;
    tasks_free(collector);
    interval_free(collector->open);
    vector_free(&collector->probe_queue);
    vector_free(&collector->chased);
    vector_free(&collector->last_switches);
    vector_free(&collector->exited_rows);
    hashmap_free(&collector->pending_waits);
    free(collector);
}

void collector_start(struct collector *collector, uint64_t time)
{
    collector->origin = collector->start = collector->now = time;
    collector->started = true;
}

static void add_count(struct collector *collector, const struct record *record)
{
    struct reading *reading = collector_reading(collector, record->event);
    reading->counted |= record->type == RECORD_COUNT;
    reading->total.count += record->count.count;
    reading->total.enabled += record->count.enabled;
    reading->total.running += record->count.running;
}

static void end_task(struct collector *collector, const struct record *exit)
{
    struct task *task = tasks_find(collector, exit->tid);
    if (task && task->state != TASK_DETACHED) // its exit record came of an exec, and may repeat
        scheduler_end(collector, task);
}

void collector_take(void *context, const struct record *record)
{
    struct collector *collector = context;
    collector->now = MAX(collector->now, record->time);
    const bool is_measured =
        collector->started && (!record->time || record->time >= collector->origin);
    switch (record->type) {
    case RECORD_SAMPLE:
        if (is_measured)
            samples_add(collector, record);
        break;
    case RECORD_SWITCH:
        scheduler_on_switch(collector, record);
        break;
    case RECORD_MMAP:
        tasks_on_mmap(collector, record);
        break;
    case RECORD_COMM:
        tasks_on_comm(collector, record);
        break;
    case RECORD_FORK:
        tasks_on_fork(collector, record);
        break;
    case RECORD_EXIT:
        end_task(collector, record);
        break;
    case RECORD_DETACH:
        scheduler_detach(collector, tasks_get(collector, record->pid, record->tid));
        break;
    case RECORD_COUNT:
    case RECORD_TIMES:
        if (is_measured)
            add_count(collector, record);
        break;
    case RECORD_LOST:
        collector->open->summary.lost += record->lost.count;
        if (record->lost.samples_only)
            collector->open->summary.lost_samples_only += record->lost.count;
        else // even with no count: a read of the counters may have given that already
            scheduler_on_loss(collector);
        break;
    case RECORD_THROTTLE:
        collector->open->summary.throttled++;
        break;
    case RECORD_KSYMBOL:
        symbolizer_kernel_symbol(collector->symbolizer, record);
        break;
    case RECORD_OTHER:
        break;
    }
}

bool collector_is_full(const struct collector *collector, size_t limit)
{
    return interval_bytes(collector->open) > limit;
}

// The count of off-cpu is the time waited.
static void count_waits(struct collector *collector)
{
    const size_t event = waits_event(collector);
    if (event == SIZE_MAX || !collector->times_waits)
        return;
    struct reading *reading = collector_reading(collector, event);
    reading->counted = true;
    reading->total.enabled = reading->total.running = collector->now - collector->start;
    reading->total.count += interval_period(collector->open, event);
}

// The count of an interpreter's event is the time that its samples stand for. Its sampler sets
// `counted`, so that there is no count while no interpreter can be read.
static void count_interpreted(struct collector *collector, size_t event)
{
    struct reading *reading = collector_reading(collector, event);
    const uint64_t length = collector->now - collector->start;
    reading->total = (struct event_count){interval_period(collector->open, event), length, length};
}

// Where an event's counter is a whole CPU's or is on for part of the time, its count comes from
// what is known of the target.
static void estimate_count(struct collector *collector, size_t event)
{
    const struct event_info *info = &collector->events->items[event];
    struct event_count *total = &collector_reading(collector, event)->total;
    const uint64_t running = interval_running_time(collector->open);
    if (event_properties(info->kind).is_cpu_time) {
        *total = (struct event_count){running, running, running};
    } else if (info->cpu_wide) {
        const double on_pmu = total->enabled ? (double)total->running / (double)total->enabled : 1;
        *total = (struct event_count){interval_period(collector->open, event), running,
                                      (uint64_t)(MIN(on_pmu, 1) * (double)running)};
    }
}

// An interval is cut whenever an event is turned on or off, so one state holds for all of it.
static void describe_events(struct collector *collector)
{
    for (size_t i = 0; i < collector->events->count; i++) {
        struct reading *reading = collector_reading(collector, i);
        reading->info = collector->events->items[i];
        if (event_properties(reading->info.kind).is_interpreted && reading->info.state == EVENT_ON)
            count_interpreted(collector, i);
        if (reading->info.estimated && reading->counted)
            estimate_count(collector, i);
        if (reading->info.state != EVENT_ON && !reading->total.enabled && !reading->total.count)
            reading->time_off = collector->now - collector->start;
    }
}

struct interval *collector_cut(struct collector *collector, uint64_t time)
{
    collector->now = MAX(collector->now, time);
    samples_flush(collector);
    collector->has_untracked = false;
    for_each (entry, &collector->tasks)
        scheduler_finish_interval(collector, entry->task);
    waits_finish_interval(collector);
    count_waits(collector);
    describe_events(collector);
    tasks_sweep(collector, collector->now - MIN(EXIT_GRACE, collector->now));

    struct interval *cut = collector->open;
    cut->summary.memory = collector->memory;
    cut->summary.start = collector->start - collector->origin;
    cut->summary.end = collector->now - collector->origin;
    collector->open = interval_create_after(cut);
    collector->start = collector->now;
    collector->serial++;
    stacks_forget(collector);
    collector->exited_rows.count = 0;
    return cut;
}
