#include "core/query/forest.h"

struct under_comm {
    struct node_key key; // a name's node, and the interval's node
    uint32_t planted;
};

// Finds the forest node of an interval's node, adding its path the first time.
struct planter {
    struct forest *forest;
    struct places *places;
    const struct interval *interval;
    uint32_t *planted; // by the interval's node: one past the forest's; 0 until planted
    HASHMAP(struct under_comm)
    under_comms; // in place of `planted`, where each name has a tree of its own
    VECTOR(uint32_t) path;
};

static inline uint32_t add_node(struct forest *forest, uint32_t parent, struct call call)
{
    vector_push(&forest->nodes, (struct forest_node){parent, call});
    if (!forest->upward)
        vector_push(&forest->subtrees, (struct forest_subtree){NO_INDEX, NO_INDEX, {0, 0}});
    return (uint32_t)forest->nodes.count - 1;
}

static inline uint32_t *planted_at(struct planter *planter, uint32_t root, uint32_t node)
{
    if (root == NO_INDEX)
        return &planter->planted[node];
    const struct node_key key = {root, node};
    return &hashmap_put(&planter->under_comms, &key)->planted;
}

static uint32_t plant_stack(struct planter *planter, uint32_t root, uint32_t node)
{
    const struct node *nodes = planter->interval->nodes.items;
    uint32_t known = 0;
    for (; node != NO_INDEX && !(known = *planted_at(planter, root, node));
         node = nodes[node].key.parent)
        vector_push(&planter->path, node);
    uint32_t at = known ? known - 1 : root;
    while (planter->path.count) {
        node = planter->path.items[--planter->path.count];
        const struct call_span span = places_calls(planter->places, nodes[node].key.frame);
        for (uint32_t i = span.first; i < span.end; i++)
            at = add_node(planter->forest, at, places_call(planter->places, i));
        *planted_at(planter, root, node) = at + 1;
    }
    return at;
}

static uint32_t plant_code(struct planter *planter, uint32_t parent, const struct code *code)
{
    const uint32_t function = places_add_function(planter->places, code);
    return add_node(planter->forest, parent, (struct call){function & INT32_MAX, false});
}

static uint32_t plant_comm(struct planter *planter, const struct scan *scan)
{
    const struct value comm = KEYS[KEY_COMM].read(scan->plan.resolver, &scan->sample);
    const struct code code = {
        .name = comm.kind == VALUE_TEXT ? comm.text : NULL,
        .function = scan->id,
        .flags = CODE_NOWHERE | CODE_COMM,
    };
    const struct node_key key = {NO_INDEX, places_add_function(planter->places, &code)};
    struct under_comm *root = hashmap_put(&planter->under_comms, &key);
    if (!root->planted)
        root->planted = plant_code(planter, NO_INDEX, &code) + 1;
    return root->planted - 1;
}

static void add_samples(struct forest *forest, uint32_t node, struct amount amount)
{
    if (!forest->upward)
        amount_add(&forest->subtrees.items[node].amount, amount);
    else if (amount.samples || amount.period)
        vector_push(&forest->climbers, (struct climber){.node = node, .amount = amount});
}

static void plant_interval(struct planter *planter, struct scan *scan, bool by_comm)
{
    planter->interval = scan->interval;
    planter->planted = alloc_zeroed(by_comm ? 0 : scan->interval->nodes.count, sizeof(uint32_t));
    hashmap_clear(&planter->under_comms);
    while (scan_next_entry(scan)) {
        if (!by_comm)
            fetch_ahead(planter->planted, scan_stack_ahead(scan));
        const uint32_t root = by_comm ? plant_comm(planter, scan) : NO_INDEX;
        const uint32_t node = scan->stack == NO_INDEX ? plant_code(planter, root, EMPTY_SAMPLE.code)
                                                      : plant_stack(planter, root, scan->stack);
        add_samples(planter->forest, node, scan->sample.amount);
    }
    free(planter->planted);
}

static void reserve(struct forest *forest, const struct window *window)
{
    size_t nodes = forest->nodes.count, stacks = forest->climbers.count;
    for_each (interval, &window->intervals) {
        nodes += (*interval)->nodes.count;
        stacks += (*interval)->entries.count;
    }
    nodes += nodes / 4; // for inlined calls
    vector_reserve(&forest->nodes, nodes);
    if (forest->upward)
        vector_reserve(&forest->climbers, stacks);
    else
        vector_reserve(&forest->subtrees, nodes);
}

struct wholes forest_grow(struct forest *forest, const struct scan_plan *plan, bool by_comm)
{
    struct scan_plan own_plan = *plan;
    own_plan.keys = (struct key_list){{by_comm ? KEY_COMM : KEY_NONE}};
    own_plan.by_stack = true;
    struct scan scan;
    scan_begin(&scan, &own_plan);
    struct planter planter = {.forest = forest, .places = plan->places};
    reserve(forest, scan.plan.window);
    while (scan_next_interval(&scan))
        plant_interval(&planter, &scan, by_comm);
    scan_end(&scan);
    vector_free(&planter.path);
    hashmap_free(&planter.under_comms);
    return scan.wholes;
}

void forest_sum(struct forest *forest)
{
    struct forest_subtree *subtrees = forest->subtrees.items;
    forest->first_root = NO_INDEX;
    for (uint32_t i = (uint32_t)forest->nodes.count; i--;) {
        if (i >= LOOK_AHEAD)
            fetch_ahead(subtrees, forest->nodes.items[i - LOOK_AHEAD].parent);
        const uint32_t parent = forest->nodes.items[i].parent;
        uint32_t *first = parent == NO_INDEX ? &forest->first_root : &subtrees[parent].first_child;
        subtrees[i].next_sibling = *first;
        *first = i;
        if (parent != NO_INDEX)
            amount_add(&subtrees[parent].amount, subtrees[i].amount);
    }
}

void forest_free(struct forest *forest)
{
    vector_free(&forest->nodes);
    vector_free(&forest->climbers);
    vector_free(&forest->subtrees);
}
