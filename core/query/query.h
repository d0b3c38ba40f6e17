// Every pane, file and comparison is a query: a view, some filters and a window of intervals give
// a table. core/views/views.h has the views.
#pragma once

#include "core/model/history.h"
#include "core/query/table.h"
#include "util/error.h"

struct view;
struct sample;
struct saved_tuples;

enum { QUERY_KEY_LIMIT = 24, QUERY_PIN_LIMIT = 16 };

// Whose samples make the rows.
enum event_choice {
    CHOOSE_BY_VIEW,
    CHOOSE_SELECTED,
    CHOOSE_MEMORY,    // all memory events together
    CHOOSE_ADDRESSED, // the selected event if it has data addresses, or else those that do
    CHOOSE_OFF_CPU,
    CHOOSE_TOPDOWN,
    CHOOSE_ALL,
};

// A filter that a zoom adds: it keeps only the samples in which a key has one value.
struct pin {
    uint8_t key;
    uint32_t value; // a saved tuple (tuples.h), so equal values have equal numbers
    char label[96];
};

// A plain value, so going back from a zoom is restoring a copy. Strings are borrowed. Only `view`
// must be set.
struct query {
    const struct view *view;
    uint8_t keys[QUERY_KEY_LIMIT]; // for a view that has none of its own
    size_t key_count;
    size_t event;
    enum event_choice zoomed_events; // set by query_zoom, so that a zoom keeps to its samples
    struct pin pins[QUERY_PIN_LIMIT];
    size_t pin_count;
    const char *search;                 // keeps the rows in whose names search_finds it
    const char *comms, *dsos, *symbols; // comma-separated lists, as perf's options take
    bool hide_kernel, hide_user;
    double percent_limit;
    const char *sort; // a column's name; NULL for the view's own order
    bool reversed;
    bool callees;                 // the Callers tree runs from callers down, not from callees up
    const uint64_t *toggled_rows; // with `folding`: the ids of rows that the user opened or closed
    size_t toggled_count;
    bool folding;   // for the screen: Callers has only its open rows, Flame no invisible slivers
    bool by_comm;   // a tree that runs from callers down has a top level of thread names
    bool headings;  // add the ROW_HEADING rows
    bool processes; // with headings, a heading for each process above its threads
    bool names_time_unit; // a clock's `unit` is "ns"; JSON was released with null there
    bool for_people;      // the share of samples without names is wanted, even if no row shows code
    bool shares_of_zoom;  // with pins, shares are of the samples that pass, and not of all
};

static inline bool query_has_shares_of_zoom(const struct query *query)
{
    return query->shares_of_zoom && query->pin_count;
}

// Earlier samples, of this run or another, to compare a table's rows with.
struct baseline;

// What one query has worked out and the next can use. Tables keep it alive.
struct query_cache;

// Makes one where there is none, or replaces one that has grown large or old. Call it between
// intervals.
void query_cache_renew(struct query_cache **cache);
void query_cache_release(struct query_cache *cache);
// Asks now for the inlined calls that queries like the earlier ones will want of the interval.
void query_cache_read_ahead(struct query_cache *cache, const struct interval *interval);
// Whether answers to such questions are still to come.
bool query_cache_is_loading(const struct query_cache *cache);

// Asked now and then during a long query, which gives up once it says true.
struct interruption {
    bool (*has_come)(void *context);
    void *context;
    bool came;
};

// It may be NULL. Once this is true, it stays so.
static inline bool interruption_has_come(struct interruption *interruption)
{
    if (interruption && !interruption->came)
        interruption->came = interruption->has_come(interruption->context);
    return interruption && interruption->came;
}

struct query_input {
    const struct window *window;
    const struct history *history;     // for the HISTORY columns, or NULL
    const struct baseline *baseline;   // for `delta_pct`, or NULL
    const struct window *previous;     // compared with where there is no baseline, or NULL
    struct query_cache *cache;         // or NULL
    struct interruption *interruption; // or NULL
    struct saved_tuples *saved;        // that has the query's pins; NULL for the user's
    bool has_ended;                    // no event can be turned on any more
};

// NULL if it was interrupted.
struct table *query_run(const struct query *query, const struct query_input *input);
// Visits the samples of the query's events that pass its pins and filters; `search` is about rows,
// and does not apply. A sample lasts for the call. Gives those events' samples before filters.
uint64_t query_visit(const struct query *query, const struct window *window,
                     void (*visit)(void *context, const struct sample *sample), void *context);
// The same for the branches in those events' branch stacks.
void query_visit_branches(const struct query *query, const struct window *window,
                          void (*visit)(void *context, const struct sample *sample), void *context);

// Whether the name holds the search or matches it as an extended regular expression, in either
// case. So "operator()" and "^(read|write)$" both find what they look like.
bool search_finds(const char *search, const char *name);
// False for plain text, and for what is not a whole or a usable expression.
bool search_is_expression(const char *search);

// Narrows the query to a row of any table, as the selected thread narrows the lower pane.
void query_pin_row(struct query *query, const struct table *table, size_t row);
// Pins a row of the query's own table and moves to the view that shows what is inside it. False
// where there is nothing finer.
bool query_zoom(struct query *query, const struct table *table, size_t row);

// It shares the window's intervals, so it outlives the history.
struct baseline *baseline_create(const struct window *window);
void baseline_free(struct baseline *baseline);
