#include "core/query/totals.h"

struct totals totals_of_functions(const struct forest *forest, struct namebook *book)
{
    struct call_tree *tree = &book->digests.tree;
    struct totals totals = {0};
    call_tree_find_recursion(tree, book->functions.count);
    vector_extend(&totals.of_function, book->functions.count);
    for (size_t i = CALL_ROOT + 1; i < forest->amounts.count; i++)
        if (!tree->recurs.items[i])
            amount_add(&totals.of_function.items[tree->nodes.items[i].call.function],
                       forest->amounts.items[i]);
    return totals;
}
