// The rules' edges, on intervals built by hand.
#include "core/findings/findings.h"
#include "core/model/merge.h"
#include "core/probe/wait_reason.h"
#include "tests/support/sketch.h"
#include "util/clock.h"
#include "util/text.h"

#include <sys/syscall.h>

// As "kind: text|kind: text".
static const char *findings_in(struct interval *interval)
{
    CLEANUP(window_free) struct window window = {0};
    window_of_interval(interval, &window);
    CLEANUP(findings_free) struct findings findings = {0};
    ck_assert(findings_update(&findings, &(struct query_input){.window = &window}));
    const char *text = "";
    for_each (finding, &findings)
        text = format("%s%s%s: %s", text, *text ? "|" : "", finding_kind_name(finding->kind),
                      buffer_text(&finding->text));
    interval_free(interval);
    return text;
}

static void add_lock_wait(struct interval *interval, int32_t tid, int32_t holder, uint64_t address,
                          uint32_t flags, uint64_t ms)
{
    sketch_add(interval, .event = OFF_CPU, .tid = tid, .comm = format("t%d", tid),
               .reason = WAIT_FUTEX, .address = address, .holder = holder,
               .flags = WAIT_ON_LOCK | flags, .period = ms * NS_PER_MS);
}

TEST(a_deadlock_is_its_cycle_and_not_those_who_wait_behind_it)
{
    struct interval *interval = sketch_interval(0, 1);
    add_lock_wait(interval, 104, 102, HEAP_ADDRESS, WAIT_DEADLOCKED, 1000);
    add_lock_wait(interval, 103, 101, HEAP_ADDRESS + 128, WAIT_DEADLOCKED, 999);
    add_lock_wait(interval, 102, 103, HEAP_ADDRESS + 64, WAIT_DEADLOCKED, 998);
    add_lock_wait(interval, 101, 102, HEAP_ADDRESS, WAIT_DEADLOCKED, 997);
    add_lock_wait(interval, 105, 105, LOCK_ADDRESS, WAIT_DEADLOCKED, 1000);
    ck_assert_str_eq(findings_in(interval),
                     "deadlock: Deadlock: t101 waits for 0x4000000, held by t102, which waits for "
                     "0x4000040, held by t103, which waits for 0x4000080, held by t101|"
                     "deadlock: Deadlock: t105 waits for cache_lock, held by itself");
}

TEST(a_long_cycle_has_a_short_sentence)
{
    enum { LENGTH = 2000 };
    struct interval *interval = sketch_interval(0, 1);
    for (int i = 0; i < LENGTH; i++)
        add_lock_wait(interval, 101 + i, 101 + (i + 1) % LENGTH, HEAP_ADDRESS + 64 * i,
                      WAIT_DEADLOCKED, 1000);
    const char *text = findings_in(interval);
    ck_assert_uint_lt(strlen(text), 500);
    assert_contains(text, "held by t109, and so on round 2000 threads");
}

TEST(threads_that_held_each_others_locks_at_different_times_are_not_deadlocked)
{
    struct interval *interval = sketch_interval(0, 1);
    add_lock_wait(interval, 101, 102, HEAP_ADDRESS, 0, 390);
    add_lock_wait(interval, 102, 101, LOCK_ADDRESS, 0, 410);
    ck_assert_str_eq(findings_in(interval),
                     "lock: t102 waits 41% of the time for cache_lock, held by t101");
}

