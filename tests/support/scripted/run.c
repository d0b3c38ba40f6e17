// The passing of time on the scripted kernel: counts, multiplexing, samples and throttling.
#include "tests/support/scripted/internal.h"

#include "util/clock.h"

#include <sys/eventfd.h>
#include <unistd.h>

static bool is_enabled_for(const struct scripted *scripted, const struct scripted_event *event,
                           const struct scripted_work *work)
{
    const bool watches = event->pid == -1 ? event->cpu == work->cpu
                                          : event->pid == scripted->target && !work->other_process;
    return event->fd >= 0 && event->enabled && event->leader->enabled && watches;
}

// A task's event is enabled wherever the task runs, but counts only on its own CPU and core type.
static bool can_count(const struct scripted_event *event, int cpu)
{
    return (event->cpu < 0 || event->cpu == cpu) && scripted_pmu_has_cpu(event->pmu, cpu);
}

static bool writes_for(const struct scripted *scripted, const struct scripted_event *event,
                       const struct scripted_work *work)
{
    return event->output && is_enabled_for(scripted, event, work) && can_count(event, work->cpu);
}

// The part of the work that an event sees, when its PMU's counters are shared out evenly.
static uint64_t time_on_counter(const struct scripted *scripted, const struct scripted_event *event,
                                const struct scripted_work *work)
{
    uint64_t rivals = 0;
    if (!event->pmu)
        return work->time;
    const bool is_confined =
        event->pmu->quirks & QUIRK_ONE_MOST_PRECISE && event->attr.precise_ip == 3;
    for_each (other, &scripted->events)
        rivals += (*other)->pmu == event->pmu && is_enabled_for(scripted, *other, work) &&
                  can_count(*other, work->cpu) && (!is_confined || (*other)->attr.precise_ip == 3);
    const unsigned counters = is_confined ? 1 : event->pmu->counters;
    return rivals > counters ? work->time * counters / rivals : work->time;
}

static uint64_t events_in(const struct scripted_event *event, const struct scripted_work *work,
                          uint64_t time)
{
    const uint64_t config = event->attr.config;
    if (!event->pmu)
        return config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK ? time : 0;
    const bool counts_memory = event->pmu->loads && event->attr.type != PERF_TYPE_HARDWARE;
    if (counts_memory && ((config == event->pmu->loads && !(work->data_src & PERF_MEM_OP_LOAD)) ||
                          (config == event->pmu->stores && !(work->data_src & PERF_MEM_OP_STORE))))
        return 0;
    return time / NS_PER_US * event->pmu->rate;
}

static uint64_t period_of(const struct scripted_event *event)
{
    const uint64_t per_second = event->pmu ? event->pmu->rate * 1000000 : NS_PER_SECOND;
    return event->attr.freq ? per_second / event->attr.sample_freq : event->attr.sample_period;
}

static void take_samples(struct scripted *scripted, struct scripted_event *event,
                         const struct scripted_work *work)
{
    const uint64_t period = period_of(event);
    const uint64_t due = (event->count - event->sampled_at) / period;
    const uint64_t allowed = scripted->rate_limit * work->time / NS_PER_SECOND;
    event->sampled_at += due * period;
    for (uint64_t i = 0; i < MIN(due, allowed); i++)
        scripted_write_sample(scripted, event, work, period);
    if (work->collisions && event->attr.precise_ip)
        scripted_write_collisions(scripted, event, work);
    // As from Linux 6.16, only the leader is told, and only if it has a ring.
    if (due > allowed && event->leader->output) {
        scripted_write_throttle(scripted, event->leader, work, PERF_RECORD_THROTTLE);
        scripted_write_throttle(scripted, event->leader, work, PERF_RECORD_UNTHROTTLE);
    }
}

static void report_switch(const struct scripted *scripted, const struct scripted_work *work,
                          bool out)
{
    for_each (event, &scripted->events)
        if (writes_for(scripted, *event, work) && (*event)->attr.context_switch)
            scripted_write_switch(scripted, *event, work, out);
}

// Gives the ring that it wrote to, or NULL.
static struct scripted_event *advance(struct scripted *scripted, const struct scripted_work *work)
{
    struct scripted_event *written = NULL;
    LOCK_SCRIPTED(scripted);
    report_switch(scripted, work, false);
    for_each (item, &scripted->events) {
        struct scripted_event *event = *item;
        if (!is_enabled_for(scripted, event, work))
            continue;
        const uint64_t time =
            can_count(event, work->cpu) ? time_on_counter(scripted, event, work) : 0;
        event->time_enabled += work->time;
        event->time_running += time;
        event->count += events_in(event, work, time);
    }
    for_each (item, &scripted->events) {
        struct scripted_event *event = *item;
        if (writes_for(scripted, event, work) && event->attr.sample_period) {
            take_samples(scripted, event, work);
            written = event->output;
        }
    }
    report_switch(scripted, work, true);
    return written;
}

static bool is_past_watermark(struct scripted *scripted, const struct scripted_event *owner)
{
    LOCK_SCRIPTED(scripted);
    const struct perf_event_mmap_page *ring = owner->ring;
    const uint64_t mark =
        owner->attr.watermark ? owner->attr.wakeup_watermark : ring->data_size / 2;
    return ring->data_head - __atomic_load_n(&ring->data_tail, __ATOMIC_ACQUIRE) > mark;
}

void scripted_run(struct scripted *scripted, const struct scripted_work *work)
{
    const struct scripted_event *owner = advance(scripted, work);
    if (!owner || !is_past_watermark(scripted, owner))
        return;
    // A poll resets a real descriptor but not an eventfd, so this waits for the reader and does it.
    eventfd_t wakes;
    eventfd_write(owner->fd, 1);
    while (is_past_watermark(scripted, owner))
        usleep(1000);
    eventfd_read(owner->fd, &wakes);
}
