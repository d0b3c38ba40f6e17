// What passes through each function, counting a stack once however often it recurses.
#pragma once

#include "core/query/forest.h"

struct total {
    struct amount amount;
    bool has_body; // some of it is not inlined
};

struct totals {
    struct total *of_function; // by its number in the namebook; the caller frees them
    size_t count;
};

// The forest has been summed.
struct totals totals_of_functions(const struct forest *forest, struct namebook *book);

static inline struct amount totals_at(const struct totals *totals, uint32_t function)
{
    return function < totals->count ? totals->of_function[function].amount : (struct amount){0, 0};
}