TEST(findings_keep_no_name_for_good_and_still_lead_to_their_rows)
{
    const uint32_t before = saved_tuple_append(saved_tuples_of_user(), EMPTY_TUPLE,
                                               (struct key_value){.name = "before"});
    CLEANUP(findings_free) struct findings findings = {0};
    struct interval *interval = NULL;
    for (int i = 0; i < 100; i++) {
        interval_free(interval);
        interval = sketch_interval(0, 1);
        add_lock_wait(interval, 101, 103, HEAP_ADDRESS + 64 * i, 0, 900);
        add_lock_wait(interval, 102, 103, LOCK_ADDRESS, 0, 50);
        CLEANUP(window_free) struct window window = {0};
        window_of_interval(interval, &window);
        ck_assert(findings_update(&findings, &(struct query_input){.window = &window}));
        ck_assert_uint_eq(findings.count, 1);
    }
    ck_assert_uint_eq(saved_tuple_append(saved_tuples_of_user(), EMPTY_TUPLE,
                                         (struct key_value){.name = "after"}),
                      before + 1);
    const struct query rows = findings_rows(&findings, findings.items);
    findings_free(&findings);
    assert_rows(&rows, interval, "tid", "101");
    interval_free(interval);
}

// Two threads each wait on each of ten locks: for 30 ms on all but the first.
static const char *findings_with_spread_locks(bool from_one_caller, uint64_t ms_for_first)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int i = 0; i < 20; i++)
        sketch_add(interval, .event = OFF_CPU, .tid = 101 + i % 2, .comm = "payer",
                   .stack = format("main;pay%d;pthread_mutex_lock", from_one_caller ? 0 : i / 2),
                   .reason = WAIT_FUTEX, .address = HEAP_ADDRESS + 64 * (uint64_t)(i / 2),
                   .flags = WAIT_ON_LOCK, .holder = 103,
                   .period = (i < 2 ? ms_for_first : 30) * NS_PER_MS);
    return findings_in(interval);
}

TEST(waits_for_many_locks_add_up_only_in_one_caller)
{
    ck_assert_str_eq(
        findings_with_spread_locks(true, 30),
        "lock: 2 payer threads wait 30% of the time for locks in pay0, one held by t103");
    ck_assert_str_eq(findings_with_spread_locks(false, 30), "");
}

TEST(the_sum_over_many_locks_comes_first_unless_one_lock_has_most_of_it)
{
    ck_assert_str_eq(
        findings_with_spread_locks(true, 230),
        "lock: 2 payer threads wait 50% of the time for locks in pay0, one held by t103|"
        "lock: 2 payer threads wait 23% of the time for 0x4000000, held by t103");
    ck_assert_str_eq(findings_with_spread_locks(true, 600),
                     "lock: 2 payer threads wait 60% of the time for 0x4000000, held by t103");
}

static const char *findings_with_lock_in_each_process(bool is_shared)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int32_t pid = 110; pid < 140; pid += 10)
        sketch_add(interval, .event = OFF_CPU, .pid = pid, .tid = pid, .comm = "tenant",
                   .reason = WAIT_FUTEX, .address = HEAP_ADDRESS, .flags = WAIT_ON_LOCK,
                   .holder = is_shared ? 200 : pid + 1, .holder_pid = is_shared ? 200 : 0,
                   .period = 200 * NS_PER_MS);
    return findings_in(interval);
}

TEST(one_address_in_several_processes_is_one_lock_only_if_its_holder_shows_that)
{
    ck_assert_str_eq(
        findings_with_lock_in_each_process(true),
        "lock: 3 tenant threads wait 20% of the time for 0x4000000, held by t200 (200)");
    ck_assert_str_eq(findings_with_lock_in_each_process(false), "");
}

TEST(waiters_in_the_holders_process_count_with_those_in_others)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int32_t pid = 110; pid <= 120; pid += 10)
        sketch_add(interval, .event = OFF_CPU, .pid = pid, .tid = pid, .comm = "tenant",
                   .reason = WAIT_FUTEX, .address = HEAP_ADDRESS, .flags = WAIT_ON_LOCK,
                   .holder = 111, .holder_pid = 110, .period = 250 * NS_PER_MS);
    assert_contains(findings_in(interval), "lock: 2 tenant threads wait 25%");
}

