// The built program on the real kernel: who gets watched, and that nobody is watched twice.
#include "tests/support/usage.h"
#include "tests/support/watch.h"

#include <sys/resource.h>
#include <unistd.h>

static json_t *rows_of(const json_t *table)
{
    return json_object_get(table, "rows");
}

ROOT_AND_USER_TEST(every_fault_of_a_short_command_is_sampled)
{
    need_perf();
    const json_t *table = pmutop_total("--view functions -e page-faults -c 1 -- toucher 5000");
    ck_assert_int_eq(number_at(row_with(table, "symbol", "touch_pages"), "samples"), 5000);
    ck_assert_int_eq(number_at(table, "lost"), 0);
    ck_assert(json_is_true(json_object_get(json_object_get(table, "target"), "exited")));
}

TEST(a_counted_event_that_is_also_a_default_is_listed_once)
{
    need_perf();
    const json_t *table = pmutop_total("--stat page-faults,cpu-migrations -- toucher 3000");
    const json_t *events = json_object_get(table, "events");
    ck_assert_uint_eq(json_array_size(events), 9);
    const json_t *faults = json_array_get(events, 6);
    ck_assert_str_eq(string_at(faults, "event"), "page-faults");
    ck_assert_int_eq(number_at(faults, "samples"), 0);
    // Where its libraries land changes the faults of a program's start by a few.
    ck_assert_double_eq_tol(number_at(faults, "count"), faults_of_workload("toucher", "3000"), 20);
}

// Each thread that spawner's log shows to have made its faults between the lines "from" and "to"
// must have all 8 in the table. Gives the number of such threads.
static double check_against_log(const json_t *table)
{
    const char *from = strstr(read_file("log"), "from\n");
    ck_assert(from && strstr(from, "to\n"));
    const char *log = format("%.*s", (int)(strstr(from, "to\n") - from), from);
    double threads = 0;
    for (const char *line = log; (line = strchr(line, '+')); line++) {
        const long tid = strtol(line, NULL, 10);
        if (!strstr(line, format("-%ld\n", tid)))
            continue;
        const double samples = sum_where_number(table, "samples", "tid", (double)tid);
        ck_assert_msg(samples >= 8 - number_at(table, "lost"), "thread %ld has %g samples: %s", tid,
                      samples, notes_of(table));
        threads++;
    }
    return threads;
}

static void attach_repeatedly(int idle_threads, int times, const char *duration)
{
    need_perf();
    const pid_t pid = start_ready("spawner %d log", idle_threads);
    double threads = 0, samples = 0, count = 0;
    for (int attach = 0; attach < times; attach++) {
        ck_assert_int_eq(truncate("log", 0), 0);
        const json_t *row,
            *table =
                pmutop_total("-p %d -e page-faults -c 1 -s tid,symbol --symbols touch_eight -- "
                             "sh -c 'echo from >>log; sleep %s; echo to >>log'",
                             pid, duration);
        size_t i;
        json_array_foreach (rows_of(table), i, row)
            ck_assert_msg(number_at(row, "samples") <= 8, "sampled twice: %s", dump(row));
        threads += check_against_log(table);
        samples += number_at(event_named(table, "page-faults"), "samples");
        count += number_at(event_named(table, "page-faults"), "count");
    }
    ck_assert_double_gt(threads, 100);
    ck_assert_double_eq_tol(count / samples, 1, 0.05);
    stop(pid);
}

ROOT_AND_USER_TEST(fifty_attaches_under_thread_churn_sample_everybody_once)
{
    attach_repeatedly(0, 50, "0.08");
}

ROOT_AND_USER_TEST(threads_born_during_a_slow_attach_are_sampled_once)
{
    attach_repeatedly(400, 3, "0.5");
}

ROOT_AND_USER_TEST(a_process_whose_main_thread_has_exited_has_names)
{
    need_perf();
    const pid_t pid = start_ready("lifecycle main-exits");
    wait_for_text(format("/proc/%d/status", pid), "zombie");
    const json_t *table = pmutop_total("-p %d --duration 0.5", pid);
    ck_assert_str_eq(string_at(row_with(table, "comm", "spinner"), "symbol"), "spin");
    ck_assert(json_is_false(json_object_get(json_object_get(table, "target"), "exited")));
    stop(pid);
}

ROOT_AND_USER_TEST(exec_from_a_worker_goes_on_under_the_leaders_id)
{
    need_perf();
    const json_t *table = pmutop_total("-- lifecycle worker-execs");
    const json_t *row = row_with(table, "symbol", "after_exec");
    ck_assert_int_eq(number_at(row, "tid"), number_at(row, "pid"));
    assert_cpu_seconds(number_at(row, "cpu_pct") / 100 * table_seconds(table), 0.3);
}

ROOT_AND_USER_TEST(children_are_followed_whether_old_or_new)
{
    need_perf();
    const pid_t pid = start_ready("lifecycle has-child");
    const json_t *child = row_with(pmutop_total("-p %d --duration 0.5", pid), "symbol", "spin");
    assert_contains(read_file(format("/proc/%.0f/status", number_at(child, "pid"))),
                    format("PPid:\t%d\n", pid));
    ck_assert(!find_row(pmutop_total("-i -p %d --duration 0.2", pid), "comm", "spinner"));
    stop(pid);
    const json_t *table = pmutop_total("-- sh -c 'lifecycle execed; true'");
    child = row_with(table, "symbol", "after_exec");
    assert_cpu_seconds(number_at(child, "cpu_pct") / 100 * table_seconds(table), 0.3);
}

