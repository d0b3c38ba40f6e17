#include "tui/screen/pane_tables.h"

void screen_windows_open(struct screen_windows *windows, const struct screen *screen)
{
    if (screen->timeline.span == SPAN_ALL)
        history_wait(screen->timeline.history);
    timeline_windows(&screen->timeline, &windows->shown, &windows->previous);
    windows->input = (struct query_input){
        .window = &windows->shown,
        .history = screen->timeline.history,
        .baseline = screen->baseline,
        .previous = windows->previous.intervals.count ? &windows->previous : NULL,
        .has_ended = !screen_is_live(screen),
    };
}

void screen_windows_close(struct screen_windows *windows)
{
    window_free(&windows->shown);
    window_free(&windows->previous);
}

// Until the user moves, an annotation stays on its hottest line, with some lines above it.
static void select_hottest_line(struct selection *selection, size_t hottest)
{
    selection->row = hottest;
    if (hottest < selection->top || hottest + 2 >= selection->top + selection->page)
        selection->top = hottest - MIN(hottest, selection->page / 2);
}

static void adopt_view_table(struct screen *screen, const struct table *table, size_t hottest)
{
    struct pane_tables *tables = &screen->tables;
    struct zoom_level *level = navigation_level(&screen->navigation, PANE_VIEW);
    tables->view = level->query.view;
    tables->depth = screen->navigation.depth;
    tables->loading_streak = table_facts(table)->names_pending ? tables->loading_streak + 1 : 0;
    if (navigation_shape(&screen->navigation, PANE_VIEW) == SHAPE_FLAME) {
        flame_lay_out(&tables->flame, table);
        if (!level->selection.attached)
            level->selection.row = flame_widest(&tables->flame);
    }
    if (level->annotation && !level->selection.attached && hottest < table_row_count(table))
        select_hottest_line(&level->selection, hottest);
}

// False if it was interrupted, which leaves the old table.
static bool run_query(struct screen *screen, enum pane pane, struct interruption *interruption)
{
    struct navigation *navigation = &screen->navigation;
    CLEANUP(screen_windows_close) struct screen_windows windows;
    screen_windows_open(&windows, screen);
    windows.input.cache = screen->tables.cache;
    windows.input.interruption = interruption;
    const struct query query = navigation_query(navigation, pane);
    struct annotation *annotation = navigation_level(navigation, pane)->annotation;
    size_t hottest = 0;
    struct table *table = annotation
                              ? annotation_table(annotation, &query, &windows.shown, &hottest)
                              : query_run(&query, &windows.input);
    if (!table)
        return false;
    table_free(screen->tables.items[pane]);
    screen->tables.items[pane] = table;
    navigation->query_changed[pane] = screen->tables.data_changed[pane] = false;
    navigation_follow(navigation, pane, table);
    if (pane == PANE_VIEW)
        adopt_view_table(screen, table, hottest);
    return true;
}

const struct table *pane_table_get(struct screen *screen, enum pane pane)
{
    if (screen->navigation.query_changed[pane])
        run_query(screen, pane, NULL);
    return screen->tables.items[pane];
}

bool pane_table_is_outdated(const struct screen *screen, enum pane pane)
{
    return screen->navigation.query_changed[pane] || screen->tables.data_changed[pane];
}

bool pane_tables_update_is_slow(const struct screen *screen)
{
    if (!pane_table_is_outdated(screen, PANE_THREADS) && !pane_table_is_outdated(screen, PANE_VIEW))
        return false;
    CLEANUP(screen_windows_close) struct screen_windows windows;
    timeline_windows(&screen->timeline, &windows.shown, &windows.previous);
    return window_is_large(&windows.shown);
}

static bool key_has_come(void *display)
{
    return display_has_input(display, 0);
}

bool screen_await_history(struct screen *screen)
{
    enum { POLL_MS = 2 };
    while (screen->timeline.span == SPAN_ALL && history_is_busy(screen->timeline.history))
        if (display_has_input(screen->display, POLL_MS))
            return false;
    return true;
}

bool pane_tables_update(struct screen *screen, bool interruptible)
{
    if (interruptible && !screen_await_history(screen))
        return false;
    struct interruption key = {key_has_come, screen->display, false};
    for (enum pane pane = 0; pane < PANE_COUNT; pane++)
        if (pane_table_is_outdated(screen, pane) &&
            !run_query(screen, pane, interruptible ? &key : NULL))
            return false;
    return true;
}

size_t pane_table_row_count(const struct screen *screen, enum pane pane)
{
    const size_t count = table_row_count(screen->tables.items[pane]);
    const size_t limit = screen->options->row_limit;
    const bool is_limited =
        limit && pane == PANE_VIEW && !shape_is_fixed(navigation_shape(&screen->navigation, pane));
    return is_limited ? MIN(count, limit) : count;
}

void pane_tables_free(struct pane_tables *tables)
{
    for (enum pane pane = 0; pane < PANE_COUNT; pane++)
        table_free(tables->items[pane]);
    vector_free(&tables->flame.boxes);
    query_cache_release(tables->cache);
}
