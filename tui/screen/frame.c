#include "tui/screen/frame.h"

#include "tui/panes/findings.h"
#include "tui/panes/header.h"
#include "tui/panes/help.h"
#include "tui/panes/notes.h"
#include "tui/panes/quality.h"
#include "tui/panes/thread_pane.h"
#include "tui/panes/timeline_graph.h"
#include "tui/screen/events.h"
#include "tui/screen/pane_tables.h"
#include "tui/widgets/widgets.h"

#include <math.h>

enum {
    THREAD_PANE_TRIM = 3, // its two borders and its titles
    BOTH_PANES_HEIGHT = 11,
    ROOMY_HEIGHT = 36,
};

static const struct table_facts *facts_of(const struct screen *screen, enum pane pane)
{
    return table_facts(screen->tables.items[pane]);
}

static void draw_header(struct canvas *canvas, struct rect area, const struct screen *screen)
{
    const struct timeline *timeline = &screen->timeline;
    const struct table_facts *facts = facts_of(screen, PANE_THREADS);
    const uint64_t newest = timeline_newest(timeline);
    const bool reaches_oldest = facts->summary.start <= timeline_oldest(timeline);
    const struct header_line header = {
        .status = screen->status,
        .input = screen->options->monitor.input,
        .facts = facts,
        .target_exited = timeline_target_exited(timeline),
        .frozen = timeline->frozen,
        .time = MAX(facts->summary.end, timeline->reset_at),
        .stepped_back = timeline->stepped ? newest - MIN(timeline->end, newest) : 0,
        .whole_run = timeline->span == SPAN_ALL,
        .wanted_length = reaches_oldest ? timeline_span_length(timeline) : 0,
    };
    header_draw(canvas_line(canvas, area, 0), &header);
}

static void draw_event_bar(struct canvas *canvas, struct rect *area, const struct screen *screen,
                           const struct numbered_events *events)
{
    const struct monitor_config *source = &screen->options->monitor;
    const struct event_bar bar = {
        .events = events,
        .summary = &facts_of(screen, PANE_THREADS)->summary,
        .selected = screen->navigation.event,
        .marks_system_scope =
            source->input || source->target.kind != TARGET_SYSTEM || source->target.cgroup,
    };
    const int rows = canvas->height < 30 ? canvas->height >= 8 : MIN(canvas->height / 12, 4);
    event_bar_draw(canvas, area, rows, &bar);
}

static void draw_quality(struct canvas *canvas, struct rect area, const struct screen *screen,
                         const struct notes *notes)
{
    const struct quality_line quality = {
        .threads = screen->tables.items[PANE_THREADS],
        .view = screen->tables.items[PANE_VIEW],
        .notes = notes,
        .own_cpu_pct = screen->status->replaying ? NAN : screen->own_cpu_pct,
    };
    quality_draw(canvas_line(canvas, rect_inset(area, 1, 0), 0), &quality);
}

static struct findings_pane findings_pane_of(const struct screen *screen, const struct notes *notes)
{
    const struct summary *summary = &facts_of(screen, PANE_THREADS)->summary;
    return (struct findings_pane){
        .findings = &screen->findings.list,
        .length = screen->findings.length,
        .summary = summary,
        .history = screen->timeline.history,
        .is_metered =
            !screen->status->replaying || resources_have(&summary->resources, RESOURCE_USER_TIME),
        .notes = notes,
    };
}

static void draw_failure(struct canvas *canvas, struct rect *area, const char *text)
{
    const int rows = MIN(wrapped_height(canvas, area->width - 2, text), area->height / 4);
    wrapped_draw(canvas, rect_inset(rect_take_top(area, rows), 1, 0), 0, STYLE_ALERT, text);
}

static int timeline_height(const struct canvas *canvas, const struct screen *screen)
{
    if (canvas->height >= ROOMY_HEIGHT && !screen->navigation.maximized)
        return canvas->height >= 48 ? 5 : 4;
    return screen->timeline.frozen && canvas->height >= 12;
}

