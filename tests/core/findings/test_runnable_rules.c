// The edges of the rule for threads that wait for a CPU, on intervals built by hand.
#include "tests/support/rules.h"
#include "util/clock.h"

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
