// RFC 4180, with one header however many tables follow it. A null is an empty cell.
#include "core/export/number.h"
#include "core/export/provenance.h"
#include "core/export/tables.h"
#include "util/text.h"

#include <inttypes.h>

static bool looks_like_formula(const char *text)
{
    // Spreadsheets in East Asian locales take the full-width signs too.
    static const char *const signs[] = {"=", "+", "-", "@", "＝", "＋", "－", "＠"};
    text += strspn(text, " ");
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strncmp(text, signs[i], strlen(signs[i])) == 0)
            return true;
    return false;
}

static void add_text(struct buffer *out, const char *text)
{
    // A semicolon is quoted for the locales in which it separates cells.
    const bool quoted = !*text || strpbrk(text, ",\";");
    buffer_add_string(out, quoted ? "\"" : "");
    buffer_add_string(out, looks_like_formula(text) ? "'" : "");
    const size_t start = out->length;
    text_escape(out, text, false);
    if (strchr(text, '"')) {
        AUTO_FREE char *escaped = alloc_string(out->bytes + start);
        out->length = start;
        for (const char *at = escaped; *at; at++)
            buffer_add(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    }
    buffer_add_string(out, quoted ? "\"" : "");
}

static void add_cell(struct buffer *out, struct value value, enum column_unit unit)
{
    if (value.kind == VALUE_TEXT && value.text) {
        add_text(out, value.text);
    } else if (value.kind == VALUE_ADDRESS) {
        buffer_format(out, "0x%" PRIx64, value.address);
    } else if (value.kind == VALUE_SERIES) {
        for (size_t i = 0; i < value.series.length; i++) {
            buffer_add_string(out, i ? " " : "");
            number_add(out, value_real(value.series.points[i]), UNIT_RATIO);
        }
    } else {
        number_add(out, value, unit);
    }
}

static void add_names(struct printer *printer, const struct table *table, unsigned last)
{
    for (size_t i = 0; i < table_column_count(table); i++) {
        const struct column *column = table_column(table, i);
        if ((column->flags & (COLUMN_IN_DATA | COLUMN_LAST)) != (COLUMN_IN_DATA | last))
            continue;
        vector_push(&printer->csv_names, alloc_string(column->name));
        buffer_add_char(&printer->pending, ',');
        add_text(&printer->pending, column->name);
    }
}

static void add_header(struct printer *printer, const struct table *table)
{
    buffer_add_string(&printer->pending, "start,end");
    add_names(printer, table, 0);
    printer->csv_first_names = printer->csv_names.count;
    if (printer->standalone)
        buffer_add_string(&printer->pending,
                          ",target,events,selected_event,time,host,host_kernel,"
                          "host_cpu,host_cpus,version,command_line,sample_rate,period_unit");
    add_names(printer, table, COLUMN_LAST);
    buffer_add_string(&printer->pending, "\r\n");
}

// The cells that make a snapshot say what it is of.
static void add_subject(struct buffer *out, const struct run *run, const struct table *table)
{
    const struct summary *summary = &table_facts(table)->summary;
    AUTO_BUFFER struct buffer target = {0}, events = {0};
    export_describe_target(&target, run);
    struct event_order order;
    order.count = events_listed(summary, order.items);
    for_each (event, &order)
        if (event_figures(summary, *event).state == EVENT_ON)
            buffer_format(&events, "%s%s", events.length ? " " : "",
                          summary->events.items[*event].info.name);
    const char *const cells[] = {target.bytes, events.bytes, export_row_event(table)};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        buffer_add_char(out, ',');
        add_cell(out, value_text(cells[i]), UNIT_NAME);
    }
    buffer_add_char(out, ',');
    number_add_time(out, run, summary->end);
}

// And those that say where and how it was taken.
static void add_provenance(struct buffer *out, const struct run *run, const struct table *table)
{
    const struct table_facts *facts = table_facts(table);
    const bool is_time =
        export_row_event(table) &&
        event_properties(facts->summary.events.items[facts->event].info.kind).is_time;
    const struct value cells[] = {
        value_text(run->host.name),
        value_text(run->host.kernel),
        value_text(run->host.cpu),
        run->host.cpus ? value_count(run->host.cpus) : value_null(),
        value_text(run->host.version),
        value_text(run->command_line),
        value_text(provenance_rates(&facts->summary)),
        value_text(is_time ? "ns" : NULL),
    };
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        buffer_add_char(out, ',');
        add_cell(out, cells[i], UNIT_ID);
    }
}

// The table's column for each of the header's, or SIZE_MAX.
static size_t *match_header(struct printer *printer, const struct table *table)
{
    const size_t count = printer->csv_names.count;
    size_t *columns = alloc_zeroed(count, sizeof *columns);
    for (size_t i = 0; i < count; i++)
        columns[i] = table_find_column(table, printer->csv_names.items[i]);
    for (size_t column = 0; column < table_column_count(table); column++) {
        bool is_held = !(table_column(table, column)->flags & COLUMN_IN_DATA);
        for (size_t i = 0; i < count && !is_held; i++)
            is_held = columns[i] == column;
        if (!is_held)
            notes_add(&printer->notes,
                      "column %s appeared after the CSV header was written and is left out; "
                      "--total and --format json hold it",
                      table_column(table, column)->name);
    }
    return columns;
}

static void add_cells(struct buffer *out, const struct table *table, size_t row,
                      const size_t *columns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer_add_char(out, ',');
        if (columns[i] != SIZE_MAX)
            add_cell(out, table_cell(table, row, columns[i]),
                     table_column(table, columns[i])->unit);
    }
}

static void add_table(struct printer *printer, const struct export_view *view,
                      const struct table *table)
{
    struct buffer *out = &printer->pending;
    if (!printer->printed)
        add_header(printer, table);
    AUTO_FREE size_t *columns = match_header(printer, table);
    AUTO_BUFFER struct buffer snapshot_cells = {0};
    if (printer->standalone) {
        add_subject(&snapshot_cells, view->run, table);
        add_provenance(&snapshot_cells, view->run, table);
    }
    const size_t end = export_row_end(view, table);
    for (size_t row = 0; row < end; row++) {
        if (table_row(table, row).flags & ROW_HEADING)
            continue;
        number_add_seconds(out, table_facts(table)->summary.start);
        buffer_add_char(out, ',');
        number_add_seconds(out, table_facts(table)->summary.end);
        const size_t first = printer->csv_first_names;
        add_cells(out, table, row, columns, first);
        buffer_add(out, snapshot_cells.bytes, snapshot_cells.length);
        add_cells(out, table, row, columns + first, printer->csv_names.count - first);
        buffer_add_string(out, "\r\n");
        printer_spill(printer);
    }
}

const struct format CSV_FORMAT = {"csv", ".csv", .names_time_unit = true, .add_table = add_table};
