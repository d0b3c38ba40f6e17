// Times that the collector works out from records, with no kernel behind them.
#include "core/collect/probed_waits.h"
#include "core/collect/schedstat.h"
#include "core/collect/scheduler.h"
#include "core/collect/tasks.h"
#include "core/model/merge.h"
#include "core/query/table_builder.h"
#include "tests/support/harness.h"
#include "util/clock.h"

enum { PID = 7 };

static struct collector *start_collector(const struct event_infos *events)
{
    static const struct build_id kernel;
    struct collector *collector = collector_create(symbolizer_create());
    collector->recorded_kernel = &kernel;
    collector->events = events;
    collector->times_running = collector->times_waits = collector->finds_stolen_time = true;
    collector_start(collector, 0);
    return collector;
}

static void stop_collector(struct collector *collector)
{
    struct symbolizer *symbolizer = collector->symbolizer;
    collector_free(collector);
    symbolizer_free(symbolizer);
}

TEST(a_rate_is_over_the_time_that_its_event_was_on)
{
    struct event_infos events = {.count = 2};
    struct collector *collector = start_collector(&events);
    struct interval *sum = interval_create();
    for (uint64_t second = 1; second <= 8; second++) {
        events.items[1].state = second % 4 ? EVENT_OFF : EVENT_ON;
        events.count = second > 5 ? 3 : 2;
        for (size_t event = 0; event < events.count; event++) {
            const uint64_t on = events.items[event].state == EVENT_ON;
            collector_take(collector, &(struct record){.type = RECORD_COUNT,
                                                       .event = (uint16_t)event,
                                                       .count = {on * 600, on * 50, on * 50}});
        }
        struct interval *cut = collector_cut(collector, second * NS_PER_SECOND);
        interval_merge(sum, cut);
        interval_free(cut);
    }
    const double seconds_on[] = {8, 2, 3};
    for (size_t event = 0; event < COUNT_OF(seconds_on); event++) {
        ck_assert_double_eq(event_figures(&sum->summary, event).rate, 600);
        ck_assert_double_eq(event_figures(&sum->summary, event).time_on, seconds_on[event]);
    }
    interval_free(sum);
    stop_collector(collector);
}

static void block_at(struct collector *collector, int32_t tid, uint64_t place, uint64_t length)
{
    struct record record = {.type = RECORD_SAMPLE, .pid = PID, .tid = tid, .time = collector->now};
    record.sample = (struct record_sample){.fields = PERF_SAMPLE_IP, .ip = place};
    collector_take(collector, &record);
    record = (struct record){.type = RECORD_SWITCH, .pid = PID, .tid = tid, .time = record.time};
    record.context_switch.out = true;
    collector_take(collector, &record);
    record.context_switch.out = false;
    record.time += length;
    collector_take(collector, &record);
}

TEST(each_place_keeps_its_blocked_time_however_many_a_thread_has)
{
    enum { THREADS = 12, ROUNDS = 3 };
    const struct event_infos events = {.count = 1, .items = {{.kind = EVENT_OFF_CPU}}};
    struct collector *collector = start_collector(&events);
    for (int cuts = 0; cuts < 2; cuts++) {
        // The first thread blocks in one place, the second in two, and so on.
        for (int round = 0; round < ROUNDS; round++)
            for (int32_t place = 1; place <= THREADS; place++)
                for (int32_t thread = place; thread <= THREADS; thread++)
                    block_at(collector, PID + thread, (uint64_t)place,
                             100 * (uint64_t)thread + (uint64_t)place);
        ck_assert_uint_eq(collector->pending_waits.count, THREADS * (THREADS + 1) / 2);
        struct interval *cut = collector_cut(collector, collector->now);
        ck_assert_uint_eq(cut->entries.count, THREADS * (THREADS + 1) / 2);
        for_each (entry, &cut->entries) {
            const uint64_t thread = (uint64_t)(cut->threads.items[entry->key.thread].key.tid - PID);
            const uint32_t frame = cut->nodes.items[entry->key.stack].key.frame;
            ck_assert_uint_eq(entry->period,
                              ROUNDS * (100 * thread + cut->frames.items[frame].key.address));
            ck_assert_uint_eq(entry->samples, ROUNDS);
        }
        interval_free(cut);
    }
    stop_collector(collector);
}

