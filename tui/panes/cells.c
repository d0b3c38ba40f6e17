#include "tui/panes/cells.h"

#include "core/export/export.h"
#include "core/query/query.h"
#include "tui/widgets/shorten.h"
#include "tui/widgets/widgets.h"
#include "util/real.h"
#include "util/text.h"

#include <math.h>

enum { INDENT = 2, HISTORY_WIDTH = 20 };

// Columns that are not drawn plainly. One with a threshold has its style only from that value on.
static const struct {
    const char *name;
    enum style style;
    double threshold;
} accents[] = {
    {"dso", STYLE_MODULE, NAN},          {"mapping", STYLE_MODULE, NAN},
    {"srcline", STYLE_MUTED, NAN},       {"samples", STYLE_MUTED, NAN},
    {"pid", STYLE_MUTED, NAN},           {"tid", STYLE_MUTED, NAN},
    {"reason", STYLE_ACCENT, NAN},       {"blocked_pct", STYLE_MUTED, NAN},
    {"queued_pct", STYLE_WARM, 10},      {"hitm", STYLE_ALERT, 1},
    {"retiring_pct", STYLE_GOOD, NAN},   {"bad_speculation_pct", STYLE_HOT, NAN},
    {"frontend_pct", STYLE_ACCENT, NAN}, {"backend_pct", STYLE_WARM, NAN},
    {"smt_pct", STYLE_MUTED, NAN},
};

bool column_is_text(const struct column *column)
{
    return column->unit == UNIT_NAME || column->unit == UNIT_SYMBOL;
}

double cell_number(const struct table *table, size_t row, size_t column)
{
    const struct value value = table_cell(table, row, column);
    return value.kind == VALUE_REAL      ? value.real
           : value.kind == VALUE_COUNT   ? (double)value.count
           : value.kind == VALUE_INTEGER ? (double)value.integer
                                         : NAN;
}

bool row_matches(const struct table *table, size_t row, const char *search)
{
    for (size_t i = 0; *search && i < table_column_count(table); i++) {
        const struct column *column = table_column(table, i);
        if (!(column->flags & COLUMN_ON_SCREEN) || !column_is_text(column))
            continue;
        const struct value value = table_cell(table, row, i);
        if (value.kind == VALUE_TEXT && value.text && search_finds(search, value.text))
            return true;
    }
    return false;
}

bool tree_row_is_open(const struct table *table, size_t row)
{
    return row + 1 < table_row_count(table) &&
           table_row(table, row + 1).depth > table_row(table, row).depth;
}

size_t column_with_flag(const struct table *table, unsigned flags)
{
    for (size_t i = 0; i < table_column_count(table); i++)
        if ((table_column(table, i)->flags & COLUMN_ON_SCREEN) &&
            (table_column(table, i)->flags & flags))
            return i;
    return SIZE_MAX;
}

static enum style cell_style(struct cell_place place)
{
    const struct column *column = table_column(place.table, place.column);
    const unsigned flags = table_row(place.table, place.row).flags;
    const double number = cell_number(place.table, place.row, place.column);
    if (column->unit == UNIT_POINTS)
        return !(flags & ROW_CHANGED) ? STYLE_FAINT : number > 0 ? STYLE_ALERT : STYLE_IMPROVED;
    if (flags & ROW_HEADING)
        return STYLE_STRONG;
    if (place.shape == SHAPE_LISTING && column_is_text(column) && (column->flags & COLUMN_INDENTED))
        return table_row(place.table, place.row).depth ? STYLE_MODULE : STYLE_PLAIN;
    if (number >= 0 && column->unit == UNIT_PERCENT ? number < 0.05
                                                    : number == 0 && column->unit != UNIT_ID)
        return STYLE_FAINT;
    if (column->flags & COLUMN_BAR)
        return number >= 5 ? STYLE_STRONG : STYLE_PLAIN;
    for (size_t i = 0; i < COUNT_OF(accents); i++)
        if (strcmp(column->name, accents[i].name) == 0 && !(number < accents[i].threshold))
            return accents[i].style;
    if (!column_is_text(column))
        return STYLE_PLAIN;
    const struct value value = table_cell(place.table, place.row, place.column);
    if (strcmp(column->name, "doing") == 0 && value.kind == VALUE_TEXT &&
        (strcmp(value.text, "waits") == 0 ||
         strncmp(value.text, "waits: ", strlen("waits: ")) == 0))
        return STYLE_MODULE;
    if (flags & ROW_ALERT)
        return STYLE_WARNING;
    if (flags & ROW_KERNEL)
        return STYLE_KERNEL;
    return flags & (ROW_OTHER | ROW_INLINED) ? STYLE_MUTED : STYLE_PLAIN;
}

// What follows a thread's name.
static const char *cell_tag(struct cell_place place)
{
    const unsigned flags = table_row(place.table, place.row).flags;
    if (strcmp(table_column(place.table, place.column)->name, "comm") != 0 || (flags & ROW_HEADING))
        return "";
    return flags & ROW_EXITED ? " ended" : flags & ROW_NEW ? " new" : "";
}

