#include "core/query/forest.h"

// What is known of one of the interval's nodes.
struct seedling {
    uint64_t path;  // the hash of the calls down to it; 0 until it is wanted
    uint32_t node;  // in the tree, where it has been added
    uint32_t under; // one past the root that it was added under; 0 if it has not been
};

// An entry that waits for its path to be found.
struct stray {
    uint32_t stack, root;
    uint32_t *planted;
    struct amount amount;
};

struct planter {
    struct forest *forest;
    struct places *places;
    struct call_tree *tree;
    const struct interval *interval;
    struct digest *digest;
    VECTOR(struct seedling) seedlings; // by node; empty until one is wanted
    VECTOR(uint32_t) trail;
    HASHMAP(struct call_path) comms; // the roots, where each name has a tree of its own
    struct stray strays[HASHMAP_BATCH];
    uint64_t stray_paths[HASHMAP_BATCH];
    size_t stray_count;
};

static inline struct call_span calls_of(struct planter *planter, uint32_t node)
{
    const uint32_t frame = planter->interval->nodes.items[node].key.frame;
    struct call_span *span = &planter->digest->called.items[frame];
    if (!span->end)
        *span = places_calls(planter->places, frame);
    return *span;
}

static uint64_t extend_path(uint64_t path, struct call call)
{
    return path_extend(path, (uint64_t)call.function << 1 | call.inlined) | 1;
}

static struct call call_of_code(struct planter *planter, const struct code *code)
{
    return (struct call){places_add_function(planter->places, code) & INT32_MAX, false};
}

static uint64_t path_of(struct planter *planter, uint32_t node)
{
    planter->digest->has_bare_entry |= node == NO_INDEX;
    if (node == NO_INDEX)
        return extend_path(0, call_of_code(planter, EMPTY_SAMPLE.code));
    const struct node *nodes = planter->interval->nodes.items;
    vector_extend(&planter->seedlings, planter->interval->nodes.count);
    struct seedling *seedlings = planter->seedlings.items;
    for (; node != NO_INDEX && !seedlings[node].path; node = nodes[node].key.parent)
        vector_push(&planter->trail, node);
    uint64_t path = node == NO_INDEX ? 0 : seedlings[node].path;
    while (planter->trail.count) {
        node = planter->trail.items[--planter->trail.count];
        const struct call_span span = calls_of(planter, node);
        for (uint32_t i = span.first; i < span.end; i++)
            path = extend_path(path, places_call(planter->places, i));
        seedlings[node].path = path;
    }
    return path;
}

static uint32_t add_path(struct planter *planter, uint32_t root, uint32_t node)
{
    if (node == NO_INDEX)
        return call_tree_add(planter->tree, root, call_of_code(planter, EMPTY_SAMPLE.code));
    const struct node *nodes = planter->interval->nodes.items;
    struct seedling *seedlings = planter->seedlings.items;
    for (; node != NO_INDEX && seedlings[node].under != root + 1; node = nodes[node].key.parent)
        vector_push(&planter->trail, node);
    uint32_t at = node == NO_INDEX ? root : seedlings[node].node;
    while (planter->trail.count) {
        node = planter->trail.items[--planter->trail.count];
        const struct call_span span = calls_of(planter, node);
        for (uint32_t i = span.first; i < span.end; i++)
            at = call_tree_add(planter->tree, at, places_call(planter->places, i));
        seedlings[node].node = at;
        seedlings[node].under = root + 1;
    }
    return at;
}

static void settle_strays(struct planter *planter)
{
    const size_t count = planter->stray_count;
    uint32_t nodes[HASHMAP_BATCH];
    hashmap_fetch(&planter->tree->paths, planter->stray_paths, count);
    for (size_t i = 0; i < count; i++) {
        struct call_path *path = hashmap_put(&planter->tree->paths, &planter->stray_paths[i]);
        if (path->innermost)
            fetch_ahead(planter->forest->amounts.items, path->innermost);
        else
            path->innermost = add_path(planter, planter->strays[i].root, planter->strays[i].stack);
        nodes[i] = path->innermost;
    }
    vector_extend(&planter->forest->amounts, planter->tree->nodes.count);
    for (size_t i = 0; i < count; i++) {
        amount_add(&planter->forest->amounts.items[nodes[i]], planter->strays[i].amount);
        if (planter->strays[i].planted)
            *planter->strays[i].planted = nodes[i];
    }
    planter->stray_count = 0;
}

static void add_stray(struct planter *planter, const struct scan *scan, uint32_t root,
                      uint32_t *planted)
{
    // A stack's own nodes mostly follow the last stack's, and the first of them hangs anywhere.
    const size_t soon = (size_t)scan_stack_ahead(scan) + 1;
    if (soon < planter->seedlings.count) {
        fetch_ahead(planter->seedlings.items, (uint32_t)soon);
        fetch_ahead(planter->seedlings.items, planter->interval->nodes.items[soon].key.parent);
    }
    planter->stray_paths[planter->stray_count] = path_of(planter, scan->stack) + root;
    planter->strays[planter->stray_count++] =
        (struct stray){scan->stack, root, planted, scan->sample.amount};
    if (planter->stray_count == HASHMAP_BATCH)
        settle_strays(planter);
}

