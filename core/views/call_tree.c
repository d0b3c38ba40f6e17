#include "core/views/call_tree.h"

struct event_totals call_tree_add(struct call_tree *tree, struct scan_options options)
{
    const __auto_type amounts = &tree->amounts[options.side];
    const struct stack_table *calls = &tree->result->cache->call_tree;
    options.by_stack = true;
    struct scan scan;
    scan_begin(&scan, tree->result, options);
    while (scan_next(&scan)) {
        vector_extend(amounts, calls->count);
        __builtin_prefetch(&amounts->items[scan.node_ahead]);
        amount_add(&amounts->items[scan.node], scan.sample.amount);
    }
    scan_end(&scan);
    return scan.totals;
}

static int compare_code(const struct code *a, const struct code *b)
{
    if ((a->flags ^ b->flags) & CODE_INLINED)
        return a->flags & CODE_INLINED ? 1 : -1;
    if (a->module && b->module && a->module != b->module) {
        const int order = strcmp(module_path(a->module), module_path(b->module));
        return order ? order : COMPARE(module_serial(a->module), module_serial(b->module));
    }
    if (a->symbol && b->symbol && a->symbol->start != b->symbol->start)
        return COMPARE(a->symbol->start, b->symbol->start);
    return COMPARE(a->flags, b->flags);
}

void representative_offer(struct representative *chosen, const struct code *code,
                          bool is_sampled_now)
{
    if (!chosen->code || is_sampled_now > chosen->is_sampled_now ||
        (is_sampled_now == chosen->is_sampled_now && compare_code(code, chosen->code) < 0))
        *chosen = (struct representative){code, is_sampled_now};
}

struct symbol_total {
    struct amount all,
        outermost; // of its nodes, and of those whose function does not recurse there
};

// A node comes after its parent, so going backwards finds each one's sum complete.
static void sum_nodes(struct call_tree *tree, enum side side, const bool *recurses,
                      struct symbol_total *symbols)
{
    const struct node *nodes = tree->result->cache->call_tree.items;
    struct amount *amounts = tree->amounts[side].items;
    for (size_t i = tree->amounts[side].count; i-- > CALL_ROOT + 1;) {
        if (i > PREFETCH_DISTANCE)
            __builtin_prefetch(&amounts[nodes[i - PREFETCH_DISTANCE].key.parent]);
        amount_add(&amounts[nodes[i].key.parent], amounts[i]);
        amount_add(&symbols[nodes[i].key.frame].all, amounts[i]);
        if (recurses && !recurses[i])
            amount_add(&symbols[nodes[i].key.frame].outermost, amounts[i]);
    }
}

static void describe_cut_stacks(struct call_tree *tree, const struct symbol_total *symbols)
{
    enum { NOTICEABLE_PCT = 5 };
    struct result *result = tree->result;
    const struct amount all = tree->amounts[SIDE_NOW].items[CALL_ROOT];
    struct amount cut = {0};
    for (size_t i = 0; i < result->resolver->symbols.count; i++)
        if (!amount_is_zero(symbols[i].all) &&
            result->resolver->symbols.items[i].code->flags & FRAME_CUT)
            amount_add(&cut, symbols[i].all);
    if (!all.period)
        return;
    result->facts->cut_stacks = cut.samples;
    result->facts->cut_pct = value_percent(cut.period, all.period).real;
    if (result->facts->cut_pct >= NOTICEABLE_PCT)
        notes_add_text(&result->notes,
                       "the stacks under [cut off] lack their outer frames, so TOTAL% is too low "
                       "for those: they were too deep, or in code that could not be unwound");
}

void call_tree_sum(struct call_tree *tree, bool with_totals)
{
    struct result *result = tree->result;
    const struct resolver *resolver = result->resolver;
    with_totals =
        with_totals && query_cache_find_recursion(result->cache, result->input->interruption);
    tree->functions = alloc_zeroed(resolver->functions.count, sizeof *tree->functions);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        const size_t count = tree->amounts[side].count ? resolver->symbols.count : 0;
        AUTO_FREE struct symbol_total *symbols = alloc_zeroed(count, sizeof *symbols);
        sum_nodes(tree, side, with_totals ? result->cache->recurses.items : NULL, symbols);
        if (side == SIDE_NOW && count && result->events.has_stacks)
            describe_cut_stacks(tree, symbols);
        for (size_t i = 0; i < count; i++) {
            if (amount_is_zero(symbols[i].all))
                continue;
            const struct code *code = resolver->symbols.items[i].code;
            struct function_total *function = &tree->functions[code->function];
            representative_offer(&function->representative, code, side == SIDE_NOW);
            amount_add(&function->total[side], symbols[i].outermost);
            if (code->flags & FRAME_OTHER && result->events.has_stacks)
                notes_add_text(&result->notes,
                               "TOTAL% is partial: it leaves out the calls that are folded "
                               "into " OTHER_NAME ", though the heaviest outer callers are kept");
        }
    }
}

void call_tree_free(struct call_tree *tree)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        vector_free(&tree->amounts[side]);
    free(tree->functions);
}
