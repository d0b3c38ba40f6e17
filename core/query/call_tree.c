#include "core/query/call_tree.h"

#include "core/query/look_ahead.h"

void call_tree_link(struct call_tree *tree)
{
    const uint32_t first = (uint32_t)MAX(tree->links.count, CALL_ROOT + 1);
    vector_extend(&tree->links, tree->nodes.count);
    const struct call_node *nodes = tree->nodes.items;
    struct call_links *links = tree->links.items;
    for (uint32_t i = (uint32_t)tree->nodes.count; i-- > first;) {
        if (i > LOOK_AHEAD)
            fetch_ahead(links, nodes[i - LOOK_AHEAD].parent);
        links[i].next_sibling = links[nodes[i].parent].first_child;
        links[nodes[i].parent].first_child = i;
    }
}

// The root's newest children come first, so the walk ends where it meets nodes that it has seen.
void call_tree_find_recursion(struct call_tree *tree, size_t functions)
{
    const size_t first = MAX(tree->recurs.count, CALL_ROOT + 1);
    call_tree_link(tree);
    vector_extend(&tree->recurs, tree->nodes.count);
    const struct call_node *nodes = tree->nodes.items;
    const struct call_links *links = tree->links.items;
    AUTO_FREE uint32_t *open_calls = alloc_zeroed(functions, sizeof *open_calls);
    for (uint32_t at = links[CALL_ROOT].first_child; at >= first;) {
        tree->recurs.items[at] = open_calls[nodes[at].call.function]++;
        fetch_ahead(nodes, links[at].next_sibling);
        fetch_ahead(links, links[at].next_sibling);
        uint32_t next = links[at].first_child;
        for (; !next && at; at = nodes[at].parent) {
            open_calls[nodes[at].call.function]--;
            next = links[at].next_sibling;
        }
        at = next;
    }
}

void call_tree_free(struct call_tree *tree)
{
    vector_free(&tree->nodes);
    hashmap_free(&tree->paths);
    vector_free(&tree->links);
    vector_free(&tree->recurs);
}
