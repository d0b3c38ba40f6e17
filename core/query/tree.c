// A row stands for a list of members: forest nodes on the way down, and stacks being followed to
// their callers on the way up. Opening a row deals its members out among its children by function,
// so the cost is that of the nodes under open rows, not that of the whole tree.
#include "core/query/tree.h"

#include "core/query/forest.h"
#include "core/query/order.h"
#include "core/query/totals.h"

static const double OPEN_SHARE = 0.1;       // rows this heavy are open until the user closes them
static const double VISIBLE_SHARE = 0.0002; // of a flame graph's width

// A run of climbers, or forest nodes that are linked from `first` through `next_sibling`.
struct members {
    uint32_t first, count;
};

// A row in the making.
struct branch {
    struct call call;
    struct members members;
    struct amount own, total, before;
    bool has_children;
};

struct tree {
    struct result *result;
    enum tree_shape shape;
    struct forest forest;
    size_t present_nodes; // those after them are the comparison's
    VECTOR(struct branch) branches;
    VECTOR(struct climber) dealt; // those that are being grouped
    uint32_t *branch_of;          // by function: one past its index in `branches`
    bool *is_root;                // by function, where a zoom or a search roots the tree; or NULL
    struct totals totals, totals_before; // for the top rows of TREE_CALLERS
    VECTOR(struct members) members_of;   // by row
    VECTOR(uint32_t) pending;            // rows to list, the next one last
    uint64_t shown_period;
};

static inline struct branch *join(struct tree *tree, uint32_t node, struct amount amount)
{
    const struct call call = tree->forest.nodes.items[node].call;
    if (!tree->branch_of[call.function]) {
        vector_push(&tree->branches, (struct branch){.call = call, .members.first = NO_INDEX});
        tree->branch_of[call.function] = (uint32_t)tree->branches.count;
    }
    struct branch *branch = &tree->branches.items[tree->branch_of[call.function] - 1];
    branch->call.inlined &= call.inlined;
    amount_add(node < tree->present_nodes ? &branch->total : &branch->before, amount);
    return branch;
}

static struct amount own_amount(const struct tree *tree, uint32_t node)
{
    const struct forest_subtree *all = tree->forest.subtrees.items;
    if (node >= tree->present_nodes)
        return (struct amount){0, 0};
    struct amount own = all[node].amount;
    for (uint32_t at = all[node].first_child; at != NO_INDEX; at = all[at].next_sibling) {
        own.samples -= all[at].amount.samples;
        own.period -= all[at].amount.period;
    }
    return own;
}

// It takes over the node's link to its sibling.
static void join_node(struct tree *tree, uint32_t node)
{
    struct forest_subtree *subtree = &tree->forest.subtrees.items[node];
    struct branch *branch = join(tree, node, subtree->amount);
    amount_add(&branch->own, own_amount(tree, node));
    branch->has_children |= subtree->first_child != NO_INDEX && node < tree->present_nodes;
    subtree->next_sibling = branch->members.first;
    branch->members.first = node;
}

static void join_siblings(struct tree *tree, uint32_t first)
{
    for (uint32_t at = first, next; at != NO_INDEX; at = next) {
        next = tree->forest.subtrees.items[at].next_sibling;
        join_node(tree, at);
    }
}

static void deal_to_callees(struct tree *tree, struct members members)
{
    const struct forest_subtree *subtrees = tree->forest.subtrees.items;
    for (uint32_t at = members.first, next; at != NO_INDEX; at = next) {
        next = subtrees[at].next_sibling;
        join_siblings(tree, subtrees[at].first_child);
    }
}

// Neighbours that meet at a node go on as one, so callers that many stacks share are climbed once.
// Until the climbers are grouped, a branch's `first` is its latest in `dealt`.
static void join_climber(struct tree *tree, struct climber climber)
{
    struct branch *branch = join(tree, climber.node, climber.amount);
    struct members *members = &branch->members;
    if (members->count && tree->dealt.items[members->first].node == climber.node) {
        amount_add(&tree->dealt.items[members->first].amount, climber.amount);
        return;
    }
    branch->has_children |= tree->forest.nodes.items[climber.node].parent != NO_INDEX &&
                            climber.node < tree->present_nodes;
    climber.group = (uint32_t)(branch - tree->branches.items);
    *members = (struct members){(uint32_t)tree->dealt.count, members->count + 1};
    vector_push(&tree->dealt, climber);
}