static void take_at(struct collector *collector, uint64_t ms, struct record record)
{
    record.pid = record.tid = PID;
    record.time = ms * NS_PER_MS;
    collector_take(collector, &record);
}

static const struct record SWITCH_IN = {.type = RECORD_SWITCH};

// Ends the run, and gives the only thread's times.
static struct thread times_at(struct collector *collector, uint64_t ms)
{
    struct interval *cut = collector_cut(collector, ms * NS_PER_MS);
    ck_assert_uint_eq(cut->threads.count, 1);
    const struct thread thread = cut->threads.items[0];
    interval_free(cut);
    stop_collector(collector);
    return thread;
}

TEST(a_loss_that_was_counted_earlier_still_ends_a_threads_state)
{
    const struct event_infos events = {.count = 1};
    struct collector *collector = start_collector(&events);
    take_at(collector, 100, SWITCH_IN);
    take_at(collector, 400, (struct record){.type = RECORD_LOST, .lost.count = 0});
    ck_assert_uint_eq(times_at(collector, 400).unknown, 300 * NS_PER_MS);
}

TEST(a_thread_that_is_switched_in_has_not_run_since_its_last_sample)
{
    const struct event_infos events = {.count = 1};
    struct collector *collector = start_collector(&events);
    take_at(collector, 100, (struct record){.type = RECORD_SAMPLE});
    take_at(collector, 400, SWITCH_IN);
    const struct thread thread = times_at(collector, 410);
    ck_assert_uint_eq(thread.unknown, 300 * NS_PER_MS);
    ck_assert_uint_eq(thread.running, 10 * NS_PER_MS);
}

// 300 ms after a loss it is runnable, and the scheduler has given it no new slice.
static uint64_t running_after_loss(uint64_t ms_in_schedstat)
{
    const struct event_infos events = {.count = 1};
    struct collector *collector = start_collector(&events);
    take_at(collector, 100, SWITCH_IN);
    struct task *task = tasks_find(collector, PID);
    task->has_schedstat = true;
    take_at(collector, 400, (struct record){.type = RECORD_LOST, .lost.count = 1});
    schedstat_split(collector, task,
                    &(struct task_schedstat){.running = ms_in_schedstat * NS_PER_MS, .slices = 1},
                    &(struct task_switches){.is_runnable = true});
    return times_at(collector, 400).running / NS_PER_MS;
}

TEST(a_thread_that_has_just_been_woken_has_not_run_throughout_a_loss)
{
    ck_assert_uint_eq(running_after_loss(5), 5);
    ck_assert_uint_eq(running_after_loss(297), 300);
}

// It is on a CPU for a second, and then has these totals.
static struct collector *run_for_a_second(struct task_schedstat totals)
{
    static const struct event_infos events = {.count = 1, .items = {{.kind = EVENT_OFF_CPU}}};
    struct collector *collector = start_collector(&events);
    take_at(collector, 0, SWITCH_IN);
    struct task *task = tasks_find(collector, PID);
    task->has_schedstat = true;
    collector->now = NS_PER_SECOND;
    schedstat_correct(collector, task, &totals);
    return collector;
}

TEST(stolen_time_is_queued_and_not_running)
{
    struct collector *collector = run_for_a_second((struct task_schedstat){700 * NS_PER_MS, 0, 1});
    const uint64_t stolen = 300 * NS_PER_MS - LONGEST_TICK;
    ck_assert_uint_eq(collector->stolen, stolen);
    struct interval *cut = collector_cut(collector, NS_PER_SECOND);
    ck_assert_uint_eq(cut->threads.items[0].running, NS_PER_SECOND - stolen);
    ck_assert_uint_eq(cut->threads.items[0].queued, stolen);
    ck_assert_uint_eq(interval_period(cut, 0), stolen);
    interval_free(cut);
    stop_collector(collector);
}

