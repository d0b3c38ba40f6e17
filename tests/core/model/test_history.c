// A history's windows and running total, as it coarsens to stay within its byte budget.
#include "core/model/history.h"
#include "core/query/baseline.h"
#include "tests/support/random_interval.h"
#include "util/clock.h"

static uint64_t seconds_in(const struct interval *interval)
{
    return (interval->summary.end - interval->summary.start) / NS_PER_SECOND;
}

static void assert_whole_and_fading(const struct history *history, const struct sums *sums,
                                    uint64_t seconds)
{
    struct window total, apart;
    history_window(history, WINDOW_LATEST, WINDOW_ALL, &total);
    history_window(history, WINDOW_LATEST, seconds * NS_PER_SECOND * 2, &apart);
    assert_sums(sums, &total);
    assert_sums(sums, &apart);
    ck_assert_uint_eq(total.summary.end - total.summary.start, seconds * NS_PER_SECOND);
    for (size_t i = 1; i < history_count(history); i++) {
        const struct interval *older = history_at(history, i - 1), *newer = history_at(history, i);
        ck_assert_uint_eq(older->summary.end, newer->summary.start);
        ck_assert_uint_ge(seconds_in(older), seconds_in(newer));
    }
    window_free(&total);
    window_free(&apart);
}

TEST(the_budget_holds_and_nothing_is_lost_as_history_coarsens)
{
    enum { BUDGET = 768 << 10, SECONDS = 1500 };
    for (uint64_t variety = 4; variety < 1000000; variety *= 400) {
        uint64_t seed = variety;
        struct history *history = history_create(BUDGET);
        struct sums sums = {0};
        size_t most = 0;
        for (uint64_t second = 0; second < SECONDS; second++) {
            struct interval *interval = random_interval(second, &seed, 15, variety);
            add_sums(&sums, interval);
            history_add(history, interval);
            most = MAX(most, history_bytes(history));
            history_compact(history);
        }
        ck_assert_uint_le(most, BUDGET);
        ck_assert_uint_gt(most, BUDGET / 2);
        assert_whole_and_fading(history, &sums, SECONDS);
        ck_assert_uint_eq(seconds_in(history_at(history, history_count(history) - 20)), 1);
        ck_assert_uint_le(seconds_in(history_at(history, 0)), SECONDS / 2);
        history_free(history);
    }
}

TEST(a_history_reads_whole_while_it_is_compacted_in_the_background, CONCURRENT)
{
    enum { BUDGET = 24 << 20, SECONDS = 24 };
    uint64_t seed = 5;
    struct history *history = history_create(BUDGET);
    struct sums sums = {0};
    size_t busy = 0;
    for (uint64_t second = 0; second < SECONDS; second++) {
        struct interval *interval = random_interval(second, &seed, 12000, 100000);
        add_sums(&sums, interval);
        history_add(history, interval);
        history_compact(history);
        busy += history_is_busy(history);
        assert_whole_and_fading(history, &sums, second + 1);
        history_wait(history);
        assert_whole_and_fading(history, &sums, second + 1);
        ck_assert_uint_le(history_bytes(history), BUDGET);
    }
    ck_assert_uint_gt(busy, 0);
    ck_assert_uint_lt(history_count(history), SECONDS);
    history_free(history);
}

TEST(the_total_waits_at_a_held_window_and_then_catches_up)
{
    uint64_t seed = 2;
    struct history *history = history_create(64 << 20);
    struct sums sums = {0}, held_sums;
    for (uint64_t second = 0; second < 10; second++) {
        struct interval *interval = random_interval(second, &seed, 50, 9);
        add_sums(&sums, interval);
        history_add(history, interval);
        history_compact(history);
        if (second == 4) {
            held_sums = sums;
            history_hold(history, 5 * NS_PER_SECOND);
        }
    }
    struct window window;
    history_window(history, 5 * NS_PER_SECOND, WINDOW_ALL, &window);
    ck_assert_uint_eq(window.intervals.count, 1);
    assert_sums(&held_sums, &window);
    window_free(&window);
    assert_whole_and_fading(history, &sums, 10);

    history_hold(history, WINDOW_LATEST);
    history_compact(history);
    history_window(history, WINDOW_LATEST, WINDOW_ALL, &window);
    ck_assert_uint_eq(window.intervals.count, 2);
    assert_sums(&sums, &window);
    window_free(&window);
    history_free(history);
}

