// More events than counters, with the kernel's own rotation and the simulated PMU's known rates.
#include "tests/guest/guest.h"
#include "tests/support/watch.h"

#include <sys/mount.h>

#define FOUR "cycles,instructions,cache-references,cache-misses"
#define EIGHT FOUR ",branches,branch-misses,r1,r2"

static const struct {
    const char *name;
    double rate;
} known[] = {
    {"cycles", SIM_RATE_CYCLES},
    {"instructions", SIM_RATE_INSTRUCTIONS},
    {"cache-references", SIM_RATE_CACHE_REFERENCES},
    {"cache-misses", SIM_RATE_CACHE_MISSES},
    {"branches", SIM_RATE_BRANCHES},
    {"branch-misses", SIM_RATE_BRANCH_MISSES},
    {"r1", SIM_RATE_RAW},
    {"r2", SIM_RATE_RAW},
};

// The table must hold task-clock too.
static double per_microsecond(const json_t *total, size_t event)
{
    return event_figure(total, known[event].name, "scaled") /
           (event_figure(total, "task-clock", "count") / 1000);
}

static void check_rates(const json_t *total, size_t events)
{
    for (size_t i = 0; i < events; i++)
        ck_assert_msg(fabs(per_microsecond(total, i) / known[i].rate - 1) < 0.05,
                      "%s is off its rate: %s", known[i].name,
                      dump(json_object_get(total, "events")));
}

static void check_halves(const json_t *total)
{
    double mean = 0;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        const double share = event_figure(total, known[i].name, "running_pct");
        assert_within_pct(share, 50, 25);
        mean += share / 8;
    }
    assert_within_pct(mean, 50, 10);
    check_rates(total, COUNT_OF(known));
}

GUEST_TEST(eight_events_on_four_counters_agree_with_perf_stat)
{
    const json_t *total =
        pmutop_total("--stat " EIGHT ",task-clock -e cpu-clock -F 100 -- counted_work steady 2 2");
    check_halves(total);
    const char *oracle = shell("perf stat -x, -e " EIGHT ",task-clock counted_work steady 2 2").err;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        assert_within_pct(per_microsecond(total, i),
                          perf_stat_count(oracle, known[i].name) /
                              (perf_stat_count(oracle, "task-clock") * 1000),
                          5);
}

GUEST_TEST(sampled_events_are_scaled_under_migration)
{
    check_halves(pmutop_total("-e " EIGHT " -F 100 --stat task-clock -- counted_work roaming 2 2"));
}

GUEST_TEST(an_attached_process_is_scaled_without_privilege)
{
    guest_drop_root();
    const pid_t pid = start_ready("counted_work steady 2 600");
    check_halves(pmutop_total("-e " EIGHT " -F 100 --stat task-clock -p %d --duration 3", pid));
}

GUEST_TEST(whole_cpus_are_scaled)
{
    check_halves(pmutop_total("-a -e cpu-clock -F 100 --stat " EIGHT ",task-clock --duration 3"));
}

GUEST_TEST(four_events_fill_the_counters_exactly_under_churn)
{
    const json_t *total =
        pmutop_total("-e " FOUR " -F 100 --stat task-clock -- counted_work churn 2 0.5");
    for (size_t i = 0; i < SIM_COUNTERS; i++)
        assert_not_multiplexed(total, known[i].name);
}

GUEST_TEST(the_defaults_do_not_force_multiplexing)
{
    guest_hold_counter();
    const json_t *total = pmutop_total("-- counted_work steady 2 0.5");
    const json_t *events = json_object_get(total, "events");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (!is_null_at(event, "running_pct"))
            assert_not_multiplexed(total, string_at(event, "event"));
    }
    assert_not_multiplexed(total, "cycles");
}

static double share_of_first(struct watch *watch)
{
    watch_restart(watch);
    const struct event_figures figures =
        event_figures(&watch_while_counting(watch, 0, 1.5)->summary, 0);
    assert_within_pct((double)figures.scaled.count / figures.time_enabled / 1e6, SIM_RATE_CYCLES,
                      5);
    return figures.running_pct;
}

GUEST_TEST(turning_events_off_frees_their_counters)
{
    struct watch *watch =
        watch_prepare(&real_kernel, start_ready("counted_work steady 1 600"), EIGHT);
    watch->config.sampling.frequency = 100;
    watch_open(watch);
    assert_within_pct(share_of_first(watch), 50, 25);
    for (size_t i = SIM_COUNTERS; i < COUNT_OF(known); i++)
        watch_toggle(watch, i);
    ck_assert_double_ge(share_of_first(watch), 99);
    watch_toggle(watch, SIM_COUNTERS);
    assert_within_pct(share_of_first(watch), 80, 15);
    watch_close(watch);
}

