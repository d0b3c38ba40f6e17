// Each fault is planted in a real process and named, and its healthy twin raises no alarm. The
// guests have the quota and false sharing.
#include "tests/support/counts.h"
#include "tests/support/findings.h"

#include <linux/magic.h>
#include <sys/vfs.h>

static const json_t *watch_workload(const char *arguments, double seconds)
{
    need_perf();
    const pid_t pid = start_ready("troubled %s", arguments);
    const json_t *total = pmutop_total("-p %d --view waits --duration %g", pid, seconds);
    stop(pid);
    return total;
}

static size_t thread_count(const json_t *table, const char *kind)
{
    return json_array_size(json_object_get(finding_of(table, kind), "tids"));
}

ROOT_AND_USER_TEST(a_deadlock_names_each_thread_lock_and_caller)
{
    const json_t *total = watch_workload("deadlock", 1.5);
    assert_finding(total, "deadlock",
                   "^Deadlock: teller waits in lock_both for audit_lock, held by auditor, "
                   "which waits in lock_both for ledger_lock, held by teller$");
    ck_assert_uint_eq(thread_count(total, "deadlock"), 2);
    ck_assert(!find_finding(total, "lock"));
}

TEST(locks_taken_in_one_order_are_healthy, NEEDS_FREE_CPU)
{
    assert_healthy(watch_workload("deadlock healthy", 1));
}

ROOT_AND_USER_TEST(a_lock_held_across_slow_work_names_its_holder, NEEDS_FREE_CPU)
{
    const json_t *total = watch_workload("lock", 1.5);
    assert_finding(total, "lock",
                   "^2 clerk threads wait [0-9]+% of the time for ledger_lock, held by hog in "
                   "rebuild_index");
    ck_assert_uint_eq(thread_count(total, "lock"), 2);
}

TEST(slow_work_outside_the_lock_is_healthy, NEEDS_FREE_CPU)
{
    assert_healthy(watch_workload("lock healthy", 1));
}

ROOT_AND_USER_TEST(waits_that_are_spread_over_many_locks_go_by_their_caller, NEEDS_FREE_CPU)
{
    assert_finding(watch_workload("locks", 1.5), "lock",
                   "^2 payer threads wait [0-9]+% of the time for locks in transfer, one held by "
                   "reconciler in rebuild_index");
    assert_healthy(watch_workload("locks healthy", 0.6));
}

TEST(the_waiters_for_a_mutex_that_processes_share_are_summed, NEEDS_FREE_CPU)
{
    assert_finding(
        watch_workload("shared", 1.5), "lock",
        "^[4-6] tenant threads wait [0-9]+% of the time for 0x[0-9a-f]+, held by troubled");
    assert_healthy(watch_workload("shared healthy", 0.6));
}

ROOT_AND_USER_TEST(a_pool_that_takes_a_lock_to_accept_is_idle)
{
    const json_t *total = watch_workload("acceptors", 1);
    ck_assert(json_is_true(json_object_get(row_with(total, "holder_comm", "acceptor"), "idle")));
    assert_healthy(total);
}

TEST(so_is_one_that_accepts_on_a_unix_socket)
{
    const json_t *total = watch_workload("unix", 1);
    ck_assert(json_is_true(json_object_get(row_with(total, "holder_comm", "acceptor"), "idle")));
    assert_healthy(total);
}

TEST(so_is_one_with_a_new_thread_for_each_connection, NEEDS_FREE_CPU)
{
    const json_t *total = watch_workload("connections", 1);
    ck_assert_double_gt(sum_where(total, "time_pct", "object", "ledger_lock"), 100);
    assert_healthy(total);
}

TEST(threads_that_each_live_for_one_request_can_wait_for_a_lock_too, NEEDS_FREE_CPU)
{
    assert_finding(watch_workload("requests", 1.5), "lock",
                   "^[0-9]+ booker threads wait [0-9]+% of the time for ledger_lock, held by "
                   "booker");
    assert_healthy(watch_workload("requests healthy", 0.6));
}

ROOT_AND_USER_TEST(the_few_brief_threads_that_are_probed_stand_for_the_rest, NEEDS_FREE_CPU)
{
    const json_t *total = watch_workload("brief", 1);
    ck_assert_double_gt(sum_where(total, "time_pct", "caller", "ask_backend"), 50);
}

