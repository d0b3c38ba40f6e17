// The Top-down view, over intervals built by hand.
#include "core/model/merge.h"
#include "tests/support/process.h"
#include "tests/support/sketch.h"

#define LEVEL_1 ((1U << SHARE_SMT) - 1)
#define BACKEND_PARTS (1U << SHARE_MEMORY | 1U << SHARE_CORE)

static const struct query topdown = {.view = &TOPDOWN_VIEW};

static struct interval *counted_interval(double start, double end)
{
    struct interval *interval = sketch_interval(start, end);
    vector_push(&interval->summary.events,
                (struct reading){.info = {intern("topdown"), .kind = EVENT_TOPDOWN}});
    return interval;
}

static void add(struct interval *interval, int32_t tid, const char *pmu, struct topdown row)
{
    struct thread *thread = sketch_thread(interval, .tid = tid, .comm = format("t%d", tid));
    thread->flags |= THREAD_TIMED;
    thread->running += row.enabled = row.running = row.usable + row.unusable;
    row.key = (struct topdown_key){(uint32_t)(thread - interval->threads.items),
                                   pmu ? interval_add_text(interval, pmu) : NO_INDEX};
    row.slots = row.retiring + row.bad_speculation + row.frontend + row.backend;
    row.known |= row.slots ? LEVEL_1 : 0;
    interval_put_topdown(interval, &row);
}
#define add_row(interval, tid, pmu, ...) add(interval, tid, pmu, (struct topdown){__VA_ARGS__})

static const char *hint_of(const struct query *query, const struct interval *interval)
{
    struct table *table = sketch_table(query, interval, (struct query_input){0});
    const char *hint = format("%s", table_facts(table)->empty_hint);
    table_free(table);
    return hint;
}

TEST(a_window_weighs_by_slots_and_level_2_divides_its_parent)
{
    struct interval *sum = counted_interval(0, 1), *later = counted_interval(1, 2);
    add_row(sum, 101, NULL, .usable = 900, .retiring = 100, .backend = 200, .memory = 150,
            .core = 50, .known = BACKEND_PARTS);
    add_row(later, 101, NULL, .usable = 900, .retiring = 100, .backend = 600);
    add_row(later, 102, NULL, .usable = 500, .scaled = 500, .retiring = 10, .frontend = 30);
    add_row(later, 103, NULL, .usable = 100, .unusable = 100, .retiring = 10);
    interval_merge(sum, later);
    assert_rows(&topdown, sum, "tid retiring_pct backend_pct memory_pct heavy_pct bound",
                "101 20 80 60 - memory|102 25 0 - - front end|103 - - - - unusable");
    assert_contains(hint_of(&topdown, sum),
                    "60% of t101's slots wait for loads and stores; Memory (key M)");
    assert_rows(&topdown, sum, "scaled", "false|true|false");
    struct query query = topdown;
    ck_assert(sketch_zoom(&query, sum, 0) && query.view == &MEMORY_VIEW && query.pin_count == 2);
    query.view = &TOPDOWN_VIEW;
    assert_rows(&query, sum, "tid", "101");
    interval_fold(sum, 1);
    assert_rows(&topdown, sum, "comm", "(other)");
    interval_free(sum);
    interval_free(later);
}

TEST(the_sentence_gives_all_that_retires_and_the_samples_are_the_runs)
{
    struct interval *interval = counted_interval(0, 1);
    interval->summary.samples = 7;
    add_row(interval, 101, NULL, .usable = 900, .retiring = 70, .backend = 30, .heavy = 4,
            .light = 66, .known = 1U << SHARE_HEAVY | 1U << SHARE_LIGHT);
    struct table *table = sketch_table(&topdown, interval, (struct query_input){0});
    assert_contains(table_facts(table)->empty_hint, "70% of t101's slots do useful work");
    ck_assert_uint_eq(table_facts(table)->samples, 7);
    table_free(table);
    interval_free(interval);
}

