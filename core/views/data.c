// The Data view: the variables and mappings that samples touched, and inside one, its offsets.
#include "core/resolve/data.h"
#include "core/views/type_fields.h"

static struct value get_mapping(const struct cell *cell)
{
    return value_text(datum_mapping(cell->row->sample.datum));
}

static const struct view_field MAPPING_FIELD = {
    "mapping",   "MAPPING",           UNIT_NAME,
    get_mapping, .needs = PART_DATUM, .help = "the heap, stack or file that the data is in"};

#define SHARES_ON_SCREEN                                                                        \
    SHOW(PERCENT, .flags = COLUMN_BAR), SHOW(WEIGHT_SHARE, .priority = 2, .when = with_weight), \
        SHOW(CHANGE, .priority = 7), SHOW(SAMPLES, .priority = 3), SHOW(REMOTE, .priority = 2), \
        LATENCY_ON_SCREEN(4)

static const struct view OFFSETS = {
    .events = CHOOSE_ADDRESSED,
    .keys = {{KEY_DADDR}},
    .data = VIEW_COLUMNS(SHOW(KEYS_AND_SUMS), SHOW_KEY(SYMBOL_DADDR), SHOW(VARIABLE_OFFSET),
                         SHOW(MEMBER), SHOW(HOTTEST), LATENCY_IN_DATA, SHOW_LAST(REMOTE),
                         SHOW_LAST(COMMONEST_TYPE)),
    .screen = VIEW_COLUMNS(SHARES_ON_SCREEN, SHOW_KEY(DADDR, .priority = 1),
                           SHOW(VARIABLE_OFFSET, .priority = 5), SHOW(MEMBER_LABEL),
                           SHOW(HOTTEST_LABEL, .priority = 1)),
    .sort = "percent",
    .inside = &FUNCTIONS_VIEW,
};

static const struct view *variant(const struct query *query)
{
    return query_find_pin(query, KEY_SYMBOL_DADDR) ? &OFFSETS : NULL;
}

const struct view DATA_VIEW = {
    .name = "data",
    .title = "Data",
    .question = "Which variables and mappings are touched most?",
    .hotkey = 'D',
    .events = CHOOSE_ADDRESSED,
    .keys = {{KEY_PID, KEY_SYMBOL_DADDR}},
    .data = VIEW_COLUMNS(SHOW(KEYS_AND_SUMS), SHOW(MAPPING), SHOW(HOTTEST), LATENCY_IN_DATA,
                         SHOW_LAST(REMOTE), SHOW_LAST(COMMONEST_TYPE), SHOW_LAST(COMMONEST_FIELD)),
    .screen = VIEW_COLUMNS(
        SHARES_ON_SCREEN, SHOW_KEY(PID, .priority = 6), SHOW(MAPPING, .priority = 5),
        SHOW(DATA_LABEL), SHOW(COMMONEST_LABEL, .priority = 2), SHOW(HOTTEST_LABEL, .priority = 1)),
    .sort = "percent",
    .inside = &DATA_VIEW,
    .variant = variant,
};
