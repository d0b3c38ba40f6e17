// The budget for the target's slowdown, on the real kernel: which method it picks, and that the
// figures stay true under each. How much the target slows down is measured by `make bench`.
#include "core/feed/live.h"
#include "tests/support/usage.h"
#include "tests/support/watch.h"
#include "util/clock.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *const LIGHTER = "the target switches often";
static const char *const EXCESS = "over the --overhead of";

static double seconds_of(const json_t *table)
{
    return number_at(table, "end") - number_at(table, "start");
}

static bool is_lighter(const json_t *table)
{
    return strstr(notes_of(table), LIGHTER);
}

static bool is_estimated(const json_t *object)
{
    ck_assert(json_is_boolean(json_object_get(object, "estimated")));
    return json_is_true(json_object_get(object, "estimated"));
}

static pid_t start_switcher(const char *mode)
{
    need_perf();
    return start_ready("switcher %s", mode);
}

// The second of two intervals, by which time the method has settled.
static const json_t *settled(const char *arguments, double seconds)
{
    const json_t *table = json_array_get(
        pmutop_intervals("-d %g --duration %g %s", seconds, 2 * seconds, arguments), 1);
    ck_assert_ptr_nonnull(table);
    return table;
}

static double samples_with(const json_t *table, const char *column, const char *text)
{
    return sum_where(table, "samples", column, text);
}

ROOT_AND_USER_TEST(a_target_that_switches_often_costs_less_than_when_measured_exactly,
                   NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("");
    const json_t *light = settled(format("-e cpu-clock -p %d", pid), 0.5);
    const json_t *exact = settled(format("-e cpu-clock --overhead off -p %d", pid), 0.5);
    ck_assert(is_lighter(light));
    assert_contains(notes_of(light), "--overhead off measures exactly");
    ck_assert(!is_lighter(exact));
    assert_lacks(notes_of(exact), EXCESS);
    ck_assert_double_lt(number_at(light, "overhead_pct"), number_at(exact, "overhead_pct"));
    ck_assert(is_estimated(event_named(light, "cpu-clock")));
    ck_assert(!is_estimated(event_named(exact, "cpu-clock")));
    stop(pid);
}

ROOT_AND_USER_TEST(a_target_that_seldom_switches_is_measured_exactly_on_any_budget,
                   NEEDS_IDLE_MACHINE)
{
    need_perf();
    const json_t *table = pmutop_total("-e cpu-clock --overhead 0 -- counted_work steady 1 0.6");
    ck_assert(!is_lighter(table));
    ck_assert(!is_estimated(event_named(table, "cpu-clock")));
    assert_cpu_seconds(event_figure(table, "cpu-clock", "count") / 1e9, 0.6);
}

ROOT_AND_USER_TEST(a_few_thousand_switches_a_second_are_recorded_on_any_budget, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("paced");
    const json_t *table = settled(format("--overhead 0 --view waits -p %d", pid), 0.75);
    ck_assert(is_lighter(table));
    assert_contains(notes_of(table), "switch records are kept");
    assert_lacks(notes_of(table), "waits are sampled");
    // One sleep for each byte, and none is under 1 ms.
    const double sleeps = samples_with(table, "reason", "sleep");
    ck_assert_double_gt(sleeps, 300 * seconds_of(table));
    ck_assert_double_le(sleeps, 1000 * seconds_of(table));
    stop(pid);
}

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

ROOT_TEST(a_launched_command_is_spared_too, NEEDS_FREE_CPU)
{
    need_perf();
    const json_t *intervals = pmutop_intervals("-d 0.5 --duration 1 -- switcher");
    ck_assert(is_lighter(json_array_get(intervals, 1)));
}

ROOT_AND_USER_TEST(a_turn_to_switching_and_back_is_followed_within_two_seconds, NEEDS_IDLE_MACHINE)
{
    const pid_t pid = start_switcher("");
    kill(pid, SIGUSR1);
    const json_t *intervals = pmutop_intervals(
        "-d 0.25 -p %d -- sh -c 'sleep 0.6; kill -USR1 %d; sleep 2.3; kill -USR1 %d; sleep 2.6'",
        pid, pid, pid);
    double began = 0, ended = 0;
    size_t i;
    const json_t *table;
    json_array_foreach (intervals, i, table) {
        if (is_lighter(table)) {
            began = began ? began : number_at(table, "end");
            ended = number_at(table, "start");
        }
    }
    ck_assert_double_eq_tol(began, 0.6 + 1, 1);
    ck_assert_double_eq_tol(ended, 2.9 + 1, 1.1);
    ck_assert(!is_lighter(json_array_get(intervals, json_array_size(intervals) - 1)));
    stop(pid);
}

