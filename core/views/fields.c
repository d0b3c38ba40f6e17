#include "core/views/fields.h"

#include "util/clock.h"

bool with_stacks(const struct result *result)
{
    return result->events.has_stacks;
}

bool with_weight(const struct result *result)
{
    return result->events.has_weight;
}

bool with_baseline(const struct result *result)
{
    return result->input->baseline;
}

static bool with_comparison(const struct result *result)
{
    return comparison_window(result->input);
}

bool on_cpu(const struct result *result)
{
    return !result->events.is_waiting;
}

bool off_cpu(const struct result *result)
{
    return result->events.is_waiting;
}

static struct value get_samples(const struct cell *cell)
{
    return value_count(cell->row->sample.amount.samples);
}

static struct value get_period(const struct cell *cell)
{
    return value_count(cell->row->sample.amount.period);
}

static struct value get_seconds(const struct cell *cell)
{
    return value_real(clock_seconds(cell->row->sample.amount.period));
}

static struct value get_weight(const struct cell *cell)
{
    const struct result *result = cell->result;
    const bool recorded =
        result->events.choice == CHOOSE_ALL
            ? result->facts->summary.events.items[cell->row->sample.event].info.has_weight
            : result->events.has_weight;
    return recorded ? value_count(cell->row->sample.weight) : value_null();
}

static struct value get_percent(const struct cell *cell)
{
    return value_real(shares_percent(cell->result, cell->row, SIDE_NOW, cell->row->sample.amount));
}

static struct value get_total(const struct cell *cell)
{
    return value_real(shares_percent(cell->result, cell->row, SIDE_NOW, cell->row->total));
}

static struct value get_change(const struct cell *cell)
{
    return value_real(shares_change(cell->result, cell->row));
}

const struct view_field SAMPLES_FIELD = {
    "samples", "SAMPLES", UNIT_NUMBER, .get = get_samples,
    .help = "how many samples the row rests on; few mean a rough share"};
static const struct view_field PERIOD_FIELD = {"period", "PERIOD", UNIT_NUMBER, .get = get_period};
const struct view_field SECONDS_FIELD = {"seconds", "TIME", UNIT_SECONDS, .get = get_seconds,
                                         .help = "the time spent waiting"};
static const struct view_field WEIGHT_FIELD = {"weight", "WEIGHT", UNIT_NUMBER, .get = get_weight};
const struct view_field PERCENT_FIELD = {"percent", "SHARE%", UNIT_PERCENT, .get = get_percent,
                                         .help = "share of the samples"};
const struct view_field SELF_FIELD = {"percent", "SELF%", UNIT_PERCENT, .get = get_percent,
                                      .help = "share of the samples that fell in this code itself"};
const struct view_field TOTAL_FIELD = {"total_pct", "TOTAL%", UNIT_PERCENT, .get = get_total,
                                       .help = "the same, with all that it called"};
const struct view_field CHANGE_FIELD = {
    "delta_pct",
    "CHANGE",
    UNIT_POINTS,
    get_change,
    .needs = NEED_CHANGE,
    .when = with_comparison,
    .help = "points gained since the window before, or the baseline"};

static void add_keys_and_sums(struct result *result, unsigned flags)
{
    for_each_key (key, &result->keys) {
        view_add_column(result, (struct view_column){.key = *key}, flags);
        if (*key == KEY_DSO)
            view_add_columns(result, VIEW_COLUMNS(SHOW(DSO_PATH)), flags);
    }
    view_add_columns(result,
                     VIEW_COLUMNS(SHOW(SAMPLES), SHOW(PERIOD), SHOW(WEIGHT), SHOW(PERCENT),
                                  SHOW(CHANGE, .when = with_baseline)),
                     flags);
}

const struct view_field KEYS_AND_SUMS_FIELD = {.expand = add_keys_and_sums};

static struct value get_dso_path(const struct cell *cell)
{
    const struct module *module = cell->row->sample.code->module;
    return value_text(module ? module_path(module) : NULL);
}

