// The samples of a scan, on the nodes of the namebook's call tree.
#pragma once

#include "core/query/scan.h"

// All zeroes is an empty one.
struct forest {
    // By node: its own, and after forest_sum that of all below it too. It may end before the tree.
    VECTOR(struct amount) amounts;
};

// Adds the plan's stacks, and gives its sums. With `by_comm`, each hangs from its thread's name.
struct wholes forest_grow(struct forest *forest, const struct scan_plan *plan, bool by_comm);
void forest_sum(struct forest *forest, const struct call_tree *tree);
void forest_free(struct forest *forest);

static inline struct amount forest_at(const struct forest *forest, uint32_t node)
{
    return node < forest->amounts.count ? forest->amounts.items[node] : (struct amount){0, 0};
}