TEST(the_lock_with_most_of_a_callers_waiting_need_not_have_its_longest_waiter)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int i = 0; i <= 10; i++)
        sketch_add(interval, .event = OFF_CPU, .tid = 101 + i, .comm = "payer", .stack = "main;pay",
                   .reason = WAIT_FUTEX, .address = i ? LOCK_ADDRESS : HEAP_ADDRESS, .holder = 200,
                   .flags = WAIT_ON_LOCK, .period = (i ? 300 : 350) * NS_PER_MS);
    ck_assert_str_eq(findings_in(interval),
                     "lock: 10 payer threads wait 30% of the time for cache_lock, held by t200");
}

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

static const char *subject_of(const char *one, const char *other)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int i = 0; i < 2; i++)
        sketch_add(interval, .event = OFF_CPU, .tid = 101 + i, .comm = i ? other : one,
                   .reason = WAIT_FUTEX, .address = LOCK_ADDRESS, .flags = WAIT_ON_LOCK,
                   .period = NS_PER_SECOND / 2);
    return findings_in(interval);
}

TEST(a_pool_goes_by_its_name_and_an_unknown_holder_is_said_to_be)
{
    ck_assert_str_eq(
        subject_of("worker-1", "worker-12"),
        "lock: 2 worker threads wait 50% of the time for cache_lock; its holder is unknown");
    assert_contains(subject_of("reader", "reaper"), "lock: 2 threads wait");
    assert_contains(subject_of("Thread-1", "Thread-2"), "lock: 2 threads wait");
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

static const char *findings_with_long_reads(const char *socket, uint64_t count)
{
    struct interval *interval = sketch_interval(0, 5);
    sketch_add(interval, .event = OFF_CPU, .reason = WAIT_READ, .file = socket, .samples = 1000,
               .period = 100 * NS_PER_MS);
    sketch_add(interval, .event = OFF_CPU, .reason = WAIT_READ, .file = socket, .samples = count,
               .period = count * 900 * NS_PER_MS, .longest = 900 * NS_PER_MS, .decade = 6);
    return findings_in(interval);
}

TEST(a_long_read_is_no_stall_between_bursts_or_on_a_socket_that_may_be_a_servers)
{
    const char *const to_database = "socket:[7] tcp 10.0.0.1:40000->10.0.0.2:5432";
    assert_contains(findings_with_long_reads(to_database, 1), "stalled for 900 ms");
    ck_assert_str_eq(findings_with_long_reads(to_database, 4), "");
    ck_assert_str_eq(findings_with_long_reads("socket:[7]", 1), "");
    ck_assert_str_eq(findings_with_long_reads(NULL, 1), "");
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

// A process for each of 200 requests, which waits 2 ms for the disk.
static const char *findings_with_brief_processes(uint64_t ms_running)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int pid = 101; pid <= 300; pid++) {
        struct thread *thread = sketch_thread(interval, .pid = pid, .tid = pid, .comm = "cgi");
        thread->running = ms_running * NS_PER_MS;
        thread->blocked = 2 * NS_PER_MS;
        thread->flags |= THREAD_BORN | THREAD_EXITED;
        sketch_add(interval, .event = OFF_CPU, .pid = pid, .tid = pid, .comm = "cgi",
                   .reason = WAIT_DISK, .samples = 1, .period = 2 * NS_PER_MS);
    }
    return findings_in(interval);
}

TEST(brief_processes_wait_for_the_disk_together)
{
    ck_assert_str_eq(
        findings_with_brief_processes(2),
        "disk: 200 cgi threads wait 50% of the time for the disk (200 waits a second)");
    ck_assert_str_eq(findings_with_brief_processes(30), "");
}

// Two threads wait in `serve` for a lock, and others ten times each for a condition.
static const char *findings_with_turns(const char *function, int on_condition, uint64_t lock_waits,
                                       int32_t holder)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int i = 0; i < 2 + on_condition; i++)
        sketch_add(interval, .event = OFF_CPU, .tid = 101 + i, .reason = WAIT_FUTEX,
                   .stack = format("main;%s;syscall", i < 2 ? "serve" : function),
                   .address = i < 2 ? LOCK_ADDRESS : HEAP_ADDRESS,
                   .samples = i < 2 ? lock_waits : 10, .holder = i < 2 ? holder : 0,
                   .flags = i < 2 ? WAIT_ON_LOCK : WAIT_FOR_EVENT, .period = NS_PER_SECOND);
    return findings_in(interval);
}