static void draw_timeline(struct canvas *canvas, struct rect area, const struct screen *screen)
{
    const struct timeline *timeline = &screen->timeline;
    const struct summary *window = &facts_of(screen, PANE_THREADS)->summary;
    const struct event_infos *events = &screen->status->events;
    const size_t event = screen->navigation.event;
    const struct timeline_graph graph = {
        .history = timeline->history,
        .oldest = timeline_oldest(timeline),
        .newest = timeline_newest(timeline),
        .window_start = window->start,
        .window_end = window->end,
        .live_interval = screen_is_live(screen) ? MAX(timeline->interval, FRAME_PERIOD) : 0,
        .event = event,
        .shows_counts = event < events->count && !event_has_rows(&events->items[event]),
        .shows_milliseconds = timeline->interval < FRAME_PERIOD,
        .frozen = timeline->frozen,
    };
    timeline_graph_draw(canvas, area, &graph);
}

static struct table_pane table_pane_of(struct screen *screen, enum pane pane)
{
    struct navigation *navigation = &screen->navigation;
    struct zoom_level *level = navigation_level(navigation, pane);
    const struct table *table = screen->tables.items[pane];
    const bool focused = navigation->focus == pane, is_view = pane == PANE_VIEW;
    const struct grid grid = {
        .table = table,
        .row_count = pane_table_row_count(screen, pane),
        .selection = &level->selection,
        .widths = &screen->column_widths[pane],
        .filter = level->search,
        .shape = navigation_shape(navigation, pane),
        .shows_selection = is_view ? focused : navigation_has_row(navigation, pane, table),
        .focused = focused,
        .show_samples = is_view && screen->options->show_samples,
        .show_period = is_view && screen->options->show_period,
    };
    const char *waiting =
        screen->status->replaying ? "reading the recording" : "waiting for the first samples";
    return (struct table_pane){
        .id = pane,
        .grid = grid,
        .waiting = screen->timeline.end || screen->timeline.finished ? NULL : waiting,
        .faded = pane_table_is_outdated(screen, pane),
    };
}

static void draw_thread_pane(struct canvas *canvas, struct rect box, struct screen *screen)
{
    const struct table_pane pane = table_pane_of(screen, PANE_THREADS);
    thread_pane_draw(canvas, box, &pane);
}

static void draw_view_pane(struct canvas *canvas, struct rect box, struct screen *screen)
{
    const struct navigation *navigation = &screen->navigation;
    const struct query query = navigation_query(navigation, PANE_VIEW);
    const struct table_facts *facts = facts_of(screen, PANE_VIEW);
    const struct event_infos *events = &screen->status->events;
    const bool is_of_one_event = facts->event < events->count && !view_lists_events(query.view);
    // Most live intervals bring a few new addresses, whose names come too soon to be worth a label.
    const bool is_still = screen->timeline.frozen || screen->timeline.finished;
    const struct tabs tabs = navigation_tabs(navigation);
    struct breadcrumb breadcrumbs[LEVEL_LIMIT];
    const struct view_pane pane = {
        .table = table_pane_of(screen, PANE_VIEW),
        .flame = &screen->tables.flame,
        .table_is_of_other_view =
            screen->tables.view != query.view || screen->tables.depth != navigation->depth,
        .tabs = &tabs,
        .breadcrumbs = breadcrumbs,
        .breadcrumb_count = navigation_breadcrumbs(navigation, facts->scope, breadcrumbs),
        .query = &query,
        .event_name = is_of_one_event ? events->items[facts->event].name : NULL,
        .has_baseline = screen->baseline,
        .loading_names = screen->tables.loading_streak > (is_still ? 0 : 1),
        .offers_stacks = (query.view == &CALLERS_VIEW || query.view == &FLAME_VIEW) &&
                         events_can_record_stacks(screen),
    };
    view_pane_draw(canvas, box, &pane);
}

// Where rows are scarce the panes share a border, which the focused one colours.
static void join_panes(struct canvas *canvas, struct rect box, bool threads_focused)
{
    const enum style style = threads_focused ? STYLE_FAINT : STYLE_ACCENT;
    struct canvas_line line = canvas_line(canvas, box, 0);
    line_repeat(&line, style, L'├', 1);
    line_take(&line, line_room(&line) - 1);
    line_repeat(&line, style, L'┤', 1);
}

