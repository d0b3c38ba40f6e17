// The CPU time that processes use after their events have ended.
#include "core/resources/exits.h"
#include "tests/support/sketch.h"
#include "tests/support/usage.h"
#include "util/clock.h"

// Beside a thread that lives on and runs for 100 ms, each that exits has run for 20.
static struct interval *after_exits(int32_t exits, uint64_t total_ms, int64_t *balance)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int32_t i = 0; i <= exits; i++) {
        struct thread *thread = sketch_thread(interval, .pid = 101 + i, .tid = 101 + i);
        thread->running = (i ? 20 : 100) * NS_PER_MS;
        thread->flags |= i ? THREAD_EXITED : 0;
    }
    interval->summary.resources.used[RESOURCE_USER_TIME] =
        (struct resource_use){total_ms * NS_PER_MS, NS_PER_SECOND};
    exits_add_missing_time(interval, balance);
    return interval;
}

static void assert_last_ran(struct interval *interval, uint64_t ms, bool is_estimated)
{
    const struct thread *last = &interval->threads.items[interval->threads.count - 1];
    ck_assert_uint_eq(interval->threads.items[0].running, 100 * NS_PER_MS);
    ck_assert_uint_eq(last->running, ms * NS_PER_MS);
    ck_assert_int_eq((last->flags & THREAD_ESTIMATED) != 0, is_estimated);
    interval_free(interval);
}

TEST(it_goes_to_the_processes_that_exited_unless_it_is_too_much_for_them)
{
    assert_last_ran(after_exits(10, 350, &(int64_t){0}), 25, true);
    assert_last_ran(after_exits(10, 900, &(int64_t){0}), 20, false);
}

TEST(a_long_job_gets_no_more_than_a_brief_one_and_a_thread_gets_none)
{
    struct interval *interval = sketch_interval(0, 1);
    for (int32_t i = 0; i < 6; i++) {
        struct thread *thread =
            sketch_thread(interval, .pid = i < 5 ? 101 + i : 101, .tid = 101 + i);
        thread->running = (i ? 20 : 800) * NS_PER_MS;
        thread->flags |= THREAD_EXITED;
    }
    interval->summary.resources.used[RESOURCE_USER_TIME] =
        (struct resource_use){950 * NS_PER_MS, NS_PER_SECOND};
    exits_add_missing_time(interval, &(int64_t){0});
    ck_assert_uint_eq(interval->threads.items[0].running, 810 * NS_PER_MS);
    ck_assert_uint_eq(interval->threads.items[1].running, 30 * NS_PER_MS);
    ck_assert_uint_eq(interval->threads.items[5].running, 20 * NS_PER_MS);
    interval_free(interval);
}

TEST(rounding_and_a_few_exits_add_nothing)
{
    assert_last_ran(after_exits(10, 310, &(int64_t){0}), 20, false);
    assert_last_ran(after_exits(3, 350, &(int64_t){0}), 20, false);
}

TEST(children_that_are_waited_for_later_are_not_counted_twice)
{
    int64_t balance = 0;
    struct interval *first = after_exits(10, 100, &balance);
    assert_contains(first->summary.notes.items[0].text, "leave out exited children");
    assert_last_ran(first, 20, false);
    assert_last_ran(after_exits(10, 550, &balance), 25, true);
}

ROOT_AND_USER_TEST(the_rows_of_many_brief_processes_add_up_to_the_shells_own_count, NEEDS_FREE_CPU)
{
    need_perf();
    const json_t *total =
        pmutop_total("--view threads -- %s",
                     timed_command("heap=$(seq 2000000); for i in $(seq 400); do (:); done"));
    double seconds = 0;
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(total, "rows"), i, row)
        seconds += number_at(row, "cpu_pct") / 100 * table_seconds(total);
    assert_cpu_seconds(seconds, timed_cpu_seconds());
}