TEST(a_lock_is_for_taking_turns_if_just_one_thread_waits_for_work_where_it_is_taken)
{
    ck_assert_str_eq(findings_with_turns("serve", 1, 5, 0), "");
    assert_contains(findings_with_turns("serve", 1, 300, 0), "lock: 2 ");
    assert_contains(findings_with_turns("serve", 1, 5, 103), "lock: 2 ");
    assert_contains(findings_with_turns("serve", 2, 5, 0), "lock: 2 ");
    assert_contains(findings_with_turns("log", 1, 5, 0), "lock: 2 ");
}

TEST(threads_of_one_name_are_told_apart_by_their_ids)
{
    for (int is_deadlock = 0; is_deadlock <= 1; is_deadlock++) {
        struct interval *interval = sketch_interval(0, 1);
        sketch_add(interval, .event = OFF_CPU, .tid = 101, .comm = "t102", .reason = WAIT_FUTEX,
                   .address = LOCK_ADDRESS, .holder = 102, .period = NS_PER_SECOND,
                   .flags = WAIT_ON_LOCK | (is_deadlock ? WAIT_DEADLOCKED : 0));
        if (is_deadlock)
            add_lock_wait(interval, 102, 101, HEAP_ADDRESS, WAIT_DEADLOCKED, 1000);
        assert_contains(findings_in(interval),
                        is_deadlock ? "t102 (101) waits for cache_lock, held by t102 (102), which"
                                    : "for cache_lock, held by t102 (102)");
    }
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

static const char *findings_with_condition(const char *stack, int32_t busy_waker)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_thread(interval, .tid = 102, .comm = "t102")->running = NS_PER_SECOND;
    sketch_add(interval, .event = OFF_CPU, .tid = 101, .comm = "t101", .stack = stack,
               .reason = WAIT_FUTEX, .address = LOCK_ADDRESS, .flags = WAIT_FOR_EVENT,
               .waker = busy_waker, .samples = 10, .period = NS_PER_SECOND);
    return findings_in(interval);
}

// Each of three threads waits for 30% of the time on each of two addresses of its own.
static const char *findings_with_parked_threads(bool from_one_caller)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int i = 0; i < 6; i++)
        sketch_add(interval, .event = OFF_CPU, .tid = 101 + i / 2, .comm = format("req-%d", i / 2),
                   .stack = format("main;post%d;java.util.concurrent.locks.ReentrantLock.lock;"
                                   "pthread_cond_wait",
                                   from_one_caller ? 0 : i),
                   .reason = WAIT_FUTEX, .address = HEAP_ADDRESS + 4 * (uint64_t)i,
                   .flags = WAIT_FOR_EVENT, .samples = 10, .period = 300 * NS_PER_MS);
    return findings_in(interval);
}