ROOT_AND_USER_TEST(a_process_stuck_in_flock_names_the_other)
{
    const pid_t first = start_ready("troubled flock healthy");
    assert_healthy(watch_workload("flock healthy", 0.6));
    assert_finding(watch_workload("flock", 1), "lock",
                   format("^locker waits .*ledger.lock, held by troubled \\(%d\\)", first));
}

TEST(more_runnable_threads_than_cpus_are_starved)
{
    const json_t *total = watch_workload("crowd", 1);
    assert_finding(total, "cpu-starved",
                   "^4 spinner threads wait [0-9]+% of the time for a CPU: (3.9|4.0) runnable");
}

TEST(a_frequent_timer_on_the_same_cpu_does_not_hide_that, NEEDS_FREE_CPU)
{
    assert_finding(watch_workload("timer", 1), "cpu-starved", "for a CPU: 2.[0-9] runnable");
}

TEST(workers_that_each_live_for_one_job_can_be_starved_too, NEEDS_FREE_CPU)
{
    assert_finding(watch_workload("churn", 1), "cpu-starved",
                   "^[0-9]+ .*threads wait [0-9]+% of the time for a CPU: [34].[0-9] runnable");
}

TEST(threads_that_mostly_rest_are_not_starved, NEEDS_IDLE_MACHINE)
{
    const json_t *total = watch_workload("crowd healthy", 1);
    assert_healthy(total);
    ck_assert(!find_finding(total, "cpu-starved"));
}

ROOT_AND_USER_TEST(one_long_wait_among_many_is_a_stall, NEEDS_FREE_CPU)
{
    assert_finding(watch_workload("stall", 2), "stall",
                   "^ticker stalled for [2-4][0-9]{2} ms in flush_journal, asleep");
}

TEST(a_select_of_no_descriptor_is_a_sleep_and_so_can_be_a_stall, NEEDS_FREE_CPU)
{
    assert_finding(watch_workload("select", 2), "stall",
                   "^ticker stalled for [2-4][0-9]{2} ms in flush_journal, asleep");
}

TEST(short_waits_alone_are_healthy, NEEDS_FREE_CPU)
{
    assert_healthy(watch_workload("stall healthy", 1));
}

TEST(a_pause_on_a_connection_is_a_stall_for_the_client_and_a_lull_for_the_server, NEEDS_FREE_CPU)
{
    const json_t *findings = json_object_get(watch_workload("answer", 2), "findings");
    assert_contains(string_at(json_array_get(findings, 0), "text"), "responder stalled");
    assert_contains(string_at(json_array_get(findings, 1), "text"), "client stalled");
    assert_healthy(watch_workload("answer healthy", 2));
}

ROOT_AND_USER_TEST(a_parent_that_waits_for_a_child_whose_pipe_is_full_is_named)
{
    assert_finding(watch_workload("pipe", 1), "stall",
                   "^reporter is stuck writing to troubled \\([0-9]+\\), which waits for a child");
    assert_healthy(watch_workload("pipe healthy", 0.6));
}

TEST(a_reader_that_waits_for_some_other_child_is_only_behind)
{
    need_perf();
    const json_t *total =
        pmutop_total("--view waits -- sh -c 'yes 2 | timeout 1.5 xargs -n 1 sleep; true'");
    ck_assert_str_eq(string_at(row_with(total, "comm", "yes"), "reason"), "write");
    assert_healthy(total);
}

ROOT_AND_USER_TEST(an_event_loop_that_sleeps_is_stalled)
{
    assert_finding(watch_workload("loop", 1), "stall",
                   "in slow_command, asleep outside its event loop$");
    assert_healthy(watch_workload("loop healthy", 0.6));
}

ROOT_AND_USER_TEST(a_starved_consumer_names_its_producer, NEEDS_FREE_CPU)
{
    assert_finding(watch_workload("starved", 1.5), "stall",
                   "^consumer waits [0-9]+% of the time for producer, which is busy in make_item$");
}

TEST(a_consumer_that_polls_its_pipe_names_its_producer, NEEDS_FREE_CPU)
{
    assert_finding(watch_workload("polled", 1), "stall",
                   "^consumer waits [0-9]+% of the time for producer, which is busy");
    assert_healthy(watch_workload("polled healthy", 0.6));
    assert_finding(
        pmutop_total("-p %d --no-inherit --duration 1.5", start_ready("troubled polled")), "stall",
        "^consumer waits [0-9]+% of the time in a poll, woken by producer");
}

TEST(a_consumer_of_a_resting_producer_is_healthy)
{
    assert_healthy(watch_workload("starved healthy", 1));
}

