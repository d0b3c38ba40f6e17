#include "tui/panes/findings.h"

#include "core/export/resource_figures.h"
#include "tui/widgets/status_line.h"
#include "tui/widgets/widgets.h"
#include "util/real.h"
#include "util/text.h"

#include <math.h>

enum {
    LEAST_HEIGHT = 10,     // of a screen that has the line
    RESOURCES_HEIGHT = 30, // of one that has a line for the resources too
    PAGE_WIDTH = 100,
    PHRASE_WIDTH = 24,
    KIND_WIDTH = 15,
};

// A hot function is where to look, and need not be a fault.
static enum style style_of(const struct finding *finding)
{
    return finding->kind == FINDING_DEADLOCK       ? STYLE_ALERT
           : finding->kind == FINDING_HOT_FUNCTION ? STYLE_PLAIN
                                                   : STYLE_WARNING;
}

static void add_resources(struct status_line *labels, const struct resources *resources,
                          enum resource_phrase first)
{
    AUTO_BUFFER struct buffer text = {0};
    for (enum resource_phrase phrase = first; phrase < PHRASE_COUNT; phrase++)
        if (resource_phrase(resources, phrase, &text))
            status_line_add(labels, 2 + phrase, ACTION_FINDINGS, STYLE_MUTED, "%s", text.bytes);
}

static void draw_sentence(struct canvas_line *line, const struct finding *finding)
{
    const char *text = buffer_text(&finding->text);
    const size_t dropped = (int)finding->text.length > line_room(line) ? finding->filler_length : 0;
    AUTO_FREE char *shown =
        alloc_format("%.*s%s", (int)finding->filler_at, text, text + finding->filler_at + dropped);
    line_print_raw(line, style_of(finding), shown);
}

// A hot function or a large wait may be one half of a fault whose other half cannot be seen.
static void add_lacking_right(struct status_line *labels, const struct findings_pane *pane)
{
    const struct findings *findings = pane->findings;
    const bool is_hot = findings->count && findings->items[0].kind == FINDING_HOT_FUNCTION;
    if (is_hot && notes_find(pane->notes, NOTE_CANNOT_TRACE, 0))
        status_line_add(labels, 1, ACTION_FINDINGS, STYLE_WARNING, "locks need CAP_SYS_PTRACE");
    else if ((is_hot || findings->remark.length) &&
             notes_find(pane->notes, NOTE_NO_RIGHT_TO_WAKERS, 0))
        status_line_add(labels, 1, ACTION_FINDINGS, STYLE_WARNING, "wakers need CAP_PERFMON");
}

static void draw_line(struct canvas_line line, const struct findings_pane *pane,
                      bool with_resources)
{
    const struct findings *findings = pane->findings;
    const int start = line.x;
    line_print(&line, STYLE_KEY, "F ");
    if (findings->count) {
        if (findings->count > 1)
            line_printf(&line, STYLE_MUTED, "1/%zu ", findings->count);
        draw_sentence(&line, findings->items);
    } else if (notes_find(pane->notes, NOTE_CANNOT_TRACE, 0)) {
        line_print(&line, STYLE_WARNING,
                   "no findings, but locks and callers are hidden without CAP_SYS_PTRACE");
    } else {
        line_print(&line, STYLE_MUTED, findings->are_judged ? "no findings" : "no findings yet");
        line_print(&line, STYLE_MUTED, findings->remark.length ? "; " : "");
        line_print_raw(&line, STYLE_PLAIN, buffer_text(&findings->remark));
    }
    canvas_add_click_area(line.canvas, line_span(&line, start), CLICK_ACTION, ACTION_FINDINGS);
    struct status_line labels = {.gap = 2};
    add_lacking_right(&labels, pane);
    if (with_resources) // the header has the first
        add_resources(&labels, &pane->summary->resources, PHRASE_RSS + 1);
    status_line_fit(&labels, line_room(&line) - labels.gap);
    status_line_draw_right(&labels, &line);
}

void findings_lines_draw(struct canvas *canvas, struct rect *area, const struct findings_pane *pane)
{
    const struct resources *resources = &pane->summary->resources;
    const bool has_own_line = canvas->height >= RESOURCES_HEIGHT && pane->is_metered;
    if (has_own_line) {
        struct canvas_line line = canvas_line(canvas, rect_inset(rect_take_top(area, 1), 1, 0), 0);
        struct status_line labels = {.gap = 3};
        add_resources(&labels, resources, PHRASE_RSS);
        status_line_draw(&labels, &line);
    }
    if (canvas->height >= LEAST_HEIGHT)
        draw_line(canvas_line(canvas, rect_inset(rect_take_top(area, 1), 1, 0), 0), pane,
                  !has_own_line);
}

// One cell for each of the last intervals, the newest on the right.
static void draw_history(struct canvas_line line, const struct findings_pane *pane,
                         enum resource_phrase phrase)
{
    const struct history *history = pane->history;
    const size_t end = history_count(history) ? history_find(history, pane->summary->end) + 1 : 0;
    const size_t first = end - MIN(end, (size_t)MAX(line_room(&line), 0));
    double peak = 0;
    for (size_t i = first; i < end; i++)
        peak =
            larger_known(peak, resource_level(&history_at(history, i)->summary.resources, phrase));
    for (size_t i = first; i < end; i++)
        level_draw(&line, STYLE_GRAPH,
                   resource_level(&history_at(history, i)->summary.resources, phrase) /
                       (peak > 0 ? peak : 1));
}

