// The views of the data that samples touched: Memory, Data and Cachelines, and their insides.
#include "core/query/latency.h"
#include "core/query/peers.h"
#include "core/views/fields.h"

static struct value get_samples_share(const struct cell *cell)
{
    return value_percent(cell->row->sample.amount.samples, cell->result->wholes.all.samples);
}

static struct value get_weight_share(const struct cell *cell)
{
    return value_percent(cell->row->sample.weight, cell->result->wholes.weight);
}

static struct value get_histogram(const struct cell *cell)
{
    const struct latency_summary *latency = latency_of(cell->result, cell->row);
    return latency ? value_series(latency->histogram, LATENCY_BUCKETS) : value_null();
}

static struct value get_hitm(const struct cell *cell)
{
    return value_count(cell->row->details->hitm);
}

static struct value get_loads(const struct cell *cell)
{
    return value_count(cell->row->details->loads);
}

static struct value get_stores(const struct cell *cell)
{
    return value_count(cell->row->details->stores);
}

static struct value get_tlb_misses(const struct cell *cell)
{
    const struct details *details = cell->row->details;
    return details->tlbs_known ? value_count(details->tlb_misses) : value_null();
}

static struct value get_mapping(const struct cell *cell)
{
    return value_text(datum_mapping(cell->row->sample.datum));
}

static struct value get_data_label(const struct cell *cell)
{
    const char *name = datum_name(cell->row->sample.datum);
    return value_text(cell->row->flags & ROW_OTHER ? OTHER_NAME : name ? name : "[unknown]");
}

static struct value get_variable_offset(const struct cell *cell)
{
    const struct datum *datum = cell->row->sample.datum;
    return datum->variable ? value_count(datum->owner_address - datum->variable->start)
                           : value_null();
}

static struct value get_line_offset(const struct cell *cell)
{
    const struct datum *datum = cell->row->sample.datum;
    return datum->flags & ACCESS_HAS_ADDRESS ? value_count(datum->address % CACHE_LINE_SIZE)
                                             : value_null();
}

static struct value get_field(const struct cell *cell)
{
    return value_text(datum_field(cell->row->sample.datum));
}

// The field where DWARF gives one, and otherwise the most that is known.
static struct value get_field_label(const struct cell *cell)
{
    const struct datum *datum = cell->row->sample.datum;
    const char *field = datum_field(datum);
    const struct value offset = get_variable_offset(cell);
    if (field || offset.kind == VALUE_NULL)
        return field ? value_text(field) : get_data_label(cell);
    return value_text(resolver_format(&cell->result->resolver, "%s+0x%llx", datum->variable->name,
                                      (unsigned long long)offset.count));
}

static struct value get_threads(const struct cell *cell)
{
    const struct peers *line = peers_on_line(cell->result, cell->row);
    return line ? value_count(line->threads) : value_null();
}

static struct value get_sharing(const struct cell *cell)
{
    return value_text(peers_sharing(peers_on_line(cell->result, cell->row)));
}

enum { NEED_LINE = NEED_SHARING | FACET_THREAD | FACET_DATUM };

#define MEMORY_FIELD(id, name, title, unit, getter, needs) \
    static const struct field id##_FIELD = {name, title, unit, getter, needs, 0}

MEMORY_FIELD(SAMPLES_SHARE, "samples_pct", "SAMPLES%", UNIT_PERCENT, get_samples_share, 0);
MEMORY_FIELD(WEIGHT_SHARE, "weight_pct", "WEIGHT%", UNIT_PERCENT, get_weight_share, 0);
MEMORY_FIELD(HISTOGRAM, "histogram", "<8..2k+", UNIT_SERIES, get_histogram, NEED_LATENCY);
MEMORY_FIELD(HITM, "hitm", "HITM", UNIT_NUMBER, get_hitm, NEED_MEMORY);
MEMORY_FIELD(LOADS, "loads", "LOADS", UNIT_NUMBER, get_loads, NEED_MEMORY);
MEMORY_FIELD(STORES, "stores", "STORES", UNIT_NUMBER, get_stores, NEED_MEMORY);
MEMORY_FIELD(TLB_MISSES, "tlb_misses", "TLB-MISS", UNIT_NUMBER, get_tlb_misses, NEED_MEMORY);
MEMORY_FIELD(MAPPING, "mapping", "MAPPING", UNIT_NAME, get_mapping, FACET_DATUM);
MEMORY_FIELD(DATA_LABEL, "symbol_daddr", "DATA", UNIT_NAME, get_data_label, FACET_DATUM);
MEMORY_FIELD(VARIABLE_OFFSET, "offset", "OFFSET", UNIT_ID, get_variable_offset, FACET_DATUM);
MEMORY_FIELD(LINE_OFFSET, "offset", "OFFSET", UNIT_ID, get_line_offset, FACET_DATUM);
MEMORY_FIELD(MEMBER, "field", "FIELD", UNIT_NAME, get_field, FACET_DATUM);
MEMORY_FIELD(MEMBER_LABEL, "field", "FIELD", UNIT_NAME, get_field_label, FACET_DATUM);
MEMORY_FIELD(THREADS, "threads", "THREADS", UNIT_NUMBER, get_threads, NEED_LINE);
MEMORY_FIELD(SHARING, "sharing", "SHARING", UNIT_NAME, get_sharing, NEED_LINE);

