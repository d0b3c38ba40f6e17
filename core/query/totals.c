// Numbering the nodes depth first makes each subtree a range, so a recursive call is one that falls
// within its function's last range. Three plain passes find that numbering, and unlike a walk of
// the tree they never wait for one node to learn where the next is.
#include "core/query/totals.h"

struct subtree {
    struct amount amount;
    uint32_t size;      // its nodes that have samples at or below them
    uint32_t next_free; // the position for its next child
};

struct counter {
    struct totals totals;
    struct places *places;
    const struct interval *interval;
    VECTOR(struct subtree) subtrees;
    VECTOR(uint32_t) depth_first;
    VECTOR(uint64_t) covered_to; // by function
    uint64_t position;           // it runs on through the intervals
};

static void sum_subtrees(struct counter *counter)
{
    struct subtree *subtrees = counter->subtrees.items;
    for (size_t i = counter->interval->nodes.count; i--;) {
        if (i >= LOOK_AHEAD)
            fetch_ahead(subtrees, counter->interval->nodes.items[i - LOOK_AHEAD].key.parent);
        if (!subtrees[i].amount.samples && !subtrees[i].amount.period)
            continue;
        const uint32_t parent = counter->interval->nodes.items[i].key.parent;
        subtrees[i].size++;
        if (parent != NO_INDEX) {
            amount_add(&subtrees[parent].amount, subtrees[i].amount);
            subtrees[parent].size += subtrees[i].size;
        }
    }
}

static void number_nodes(struct counter *counter)
{
    struct subtree *subtrees = counter->subtrees.items;
    uint32_t count = 0;
    for (uint32_t i = 0; i < counter->interval->nodes.count; i++) {
        if (i + LOOK_AHEAD < counter->interval->nodes.count)
            fetch_ahead(subtrees, counter->interval->nodes.items[i + LOOK_AHEAD].key.parent);
        if (!subtrees[i].size)
            continue;
        const uint32_t parent = counter->interval->nodes.items[i].key.parent;
        uint32_t *next_free = parent == NO_INDEX ? &count : &subtrees[parent].next_free;
        counter->depth_first.items[*next_free] = i;
        subtrees[i].next_free = *next_free + 1;
        *next_free += subtrees[i].size;
    }
    counter->depth_first.count = count;
}

static void credit(struct counter *counter, uint32_t function, const struct subtree *subtree)
{
    vector_extend(&counter->covered_to, (size_t)function + 1);
    vector_extend(&counter->totals.of_function, (size_t)function + 1);
    if (counter->position < counter->covered_to.items[function])
        return;
    counter->covered_to.items[function] = counter->position + subtree->size;
    amount_add(&counter->totals.of_function.items[function], subtree->amount);
}

static void finish_interval(struct counter *counter, struct interruption *interruption)
{
    const struct node *nodes = counter->interval->nodes.items;
    const uint32_t *order = counter->depth_first.items;
    if (!is_interrupted(interruption))
        sum_subtrees(counter);
    if (!is_interrupted(interruption))
        number_nodes(counter);
    if (is_interrupted(interruption))
        return;
    for (size_t at = 0; at < counter->depth_first.count; at++, counter->position++) {
        if (at + LOOK_AHEAD < counter->depth_first.count) {
            fetch_ahead(nodes, order[at + LOOK_AHEAD]);
            fetch_ahead(counter->subtrees.items, order[at + LOOK_AHEAD]);
        }
        const struct call_span span = places_calls(counter->places, nodes[order[at]].key.frame);
        for (uint32_t i = span.first; i < span.end; i++)
            credit(counter, places_call(counter->places, i).function,
                   &counter->subtrees.items[order[at]]);
    }
}

static void count_interval(struct counter *counter, struct scan *scan)
{
    const size_t count = scan->interval->nodes.count;
    counter->interval = scan->interval;
    vector_reserve(&counter->depth_first, MAX(count, 1));
    vector_reserve(&counter->subtrees, MAX(count, 1));
    memset(counter->subtrees.items, 0, count * sizeof(struct subtree));
    while (scan_next_entry(scan)) {
        fetch_ahead(counter->subtrees.items, scan_stack_ahead(scan));
        if (scan->stack != NO_INDEX) {
            amount_add(&counter->subtrees.items[scan->stack].amount, scan->sample.amount);
        } else {
            const struct subtree alone = {scan->sample.amount, 0, 0};
            credit(counter, places_add_function(counter->places, EMPTY_SAMPLE.code), &alone);
        }
    }
    finish_interval(counter, scan->plan.interruption);
}

struct totals totals_of_functions(const struct scan_plan *plan)
{
    struct scan_plan own_plan = *plan;
    own_plan.keys = (struct key_list){0};
    own_plan.facets = 0;
    own_plan.by_stack = true;
    own_plan.gaps = NULL;
    struct counter counter = {.places = plan->places};
    struct scan scan;
    scan_begin(&scan, &own_plan);
    while (scan_next_interval(&scan))
        count_interval(&counter, &scan);
    scan_end(&scan);
    vector_free(&counter.subtrees);
    vector_free(&counter.depth_first);
    vector_free(&counter.covered_to);
    return counter.totals;
}