ROOT_AND_USER_TEST(a_typed_period_is_kept_and_a_note_gives_its_cost, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("work");
    const json_t *table =
        settled(format("-e cpu-clock -c 250000 --overhead 0.1 -s event -p %d", pid), 0.5);
    const json_t *row = row_with(table, "event", "cpu-clock");
    ck_assert_double_eq(number_at(row, "period"), 250000 * number_at(row, "samples"));
    assert_contains(notes_of(table), "over the --overhead of 0.1%: the rate or period that was");
    stop(pid);
}

ROOT_AND_USER_TEST(a_budget_below_the_floor_gets_a_note, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("");
    const json_t *table = settled(format("--overhead 0 -p %d", pid), 0.6);
    assert_contains(notes_of(table), "over the --overhead of 0%: that is the least it can cost");
    stop(pid);
}

ROOT_TEST(an_event_that_is_only_counted_is_named_as_the_cause_of_an_excess, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("");
    assert_contains(notes_of(settled(format("--overhead 0 --stat page-faults -p %d", pid), 0.6)),
                    "as with --stat, must stay on each thread");
    stop(pid);
}

// Its threads get into the timings by which a method is chosen.
ROOT_AND_USER_TEST(a_target_that_crowds_every_cpu_is_spared_too, NEEDS_IDLE_MACHINE)
{
    need_perf();
    const char *pids = "";
    for (long i = 0; i < 4 * MIN(sysconf(_SC_NPROCESSORS_ONLN), 8); i++)
        pids = format("%s%s%d", pids, i ? "," : "", start_switcher(""));
    ck_assert(is_lighter(pmutop_total("-p %s --duration 3", pids)));
}

USER_TEST(a_capture_of_many_phases_has_one_note_of_the_excess, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("");
    ck_assert_int_eq(shell("pmutop --overhead 0 -d 0.25 -p %d -o run.pmutop -- sh -c "
                           "'sleep 1; kill -USR1 %d; sleep 1.5; kill -USR1 %d; sleep 1'",
                           pid, pid, pid)
                         .status,
                     0);
    const char *note = strstr(notes_of(pmutop_total("--input run.pmutop")), EXCESS);
    ck_assert_ptr_nonnull(note);
    ck_assert_ptr_null(strstr(note + 1, EXCESS));
    stop(pid);
}

ROOT_AND_USER_TEST(counts_are_still_there_and_agree_with_the_threads_times, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("work");
    const json_t *table = settled(format("-e cpu-clock --overhead 0 -p %d", pid), 1);
    ck_assert(is_lighter(table));
    assert_within_pct(event_figure(table, "cpu-clock", "scaled") / 1e9,
                      sum_where(table, "cpu_pct", NULL, NULL) / 100 * seconds_of(table), 30);
    stop(pid);
}

// The target's rhythm of 50 ms is also the mean time between two spells of part-time sampling.
ROOT_AND_USER_TEST(shares_are_unbiased_though_the_target_has_a_rhythm, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("work");
    const json_t *table =
        pmutop_total("-e cpu-clock --overhead 0 -s symbol --duration 6 -p %d", pid);
    ck_assert(is_lighter(table));
    const double major = sum_where(table, "period", "symbol", "major"),
                 minor = sum_where(table, "period", "symbol", "minor");
    // 120 spells, each in one function or the other, have a standard error of 4 points.
    ck_assert_double_eq_tol(100 * major / (major + minor), 74, 16);
    stop(pid);
}

// In a virtual machine, part-time events can slow such threads to a third. The bounds are wide,
// since 120 spells are few.
ROOT_AND_USER_TEST(threads_that_switch_keep_their_share_beside_one_that_computes, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("beside");
    const json_t *table = pmutop_total("-e cpu-clock:u --overhead 0 -s symbol -p %d", pid);
    ck_assert(is_lighter(table));
    const double shown = sum_where(table, "period", "symbol", "slight") /
                         sum_where(table, "period", "symbol", "alone");
    const double truth = strtod(read_file("ratio"), NULL);
    ck_assert_msg(shown > 0.45 * truth && shown < 3 * truth, "%g for a true %g", shown, truth);
}