TEST(children_that_outlive_the_target_get_a_note)
{
    need_perf();
    assert_contains(dump(pmutop_total("-- sh -c 'sleep 5 & exit 0'")), "its children live on");
    assert_lacks(dump(pmutop_total("-- sh -c 'toucher; exit 0'")), "its children live on");
}

ROOT_AND_USER_TEST(one_thread_can_be_watched_alone)
{
    need_perf();
    const pid_t pid = start_ready("duty");
    const int tid =
        (int)number_at(row_with(pmutop_total("-p %d --duration 0.3", pid), "comm", "sixty"), "tid");
    suspend(pid);
    const double before = thread_cpu_seconds(pid, tid);
    const json_t *table =
        pmutop_total("-e cpu-clock -t %d -- %s", tid, resume_command(format("%d", pid), 0.5));
    suspend(pid);
    const double used = thread_cpu_seconds(pid, tid) - before;
    ck_assert_uint_eq(json_array_size(rows_of(table)), 1);
    const json_t *row = row_with(table, "symbol", "sixty");
    ck_assert_int_eq(number_at(row, "tid"), tid);
    assert_cpu_seconds(number_at(row, "cpu_pct") / 100 * table_seconds(table), used);
    assert_cpu_seconds(event_figure(table, "cpu-clock", "count") / 1e9, used);
    stop(pid);
}

static const json_t *watch_crowd(pid_t pid, const char *limits)
{
    const struct outcome outcome = shell(
        "ulimit -Sn 1024; %s; pmutop -p %d --total --format json --duration 0.5", limits, pid);
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
    const json_t *table = json_array_get(parse_lines(outcome.out), 0);
    ck_assert_uint_eq(json_array_size(rows_of(table)), 2000);
    row_with(table, "symbol", "spin");
    return table;
}

// Gives the descriptors that each event takes.
static long need_room_for_crowd(long spare)
{
    need_perf();
    const long per_event = 2000 * sysconf(_SC_NPROCESSORS_ONLN);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    if ((long)limit.rlim_max < 4 * per_event + spare || per_event > 32000)
        skip("too many CPUs for this machine's descriptor limit");
    return per_event;
}

ROOT_AND_USER_TEST(two_thousand_threads_fit_the_descriptor_limit)
{
    const long per_event = need_room_for_crowd(1000);
    const pid_t pid = start_ready("lifecycle crowd");
    ck_assert_str_eq(string_at(event_named(watch_crowd(pid, ":"), "page-faults"), "state"), "on");
    const json_t *table = watch_crowd(pid, format("ulimit -Hn %ld", 2 * per_event + 500));
    ck_assert_str_eq(string_at(event_named(table, "page-faults"), "state"), "off");
    assert_contains(dump(json_object_get(table, "notes")), "page-faults starts off");
    if (geteuid() == 0) {
        assert_contains(dump(json_object_get(watch_crowd(pid, "ulimit -Hn 1024"), "notes")),
                        "CPU-wide");
    } else if (shell("pmutop -a --duration 0.01").status != 0) {
        const struct outcome refused = shell("ulimit -n 1024; pmutop -p %d --duration 0.1", pid);
        ck_assert_int_eq(refused.status, 1);
        assert_contains(refused.err, "the hard limit is 1024");
    }
    stop(pid);
}

TEST(files_held_open_in_proc_give_way_to_an_added_event)
{
    const long per_event = need_room_for_crowd(4000);
    const pid_t pid = start_ready("lifecycle crowd");
    struct watch *watch = watch_prepare(&real_kernel, pid, "cpu-clock");
    watch->config.overhead_pct = INFINITY; // a change of method would close the files too
    watch_open(watch);
    watch_for(watch, 2);
    const struct outcome held = shell("ls -l /proc/%d/fd | grep -c /syscall", getpid());
    ck_assert_int_gt(strtol(held.out, NULL, 10), 1000);
    const rlim_t limit = (rlim_t)(3 * per_event + 300);
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, limit}), 0);
    const size_t before = monitor_status(watch->monitor)->events.count;
    ck_assert(monitor_add_events(watch->monitor, "page-faults", &watch->error));
    // A monitor that has fallen behind ends several intervals before it serves the request.
    while (monitor_status(watch->monitor)->events.count == before)
        watch_for(watch, 1);
    const struct event_info *added = watch_event(watch, before);
    ck_assert_str_eq(added->name, "page-faults");
    ck_assert_msg(added->state == EVENT_ON, "%s", added->reason);
    watch_close(watch);
    stop(pid);
}

ROOT_AND_USER_TEST(an_overflow_is_counted_and_nothing_goes_missing_silently, NEEDS_FREE_CPU)
{
    need_perf();
    // Stopping pmutop while its command faults overflows the smallest ring.
    const json_t *table =
        pmutop_total("--view functions -m 1 -e page-faults -c 1 -- sh -c 'kill -STOP $PPID; "
                     "toucher 5000; kill -CONT $PPID; sleep 0.6; lifecycle execed'");
    const json_t *event = event_named(table, "page-faults");
    ck_assert_double_gt(number_at(table, "lost"), 4000);
    // Beside the samples, the records of a few processes' mappings and switches are lost.
    const double other_records =
        number_at(event, "samples") + number_at(table, "lost") - number_at(event, "count");
    ck_assert_msg(other_records >= 0 && other_records < 500, "%s", dump(table));
    assert_contains(dump(json_object_get(table, "notes")), "records were lost");
}
