// What each row of the Threads view did beside being sampled: its times, waits and other events.
#pragma once

#include "core/query/result.h"

// Among a view's columns, it stands for one for each ratio that the events make.
extern const struct field RATIOS_FIELD;

void activity_bind_ratios(struct result *result, unsigned flags);
// Gives every row an activity.
void activity_gather(struct result *result);
// The row that a thread counts towards, or NO_INDEX.
typedef uint32_t activity_finder(struct result *result, void *context,
                                 const struct thread_key *thread);
// Adds each thread's running time in the last intervals to its row's series.
void activity_trace(struct result *result, activity_finder *find, void *context);
// A fresh copy of a row's series, oldest first. It lasts as long as the table.
float *activity_series(struct result *result, const struct row *row);
// For a row that has just been added.
void activity_add_row(struct result *result);
// Sums all but the series.
void activity_add(struct result *result, struct activity *sum, const struct activity *more);

static inline struct activity *activity_of(const struct result *result, const struct row *row)
{
    return &result->activities.items[row - result->rows.items];
}
