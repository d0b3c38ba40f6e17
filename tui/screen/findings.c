#include "tui/screen/findings.h"

#include "tui/screen/pane_tables.h"

// A stall must stay on the screen for long enough to be read.
#define SHORTEST_WINDOW (5 * NS_PER_SECOND)
#define SHORTEST_PAUSE (400 * NS_PER_MS)
#define LONGEST_PAUSE (4500 * NS_PER_MS) // within that window, so that no stall is passed over

enum {
    MOST_INTERVALS = 50, // that are taken to make up that window
    TIME_SHARE = 1000,   // between those pauses, updates get one part in this many of the time
};

static bool key_has_come(void *display)
{
    return display_has_input(display, 0);
}

static bool is_due(const struct screen *screen)
{
    const struct shown_findings *shown = &screen->findings;
    const struct summary *window = &table_facts(screen->tables.items[PANE_THREADS])->summary;
    const struct timeline *timeline = &screen->timeline;
    // The list stands still while it is open, so that Enter goes where the user meant.
    if (screen->mode == MODE_FINDINGS && shown->list.count && shown->length >= SHORTEST_WINDOW / 2)
        return false;
    if (shown->names_changed && shown->list.names_pending)
        return true;
    if (window->start == shown->start && window->end == shown->end)
        return false;
    return timeline->frozen || timeline->finished || timeline->provisional ||
           window->end < shown->end || window->end - shown->end >= shown->pause ||
           window->end == shown->end;
}

bool screen_findings_update(struct screen *screen)
{
    struct shown_findings *shown = &screen->findings;
    if (!is_due(screen) || display_has_input(screen->display, 0) || !screen_await_history(screen))
        return false;
    const uint64_t began = clock_read(CLOCK_THREAD_CPUTIME_ID);
    CLEANUP(screen_windows_close) struct screen_windows windows;
    screen_windows_open(&windows, screen);
    const uint64_t start = windows.shown.summary.start, end = windows.shown.summary.end;
    const struct timeline *timeline = &screen->timeline;
    const uint64_t least = MIN(SHORTEST_WINDOW, MOST_INTERVALS * timeline->interval);
    struct interruption key = {key_has_come, screen->display, false};
    windows.input.cache = screen->tables.cache;
    if (timeline->span != SPAN_ALL && !timeline->provisional && end - start < least * 9 / 10) {
        window_free(&windows.shown);
        history_window(timeline->history, end, least, &windows.shown);
        query_cache_renew(&shown->cache);
        windows.input = (struct query_input){.window = &windows.shown, .cache = shown->cache};
    }
    windows.input.interruption = &key;
    const bool was_quiet =
        shown->list.are_judged && !shown->list.count && !shown->list.remark.length;
    if (!findings_update(&shown->list, &windows.input))
        return false;
    shown->start = start;
    shown->end = end;
    shown->length = windows.shown.summary.end - windows.shown.summary.start;
    const uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - began;
    shown->pause = MIN(MAX(cost * TIME_SHARE, SHORTEST_PAUSE), LONGEST_PAUSE);
    shown->names_changed = false;
    return !was_quiet || shown->list.count || shown->list.remark.length;
}

void screen_findings_open(struct screen *screen)
{
    screen->mode = MODE_FINDINGS;
    screen->findings.selection = (struct selection){0};
}

static bool has_id(const struct table *table, size_t row, size_t column, int32_t id)
{
    const struct value value = table_cell(table, row, column);
    return value.kind == VALUE_INTEGER && value.integer == id;
}

// The window becomes the one that the finding is of, and stays there if it has moved on since.
static void go_to_rows(struct screen *screen, const struct finding *finding)
{
    struct timeline *timeline = &screen->timeline;
    if (timeline->span == SPAN_INTERVAL && screen->findings.length > timeline->interval * 3 / 2)
        timeline_next_span(timeline);
    if (finding->kind == FINDING_STALL && timeline->span != SPAN_ALL && !timeline->provisional)
        timeline_seek(timeline, screen->findings.end);
    const struct query rows = findings_rows(&screen->findings.list, finding);
    navigation_go_to(&screen->navigation, &rows, finding->has_event);
    if (finding->rows.view != &THREADS_VIEW || !finding->threads.count)
        return;
    const struct table *threads = pane_table_get(screen, PANE_THREADS);
    const struct thread_id first = finding->threads.items[0];
    const size_t pids = table_find_column(threads, "pid"), tids = table_find_column(threads, "tid");
    for (size_t row = 0; row < table_row_count(threads); row++)
        if (has_id(threads, row, tids, first.tid) &&
            (pids == SIZE_MAX || has_id(threads, row, pids, first.pid)))
            navigation_choose(&screen->navigation, PANE_THREADS, threads, row);
}

void screen_findings_input(struct screen *screen, struct input input)
{
    struct shown_findings *shown = &screen->findings;
    enum action action = input.key == INPUT_WHEEL_UP     ? ACTION_UP
                         : input.key == INPUT_WHEEL_DOWN ? ACTION_DOWN
                                                         : action_for_key(input.key);
    const struct click_area *hit =
        input.key == INPUT_CLICK && screen->shown
            ? canvas_find_click_area(screen->shown, CLICK_LIST_ROW, input.x, input.y)
            : NULL;
    if (hit) {
        shown->selection.row = (size_t)hit->value;
        action = ACTION_ZOOM;
    }
    if (selection_move(&shown->selection, action, shown->list.count))
        return;
    screen->mode = MODE_BROWSE;
    if (action == ACTION_ZOOM && shown->selection.row < shown->list.count)
        go_to_rows(screen, &shown->list.items[shown->selection.row]);
}

void screen_findings_free(struct screen *screen)
{
    findings_free(&screen->findings.list);
    query_cache_release(screen->findings.cache);
}
