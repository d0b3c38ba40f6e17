// A row stands for a list of members: the call tree's nodes on the way down, and stacks being
// followed to their callers on the way up. Opening a row deals its members out among its children
// by function, so the cost is that of the nodes under open rows, not that of the whole tree.
#include "core/query/tree.h"

#include "core/query/forest.h"
#include "core/query/order.h"
#include "core/query/totals.h"

static const double OPEN_SHARE = 0.1;       // rows this heavy are open until the user closes them
static const double VISIBLE_SHARE = 0.0002; // of a flame graph's width

// A run of climbers, or nodes that are linked from `first` through `next_member`.
struct members {
    uint32_t first, count;
};

// The samples of the window, and those of the one that it is compared with.
enum side { PRESENT, BEFORE, SIDES };

// A stack's samples on their way from its innermost node to its callers.
struct climber {
    uint32_t node; // the next that it will reach
    uint32_t branch : 31;
    uint32_t is_before : 1;
    struct amount amount;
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
    struct forest forests[SIDES];
    const struct call_node *nodes;
    const struct call_links *links; // on the way down
    uint32_t *next_member;          // by node, on the way down
    VECTOR(struct branch) branches;
    VECTOR(struct climber) climbers, dealt; // the second are those that are being grouped
    uint32_t *branch_of;                    // by function: one past its index in `branches`
    bool *is_root;               // by function, where a zoom or a search roots the tree; or NULL
    struct totals totals[SIDES]; // for the top rows of TREE_CALLERS
    VECTOR(struct members) members_of; // by row
    VECTOR(uint32_t) pending;          // rows to list, the next one last
    uint64_t shown_period;
};

static inline struct branch *join(struct tree *tree, uint32_t node)
{
    const struct call call = tree->nodes[node].call;
    if (!tree->branch_of[call.function]) {
        vector_push(&tree->branches, (struct branch){.call = call});
        tree->branch_of[call.function] = (uint32_t)tree->branches.count;
    }
    struct branch *branch = &tree->branches.items[tree->branch_of[call.function] - 1];
    branch->call.inlined &= call.inlined;
    return branch;
}

// The tree also has the paths of other queries.
static bool has_samples(const struct tree *tree, uint32_t node)
{
    return !amount_is_zero(forest_at(&tree->forests[PRESENT], node)) ||
           !amount_is_zero(forest_at(&tree->forests[BEFORE], node));
}

static void join_node(struct tree *tree, uint32_t node)
{
    const struct amount total = forest_at(&tree->forests[PRESENT], node);
    struct amount below = {0, 0};
    for (uint32_t at = tree->links[node].first_child; at; at = tree->links[at].next_sibling)
        amount_add(&below, forest_at(&tree->forests[PRESENT], at));
    struct branch *branch = join(tree, node);
    amount_add(&branch->total, total);
    amount_add(&branch->before, forest_at(&tree->forests[BEFORE], node));
    amount_add(&branch->own,
               (struct amount){total.samples - below.samples, total.period - below.period});
    branch->has_children |= !amount_is_zero(below);
    tree->next_member[node] = branch->members.first;
    branch->members.first = node;
}

static void join_children(struct tree *tree, uint32_t node)
{
    for (uint32_t at = tree->links[node].first_child; at; at = tree->links[at].next_sibling)
        if (has_samples(tree, at))
            join_node(tree, at);
}

static void deal_to_callees(struct tree *tree, struct members members)
{
    for (uint32_t at = members.first; at; at = tree->next_member[at])
        join_children(tree, at);
}

// Takes a run of climbers one step out, and rearranges it into one run for each branch. Those past
// the outermost frame drop out.
static void group_climbers(struct tree *tree, struct members run)
{
    struct climber *climbers = tree->climbers.items;
    const uint32_t end = run.first + run.count;
    vector_reserve(&tree->dealt, run.count);
    struct climber *dealt = tree->dealt.items;
    size_t count = 0;
    for (uint32_t i = run.first; i < end; i++) {
        if (i + LOOK_AHEAD < end)
            fetch_ahead(tree->nodes, climbers[i + LOOK_AHEAD].node);
        const struct climber *climber = &climbers[i];
        if (climber->node == CALL_ROOT)
            continue;
        struct branch *branch = join(tree, climber->node);
        const uint32_t parent = tree->nodes[climber->node].parent;
        amount_add(climber->is_before ? &branch->before : &branch->total, climber->amount);
        branch->has_children |= parent && !climber->is_before;
        branch->members.count++;
        const uint32_t group = (uint32_t)(branch - tree->branches.items);
        dealt[count++] =
            (struct climber){parent, group & INT32_MAX, climber->is_before, climber->amount};
    }
    uint32_t first = run.first;
    for_each (branch, &tree->branches) {
        const uint32_t size = branch->members.count;
        branch->members = (struct members){first, 0};
        first += size;
    }
    for (size_t i = 0; i < count; i++) {
        struct members *members = &tree->branches.items[dealt[i].branch].members;
        climbers[members->first + members->count++] = dealt[i];
    }
}

