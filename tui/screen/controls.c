#include "tui/screen/controls.h"

#include "tui/screen/event_bar.h"
#include "tui/screen/event_picker.h"
#include "tui/screen/save.h"

static void move(struct screen *screen, int action)
{
    rows_move(screen, screen->navigation.focus, (enum action)action);
}

static void move_in_flame(struct screen *screen, int action)
{
    if (!screen_shows_flame(screen))
        return;
    screen->navigation.focus = PANE_VIEW;
    move(screen, action);
}

static void step_view(struct screen *screen, int direction)
{
    navigation_step_view(&screen->navigation, direction);
}

static void go_back(struct screen *screen)
{
    navigation_back(&screen->navigation);
}

static void switch_pane(struct screen *screen)
{
    screen->navigation.focus = screen->navigation.focus == PANE_VIEW ? PANE_THREADS : PANE_VIEW;
}

static void maximize(struct screen *screen)
{
    screen->navigation.maximized ^= true;
}

static void fold(struct screen *screen, int open)
{
    rows_fold(screen, open);
}

static void flip_tree(struct screen *screen)
{
    if (screen_shows_tree(screen))
        navigation_flip_tree(&screen->navigation);
    else
        navigation_set_view(&screen->navigation, VIEW_CALLERS);
}

static void hide_code(struct screen *screen, int kernel)
{
    *(kernel ? &screen->navigation.hide_kernel : &screen->navigation.hide_user) ^= true;
    navigation_invalidate(&screen->navigation);
}

static void freeze(struct screen *screen)
{
    timeline_toggle_freeze(&screen->timeline);
    if (!screen->timeline.held)
        navigation_invalidate(&screen->navigation);
}

static void step_time(struct screen *screen, int direction)
{
    if (timeline_step(&screen->timeline, direction))
        navigation_invalidate(&screen->navigation);
    else
        screen_tell(screen, STYLE_PLAIN, "this is the %s interval",
                    direction < 0 ? "oldest" : "newest");
}

static void next_window(struct screen *screen)
{
    timeline_next_span(&screen->timeline);
    navigation_invalidate(&screen->navigation);
}

static void set_baseline(struct screen *screen, int mark)
{
    if (screen->marked_baseline)
        baseline_free(screen->marked_baseline);
    screen->marked_baseline = NULL;
    screen->baseline_dropped = true;
    if (mark) {
        AUTO_INPUT struct screen_input input;
        screen_input_open(&input, screen);
        screen->marked_baseline = baseline_create(&input.window);
    }
    screen_tell(screen, STYLE_PLAIN,
                mark ? "baseline marked: CHANGE is now against this window; B drops it"
                     : "no baseline: CHANGE is against the window before");
    navigation_invalidate(&screen->navigation);
}

static void reset(struct screen *screen)
{
    if (screen->status->finished) {
        screen_tell(screen, STYLE_WARNING, "no more data will come, so the history was kept");
        return;
    }
    timeline_reset(&screen->timeline);
    navigation_invalidate(&screen->navigation);
    screen_tell(screen, STYLE_PLAIN, "the history was reset");
}

static void open_filter(struct screen *screen)
{
    struct navigation *navigation = &screen->navigation;
    const bool in_threads = navigation->focus == PANE_THREADS;
    const bool threads_alone = navigation->maximized || *navigation->threads.search;
    screen->filtered_pane = in_threads && threads_alone ? PANE_THREADS : PANE_VIEW;
    screen->filter_may_move = in_threads && !threads_alone;
    screen_enter(screen, MODE_FILTER, navigation_level(navigation, screen->filtered_pane)->search);
}

static void open_page(struct screen *screen, int mode)
{
    screen_enter(screen, (enum mode)mode, "");
}

static void repaint(struct screen *screen)
{
    display_invalidate(screen->display);
}

static void quit(struct screen *screen)
{
    screen->quitting = true;
}