TEST(threads_that_are_parked_apart_for_one_lock_go_by_their_caller)
{
    assert_contains(findings_with_parked_threads(true),
                    "lock: 3 req threads wait 60% of the time for a lock in post0; its holder");
    ck_assert_str_eq(findings_with_parked_threads(false), "");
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

TEST(a_cycle_keeps_to_the_threads_that_were_in_it)
{
    struct interval *interval = sketch_interval(0, 1);
    add_lock_wait(interval, 101, 102, HEAP_ADDRESS, WAIT_DEADLOCKED, 300);
    add_lock_wait(interval, 102, 101, LOCK_ADDRESS, WAIT_DEADLOCKED, 300);
    sketch_add(interval, .event = OFF_CPU, .pid = 102, .tid = 102, .comm = "heir",
               .reason = WAIT_FUTEX, .address = LOCK_ADDRESS, .holder = 102,
               .flags = WAIT_ON_LOCK | WAIT_DEADLOCKED, .period = 600 * NS_PER_MS);
    ck_assert_str_eq(findings_in(interval),
                     "deadlock: Deadlock: t101 waits for 0x4000000, held by t102, which waits for "
                     "cache_lock, held by t101|"
                     "deadlock: Deadlock: heir waits for cache_lock, held by itself");
}

TEST(only_a_function_that_takes_a_lock_makes_a_wait_one_for_a_lock)
{
    static const char *const locks[] = {
        "main;PGSemaphoreLock;sem_wait", "main;RWLock::read",
        "main;post;std::Mutex::lock_contended;syscall",
        "main;post;java.util.concurrent.locks.ReentrantLock.lock;pthread_cond_wait"};
    static const char *const others[] = {
        "main;read_block;sem_wait",
        "main;WAIT_BLOCK;sem_wait",
        "main;clock_tick;sem_wait",
        "main;LockFreeQueue::pop;sem_wait",
        "main;run_with_lock;sem_wait",
        "main;lock_manager;take_job;sem_wait",
        "start_thread;lock_monitor;sem_wait",
        "main;take;java.util.concurrent.locks.LockSupport.park;pthread_cond_wait"};
    for (size_t i = 0; i < COUNT_OF(locks); i++)
        ck_assert_msg(starts_with(findings_with_condition(locks[i], 0), "lock: "), "%s", locks[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        ck_assert_msg(!*findings_with_condition(others[i], 0), "%s", others[i]);
}

static const char *findings_with_queueing(int threads, uint64_t waits, uint64_t blocks)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int tid = 101; tid < 101 + threads; tid++) {
        struct thread *thread = sketch_thread(interval, .tid = tid, .comm = "worker");
        thread->running = thread->queued = NS_PER_SECOND / 2;
        sketch_add(interval, .event = OFF_CPU, .tid = tid, .comm = "worker", .reason = WAIT_QUEUED,
                   .samples = waits, .period = NS_PER_SECOND / 2);
        if (blocks)
            sketch_add(interval, .event = OFF_CPU, .tid = tid, .comm = "worker",
                       .reason = WAIT_POLL, .samples = blocks, .period = NS_PER_MS);
    }
    return findings_in(interval);
}

TEST(threads_that_wake_together_and_queue_a_little_are_not_starved)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int tid = 101; tid <= 105; tid++) {
        struct thread *thread = sketch_thread(interval, .tid = tid);
        thread->running = 60 * NS_PER_MS;
        thread->queued = 110 * NS_PER_MS;
    }
    ck_assert_str_eq(findings_in(interval), "");
}

// Four at a time, each of which lives for 40 ms, under a dispatcher that mostly waits for them.
static const char *findings_with_brief_workers(uint32_t flags)
{
    struct interval *interval = sketch_interval(0, 1);
    struct thread *dispatcher = sketch_thread(interval, .comm = "dispatcher");
    dispatcher->queued = 10 * NS_PER_MS;
    dispatcher->blocked = 990 * NS_PER_MS;
    for (int tid = 101; tid <= 200; tid++) {
        struct thread *thread = sketch_thread(interval, .tid = tid, .comm = "job");
        thread->running = 10 * NS_PER_MS;
        thread->queued = 30 * NS_PER_MS;
        thread->flags |= flags;
    }
    return findings_in(interval);
}

TEST(a_threads_queueing_is_held_against_its_own_life)
{
    ck_assert_str_eq(
        findings_with_brief_workers(THREAD_BORN | THREAD_EXITED),
        "cpu-starved: 100 job threads wait 75% of the time for a CPU: 4.0 runnable, 1.0 running");
    ck_assert_str_eq(findings_with_brief_workers(0), "");
}

TEST(new_threads_that_each_queue_for_a_moment_are_not_starved)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int tid = 101; tid <= 5100; tid++) {
        struct thread *thread = sketch_thread(interval, .tid = tid);
        thread->running = thread->queued = 200 * NS_PER_US;
        thread->flags |= THREAD_BORN | THREAD_EXITED;
    }
    ck_assert_str_eq(findings_in(interval), "");
}