// Rearranges a run of climbers into one run for each branch. Those past the outermost frame drop
// out.
static void group_climbers(struct tree *tree, struct members run)
{
    struct climber *climbers = tree->forest.climbers.items;
    const uint32_t end = run.first + run.count;
    tree->dealt.count = 0;
    vector_reserve(&tree->dealt, run.count);
    for (uint32_t i = run.first; i < end; i++) {
        if (i + LOOK_AHEAD < end)
            fetch_ahead(tree->forest.nodes.items, climbers[i + LOOK_AHEAD].node);
        if (climbers[i].node != NO_INDEX)
            join_climber(tree, climbers[i]);
    }
    uint32_t first = run.first;
    for_each (branch, &tree->branches) {
        const uint32_t count = branch->members.count;
        branch->members = (struct members){first, 0};
        first += count;
    }
    for_each (climber, &tree->dealt) {
        struct members *members = &tree->branches.items[climber->group].members;
        climbers[members->first + members->count++] = *climber;
    }
}

static void deal_to_callers(struct tree *tree, struct members run)
{
    struct climber *climbers = tree->forest.climbers.items;
    for (uint32_t i = run.first; i < run.first + run.count; i++)
        climbers[i].node = tree->forest.nodes.items[climbers[i].node].parent;
    group_climbers(tree, run);
}

// Each stack starts at its innermost function that may be a root.
static void deal_climbers(struct tree *tree)
{
    const struct forest_node *nodes = tree->forest.nodes.items;
    for_each (climber, &tree->forest.climbers) {
        uint32_t start = climber->node;
        while (tree->is_root && start != NO_INDEX && !tree->is_root[nodes[start].call.function])
            start = nodes[start].parent;
        if (start == climber->node && start < tree->present_nodes)
            amount_add(&join(tree, start, (struct amount){0, 0})->own, climber->amount);
        climber->node = start;
    }
    group_climbers(tree, (struct members){0, (uint32_t)tree->forest.climbers.count});
}

// Each stack starts at its outermost function that may be a root.
static void deal_outermost(struct tree *tree)
{
    if (!tree->is_root) {
        join_siblings(tree, tree->forest.first_root);
        return;
    }
    const struct forest_node *nodes = tree->forest.nodes.items;
    AUTO_FREE bool *covered = alloc_zeroed(tree->forest.nodes.count, sizeof *covered);
    for (uint32_t i = 0; i < tree->forest.nodes.count; i++) {
        const bool from_above = nodes[i].parent != NO_INDEX && covered[nodes[i].parent];
        covered[i] = from_above || tree->is_root[nodes[i].call.function];
        if (covered[i] && !from_above)
            join_node(tree, i);
    }
}

uint64_t tree_comm_hash(struct result *result, const struct row *row)
{
    return row->sample.thread == EMPTY_SAMPLE.thread
               ? 0
               : key_hash(KEY_COMM, &result->resolver, &row->sample);
}

static bool is_worth_a_row(const struct tree *tree, const struct branch *branch)
{
    if (tree->shape == TREE_FLAME && tree->result->query->folding)
        return (double)branch->total.period >= VISIBLE_SHARE * (double)tree->shown_period &&
               branch->total.period;
    return branch->total.samples || branch->total.period || tree->result->comparison.is_baseline;
}

static struct row make_row(struct tree *tree, const struct branch *branch, const struct row *parent)
{
    struct result *result = tree->result;
    const struct code *code = result->places.functions.items[branch->call.function];
    struct row row = {.sample = parent->sample, .total = branch->total, .before = branch->before};
    row.sample.code = code;
    row.sample.amount = branch->own;
    if (code->flags & CODE_COMM) {
        struct thread_key thread = {0};
        if (code->name)
            memcpy(thread.comm, code->name, strnlen(code->name, COMM_SIZE));
        row.sample.thread = resolver_copy(&result->resolver, &thread, sizeof thread);
        row.key = tree_comm_hash(result, &row);
    } else {
        const uint64_t comm = tree_comm_hash(result, parent);
        row.key = path_extend(parent->key - comm, code->function) + comm;
    }
    row.flags = (code->flags & FRAME_KERNEL ? ROW_KERNEL : 0U) |
                (code->flags & FRAME_OTHER ? ROW_OTHER : 0U) |
                (branch->call.inlined ? ROW_INLINED : 0U) |
                (branch->has_children ? ROW_HAS_CHILDREN : 0U);
    row.depth = parent->depth + 1;
    return row;
}

// Turns the branches into rows under `parent`, to be listed next.
static void add_rows(struct tree *tree, struct row parent)
{
    struct result *result = tree->result;
    const size_t first = tree->pending.count;
    for_each (branch, &tree->branches) {
        tree->branch_of[branch->call.function] = 0;
        if (!is_worth_a_row(tree, branch))
            continue;
        struct row row = make_row(tree, branch, &parent);
        if (tree->shape == TREE_CALLERS && !row.depth) {
            row.total = totals_at(&tree->totals, branch->call.function);
            row.before = totals_at(&tree->totals_before, branch->call.function);
        }
        if (!order_reaches_limit(result, &row) ||
            hashmap_intern(&result->rows, &row.key) != tree->members_of.count)
            continue;
        result->rows.items[tree->members_of.count] = row;
        vector_push(&tree->pending, (uint32_t)tree->members_of.count);
        vector_push(&tree->members_of, branch->members);
    }
    tree->branches.count = 0;
    const size_t count = tree->pending.count - first;
    if (count < 2)
        return;
    uint32_t *rows = tree->pending.items + first;
    order_sort(result, rows, count);
    for (size_t i = 0; i < count / 2; i++) {
        const uint32_t swapped = rows[i];
        rows[i] = rows[count - 1 - i];
        rows[count - 1 - i] = swapped;
    }
}