GUEST_TEST(time_before_a_hardware_event_was_added_is_not_missed_by_it)
{
    const pid_t napper = start_ready("bash -c 'mkfifo nap; exec 3<>nap; echo ready; while :; do "
                                     "for i in {1..100}; do :; done; read -u 3 -t 0.02; done'");
    struct watch *watch = watch_prepare(&real_kernel, napper, "cpu-clock");
    watch->config.sampling.frequency = 100;
    watch_open(watch);
    watch_while_counting(watch, 0, 0.5);
    ck_assert(monitor_add_events(watch->monitor, "cycles", &watch->error));
    const struct window *window = watch_while_counting(watch, 1, 0.1);
    ck_assert_double_ge(event_figures(&window->summary, 1).running_pct, 95);
    watch_close(watch);
}

GUEST_TEST(a_group_refused_at_opening_is_split)
{
    const json_t *total = pmutop_total(
        "-e '{" FOUR
        ",branches,branch-misses}' -F 100 --stat task-clock -- counted_work steady 1 1");
    assert_contains(notes_of(total), "split");
    assert_lacks(notes_of(total), "watchdog");
    check_rates(total, 6);
}

// The kernel's watchdog found no PMU at boot, so a pinned event and a file stand in for it.
static void pretend_watchdog(void)
{
    guest_hold_counter();
    write_file("watchdog", "1\n");
    ck_assert(mount("watchdog", "/proc/sys/kernel/nmi_watchdog", NULL, MS_BIND, NULL) == 0);
}

GUEST_TEST(a_group_that_opens_and_never_runs_is_split)
{
    pretend_watchdog();
    const json_t *total =
        pmutop_total("-e '{" FOUR "}' -F 100 --stat task-clock -- counted_work steady 1 1.5");
    assert_contains(notes_of(total), "split");
    assert_contains(notes_of(total), "NMI watchdog");
    check_rates(total, SIM_COUNTERS);
}

GUEST_TEST(a_split_sampled_group_still_credits_every_member)
{
    pretend_watchdog();
    const json_t *total =
        pmutop_total("-e '{" FOUR "}:S' -F 100 -s event -- counted_work steady 1 1.5");
    assert_contains(notes_of(total), "split");
    for (size_t i = 0; i < SIM_COUNTERS; i++)
        assert_within_pct(sum_where(total, "period", "event", known[i].name),
                          event_figure(total, known[i].name, "count"), 20);
}

GUEST_TEST(a_group_is_split_when_a_counter_is_taken_mid_run)
{
    struct watch *watch =
        watch_prepare(&real_kernel, start_ready("counted_work steady 1 600"), "{" FOUR "}");
    watch->config.sampling.frequency = 100;
    watch_open(watch);
    ck_assert_double_ge(share_of_first(watch), 99);
    guest_hold_counter();
    for (int i = 0; i < 50 && !strstr(watch_notes(watch), "split"); i++)
        watch_for(watch, 1);
    assert_contains(watch_notes(watch), "split");
    ck_assert_double_gt(share_of_first(watch), 30);
    watch_close(watch);
}

GUEST_TEST(an_event_with_no_counter_is_not_shown_as_zero)
{
    for (int i = 0; i < SIM_COUNTERS; i++)
        guest_hold_counter();
    const json_t *event =
        event_named(pmutop_total("-e cpu-clock,cycles -- counted_work steady 1 0.3"), "cycles");
    ck_assert_str_eq(string_at(event, "state"), "not-counted");
    ck_assert(is_null_at(event, "count") && is_null_at(event, "scaled") &&
              *string_at(event, "reason"));
}

GUEST_TEST(a_sampled_group_gives_each_thread_the_known_ipc)
{
    const json_t *total =
        pmutop_total("-e '{cycles,instructions}:S' -s event,tid,comm -- counted_work late 3 0.5");
    const json_t *rows = json_object_get(total, "rows");
    size_t threads = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (strcmp(string_at(row, "event"), "cycles") != 0 ||
            strcmp(string_at(row, "comm"), "counted_work") == 0)
            continue;
        const double cycles = number_at(row, "period");
        const double both = sum_where_number(total, "period", "tid", number_at(row, "tid"));
        assert_within_pct((both - cycles) / cycles, 2, 10);
        ck_assert_double_gt(cycles, 0.4 * 0.5e6 * SIM_RATE_CYCLES);
        threads++;
    }
    ck_assert_uint_eq(threads, 4);
}