TEST(each_type_of_core_has_a_row_and_its_own_change)
{
    struct interval *before = counted_interval(0, 1), *now = counted_interval(1, 2);
    add_row(before, 101, "cpu_atom", .usable = 1, .retiring = 50, .bad_speculation = 50);
    add_row(now, 101, "cpu_core", .usable = 600000000, .retiring = 90, .backend = 10);
    add_row(now, 101, "cpu_atom", .usable = 200000000, .retiring = 30, .bad_speculation = 70);
    struct window window = {0};
    window_of_interval(before, &window);
    struct baseline *baseline = baseline_create(&window);
    struct table *table = sketch_table(&topdown, now, (struct query_input){.baseline = baseline});
    ck_assert_str_eq(table_text(table, "pmu cpu_pct retiring_pct retiring_delta_pct delta_pct"),
                     "cpu_core 60 90 - -|cpu_atom 20 30 -20 20");
    ck_assert_uint_eq(table_find_row(table, table_row_id(table, 1)), 1);
    table_free(table);
    baseline_free(baseline);
    window_free(&window);
    interval_free(before);
    interval_free(now);
}

static bool has_note(const struct query *query, const struct interval *interval,
                     struct query_input input, const char *words)
{
    struct table *table = sketch_table(query, interval, input);
    bool has = false;
    for_each (note, &table_facts(table)->summary.notes)
        has |= strstr(note->text, words) != NULL;
    table_free(table);
    return has;
}

TEST(notes_tell_of_a_filter_or_a_baseline_that_does_not_apply)
{
    struct interval *before = sketch_interval(0, 1), *now = counted_interval(1, 2);
    add_row(now, 101, NULL, .usable = 900, .retiring = 70, .backend = 30);
    const struct query user_only = {.view = &TOPDOWN_VIEW, .hide_kernel = true};
    ck_assert(has_note(&user_only, now, (struct query_input){0}, "of whole threads"));
    ck_assert(!has_note(&topdown, now, (struct query_input){0}, "of whole threads"));
    const struct interval *const baselines[] = {before, now};
    for (size_t i = 0; i < COUNT_OF(baselines); i++) {
        CLEANUP(window_free) struct window window = {0};
        window_of_interval(baselines[i], &window);
        struct baseline *baseline = baseline_create(&window);
        ck_assert(has_note(&topdown, now, (struct query_input){.baseline = baseline},
                           "the baseline has no top-down counts") == (baselines[i] == before));
        baseline_free(baseline);
    }
    interval_free(before);
    interval_free(now);
}

TEST(the_view_says_what_a_run_lacks)
{
    struct interval *interval = counted_interval(0, 1);
    assert_contains(hint_of(&topdown, interval), "no thread has run");
    interval->summary.events.items[OFF_CPU + 1].info.state = EVENT_OFF;
    ck_assert_str_eq(hint_of(&topdown, interval), "topdown is off");
    struct table *ended = sketch_table(&topdown, interval, (struct query_input){.has_ended = true});
    assert_contains(table_facts(ended)->empty_hint, "run again with -e topdown");
    table_free(ended);
    interval->summary.events.count--;
    assert_contains(hint_of(&topdown, interval), "--topdown");
    interval_free(interval);
    need_perf();
    const json_t *total = pmutop_total("--topdown -- true");
    ck_assert_str_eq(string_at(total, "view"), "topdown");
    if (strcmp(string_at(event_named(total, "topdown"), "state"), "unavailable") == 0)
        assert_contains(string_at(total, "hint"),
                        string_at(event_named(total, "topdown"), "reason"));
    assert_lacks(shell("pmutop --topdown -- true").out, ", topdown: "); // it has a note of its own
    assert_lacks(shell("pmutop --to --format json -- true").out, "topdown");
    assert_contains(shell("pmutop -e topdown:u -- true").err, "takes no terms");
}

TEST(bad_speculation_leads_to_the_most_mispredicted_branches)
{
    struct interval *interval = counted_interval(0, 1);
    add_row(interval, 101, NULL, .usable = 900, .retiring = 30, .bad_speculation = 70);
    struct query query = {.view = &TOPDOWN_VIEW, .sort = "tid", .reversed = true};
    ck_assert(sketch_zoom(&query, interval, 0) && query.view == &BRANCHES_VIEW && !query.reversed);
    ck_assert_str_eq(query.sort, "mispredicted");
    interval_free(interval);
}
