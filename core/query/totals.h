// What passes through each function, counting a stack once however often it recurses.
#pragma once

#include "core/query/forest.h"

struct totals {
    VECTOR(struct amount) of_function; // by its number among the plan's places
};

// The forest has been summed.
struct totals totals_of_functions(const struct forest *forest, struct namebook *book);

static inline struct amount totals_at(const struct totals *totals, uint32_t function)
{
    return function < totals->of_function.count ? totals->of_function.items[function]
                                                : (struct amount){0, 0};
}
