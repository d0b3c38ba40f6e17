// What a query has found: rows that hold sums, and one sample each to name them by. It stands
// behind the query's table, and works out a cell only when it is read.
#pragma once

#include "core/query/baseline.h"
#include "core/query/cache.h"
#include "core/query/keys.h"
#include "core/resolve/types.h"
#include "core/resolve/unresolved.h"

// What a column needs, beside the parts of its row's sample that it reads.
enum need {
    NEED_THREADS = 1 << 8, // the result's `threads`
    NEED_CHANGE = 1 << 9,  // each row's `before`
    NEED_TITLES = 1 << 10, // the result's `titles`
};

// The sums of a query's events that shares are of: before any filter, or after with shares_of_zoom.
struct event_totals {
    struct amount unzoomed; // always before any filter
    struct amount all, of_event[EVENT_LIMIT];
    uint64_t weight;
    bool kept[EVENT_LIMIT]; // some sample of the event passed the filters
    struct amount of_kept_events;
};

struct row {
    const struct key_list *keys; // what tells it from its siblings; a heading has fewer
    struct sample sample;        // the first that was seen, with the sums of all
    struct amount total;         // with callees
    struct amount before;        // in the window that it is compared with
    char *state;                 // that of all the accumulators
    uint32_t flags, depth;
    uint32_t parent; // the row that it hangs from in a tree, or NO_INDEX
};

// Something that is gathered for each row beside its sums, such as its hottest function.
struct row_accumulator {
    size_t size;    // of a row's state, which starts as zeroes and does not move
    unsigned parts; // of a sample, that `add` reads
    // Takes each of the row's samples. NULL where the view fills in the state itself.
    void (*add)(struct result *result, void *state, const struct sample *sample);
};

struct placed_accumulator {
    const struct row_accumulator *accumulator;
    size_t offset; // in a row's state
};

struct cell {
    struct result *result;
    const struct row *row;
    void *state; // the row's, of the field's accumulator
    unsigned argument;
};

struct cell_reader {
    struct value (*get)(const struct cell *cell);
    unsigned argument;
    size_t offset; // of its accumulator
};

// The part of a row's sum that one thing accounts for, such as a function or an event.
struct subtotal {
    struct subtotal_key {
        uint64_t owner, thing;
    } key;
    uint64_t sum;
};

struct result_title {
    int32_t key;      // a pid
    const char *text; // the latest in the window
};

// The functions of one name among a result's rows.
struct result_name {
    struct result_name_key {
        const char *dso, *name;
    } key;
    const char *signature; // the first that was seen
    bool is_overloaded;    // there is another
};

struct result {
    const struct view *view;
    void *state; // the view's own, which starts as zeroes
    struct table *table;
    struct table_facts *facts;
    struct query_cache *cache;
    struct resolver *resolver;  // the cache's
    struct saved_tuples *saved; // for pins and rows' ids
    struct arena storage;
    struct key_list keys;
    struct event_set events;
    unsigned needs;
    VECTOR(struct cell_reader) columns;
    VECTOR(struct placed_accumulator) accumulators;
    size_t row_state_size;

    VECTOR(struct row) rows;
    VECTOR(uint32_t) order; // the rows that are shown
    struct event_totals totals[SIDE_COUNT];
    struct thread_totals threads; // the window's
    HASHMAP(struct result_title) titles;
    HASHMAP(struct result_name) names; // of the first `named_rows` rows
    size_t named_rows;
    bool compares_totals;       // a row's `before` is a total with callees
    bool shares_of_kept_events; // a zoom has chosen loads or stores
    bool shares_by_event;       // then the shares are these, by row
    VECTOR(struct row_share { double percent[SIDE_COUNT]; }) shares;

    // These last only until the result is published.
    const struct query *query;
    const struct query_input *input;
    struct comparison comparison;
    struct tuples tuples;    // of key values: they number the groups of samples
    VECTOR(uint32_t) row_of; // by such a tuple: one past its row's index, or 0
    HASHMAP(struct subtotal) subtotals, event_periods;
    struct unresolved unresolved;
    struct untyped untyped;
    struct notes notes; // the view's, which follow those about names
};

