// The estimate of the target's slowdown: what goes into it, and where it is shown.
#include "core/feed/live.h"
#include "tests/support/counts.h"
#include "tests/support/switcher.h"
#include "tests/support/watch.h"
#include "util/clock.h"

static void drop_record(void *context, const struct record *record)
{
    (void)context, (void)record;
}

// What an estimate says was added to the activity, with the costs that it is given.
static uint64_t time_added(struct overhead_estimate estimate, struct activity_totals activity,
                           const struct reading *reading)
{
    need_perf();
    struct watch *watch = watch_prepare(&real_kernel, start("sleep 60"), "page-faults");
    const struct monitor_config *config = &watch->config;
    const struct session_config wanted = {&real_kernel, &config->target, &config->sampling,
                                          config->interval, .sink.take = drop_record};
    CLEANUP(event_list_free) struct event_list events = {0};
    struct error error = {0};
    ck_assert(live_list_events(config, &events, &(struct notes){0}, &error));
    estimate.session = session_open(&wanted, &events, &error);
    ck_assert_ptr_nonnull(estimate.session);
    static struct collector collector;
    collector.totals = activity;
    estimate.collector = &collector;
    struct interval *part = interval_create();
    if (reading)
        vector_push(&part->summary.events, *reading);
    overhead_add_to(&estimate, part, 0);
    const uint64_t added = part->summary.overhead.added;
    interval_free(part);
    session_close(estimate.session);
    watch_close(watch);
    return added;
}

TEST(sampled_wake_ups_are_part_of_the_estimate)
{
    const struct overhead_estimate costs = {.has_wakeup_cost = true, .wakeup_cost = 300};
    ck_assert_uint_eq(
        time_added(costs, (struct activity_totals){.running = 100000, .sampled_wakeups = 7}, NULL),
        2100);
}

TEST(a_clocks_interrupts_are_part_of_the_estimate_even_where_they_leave_no_sample)
{
    const struct overhead_estimate costs = {.has_sample_cost = {true}, .sample_costs = {5000}};
    const struct reading clock = {.info = {.kind = EVENT_CLOCK, .sample_freq = 1000},
                                  .samples = 100,
                                  .total.count = NS_PER_SECOND};
    ck_assert_uint_eq(time_added(costs, (struct activity_totals){.running = NS_PER_SECOND}, &clock),
                      1000 * 5000);
}

TEST(costs_that_were_timed_on_a_slower_cpu_are_scaled_to_the_target)
{
    const struct overhead_estimate costs = {
        .switch_costs[METHOD_EXACT] = {.always.in = 1000, .bare = 3000}};
    struct activity_totals activity = {.running = 100000, .switches = 10};
    ck_assert_uint_eq(time_added(costs, activity, NULL), 10000);
    // Its switches take half as long as the calibrated ones, even if it does nothing else.
    activity.switches = 50;
    ck_assert_uint_eq(time_added(costs, activity, NULL), 25000);
}

TEST(a_large_estimate_for_a_nearly_idle_target_is_not_shown)
{
    struct summary summary = {.end = 1000, .overhead = {true, 18, 20}};
    ck_assert(isnan(summary_overhead_pct(&summary)));
    summary.overhead = (struct overhead){true, 1, 21};
    ck_assert_double_eq(summary_overhead_pct(&summary), 5);
    summary.overhead = (struct overhead){true, 800, 1000};
    ck_assert_double_eq(summary_overhead_pct(&summary), 400);
}

USER_TEST(text_and_captures_hold_the_overhead_and_mark_estimates, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("");
    ck_assert_int_eq(shell("pmutop -e cpu-clock -p %d --duration 0.6 -o run.pmutop", pid).status,
                     0);
    const json_t *table = pmutop_total("--input run.pmutop");
    ck_assert_double_gt(number_at(table, "overhead_pct"), 0);
    ck_assert(is_estimated(event_named(table, "cpu-clock")));
    const char *text = shell("pmutop --input run.pmutop").out;
    assert_contains(text, "overhead ~");
    assert_contains(text, "(estimate)");
    stop(pid);
}