ROOT_AND_USER_TEST(short_lived_threads_and_processes_are_still_seen_with_their_names,
                   NEEDS_FREE_CPU)
{
    const char *const modes[] = {"churn", "forks"};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        const pid_t pid = start_switcher(modes[i]);
        ck_assert_int_eq(
            shell("pmutop --overhead 0 --duration 1.5 -o run.pmutop -p %d", pid).status, 0);
        const json_t *threads = pmutop_total("--input run.pmutop");
        ck_assert(is_lighter(threads));
        ck_assert_uint_gt(json_array_size(json_object_get(threads, "rows")), 40);
        // One that exits just as the run ends has only unknown time.
        double cpu_pct = 0;
        size_t r;
        const json_t *row;
        json_array_foreach (json_object_get(threads, "rows"), r, row) {
            // Nothing is left to name one whose fork and name records were lost.
            if (is_null_at(row, "comm") && number_at(threads, "lost") > 0)
                continue;
            if (!strcmp(string_at(row, "comm"), "brief") && !is_null_at(row, "cpu_pct"))
                cpu_pct += number_at(row, "cpu_pct");
        }
        ck_assert_double_gt(cpu_pct, 5);
        const json_t *code = pmutop_total("--input run.pmutop --comms brief -s dso");
        ck_assert_double_gt(samples_with(code, NULL, NULL), 0);
        ck_assert_double_eq(samples_with(code, "dso", "[unknown]"), 0);
        stop(pid);
    }
}

static double seconds_waited(const json_t *table, const char *comm, const char *reason)
{
    double seconds = 0;
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(table, "rows"), i, row)
        if (!strcmp(string_at(row, "comm"), comm) && !is_null_at(row, "reason") &&
            !strcmp(string_at(row, "reason"), reason))
            seconds += number_at(row, "seconds");
    return seconds;
}

ROOT_AND_USER_TEST(waits_keep_their_reasons, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("stalls");
    const json_t *table = pmutop_total("--view waits --duration 3 -p %d", pid);
    ck_assert(is_lighter(table));
    assert_within_pct(seconds_waited(table, "locker", "futex"), seconds_of(table), 1);
    assert_contains(string_at(row_with(table, "comm", "locker"), "object"), "never_free");
    assert_within_pct(seconds_waited(table, "ping", "sleep"), 3 * 0.2, 40);
    ck_assert_double_gt(seconds_waited(table, "pong", "read"), 0.4);
    stop(pid);
}

ROOT_AND_USER_TEST(a_stall_stays_one_wait_when_its_quiet_brings_switch_records_back, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("hangs");
    const json_t *table = pmutop_total("--view waits --duration 3.2 --overhead 2 -p %d", pid);
    ck_assert(is_lighter(table));
    ck_assert_double_eq_tol(number_at(row_with(table, "reason", "sleep"), "longest"), 2, 0.15);
    stop(pid);
}

ROOT_AND_USER_TEST(stacks_are_still_taken, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("work");
    const json_t *table = settled(format("-g --overhead 2 --view functions -p %d", pid), 1.5);
    ck_assert(is_lighter(table));
    const json_t *caller = row_with(table, "symbol", "main");
    ck_assert_double_gt(number_at(caller, "total_pct"), number_at(caller, "percent") + 20);
    stop(pid);
}

ROOT_TEST(sampling_whole_cpus_shows_only_the_target, NEEDS_IDLE_MACHINE)
{
    need_system_wide();
    const pid_t pid = start_switcher("churn"), other = start_ready("counted_work steady 1 30");
    const json_t *table = settled(format("--overhead 0 --no-inherit -s comm -p %d", pid), 0.5);
    assert_contains(notes_of(table), "whole CPUs are sampled");
    // At a sample a millisecond, `ping` and `pong` have one CPU, or a part if others share it.
    ck_assert_double_gt(samples_with(table, NULL, NULL) / 1000, 0.3 * seconds_of(table));
    ck_assert_double_lt(samples_with(table, NULL, NULL) / 1000, 1.1 * seconds_of(table));
    ck_assert_double_eq(samples_with(table, NULL, NULL),
                        samples_with(table, "comm", "ping") + samples_with(table, "comm", "pong") +
                            samples_with(table, "comm", "starter"));
    stop(other);
    stop(pid);
}

