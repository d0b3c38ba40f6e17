// Resources and titles, against getrusage and /proc/PID/status.
#include "core/collect/scheduler.h"
#include "core/collect/tasks.h"
#include "core/resources/meter.h"
#include "tests/support/counts.h"
#include "tests/support/findings.h"
#include "util/clock.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

static double resource(const json_t *table, const char *name)
{
    return number_at(json_object_get(table, "resources"), name);
}

static double length_of(const json_t *table)
{
    return number_at(table, "end") - number_at(table, "start");
}

ROOT_AND_USER_TEST(children_are_counted_once_whether_or_not_they_were_seen)
{
    need_perf();
    const struct outcome run = shell("pmutop --format json --total -d 0.1 -- spender children");
    const json_t *total = json_array_get(parse_lines(run.out), 0);
    assert_within_pct(resource(total, "write_bytes"), printed(run.err, "written="), 2);
    assert_within_pct(resource(total, "read_bytes"), printed(run.err, "read="), 2);
    ck_assert_double_eq_tol(resource(total, "major_faults"), printed(run.err, "faults="), 3);
    const double cpu = resource(total, "user_pct") + resource(total, "system_pct");
    assert_within_pct(cpu / 100 * length_of(total), printed(run.err, "cpu="), 15);
}

// Its start is known to a tick, which may or may not be the one in which watching begins.
TEST(a_commands_first_moments_count)
{
    need_perf();
    for (int i = 0; i < 8; i++) {
        const json_t *total = pmutop_total("-- spender burn");
        const double cpu = resource(total, "user_pct") + resource(total, "system_pct");
        ck_assert_double_ge(cpu / 100 * length_of(total), 0.2 - 0.03);
    }
}

TEST(rss_and_its_growth_sum_the_processes_and_survive_a_capture)
{
    need_perf();
    const pid_t grower = start_ready("spender memory"), other = start_ready("spender memory");
    const pid_t watcher = start("pmutop -p %d,%d -d 0.2 -o run.pmutop 2>notes", grower, other);
    shell("until [ -s run.pmutop ]; do sleep 0.02; done; kill -USR1 %d; "
          "until [ $(cut -d' ' -f2 /proc/%d/statm) -gt $((64 * 1048576 / $(getconf PAGESIZE))) ]; "
          "do sleep 0.02; done; sleep 0.3",
          grower, grower);
    kill(watcher, SIGINT);
    finish(watcher);
    const json_t *total = pmutop_total("--input run.pmutop");
    const double rss = printed(read_file(format("/proc/%d/status", grower)), "VmRSS:") +
                       printed(read_file(format("/proc/%d/status", other)), "VmRSS:");
    assert_within_pct(resource(total, "rss"), rss * 1024, 2);
    assert_within_pct(resource(total, "rss_growth") * length_of(total), 64 * MIB, 15);
}

TEST(a_round_over_many_processes_counts_each_once)
{
    need_perf();
    const pid_t pid = start_ready(
        "sh -c 'for i in $(seq 400); do spender memory >>started & echo $! >>pids; done; "
        "until [ $(wc -l <started) = 400 ]; do sleep 0.1; done; echo ready; wait'");
    const json_t *total = pmutop_total("-p %d -d 0.1 --duration 0.3", pid);
    const char *pages =
        shell("for pid in %d $(cat pids); do echo /proc/$pid/statm; done | xargs cat | "
              "awk '{ pages += $2 } END { print pages }'; kill $(cat pids)",
              pid)
            .out;
    assert_within_pct(resource(total, "rss"), atof(pages) * getpagesize(), 0.1);
}

