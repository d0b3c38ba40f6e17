// What survives when an interval's light detail is folded into "(other)".
#include "core/model/merge.h"
#include "tests/support/random_interval.h"
#include "util/clock.h"

#include <stdio.h>

TEST(a_fold_fits_its_limit_and_keeps_every_sum)
{
    for (uint64_t round = 1; round <= 24; round++) {
        uint64_t seed = round;
        struct interval *interval = random_interval(0, &seed, 2000, round % 2 ? 20 : 5000);
        if (round % 3)
            interval_seal(interval);
        struct sums sums = {0};
        add_sums(&sums, interval);
        const size_t limit = 8000 + random_next(&seed) % (interval_bytes(interval) / round);
        interval_fold(interval, limit);
        ck_assert_uint_le(interval_bytes(interval), limit);
        interval_fold(interval, round % 4 ? limit : 0);
        struct window window;
        window_of_interval(interval, &window);
        assert_sums(&sums, &window);
        window_free(&window);
        interval_free(interval);
    }
}

TEST(heavy_hitters_and_contended_lines_survive_a_fold)
{
    uint64_t seed = 3;
    struct interval *interval = sketch_interval(0, 1);
    sketch_add(interval, .stack = "main;serve;hot", .period = 50000000);
    sketch_add(interval, .stack = "main;count", .event = LOADS, .address = STATS_ADDRESS,
               .data_src = HITM_LOAD, .period = 5000);
    for (int i = 0; i < 20000; i++)
        add_random_entry(interval, &seed, 100000);
    interval_seal(interval);
    const struct query functions = {.view = &FUNCTIONS_VIEW, .sort = "symbol", .search = "f"};
    const char *flat = sketch_rows(&functions, interval, "symbol samples period");
    interval_fold(interval, interval_bytes(interval));
    ck_assert_uint_eq(interval->summary.notes.count, 0);
    interval_fold(interval, interval_bytes(interval) / 20);
    ck_assert_uint_eq(interval->summary.notes.count, 1);
    ck_assert_ptr_nonnull(strstr(interval->summary.notes.items[0].text, "--history"));

    ck_assert_str_eq(sketch_rows(&functions, interval, "symbol samples period"), flat);
    assert_rows(&((struct query){.view = &FLAME_VIEW, .search = "hot"}), interval, "symbol period",
                "main 0|.serve 0|..hot 50000000");
    assert_contains(sketch_rows(&(struct query){.view = &FLAME_VIEW}, interval, "symbol"),
                    "(other)");
    assert_contains(sketch_rows(&(struct query){.view = &THREADS_VIEW}, interval, "tid comm"),
                    "- (other)");
    struct table *lines =
        sketch_table(&(struct query){.view = &CACHELINES_VIEW}, interval, (struct query_input){0});
    const char *text = table_text(lines, "dcacheline hitm");
    ck_assert_msg(strstr(text, "0x900000 1|- 0|") == text, "%.200s", text);
    ck_assert(table_row(lines, 1).flags & ROW_OTHER);
    table_free(lines);
    interval_free(interval);
}

// Stacks that hardly ever repeat, below a few outer callers. Waits end in the kernel.
static void add_wandering_stacks(struct interval *interval, uint64_t *seed, uint16_t event)
{
    static const char *const OUTER[] = {"start;main;serve", "start;main;serve", "start;main;log",
                                        "clone;work"};
    for (size_t i = 0; i < 600; i++) {
        char stack[128];
        int length = snprintf(stack, sizeof stack, "%s", OUTER[i % COUNT_OF(OUTER)]);
        for (int depth = 0; depth < 8; depth++)
            length += snprintf(stack + length, 16, ";f%d", (int)(random_next(seed) % 20));
        if (event == OFF_CPU)
            snprintf(stack + length, 16, ";k:sleep%d", (int)i);
        sketch_add(interval, .stack = stack, .event = event);
    }
}

static void assert_one_other_a_stack(const struct interval *interval)
{
    const struct node *nodes = interval->nodes.items;
    size_t most = 0;
    for_each (entry, &interval->entries) {
        size_t others = 0;
        for (uint32_t at = entry->key.stack; at != NO_INDEX; at = nodes[at].key.parent)
            others += (interval->frames.items[nodes[at].key.frame].key.flags & FRAME_OTHER) != 0;
        most = MAX(most, others);
    }
    ck_assert_uint_le(most, 1);
}

static bool says_totals_are_partial(const struct window *window, const struct view *view)
{
    struct table *table =
        query_run(&(struct query){.view = view}, &(struct query_input){.window = window});
    bool says = false;
    for_each (note, &table_facts(table)->summary.notes)
        says |= strstr(note->text, "TOTAL% is partial") != NULL;
    table_free(table);
    return says;
}

TEST(outer_callers_keep_their_totals_through_many_folds_and_a_note_tells_of_the_rest)
{
    enum { BUDGET = 256 << 10 };
    uint64_t seed = 4;
    struct history *history = history_create(BUDGET);
    struct window window;
    for (int second = 0; second < 20; second++) {
        struct interval *interval = sketch_interval(second, second + 1);
        add_wandering_stacks(interval, &seed, CYCLES);
        history_add(history, interval);
        history_compact(history);
        history_wait(history);
        ck_assert_uint_le(history_bytes(history), BUDGET);
    }
    for (int apart = 0; apart <= 1; apart++) {
        history_window(history, WINDOW_LATEST, apart ? 30 * NS_PER_SECOND : WINDOW_ALL, &window);
        const char *totals =
            format("|%s|", window_rows(&window, &FUNCTIONS_VIEW, "symbol total_pct"));
        static const char *const EXACT[] = {"|start 75|", "|main 75|",  "|serve 50|",
                                            "|log 25|",   "|clone 25|", "|work 25|"};
        for (size_t i = 0; i < COUNT_OF(EXACT); i++)
            assert_contains(totals, EXACT[i]);
        for_each (interval, &window.intervals)
            assert_one_other_a_stack(*interval);
        ck_assert(says_totals_are_partial(&window, &FUNCTIONS_VIEW));
        ck_assert(says_totals_are_partial(&window, &CALLERS_VIEW));
        ck_assert(!says_totals_are_partial(&window, &THREADS_VIEW));
        window_free(&window);
    }
    history_window(history, WINDOW_LATEST, NS_PER_SECOND, &window);
    ck_assert(!says_totals_are_partial(&window, &FUNCTIONS_VIEW));
    window_free(&window);
    history_free(history);
}

TEST(a_folded_wait_is_not_put_down_to_the_caller_that_was_kept)
{
    uint64_t seed = 4;
    struct interval *interval = sketch_interval(0, 1);
    add_wandering_stacks(interval, &seed, OFF_CPU);
    interval_seal(interval);
    interval_fold(interval, interval_bytes(interval) / 6);
    const struct query query = {.view = &FUNCTIONS_VIEW, .event = OFF_CPU, .symbols = "serve"};
    assert_rows(&query, interval, "symbol percent total_pct", "serve 0 50");
    interval_free(interval);
}
