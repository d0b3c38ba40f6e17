// A table in text, aligned by display width. No name is ever shortened.
#include "core/export/tables.h"
#include "util/text.h"

#include <ctype.h>
#include <math.h>

enum {
    GAP_WIDTH = 2,
    WIDEST_PADDING = 48, // a longer cell pushes its own row out, not every row
    DEEPEST_INDENT = 64,
};

struct placed_column {
    size_t index, width;
    bool on_left;
    bool is_padded; // otherwise its widths are left at 0
    const struct column *column;
    struct value measured; // the last that had to be
    // The cell that was formatted last. In a tree most cells repeat the one above.
    struct buffer text;
    size_t text_width;
    struct value formatted; // null where the text depends on more than the value
};

struct text_layout {
    const struct table *table;
    size_t row_end;
    bool ascii;
    VECTOR(struct placed_column) columns;
};

static const char *title_of(const struct column *column)
{
    return column->title ? column->title : column->name;
}

static void end_text(struct placed_column *placed, struct value formatted)
{
    placed->text_width = placed->is_padded ? text_width(buffer_text(&placed->text)) : 0;
    placed->formatted = formatted;
}

static void format_title(const struct text_layout *layout, struct placed_column *placed)
{
    buffer_clear(&placed->text);
    text_escape(&placed->text, title_of(placed->column), layout->ascii);
    end_text(placed, (struct value){.kind = VALUE_NULL});
}

static void add_spaces(struct buffer *out, size_t count)
{
    memset(buffer_room(out, count), ' ', count);
    buffer_commit(out, count);
}

static void format_indented(const struct text_layout *layout, struct placed_column *placed,
                            struct row_info info, const struct value *value)
{
    add_spaces(&placed->text, 2 * (size_t)MIN(info.depth, DEEPEST_INDENT));
    if (info.depth > DEEPEST_INDENT)
        buffer_format(&placed->text, "[%u] ", info.depth);
    value_format(&placed->text, *value, placed->column->unit, layout->ascii);
    if (info.flags & ROW_INLINED)
        buffer_add_string(&placed->text, " (inlined)");
}

static bool is_same(const struct value *a, const struct value *b)
{
    if (a->kind != b->kind || a->is_time != b->is_time)
        return false;
    if (a->kind == VALUE_TEXT)
        return a->text == b->text;
    // Reals are compared by their bits, as 0 and -0 read differently.
    return (a->kind == VALUE_COUNT || a->kind == VALUE_REAL) && a->count == b->count;
}

static void format_cell(const struct text_layout *layout, struct placed_column *placed, size_t row,
                        const struct value *value)
{
    if (is_same(value, &placed->formatted))
        return;
    const bool is_indented = placed->column->flags & COLUMN_INDENTED;
    buffer_clear(&placed->text);
    if (value->kind != VALUE_NULL || !(table_row(layout->table, row).flags & ROW_HEADING)) {
        if (is_indented)
            format_indented(layout, placed, table_row(layout->table, row), value);
        else
            value_format(&placed->text, *value, placed->column->unit, layout->ascii);
    }
    end_text(placed, is_indented ? (struct value){.kind = VALUE_NULL} : *value);
}

static bool has_value(const struct text_layout *layout, size_t index)
{
    for (size_t row = 0; row < layout->row_end; row++)
        if (table_cell(layout->table, row, index).kind != VALUE_NULL)
            return true;
    return false;
}

static void place_column(struct text_layout *layout, size_t index)
{
    const struct column *column = table_column(layout->table, index);
    const enum column_unit unit = column->unit;
    // A history or a change with nothing to draw on is not a measurement that is missing.
    if ((unit == UNIT_SERIES || unit == UNIT_POINTS) && !has_value(layout, index))
        return;
    const bool on_left = unit == UNIT_NAME || unit == UNIT_SYMBOL || unit == UNIT_SERIES;
    vector_push(&layout->columns,
                (struct placed_column){.index = index, .on_left = on_left, .column = column});
}

// A column that files hold goes first, unless its figures, or others under its title, are shown.
static void place_extra_column(struct text_layout *layout, const char *name)
{
    const size_t index = table_find_column(layout->table, name);
    if (index == SIZE_MAX)
        return;
    const char *title = title_of(table_column(layout->table, index));
    for (size_t i = 0; i < table_column_count(layout->table); i++) {
        const struct column *column = table_column(layout->table, i);
        if (column->flags & COLUMN_ON_SCREEN &&
            (strcmp(column->name, name) == 0 || strcmp(title_of(column), title) == 0))
            return;
    }
    place_column(layout, index);
}

// Most values are no wider than an earlier one, which can be told without formatting them.
static bool is_no_wider(const struct value *value, const struct value *measured,
                        enum column_unit unit)
{
    if (value->kind != measured->kind || value->is_time || measured->is_time)
        return false;
    if (value->kind == VALUE_TEXT)
        return value->text == measured->text;
    if (value->kind == VALUE_COUNT)
        return unit == UNIT_NUMBER && value->count <= measured->count;
    return value->kind == VALUE_REAL && unit == UNIT_PERCENT && !signbit(value->real) &&
           isfinite(measured->real) && value->real <= measured->real;
}

