#include "core/query/forest.h"

struct under_comm {
    struct node_key key; // a name's node, and the interval's node
    uint32_t planted;
};

struct planter {
    struct forest *forest;
    struct places *places;
    const struct interval *interval;
    VECTOR(struct climber) stacks;          // the interval's, before they are planted
    HASHMAP(struct under_comm) under_comms; // where each name has a tree of its own
    VECTOR(uint32_t) path;
};

static inline uint32_t add_node(struct forest *forest, uint32_t parent, struct call call)
{
    vector_push(&forest->nodes, (struct forest_node){parent, call});
    if (!forest->upward)
        vector_push(&forest->subtrees, (struct forest_subtree){NO_INDEX, NO_INDEX, {0, 0}});
    return (uint32_t)forest->nodes.count - 1;
}

static inline uint32_t plant_frame(struct planter *planter, uint32_t parent, uint32_t frame)
{
    const struct call_span span = places_calls(planter->places, frame);
    for (uint32_t i = span.first; i < span.end; i++)
        parent = add_node(planter->forest, parent, places_call(planter->places, i));
    return parent;
}

static uint32_t *planted_at(struct planter *planter, uint32_t root, uint32_t node)
{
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
        at = plant_frame(planter, at, nodes[node].key.frame);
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

static void plant_by_comm(struct planter *planter, struct scan *scan)
{
    hashmap_clear(&planter->under_comms);
    while (scan_next_entry(scan)) {
        const uint32_t root = plant_comm(planter, scan);
        const uint32_t node = scan->stack == NO_INDEX ? plant_code(planter, root, EMPTY_SAMPLE.code)
                                                      : plant_stack(planter, root, scan->stack);
        add_samples(planter->forest, node, scan->sample.amount);
    }
}

// `planted` marks the nodes that are wanted, and is left with one past the forest's node for each.
static void plant_marked(struct planter *planter, uint32_t *planted)
{
    const struct node *nodes = planter->interval->nodes.items;
    const size_t count = planter->interval->nodes.count;
    for (size_t i = count; i--;) {
        if (i >= LOOK_AHEAD)
            fetch_ahead(planted, nodes[i - LOOK_AHEAD].key.parent);
        if (nodes[i].key.parent != NO_INDEX)
            planted[nodes[i].key.parent] |= planted[i];
    }
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count)
            fetch_ahead(planted, nodes[i + LOOK_AHEAD].key.parent);
        if (!planted[i])
            continue;
        const uint32_t parent = nodes[i].key.parent;
        planted[i] = plant_frame(planter, parent == NO_INDEX ? parent : planted[parent] - 1,
                                 nodes[i].key.frame) +
                     1;
    }
}

// In passes that go straight through the nodes, and never wait for one to learn where the next is.
static void plant_interval(struct planter *planter, struct scan *scan)
{
    AUTO_FREE uint32_t *planted = alloc_zeroed(scan->interval->nodes.count, sizeof *planted);
    planter->stacks.count = 0;
    vector_reserve(&planter->stacks, scan->interval->entries.count);
    while (scan_next_entry(scan)) {
        fetch_ahead(planted, scan_stack_ahead(scan));
        if (scan->stack == NO_INDEX) {
            add_samples(planter->forest, plant_code(planter, NO_INDEX, EMPTY_SAMPLE.code),
                        scan->sample.amount);
            continue;
        }
        planted[scan->stack] = 1;
        vector_push(&planter->stacks, (struct climber){scan->stack, 0, scan->sample.amount});
    }
    if (is_interrupted(scan->plan.interruption))
        return;
    plant_marked(planter, planted);
    const struct climber *stacks = planter->stacks.items;
    for (size_t i = 0; i < planter->stacks.count; i++) {
        if (i + LOOK_AHEAD < planter->stacks.count)
            fetch_ahead(planted, stacks[i + LOOK_AHEAD].node);
        add_samples(planter->forest, planted[stacks[i].node] - 1, stacks[i].amount);
    }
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
    while (scan_next_interval(&scan)) {
        planter.interval = scan.interval;
        (by_comm ? plant_by_comm : plant_interval)(&planter, &scan);
    }
    scan_end(&scan);
    vector_free(&planter.stacks);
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