static uint32_t root_of_comm(struct planter *planter, const struct scan *scan)
{
    struct call_path *root = hashmap_put(&planter->comms, &scan->id);
    if (root->innermost)
        return root->innermost;
    const struct value comm = KEYS[KEY_COMM].read(scan->plan.resolver, &scan->sample);
    const struct code code = {
        .name = comm.kind == VALUE_TEXT ? comm.text : NULL,
        .function = scan->id,
        .flags = CODE_NOWHERE | CODE_COMM,
    };
    return root->innermost = call_tree_add(planter->tree, CALL_ROOT, call_of_code(planter, &code));
}

static bool has_same_calls(const struct places *places, struct call_span a, struct call_span b)
{
    if (a.end - a.first != b.end - b.first)
        return false;
    for (; a.first != b.first && a.first < a.end; a.first++, b.first++) {
        const struct call one = places_call(places, a.first), other = places_call(places, b.first);
        if (one.function != other.function || one.inlined != other.inlined)
            return false;
    }
    return true;
}

// Names can come late, or change. This also makes the planted functions known to the query.
static bool has_same_names(struct places *places, const struct digest *digest)
{
    for (uint32_t frame = 0; frame < digest->called.count; frame++) {
        const struct call_span planted = digest->called.items[frame];
        if (planted.end && !has_same_calls(places, planted, places_calls(places, frame)))
            return false;
    }
    return true;
}

static void enter_interval(struct planter *planter, const struct interval *interval)
{
    struct digest *digest = digests_find(&planter->places->book->digests, interval);
    if (!has_same_names(planter->places, digest))
        digest_uproot(digest);
    if (digest->has_bare_entry) // it has no frame to make its function known
        places_add_function(planter->places, EMPTY_SAMPLE.code);
    vector_extend(&digest->planted, interval->entries.count);
    vector_extend(&digest->called, interval->frames.count);
    planter->interval = interval;
    planter->digest = digest;
    planter->seedlings.count = 0;
}

static void plant_entries(struct planter *planter, struct scan *scan)
{
    uint32_t *planted = planter->digest->planted.items;
    const size_t count = planter->digest->planted.count;
    while (scan_next_entry(scan)) {
        const size_t entry = scan_entry_index(scan);
        struct amount *amounts = planter->forest->amounts.items;
        if (entry + LOOK_AHEAD < count)
            fetch_ahead(amounts, planted[entry + LOOK_AHEAD]);
        if (planted[entry])
            amount_add(&amounts[planted[entry]], scan->sample.amount);
        else
            add_stray(planter, scan, CALL_ROOT, &planted[entry]);
    }
}

static void plant_by_comm(struct planter *planter, struct scan *scan)
{
    while (scan_next_entry(scan))
        add_stray(planter, scan, root_of_comm(planter, scan), NULL);
}

// Room that is not used is never touched, while growing by steps would copy the tables.
static void reserve(struct planter *planter, const struct window *window)
{
    struct call_tree *tree = planter->tree;
    size_t nodes = 0, stacks = 0;
    for_each (interval, &window->intervals) {
        nodes += (*interval)->nodes.count;
        stacks = MAX(stacks, (*interval)->entries.count);
    }
    nodes += nodes / 4; // for inlined calls
    vector_reserve(&tree->nodes, nodes);
    if (!tree->nodes.count) {
        hashmap_reserve(&tree->paths, stacks);
        call_tree_add(tree, NO_INDEX, (struct call){0, false});
    }
    vector_reserve(&planter->forest->amounts, tree->nodes.count + nodes);
    vector_extend(&planter->forest->amounts, tree->nodes.count);
}

struct wholes forest_grow(struct forest *forest, const struct scan_plan *plan, bool by_comm)
{
    struct scan_plan own_plan = *plan;
    own_plan.keys = (struct key_list){{by_comm ? KEY_COMM : KEY_NONE}};
    own_plan.facets = 0;
    own_plan.by_stack = true;
    struct scan scan;
    scan_begin(&scan, &own_plan);
    struct planter planter = {forest, plan->places, .tree = &plan->places->book->digests.tree};
    reserve(&planter, scan.plan.window);
    while (scan_next_interval(&scan)) {
        enter_interval(&planter, scan.interval);
        (by_comm ? plant_by_comm : plant_entries)(&planter, &scan);
        settle_strays(&planter);
    }
    scan_end(&scan);
    vector_free(&planter.seedlings);
    vector_free(&planter.trail);
    hashmap_free(&planter.comms);
    return scan.wholes;
}

void forest_sum(struct forest *forest, const struct call_tree *tree)
{
    struct amount *amounts = forest->amounts.items;
    const struct call_node *nodes = tree->nodes.items;
    for (size_t i = forest->amounts.count; i-- > CALL_ROOT + 1;) {
        if (i > LOOK_AHEAD)
            fetch_ahead(amounts, nodes[i - LOOK_AHEAD].parent);
        amount_add(&amounts[nodes[i].parent], amounts[i]);
    }
}

void forest_free(struct forest *forest)
{
    vector_free(&forest->amounts);
}
