// The views of where the samples fell: Functions, Addresses, the trees, and those made with -s.
#include "core/query/tree.h"
#include "core/views/fields.h"

const struct view_spec FUNCTIONS_VIEW = {
    .keys = {{KEY_DSO, KEY_SYMBOL}},
    .data = PLACINGS(FIELD(TOTAL, .traits = WITH_STACKS), LATENCY_IN_DATA),
    .screen = PLACINGS(FIELD(SELF, .flags = COLUMN_BAR),
                       FIELD(TOTAL, .priority = 1, .traits = WITH_STACKS),
                       FIELD(CHANGE, .priority = 3), AMOUNT_ON_SCREEN(4), LATENCY_ON_SCREEN(2),
                       KEY(DSO, .priority = 2), FIELD(FUNCTION, .flags = COLUMN_INDENTED)),
    .sort = "percent",
    .inside = VIEW_ADDRESSES,
};

const struct view_spec ADDRESSES_VIEW = {
    .keys = {{KEY_TID, KEY_INSTRUCTION}},
    .data = PLACINGS(KEY(DSO), FIELD(DSO_PATH), KEY(SYMBOL), FIELD(OFFSET), KEY(SRCLINE),
                     LATENCY_IN_DATA),
    .screen = PLACINGS(FIELD(SELF, .flags = COLUMN_BAR), FIELD(CHANGE, .priority = 7),
                       AMOUNT_ON_SCREEN(5), LATENCY_ON_SCREEN(3), KEY(TID, .priority = 1), KEY(IP),
                       KEY(DSO, .priority = 6), KEY(SRCLINE, .priority = 2), FIELD(PLACE)),
    .sort = "percent",
    .inside = VIEW_CUSTOM,
};

const struct view_spec CUSTOM_VIEW = {
    .screen = PLACINGS(FIELD(PERCENT, .flags = COLUMN_BAR), FIELD(CHANGE, .priority = 2),
                       AMOUNT_ON_SCREEN(1), FIELD(WEIGHT, .priority = 3, .traits = WITH_WEIGHT)),
    .sort = "percent",
    .inside = VIEW_CUSTOM,
};

static struct value get_depth(const struct cell *cell)
{
    return value_count(cell->row->depth);
}

static struct value get_total_samples(const struct cell *cell)
{
    return value_count(cell->row->total.samples);
}

static struct value get_total_period(const struct cell *cell)
{
    return value_count(cell->row->total.period);
}

static struct value get_inlined(const struct cell *cell)
{
    return value_bool(cell->row->flags & ROW_INLINED);
}

static const struct field DEPTH_FIELD = {"depth", "DEPTH", UNIT_NUMBER, get_depth, 0, 0};
static const struct field INLINED_FIELD = {"inlined", "INLINED", UNIT_NAME, get_inlined, 0, 0};
static const struct field TOTAL_SAMPLES_FIELD = {"total_samples",   "SAMPLES", UNIT_NUMBER,
                                                 get_total_samples, 0,         0};
static const struct field TOTAL_PERIOD_FIELD = {"total_period",   "TOTAL", UNIT_NUMBER,
                                                get_total_period, 0,       0};

static const struct placing TREE_DATA[] = {
    FIELD(DEPTH), FIELD(TOTAL), FIELD(TOTAL_SAMPLES), FIELD(TOTAL_PERIOD), FIELD(INLINED), {0},
};

static const struct placing TREE_SCREEN[] = {
    FIELD(TOTAL, .flags = COLUMN_BAR),
    FIELD(SELF),
    FIELD(CHANGE, .priority = 3, .traits = WITH_BASELINE),
    FIELD(TOTAL_SAMPLES, .priority = 2, .traits = WITH_ON_CPU),
    KEY(DSO, .priority = 1),
    FIELD(FUNCTION, .flags = COLUMN_INDENTED),
    {0},
};

static void gather_callers(struct result *result)
{
    tree_build(result, TREE_CALLERS);
}

static void gather_callees(struct result *result)
{
    tree_build(result, TREE_CALLEES);
}

static void gather_flame(struct result *result)
{
    tree_build(result, TREE_FLAME);
}

#define TREE_VIEW(gatherer, sort_column, view)                                     \
    {                                                                              \
        .keys = {{KEY_DSO, KEY_SYMBOL}}, .data = TREE_DATA, .screen = TREE_SCREEN, \
        .sort = sort_column, .inside = view, .gather = gatherer, .is_tree = true   \
    }

const struct view_spec CALLERS_VIEW = TREE_VIEW(gather_callers, "percent", VIEW_CALLERS);
const struct view_spec CALLEES_VIEW = TREE_VIEW(gather_callees, "total_pct", VIEW_CALLERS);
const struct view_spec FLAME_VIEW = TREE_VIEW(gather_flame, "symbol", VIEW_FLAME);