TEST(time_that_the_scheduler_calls_queued_was_not_stolen)
{
    struct collector *collector =
        run_for_a_second((struct task_schedstat){700 * NS_PER_MS, 300 * NS_PER_MS, 1});
    ck_assert_uint_eq(collector->stolen, 0);
    ck_assert_uint_eq(times_at(collector, 1000).queued, 300 * NS_PER_MS - LONGEST_TICK);
}

TEST(a_kernel_that_keeps_no_totals_takes_no_time_away)
{
    ck_assert_uint_eq(times_at(run_for_a_second((struct task_schedstat){0}), 1000).running,
                      NS_PER_SECOND);
}

TEST(time_that_a_late_reading_gave_early_is_not_stolen)
{
    const struct task_schedstat totals = {1040 * NS_PER_MS, 0, 1};
    struct collector *collector = run_for_a_second(totals);
    take_at(collector, 1040, (struct record){.type = RECORD_SWITCH, .context_switch.out = true});
    schedstat_correct(collector, tasks_find(collector, PID), &totals);
    ck_assert_uint_eq(collector->stolen, 0);
    ck_assert_uint_eq(times_at(collector, 1100).running, totals.running);
}

TEST(a_polled_thread_loses_its_stolen_time_too)
{
    ck_assert_uint_eq(running_after_loss(200), 200 + LONGEST_TICK / NS_PER_MS);
}

// Two threads take turns on a CPU, with these gaps between their records.
static uint64_t count_handovers(const uint64_t *gaps_us, size_t count)
{
    const struct event_infos events = {.count = 1};
    struct collector *collector = start_collector(&events);
    for (size_t i = 0; i < count; i++) {
        struct record record = {.type = RECORD_SWITCH,
                                .pid = PID,
                                .tid = PID + (int32_t)i % 2,
                                .time = (i + 1) * NS_PER_MS,
                                .context_switch.out = true};
        collector_take(collector, &record);
        record.tid = PID + (int32_t)(i + 1) % 2;
        record.time += gaps_us[i] * NS_PER_US;
        record.context_switch.out = false;
        collector_take(collector, &record);
    }
    const uint64_t handovers = collector->totals.handovers;
    stop_collector(collector);
    return handovers;
}

// With a clock on each thread, one has taken 25 us.
TEST(a_handover_is_told_from_an_idle_gap_on_a_slow_hypervisor_too)
{
    ck_assert_uint_eq(count_handovers((const uint64_t[]){3, 25, 30, 200}, 4), 3);
    ck_assert_uint_eq(count_handovers((const uint64_t[]){100, 120}, 2), 0);
}

enum { WAITER = 8, HOLDER = 9 };

// A wait of 1 ms, in which a probe finds a lock if there is a holder.
static void wait_for_lock(struct collector *collector, int32_t pid, const struct task *holder)
{
    struct record record = {
        .type = RECORD_SWITCH, .pid = pid, .tid = WAITER, .time = collector->now + 2 * NS_PER_MS};
    record.context_switch.out = true;
    collector_take(collector, &record);
    if (holder) {
        const struct probed_wait seen = {.time = record.time,
                                         .reason = WAIT_FUTEX,
                                         .flags = WAIT_ON_LOCK,
                                         .holder = alloc_one(struct probed_holder)};
        *seen.holder = (struct probed_holder){1, {.tid = HOLDER}, PID, .task = holder->serial};
        probed_waits_add(collector, tasks_find(collector, WAITER), seen);
    }
    record.context_switch.out = false;
    record.time += NS_PER_MS;
    collector_take(collector, &record);
}

// Ends the interval, and gives how many of its waits have a holder.
static uint64_t waits_with_holder(struct collector *collector)
{
    struct interval *cut = collector_cut(collector, collector->now + NS_PER_SECOND / 4);
    uint64_t count = 0;
    for_each (entry, &cut->entries)
        count += cut->waits.items[entry->key.wait].key.holder ? entry->samples : 0;
    interval_free(cut);
    return count;
}

