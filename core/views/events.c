// The Events view, whose rows are counters rather than samples.
#include "core/query/filter.h"
#include "core/query/ratios.h"
#include "core/views/fields.h"
#include "util/buffer.h"
#include "util/clock.h"
#include "util/real.h"

// Rates in the last intervals, with the highest as a full bar.
struct rate_history {
    float points[SERIES_LENGTH];
    size_t length;
};

static const struct row_accumulator RATES = {.size = sizeof(struct rate_history)};

static void trace_rates(struct rate_history *rates, const struct query_input *input, size_t event)
{
    if (!input->history || !history_count(input->history))
        return;
    const size_t end = history_find(input->history, input->window->summary.end) + 1;
    const size_t length = MIN(end, SERIES_LENGTH);
    float peak = NAN;
    for (size_t i = 0; i < length; i++) {
        const struct summary *summary = &history_at(input->history, end - length + i)->summary;
        const bool is_known = event < summary->events.count;
        rates->points[i] = is_known ? (float)event_figures(summary, event).rate : NAN;
        peak = (float)larger_known(peak, rates->points[i]);
    }
    for (size_t i = 0; peak > 0 && i < length; i++)
        rates->points[i] /= peak;
    rates->length = isnan(peak) ? 0 : length;
}

// The rows stay as they are listed, unless the query names a column.
static void gather(struct result *result)
{
    const struct summary *summary = &result->facts->summary;
    size_t listed[EVENT_LIMIT];
    const size_t count = events_listed(summary, listed);
    for (size_t i = 0; i < count; i++) {
        struct sample sample = EMPTY_SAMPLE;
        sample.event = (uint16_t)listed[i];
        if (filter_has_search(result->query) &&
            !filter_finds(result->query, summary->events.items[sample.event].info.name))
            continue;
        vector_push(&result->order, (uint32_t)result->rows.count);
        struct row *row = result_add_row(result, &sample);
        row->flags =
            event_figures(summary, sample.event).state == EVENT_NOT_COUNTED ? ROW_ALERT : 0;
        trace_rates(result_row_state(result, row, &RATES), result->input, sample.event);
    }
    order_by_column(result, result->order.items, result->order.count);
}

static void describe(struct result *result)
{
    struct table_facts *facts = result->facts;
    facts->event = result->query->event;
    facts->samples = facts->summary.samples;
    facts->scope = result->query->pin_count ? "counts are of the whole target" : NULL;
    facts->empty_hint = NULL;
}

static const struct view *zoom(struct query *query, struct result *result, const struct row *row)
{
    query->zoomed_events = CHOOSE_BY_VIEW;
    const struct reading *reading = &result->facts->summary.events.items[row->sample.event];
    return reading->info.has_samples ? &FUNCTIONS_VIEW : NULL;
}

static struct value get_history(const struct cell *cell)
{
    const struct rate_history *rates = cell->state;
    return value_series(rates->points, rates->length);
}

// Null unless the row's event is the part of such a ratio.
static struct value ratio_in(const struct cell *cell, enum ratio_kind kind)
{
    const struct summary *summary = &cell->result->facts->summary;
    const size_t event = cell->row->sample.event;
    struct ratio ratio;
    return ratio_find(summary, kind, event, &ratio) && ratio.part == event
               ? value_real(ratio_counted(summary, &ratio))
               : value_null();
}

static struct value get_ratio(const struct cell *cell)
{
    return ratio_in(cell, cell->argument);
}

static void add_ratios(struct result *result, unsigned flags)
{
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        const struct column *column = &RATIOS[kind].column;
        const struct view_field field = {column->name, column->title, column->unit, get_ratio,
                                         .argument = kind};
        if (ratio_find(&result->facts->summary, kind, 0, &(struct ratio){0}))
            view_add_column(result, (struct view_column){&field, .priority = column->priority},
                            flags);
    }
}

