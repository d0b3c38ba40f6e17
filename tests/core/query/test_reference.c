// Every view against a naive aggregator, on seeded random profiles with filters, zooms, windows,
// merges and comparisons. It is also built with a hash under which nearly everything collides.
#include "core/model/merge.h"
#include "core/query/cache.h"
#include "tests/support/reference/reference.h"
#include "tests/support/sketch.h"
#include "util/buffer.h"

#include <inttypes.h>

#define PICK(seed, array) (array)[random_next(seed) % COUNT_OF(array)]

enum { ROUNDS = 24, QUERIES = 40, ZOOMS = 3 };

static const char *const VIEW_NAMES[] = {
    "threads", "functions",  "addresses", "callers", "callers", "flame",  "memory",
    "data",    "cachelines", "waits",     "events",  "custom",  "custom",
};
static const char *const KEY_NAMES[] = {
    "event", "pid", "tid",   "comm", "cpu",    "dso",   "symbol",       "ip",         "srcline",
    "op",    "mem", "snoop", "tlb",  "locked", "daddr", "symbol_daddr", "dcacheline", "node",
};

// One question, put to both aggregators.
struct trial {
    uint64_t seed;
    struct query query;
    struct query_input input;
    struct reference reference;
};

static bool one_in(struct trial *trial, uint64_t odds)
{
    return random_next(&trial->seed) % odds == 0;
}

static const char *cell_text(const struct table *table, size_t row, size_t column)
{
    const struct value value = table_cell(table, row, column);
    switch (value.kind) {
    case VALUE_TEXT:
        return value.text;
    case VALUE_BOOL:
        return value.truth ? "true" : "false";
    case VALUE_REAL:
        return format("%.9f", value.real);
    case VALUE_ADDRESS:
        return format("0x%" PRIx64, value.address);
    case VALUE_INTEGER:
    case VALUE_COUNT:
        return format("%" PRId64, value.integer);
    default:
        return "-";
    }
}

// The columns of files, and the change, which only the screen has without a baseline.
static bool is_checked(const struct column *column)
{
    return column->flags & COLUMN_IN_DATA || strcmp(column->name, "delta_pct") == 0;
}

// How many columns come before the first that is wrong.
static size_t count_right_cells(const struct reference *reference, const struct table *table,
                                const char *const *cells, const struct reference_row *expected)
{
    size_t i = 0;
    while (i < table_column_count(table) &&
           (!is_checked(table_column(table, i)) ||
            reference_accepts(reference, expected, table_column(table, i)->name, cells[i])))
        i++;
    return i;
}

static void add_path(struct buffer *path, const struct table *table, size_t row)
{
    size_t parent = row;
    while (parent && table_row(table, parent).depth >= table_row(table, row).depth)
        parent--;
    if (table_row(table, row).depth)
        add_path(path, table, parent);
    buffer_format(path, "%s;%s;", cell_text(table, row, table_find_column(table, "dso")),
                  cell_text(table, row, table_find_column(table, "symbol")));
}

// Gives the index of the reference's row that agrees in every cell, and is not yet taken.
static size_t match_row(const struct reference *reference, const struct table *table, size_t row,
                        const bool *taken)
{
    const size_t columns = table_column_count(table);
    AUTO_FREE const char **cells = alloc_zeroed(columns, sizeof *cells);
    for (size_t i = 0; i < columns; i++)
        cells[i] = is_checked(table_column(table, i)) ? cell_text(table, row, i) : NULL;
    AUTO_BUFFER struct buffer path = {0};
    if (reference_is_tree(reference))
        add_path(&path, table, row);
    size_t furthest = 0;
    const char *nearest = "no row";
    for (size_t i = 0; i < reference->rows.count; i++) {
        const struct reference_row *expected = &reference->rows.items[i];
        if (taken[i] || (path.length && strcmp(path.bytes, expected->id) != 0))
            continue;
        const size_t right = count_right_cells(reference, table, cells, expected);
        if (right == columns)
            return i;
        if (right >= furthest) {
            furthest = right;
            nearest = expected->id;
        }
    }
    ck_abort_msg("%s (%s), row %zu %s: %s is %s, which is wrong for %s", reference->layout,
                 table_facts(table)->scope, row, buffer_text(&path),
                 table_column(table, furthest)->name, cells[furthest], nearest);
}