static void draw_resources(struct canvas *canvas, struct rect area,
                           const struct findings_pane *pane)
{
    static const char *const NAMES[PHRASE_COUNT] = {
        [PHRASE_RSS] = "RSS",     [PHRASE_QUOTA] = "quota",  [PHRASE_READ] = "read",
        [PHRASE_WRITE] = "write", [PHRASE_CPU] = "CPU time", [PHRASE_MAJOR_FAULTS] = "major faults",
    };
    const struct resources *resources = &pane->summary->resources;
    struct canvas_line heading = canvas_line(canvas, area, 1);
    line_print(&heading, STYLE_STRONG, "Resources, and their history");
    AUTO_BUFFER struct buffer text = {0};
    for (enum resource_phrase phrase = 0; phrase < PHRASE_COUNT; phrase++) {
        struct canvas_line line = canvas_line(canvas, area, 2 + (int)phrase);
        struct canvas_line words = line_take(&line, PHRASE_WIDTH);
        if (resource_phrase(resources, phrase, &text))
            line_print(&words, STYLE_PLAIN, text.bytes);
        else
            line_printf(&words, STYLE_MUTED, "%s %s", NAMES[phrase],
                        isnan(resource_level(resources, phrase)) ? "unknown" : "0");
        draw_history(line, pane, phrase);
    }
}

// Gives the rows that it needs.
static int draw_finding(struct canvas *canvas, struct rect area, int row,
                        const struct finding *finding)
{
    struct canvas_line line = canvas_line(canvas, area, row);
    line_take(&line, 2);
    line_print(&line, style_of(finding), finding_kind_name(finding->kind));
    area.x += 2 + KIND_WIDTH;
    area.width -= 2 + KIND_WIDTH;
    AUTO_BUFFER struct buffer text = {0}; // a newline in a name must not start a line
    text_escape(&text, buffer_text(&finding->text), false);
    return wrapped_draw(canvas, area, row, STYLE_PLAIN, buffer_text(&text));
}

static int height_of(struct canvas *canvas, int width, const struct findings *findings,
                     size_t first, size_t end)
{
    int rows = 0;
    for (size_t i = first; i < end; i++)
        rows += draw_finding(canvas, (struct rect){.width = width}, 0, &findings->items[i]);
    return rows;
}

static void draw_list(struct canvas *canvas, struct rect area, struct selection *selection,
                      const struct findings *findings)
{
    selection->row = MIN(selection->row, findings->count - 1);
    selection->top = MIN(selection->top, selection->row);
    selection->page = (size_t)MAX(area.height / 2, 1);
    while (selection->top < selection->row &&
           height_of(canvas, area.width, findings, selection->top, selection->row + 1) >
               area.height)
        selection->top++;
    int row = 0;
    for (size_t i = selection->top; i < findings->count && row < area.height; i++) {
        const int needed = draw_finding(canvas, area, row, &findings->items[i]);
        const struct rect rows = {area.x, area.y + row, area.width, MIN(needed, area.height - row)};
        canvas_add_click_area(canvas, rows, CLICK_LIST_ROW, i);
        if (i == selection->row)
            row_highlight(canvas, rows, true);
        row += needed;
    }
}

void findings_page_draw(struct canvas *canvas, struct selection *selection,
                        const struct findings_pane *pane)
{
    const struct findings *findings = pane->findings;
    const int width = canvas->width < PAGE_WIDTH + 12 ? canvas->width - 4 : PAGE_WIDTH;
    AUTO_BUFFER struct buffer last = {0};
    if (!findings->count) {
        buffer_add_string(&last, findings->remark.length ? "None; " : "None");
        text_escape(&last, buffer_text(&findings->remark), false);
        buffer_add_string(&last, ".");
    }
    const char *lacking = notes_find(pane->notes, NOTE_CANNOT_TRACE, 0)
                              ?: notes_find(pane->notes, NOTE_NO_RIGHT_TO_WAKERS, 0);
    if (lacking)
        buffer_format(&last, "%sSome may be hidden: %s", last.length ? " " : "", lacking);
    const int last_rows = last.length ? wrapped_height(canvas, width, last.bytes) : 0;
    const int list_rows = height_of(canvas, width, findings, 0, findings->count);
    const int resource_rows = pane->is_metered && canvas->height >= 20 ? 2 + PHRASE_COUNT : 0;
    char length[DURATION_TEXT_SIZE];
    AUTO_FREE char *title = alloc_format("Findings in %s", duration_text(pane->length, length));
    struct rect area = rect_inset(
        dialog_draw(canvas, width + 4, list_rows + last_rows + resource_rows + 2, title), 2, 1);
    draw_resources(canvas, rect_take_bottom(&area, resource_rows), pane);
    if (last.length)
        wrapped_draw(canvas, rect_take_bottom(&area, last_rows), 0, STYLE_MUTED, last.bytes);
    if (findings->count)
        draw_list(canvas, area, selection, findings);
}