static int cell_indent(struct cell_place place)
{
    if (!(table_column(place.table, place.column)->flags & COLUMN_INDENTED))
        return 0;
    return INDENT * ((int)table_row(place.table, place.row).depth + (place.shape == SHAPE_TREE));
}

static const char *cell_text(struct canvas *canvas, struct cell_place place, struct value value)
{
    buffer_clear(&canvas->scratch);
    value_format(&canvas->scratch, value, table_column(place.table, place.column)->unit,
                 canvas->ascii);
    return buffer_text(&canvas->scratch);
}

static bool is_history(const struct column *column)
{
    return strcmp(column->name, "history") == 0;
}

int cell_width(struct canvas *canvas, struct cell_place place)
{
    const struct value value = table_cell(place.table, place.row, place.column);
    if (is_history(table_column(place.table, place.column)))
        return HISTORY_WIDTH;
    if (value.kind == VALUE_SERIES)
        return value.is_stacked ? STACKED_WIDTH : (int)value.series.length;
    return cell_indent(place) + display_width(cell_text(canvas, place, value)) +
           display_width(cell_tag(place));
}

// A history keeps its newest points. A histogram keeps its whole range, in coarser buckets.
static void draw_series(struct canvas_line *line, struct value value, bool over_time)
{
    const size_t length = value.series.length, room = (size_t)line_room(line);
    const size_t cells = MIN(length, room);
    line_take(line, over_time ? (int)(room - cells) : 0);
    for (size_t cell = 0; cell < cells; cell++) {
        const size_t first = over_time ? length - cells + cell : cell * length / cells;
        const size_t end = over_time ? first + 1 : (cell + 1) * length / cells;
        float height = NAN;
        for (size_t i = first; i < end; i++)
            height = (float)larger_known(height, value.series.points[i]);
        const enum style style = over_time ? heat_style(height) : STYLE_ACCENT;
        level_draw(line, height < 0.005 ? STYLE_FAINT : style, height);
    }
}

// In the styles that `accents` gives the top-down shares.
static void draw_stacked(struct canvas_line *line, struct value bar)
{
    static const enum style styles[] = {STYLE_GOOD, STYLE_HOT, STYLE_ACCENT, STYLE_WARM,
                                        STYLE_MUTED};
    const size_t cells = (size_t)line_room(line);
    for (size_t cell = 0; cell < cells; cell++) {
        const size_t part = stacked_part_at(bar, cell, cells);
        line_print(line, styles[part % COUNT_OF(styles)],
                   stacked_part_glyph(part, line->canvas->ascii));
    }
}

static void draw_indent(struct canvas_line *line, struct cell_place place)
{
    // However deep the row, half of the room stays for its name.
    struct canvas_line margin = line_take(line, MIN(cell_indent(place), line_room(line) / 4 * 2));
    if (place.shape != SHAPE_TREE || !line_room(&margin))
        return;
    while (line_room(&margin) > INDENT)
        line_print(&margin, STYLE_FAINT, "│ ");
    if (tree_row_is_open(place.table, place.row))
        line_print(&margin, STYLE_ACCENT, margin.canvas->ascii ? "-" : "▾");
    else if (table_row(place.table, place.row).flags & ROW_HAS_CHILDREN)
        line_print(&margin, STYLE_ACCENT, margin.canvas->ascii ? "+" : "▸");
}

void cell_draw(struct canvas_line *line, struct cell_place place)
{
    const struct column *column = table_column(place.table, place.column);
    const struct value value = table_cell(place.table, place.row, place.column);
    if (value.is_stacked) {
        draw_stacked(line, value);
        return;
    }
    if (value.kind == VALUE_SERIES) {
        draw_series(line, value, is_history(column));
        return;
    }
    const bool is_null = value.kind == VALUE_NULL;
    const bool is_heading = table_row(place.table, place.row).flags & ROW_HEADING;
    if (is_null && (is_heading || column->unit == UNIT_SERIES || place.shape == SHAPE_LISTING))
        return;
    draw_indent(line, place);
    const char *text = cell_text(line->canvas, place, value), *tag = cell_tag(place);
    AUTO_BUFFER struct buffer shortened = {0};
    if (column->unit == UNIT_SYMBOL) {
        symbol_shorten(&shortened, text, (size_t)line_room(line));
        text = buffer_text(&shortened);
    } else if (column->flags & COLUMN_KEEPS_END) {
        text_keep_end(&shortened, text, (size_t)line_room(line));
        text = buffer_text(&shortened);
    }
    if (!column_is_text(column))
        line_take(line, line_room(line) - display_width(text));
    line_print(line, is_null ? STYLE_FAINT : cell_style(place), text);
    if (display_width(tag) <= line_room(line))
        line_print(line,
                   table_row(place.table, place.row).flags & ROW_EXITED ? STYLE_FAINT : STYLE_GOOD,
                   tag);
}

void cell_draw_bar(struct canvas_line *line, struct cell_place place)
{
    const struct table *table = place.table;
    const double percent = cell_number(table, place.row, place.column);
    const double queued = cell_number(table, place.row, table_find_column(table, "queued_pct"));
    // The first row, "all threads", can pass 100% by any amount, so it has no bar.
    if (place.row || !(table_row(table, place.row).flags & ROW_HEADING))
        bar_draw(line, percent / 100, queued / 100);
}