static bool is_open(const struct tree *tree, const struct row *row)
{
    const struct query *query = tree->result->query;
    if (tree->shape == TREE_FLAME || !query->folding)
        return true;
    const bool goes_by_self = tree->shape == TREE_CALLERS && !row->depth && !tree->is_root;
    const uint64_t period = goes_by_self ? row->sample.amount.period : row->total.period;
    bool open = (double)period >= OPEN_SHARE * (double)tree->shown_period;
    for (size_t i = 0; i < query->toggled_count; i++)
        open ^= query->toggled_rows[i] == row->key;
    return open;
}

static void list_rows(struct tree *tree)
{
    struct result *result = tree->result;
    for_each (branch, &tree->branches)
        tree->shown_period += branch->total.period;
    add_rows(tree, (struct row){.sample = EMPTY_SAMPLE, .depth = UINT32_MAX});
    for (size_t listed = 0; tree->pending.count; listed++) {
        // The first rows have the most stacks below them.
        if ((listed < 64 || listed % 64 == 0) && is_interrupted(result->input->interruption))
            return;
        const uint32_t index = tree->pending.items[--tree->pending.count];
        vector_push(&result->order, index);
        if (is_open(tree, &result->rows.items[index])) {
            const struct members members = tree->members_of.items[index];
            (tree->forest.upward ? deal_to_callers : deal_to_callees)(tree, members);
            add_rows(tree, result->rows.items[index]);
        }
    }
}

static void grow(struct tree *tree)
{
    struct result *result = tree->result;
    const bool by_comm = result->query->by_comm && tree->shape != TREE_CALLERS;
    struct scan_plan plan = result_plan(result);
    plan.facets = 0;
    plan.search_stacks = tree->shape == TREE_FLAME && filter_has_search(result->query);
    plan.gaps = &result->gaps;
    result->wholes = forest_grow(&tree->forest, &plan, by_comm);
    tree->present_nodes = tree->forest.nodes.count;
    plan.gaps = NULL;
    plan.comparison = &result->comparison;
    if (result->needs & NEED_CHANGE)
        result->wholes_before = forest_grow(&tree->forest, &plan, by_comm);
}

static void choose_roots(struct tree *tree)
{
    const struct query *query = tree->result->query;
    const struct pin *pin = query_find_pin(query, KEY_CALLS);
    const bool searching = filter_has_search(query);
    if (tree->shape == TREE_FLAME || (!pin && !searching))
        return;
    tree->is_root = alloc_zeroed(tree->result->places.functions.count, sizeof *tree->is_root);
    for (size_t i = 0; i < tree->result->places.functions.count; i++) {
        const struct code *code = tree->result->places.functions.items[i];
        tree->is_root[i] =
            code && (searching ? filter_finds_code(query, code) : code->function == pin->hash);
    }
}

static void deal_roots(struct tree *tree)
{
    choose_roots(tree);
    if (tree->forest.upward) {
        deal_climbers(tree);
    } else {
        forest_sum(&tree->forest);
        deal_outermost(tree);
    }
}

static void count_totals(struct tree *tree)
{
    struct scan_plan plan = result_plan(tree->result);
    tree->totals = totals_of_functions(&plan);
    plan.comparison = &tree->result->comparison;
    if (tree->result->needs & NEED_CHANGE)
        tree->totals_before = totals_of_functions(&plan);
}

void tree_build(struct result *result, enum tree_shape shape)
{
    struct tree tree = {.result = result, .shape = shape, .forest.upward = shape == TREE_CALLERS};
    // This comes first, so that the forest can reuse its memory.
    if (shape == TREE_CALLERS)
        count_totals(&tree);
    grow(&tree);
    tree.branch_of = alloc_zeroed(result->places.functions.count, sizeof *tree.branch_of);
    if (!is_interrupted(result->input->interruption))
        deal_roots(&tree);
    list_rows(&tree);
    forest_free(&tree.forest);
    vector_free(&tree.branches);
    vector_free(&tree.dealt);
    vector_free(&tree.members_of);
    vector_free(&tree.pending);
    free(tree.branch_of);
    free(tree.is_root);
    vector_free(&tree.totals.of_function);
    vector_free(&tree.totals_before.of_function);
}
