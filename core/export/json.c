// One JSON object on one line.
#include "core/export/json.h"

#include "core/export/number.h"
#include "core/export/resource_figures.h"
#include "core/export/tables.h"
#include "util/text.h"

#include <inttypes.h>

enum { SCHEMA = 1 };

// The controls, and the block that holds the line separators and direction changes.
static bool needs_escape(uint32_t c)
{
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2000 && c < 0x2070);
}

// Any valid character survives a round trip, yet none that a terminal acts on is written raw. A
// byte that is not UTF-8 becomes the text \xNN, so that different names stay different.
static void add_string(struct buffer *out, const char *text)
{
    if (!text) {
        buffer_add_string(out, "null");
        return;
    }
    buffer_add_char(out, '"');
    const char *plain = text;
    while (*text) {
        uint32_t character;
        const size_t length = text_decode(text, &character);
        const bool is_special = character == '"' || character == '\\';
        if (length && !is_special && !needs_escape(character)) {
            text += length;
            continue;
        }
        buffer_add(out, plain, (size_t)(text - plain));
        if (!length)
            buffer_format(out, "\\\\x%02x", (uint8_t)*text);
        else if (is_special)
            buffer_format(out, "\\%c", *text);
        else
            buffer_format(out, "\\u%04x", character);
        plain = text += MAX(length, 1);
    }
    buffer_add(out, plain, (size_t)(text - plain));
    buffer_add_char(out, '"');
}

// Starts the next element of whichever array or object is open.
static void add_separator(struct buffer *out)
{
    const int last = out->length ? out->bytes[out->length - 1] : 0;
    if (last != '{' && last != '[')
        buffer_add(out, ", ", 2);
}

static void add_key(struct buffer *out, const char *key)
{
    add_separator(out);
    add_string(out, key);
    buffer_add(out, ": ", 2);
}

static void add_number(struct buffer *out, struct value value, enum column_unit unit)
{
    if (!number_add(out, value, unit))
        buffer_add_string(out, "null");
}

static void add_member(struct buffer *out, const char *key, struct value value,
                       enum column_unit unit)
{
    add_key(out, key);
    if (value.kind == VALUE_TEXT) {
        add_string(out, value.text);
    } else if (value.kind == VALUE_ADDRESS) {
        buffer_format(out, "\"0x%" PRIx64 "\"", value.address);
    } else if (value.kind == VALUE_SERIES) {
        buffer_add_char(out, '[');
        for (size_t i = 0; i < value.series.length; i++) {
            add_separator(out);
            add_number(out, value_real(value.series.points[i]), UNIT_RATIO);
        }
        buffer_add_char(out, ']');
    } else {
        add_number(out, value, unit);
    }
}

static void add_text_member(struct buffer *out, const char *key, const char *text)
{
    add_key(out, key);
    add_string(out, text);
}

static void add_times(struct buffer *out, const struct run *run, const struct summary *summary)
{
    add_key(out, "start");
    number_add_seconds(out, summary->start);
    add_key(out, "end");
    number_add_seconds(out, summary->end);
    AUTO_BUFFER struct buffer time = {0};
    add_text_member(out, "time", number_add_time(&time, run, summary->end) ? time.bytes : NULL);
}

static void add_target(struct buffer *out, const struct run *run, bool exited)
{
    buffer_add_string(out, ", \"target\": {\"pids\": [");
    for_each (pid, &run->pids) {
        add_separator(out);
        add_number(out, value_integer(*pid), UNIT_ID);
    }
    buffer_add_char(out, ']');
    add_text_member(out, "command", run->command);
    add_member(out, "exited", value_bool(exited), UNIT_NAME);
    buffer_add_char(out, '}');
}

// 0 stands for unknown.
static void add_positive_member(struct buffer *out, const char *key, uint64_t count)
{
    add_member(out, key, count ? value_count(count) : (struct value){.kind = VALUE_NULL},
               UNIT_NUMBER);
}

void json_add_text(struct buffer *out, const char *key, const char *text)
{
    add_text_member(out, key, text);
}

void json_add_host(struct buffer *out, const struct host *host)
{
    add_key(out, "host");
    buffer_add_char(out, '{');
    add_text_member(out, "name", host->name);
    add_text_member(out, "kernel", host->kernel);
    add_text_member(out, "cpu", host->cpu);
    add_positive_member(out, "cpus", host->cpus);
    add_text_member(out, "version", host->version);
    buffer_add_char(out, '}');
}