// The collector has not had the child's exit record yet, and the parent is read first.
TEST(a_child_that_is_waited_for_during_a_round_is_not_counted_again)
{
    const pid_t parent =
        start_ready("sh -c 'sh -c \"spender burn; echo \\$\\$ >child; echo ready; exec sleep 60\"; "
                    "echo yes >waited; exec sleep 60'");
    const pid_t child = atoi(read_file("child"));
    struct symbolizer *symbolizer = symbolizer_create();
    struct collector *collector = collector_create(symbolizer);
    tasks_get(collector, child, child);
    tasks_get(collector, parent, parent);
    struct meter meter = {&real_kernel, collector, .counts_children = true, .is_ending = true};
    ck_assert(meter_begin(&meter, false));
    kill(child, SIGKILL);
    wait_for_text("waited", "yes");
    meter_read(&meter);
    const struct resource_use *used = meter.pending.used;
    ck_assert_uint_lt(used[RESOURCE_USER_TIME].amount + used[RESOURCE_SYSTEM_TIME].amount,
                      100 * NS_PER_MS);
    meter_free(&meter);
    collector_free(collector);
    symbolizer_free(symbolizer);
}

TEST(a_zombie_is_read_once_more_and_then_let_go)
{
    const pid_t pid = start_ready("spender memory");
    struct symbolizer *symbolizer = symbolizer_create();
    struct collector *collector = collector_create(symbolizer);
    struct task *task = tasks_get(collector, pid, pid);
    struct meter meter = {&real_kernel, collector, .is_ending = true};
    ck_assert(meter_begin(&meter, false));
    ck_assert_uint_gt(meter.pending.rss, 0);
    kill(pid, SIGKILL);
    ck_assert_int_eq(waitid(P_PID, (id_t)pid, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    scheduler_end(collector, task);
    meter_read(&meter);
    ck_assert_uint_eq(meter.processes.count, 1);
    ck_assert_int_eq(meter.processes.items[0].stat.state, 'Z');
    meter_read(&meter);
    ck_assert_uint_eq(meter.processes.count, 0);
    meter_free(&meter);
    collector_free(collector);
    symbolizer_free(symbolizer);
}

TEST(a_capture_of_the_first_format_has_no_resources)
{
    const char *name =
        shell("ls %s/*.pmutop | head -1 | tr -d '\\n'", staged("fixtures/f88151a")).out;
    const json_t *resources = json_object_get(pmutop_total("--input %s", name), "resources");
    static const char *const keys[] = {"rss",         "rss_growth", "major_faults", "read_bytes",
                                       "write_bytes", "user_pct",   "system_pct",   "quota_pct"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        ck_assert_msg(is_null_at(resources, keys[i]), "%s", keys[i]);
}

static const json_t *title_of(pid_t pid)
{
    const json_t *rows =
        json_object_get(pmutop_total("-p %d --no-inherit --duration 0.1", pid), "rows");
    return json_object_get(json_array_get(rows, 0), "title");
}

ROOT_AND_USER_TEST(only_a_rewritten_command_line_is_a_title)
{
    need_perf();
    ck_assert(json_is_null(title_of(start_ready("spender memory 'with a space' ''"))));
    shell("cp %s 'my spender'", staged("workloads/spender"));
    ck_assert(json_is_null(title_of(start_ready("'./my spender' memory"))));
    ck_assert_str_eq(json_string_value(title_of(start_ready("spender titles short"))), "short");
    const char *text = json_string_value(title_of(start_ready("spender titles 'a: %05000d'", 0)));
    ck_assert_str_eq(text, format("a: %0253d", 0));
}

TEST(the_title_of_a_process_in_uninterruptible_sleep_is_left_unread)
{
    need_perf();
    const pid_t pid = start_ready("spender stuck 'shop: idle'");
    wait_for_text(format("/proc/%d/stat", pid), ") D ");
    ck_assert(json_is_null(title_of(pid)));
}

TEST(a_title_is_followed_and_escaped)
{
    need_perf();
    const pid_t pid = start_ready("spender titles 'shop: idle' 'shop: \033[2J\xff\"\nbusy'");
    start("pmutop -p %d -d 0.1 -o run.txt", pid);
    start("pmutop -p %d -d 0.1 -o run.json", pid);
    wait_for_text("run.txt", "shop: idle");
    wait_for_text("run.json", "\"title\": \"shop: idle\"");
    kill(pid, SIGUSR1);
    wait_for_text("run.txt", "shop: \\x1b[2J\\xff\"\\x0abusy");
    wait_for_text("run.json", "\"shop: \\u001b[2J\\\\xff\\\"\\u000abusy\"");
}

TEST(a_capture_keeps_the_title)
{
    need_perf();
    shell("pmutop -p %d --duration 0.2 -o run.pmutop", start_ready("spender titles 'shop: idle'"));
    row_with(pmutop_total("--input run.pmutop"), "title", "shop: idle");
}

TEST(a_backend_whose_title_says_that_it_waits_is_a_finding)
{
    need_perf();
    const pid_t pid = start_ready("spender titles 'postgres: ann shop [local] UPDATE waiting' "
                                  "'postgres: ann shop [local] idle'");
    assert_finding(pmutop_total("-p %d --duration 1", pid), "lock",
                   format("^Backend %d waits for a lock .*UPDATE waiting", pid));
    kill(pid, SIGUSR1);
    assert_healthy(pmutop_total("-p %d --duration 1", pid));
}

static struct growth grow(const uint64_t *sizes, size_t count)
{
    struct growth growth = {0};
    for (size_t i = 0; i < count; i++)
        growth_add(&growth, sizes[i], (i + 1) * NS_PER_SECOND);
    return growth;
}

TEST(a_spell_of_growth_ends_when_it_levels_off)
{
    struct growth growth = grow((uint64_t[]){100, 110, 121, 129}, 4);
    ck_assert(growth.of_readings.gained == 29 && growth.of_readings.time == 3 * NS_PER_SECOND);
    growth = grow((uint64_t[]){100, 500, 900, 901}, 4);
    ck_assert(growth.of_readings.gained == 1 && growth.of_readings.time == NS_PER_SECOND);
    growth = grow((uint64_t[]){100, 110, 120, 115}, 4);
    ck_assert(growth.of_readings.gained == 0 && growth.of_readings.time == 0);
}

TEST(one_allocation_is_not_growth_even_if_a_reading_falls_inside_it)
{
    struct growth growth = grow((uint64_t[]){100, 500, 900}, 3);
    ck_assert(!growth_sustained(&growth).steps);
    growth = grow((uint64_t[]){100, 500, 900, 1300}, 4);
    ck_assert(growth_sustained(&growth).steps);
}

TEST(the_time_that_a_process_went_unread_is_no_part_of_its_growth)
{
    struct growth growth = grow((uint64_t[]){100}, 1);
    for (uint64_t step = 1; step <= 3; step++)
        growth_add(&growth, 100 + 50 * step, (30 + step) * NS_PER_SECOND);
    ck_assert(growth.of_readings.gained == 100 && growth.of_readings.time == 2 * NS_PER_SECOND);
}

// Each second it gains `leak`, and in every other one it has a large buffer, for `busy` seconds.
static struct growth_spell grow_under_buffer(uint64_t leak, uint64_t busy, uint64_t seconds)
{
    struct growth growth = {0};
    for (uint64_t second = 1; second <= seconds; second++)
        growth_add(&growth, 1000 + leak * MIN(second, busy) + 500 * (second < busy && second % 2),
                   second * NS_PER_SECOND);
    return growth_sustained(&growth);
}

TEST(a_leak_shows_under_a_buffer_that_comes_and_goes)
{
    const struct growth_spell spell = grow_under_buffer(7, 100, 75);
    ck_assert_uint_eq(spell.time, 60 * NS_PER_SECOND);
    ck_assert_uint_eq(spell.gained, 7 * 60);
    ck_assert_uint_eq(grow_under_buffer(7, 100, 65).gained, 0);
    ck_assert_uint_eq(grow_under_buffer(0, 100, 75).gained, 0);
    ck_assert_uint_eq(grow_under_buffer(7, 100, 111).gained, 0);
}
