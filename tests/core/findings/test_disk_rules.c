// The edges of the rule for the disk, on intervals built by hand.
#include "tests/support/rules.h"
#include "util/clock.h"
#include "util/text.h"

static const char *findings_with_syncs(const char *stack, uint64_t ms_running)
{
    struct interval *interval = sketch_interval(0, 1);
    struct thread *thread = sketch_thread(interval, .comm = "server");
    thread->running = ms_running * NS_PER_MS;
    thread->blocked = NS_PER_SECOND - thread->running;
    sketch_add(interval, .event = OFF_CPU, .comm = "server", .stack = stack, .reason = WAIT_DISK,
               .samples = 800, .period = 70 * NS_PER_MS);
    return findings_in(interval);
}

TEST(a_sync_for_each_request_is_named_though_it_runs_longer_than_it_waits)
{
    assert_contains(findings_with_syncs("main;save;fsync", 90), "disk, in fsync in save (800");
    assert_contains(findings_with_syncs("main;save;syscall", 90), "disk in save (800");
    ck_assert_str_eq(findings_with_syncs("main;save;fsync", 200), "");
}

static const char *findings_with_two_files(uint64_t ms_for_other)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int i = 0; i < 2; i++)
        sketch_add(interval, .event = OFF_CPU, .reason = WAIT_DISK, .file = i ? "/other" : "/wal",
                   .samples = 100, .period = (i ? ms_for_other : 300) * NS_PER_MS);
    return findings_in(interval);
}

TEST(a_file_is_named_only_if_it_has_most_of_the_waiting)
{
    assert_contains(findings_with_two_files(50), "for the disk, on wal (200");
    assert_contains(findings_with_two_files(250), "for the disk (200");
}

// A process for each request, which waits 2 ms for the disk.
static const char *findings_with_brief_processes(int count, uint64_t ms_running,
                                                 uint64_t ms_in_child)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int pid = 101; pid <= 100 + count; pid++) {
        struct thread *thread = sketch_thread(interval, .pid = pid, .tid = pid, .comm = "cgi");
        thread->running = ms_running * NS_PER_MS;
        thread->blocked = 2 * NS_PER_MS;
        thread->flags |= THREAD_BORN | THREAD_EXITED;
        sketch_add(interval, .event = OFF_CPU, .pid = pid, .tid = pid, .comm = "cgi",
                   .reason = WAIT_DISK, .samples = 1, .period = 2 * NS_PER_MS);
        thread = sketch_thread(interval, .pid = pid + 1000, .tid = pid + 1000, .comm = "child");
        thread->running = ms_in_child * NS_PER_MS;
        thread->flags |= THREAD_BORN | THREAD_EXITED;
    }
    return findings_in(interval);
}

TEST(brief_processes_wait_for_the_disk_together)
{
    ck_assert_str_eq(
        findings_with_brief_processes(200, 2, 0),
        "disk: 200 cgi threads wait 50% of the time for the disk (200 waits a second)");
    ck_assert_str_eq(findings_with_brief_processes(200, 30, 0), "");
}

TEST(their_childrens_work_counts_against_that)
{
    ck_assert_str_ne(findings_with_brief_processes(50, 3, 0), "");
    ck_assert_str_eq(findings_with_brief_processes(50, 3, 20), "");
}
