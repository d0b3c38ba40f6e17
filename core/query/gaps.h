// Counts the samples whose code has no name, to say how many there are and why.
#pragma once

#include "core/sample.h"

struct gap {
    uint64_t key; // the module's serial
    const struct module *module;
    uint64_t samples;
};

// All zeroes is ready for use.
struct gaps {
    uint64_t samples, unresolved;
    HASHMAP(struct gap) modules;
};

void gaps_count(struct gaps *gaps, const struct code *code, uint64_t samples);
// Adds the diagnosis of each module whose missing names hide a noticeable share, largest first.
void gaps_explain(const struct gaps *gaps, struct notes *notes);
void gaps_free(struct gaps *gaps);
