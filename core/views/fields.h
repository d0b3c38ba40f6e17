// The columns that several views have.
#pragma once

#include "core/query/view.h"
#include "core/views/views.h"

// Conditions for a column.
bool with_stacks(const struct result *result);
bool with_weight(const struct result *result);
bool with_baseline(const struct result *result);
bool on_cpu(const struct result *result); // the rows are not of waits
bool off_cpu(const struct result *result);

// It stands for what every file begins with: a column for each key, the sums and the share.
extern const struct view_field KEYS_AND_SUMS_FIELD;
extern const struct view_field SAMPLES_FIELD, SECONDS_FIELD;
extern const struct view_field PERCENT_FIELD, SELF_FIELD, TOTAL_FIELD, CHANGE_FIELD;
extern const struct view_field DSO_PATH_FIELD, FUNCTION_FIELD, SIGNATURE_FIELD, OFFSET_FIELD,
    PLACE_FIELD;
extern const struct view_field LATEST_COMM_FIELD, HOTTEST_FIELD, HOTTEST_LABEL_FIELD;

// The state of HOTTEST_FUNCTION: the one with the largest period in a row.
struct hottest {
    const struct code *code; // or NULL
    uint64_t period;
};

extern const struct row_accumulator HOTTEST_FUNCTION;

// A `zoom` hook for rows that any keys may make: on to functions, addresses, data and callers.
const struct view *zoom_by_keys(struct query *query, struct result *result, const struct row *row);

// branches.c

// A table has these only where its rows are of taken branches.
extern const struct view_field TAKEN_FIELD, MISPREDICTED_FIELD, BRANCH_CYCLES_FIELD,
    MEAN_CYCLES_FIELD;

// titles.c

// The second is for people: it is shown only beside a main thread.
extern const struct view_field TITLE_FIELD, MAIN_TITLE_FIELD;
// Titles earn their room where they tell processes apart.
bool with_one_title(const struct result *result);
bool with_many_titles(const struct result *result);

// memory_fields.c

extern const struct view_field P50_FIELD, P99_FIELD, HISTOGRAM_FIELD, WEIGHT_SHARE_FIELD,
    SOURCE_FIELD;
extern const struct view_field WEIGHT_SHARE_IN_DATA_FIELD, TIMED_WEIGHT_FIELD;
extern const struct view_field LOADS_FIELD, STORES_FIELD, HITM_FIELD, TLB_MISSES_FIELD;
extern const struct view_field DATA_LABEL_FIELD, VARIABLE_OFFSET_FIELD;

// Whether the samples cannot say HITM, so that a count of 0 would mean nothing.
bool without_hitm(const struct result *result);

// remote_share.c

// A machine of one NUMA node has no such column.
extern const struct view_field REMOTE_FIELD;
// Counts a row's accesses in a heading that sums it with others.
void remote_share_add(const struct result *result, const struct row *heading,
                      const struct row *row);

// How many samples there are or, for waits, how much time.
#define AMOUNT_ON_SCREEN(rank)                       \
    SHOW(SAMPLES, .priority = rank, .when = on_cpu), \
        SHOW(SECONDS, .priority = rank, .when = off_cpu)
#define LATENCY_IN_DATA SHOW(P50, .when = with_weight), SHOW(P99, .when = with_weight), SHOW(SOURCE)
#define LATENCY_ON_SCREEN(rank)                       \
    SHOW(P50, .priority = rank, .when = with_weight), \
        SHOW(P99, .priority = rank + 1, .when = with_weight), SHOW(SOURCE, .priority = rank)
