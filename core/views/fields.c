#include "core/views/fields.h"

#include "core/query/change.h"
#include "core/query/latency.h"
#include "core/query/shares.h"
#include "util/clock.h"

static struct value get_samples(const struct cell *cell)
{
    return value_count(cell->row->sample.amount.samples);
}

const struct field SAMPLES_FIELD = {"samples", "SAMPLES", UNIT_NUMBER, get_samples, 0, 0};
const struct field WAIT_COUNT_FIELD = {"samples", "WAITS", UNIT_NUMBER, get_samples, 0, 0};

static struct value get_period(const struct cell *cell)
{
    return value_count(cell->row->sample.amount.period);
}

const struct field PERIOD_FIELD = {"period", "PERIOD", UNIT_NUMBER, get_period, 0, 0};

static struct value get_seconds(const struct cell *cell)
{
    return value_real(clock_seconds(cell->row->sample.amount.period));
}

const struct field SECONDS_FIELD = {"seconds", "TIME", UNIT_SECONDS, get_seconds, 0, 0};

static struct value get_weight(const struct cell *cell)
{
    const struct result *result = cell->result;
    const bool recorded =
        result->events.choice == CHOOSE_ALL
            ? result->facts->summary.events.items[cell->row->sample.event].info.has_weight
            : result->events.has_weight;
    return recorded ? value_count(cell->row->sample.weight) : value_null();
}

const struct field WEIGHT_FIELD = {"weight", "WEIGHT", UNIT_NUMBER, get_weight, 0, 0};

static struct value share_of_event(const struct cell *cell, struct amount amount)
{
    return value_real(shares_percent(cell->result, cell->row, amount));
}

static struct value get_percent(const struct cell *cell)
{
    return share_of_event(cell, cell->row->sample.amount);
}

const struct field PERCENT_FIELD = {"percent", "SHARE%", UNIT_PERCENT, get_percent, 0, 0};
const struct field SELF_FIELD = {"percent", "SELF%", UNIT_PERCENT, get_percent, 0, 0};

static struct value get_total(const struct cell *cell)
{
    return share_of_event(cell, cell->row->total);
}

const struct field TOTAL_FIELD = {"total_pct", "TOTAL%", UNIT_PERCENT, get_total, NEED_TOTALS, 0};

static struct value get_change(const struct cell *cell)
{
    return value_real(change_in_points(cell->result, cell->row));
}

const struct field CHANGE_FIELD = {"delta_pct", "CHANGE",    UNIT_POINTS,
                                   get_change,  NEED_CHANGE, WITH_COMPARISON};

static struct value get_dso_path(const struct cell *cell)
{
    const struct module *module = cell->row->sample.code->module;
    return value_text(module ? module_path(module) : NULL);
}

const struct field DSO_PATH_FIELD = {"dso_path", "PATH", UNIT_NAME, get_dso_path, FACET_CODE, 0};

static struct value get_function(const struct cell *cell)
{
    return value_text(code_label(&cell->result->resolver, cell->row->sample.code));
}

const struct field FUNCTION_FIELD = {"symbol",     "FUNCTION", UNIT_SYMBOL,
                                     get_function, FACET_CODE, 0};

static struct value get_offset(const struct cell *cell)
{
    const struct code *code = cell->row->sample.code;
    const uint64_t address = code->address + (code->flags & FRAME_CALLER ? 1 : 0);
    return code->symbol ? value_count(address - code->symbol->start) : value_null();
}

const struct field OFFSET_FIELD = {"offset", "OFFSET", UNIT_ID, get_offset, FACET_CODE, 0};

static struct value get_place(const struct cell *cell)
{
    const struct value offset = get_offset(cell);
    if (offset.kind == VALUE_NULL)
        return get_function(cell);
    return value_text(resolver_format(&cell->result->resolver, "%s+0x%llx",
                                      cell->row->sample.code->name,
                                      (unsigned long long)offset.count));
}

const struct field PLACE_FIELD = {"symbol", "FUNCTION", UNIT_SYMBOL, get_place, FACET_CODE, 0};

static struct value get_latest_comm(const struct cell *cell)
{
    if (cell->row->key == ALL_THREADS_ID)
        return value_text("all threads");
    return view_latest_comm(cell->result, cell->row);
}

const struct field LATEST_COMM_FIELD = {
    "comm", "NAME", UNIT_NAME, get_latest_comm, FACET_THREAD | NEED_ROSTER, 0};

static struct value get_hottest(const struct cell *cell)
{
    const struct code *hottest = cell->row->details->hottest;
    return value_text(hottest ? hottest->name : NULL);
}

const struct field HOTTEST_FIELD = {"symbol",    "FUNCTION",   UNIT_SYMBOL,
                                    get_hottest, NEED_HOTTEST, 0};

static struct value get_hottest_label(const struct cell *cell)
{
    const struct details *details = cell->row->details;
    if (!details->hottest_period)
        return value_null();
    return value_text(code_label(&cell->result->resolver, details->hottest));
}

const struct field HOTTEST_LABEL_FIELD = {"symbol",          "FUNCTION",   UNIT_SYMBOL,
                                          get_hottest_label, NEED_HOTTEST, 0};

static struct value get_p50(const struct cell *cell)
{
    const struct latency_summary *latency = latency_of(cell->result, cell->row);
    return latency ? value_count(latency->p50) : value_null();
}

const struct field P50_FIELD = {"p50", "LAT-P50", UNIT_NUMBER, get_p50, NEED_LATENCY, 0};

static struct value get_p99(const struct cell *cell)
{
    const struct latency_summary *latency = latency_of(cell->result, cell->row);
    return latency ? value_count(latency->p99) : value_null();
}

const struct field P99_FIELD = {"p99", "LAT-P99", UNIT_NUMBER, get_p99, NEED_LATENCY, 0};

static struct value get_source(const struct cell *cell)
{
    return value_text(cell->row->details->source);
}

const struct field SOURCE_FIELD = {"source",   "SOURCE",    UNIT_NAME,
                                   get_source, NEED_MEMORY, WITH_MEMORY};