TEST(a_holder_is_not_put_down_to_later_waits_once_it_has_gone_or_its_tid_is_anothers)
{
    const struct event_infos events = {.count = 1, .items = {{.kind = EVENT_OFF_CPU}}};
    for (int is_reused = 0; is_reused <= 1; is_reused++) {
        struct collector *collector = start_collector(&events);
        wait_for_lock(collector, PID, tasks_get(collector, PID, HOLDER));
        ck_assert_uint_eq(waits_with_holder(collector), 1);
        wait_for_lock(collector, PID, NULL);
        collector_take(collector, &(struct record){.type = RECORD_EXIT, .pid = PID, .tid = HOLDER});
        ck_assert_uint_eq(waits_with_holder(collector), 1);
        if (is_reused)
            tasks_get(collector, PID, HOLDER);
        wait_for_lock(collector, PID, NULL);
        ck_assert_uint_eq(waits_with_holder(collector), 0);
        stop_collector(collector);
    }
}

TEST(a_thread_does_not_take_over_the_probes_of_another_that_had_its_tid)
{
    const struct event_infos events = {.count = 1, .items = {{.kind = EVENT_OFF_CPU}}};
    struct collector *collector = start_collector(&events);
    wait_for_lock(collector, PID, tasks_get(collector, PID, HOLDER));
    wait_for_lock(collector, WAITER, NULL);
    ck_assert_uint_eq(waits_with_holder(collector), 1);
    stop_collector(collector);
}

// 100 waits of 0.1 ms and 100 of 8 ms, in which schedstat finds that much queueing. Gives what is
// left of the short ones, in microseconds.
static uint64_t short_waits_after_queueing(uint64_t ms)
{
    enum { SHORT = 1, LONG, COUNT = 100 };
    const struct event_infos events = {.count = 1, .items = {{.kind = EVENT_OFF_CPU}}};
    struct collector *collector = start_collector(&events);
    for (int i = 0; i < COUNT; i++) {
        block_at(collector, PID, SHORT, 100 * NS_PER_US);
        block_at(collector, PID, LONG, 8 * NS_PER_MS);
    }
    struct task *task = tasks_find(collector, PID);
    task->has_schedstat = true;
    schedstat_correct(collector, task, &(struct task_schedstat){.queued = ms * NS_PER_MS});
    struct interval *cut = collector_cut(collector, collector->now);
    uint64_t left = 0, queued = 0;
    for_each (entry, &cut->entries) {
        if (cut->waits.items[entry->key.wait].key.reason == WAIT_QUEUED)
            queued += entry->period;
        else if (cut->frames.items[cut->nodes.items[entry->key.stack].key.frame].key.address ==
                 SHORT)
            left += entry->period;
    }
    ck_assert_uint_eq(queued, ms * NS_PER_MS);
    interval_free(cut);
    stop_collector(collector);
    return left / NS_PER_US;
}

TEST(queueing_beyond_a_wake_up_is_taken_from_the_waits_that_are_long_enough_to_hold_it)
{
    ck_assert_uint_eq(short_waits_after_queueing(2), 9000);
    ck_assert_double_eq_tol((double)short_waits_after_queueing(570), 8000, 300);
}

TEST(a_polled_thread_that_has_long_been_idle_has_no_claim_on_the_time_of_those_that_exit)
{
    const struct event_infos events = {0};
    struct collector *collector = start_collector(&events);
    collector->is_polled = true;
    struct task *idle = tasks_get(collector, PID, PID);
    scheduler_begin(collector, idle);
    collector->now = 950 * NS_PER_MS;
    struct task *active = tasks_get(collector, PID, PID + 1);
    scheduler_begin(collector, active);
    collector->now = NS_PER_SECOND;
    scheduler_end(collector, idle);
    scheduler_end(collector, active);
    ck_assert_uint_eq(collector->exited_rows.count, 1);
    ck_assert_uint_eq(collector->exited_rows.items[0], active->row);
    stop_collector(collector);
}
