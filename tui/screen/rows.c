#include "tui/screen/rows.h"

#include "core/export/export.h"
#include "core/query/table_builder.h"
#include "core/views/waits/lengths.h"
#include "tui/screen/pane_tables.h"

static struct zoom_level *view_level(struct screen *screen)
{
    return navigation_level(&screen->navigation, PANE_VIEW);
}

static enum table_shape shown_shape(const struct screen *screen)
{
    return navigation_shape(&screen->navigation, PANE_VIEW);
}

void rows_move(struct screen *screen, enum pane pane, enum action action)
{
    const struct table *table = pane_table_get(screen, pane);
    struct selection moved = navigation_level(&screen->navigation, pane)->selection;
    if (navigation_shape(&screen->navigation, pane) == SHAPE_FLAME)
        moved.row = flame_move(&screen->tables.flame, moved.row, action);
    else if (!selection_move(&moved, action, pane_table_row_count(screen, pane)))
        return;
    navigation_choose(&screen->navigation, pane, table, moved.row);
    // After Home, the selection stays on the first row and no longer follows that row's name.
    if (action == ACTION_FIRST && pane == PANE_VIEW && !view_level(screen)->annotation)
        view_level(screen)->selection.attached = false;
}

void rows_open(struct screen *screen)
{
    struct navigation *navigation = &screen->navigation;
    navigation->stepping = false;
    if (navigation->focus == PANE_THREADS) {
        navigation->focus = PANE_VIEW;
        return;
    }
    const struct table *table = pane_table_get(screen, PANE_VIEW);
    const size_t row = view_level(screen)->selection.row;
    if (row >= table_row_count(table))
        return;
    AUTO_BUFFER struct buffer lengths = {0};
    if (shown_shape(screen) == SHAPE_TREE && (table_row(table, row).flags & ROW_HAS_CHILDREN))
        navigation_toggle_row(navigation, table, row);
    else if (!navigation_zoom(navigation, table))
        screen_show_message(screen, STYLE_PLAIN,
                            "there is nothing finer to zoom in on; Esc goes back");
    else if (wait_lengths_describe(table, row, &lengths))
        screen_show_message(screen, STYLE_PLAIN, "its waits by length: %s", buffer_text(&lengths));
}

void rows_seek_longest_wait(struct screen *screen)
{
    const struct table *table = pane_table_get(screen, PANE_VIEW);
    const size_t row = view_level(screen)->selection.row;
    struct screen_windows windows;
    screen_windows_open(&windows, screen);
    const struct longest_wait longest = wait_lengths_find_longest(table, row, &windows.input);
    screen_windows_close(&windows);
    if (!longest.interval_end) {
        screen_show_message(screen, STYLE_PLAIN, "no such wait has been timed yet");
        return;
    }
    navigation_choose(&screen->navigation, PANE_VIEW, table, row);
    navigation_set_view(&screen->navigation, &WAITS_VIEW);
    screen->timeline.span = SPAN_INTERVAL;
    timeline_seek(&screen->timeline, longest.interval_end);
    navigation_invalidate(&screen->navigation);
    AUTO_BUFFER struct buffer length = {0};
    value_format(&length, value_real(longest.seconds), UNIT_SECONDS, true);
    screen_show_message(screen, STYLE_PLAIN, "this interval has the longest wait, of %s; f resumes",
                        buffer_text(&length));
}

void rows_fold(struct screen *screen, bool open)
{
    const struct table *table = pane_table_get(screen, PANE_VIEW);
    size_t row = view_level(screen)->selection.row;
    if (shown_shape(screen) != SHAPE_TREE || row >= table_row_count(table))
        return;
    screen->navigation.focus = PANE_VIEW;
    // Folding a row that is not open folds the one that holds it.
    const unsigned depth = table_row(table, row).depth;
    if (!open && !tree_row_is_open(table, row))
        while (depth && row && table_row(table, row).depth >= depth)
            row--;
    if (tree_row_is_open(table, row) != open && (table_row(table, row).flags & ROW_HAS_CHILDREN))
        navigation_toggle_row(&screen->navigation, table, row);
}

void rows_annotate(struct screen *screen)
{
    struct navigation *navigation = &screen->navigation;
    if (view_level(screen)->annotation) {
        navigation_back_to(navigation, navigation->depth - 1);
        return;
    }
    const struct table *table = pane_table_get(screen, PANE_VIEW);
    const size_t row = view_level(screen)->selection.row;
    if (row >= table_row_count(table)) {
        screen_show_message(screen, STYLE_WARNING, "there is no function here to annotate");
        return;
    }
    const struct query query = navigation_query(navigation, PANE_VIEW);
    CLEANUP(screen_windows_close) struct screen_windows windows;
    screen_windows_open(&windows, screen);
    struct error error;
    struct annotation *annotation = annotation_open(&query, &windows.shown, table, row, &error);
    if (!annotation) {
        screen_show_message(screen, STYLE_WARNING, "%s", error.text);
        return;
    }
    navigation_choose(navigation, PANE_VIEW, table, row);
    navigation_annotate(navigation, annotation);
}

void rows_find_next(struct screen *screen)
{
    const struct table *table = pane_table_get(screen, PANE_VIEW);
    const struct zoom_level *level = view_level(screen);
    const size_t count = pane_table_row_count(screen, PANE_VIEW);
    const size_t share = column_with_flag(table, COLUMN_BAR);
    const bool flame = shown_shape(screen) == SHAPE_FLAME;
    for (size_t step = 1; (*level->search || level->annotation) && step <= count; step++) {
        const size_t row = (level->selection.row + step) % count;
        if ((*level->search ? row_matches(table, row, level->search)
                            : cell_number(table, row, share) > 0) &&
            (!flame || flame_shows(&screen->tables.flame, row))) {
            screen->navigation.focus = PANE_VIEW;
            navigation_choose(&screen->navigation, PANE_VIEW, table, row);
            return;
        }
    }
    screen_show_message(screen, STYLE_PLAIN,
                        *level->search ? "nothing matches" : "search with / first");
}

void rows_sort(struct screen *screen, int direction)
{
    const enum pane pane = screen->navigation.focus;
    const struct table *table = pane_table_get(screen, pane);
    if (shape_is_fixed(navigation_shape(&screen->navigation, pane)))
        screen_show_message(screen, STYLE_PLAIN, "this view keeps an order of its own");
    else if (direction)
        navigation_step_sort(&screen->navigation, pane, table, direction);
    else if (table_facts(table)->sort_column < table_column_count(table))
        navigation_sort(&screen->navigation, pane, table, table_facts(table)->sort_column);
}
