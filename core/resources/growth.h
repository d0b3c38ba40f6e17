// Follows a spell of growth: a run of readings in which a size has kept rising at much the same
// rate. Memory that is filled once, as at start-up, ends its spell as soon as it levels off.
#pragma once

#include "util/base.h"

struct growth_spell {
    uint64_t size, read_at;
    uint64_t gained, time, steps; // all 0 where none is under way
};

// All zeroes is ready for use.
struct growth {
    struct growth_spell of_readings;
    // Buffers that come and go hide a leak from one reading to the next, but the low points rise.
    struct growth_spell of_minima;
    uint64_t minimum, minimum_since; // of the readings since the last was taken
    uint64_t fell_at;
};

void growth_add(struct growth *growth, uint64_t size, uint64_t now);
// Whether the size rose at the last reading, or its minima keep rising.
bool growth_is_under_way(const struct growth *growth);
// A spell that has had too many steps to be one allocation, or all zeroes.
struct growth_spell growth_sustained(const struct growth *growth);
