// The edges of the rules for locks and deadlocks, on intervals built by hand.
#include "core/findings/findings.h"
#include "tests/support/rules.h"
#include "util/clock.h"
#include "util/text.h"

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

TEST(a_holder_with_under_half_of_the_waiting_is_one_of_several)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int32_t holder = 102; holder <= 104; holder++)
        add_lock_wait(interval, 101, holder, LOCK_ADDRESS, 0, 200 + (uint64_t)holder);
    assert_contains(findings_in(interval), "held by t104 and others");
    interval = sketch_interval(0, 1);
    add_lock_wait(interval, 101, 102, LOCK_ADDRESS, 0, 800);
    struct thread *brief = sketch_thread(interval, .tid = 102, .comm = "t102");
    brief->running = NS_PER_MS;
    brief->flags |= THREAD_BORN | THREAD_EXITED;
    assert_contains(findings_in(interval), "held by t102 and others");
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
        "main;PGSemaphoreLock;sem_wait",
        "main;RWLock::read",
        "main;look_up;__pthread_once_slow",
        "main;config;__cxa_guard_acquire;syscall",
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
