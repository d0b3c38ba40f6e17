// The weights of part-time samples, from given totals. test_overhead_accuracy.c has real threads.
#include "core/feed/reweighting.h"
#include "tests/support/harness.h"
#include "util/clock.h"

TEST(the_time_that_a_switch_loses_is_what_makes_the_switches_add_up)
{
    // At 4 us a switch, the first thread keeps a fifth of its pace, and the second nine tenths.
    struct spell_switches history[] = {{1000, 0.8 / 4000, 5000}, {900, 0.1 / 4000, 1000}};
    ck_assert_double_eq_tol(reweighting_fit_lost_time(history, 2), 4000, 20);
    // Where switches cost nothing, the spells show as many as were made.
    history[0].made = 1000;
    history[1].made = 900;
    ck_assert_double_eq_tol(reweighting_fit_lost_time(history, 2), 0, 20);
}

// The running time that many spells come to, once weighed, over the true one. Each finds the
// thread running with that chance, and it really runs for that part of the time.
static double weighed_over_true(double chance, double part)
{
    struct thread_in_spell thread = {0};
    const double step = 50 * NS_PER_MS;
    double weighed = 0;
    for (uint64_t i = 0; i < 500000; i++) {
        const double seen = hash_mix(i, 1) % 1000 < 1000 * chance ? step : 0;
        reweighting_set_share(&thread, part * step, seen);
        weighed += seen * thread.share;
    }
    return weighed / (500000 * part * step);
}

TEST(a_thread_gets_its_running_time_however_often_the_spells_find_it)
{
    ck_assert_double_eq_tol(weighed_over_true(0.2, 0.5), 1, 0.08);
    ck_assert_double_eq_tol(weighed_over_true(0.8, 0.5), 1, 0.08);
    ck_assert_double_eq_tol(weighed_over_true(0.01, 0.01), 1, 0.12);
    ck_assert_double_eq_tol(weighed_over_true(0.002, 0.002), 1, 0.12);
}

TEST(a_threads_last_long_slice_is_not_weighed_as_its_short_ones)
{
    static struct reweighting reweighting = {.lost_time = 4000};
    const struct record sample = {.tid = 7}, other = {.tid = 8};
    *hashmap_put(&reweighting.threads, &sample.tid) = (struct thread_in_spell){
        sample.tid, .after = {.running = 75000, .slices = 20}, .event = NO_EVENT};
    ck_assert_double_eq_tol(reweighting_weigh(&reweighting, &sample, 975000).slowdown, 5, 0.01);
    ck_assert_double_eq_tol(reweighting_weigh(&reweighting, &sample, 975000).slowdown, 1 / 0.92,
                            0.01);
    ck_assert_double_eq(reweighting_weigh(&reweighting, &other, 975000).slowdown, 1);
    reweighting_free(&reweighting);
}