// What follows from the count, in words; or else why there is none.
static struct value get_remark(const struct cell *cell)
{
    const struct summary *summary = &cell->result->facts->summary;
    const struct event_info *info = &summary->events.items[cell->row->sample.event].info;
    const struct event_properties properties = event_properties(info->kind);
    const struct event_figures figures = event_figures(summary, cell->row->sample.event);
    AUTO_BUFFER struct buffer words = {0};
    buffer_add_string(&words, info->estimated ? "estimate" : "");
    if (properties.is_time && !isnan(figures.time_on))
        buffer_format(&words, "%s%.2f %s", words.length ? ", " : "",
                      clock_seconds(figures.scaled.count) / figures.time_on,
                      properties.is_waiting ? "threads waiting" : "CPUs");
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        const struct value ratio = ratio_in(cell, kind);
        if (ratio.kind != VALUE_NULL)
            buffer_format(&words, "%s%.2f%s", words.length ? ", " : "", ratio.real,
                          RATIOS[kind].words);
    }
    return value_text(words.length ? resolver_text(cell->result->resolver, words.bytes)
                                   : figures.reason);
}

enum event_fact {
    STATE,
    REASON,
    SCOPE,
    SAMPLES,
    COUNT,
    SCALED,
    VALUE,
    UNIT,
    UNIT_LABEL,
    ENABLED,
    RUNNING,
    RUNNING_SHARE,
    RATE,
    ESTIMATED,
};

static struct value get_fact(const struct cell *cell)
{
    const struct summary *summary = &cell->result->facts->summary;
    const struct reading *reading = &summary->events.items[cell->row->sample.event];
    const struct event_info *info = &reading->info;
    const struct event_figures figures = event_figures(summary, cell->row->sample.event);
    const char *label = !info->unit && event_properties(info->kind).is_time ? "ns" : info->unit;
    const struct value facts[] = {
        [STATE] = value_text(event_state_name(figures.state)),
        [REASON] = value_text(figures.reason),
        [SCOPE] = value_text(info->system_scope ? "system" : "target"),
        [SAMPLES] = value_count(reading->samples),
        [COUNT] = figures.count,
        [SCALED] = figures.scaled,
        [VALUE] = figures.value,
        [UNIT] = value_text(info->unit),
        [UNIT_LABEL] = value_text(label),
        [ENABLED] = value_real(figures.time_enabled),
        [RUNNING] = value_real(figures.time_running),
        [RUNNING_SHARE] = value_real(figures.running_pct),
        [RATE] = value_real(figures.rate),
        [ESTIMATED] = value_bool(info->estimated),
    };
    return facts[cell->argument];
}

// People read a clock's figures as times, which carry their own unit.
static struct value get_figure(const struct cell *cell)
{
    const struct summary *summary = &cell->result->facts->summary;
    const struct event_info *info = &summary->events.items[cell->row->sample.event].info;
    struct value value = get_fact(cell);
    if (!event_properties(info->kind).is_time)
        return value;
    if (cell->argument == UNIT)
        return value_null();
    if (cell->argument == RATE && value.kind == VALUE_REAL && info->scale > 0)
        value.real /= info->scale;
    value.is_time = true;
    return value;
}

static bool with_time_unit(const struct result *result)
{
    return result->query->names_time_unit;
}

static bool without_time_unit(const struct result *result)
{
    return !with_time_unit(result);
}

static const struct view_field RATIOS_FIELD = {.expand = add_ratios};
static const struct view_field REMARK_FIELD = {
    "remark", "REMARK", UNIT_NAME, .get = get_remark,
    .help = "what follows from the count, or why there is none"};
static const struct view_field HISTORY_FIELD = {
    "history",
    "HISTORY",
    UNIT_SERIES,
    get_history,
    .accumulator = &RATES,
    .help = "the rate in the last intervals, the newest on the right"};

// clang-format off
#define SHOW_FACT(fact, name, title, unit, ...) \
    {.field = &(const struct view_field){name, title, unit, get_fact, .argument = (fact)}, __VA_ARGS__}
