// The edges of the rules for stalls and starved consumers, on intervals built by hand.
#include "core/probe/wait_reason.h"
#include "tests/support/rules.h"
#include "util/clock.h"
#include "util/text.h"

#include <sys/syscall.h>

static const char *findings_with_stuck_writer(enum wait_reason readers_reason, int32_t its_peer,
                                              uint64_t writes_ended)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_add(interval, .event = OFF_CPU, .pid = 101, .tid = 101, .comm = "t101",
               .reason = WAIT_WRITE, .file = "pipe:[1]", .waker = 102,
               .flags = WAIT_WAKER_IS_PEER | WAIT_PEER_IS_PARENT, .samples = writes_ended,
               .is_unfinished = !writes_ended, .period = NS_PER_SECOND);
    sketch_add(interval, .event = OFF_CPU, .pid = 102, .tid = 102, .comm = "t102",
               .reason = readers_reason, .file = its_peer ? "pipe:[2]" : NULL, .waker = its_peer,
               .flags = its_peer ? WAIT_WAKER_IS_PEER : 0, .is_unfinished = true,
               .period = NS_PER_SECOND);
    return findings_in(interval);
}

TEST(a_full_pipe_is_a_stall_where_its_reader_waits_for_the_writer)
{
    ck_assert_str_eq(findings_with_stuck_writer(WAIT_CHILD, 0, 0),
                     "stall: t101 is stuck writing to t102 (102), which waits for a child; "
                     "pipe:[1] is full");
    assert_contains(findings_with_stuck_writer(WAIT_READ, 101, 0), "waits to read pipe:[2]");
    const char *both = findings_with_stuck_writer(WAIT_WRITE, 101, 0);
    ck_assert_msg(strstr(both, "which waits to write") && !strchr(both, '|'), "%s", both);
    ck_assert_str_eq(findings_with_stuck_writer(WAIT_READ, 103, 0), "");
    ck_assert_str_eq(findings_with_stuck_writer(WAIT_POLL, 0, 0), "");
    ck_assert_str_eq(findings_with_stuck_writer(WAIT_CHILD, 0, 3), "");
}

static const char *findings_with_long_wait(enum wait_reason reason, uint32_t flags, uint64_t others)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_add(interval, .event = OFF_CPU, .comm = "server", .reason = WAIT_POLL,
               .flags = WAIT_FOR_EVENT, .samples = others, .period = others * NS_PER_MS / 2);
    sketch_add(interval, .event = OFF_CPU, .comm = "server", .reason = reason, .flags = flags,
               .period = 200 * NS_PER_MS, .longest = 200 * NS_PER_MS, .decade = 6);
    return findings_in(interval);
}

TEST(a_long_wait_is_a_stall_only_among_many_and_not_for_work)
{
    ck_assert_str_eq(
        findings_with_long_wait(WAIT_DISK, 0, 1000),
        "stall: server stalled for 200 ms, waiting for the disk; its other waits average 0.5 ms");
    ck_assert_str_eq(findings_with_long_wait(WAIT_DISK, 0, 10), "");
    ck_assert_str_eq(findings_with_long_wait(WAIT_POLL, WAIT_FOR_EVENT, 1000), "");
    ck_assert_str_eq(findings_with_long_wait(WAIT_FUTEX, WAIT_FOR_EVENT, 1000), "");
    ck_assert_str_eq(findings_with_long_wait(WAIT_SLEEP, WAIT_FOR_EVENT, 1000), "");
}

static const char *findings_with_long_reads(const char *socket, uint64_t count, uint64_t ms)
{
    struct interval *interval = sketch_interval(0, 5);
    sketch_add(interval, .event = OFF_CPU, .reason = WAIT_READ, .file = socket, .samples = 1000,
               .period = 100 * NS_PER_MS);
    sketch_add(interval, .event = OFF_CPU, .reason = WAIT_READ, .file = socket, .samples = count,
               .period = count * ms * NS_PER_MS, .longest = ms * NS_PER_MS, .decade = 6);
    return findings_in(interval);
}

TEST(a_long_read_is_no_stall_between_bursts_or_on_a_socket_that_may_be_a_servers)
{
    const char *const to_database = "socket:[7] tcp 10.0.0.1:40000->10.0.0.2:5432";
    assert_contains(findings_with_long_reads(to_database, 1, 900), "stalled for 900 ms");
    ck_assert_str_eq(findings_with_long_reads(to_database, 4, 900), "");
    ck_assert_str_eq(findings_with_long_reads(to_database, 4, 400), "");
    assert_contains(findings_with_long_reads(to_database, 4, 250), "stalled for 250 ms");
    assert_contains(findings_with_long_reads(to_database, 2, 900), "stalled for 900 ms");
    ck_assert_str_eq(findings_with_long_reads("socket:[7]", 1, 900), "");
    ck_assert_str_eq(findings_with_long_reads(NULL, 1, 900), "");
}