TEST(intervals_larger_than_the_budget_are_folded_into_it)
{
    enum { BUDGET = 64 << 10 };
    uint64_t seed = 9;
    struct history *history = history_create(BUDGET);
    struct sums sums = {0};
    for (uint64_t second = 0; second < 12; second++) {
        struct interval *interval = random_interval(second, &seed, 2000, 5000);
        add_sums(&sums, interval);
        history_add(history, interval);
        ck_assert_uint_le(history_bytes(history), BUDGET);
    }
    assert_whole_and_fading(history, &sums, 12);
    history_clear(history);
    ck_assert_uint_eq(history_bytes(history), 0);
    history_free(history);
}

TEST(a_baseline_stays_as_it_was_while_the_history_merges_and_folds)
{
    static const size_t budgets[] = {48 << 10, 600 << 10, 12 << 20};
    for (size_t i = 0; i < COUNT_OF(budgets); i++) {
        uint64_t seed = 2;
        struct history *history = history_create(budgets[i]);
        struct baseline *baselines[2];
        struct sums sums = {0};
        for (uint64_t second = 0; second < 60; second++) {
            struct interval *interval = random_interval(second, &seed, i < 2 ? 500 : 4000, 5000);
            if (second <= 5)
                add_sums(&sums, interval);
            history_add(history, interval);
            history_compact(history);
            history_wait(history);
            for (size_t b = 0; second == 5 && b < COUNT_OF(baselines); b++) {
                struct window window;
                history_window(history, WINDOW_LATEST, b ? WINDOW_ALL : WINDOW_ALL - 1, &window);
                baselines[b] = baseline_create(&window);
                window_free(&window);
            }
        }
        ck_assert_uint_lt(history_count(history), 60);
        history_free(history);
        for (size_t b = 0; b < COUNT_OF(baselines); b++) {
            assert_sums(&sums, comparison_window(&(struct query_input){.baseline = baselines[b]}));
            baseline_free(baselines[b]);
        }
    }
}

static const char *span_of(const struct history *history, uint64_t end, uint64_t length)
{
    struct window window;
    history_window(history, end, length, &window);
    const char *span = format("%g-%g %d", clock_seconds(window.summary.start),
                              clock_seconds(window.summary.end), (int)window.summary.samples);
    window_free(&window);
    return span;
}

TEST(windows_are_whole_intervals_and_steps_stop_at_the_edges)
{
    struct history *history = history_create(1 << 20);
    ck_assert_str_eq(span_of(history, WINDOW_LATEST, WINDOW_ALL), "0-0 0");
    const double ends[] = {0, 1, 2.03125, 3, 4, 5};
    for (size_t i = 1; i < COUNT_OF(ends); i++) {
        struct interval *interval = sketch_interval(ends[i - 1], ends[i]);
        sketch_add(interval, .stack = "parse");
        history_add(history, interval);
    }
    ck_assert_str_eq(span_of(history, WINDOW_LATEST, 0), "4-5 1");
    ck_assert_str_eq(span_of(history, WINDOW_LATEST, 3 * NS_PER_SECOND), "2.03125-5 3");
    ck_assert_str_eq(span_of(history, WINDOW_LATEST, 30 * NS_PER_SECOND), "0-5 5");
    ck_assert_str_eq(span_of(history, 3500 * NS_PER_MS, 0), "3-4 1");
    ck_assert_str_eq(span_of(history, 4 * NS_PER_SECOND, WINDOW_ALL), "0-4 4");
    ck_assert_str_eq(span_of(history, 3 * NS_PER_SECOND, WINDOW_ALL), "0-3 3");
    ck_assert_uint_eq(history_step(history, WINDOW_LATEST, -1), 4 * NS_PER_SECOND);
    ck_assert_uint_eq(history_step(history, 3 * NS_PER_SECOND, -9), NS_PER_SECOND);
    ck_assert_uint_eq(history_step(history, 3 * NS_PER_SECOND, 9), 5 * NS_PER_SECOND);
    history_free(history);
}

TEST(a_provisional_interval_is_replaced_and_never_totalled)
{
    struct history *history = history_create(1 << 20);
    for (uint64_t i = 1; i <= 4; i++) {
        struct interval *interval = sketch_interval(i < 4 ? 0 : 3, (double)i);
        interval->provisional = i < 3;
        sketch_add(interval, .stack = "parse", .samples = i < 4 ? i : 1);
        history_add(history, interval);
        ck_assert_str_eq(span_of(history, WINDOW_LATEST, WINDOW_ALL),
                         format("0-%d %d", (int)i, (int)i));
    }
    ck_assert_uint_eq(history_count(history), 2);
    history_free(history);
}