TEST(handing_cpus_to_and_fro_is_not_starving_unless_there_is_a_crowd)
{
    ck_assert_str_eq(findings_with_queueing(2, 10000, 100), "");
    ck_assert_str_eq(findings_with_queueing(1, 10000, 0), "");
    assert_contains(findings_with_queueing(2, 10000, 0), "2.0 runnable, 1.0 running");
    assert_contains(findings_with_queueing(1, 150, 100), "for a CPU that others are using");
    assert_contains(findings_with_queueing(4, 10000, 100), "4.0 runnable, 2.0 running");
}

static const char *findings_with_sharing(uint64_t second_offset, uint64_t hitm)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int i = 0; i < 2; i++) {
        const uint64_t address = STATS_ADDRESS + i * second_offset;
        sketch_add(interval, .event = LOADS, .tid = 101 + i, .comm = "counter", .stack = "count",
                   .address = address, .data_src = HITM_LOAD, .samples = hitm);
        sketch_add(interval, .event = STORES, .tid = 101 + i, .comm = "counter", .stack = "count",
                   .address = address, .data_src = L1_STORE);
    }
    return findings_in(interval);
}

TEST(false_sharing_is_a_finding_and_true_or_rare_sharing_is_not)
{
    ck_assert_str_eq(findings_with_sharing(8, 20),
                     "false-sharing: 2 counter threads contend by false sharing for a cache line "
                     "of stats in count");
    ck_assert_str_eq(findings_with_sharing(0, 20), "");
    ck_assert_str_eq(findings_with_sharing(8, 2), "");
}

static struct interval *titled_interval(int second, const char *title, uint64_t growth)
{
    struct interval *interval = sketch_interval(second, second + 1);
    sketch_add(interval, .stack = "main", .comm = "shop");
    interval_put_process_info(
        interval, &(struct process_info){{SKETCH_PID, interval_add_text(interval, title)},
                                         interval->summary.end,
                                         .growth = growth,
                                         .growth_time = growth ? 3 * NS_PER_SECOND : 0});
    return interval;
}

static const char *findings_with_growth(const char *function, uint64_t mebibytes, uint64_t seconds)
{
    struct interval *interval = sketch_interval(0, 1);
    sketch_add(interval, .event = FAULTS, .stack = function, .comm = "shop");
    interval_put_process_info(interval,
                              &(struct process_info){{SKETCH_PID, NO_INDEX},
                                                     .growth = mebibytes << 20,
                                                     .growth_time = seconds * NS_PER_SECOND});
    return findings_in(interval);
}

TEST(slow_growth_and_that_of_a_collected_heap_must_last)
{
    assert_contains(findings_with_growth("remember", 8, 4), "2.0M/s for 4.0 s, mostly in remember");
    ck_assert_str_eq(findings_with_growth("remember", 8, 2), "");
    ck_assert_str_eq(findings_with_growth("remember", 8, 20), "");
    assert_contains(findings_with_growth("remember", 8, 40), "memory-growth");
    ck_assert_str_eq(findings_with_growth("runtime.mallocgc", 800, 20), "");
    assert_contains(findings_with_growth("runtime.mallocgc", 800, 40), "memory-growth");
}

TEST(merging_and_folding_keep_the_latest_title_and_growth)
{
    struct interval *sum = NULL;
    for (int second = 0; second < 5000; second++)
        interval_accumulate(&sum, titled_interval(second, format("job %d", second), 30 << 20),
                            64 << 10);
    ck_assert_uint_le(interval_bytes(sum), 64 << 10);
    assert_rows(&(struct query){.view = &THREADS_VIEW}, sum, "title", "job 4999");
    ck_assert_str_eq(findings_in(interval_copy(sum)),
                     "memory-growth: shop's memory has grown 10M/s for 3.0 s");
    interval_accumulate(&sum, titled_interval(5000, "job 4998", 0), 64 << 10);
    assert_rows(&(struct query){.view = &THREADS_VIEW}, sum, "title", "job 4998");
    ck_assert_str_eq(findings_in(sum), "");
}