const struct view_spec MEMORY_VIEW = {
    .events = CHOOSE_MEMORY,
    .keys = {{KEY_OP, KEY_MEM}},
    .data = PLACINGS(FIELD(P50), FIELD(P99), FIELD(HITM), FIELD(TLB_MISSES), FIELD(SAMPLES_SHARE),
                     FIELD(WEIGHT_SHARE)),
    .screen = PLACINGS(KEY(OP), KEY(MEM), FIELD(SAMPLES_SHARE, .flags = COLUMN_BAR),
                       FIELD(WEIGHT_SHARE), FIELD(CHANGE, .priority = 6),
                       FIELD(SAMPLES, .priority = 3), FIELD(P50, .priority = 1),
                       FIELD(P99, .priority = 1), FIELD(HISTOGRAM, .priority = 2),
                       FIELD(HITM, .priority = 4), FIELD(TLB_MISSES, .priority = 5)),
    .sort = "samples_pct",
    .inside = VIEW_FUNCTIONS,
};

#define SHARES_ON_SCREEN                                                                         \
    FIELD(PERCENT, .flags = COLUMN_BAR),                                                         \
        FIELD(WEIGHT_SHARE, .priority = 2, .traits = WITH_WEIGHT), FIELD(CHANGE, .priority = 7), \
        FIELD(SAMPLES, .priority = 3), LATENCY_ON_SCREEN(4)

const struct view_spec DATA_VIEW = {
    .events = CHOOSE_ADDRESSED,
    .keys = {{KEY_PID, KEY_SYMBOL_DADDR}},
    .data = PLACINGS(FIELD(MAPPING), FIELD(HOTTEST), LATENCY_IN_DATA),
    .screen = PLACINGS(SHARES_ON_SCREEN, KEY(PID, .priority = 6), FIELD(MAPPING, .priority = 5),
                       FIELD(DATA_LABEL), FIELD(HOTTEST_LABEL, .priority = 1)),
    .sort = "percent",
    .inside = VIEW_DATA,
};

const struct view_spec OFFSETS_VIEW = {
    .events = CHOOSE_ADDRESSED,
    .keys = {{KEY_DADDR}},
    .data = PLACINGS(KEY(SYMBOL_DADDR), FIELD(VARIABLE_OFFSET), FIELD(MEMBER), FIELD(HOTTEST),
                     LATENCY_IN_DATA),
    .screen =
        PLACINGS(SHARES_ON_SCREEN, KEY(DADDR, .priority = 1), FIELD(VARIABLE_OFFSET, .priority = 5),
                 FIELD(MEMBER_LABEL), FIELD(HOTTEST_LABEL, .priority = 1)),
    .sort = "percent",
    .inside = VIEW_FUNCTIONS,
};

const struct view_spec CACHELINES_VIEW = {
    .events = CHOOSE_MEMORY,
    .keys = {{KEY_LINE_PID, KEY_DCACHELINE}},
    .data = PLACINGS(FIELD(HITM), FIELD(THREADS), FIELD(SHARING), FIELD(LOADS), FIELD(STORES),
                     KEY(SYMBOL_DADDR), FIELD(HOTTEST)),
    .screen = PLACINGS(
        FIELD(HITM), FIELD(LOADS, .priority = 3), FIELD(STORES, .priority = 3),
        FIELD(PERCENT, .priority = 5), FIELD(CHANGE, .priority = 7, .traits = WITH_BASELINE),
        FIELD(THREADS, .priority = 1), FIELD(SHARING), KEY(LINE_PID, .priority = 6),
        KEY(DCACHELINE), FIELD(DATA_LABEL, .priority = 2), FIELD(HOTTEST_LABEL, .priority = 4)),
    .sort = "hitm",
    .inside = VIEW_CACHELINES,
};

const struct view_spec SHARERS_VIEW = {
    .events = CHOOSE_MEMORY,
    .keys = {{KEY_DADDR, KEY_TID, KEY_INSTRUCTION}},
    .data = PLACINGS(FIELD(LINE_OFFSET), FIELD(MEMBER), FIELD(HITM), FIELD(LOADS), FIELD(STORES),
                     FIELD(SHARING), FIELD(LATEST_COMM), KEY(DSO), FIELD(DSO_PATH), KEY(SYMBOL)),
    .screen = PLACINGS(FIELD(HITM), FIELD(LOADS, .priority = 3), FIELD(STORES, .priority = 2),
                       FIELD(P50, .priority = 7), FIELD(SHARING, .priority = 6), FIELD(LINE_OFFSET),
                       FIELD(MEMBER_LABEL, .priority = 1), KEY(TID),
                       FIELD(LATEST_COMM, .priority = 5), KEY(IP), FIELD(PLACE, .priority = 4)),
    .sort = "hitm",
    .inside = VIEW_CUSTOM,
};