static struct value get_function(const struct cell *cell)
{
    return value_text(result_label(cell->result, cell->row->sample.code));
}

static struct value get_signature(const struct cell *cell)
{
    return value_text(cell->row->sample.code->signature);
}

static struct value get_offset(const struct cell *cell)
{
    const struct code *code = cell->row->sample.code;
    const uint64_t address = code->address + (code->flags & FRAME_CALLER ? 1 : 0);
    return code->symbol ? value_count(address - code->symbol->start) : value_null();
}

static struct value get_place(const struct cell *cell)
{
    const struct value offset = get_offset(cell);
    if (offset.kind == VALUE_NULL)
        return get_function(cell);
    return value_text(resolver_format(cell->result->resolver, "%s+0x%llx", get_function(cell).text,
                                      (unsigned long long)offset.count));
}

static struct value get_latest_comm(const struct cell *cell)
{
    return result_latest_comm(cell->result, cell->row);
}

const struct view_field DSO_PATH_FIELD = {"dso_path", "PATH", UNIT_NAME, get_dso_path,
                                          .needs = PART_CODE};
const struct view_field FUNCTION_FIELD = {"symbol",     "FUNCTION",         UNIT_SYMBOL,
                                          get_function, .needs = PART_CODE, .help = "the function"};
const struct view_field SIGNATURE_FIELD = {"signature", "SIGNATURE", UNIT_SYMBOL, get_signature,
                                           .needs = PART_CODE};
const struct view_field OFFSET_FIELD = {"offset", "OFFSET", UNIT_ID, get_offset,
                                        .needs = PART_CODE};
const struct view_field PLACE_FIELD = {
    "symbol",  "FUNCTION",         UNIT_SYMBOL,
    get_place, .needs = PART_CODE, .help = "the function, and the offset in it"};
const struct view_field LATEST_COMM_FIELD = {"comm",
                                             "NAME",
                                             UNIT_NAME,
                                             get_latest_comm,
                                             .needs = PART_THREAD | NEED_THREADS,
                                             .help = "the thread's name"};

static void add_to_hottest(struct result *result, void *state, const struct sample *sample)
{
    struct hottest *hottest = state;
    if (sample->code != EMPTY_SAMPLE.code &&
        aggregate_largest(result, &hottest->period, sample->code->function,
                          MAX(sample->amount.period, 1)))
        hottest->code = sample->code;
}

static struct value get_hottest(const struct cell *cell)
{
    const struct hottest *hottest = cell->state;
    return value_text(hottest->code ? hottest->code->name : NULL);
}

static struct value get_hottest_label(const struct cell *cell)
{
    const struct hottest *hottest = cell->state;
    return value_text(hottest->code ? code_label(cell->result->resolver, hottest->code) : NULL);
}

const struct row_accumulator HOTTEST_FUNCTION = {sizeof(struct hottest), PART_CODE, add_to_hottest};
const struct view_field HOTTEST_FIELD = {"symbol", "FUNCTION", UNIT_SYMBOL, get_hottest,
                                         .accumulator = &HOTTEST_FUNCTION};
const struct view_field HOTTEST_LABEL_FIELD = {
    "symbol",
    "FUNCTION",
    UNIT_SYMBOL,
    get_hottest_label,
    .accumulator = &HOTTEST_FUNCTION,
    .help = "the function that has most of the row's samples"};

const struct view *zoom_by_keys(struct query *query, struct result *result, const struct row *row)
{
    const struct view *callers = result->events.has_stacks ? &CALLERS_VIEW : NULL;
    if (keys_parts(row->keys) & PART_WAITING)
        return callers;
    if (!(keys_parts(row->keys) & PART_CODE))
        return &FUNCTIONS_VIEW;
    if (!keys_include(row->keys, KEY_IP) && !keys_include(row->keys, KEY_INSTRUCTION))
        return &ADDRESSES_VIEW;
    return result->events.has_data_address && !query_find_pin(query, KEY_DADDR) ? &DATA_VIEW
                                                                                : callers;
}