#define SHOW_FIGURE(fact, name, title, unit, ...) \
    {.field = &(const struct view_field){name, title, unit, get_figure, .argument = (fact)}, __VA_ARGS__}
// clang-format on

static const struct view_column EVENTS_DATA[] = {
    SHOW_KEY(EVENT),
    SHOW_FACT(STATE, "state", NULL, UNIT_NAME),
    SHOW_FACT(REASON, "reason", NULL, UNIT_NAME),
    SHOW_FACT(SCOPE, "scope", NULL, UNIT_NAME),
    SHOW_FACT(SAMPLES, "samples", NULL, UNIT_NUMBER),
    SHOW_FACT(COUNT, "count", NULL, UNIT_NUMBER),
    SHOW_FACT(SCALED, "scaled", NULL, UNIT_NUMBER),
    SHOW_FACT(VALUE, "value", NULL, UNIT_NUMBER),
    SHOW_FACT(UNIT, "unit", NULL, UNIT_NAME, .when = without_time_unit),
    SHOW_FACT(UNIT_LABEL, "unit", NULL, UNIT_NAME, .when = with_time_unit),
    SHOW_FACT(ENABLED, "time_enabled", NULL, UNIT_SECONDS),
    SHOW_FACT(RUNNING, "time_running", NULL, UNIT_SECONDS),
    SHOW_FACT(RUNNING_SHARE, "running_pct", NULL, UNIT_PERCENT),
    SHOW_FACT(RATE, "rate", NULL, UNIT_RATE),
    SHOW(RATIOS),
    SHOW_FACT(ESTIMATED, "estimated", NULL, UNIT_NAME, .flags = COLUMN_LAST),
    {0},
};

static const struct view_column EVENTS_SCREEN[] = {
    SHOW_KEY(EVENT),
    SHOW_FACT(STATE, "state", "STATE", UNIT_NAME, .priority = 1,
              .help = "on, off, or unavailable on this machine"),
    SHOW_FACT(SCOPE, "scope", "SCOPE", UNIT_NAME, .priority = 5,
              .help = "whether it counts the target or the whole system"),
    SHOW_FACT(SAMPLES, "samples", "SAMPLES", UNIT_NUMBER, .priority = 8,
              .help = "how many samples it took"),
    SHOW_FIGURE(COUNT, "count", "COUNT", UNIT_NUMBER, .priority = 3,
                .help = "what the counter read"),
    SHOW_FACT(ENABLED, "time_enabled", "ENABLED", UNIT_SECONDS, .priority = 7,
              .help = "the time that it was turned on"),
    SHOW_FACT(RUNNING, "time_running", "RUNNING", UNIT_SECONDS, .priority = 7,
              .help = "the time that it had a counter"),
    SHOW_FACT(RUNNING_SHARE, "running_pct", "RUN%", UNIT_PERCENT,
              .help = "under 100, it shared a counter with other events"),
    SHOW_FIGURE(SCALED, "scaled", "SCALED", UNIT_NUMBER, .priority = 1,
                .help = "the count, scaled up for the time without a counter"),
    SHOW_FIGURE(RATE, "rate", "RATE", UNIT_RATE, .help = "the scaled count per second"),
    SHOW_FIGURE(UNIT, "unit", "UNIT", UNIT_NAME, .priority = 4, .help = "what the count is in"),
    SHOW(HISTORY, .priority = 6),
    SHOW(REMARK, .priority = 2),
    {0},
};

const struct view EVENTS_VIEW = {
    .name = "events",
    .title = "Events",
    .question = "How often does each event happen in the whole target?",
    .hotkey = 'E',
    .keys = {{KEY_EVENT}},
    .data = EVENTS_DATA,
    .screen = EVENTS_SCREEN,
    .lists_events = true,
    .gather = gather,
    .describe = describe,
    .zoom = zoom,
};
