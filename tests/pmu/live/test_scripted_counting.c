// Hybrid CPUs, a race and the sample rate limit, on the scripted kernel.
#include "tests/support/scripted/scripted.h"
#include "tests/support/watch.h"
#include "util/clock.h"

enum { PERFORMANCE_CPU = 1, EFFICIENT_CPU = 2, PERFORMANCE_RATE = 4000, EFFICIENT_RATE = 2000 };

static void run_for(struct scripted *kernel, int cpu, uint64_t milliseconds)
{
    for (; milliseconds; milliseconds -= 10)
        scripted_run(kernel,
                     &(struct scripted_work){.cpu = cpu, .time = 10 * NS_PER_MS, .ip = 0x1000});
}

static struct watch *watch_scripted(struct scripted *kernel, const char *events, uint64_t frequency)
{
    struct watch *watch = watch_prepare(&kernel->kernel, kernel->target, events);
    watch->config.sampling.frequency = frequency;
    watch_open(watch);
    return watch;
}

static void check_both_core_types(const char *events)
{
    struct scripted *kernel = scripted_create(&alder_lake);
    struct watch *watch = watch_scripted(kernel, events, 1000);
    for (int cpu = 0; cpu < SCRIPTED_CPUS; cpu++) {
        const uint64_t pmu_type = alder_lake.pmus[cpu / 2]->type;
        scripted_find(kernel, PERF_TYPE_HARDWARE, pmu_type << 32 | PERF_COUNT_HW_CPU_CYCLES, cpu);
    }
    run_for(kernel, PERFORMANCE_CPU, 30);
    run_for(kernel, EFFICIENT_CPU, 70);
    const struct summary *summary = &watch_stop(watch)->summary;
    ck_assert_str_eq(summary->events.items[1].info.name, "instructions");
    ck_assert_uint_eq(summary->events.items[0].samples, 100);
    for (size_t event = 0; event < 2; event++) {
        const struct event_figures figures = event_figures(summary, event);
        ck_assert_double_eq(figures.running_pct, 100);
        ck_assert_double_eq_tol(figures.time_enabled, 0.1, 1e-9);
        ck_assert_uint_eq(figures.scaled.count, 30000 * PERFORMANCE_RATE + 70000 * EFFICIENT_RATE);
    }
    assert_lacks(watch_notes(watch), "split");
    watch_close(watch);
    scripted_free(kernel);
}

TEST(a_hybrid_event_is_shown_as_one_and_is_not_multiplexed)
{
    check_both_core_types("cycles,instructions");
}

TEST(a_hybrid_group_is_one_group_for_each_core_type)
{
    check_both_core_types("{cycles,instructions}");
}

TEST(time_on_the_other_core_type_does_not_scale_an_event_of_one)
{
    struct scripted *kernel = scripted_create(&alder_lake);
    struct watch *watch = watch_scripted(kernel, "cpu_atom/event=0xc0/", 1000);
    run_for(kernel, PERFORMANCE_CPU, 80);
    run_for(kernel, EFFICIENT_CPU, 20);
    const struct event_figures figures = event_figures(&watch_stop(watch)->summary, 0);
    ck_assert_double_eq(figures.running_pct, 100);
    ck_assert_uint_eq(figures.scaled.count, 20000 * EFFICIENT_RATE);
    watch_close(watch);
    scripted_free(kernel);
}

TEST(real_multiplexing_on_one_core_type_still_shows)
{
    struct scripted *kernel = scripted_create(&alder_lake);
    struct watch *watch =
        watch_scripted(kernel, "cycles,cycles,cycles,cycles,cycles,cycles,cycles,cycles", 1000);
    run_for(kernel, PERFORMANCE_CPU, 40);
    // Here there are six counters for the eight.
    run_for(kernel, EFFICIENT_CPU, 40);
    ck_assert_double_eq_tol(event_figures(&watch_stop(watch)->summary, 0).running_pct, 87.5, 1e-6);
    watch_close(watch);
    scripted_free(kernel);
}

TEST(a_group_is_opened_again_when_its_thread_forks_meanwhile)
{
    struct scripted *kernel = scripted_create(&skylake);
    kernel->context_swaps = 3;
    struct watch *watch = watch_scripted(kernel, "{cycles,instructions}", 1000);
    run_for(kernel, 0, 10);
    const struct summary *summary = &watch_stop(watch)->summary;
    ck_assert_uint_eq(kernel->context_swaps, 0);
    ck_assert_uint_eq(summary->events.items[0].samples, 10);
    ck_assert_double_eq(event_figures(summary, 1).running_pct, 100);
    watch_close(watch);
    scripted_free(kernel);
}

TEST(a_burst_larger_than_the_ring_wakes_the_monitor_and_arrives_whole, CONCURRENT)
{
    struct scripted *kernel = scripted_create(&skylake);
    struct watch *watch = watch_prepare(&kernel->kernel, kernel->target, "cycles");
    watch->config.sampling = (struct sampling){.frequency = 10000, .ring_pages = 8};
    watch->config.interval = 1000 * NS_PER_SECOND;
    watch_open(watch);
    run_for(kernel, 0, 300);
    ck_assert_uint_eq(watch_stop(watch)->summary.samples, 3000);
    watch_close(watch);
    scripted_free(kernel);
}

TEST(a_limit_that_drops_mid_run_is_counted_and_named, CONCURRENT)
{
    struct scripted *kernel = scripted_create(&skylake);
    struct watch *watch = watch_scripted(kernel, "cycles", 4000);
    run_for(kernel, 0, 50);
    assert_lacks(watch_notes(watch), "perf_event_max_sample_rate");
    scripted_limit_rate(kernel, 1000);
    run_for(kernel, 0, 50);
    const struct summary *summary = &watch_stop(watch)->summary;
    ck_assert_uint_gt(summary->throttled, 0);
    ck_assert_uint_eq(summary->throttled, kernel->throttles);
    ck_assert_uint_eq(summary->samples, kernel->samples);
    assert_contains(watch_notes(watch), "perf_event_max_sample_rate");
    watch_close(watch);
    scripted_free(kernel);
}

TEST(an_event_added_after_the_limit_dropped_opens_at_the_new_limit, CONCURRENT)
{
    struct scripted *kernel = scripted_create(&skylake);
    struct watch *watch = watch_scripted(kernel, "cycles", 4000);
    scripted_limit_rate(kernel, 1000);
    ck_assert(monitor_add_events(watch->monitor, "instructions", &watch->error));
    watch_restart(watch);
    ck_assert_uint_eq(
        scripted_find(kernel, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 0).attr.sample_freq,
        1000);
    assert_contains(watch_notes(watch), "perf_event_max_sample_rate");
    watch_close(watch);
    scripted_free(kernel);
}
