// The Branches view: the taken branches in the samples' branch stacks.
#include "core/views/fields.h"

enum branch_end { END_FROM, END_TO };

static bool with_branches(const struct result *result)
{
    return keys_parts(&result->keys) & PART_BRANCH;
}

bool query_is_of_branches(const struct query *query)
{
    struct key_list keys = query->view->keys;
    if (!keys.items[0])
        memcpy(keys.items, query->keys, MIN(query->key_count, QUERY_KEY_LIMIT));
    return keys_parts(&keys) & PART_BRANCH;
}

static void add_to_sums(struct result *result, void *state, const struct sample *sample)
{
    (void)result;
    branch_sums_add(state, &sample->branch->sums);
}

static const struct row_accumulator SUMS = {.size = sizeof(struct branch_sums), .add = add_to_sums};

static struct value get_taken(const struct cell *cell)
{
    const struct branch_sums *sums = cell->state;
    return value_count(sums->taken);
}

static struct value get_mispredicted(const struct cell *cell)
{
    const struct branch_sums *sums = cell->state;
    return sums->judged ? value_count(sums->mispredicted) : value_null();
}

static struct value get_mispredicted_share(const struct cell *cell)
{
    const struct branch_sums *sums = cell->state;
    return value_percent(sums->mispredicted, sums->judged);
}

static struct value get_cycles(const struct cell *cell)
{
    const struct branch_sums *sums = cell->state;
    return sums->timed ? value_count(sums->cycles) : value_null();
}

static struct value get_mean_cycles(const struct cell *cell)
{
    const struct branch_sums *sums = cell->state;
    return sums->timed ? value_real((double)sums->cycles / (double)sums->timed) : value_null();
}

const struct view_field TAKEN_FIELD = {"branches",
                                       "TAKEN",
                                       UNIT_NUMBER,
                                       get_taken,
                                       .accumulator = &SUMS,
                                       .when = with_branches,
                                       .help = "how often it was in the samples' branch stacks"};
const struct view_field MISPREDICTED_FIELD = {"mispredicted",
                                              "MISPRED",
                                              UNIT_NUMBER,
                                              get_mispredicted,
                                              .accumulator = &SUMS,
                                              .when = with_branches,
                                              .help = "how many of those the CPU mispredicted"};
const struct view_field BRANCH_CYCLES_FIELD = {
    "cycles", "CYCLES", UNIT_NUMBER, get_cycles, .accumulator = &SUMS, .when = with_branches};
const struct view_field MEAN_CYCLES_FIELD = {
    "mean_cycles",
    "CYCLES",
    UNIT_RATIO,
    get_mean_cycles,
    .accumulator = &SUMS,
    .when = with_branches,
    .help = "mean cycles since the taken branch before it, if the CPU tells"};
static const struct view_field MISPREDICTED_SHARE_FIELD = {
    "mispredicted_pct",   "MISS%",
    UNIT_PERCENT,         get_mispredicted_share,
    .accumulator = &SUMS, .help = "the same, as a share of the times that it was taken"};

static const struct code *code_of(const struct cell *cell)
{
    return cell->argument == END_TO ? cell->row->sample.branch->to : cell->row->sample.code;
}

static struct value get_symbol(const struct cell *cell)
{
    return value_text(code_of(cell)->name);
}

static struct value get_dso(const struct cell *cell)
{
    const struct code *code = code_of(cell);
    return value_text(code->flags & FRAME_OTHER ? OTHER_NAME : code->dso);
}

static struct value get_offset(const struct cell *cell)
{
    const struct code *code = code_of(cell);
    return code->symbol ? value_count(code->address - code->symbol->start) : value_null();
}

static struct value get_srcline(const struct cell *cell)
{
    return value_text(code_srcline(cell->result->resolver, code_of(cell)));
}

// Code without a name goes by its address, or all of a stripped program's rows would look alike.
static struct value get_place(const struct cell *cell)
{
    const struct code *code = code_of(cell);
    struct resolver *resolver = cell->result->resolver;
    const struct value offset = get_offset(cell);
    if (offset.kind != VALUE_NULL)
        return value_text(resolver_format(resolver, "%s+0x%llx", code_label(resolver, code),
                                          (unsigned long long)offset.count));
    return value_text(code->flags & CODE_NOWHERE
                          ? code_label(resolver, code)
                          : resolver_format(resolver, "0x%llx", (unsigned long long)code->ip));
}

#define END_FIELDS(FIELD, name, unit, get)                                                \
    static const struct view_field FIELD##_FROM_FIELD = {name "_from", "FROM", unit, get, \
                                                         .argument = END_FROM};           \
    static const struct view_field FIELD##_TO_FIELD = {name "_to", "TO", unit, get,       \
                                                       .argument = END_TO};
END_FIELDS(SYMBOL, "symbol", UNIT_SYMBOL, get_symbol)
END_FIELDS(DSO, "dso", UNIT_NAME, get_dso)
END_FIELDS(OFFSET, "offset", UNIT_ID, get_offset)
END_FIELDS(SRCLINE, "srcline", UNIT_NAME, get_srcline)
END_FIELDS(PLACE, "symbol", UNIT_SYMBOL, get_place)

static bool can_fill(const struct event_infos *events)
{
    for_each (info, events)
        if (info->has_branches)
            return true;
    return false;
}

const struct view BRANCHES_VIEW = {
    .name = "branches",
    .title = "Branches",
    .question = "Which branches are taken most, and which are mispredicted?",
    .hotkey = 'J',
    .keys = {{KEY_FROM, KEY_TO}},
    .data = VIEW_COLUMNS(SHOW(KEYS_AND_SUMS), SHOW(SYMBOL_FROM), SHOW(SYMBOL_TO), SHOW(TAKEN),
                         SHOW(MISPREDICTED), SHOW(BRANCH_CYCLES), SHOW(MISPREDICTED_SHARE),
                         SHOW(MEAN_CYCLES), SHOW(DSO_FROM), SHOW(DSO_TO), SHOW(OFFSET_FROM),
                         SHOW(OFFSET_TO), SHOW(SRCLINE_FROM), SHOW(SRCLINE_TO)),
    .screen = VIEW_COLUMNS(
        SHOW(PERCENT, .flags = COLUMN_BAR, .help = "share of the taken branches"),
        SHOW(CHANGE, .priority = 7), SHOW(TAKEN), SHOW(MISPREDICTED),
        SHOW(MISPREDICTED_SHARE, .priority = 2), SHOW(MEAN_CYCLES), SHOW_KEY(DSO, .priority = 5),
        SHOW_KEY(SRCLINE, .priority = 6), SHOW(PLACE_FROM, .help = "the branch instruction"),
        SHOW(PLACE_TO, .help = "its target")),
    .sort = "percent",
    .can_fill = can_fill,
    .inside = &ADDRESSES_VIEW,
};
