// The result of a query, which the screen and every exporter read alike. It owns all that it holds.
#pragma once

#include "core/model/interval.h"

struct table;

// How many intervals a history shows.
enum { SERIES_LENGTH = 20 };

enum value_kind {
    VALUE_NULL, // not measured
    VALUE_INTEGER,
    VALUE_COUNT,
    VALUE_REAL,
    VALUE_ADDRESS,
    VALUE_BOOL,
    VALUE_TEXT,   // raw bytes: escape them on the way out
    VALUE_SERIES, // a history, oldest first, or a histogram's buckets; NAN where there is no value
};

struct value {
    enum value_kind kind;
    bool is_stacked; // a series whose points are the parts of one bar
    bool is_time;    // nanoseconds, in a column whose other rows may count other things
    union {
        int64_t integer;
        uint64_t count, address;
        double real;
        bool truth;
        const char *text;
        struct {
            const float *points; // from 0 to 1, the height of the bar
            size_t length;
        } series;
    };
};

// How people read a column. Files hold the plain value.
enum column_unit {
    UNIT_NAME,    // text, aligned left
    UNIT_SYMBOL,  // text that is shortened so that the function's own name stays
    UNIT_ID,      // a number without separators, or an address
    UNIT_NUMBER,  // 4,801
    UNIT_RATE,    // 4.2G/s
    UNIT_RATIO,   // 1.41
    UNIT_PERCENT, // 97.0
    UNIT_POINTS,  // +3.5
    UNIT_SECONDS,
    UNIT_SERIES,
};

enum column_flag {
    COLUMN_IN_DATA = 1,   // JSON and CSV hold it
    COLUMN_ON_SCREEN = 2, // the screen and text output show it
    COLUMN_BAR = 4,       // the view's main share, worth a bar beside it
    COLUMN_INDENTED = 8,  // drawn at its row's depth
    // For a column that is added to a released view: in CSV it follows a snapshot's own cells too.
    COLUMN_LAST = 16,
    COLUMN_KEEPS_END = 32, // text that is too long for the screen loses its start
};

struct column {
    const char *name;  // in JSON and CSV
    const char *title; // on screen
    enum column_unit unit;
    unsigned flags;
    unsigned priority; // a narrow screen drops the highest numbers first; 0 always stays
    const char *help;  // what it means, in a line of the screen's help
};

// How a table's rows are shown.
enum table_shape {
    SHAPE_LIST,
    SHAPE_TREE,    // its rows open and close
    SHAPE_FLAME,   // a flame graph, with a box as wide as each row's `total_pct`
    SHAPE_LISTING, // an annotation: source lines, with their instructions
};

enum row_flag {
    ROW_KERNEL = 1,
    ROW_NEW = 2, // a thread born in the window
    ROW_EXITED = 4,
    ROW_HEADING = 8, // a sum of other rows, as "all threads" or a process; only with query.headings
    ROW_CHANGED = 16, // its change is beyond sampling noise
    ROW_OTHER = 32,
    ROW_INLINED = 64,
    ROW_HAS_CHILDREN = 128,
    ROW_ALERT = 256, // worth the eye: false sharing, or an event that is not counted
};

struct row_info {
    unsigned flags;
    unsigned depth; // in a tree, whose rows come depth first
};

// What an event counted over the window. NAN where it is unknown.
struct event_figures {
    enum event_state state;
    const char *reason;
    struct value count, scaled; // whole numbers, or null
    struct value value;         // `scaled` in the event's unit: still whole where its scale is 1
    double time_on;             // the seconds of the window that `rate` is over
    double rate, time_enabled, time_running, running_pct;
};

struct table_facts {
    const char *view;       // its name; "custom" for -s
    const char *scope;      // the zoom and filters in words, or NULL
    const char *origin;     // where the samples are not simply the event's: what they are; or NULL
    const char *empty_hint; // why there are no rows and what would give some, or NULL
    struct summary summary; // its notes include what the query found, such as missing names
    size_t event;           // the event that the rows are of
    bool mixes_events;      // they are of several, so no one event names them
    uint64_t samples;       // of those events in the window, before any zoom or filter
    double cpu_pct, ipc, unresolved_pct; // of the whole window; NAN where unknown
    // Of the stacks that pass the filters, those that lack their outer frames: their samples, and
    // their share of the period. That is NAN in a view that reads no stacks.
    uint64_t cut_stacks;
    double cut_pct;
    size_t thread_count; // alive at the window's end
    size_t sort_column;  // SIZE_MAX where the rows keep an order of their own
    bool ascending;
    bool has_zoom_pct; // the rows' shares are of a zoom, which is that share of all
    double zoom_pct;
    bool has_unknown_time; // enough of the threads' time to show
    bool names_pending;    // some names were still loading
};

const struct table_facts *table_facts(const struct table *table);
size_t table_column_count(const struct table *table);
const struct column *table_column(const struct table *table, size_t column);
// SIZE_MAX where there is none. A name may come twice: first as files hold it, then for people.
size_t table_find_column(const struct table *table, const char *name);
size_t table_row_count(const struct table *table);
struct row_info table_row(const struct table *table, size_t row);
// An id is exact, and the same for the same keys in any table of the view. It takes memory for
// good, so ask only for that of a row which the user picks out.
uint64_t table_row_id(const struct table *table, size_t row);
bool table_row_has_id(const struct table *table, size_t row, uint64_t id);
// SIZE_MAX where there is none.
size_t table_find_row(const struct table *table, uint64_t id);
struct value table_cell(const struct table *table, size_t row, size_t column);
void table_free(struct table *table);

struct event_figures event_figures(const struct summary *summary, size_t event);
const char *event_state_name(enum event_state state);
// Writes the indices of the events worth listing, at most EVENT_LIMIT, and gives how many. A
// removed event is left out unless it has data, and off-cpu comes last.
size_t events_listed(const struct summary *summary, size_t *order);
