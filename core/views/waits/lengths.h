// How long single waits took: their spread, and when the longest was.
#pragma once

#include "core/query/query.h"

// Appends as in "<1ms: 2696, <1s: 1". False where the row is not of waits that were timed.
bool wait_lengths_describe(const struct table *table, size_t index, struct buffer *text);

struct longest_wait {
    double seconds;        // 0 where there is none
    uint64_t interval_end; // of the interval in which it was last seen
};

// Searches the whole history for the longest of a row's waits or, where the row is of something
// else, of all waits that are not idle.
struct longest_wait wait_lengths_find_longest(const struct table *table, size_t index,
                                              const struct query_input *input);
