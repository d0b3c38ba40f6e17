// What passes through each function, counting a stack once however often it recurses.
#pragma once

#include "core/query/forest.h"

struct total {
    struct amount amount;
    bool has_body; // some of it is not inlined
};

struct totals {
    VECTOR(struct total) of_function; // by its number in the namebook
};

// The forest has been summed.
struct totals totals_of_functions(const struct forest *forest, struct namebook *book);

static inline struct amount totals_at(const struct totals *totals, uint32_t function)
{
    return function < totals->of_function.count ? totals->of_function.items[function].amount
                                                : (struct amount){0, 0};
}
