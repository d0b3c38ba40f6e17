// The Functions view: where the samples fell and, with stacks, what they passed through.
#include "core/views/call_tree.h"
#include "core/views/fields.h"

// A function that only calls others has a row too, unless a zoom has picked out some code.
static struct row *row_of_function(struct result *result, const struct code *code)
{
    struct sample sample = EMPTY_SAMPLE;
    sample.code = code;
    const bool may_add = !(code->flags & FRAME_CUT) &&
                         !(query_pinned_parts(result->query) & PART_CODE) &&
                         filter_passes(result, PART_CODE, &sample);
    return result_row(result, keys_tuple(result, &result->keys, &sample), may_add ? &sample : NULL);
}

// Filters on code choose rows here. They do not shrink a function's total to its own samples,
// unless shares are of what the filters leave, which a total must not exceed.
static void add_totals(struct result *result)
{
    CLEANUP(call_tree_free) struct call_tree tree = {.result = result};
    const unsigned unfiltered = query_has_shares_of_zoom(result->query) ? 0 : PART_CODE;
    call_tree_add(&tree, (struct scan_options){.unfiltered = unfiltered});
    if (is_interrupted(result))
        return;
    call_tree_sum(&tree, true);
    for (size_t i = 0; i < result->resolver->functions.count; i++) {
        const struct code *code = tree.functions[i].representative.code;
        struct row *row = code ? row_of_function(result, code) : NULL;
        if (row)
            row->total = tree.functions[i].total[SIDE_NOW];
    }
}

static void gather(struct result *result)
{
    aggregate_window(result);
    if (with_stacks(result))
        add_totals(result);
    aggregate_comparison(result);
    order_rows(result);
}

// A function that was never sampled itself is known by the stacks that go through it.
static bool only_calls(const struct row *row)
{
    return amount_is_zero(row->sample.amount) && !amount_is_zero(row->total);
}

static bool pin(struct query *query, struct result *result, const struct row *row)
{
    if (only_calls(row))
        return pin_stacks(query, result, row, KEY_CALLS, result_save_row(result, row, NO_INDEX));
    return pin_keys(query, result, row, row->keys);
}

static const struct view *zoom(struct query *query, struct result *result, const struct row *row)
{
    (void)result;
    query->callees |= only_calls(row);
    return only_calls(row) ? &CALLERS_VIEW : &ADDRESSES_VIEW;
}

const struct view FUNCTIONS_VIEW = {
    .name = "functions",
    .title = "Functions",
    .question = "Which functions does the time go to?",
    .hotkey = 'u',
    .keys = {{KEY_DSO, KEY_SYMBOL}},
    .data = VIEW_COLUMNS(SHOW(KEYS_AND_SUMS), SHOW(TOTAL, .when = with_stacks), LATENCY_IN_DATA,
                         SHOW_LAST(SIGNATURE)),
    .screen = VIEW_COLUMNS(SHOW(SELF, .flags = COLUMN_BAR),
                           SHOW(TOTAL, .priority = 1, .when = with_stacks),
                           SHOW(CHANGE, .priority = 3), AMOUNT_ON_SCREEN(4), LATENCY_ON_SCREEN(2),
                           SHOW_KEY(DSO, .priority = 2), SHOW(FUNCTION, .flags = COLUMN_INDENTED)),
    .sort = "percent",
    .gather = gather,
    .pin = pin,
    .zoom = zoom,
};