TEST(two_lesser_gaps_do_not_hide_a_long_read)
{
    struct interval *interval = sketch_interval(0, 5);
    static const uint64_t reads[][3] = {{700, 5, 4}, {2, 110, 6}, {1, 650, 6}};
    for (size_t i = 0; i < COUNT_OF(reads); i++)
        sketch_add(interval, .event = OFF_CPU, .reason = WAIT_READ, .file = "pipe:[7]",
                   .samples = reads[i][0], .period = reads[i][0] * reads[i][1] * NS_PER_MS,
                   .longest = reads[i][1] * NS_PER_MS, .decade = (uint32_t)reads[i][2]);
    assert_contains(findings_in(interval), "stalled for 650 ms");
}

TEST(a_stall_comes_before_the_one_that_it_causes_at_the_other_end_of_a_pipe)
{
    struct interval *interval = sketch_interval(0, 5);
    for (int is_reader = 0; is_reader <= 1; is_reader++) {
        const uint64_t length = (250 + is_reader) * NS_PER_MS;
        const char *comm = is_reader ? "reader" : "writer";
        sketch_add(interval, .event = OFF_CPU, .tid = 101 + is_reader, .comm = comm,
                   .reason = WAIT_FUTEX, .samples = 1000, .period = 4 * NS_PER_MS);
        sketch_add(interval, .event = OFF_CPU, .tid = 101 + is_reader, .comm = comm,
                   .file = is_reader ? "pipe:[1]" : NULL,
                   .reason = is_reader ? WAIT_READ : WAIT_SLEEP, .samples = 1, .period = length,
                   .longest = length, .decade = 6);
    }
    const char *found = findings_in(interval);
    ck_assert_msg(starts_with(found, "stall: writer stalled for 250 ms"), "%s", found);
    assert_contains(found, "reader stalled for 251 ms");
    assert_contains(found, "its other waits average 4.0 us");
}

static const char *findings_with_sleeps(uint64_t count, uint64_t ms)
{
    struct interval *interval = sketch_interval(0, 5);
    sketch_add(interval, .event = OFF_CPU, .reason = WAIT_SLEEP, .samples = 500,
               .period = 500 * NS_PER_MS);
    sketch_add(interval, .event = OFF_CPU, .reason = WAIT_SLEEP, .samples = count,
               .period = count * ms * NS_PER_MS, .longest = ms * NS_PER_MS,
               .decade = ms < 1000 ? 6 : 7);
    return findings_in(interval);
}

TEST(a_job_that_sleeps_between_batches_has_not_stalled)
{
    ck_assert_str_eq(findings_with_sleeps(4, 1000), "");
    assert_contains(findings_with_sleeps(1, 4000), "stalled for 4.0 s");
    assert_contains(findings_with_sleeps(4, 250), "stalled for 250 ms");
}

TEST(an_idle_job_has_not_stalled_while_its_second_sleep_goes_on)
{
    struct interval *interval = sketch_interval(0, 3);
    sketch_add(interval, .event = OFF_CPU, .reason = WAIT_POLL, .samples = 500,
               .flags = WAIT_FOR_EVENT, .period = 500 * NS_PER_MS);
    sketch_add(interval, .event = OFF_CPU, .reason = WAIT_SLEEP, .stack = "main;sleep",
               .samples = 1, .period = 1900 * NS_PER_MS, .longest = NS_PER_SECOND, .decade = 7);
    ck_assert_str_eq(findings_in(interval), "");
}

TEST(a_runtimes_own_thread_is_not_starved_by_the_program_that_gives_it_work)
{
    ck_assert_str_eq(findings_with_condition("start_thread;v8::Worker::Run;pthread_cond_wait", 102),
                     "");
    ck_assert_str_eq(findings_with_condition("start_thread;take_job;pthread_cond_wait", 102),
                     "stall: t101 waits 100% of the time for t102, which is busy");
}

// Thread 102 was "t102" when it woke the waiter, and a thread with that tid is busy.
static const char *findings_with_busy_namesake(const char *comm, int32_t waker_pid, uint32_t flags)
{
    struct interval *interval = sketch_interval(0, 1);
    if (waker_pid)
        sketch_thread(interval, .pid = waker_pid, .tid = 102, .comm = "t102");
    struct thread *busy = sketch_thread(interval, .tid = 102, .comm = comm);
    busy->running = busy->named_at = NS_PER_SECOND;
    busy->flags |= flags;
    sketch_add(interval, .event = OFF_CPU, .tid = 101, .comm = "t101", .stack = "main;take_job",
               .reason = WAIT_FUTEX, .address = LOCK_ADDRESS, .flags = WAIT_FOR_EVENT, .waker = 102,
               .samples = 10, .period = NS_PER_SECOND);
    return findings_in(interval);
}

