#include "tui/panes/footer.h"

#include "core/export/export.h"
#include "tui/widgets/widgets.h"

static void add_view_hints(struct status_line *hints, const struct footer_line *footer)
{
    if (footer->shape == SHAPE_LISTING) {
        status_line_add_hint(hints, 2, ACTION_NEXT_MATCH, "n", "next hot line");
    } else if (footer->shape == SHAPE_TREE) {
        status_line_add_hint(hints, 1, ACTION_ZOOM, "Enter", "fold");
        status_line_add_hint(hints, 3, ACTION_FLIP_TREE, "c", "direction");
    } else {
        status_line_add_hint(hints, 1, ACTION_ZOOM, "Enter", "zoom");
        status_line_add_hint(hints, 5, ACTION_ANNOTATE, "a", "annotate");
    }
    if (footer->shape != SHAPE_LISTING)
        status_line_add_hint(hints, 1, ACTION_BACK, "Esc", footer->zoomed ? "back" : "threads");
}

static void add_browsing_hints(struct status_line *hints, const struct footer_line *footer,
                               bool ascii)
{
    const bool live = footer->live, frozen = footer->frozen;
    status_line_add_hint(hints, 0, ACTION_HELP, "?", "help");
    if (footer->focus == PANE_THREADS) {
        status_line_add_hint(hints, 6, ACTION_DOWN, ascii ? "j/k" : "↑↓", "thread");
        status_line_add_hint(hints, 1, ACTION_ZOOM, "Enter", "go in");
    } else {
        add_view_hints(hints, footer);
    }
    status_line_add_hint(hints, 2, ACTION_NEXT_VIEW, ascii ? "Left/Right" : "←→",
                         footer->in_flame ? "frame" : "view");
    if (live) {
        status_line_add_hint(hints, 4, ACTION_NONE, "1-9", "on/off");
        status_line_add_hint(hints, 8, ACTION_PICK_EVENT, "e", "add event");
    }
    status_line_add_hint(hints, 7, ACTION_NEXT_EVENT, "Tab", "next event");
    status_line_add_hint(hints, 4, ACTION_FILTER, "/",
                         footer->shape == SHAPE_FLAME ? "search" : "filter");
    if (live || frozen)
        status_line_add_hint(hints, frozen ? 1 : 7, ACTION_FREEZE, "f",
                             frozen ? "resume" : "freeze");
    status_line_add_hint(hints, frozen ? 3 : 9, ACTION_EARLIER, "[ ]", "history");
    status_line_add_hint(hints, 9, ACTION_WINDOW, "w", "window");
    if (footer->can_pick_process)
        status_line_add_hint(hints, footer->whole_system ? 3 : 7, ACTION_PICK_PROCESS, "p",
                             "process");
    status_line_add_hint(hints, 3, ACTION_SNAPSHOT, "s", "save");
    if (footer->shape == SHAPE_LISTING)
        status_line_add_hint(hints, 0, ACTION_ANNOTATE, "q", "back");
    else
        status_line_add_hint(hints, 0, ACTION_QUIT, "q", "quit");
}

static void draw_prompt(struct canvas_line line, const struct footer_line *footer, const char *name,
                        struct status_line *hints)
{
    line_printf(&line, STYLE_KEY, "%s: ", name);
    status_line_add_hint(hints, 3, ACTION_NONE, "Ctrl-U", "clear");
    status_line_add_hint(hints, 2, ACTION_NONE, "Esc", "cancel");
    status_line_fit(hints, line_room(&line) - display_width(footer->prompt->text) - 3);
    status_line_draw_right(hints, &line);
    prompt_draw(footer->prompt, &line);
}

static void draw_mode(struct canvas_line line, const struct footer_line *footer)
{
    struct status_line hints = {.gap = 2};
    const bool threads = footer->filtered_pane == PANE_THREADS;
    switch (footer->mode) {
    case MODE_FILTER:
        status_line_add(&hints, 1, ACTION_NONE, STYLE_WARM,
                        !*footer->prompt->text                       ? "text or regex"
                        : search_is_expression(footer->prompt->text) ? "regex"
                                                                     : "text");
        status_line_add_hint(&hints, 1, ACTION_NONE, "Tab",
                             threads ? "the view instead" : "threads instead");
        draw_prompt(line, footer, threads ? "Filter threads" : "Filter", &hints);
        return;
    case MODE_SAVE_AS:
        draw_prompt(line, footer, "Save as", &hints);
        return;
    case MODE_OVERWRITE: {
        static const char question[] = " exists. Overwrite it? (y/n)";
        struct canvas_line name = line_take(&line, line_room(&line) - display_width(question));
        line_print_raw(&name, STYLE_WARNING, footer->prompt->text);
        line.x = name.x;
        line_print(&line, STYLE_WARNING, question);
        return;
    }
    case MODE_PICK_EVENT:
        status_line_add_hint(&hints, 1, ACTION_NONE, "Enter", "add or select");
        status_line_add_hint(&hints, 1, ACTION_NONE, "Delete", "remove");
        status_line_add_hint(&hints, 2, ACTION_NONE, "Up/Down", "move");
        status_line_add_hint(&hints, 3, ACTION_NONE, "Ctrl-U", "clear");
        status_line_add_hint(&hints, 0, ACTION_NONE, "Esc", "close");
        break;
    case MODE_FINDINGS:
        status_line_add_hint(&hints, 1, ACTION_NONE, "Enter", "go to its rows");
        status_line_add_hint(&hints, 2, ACTION_NONE, "Up/Down", "move");
        status_line_add_hint(&hints, 0, ACTION_NONE, "Esc", "close");
        break;
    case MODE_HELP:
    case MODE_NOTES:
        if (footer->page_scrolls)
            status_line_add_hint(&hints, 1, ACTION_NONE, "Up/Down", "scroll");
        if (footer->page_scrolls)
            status_line_add_hint(&hints, 2, ACTION_NONE, "Space", "next page");
        status_line_add_hint(&hints, 0, ACTION_NONE, "Esc", "close");
        break;
    default:
        add_browsing_hints(&hints, footer, line.canvas->ascii);
    }
    status_line_draw(&hints, &line);
}

static void draw_message(struct canvas *canvas, struct rect area, enum style style,
                         const char *text)
{
    const int rows = wrapped_height(canvas, area.width - 2, text);
    const struct rect lines = rect_take_bottom(&area, MIN(rows, MAX(area.height / 2, 1)));
    canvas_clear(canvas, lines);
    wrapped_draw(canvas, rect_inset(lines, 1, 0), 0, style, text);
}

// Above the prompt, since beside a file's name they would need a wide screen.
static void draw_endings(struct canvas *canvas, struct rect area)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_add_string(&text, "The ending picks the format:");
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        buffer_format(&text, " %s", FORMATS[i]->ending);
    draw_message(canvas, area, STYLE_MUTED, buffer_text(&text));
}

void footer_draw(struct canvas *canvas, const struct footer_line *footer)
{
    struct rect area = {0, 0, canvas->width, canvas->height};
    if (footer->mode != MODE_BROWSE || !*footer->message)
        draw_mode(canvas_line(canvas, rect_inset(rect_take_bottom(&area, 1), 1, 0), 0), footer);
    if (*footer->message)
        draw_message(canvas, area, footer->message_style, footer->message);
    else if (footer->mode == MODE_SAVE_AS)
        draw_endings(canvas, area);
}
