// Counts, shares, names, waits and stacks stay true under the lighter methods, on the real kernel.
#include "tests/support/switcher.h"
#include "tests/support/usage.h"

ROOT_AND_USER_TEST(counts_are_still_there_and_agree_with_the_threads_times, NEEDS_FREE_CPU)
{
    const pid_t pid = start_switcher("work");
    const json_t *table = settled(format("-e cpu-clock --overhead 0 -p %d", pid), 1);
    ck_assert(is_lighter(table));
    assert_within_pct(event_figure(table, "cpu-clock", "scaled") / 1e9,
                      sum_where(table, "cpu_pct", NULL, NULL) / 100 * table_seconds(table), 30);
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
    assert_within_pct(seconds_waited(table, "locker", "futex"), table_seconds(table), 1);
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
    ck_assert_double_gt(samples_with(table, NULL, NULL) / 1000, 0.3 * table_seconds(table));
    ck_assert_double_lt(samples_with(table, NULL, NULL) / 1000, 1.1 * table_seconds(table));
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
