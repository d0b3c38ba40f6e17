// What a view is: the events and keys that make its rows, its columns, and a few hooks. The rest of
// this folder serves any view and names none. core/views/ has a file for each.
#pragma once

#include "core/query/result.h"

// Something that a column can show.
struct view_field {
    const char *name, *title;
    enum column_unit unit;
    struct value (*get)(const struct cell *cell);
    unsigned argument;                         // for the cell, where one `get` serves several
    unsigned needs;                            // enum sample_part and enum need
    const struct row_accumulator *accumulator; // whose state the cell has, or NULL
    bool (*when)(const struct result *result); // NULL, or whether the table has the column
    const char *help;                          // what it means; needed where the screen shows it
    // In place of all that: adds any number of columns, with these flags.
    void (*expand)(struct result *result, unsigned flags);
    // NULL, or gives what a reader must know of the column in this table, if anything, as a note.
    const char *(*note)(const struct result *result);
};

// A column as a view lists it: a field, or else a key. A list ends with neither.
struct view_column {
    const struct view_field *field;
    enum key key;
    unsigned priority, flags; // as in struct column
    // Beside the field's own. The columns of a file must not depend on what a window holds.
    bool (*when)(const struct result *result);
    const char *help; // in place of the field's or the key's, where it means more in this view
};

// clang-format off
#define VIEW_COLUMNS(...) ((const struct view_column[]){__VA_ARGS__, {0}})
#define SHOW(name, ...) {.field = &name##_FIELD, __VA_ARGS__}
#define SHOW_LAST(name) SHOW(name, .flags = COLUMN_LAST)
#define SHOW_KEY(name, ...) {.key = KEY_##name, __VA_ARGS__}
// clang-format on

struct view {
    const char *name, *title; // for --view and files, and for its tab
    const char *question;     // that it answers, which opens the screen's help
    char hotkey; // goes to it on the screen. A letter of the title stands out in its tab
    enum event_choice events;
    struct key_list keys;             // if there are none, the query's
    const struct view_column *data;   // for JSON and CSV
    const struct view_column *screen; // for people
    const char *sort;                 // the column of its usual order, or NULL
    enum table_shape shape;           // on the screen
    bool lists_events;                // its rows are events, and not the samples of one
    bool turns_events_on; // on the screen: when it opens, and for the view that a zoom leads to
    size_t state_size;    // of the result's `state`

    // For a zoom.
    const struct view *inside; // where it leads
    bool shows_sharers;        // it lets go of the selected thread, to show all who share the row

    // Each hook may be NULL.
    // Another definition to use for this query, as for the inside of a row; or NULL.
    const struct view *(*variant)(const struct query *query);
    // Whether a run with these events can give it rows, where `events` does not say. If not, it has
    // no tab.
    bool (*can_fill)(const struct event_infos *events);
    // Makes the rows and lists them, in place of aggregate_rows and order_rows.
    void (*gather)(struct result *result);
    // Amends the table's facts, such as its scope and its hint.
    void (*describe)(struct result *result);
    // Narrows a query to a row, in place of pinning the row's keys. False if the pins do not fit.
    bool (*pin)(struct query *query, struct result *result, const struct row *row);
    // In place of `inside`, for the query that has been narrowed. NULL if there is nothing finer.
    const struct view *(*zoom)(struct query *query, struct result *result, const struct row *row);
};

// The field need not last, but its strings must.
void view_add_column(struct result *result, struct view_column column, unsigned flags);
void view_add_columns(struct result *result, const struct view_column *columns, unsigned flags);

// For `pin` hooks. Each replaces any pin on the same key, and says whether there was room.
bool pin_keys(struct query *query, struct result *result, const struct row *row,
              const struct key_list *keys);
// Pins KEY_CALLS or KEY_PATH to a saved tuple of functions, of which the last is the row's.
bool pin_stacks(struct query *query, struct result *result, const struct row *row, enum key key,
                uint32_t functions);