static void measure_cell(const struct text_layout *layout, struct placed_column *placed, size_t row)
{
    const struct column *column = placed->column;
    const struct value value = table_cell(layout->table, row, placed->index);
    if (!(column->flags & COLUMN_INDENTED) && is_no_wider(&value, &placed->measured, column->unit))
        return;
    format_cell(layout, placed, row, &value);
    placed->width = MAX(placed->width, MIN(placed->text_width, WIDEST_PADDING));
    placed->measured = value;
}

// Nothing follows a last column that is aligned left, so it needs no width.
static void measure_columns(struct text_layout *layout)
{
    struct placed_column *columns = layout->columns.items;
    size_t count = layout->columns.count;
    count -= count && columns[count - 1].on_left;
    for (size_t i = 0; i < count; i++) {
        columns[i].is_padded = true;
        format_title(layout, &columns[i]);
        columns[i].width = columns[i].text_width;
    }
    for (size_t row = 0; row < layout->row_end; row++)
        for (size_t i = 0; i < count; i++)
            if (columns[i].width < WIDEST_PADDING)
                measure_cell(layout, &columns[i], row);
}

// Spaces are owed until more text follows, so no line ends in them, and a row that a long cell has
// pushed out comes back into line as soon as it can.
static void add_cell(struct buffer *out, const struct placed_column *column, ptrdiff_t *owed)
{
    const ptrdiff_t spare = (ptrdiff_t)column->width - (ptrdiff_t)column->text_width;
    *owed += column->on_left ? 0 : spare;
    if (column->text.length) {
        const ptrdiff_t spaces = MAX(*owed, 0);
        add_spaces(out, (size_t)spaces + GAP_WIDTH);
        buffer_add(out, column->text.bytes, column->text.length);
        *owed -= spaces;
    } else {
        *owed += GAP_WIDTH;
    }
    *owed += column->on_left ? spare : 0;
}

static void add_caption(struct buffer *out, const struct table *table, bool ascii)
{
    const struct table_facts *facts = table_facts(table);
    buffer_format(out, "\n%c%s", toupper((unsigned char)facts->view[0]), facts->view + 1);
    const char *const details[] = {export_row_event(table), facts->scope};
    for (size_t i = 0; i < COUNT_OF(details); i++) {
        buffer_add_string(out, details[i] ? "   " : "");
        text_escape(out, details[i] ? details[i] : "", ascii);
    }
    buffer_add_char(out, '\n');
}

static void add_footer(struct buffer *out, const struct table *table, size_t row_end, bool ascii)
{
    const size_t left_out = table_row_count(table) - row_end;
    const char *hint = table_facts(table)->empty_hint;
    if (left_out)
        buffer_format(out, "  (%zu more row%s)\n", left_out, left_out == 1 ? "" : "s");
    if (hint || !row_end) {
        buffer_add_string(out, "  (");
        text_escape(out, hint ? hint : "no rows", ascii);
        buffer_add_string(out, ")\n");
    }
}

static void add_table(struct printer *printer, const struct export_view *view,
                      const struct table *table)
{
    struct buffer *out = &printer->pending;
    const size_t row_end = export_row_end(view, table);
    struct text_layout layout = {.table = table, .row_end = row_end, .ascii = view->ascii};
    if (view->show_samples)
        place_extra_column(&layout, "samples");
    if (view->show_period)
        place_extra_column(&layout, "period");
    for (size_t i = 0; i < table_column_count(table); i++)
        if (table_column(table, i)->flags & COLUMN_ON_SCREEN)
            place_column(&layout, i);
    measure_columns(&layout);
    add_caption(out, table, view->ascii);
    ptrdiff_t owed = 0;
    for_each (column, &layout.columns) {
        format_title(&layout, column);
        add_cell(out, column, &owed);
    }
    buffer_add_char(out, '\n');
    for (size_t row = 0; row < row_end; row++) {
        owed = 0;
        for_each (column, &layout.columns) {
            const struct value value = table_cell(table, row, column->index);
            format_cell(&layout, column, row, &value);
            add_cell(out, column, &owed);
        }
        buffer_add_char(out, '\n');
        printer_spill(printer);
    }
    add_footer(out, table, row_end, view->ascii);
    for_each (column, &layout.columns)
        buffer_free(&column->text);
    vector_free(&layout.columns);
}

static void add_text(struct printer *printer, const struct export_view *view,
                     const struct table *table)
{
    text_add_heading(printer, view, table);
    if (view->threads && (view->table || view->query->view != &THREADS_VIEW)) {
        struct table *threads = printer_query(printer, view, view->threads);
        add_table(printer, view, threads);
        table_free(threads);
    }
    add_table(printer, view, table);
}

const struct format TEXT_FORMAT = {"text",
                                   ".txt",
                                   .holds_notes = true,
                                   .holds_findings = true,
                                   .for_people = true,
                                   .add_table = add_text};
