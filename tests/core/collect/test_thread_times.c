// The built program on the real kernel: running, queued and blocked time, and the reasons.
#include "pmu/proc/procfs.h"
#include "tests/support/counts.h"
#include "tests/support/usage.h"
#include "util/clock.h"

#include <signal.h>
#include <unistd.h>

static double seconds_of(const json_t *table)
{
    return number_at(table, "end") - number_at(table, "start");
}

static double sum_of(const json_t *table, const char *column)
{
    double sum = 0;
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(table, "rows"), i, row)
        sum += json_number_value(json_object_get(row, column));
    return sum;
}

struct kernel_times {
    uint64_t at;
    struct id_list tids;
    struct task_schedstat times[8];
};

static struct kernel_times read_kernel_times(pid_t pid)
{
    struct kernel_times read = {.at = clock_now()};
    procfs_list_threads(&real_kernel, pid, &read.tids);
    for (size_t i = 0; i < read.tids.ids.count; i++) {
        struct held_file held = {0};
        ck_assert(procfs_read_schedstat(&real_kernel, &held, pid, read.tids.ids.items[i],
                                        &read.times[i]));
        held_file_close(&held);
    }
    return read;
}

// Stopping the target on both sides of the run makes /proc's totals cover just what pmutop saw.
static const json_t *watch_against_proc(pid_t pid, const char *options, int signal,
                                        double tolerance)
{
    kill(pid, SIGSTOP);
    wait_for_text(format("/proc/%d/status", pid), "stopped");
    usleep(100000);
    struct kernel_times before = read_kernel_times(pid);
    const json_t *table =
        pmutop_total("%s -p %d -- sh -c 'kill -CONT %d; kill -%d %d; sleep 2; kill "
                     "-STOP %d; sleep 0.1'",
                     options, pid, pid, signal, pid, pid);
    struct kernel_times after = read_kernel_times(pid);
    const double percent = 100 / seconds_of(table) / 1e9;
    size_t r, compared = 0;
    const json_t *row;
    json_array_foreach (json_object_get(table, "rows"), r, row) {
        for (size_t i = 0; i < after.tids.ids.count; i++) {
            if (after.tids.ids.items[i] != (int)number_at(row, "tid"))
                continue;
            const double running = (double)(after.times[i].running - before.times[i].running);
            const double queued = (double)(after.times[i].queued - before.times[i].queued);
            ck_assert_double_eq_tol(number_at(row, "cpu_pct"), running * percent, tolerance);
            ck_assert_double_eq_tol(number_at(row, "queued_pct"), queued * percent, tolerance);
            compared++;
        }
    }
    ck_assert_uint_eq(compared, after.tids.ids.count);
    kill(pid, SIGCONT);
    vector_free(&before.tids.ids);
    vector_free(&after.tids.ids);
    return table;
}