// Rows of a list, and siblings in a tree, are in the order of the sort column.
static void assert_sorted(const struct table *table)
{
    const struct table_facts *facts = table_facts(table);
    for (size_t row = 1; facts->sort_column != SIZE_MAX && row < table_row_count(table); row++) {
        size_t above = row - 1;
        while (table_row(table, above).depth > table_row(table, row).depth)
            above--;
        const struct value a = table_cell(table, above, facts->sort_column);
        const struct value b = table_cell(table, row, facts->sort_column);
        if (table_row(table, above).depth < table_row(table, row).depth || b.kind == VALUE_NULL)
            continue;
        const int order = a.kind == VALUE_NULL   ? 0
                          : a.kind == VALUE_TEXT ? strcasecmp(a.text, b.text)
                          : a.kind == VALUE_REAL ? COMPARE(a.real, b.real)
                                                 : COMPARE(a.count, b.count);
        if (a.kind == VALUE_NULL || (facts->ascending ? order > 0 : order < 0))
            ck_abort_msg("%s is out of order at row %zu", facts->view, row);
    }
}

// An id finds its row and no other, also in a table that shares no cache with its own.
static void assert_id_is_exact(const struct trial *trial, const struct table *table, size_t chosen)
{
    const uint64_t id = table_row_id(table, chosen);
    struct query_input input = trial->input;
    input.cache = NULL;
    struct table *again = query_run(&trial->query, &input);
    size_t found = 0;
    for (size_t row = 0; row < table_row_count(table); row++) {
        if (table_row_has_id(table, row, id) != (row == chosen))
            ck_abort_msg("%s confuses rows %zu and %zu", table_facts(table)->view, row, chosen);
        found += table_row_has_id(again, row, id);
    }
    ck_assert_uint_eq(found, table_row_count(table) > 0);
    const size_t same = table_find_row(again, id);
    for (size_t i = 0; found && i < table_column_count(table); i++)
        if (strcmp(cell_text(table, chosen, i), cell_text(again, same, i)) != 0)
            ck_abort_msg("%s depends on earlier queries", table_column(table, i)->name);
    table_free(again);
}

// Compares the tables, and then zooms both into one row. False if that leads nowhere.
static bool compare_and_zoom(struct trial *trial)
{
    struct reference *reference = &trial->reference;
    reference_run(reference);
    struct table *table = query_run(&trial->query, &trial->input);
    const size_t count = table_row_count(table);
    ck_assert_str_eq(table_facts(table)->view, reference->query.view);
    AUTO_FREE bool *taken = alloc_zeroed(reference->rows.count, sizeof *taken);
    const size_t chosen = count ? random_next(&trial->seed) % count : 0;
    struct reference_query zoomed;
    bool has_inside = false;
    for (size_t row = 0; row < count; row++) {
        const size_t match = match_row(reference, table, row, taken);
        taken[match] = true;
        if (row == chosen)
            has_inside = reference_zoom(reference, &reference->rows.items[match], &zoomed);
    }
    for (size_t i = 0; i < reference->rows.count; i++)
        if (!taken[i])
            ck_abort_msg("%s (%s) lacks %s", reference->layout, table_facts(table)->scope,
                         reference->rows.items[i].id);
    assert_sorted(table);
    assert_id_is_exact(trial, table, chosen);
    ck_assert_msg(query_zoom(&trial->query, table, chosen) == has_inside, "%s (%s) zooms wrongly",
                  reference->layout, table_facts(table)->scope);
    if (has_inside)
        reference->query = zoomed;
    table_free(table);
    reference_free(reference);
    return has_inside;
}

static void choose_view(struct trial *trial)
{
    struct reference_query *naive = &trial->reference.query;
    struct error error;
    naive->view = PICK(&trial->seed, VIEW_NAMES);
    if (strcmp(naive->view, "custom") != 0) {
        ck_assert(view_parse(naive->view, &trial->query.view, &error));
    } else {
        AUTO_BUFFER struct buffer keys = {0};
        memset(naive->keys, 0, sizeof naive->keys);
        for (size_t i = 0; i == 0 || (i < REFERENCE_KEYS - 1 && !one_in(trial, 3)); i++)
            buffer_format(&keys, "%s,", naive->keys[i] = PICK(&trial->seed, KEY_NAMES));
        ck_assert(query_parse_keys(&trial->query, keys.bytes, &error));
    }
    static const char *const SEARCHES[] = {"PAR", "libc", "peek"};
    const bool may_search =
        strcmp(naive->view, "functions") == 0 || reference_is_tree(&trial->reference);
    naive->search = may_search && one_in(trial, 4) ? PICK(&trial->seed, SEARCHES) : NULL;
    naive->callees = one_in(trial, 2);
    trial->query.search = naive->search;
    trial->query.callees = naive->callees;
    trial->query.sort = one_in(trial, 4) ? "samples" : NULL;
    trial->query.reversed = one_in(trial, 4);
}