TEST(a_producer_that_is_not_watched_is_named_too, NEEDS_FREE_CPU)
{
    need_perf();
    const pid_t pid = start_ready("troubled starved");
    assert_finding(pmutop_total("-p %d --no-inherit --duration 1.5", pid), "stall",
                   "^consumer waits [0-9]+% of the time for input from producer \\([0-9]+\\)");
}

ROOT_AND_USER_TEST(a_consumer_of_a_resting_producer_that_is_not_watched_is_healthy, NEEDS_FREE_CPU)
{
    need_perf();
    const pid_t pid = start_ready("troubled starved healthy");
    const json_t *total = pmutop_total("-p %d --no-inherit --view waits --duration 1.5", pid);
    row_with(total, "waker_comm", "producer");
    assert_healthy(total);
}

ROOT_AND_USER_TEST(a_leak_names_the_code_that_touches_new_pages)
{
    const json_t *total = watch_workload("leak", 3.2);
    assert_finding(total, "memory-growth", "^troubled's memory has grown .*in remember_request$");
    ck_assert(!find_finding(total, "stall"));
}

TEST(code_that_frees_what_it_touches_is_not_blamed_for_a_leak, NEEDS_FREE_CPU)
{
    assert_finding(watch_workload("decoy", 3.2), "memory-growth",
                   "grown [^,]*; most of its page faults add nothing");
}

TEST(a_cache_that_fills_at_the_start_is_healthy, NEEDS_FREE_CPU)
{
    assert_healthy(watch_workload("leak healthy", 3.2));
}

static void need_disk(void)
{
    struct statfs folder;
    if (statfs(".", &folder) != 0 || folder.f_type == TMPFS_MAGIC)
        skip("the scratch folder is not on a disk");
}

ROOT_AND_USER_TEST(an_fsync_for_each_request_is_named, NEEDS_FREE_CPU)
{
    need_disk();
    assert_finding(watch_workload("fsync", 1.5), "disk",
                   "^committer waits [0-9]+% of the time for the disk, in fsync in commit_request, "
                   "on journal");
}

TEST(writes_without_fsync_are_healthy, NEEDS_FREE_CPU)
{
    assert_healthy(watch_workload("fsync healthy", 1));
}

ROOT_AND_USER_TEST(a_thread_that_waits_for_its_asynchronous_reads_is_named, NEEDS_FREE_CPU)
{
    need_disk();
    assert_finding(watch_workload("aio", 0.8), "disk",
                   "^reader waits [0-9]+% of the time for the disk.* in await_block");
}

TEST(a_thread_that_collects_anothers_occasional_reads_is_healthy)
{
    need_disk();
    const json_t *total = watch_workload("aio healthy", 0.8);
    ck_assert_str_eq(string_at(row_with(total, "comm", "collector"), "reason"), "disk");
    ck_assert(json_is_true(json_object_get(row_with(total, "comm", "standby"), "idle")));
    assert_healthy(total);
}

TEST(a_saturated_thread_names_its_function, NEEDS_FREE_CPU)
{
    assert_finding(watch_workload("hot", 1), "hot-function",
                   "^spinner uses [0-9]+% CPU, [0-9]+% of it in spin$");
}

TEST(the_same_function_with_time_to_spare_is_healthy)
{
    assert_healthy(watch_workload("hot healthy", 1));
}

TEST(an_idle_pool_is_healthy)
{
    assert_healthy(watch_workload("pool", 1));
}

TEST(text_and_a_capture_have_the_same_finding)
{
    need_perf();
    const pid_t pid = start_ready("troubled deadlock");
    ck_assert_int_eq(shell("pmutop -p %d --duration 1.5 -o run.pmutop", pid).status, 0);
    stop(pid);
    const char *text =
        string_at(finding_of(pmutop_total("--input run.pmutop"), "deadlock"), "text");
    assert_contains(text, "in lock_both for audit_lock");
    assert_contains(shell("pmutop --input run.pmutop --total").out,
                    format("\nfinding  %s\n", text));
}

TEST(very_short_intervals_are_not_judged)
{
    need_perf();
    const json_t *lines =
        pmutop_intervals("-p %d -d 0.01 --duration 0.5", start_ready("troubled pool"));
    size_t unjudged = 0;
    for (size_t i = 0; i < json_array_size(lines); i++)
        unjudged += is_null_at(json_array_get(lines, i), "findings");
    ck_assert_uint_gt(unjudged, 0);
}
