// Checks on the counts and notes of pmutop's JSON.
#pragma once

#include "tests/support/process.h"

#include <math.h>

#define assert_within_pct(actual, expected, percent)                                              \
    do {                                                                                          \
        const double actual_ = (double)(actual), expected_ = (double)(expected);                  \
        ck_assert_msg(fabs(actual_ - expected_) <= fabs(expected_) * (percent) / 100,             \
                      "%s is %.6g, not within %g%% of %.6g", #actual, actual_, (double)(percent), \
                      expected_);                                                                 \
    } while (0)

// A figure of an event that must be on.
double event_figure(const json_t *table, const char *event, const char *name);
// The same of the event at that place in the list.
double event_figure_at(const json_t *table, size_t place, const char *name);
// The event was counted all the time.
void assert_not_multiplexed(const json_t *table, const char *event);
const char *notes_of(const json_t *table);
// The sum of a column over the rows that have that text in `key`; over all rows if `key` is NULL.
double sum_where(const json_t *table, const char *column, const char *key, const char *text);
// The same for the rows that have that number in `key`.
double sum_where_number(const json_t *table, const char *column, const char *key, double number);
// The count that `perf stat -x,` printed for an event.
double perf_stat_count(const char *output, const char *event);
// Skips where this user may not watch whole CPUs, as in a container.
void need_system_wide(void);
// Skips where sysfs has no such PMU.
void need_pmu(const char *name);
// The number that a workload printed after the label.
double printed(const char *text, const char *label);