static void choose_filters(struct trial *trial)
{
    struct reference_query *naive = &trial->reference.query;
    *naive = (struct reference_query){0};
    naive->event = (enum profile_event)(random_next(&trial->seed) % PROFILE_EVENTS);
    naive->comm = one_in(trial, 6) ? "worker" : NULL;
    naive->dso = one_in(trial, 8) ? "server" : NULL;
    naive->symbol = one_in(trial, 8) ? "parse" : NULL;
    naive->hide_kernel = one_in(trial, 6);
    naive->hide_user = one_in(trial, 12);
    naive->percent_limit = one_in(trial, 6) ? 4.3 : 0;
    trial->query = (struct query){
        .event = naive->event,
        .comms = naive->comm,
        .dsos = naive->dso,
        .symbols = naive->symbol,
        .hide_kernel = naive->hide_kernel,
        .hide_user = naive->hide_user,
        .percent_limit = naive->percent_limit,
    };
}

static void explore(struct trial *trial)
{
    choose_filters(trial);
    choose_view(trial);
    for (int zooms = 0; compare_and_zoom(trial) && zooms < ZOOMS; zooms++)
        if (one_in(trial, 3))
            choose_view(trial);
}

// Some of a profile's intervals, of which the first few are merged into one.
struct merged_window {
    struct window window;
    struct interval *merged;
};

static struct reference_window choose_window(struct trial *trial, const struct profile *profile,
                                             struct merged_window *chosen)
{
    const size_t first = random_next(&trial->seed) % PROFILE_INTERVALS;
    const size_t end = first + 1 + random_next(&trial->seed) % (PROFILE_INTERVALS - first);
    const size_t merged_end = first + random_next(&trial->seed) % (end - first + 1);
    *chosen = (struct merged_window){.merged = interval_create()};
    if (merged_end > first)
        vector_push(&chosen->window.intervals, chosen->merged);
    for (size_t i = first; i < end; i++) {
        if (i < merged_end)
            interval_merge(chosen->merged, profile->intervals[i]);
        else
            vector_push(&chosen->window.intervals, profile->intervals[i]);
        summary_merge(&chosen->window.summary, &profile->intervals[i]->summary);
    }
    return (struct reference_window){profile, first, end};
}

static void run_trial(struct trial *trial, const struct profile *run, const struct profile *other)
{
    struct merged_window windows[2];
    struct reference *reference = &trial->reference;
    const bool compares = one_in(trial, 2);
    reference->is_baseline = compares && !one_in(trial, 3);
    const struct profile *before = reference->is_baseline && one_in(trial, 2) ? other : run;
    reference->windows[NOW] = choose_window(trial, run, &windows[NOW]);
    reference->windows[BEFORE] = choose_window(trial, before, &windows[BEFORE]);
    if (!compares)
        reference->windows[BEFORE].end = 0;
    struct baseline *baseline =
        reference->is_baseline ? baseline_create(&windows[BEFORE].window) : NULL;
    trial->input.window = &windows[NOW].window;
    trial->input.previous = compares ? &windows[BEFORE].window : NULL;
    trial->input.baseline = baseline;

    explore(trial);
    baseline_free(baseline);
    for (int side = NOW; side <= BEFORE; side++) {
        window_free(&windows[side].window);
        interval_free(windows[side].merged);
    }
}

TEST(every_view_agrees_with_the_reference)
{
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        struct trial trial = {.seed = round};
        struct profile run, other;
        profile_generate(&run, &trial.seed, round % 4 ? 300 : 20, false);
        profile_generate(&other, &trial.seed, 200, true);
        if (round % 3)
            query_cache_renew(&trial.input.cache);
        for (int i = 0; i < QUERIES; i++)
            run_trial(&trial, &run, &other);
        query_cache_release(trial.input.cache);
        profile_free(&run);
        profile_free(&other);
    }
}

// Stacks that no entry has make a window large, so that the cache keeps its call tree.
static void pad_stacks(struct interval *interval, const struct window *window)
{
    const struct frame_key frame = {.image = NO_INDEX};
    for (uint32_t node = NO_INDEX; !window_is_large(window);)
        node = interval_add_node(interval, node, frame);
}

TEST(a_cached_call_tree_and_flat_profile_follow_a_running_total)
{
    struct trial trial = {.seed = 99};
    struct profile run;
    profile_generate(&run, &trial.seed, 3200, false);
    struct interval *total = interval_create();
    query_cache_renew(&trial.input.cache);
    size_t flattened = 0;
    for (size_t end = 1; end <= PROFILE_INTERVALS; end++) {
        interval_merge(total, run.intervals[end - 1]);
        struct window window;
        window_of_interval(total, &window);
        pad_stacks(total, &window);
        trial.input.window = &window;
        trial.reference.windows[NOW] = (struct reference_window){&run, 0, end};
        for (int i = 0; i < 6; i++)
            explore(&trial);
        flattened += trial.input.cache->intervals.items[0].flat.count > 0;
        window_free(&window);
    }
    ck_assert_uint_gt(flattened, 1);
    ck_assert_uint_gt(trial.input.cache->call_tree.count, 1);
    query_cache_release(trial.input.cache);
    interval_free(total);
    profile_free(&run);
}
