// Which method the budget picks on the real kernel. `make bench` measures the slowdown itself.
#include "tests/support/switcher.h"
#include "tests/support/usage.h"
#include "tests/support/watch.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

static const char *const EXCESS = "over the --overhead of";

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
    ck_assert_double_gt(sleeps, 300 * table_seconds(table));
    ck_assert_double_le(sleeps, 1000 * table_seconds(table));
    stop(pid);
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
