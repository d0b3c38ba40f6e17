#include "core/query/totals.h"

struct totals totals_of_functions(const struct forest *forest, struct namebook *book)
{
    struct call_tree *tree = &book->digests.tree;
    struct totals totals = {0};
    call_tree_find_recursion(tree, book->functions.count);
    totals.count = book->functions.count;
    totals.of_function = alloc_zeroed(totals.count, sizeof *totals.of_function);
    for (size_t i = CALL_ROOT + 1; i < forest->amounts.count; i++) {
        const struct call call = tree->nodes.items[i].call;
        struct total *total = &totals.of_function[call.function];
        if (!call.inlined && !total->has_body)
            total->has_body = !amount_is_zero(forest->amounts.items[i]);
        if (!tree->recurs.items[i])
            amount_add(&total->amount, forest->amounts.items[i]);
    }
    return totals;
}