static bool may_be_root(const struct tree *tree, uint32_t node)
{
    return !tree->is_root || tree->is_root[tree->nodes[node].call.function];
}

// Each stack starts at its innermost function that may be a root. The forest is not yet summed.
static void add_climbers(struct tree *tree, enum side side)
{
    const struct forest *forest = &tree->forests[side];
    for (uint32_t node = 0; node < forest->amounts.count; node++) {
        const struct amount amount = forest->amounts.items[node];
        if (amount_is_zero(amount))
            continue;
        uint32_t start = node;
        while (start && !may_be_root(tree, start))
            start = tree->nodes[start].parent;
        if (start == node && side == PRESENT)
            amount_add(&join(tree, start)->own, amount);
        vector_push(&tree->climbers, (struct climber){start, 0, side == BEFORE, amount});
    }
}

static void deal_innermost(struct tree *tree, struct namebook *book)
{
    vector_reserve(&tree->climbers, SIDES * book->digests.tree.paths.count);
    for (enum side side = 0; side < SIDES; side++) {
        add_climbers(tree, side);
        forest_sum(&tree->forests[side], &book->digests.tree);
        tree->totals[side] = totals_of_functions(&tree->forests[side], book);
        forest_free(&tree->forests[side]);
    }
    group_climbers(tree, (struct members){0, (uint32_t)tree->climbers.count});
}

// Each stack starts at its outermost function that may be a root.
static void deal_outermost(struct tree *tree, struct call_tree *calls)
{
    const size_t nodes = calls->nodes.count;
    for (enum side side = 0; side < SIDES; side++)
        forest_sum(&tree->forests[side], calls);
    call_tree_link(calls);
    tree->links = calls->links.items;
    tree->next_member = alloc_resize(NULL, nodes, sizeof *tree->next_member);
    if (!tree->is_root) {
        join_children(tree, CALL_ROOT);
        return;
    }
    AUTO_FREE bool *covered = alloc_zeroed(nodes, sizeof *covered);
    for (uint32_t i = CALL_ROOT + 1; i < nodes; i++) {
        if (!has_samples(tree, i))
            continue;
        const bool from_above = covered[tree->nodes[i].parent];
        covered[i] = from_above || may_be_root(tree, i);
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
    return !amount_is_zero(branch->total) || tree->result->comparison.is_baseline;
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
            row.total = totals_at(&tree->totals[PRESENT], branch->call.function);
            row.before = totals_at(&tree->totals[BEFORE], branch->call.function);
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
            (tree->shape == TREE_CALLERS ? group_climbers : deal_to_callees)(tree, members);
            add_rows(tree, result->rows.items[index]);
        }
    }
}

static void grow(struct tree *tree)
{
    struct result *result = tree->result;
    const bool by_comm = result->query->by_comm && tree->shape != TREE_CALLERS;
    struct scan_plan plan = result_plan(result);
    plan.search_stacks = tree->shape == TREE_FLAME && filter_has_search(result->query);
    plan.gaps = &result->gaps;
    result->wholes = forest_grow(&tree->forests[PRESENT], &plan, by_comm);
    plan.gaps = NULL;
    plan.comparison = &result->comparison;
    if (result->needs & NEED_CHANGE)
        result->wholes_before = forest_grow(&tree->forests[BEFORE], &plan, by_comm);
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
    struct namebook *book = tree->result->places.book;
    tree->nodes = book->digests.tree.nodes.items;
    tree->branch_of = alloc_zeroed(tree->result->places.functions.count, sizeof *tree->branch_of);
    choose_roots(tree);
    if (tree->shape == TREE_CALLERS)
        deal_innermost(tree, book);
    else
        deal_outermost(tree, &book->digests.tree);
}

void tree_build(struct result *result, enum tree_shape shape)
{
    struct tree tree = {.result = result, .shape = shape};
    grow(&tree);
    if (!is_interrupted(result->input->interruption))
        deal_roots(&tree);
    list_rows(&tree);
    for (enum side side = 0; side < SIDES; side++) {
        forest_free(&tree.forests[side]);
        free(tree.totals[side].of_function);
    }
    vector_free(&tree.branches);
    vector_free(&tree.climbers);
    vector_free(&tree.dealt);
    vector_free(&tree.members_of);
    vector_free(&tree.pending);
    free(tree.next_member);
    free(tree.branch_of);
    free(tree.is_root);
}