ROOT_AND_USER_TEST(each_thread_has_its_own_function_and_the_schedulers_times)
{
    need_perf();
    const pid_t pid = start_ready("duty");
    const json_t *table = watch_against_proc(pid, "", SIGUSR1, 3);
    const char *names[] = {"sixty", "twenty", "thirty"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        ck_assert_str_eq(string_at(row_with(table, "comm", names[i]), "symbol"), names[i]);
    stop(pid);
}

// Most of these threads' time lies in the switches, which switch records leave out.
ROOT_AND_USER_TEST(threads_that_only_switch_have_the_schedulers_times_under_any_method,
                   NEEDS_FREE_CPU)
{
    need_perf();
    const pid_t pid = start_ready("switcher");
    watch_against_proc(pid, "", 0, 2);
    watch_against_proc(pid, "--overhead off", 0, 2);
    stop(pid);
}

// The target stops pmutop until its small rings have overflowed.
ROOT_AND_USER_TEST(time_in_which_records_were_lost_is_not_given_to_the_last_state, NEEDS_FREE_CPU)
{
    need_perf();
    const json_t *table = pmutop_total(
        "--overhead off -m 1 -- sh -c 'switcher & sleep 0.3; kill -STOP $PPID; sleep 0.7; "
        "kill -USR1 $!; sleep 0.7; kill -CONT $PPID; sleep 0.3; kill -STOP $!; sleep 0.3; "
        "cat /proc/$!/schedstat >schedstat; kill -KILL $!'");
    ck_assert_double_gt(number_at(table, "lost"), 0);
    const json_t *ping = row_with(table, "comm", "ping");
    const double real = strtod(read_file("schedstat"), NULL) / 1e7 / seconds_of(table);
    ck_assert_double_le(number_at(ping, "cpu_pct"), real + 3);
    ck_assert_double_ge(number_at(ping, "cpu_pct") + number_at(ping, "unknown_pct"), real - 3);
}

USER_TEST(spinners_that_share_a_cpu_are_queued_not_blocked)
{
    need_perf();
    const pid_t pid = start_ready("stuck spinners");
    watch_against_proc(pid, "", 0, 3);
    const json_t *table = pmutop_total("-p %d --duration 1", pid);
    const json_t *spinner = row_with(table, "comm", "spinner");
    ck_assert_double_le(sum_of(table, "cpu_pct"), 100.5);
    ck_assert_double_ge(sum_of(table, "queued_pct"), 295);
    ck_assert_double_lt(number_at(spinner, "blocked_pct"), 1);
    stop(pid);
}

ROOT_AND_USER_TEST(a_thread_that_never_switches_is_timed_in_every_interval)
{
    need_perf();
    const pid_t pid = start_ready("lifecycle main-exits");
    const json_t *intervals = pmutop_intervals("-p %d -d 0.1 --duration 0.6", pid), *interval;
    size_t i;
    json_array_foreach (intervals, i, interval) {
        const json_t *row = row_with(interval, "comm", "spinner");
        if (seconds_of(interval) > 0.05)
            ck_assert_double_eq_tol(number_at(row, "cpu_pct") + number_at(row, "queued_pct"), 100,
                                    1);
    }
    ck_assert_uint_ge(i, 3);
    stop(pid);
}

USER_TEST(time_in_system_calls_and_in_brief_threads_counts)
{
    need_perf();
    const json_t *table = pmutop_total("-- lifecycle in-kernel");
    ck_assert_double_gt(sum_of(table, "cpu_pct") / 100 * seconds_of(table), 0.48);
    assert_cpu_seconds(sum_of(table, "cpu_pct") / 100 * seconds_of(table), 0.5);
    table = pmutop_total("--overhead off -- lifecycle brief-threads");
    ck_assert_uint_eq(json_array_size(json_object_get(table, "rows")), 1001);
    ck_assert_double_gt(sum_of(table, "cpu_pct") / 100 * seconds_of(table), 1000 * 100e-6);
}

ROOT_AND_USER_TEST(a_thread_that_exits_in_its_first_interval_has_the_time_of_its_switches,
                   NEEDS_FREE_CPU)
{
    need_perf();
    const struct outcome run = shell("pmutop --format json --total -d 60 -- spender naps");
    const json_t *table = json_array_get(parse_lines(run.out), 0);
    const double own_clock = printed(run.err, "cpu=");
    assert_within_pct(sum_of(table, "cpu_pct") / 100 * seconds_of(table), own_clock, 25);
}

TEST(time_that_no_sample_can_see_gets_a_note)
{
    need_perf();
    const json_t *table =
        pmutop_total("-d 60 -e cpu-clock -F 100 --overhead off -- lifecycle brief-threads");
    assert_contains(dump(json_object_get(table, "notes")), "has no samples");
    table = pmutop_total("-d 60 -e cpu-clock -- lifecycle execed");
    assert_lacks(dump(json_object_get(table, "notes")), "has no samples");
}

static const json_t *check_wait(const json_t *table, const char *comm, const char *reason)
{
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(table, "rows"), i, row)
        if (!strcmp(string_at(row, "comm"), comm) && !is_null_at(row, "reason") &&
            !strcmp(string_at(row, "reason"), reason) && number_at(row, "seconds") > 0.3)
            return row;
    ck_abort_msg("%s does not wait in %s: %s", comm, reason, dump(table));
    return NULL;
}

ROOT_AND_USER_TEST(waits_have_a_reason_and_an_object_even_if_they_began_before_the_attach)
{
    need_perf();
    const pid_t pid = start_ready("stuck");
    const json_t *table = pmutop_total("-p %d --view waits --duration 1", pid);
    const json_t *locker = check_wait(table, "locker", "futex");
    assert_contains(string_at(locker, "object"), "cache_lock");
    ck_assert_double_eq_tol(number_at(locker, "seconds"), seconds_of(table), 0.001);
    assert_contains(string_at(check_wait(table, "reader", "read"), "object"), "pipe:[");
    assert_contains(string_at(check_wait(table, "acceptor", "read"), "object"), "tcp 127.0.0.1:");
    check_wait(table, "napper", "sleep");
    check_wait(table, "poller", "poll");
    ck_assert_double_le(sum_of(table, "seconds"), 6 * seconds_of(table) + 0.001);
    stop(pid);
}

ROOT_AND_USER_TEST(queueing_after_short_polls_is_not_taken_from_long_sleeps, NEEDS_FREE_CPU)
{
    need_perf();
    const json_t *sleeps =
        check_wait(pmutop_total("--view waits -- batch_poller"), "poller", "sleep");
    ck_assert_double_eq_tol(number_at(sleeps, "seconds"), 5 * 0.2, 0.1);
    ck_assert_double_eq_tol(number_at(sleeps, "samples"), 5, 1.5);
}

USER_TEST(a_stopped_thread_is_not_said_to_be_in_its_last_system_call)
{
    need_perf();
    const pid_t pid = start_ready("stuck");
    kill(pid, SIGSTOP);
    for (int tries = 0; shell("grep -L stopped /proc/%d/task/*/status", pid).out[0]; tries++)
        ck_assert_int_lt(tries, 1000);
    const json_t *table = pmutop_total("-p %d --view waits --duration 0.5", pid);
    ck_assert_str_eq(string_at(check_wait(table, "napper", "other"), "object"), "stopped");
    stop(pid);
}

ROOT_TEST(blocked_time_goes_to_the_stack_that_blocked, NEEDS_FREE_CPU)
{
    need_perf();
    const pid_t pid = start_ready("stuck");
    const json_t *table = pmutop_total(
        "-p %d --call-graph dwarf --select off-cpu --view functions --duration 1", pid);
    // One of six waiting threads.
    ck_assert_double_eq_tol(number_at(row_with(table, "symbol", "napper"), "total_pct"), 16.7, 3);
    stop(pid);
}