static void add_event(struct buffer *out, const struct summary *summary, size_t event)
{
    const struct reading *reading = &summary->events.items[event];
    const struct event_figures figures = event_figures(summary, event);
    add_separator(out);
    buffer_add_char(out, '{');
    add_text_member(out, "event", reading->info.name);
    add_text_member(out, "state", event_state_name(figures.state));
    add_text_member(out, "reason", figures.reason);
    add_text_member(out, "scope", reading->info.system_scope ? "system" : "target");
    add_member(out, "samples", value_count(reading->samples), UNIT_NUMBER);
    add_member(out, "count", figures.count, UNIT_NUMBER);
    add_member(out, "scaled", figures.scaled, UNIT_NUMBER);
    add_member(out, "value", figures.value, UNIT_NUMBER);
    add_text_member(out, "unit", reading->info.unit);
    add_member(out, "time_enabled", value_real(figures.time_enabled), UNIT_SECONDS);
    add_member(out, "time_running", value_real(figures.time_running), UNIT_SECONDS);
    add_member(out, "running_pct", value_real(figures.running_pct), UNIT_PERCENT);
    add_member(out, "estimated", value_bool(reading->info.estimated), UNIT_NAME);
    add_positive_member(out, "sample_freq", reading->info.sample_freq);
    add_positive_member(out, "sample_period", reading->info.sample_period);
    buffer_add_char(out, '}');
}

static void add_summary(struct buffer *out, const struct summary *summary)
{
    add_member(out, "samples", value_count(summary->samples), UNIT_NUMBER);
    add_member(out, "lost", value_count(summary->lost), UNIT_NUMBER);
    add_member(out, "throttled", value_count(summary->throttled), UNIT_NUMBER);
    buffer_add_string(out, ", \"notes\": [");
    for_each (note, &summary->notes) {
        add_separator(out);
        add_string(out, note->text);
    }
    buffer_add_string(out, "], \"events\": [");
    struct event_order order;
    order.count = events_listed(summary, order.items);
    for_each (event, &order)
        add_event(out, summary, *event);
    buffer_add_char(out, ']');
}

static void add_resources(struct buffer *out, const struct resources *resources)
{
    struct resource_figure figures[RESOURCE_FIGURE_COUNT];
    resource_figures(resources, figures);
    buffer_add_string(out, ", \"resources\": {");
    for (size_t i = 0; i < RESOURCE_FIGURE_COUNT; i++)
        add_member(out, figures[i].name, figures[i].value, figures[i].unit);
    buffer_add_char(out, '}');
}

static void add_findings(struct buffer *out, const struct findings *findings)
{
    add_key(out, "findings");
    buffer_add_string(out, findings->are_judged ? "[" : "null");
    for_each (finding, findings) {
        add_separator(out);
        buffer_add_char(out, '{');
        add_text_member(out, "kind", finding_kind_name(finding->kind));
        add_text_member(out, "text", buffer_text(&finding->text));
        buffer_add_string(out, ", \"tids\": [");
        for_each (thread, &finding->threads) {
            add_separator(out);
            add_number(out, value_integer(thread->tid), UNIT_ID);
        }
        buffer_add_string(out, "]}");
    }
    buffer_add_string(out, findings->are_judged ? "]" : "");
}

static void add_row(struct buffer *out, const struct table *table, size_t row)
{
    buffer_add_char(out, '{');
    for (size_t i = 0; i < table_column_count(table); i++) {
        const struct column *column = table_column(table, i);
        if (column->flags & COLUMN_IN_DATA)
            add_member(out, column->name, table_cell(table, row, i), column->unit);
    }
    buffer_add_char(out, '}');
}

static void add_table(struct printer *printer, const struct export_view *view,
                      const struct table *table)
{
    struct buffer *out = &printer->pending;
    const struct table_facts *facts = table_facts(table);
    buffer_add_char(out, '{');
    add_member(out, "schema", value_count(SCHEMA), UNIT_ID);
    add_text_member(out, "view", facts->view);
    add_times(out, view->run, &facts->summary);
    add_target(out, view->run, facts->summary.exited);
    add_summary(out, &facts->summary);
    add_text_member(out, "selected_event", export_row_event(table));
    add_text_member(out, "filter", facts->scope);
    add_text_member(out, "hint", facts->empty_hint);
    buffer_add_string(out, ", \"rows\": [");
    const size_t end = export_row_end(view, table);
    for (size_t row = 0, written = 0; row < end; row++) {
        if (table_row(table, row).flags & ROW_HEADING)
            continue;
        buffer_add_string(out, written++ ? ", " : "");
        add_row(out, table, row);
        printer_spill(printer);
    }
    buffer_add_char(out, ']');
    add_member(out, "overhead_pct", value_real(summary_overhead_pct(&facts->summary)),
               UNIT_PERCENT);
    json_add_host(out, &view->run->host);
    add_text_member(out, "command_line", view->run->command_line);
    add_resources(out, &facts->summary.resources);
    add_findings(out, &printer->findings);
    add_member(out, "cut_stacks",
               isnan(facts->cut_pct) ? value_real(NAN) : value_count(facts->cut_stacks),
               UNIT_NUMBER);
    add_member(out, "cut_stacks_pct", value_real(facts->cut_pct), UNIT_PERCENT);
    buffer_add_string(out, "}\n");
}

const struct format JSON_FORMAT = {"json", ".json", .holds_notes = true, .holds_findings = true,
                                   .add_table = add_table};