TEST(a_busy_thread_that_has_a_wakers_tid_is_not_named_unless_it_is_the_waker)
{
    ck_assert_str_eq(findings_with_busy_namesake("stranger", 0, THREAD_BORN), "");
    assert_contains(findings_with_busy_namesake("job-77", 0, 0), "for job-77, which is busy");
    ck_assert_str_eq(findings_with_busy_namesake("t102", 50, THREAD_BORN), "");
    assert_contains(findings_with_busy_namesake("renamed", SKETCH_PID, THREAD_BORN),
                    "for renamed, which is busy");
}

static const char *findings_with_producer(uint64_t named_samples)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_thread(interval, .tid = 102, .comm = "t102")->running = NS_PER_SECOND;
    interval->summary.events.items[CYCLES].samples = 100;
    sketch_add(interval, .tid = 102, .comm = "t102", .stack = "pack", .samples = named_samples);
    sketch_add(interval, .tid = 102, .comm = "t102", .stack = "?", .samples = 100 - named_samples);
    sketch_add(interval, .event = OFF_CPU, .tid = 101, .comm = "t101", .stack = "main;take_job",
               .reason = WAIT_FUTEX, .address = LOCK_ADDRESS, .flags = WAIT_FOR_EVENT, .waker = 102,
               .samples = 10, .period = NS_PER_SECOND);
    return findings_in(interval);
}

TEST(a_producer_is_not_busy_in_a_function_that_is_only_the_hottest_with_a_name)
{
    ck_assert_str_eq(findings_with_producer(2),
                     "stall: t101 waits 100% of the time for t102, which is busy");
    assert_contains(findings_with_producer(40), "which is busy in pack");
}

TEST(a_busy_thread_at_the_other_end_of_a_pipe_is_not_said_to_be_the_writer)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_thread(interval, .pid = 200, .tid = 200, .comm = "source")->blocked = NS_PER_SECOND;
    sketch_thread(interval, .pid = 200, .tid = 201, .comm = "packer")->running = NS_PER_SECOND;
    sketch_add(interval, .event = OFF_CPU, .tid = 101, .comm = "t101", .reason = WAIT_READ,
               .file = "pipe:[7]", .flags = WAIT_WAKER_IS_PEER, .waker = 200, .samples = 10,
               .period = NS_PER_SECOND);
    ck_assert_str_eq(findings_in(interval),
                     "stall: t101 waits 100% of the time for source, whose thread packer is busy");
}

TEST(threads_that_have_had_one_tid_are_judged_apart)
{
    struct interval *disk = sketch_interval(0, 1), *stall = sketch_interval(0, 1);
    for (int32_t pid = 100; pid <= 101; pid++)
        sketch_add(disk, .event = OFF_CPU, .pid = pid, .tid = 101, .reason = WAIT_DISK,
                   .period = 200 * NS_PER_MS);
    ck_assert_str_eq(findings_in(disk), "");
    sketch_add(stall, .event = OFF_CPU, .tid = 101, .reason = WAIT_POLL, .samples = 1000);
    sketch_add(stall, .event = OFF_CPU, .pid = 101, .tid = 101, .reason = WAIT_DISK,
               .period = 200 * NS_PER_MS, .longest = 200 * NS_PER_MS, .decade = 6);
    ck_assert_str_eq(findings_in(stall), "");
}

TEST(a_thread_that_waits_for_completions_of_asynchronous_io_is_not_held_up_by_the_disk)
{
    const struct wait_cause cause = wait_cause_of_syscall(
        &(struct task_syscall){.number = SYS_io_getevents, .sp = UINTPTR_MAX, .pc = UINTPTR_MAX});
    ck_assert_int_eq(cause.reason, WAIT_DISK);
    ck_assert_str_eq(findings_with_long_wait(cause.reason, cause.flags, 1000), "");
    for (int is_sync = 0; is_sync <= 1; is_sync++) {
        struct interval *interval = sketch_interval(0, 1);
        sketch_add(interval, .event = OFF_CPU, .reason = cause.reason,
                   .flags = is_sync ? 0 : cause.flags, .samples = 2, .period = NS_PER_SECOND);
        ck_assert_int_eq(starts_with(findings_in(interval), "disk: "), is_sync);
    }
}