static void draw_table_panes(struct canvas *canvas, struct rect area, struct screen *screen)
{
    const bool threads_focused = screen->navigation.focus == PANE_THREADS;
    if (screen->navigation.maximized || area.height < BOTH_PANES_HEIGHT) {
        (threads_focused ? draw_thread_pane : draw_view_pane)(canvas, area, screen);
        return;
    }
    const bool joined = canvas->height < ROOMY_HEIGHT;
    const int needed = (int)MIN(pane_table_row_count(screen, PANE_THREADS), (size_t)area.height);
    screen->thread_rows = MAX(screen->thread_rows, MAX(needed, 2));
    // A short screen lends rows to the pane that has the focus.
    const int percent = !joined ? 42 : threads_focused ? 50 : 34;
    const int most = MAX(area.height * percent / 100, THREAD_PANE_TRIM + 2);
    struct rect upper =
        rect_take_top(&area, MIN(screen->thread_rows + THREAD_PANE_TRIM, most) - joined);
    upper.height += joined;
    draw_thread_pane(canvas, upper, screen);
    draw_view_pane(canvas, area, screen);
    if (joined)
        join_panes(canvas, area, threads_focused);
}

static void draw_notes(struct canvas *canvas, struct screen *screen, const struct notes *notes)
{
    const struct timeline *timeline = &screen->timeline;
    const struct notes_page page = {
        .notes = notes,
        .status = screen->status,
        .history = timeline->history,
        .history_length = timeline_newest(timeline) - timeline_oldest(timeline),
        .history_budget = screen->options->monitor.history_bytes,
    };
    notes_page_draw(canvas, &screen->pager, &page);
}

// The view comes first, unless the threads have the whole screen.
static void draw_help(struct canvas *canvas, struct screen *screen)
{
    const struct navigation *navigation = &screen->navigation;
    const bool only_threads = navigation->maximized && navigation->focus == PANE_THREADS;
    struct help_page help;
    for (enum pane pane = 0; pane < PANE_COUNT; pane++)
        help.topics[(pane == PANE_THREADS) != only_threads] =
            (struct help_topic){navigation_query(navigation, pane).view, screen->tables.items[pane],
                                navigation_shape(navigation, pane)};
    help_draw(canvas, &screen->pager, &help);
}

static void draw_footer(struct canvas *canvas, const struct screen *screen)
{
    const struct footer_line footer = {
        .mode = screen->mode,
        .prompt = &screen->prompt,
        .message = screen->message.text,
        .message_style = screen->message.style,
        .focus = screen->navigation.focus,
        .filtered_pane = screen->filter.pane,
        .shape = navigation_shape(&screen->navigation, PANE_VIEW),
        .zoomed = screen->navigation.depth > 0,
        .in_flame = navigation_is_in_flame(&screen->navigation),
        .can_pick_process = !screen->status->replaying && !screen->options->command,
        .whole_system = screen->options->monitor.target.kind == TARGET_SYSTEM,
        .live = screen_is_live(screen),
        .frozen = screen->timeline.frozen,
        .page_scrolls = screen->pager.positions > 1,
    };
    footer_draw(canvas, &footer);
}

void frame_draw(struct canvas *canvas, struct screen *screen)
{
    struct numbered_events events;
    events_number(screen, &events);
    struct notes notes = screen->status->notes;
    for (enum pane pane = 0; pane < PANE_COUNT; pane++)
        notes_merge(&notes, &facts_of(screen, pane)->summary.notes);

    const bool has_footer = canvas->height > 1;
    struct rect area = {0, 0, canvas->width, canvas->height - has_footer};
    draw_header(canvas, rect_take_top(&area, 1), screen);
    draw_event_bar(canvas, &area, screen, &events);
    draw_quality(canvas, rect_take_top(&area, 1), screen, &notes);
    const struct findings_pane findings = findings_pane_of(screen, &notes);
    findings_lines_draw(canvas, &area, &findings);
    if (screen->status->failed)
        draw_failure(canvas, &area, screen->status->error.text);
    draw_timeline(canvas, rect_take_top(&area, timeline_height(canvas, screen)), screen);
    draw_table_panes(canvas, area, screen);
    if (screen->mode == MODE_HELP)
        draw_help(canvas, screen);
    else if (screen->mode == MODE_NOTES)
        draw_notes(canvas, screen, &notes);
    else if (screen->mode == MODE_FINDINGS)
        findings_page_draw(canvas, &screen->findings.selection, &findings);
    else if (screen->mode == MODE_PICK_EVENT)
        event_picker_draw(canvas, &screen->event_picker, &events);
    if (has_footer)
        draw_footer(canvas, screen);
}