ROOT_TEST(the_whole_system_keeps_its_threads_times_on_any_budget, NEEDS_IDLE_MACHINE)
{
    need_system_wide();
    const pid_t pid = start_switcher("");
    const json_t *table = settled("-a --overhead 0", 0.6);
    const json_t *ping = row_with(table, "comm", "ping");
    // The two do the same work, and keep one CPU busy between them.
    ck_assert_double_gt(number_at(ping, "cpu_pct"), 25);
    ck_assert_double_lt(number_at(ping, "cpu_pct"), 58);
    assert_within_pct(number_at(row_with(table, "comm", "pong"), "cpu_pct"),
                      number_at(ping, "cpu_pct"), 15);
    ck_assert_double_eq_tol(number_at(ping, "cpu_pct") + number_at(ping, "queued_pct") +
                                number_at(ping, "blocked_pct"),
                            100, 2);
    stop(pid);
}

static bool watch_is_lighter(const struct window *window)
{
    for_each (note, &window->summary.notes)
        if (strstr(note->text, LIGHTER))
            return true;
    return false;
}

ROOT_AND_USER_TEST(an_event_can_be_turned_off_and_on_under_a_lighter_method, NEEDS_FREE_CPU,
                   CONCURRENT)
{
    const pid_t pid = start_switcher("faults");
    struct watch *watch = watch_prepare(&real_kernel, pid, "cpu-clock,page-faults");
    watch->config.overhead_pct = 0;
    watch_open(watch);
    ck_assert(watch_is_lighter(watch_for(watch, 8)));
    watch_toggle(watch, 0);
    watch_restart(watch);
    const struct summary *summary = &watch_for(watch, 5)->summary;
    ck_assert_uint_eq(summary->events.items[0].samples, 0);
    ck_assert_uint_gt(summary->events.items[1].samples, 0);
    watch_toggle(watch, 0);
    watch_restart(watch);
    const struct window *window = watch_for(watch, 10);
    ck_assert(watch_is_lighter(window));
    ck_assert_uint_gt(window->summary.events.items[0].samples, 0);
    watch_close(watch);
    stop(pid);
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

USER_TEST(intervals_between_two_spells_of_counting_have_an_estimate_and_not_zero, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("work");
    const json_t *intervals =
                     pmutop_intervals("-e cpu-clock --overhead 0 -d 4ms --duration 1.5 -p %d", pid),
                 *table;
    size_t i, busy = 0, zero = 0;
    json_array_foreach (intervals, i, table) {
        if (number_at(table, "start") < 1 || sum_where(table, "cpu_pct", NULL, NULL) < 20)
            continue;
        ck_assert(is_estimated(event_named(table, "cpu-clock")));
        busy++;
        zero += event_figure(table, "cpu-clock", "count") == 0;
    }
    ck_assert_uint_gt(busy, 10);
    ck_assert_uint_le(zero, busy / 10);
    stop(pid);
}

static void limit_descriptors(rlim_t most)
{
    struct rlimit limit;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &limit), 0);
    limit.rlim_cur = MIN(most, limit.rlim_max);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

USER_TEST(a_change_of_method_that_was_refused_is_tried_again, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("");
    kill(pid, SIGUSR1);
    struct watch *watch =
        watch_prepare(&real_kernel, pid, "cpu-clock,task-clock,cpu-clock:u,task-clock:u");
    watch->config.overhead_pct = 0;
    watch_open(watch);
    watch_for(watch, 2);
    // The new events take a descriptor for each thread and CPU. That is more than these, and the
    // files in /proc that pmutop closes to make room.
    int spare[3];
    for (size_t i = 0; i < COUNT_OF(spare); i++)
        spare[i] = dup(0);
    limit_descriptors((rlim_t)spare[2]);
    for (size_t i = 0; i < COUNT_OF(spare); i++)
        close(spare[i]);
    kill(pid, SIGUSR1);
    for (int tries = 0; !strstr(watch_notes(watch), "could not be changed"); tries++) {
        ck_assert_msg(tries < 200, "no refusal: %s", watch_notes(watch));
        watch_for(watch, 1);
    }
    limit_descriptors(RLIM_INFINITY);
    for (int tries = 0; !watch_is_lighter(watch_for(watch, 1)); tries++)
        ck_assert_int_lt(tries, 600);
    watch_close(watch);
    stop(pid);
}
