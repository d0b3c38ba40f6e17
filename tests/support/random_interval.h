// Seeded random intervals, and the sums and rows that merging and folding them must keep.
#pragma once

#include "tests/support/sketch.h"

struct sums {
    uint64_t samples[OFF_CPU + 1], period[OFF_CPU + 1], weight[OFF_CPU + 1], running;
};

void add_sums(struct sums *sums, const struct interval *interval);
void assert_sums(const struct sums *expected, const struct window *window);

// `variety` bounds how many threads, functions and addresses there may be.
void add_random_entry(struct interval *interval, uint64_t *seed, uint64_t variety);
struct interval *random_interval(uint64_t second, uint64_t *seed, int entries, uint64_t variety);

// As table_text gives them.
const char *window_rows(const struct window *window, const struct view *view, const char *columns);