// Each action has a plain handler, or one that takes the argument.
static const struct {
    void (*plain)(struct screen *screen);
    void (*given)(struct screen *screen, int argument);
    int argument;
} handlers[ACTION_COUNT] = {
    [ACTION_UP] = {NULL, move, ACTION_UP},
    [ACTION_DOWN] = {NULL, move, ACTION_DOWN},
    [ACTION_PAGE_UP] = {NULL, move, ACTION_PAGE_UP},
    [ACTION_PAGE_DOWN] = {NULL, move, ACTION_PAGE_DOWN},
    [ACTION_FIRST] = {NULL, move, ACTION_FIRST},
    [ACTION_LAST] = {NULL, move, ACTION_LAST},
    [ACTION_PREVIOUS_VIEW] = {NULL, step_view, -1},
    [ACTION_NEXT_VIEW] = {NULL, step_view, 1},
    [ACTION_ZOOM] = {.plain = rows_open},
    [ACTION_BACK] = {.plain = go_back},
    [ACTION_OTHER_PANE] = {.plain = switch_pane},
    [ACTION_MAXIMIZE] = {.plain = maximize},
    [ACTION_NEXT_EVENT] = {NULL, event_bar_select_next, 1},
    [ACTION_PREVIOUS_EVENT] = {NULL, event_bar_select_next, -1},
    [ACTION_PICK_EVENT] = {.plain = event_picker_open},
    [ACTION_FILTER] = {.plain = open_filter},
    [ACTION_SORT_LEFT] = {NULL, rows_sort, -1},
    [ACTION_SORT_RIGHT] = {NULL, rows_sort, 1},
    [ACTION_SORT_REVERSE] = {NULL, rows_sort, 0},
    [ACTION_HIDE_KERNEL] = {NULL, hide_code, true},
    [ACTION_HIDE_USER] = {NULL, hide_code, false},
    [ACTION_FREEZE] = {.plain = freeze},
    [ACTION_EARLIER] = {NULL, step_time, -1},
    [ACTION_LATER] = {NULL, step_time, 1},
    [ACTION_WINDOW] = {.plain = next_window},
    [ACTION_MARK_BASELINE] = {NULL, set_baseline, true},
    [ACTION_CLEAR_BASELINE] = {NULL, set_baseline, false},
    [ACTION_RESET] = {.plain = reset},
    [ACTION_ANNOTATE] = {.plain = rows_annotate},
    [ACTION_NEXT_MATCH] = {.plain = rows_find_next},
    [ACTION_UNFOLD] = {NULL, fold, true},
    [ACTION_FOLD] = {NULL, fold, false},
    [ACTION_FLIP_TREE] = {.plain = flip_tree},
    [ACTION_FRAME_LEFT] = {NULL, move_in_flame, ACTION_FRAME_LEFT},
    [ACTION_FRAME_RIGHT] = {NULL, move_in_flame, ACTION_FRAME_RIGHT},
    [ACTION_SNAPSHOT] = {.plain = save_snapshot},
    [ACTION_SAVE_AS] = {.plain = save_as_open},
    [ACTION_NOTES] = {NULL, open_page, MODE_NOTES},
    [ACTION_HELP] = {NULL, open_page, MODE_HELP},
    [ACTION_REPAINT] = {.plain = repaint},
    [ACTION_QUIT] = {.plain = quit},
};

void controls_act(struct screen *screen, enum action action)
{
    if (handlers[action].plain)
        handlers[action].plain(screen);
    else if (handlers[action].given)
        handlers[action].given(screen, handlers[action].argument);
}

static void toggle_by_key(struct screen *screen, size_t place)
{
    size_t order[EVENT_LIMIT];
    if (place < event_bar_order(screen, order))
        event_bar_toggle(screen, order[place]);
    else
        screen_tell(screen, STYLE_PLAIN, "there is no event %zu; e adds one", place + 1);
}

static void browse_input(struct screen *screen, struct input input)
{
    const enum action action = action_for_key(input.key);
    if (input_is_mouse(input))
        controls_mouse(screen, input);
    else if (action == ACTION_TOGGLE_EVENT)
        toggle_by_key(screen, input.key - '1');
    else if (action != ACTION_NONE)
        controls_act(screen, action);
}

static void filter_pane(struct screen *screen, enum pane pane)
{
    if (pane != screen->filtered_pane)
        navigation_set_search(&screen->navigation, screen->filtered_pane, "");
    navigation_set_search(&screen->navigation, pane, screen->prompt.text);
    screen->filtered_pane = pane;
}

static bool filter_finds_rows(struct screen *screen, enum pane pane)
{
    filter_pane(screen, pane);
    const struct table *table = screen_table(screen, pane);
    for (size_t row = 0; row < table_row_count(table); row++)
        if (!(table_row(table, row).flags & ROW_HEADING))
            return true;
    return false;
}

void controls_settle_filter(struct screen *screen)
{
    if (screen->filter_unsettled && !filter_finds_rows(screen, PANE_VIEW) &&
        !filter_finds_rows(screen, PANE_THREADS))
        filter_pane(screen, PANE_VIEW);
    screen->filter_unsettled = false;
}

static void filter_input(struct screen *screen, struct input input)
{
    if (prompt_edit(&screen->prompt, input)) {
        filter_pane(screen, screen->filter_may_move ? PANE_VIEW : screen->filtered_pane);
        screen->filter_unsettled = screen->filter_may_move;
        return;
    }
    controls_settle_filter(screen);
    if (input.key == INPUT_TAB) {
        screen->filter_may_move = false;
        filter_pane(screen, screen->filtered_pane == PANE_VIEW ? PANE_THREADS : PANE_VIEW);
    } else if (input.key == INPUT_ESCAPE) {
        navigation_set_search(&screen->navigation, screen->filtered_pane, "");
        screen->mode = MODE_BROWSE;
    } else if (input.key == INPUT_ENTER || input.key == INPUT_UP || input.key == INPUT_DOWN) {
        screen->mode = MODE_BROWSE;
        if (input.key != INPUT_ENTER)
            screen->navigation.focus = screen->filtered_pane;
    }
}

// Any key that does not scroll the page closes it.
static void page_input(struct screen *screen, struct input input)
{
    const enum action action = input.key == INPUT_WHEEL_UP     ? ACTION_UP
                               : input.key == INPUT_WHEEL_DOWN ? ACTION_DOWN
                                                               : action_for_key(input.key);
    if (!selection_move(&screen->list, action, screen->list_length))
        screen->mode = MODE_BROWSE;
}

void controls_handle(struct screen *screen, struct input input)
{
    static void (*const by_mode[MODE_COUNT])(struct screen *, struct input) = {
        [MODE_BROWSE] = browse_input,
        [MODE_FILTER] = filter_input,
        [MODE_SAVE_AS] = save_as_input,
        [MODE_OVERWRITE] = save_overwrite_input,
        [MODE_HELP] = page_input,
        [MODE_NOTES] = page_input,
        [MODE_PICK_EVENT] = event_picker_input,
    };
    screen->message.text[0] = 0;
    by_mode[screen->mode](screen, input);
}