// result.c

// Hands the result over to its table.
void result_publish(struct result *result);
// The row that is listed there. NULL if there is none, or no query made the table.
const struct row *result_listed_row(const struct table *table, size_t row, struct result **result);
struct value result_cell(struct result *result, const struct row *row, size_t column);
uint64_t result_length(const struct result *result);

// It comes before the first row, and gives the accumulator's offset.
size_t result_add_accumulator(struct result *result, const struct row_accumulator *accumulator);
// NULL where no column has that accumulator.
void *result_row_state(const struct result *result, const struct row *row,
                       const struct row_accumulator *accumulator);
// Adds a row, and moves the others. It copies the parts of `sample` that columns read, but no sums.
struct row *result_add_row(struct result *result, const struct sample *sample);
// The row of a tuple of the result's keys. With a sample it is added if it is new, and otherwise
// it may be NULL.
struct row *result_row(struct result *result, uint32_t tuple, const struct sample *sample);
// A row's key values after those of its ancestors below `top`, which may be NO_INDEX, as a saved
// tuple.
uint32_t result_save_row(struct result *result, const struct row *row, uint32_t top);
bool result_row_has_id(struct result *result, const struct row *row, uint64_t id);
// The latest name of the row's thread, or without NEED_THREADS the name in its sample.
struct value result_latest_comm(struct result *result, const struct row *row);

// What the rows have of the code's name; NULL if none of them has a signature.
const struct result_name *result_find_name(struct result *result, const struct code *code);
// The code's name, or its signature where the rows have more than one function of that name.
const char *result_symbol(struct result *result, const struct code *code);
// The same for people, as code_label.
const char *result_label(struct result *result, const struct code *code);

// aggregate.c: the one aggregator

// Groups the samples that pass the filters into rows, and feeds the accumulators.
void aggregate_window(struct result *result);
// Fills in each row's `before`, with NEED_CHANGE. Only a baseline adds rows, for what has vanished.
void aggregate_comparison(struct result *result);
// Both.
void aggregate_rows(struct result *result);
// For finding the largest of the things that make up a row. Adds to one thing's sum, and says
// whether that now beats `*largest`, which it then becomes. `largest` is in the row's state.
bool aggregate_largest(struct result *result, uint64_t *largest, uint64_t thing, uint64_t amount);

// shares.c: a row's share of the samples, and how it has changed

// Chooses how shares are worked out, given the events that the view itself asks for.
void shares_prepare(struct result *result, enum event_choice choice);
// With `shares_by_event`: works out one side's from `event_periods`, which it empties.
void shares_settle(struct result *result, enum side side);
// Of a row's own amount, its total or its `before`. NAN where there is no whole.
double shares_percent(const struct result *result, const struct row *row, enum side side,
                      struct amount amount);
// In percentage points; NAN where either side has no whole.
double shares_change(const struct result *result, const struct row *row);
bool shares_change_is_significant(const struct result *result, const struct row *row);

// order.c: which rows are listed, and in what order. The sorts are stable, and take row indices.

// Settles the sort column: the query's, or else `usual`, which may be NULL.
void order_choose(struct result *result, const char *usual);
// In an order that means nothing, but does not change with the samples.
void order_by_keys(struct result *result, uint32_t *rows, size_t count);
void order_by_column(struct result *result, uint32_t *rows, size_t count);
// By the sort column, then by period, then by keys.
void order_sort(struct result *result, uint32_t *rows, size_t count);
bool order_reaches_limit(const struct result *result, const struct row *row);
// Lists the rows that pass the search and --percent-limit, sorted.
void order_rows(struct result *result);

// describe.c: what a table says about itself

// The figures that are of the whole window, whatever the view.
void describe_window(struct table *table, const struct window *window);
// Its scope, its notes and why it is empty. It comes after the rows.
void describe_result(struct result *result);
