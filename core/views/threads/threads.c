// The Threads view: every thread of the window, sampled or not, and how it spent its time.
#include "core/views/fields.h"
#include "core/views/threads/activity.h"
#include "util/real.h"

// A recording may have samples, and nothing that says when its threads ran.
static bool without_times(const struct result *result)
{
    return isnan(result->facts->cpu_pct) && result->facts->summary.samples;
}

static void gather(struct result *result)
{
    if (without_times(result))
        order_choose(result, "percent");
    aggregate_rows(result);
    activity_gather(result);
    order_rows(result);
    if (result->query->headings)
        threads_add_headings(result);
}

static bool with_times(const struct result *result)
{
    return !without_times(result);
}

static bool with_unknown_time(const struct result *result)
{
    return result->facts->has_unknown_time;
}

static bool with_quota_time(const struct result *result)
{
    return result->facts->summary.resources.used[RESOURCE_QUOTA_TIME].amount;
}

static bool with_processes(const struct result *result)
{
    return result->query->processes;
}

static bool with_history(const struct result *result)
{
    return result->input->history;
}

static const struct thread *thread_of(const struct cell *cell)
{
    return &((const struct activity *)cell->state)->thread;
}

// A heading has no value for a key that its threads differ in.
static struct value get_id(const struct cell *cell)
{
    return keys_include(cell->row->keys, cell->argument)
               ? KEYS[cell->argument].read(cell->result, &cell->row->sample)
               : value_null();
}

static struct value get_name(const struct cell *cell)
{
    return keys_include(cell->row->keys, KEY_PID) ? result_latest_comm(cell->result, cell->row)
                                                  : value_text("all threads");
}

static struct value share_of_window(const struct cell *cell, uint64_t time,
                                    enum thread_flag measured)
{
    return thread_of(cell)->flags & measured ? value_percent(time, result_length(cell->result))
                                             : value_null();
}

static struct value get_cpu(const struct cell *cell)
{
    return share_of_window(cell, thread_of(cell)->running, THREAD_TIMED);
}

static struct value get_queued(const struct cell *cell)
{
    return share_of_window(cell, thread_of(cell)->queued, THREAD_WAITS_TIMED);
}

static struct value get_quota(const struct cell *cell)
{
    return resources_have(&cell->result->facts->summary.resources, RESOURCE_QUOTA_TIME)
               ? share_of_window(cell, thread_of(cell)->quota, THREAD_WAITS_TIMED)
               : value_null();
}

// Summed over threads, it would only count the idle ones.
static struct value get_blocked(const struct cell *cell)
{
    if (cell->row->flags & ROW_HEADING)
        return value_null();
    return share_of_window(cell, thread_of(cell)->blocked, THREAD_WAITS_TIMED);
}

static struct value get_unknown(const struct cell *cell)
{
    const struct thread *thread = thread_of(cell);
    if (!thread->unknown && !(thread->flags & THREAD_TIMED))
        return value_null();
    return value_percent(thread->unknown, result_length(cell->result));
}

static struct value get_flag(const struct cell *cell)
{
    return value_bool(thread_of(cell)->flags & cell->argument);
}

// A full bar is one CPU, or a heading's busiest moment where that is more.
static struct value get_history(const struct cell *cell)
{
    const struct threads_state *state = cell->result->state;
    struct activity *activity = cell->state;
    const size_t length = activity->slot ? state->series_length : 0;
    if (!activity->series)
        activity->series = arena_alloc(&cell->result->storage, SERIES_LENGTH * sizeof(float));
    float *points = activity->series, peak = NAN;
    for (size_t i = 0; i < length; i++) {
        points[i] = state->cpus[i * state->slots + activity->slot - 1];
        peak = (float)larger_known(peak, points[i]);
    }
    for (size_t i = 0; peak > 1 && i < length; i++)
        points[i] /= peak;
    return isnan(peak) ? value_null() : value_series(points, length);
}

static bool is_mostly_blocked(const struct thread *thread, bool has_samples)
{
    const uint64_t awake = thread->running + thread->queued;
    return thread->flags & THREAD_WAITS_TIMED && thread->blocked > (has_samples ? 3 : 1) * awake;
}

enum { BUSY_CPU_PCT = 10 }; // from here on, a lack of samples needs explaining

static bool runs_at_least(const struct cell *cell, uint64_t cpu_pct)
{
    return activity_of(cell->result, cell->row)->thread.running * 100 >=
           MAX(result_length(cell->result), 1) * cpu_pct;
}

// Below that, a thread's few samples are of waking up and going back to sleep.
static bool has_hot_code(const struct cell *cell)
{
    enum { LEAST_CPU_PCT = 1 };
    return !cell->result->events.is_waiting && ((const struct hottest *)cell->state)->period &&
           runs_at_least(cell, LEAST_CPU_PCT);
}

static struct value get_doing(const struct cell *cell)
{
    struct resolver *resolver = cell->result->resolver;
    const struct activity *activity = activity_of(cell->result, cell->row);
    const struct hottest *hottest = cell->state;
    const struct named_wait *wait = &activity->longest_wait;
    if (cell->row->flags & ROW_HEADING)
        return value_null();
    const bool blocked = is_mostly_blocked(&activity->thread, hottest->period);
    const bool names_wait = blocked && wait->reason != WAIT_UNKNOWN;
    if (!hottest->period && !cell->result->events.is_waiting && runs_at_least(cell, BUSY_CPU_PCT))
        return value_text("runs, but has no samples");
    if (names_wait && !has_hot_code(cell))
        return value_text(resolver_format(resolver, "waits: %s%s%s", wait_reason_name(wait->reason),
                                          wait->object ? " " : "",
                                          wait->object ? wait->object : ""));
    if (!hottest->period)
        return value_text(blocked ? "waits" : NULL);
    const uint64_t period = MAX(cell->row->sample.amount.period, hottest->period);
    return value_text(
        resolver_format(resolver, "%s %.0f%%%s%s", code_label(resolver, hottest->code),
                        value_percent(hottest->period, period).real, names_wait ? ", waits: " : "",
                        names_wait ? wait_reason_name(wait->reason) : ""));
}

static struct value get_ratio(const struct cell *cell)
{
    const struct threads_state *state = cell->result->state;
    const struct ratio_sums *sums = ((const struct activity *)cell->state)->ratios;
    if (!sums || !sums[cell->argument].part)
        return value_null();
    return value_real(ratio_of(&cell->result->facts->summary, &state->ratios[cell->argument],
                               sums[cell->argument].part, sums[cell->argument].whole));
}

// A column for each ratio whose events both sample.
static void add_ratios(struct result *result, unsigned flags)
{
    struct threads_state *state = result->state;
    const struct summary *summary = &result->facts->summary;
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        state->has_ratio[kind] = ratio_find(summary, kind, 0, &state->ratios[kind]);
        if (!state->has_ratio[kind])
            continue;
        const struct reading *part = &summary->events.items[state->ratios[kind].part];
        const struct reading *whole = &summary->events.items[state->ratios[kind].whole];
        const bool is_idle = (part->info.state != EVENT_ON && !part->samples) ||
                             (whole->info.state != EVENT_ON && !whole->samples);
        const struct column *column = &RATIOS[kind].column;
        const struct view_field field = {column->name, column->title,
                                         column->unit, get_ratio,
                                         kind,         .accumulator = &THREAD_ACTIVITY};
        if (part->info.has_samples && whole->info.has_samples &&
            !(is_idle && flags & COLUMN_ON_SCREEN))
            view_add_column(
                result,
                (struct view_column){&field, .priority = column->priority, .help = column->help},
                flags);
    }
}

#define ACTIVITY_FIELD(id, ...) \
    static const struct view_field id##_FIELD = {__VA_ARGS__, .accumulator = &THREAD_ACTIVITY}

ACTIVITY_FIELD(PID, "pid", "PID", UNIT_ID, get_id, KEY_PID, .help = "the process's id");
ACTIVITY_FIELD(TID, "tid", "TID", UNIT_ID, get_id, KEY_TID, .help = "the thread's id");
ACTIVITY_FIELD(NAME, "comm", "NAME", UNIT_NAME, get_name, .needs = NEED_THREADS,
               .help = "the thread's name");
ACTIVITY_FIELD(CPU, "cpu_pct", "CPU%", UNIT_PERCENT, get_cpu,
               .help = "time running; 100 is one CPU. The bar's shaded part is QUEUED");
ACTIVITY_FIELD(QUEUED, "queued_pct", "QUEUED", UNIT_PERCENT, get_queued,
               .help = "% of the time ready to run, but waiting for a CPU");
ACTIVITY_FIELD(QUOTA, "quota_pct", "QUOTA", UNIT_PERCENT, get_quota,
               .help = "the part of QUEUED in which a CPU quota throttled it");
ACTIVITY_FIELD(BLOCKED, "blocked_pct", "BLOCKED", UNIT_PERCENT, get_blocked,
               .help = "% of the time asleep, on a lock, I/O or a timer");
ACTIVITY_FIELD(UNKNOWN, "unknown_pct", "UNKNOWN", UNIT_PERCENT, get_unknown,
               .help = "% of the time whose records were lost");
ACTIVITY_FIELD(ESTIMATED, "estimated", "ESTIMATED", UNIT_NAME, get_flag, THREAD_ESTIMATED);
ACTIVITY_FIELD(NEW, "new", "NEW", UNIT_NAME, get_flag, THREAD_BORN);
ACTIVITY_FIELD(EXITED, "exited", "EXITED", UNIT_NAME, get_flag, THREAD_EXITED);
ACTIVITY_FIELD(HISTORY, "history", "HISTORY", UNIT_SERIES, get_history, .when = with_history,
               .help = "CPU% in the last intervals, the newest on the right");
static const struct view_field DOING_FIELD = {
    "doing",
    "DOING (% OF THREAD)",
    UNIT_SYMBOL,
    get_doing,
    .accumulator = &HOTTEST_FUNCTION,
    .help = "its hottest function, as a share of its own samples, which SELF% agrees with once the "
            "thread is selected; and its longest wait"};
static const struct view_field RATIOS_FIELD = {.expand = add_ratios};

const struct view THREADS_VIEW = {
    .name = "threads",
    .title = "Threads",
    .question = "Which threads are busy, and what holds up the others?",
    .hotkey = 'H',
    .keys = {{KEY_PID, KEY_TID}},
    .data = VIEW_COLUMNS(SHOW(KEYS_AND_SUMS), SHOW(NAME), SHOW(HOTTEST), SHOW(CPU), SHOW(QUEUED),
                         SHOW(BLOCKED), SHOW(NEW), SHOW(EXITED), SHOW(RATIOS), LATENCY_IN_DATA,
                         SHOW_LAST(UNKNOWN), SHOW_LAST(ESTIMATED), SHOW_LAST(TITLE),
                         SHOW_LAST(QUOTA), SHOW_LAST(REMOTE)),
    .screen = VIEW_COLUMNS(
        SHOW(PID, .priority = 2, .when = with_processes), SHOW(TID),
        SHOW(NAME, .flags = COLUMN_INDENTED), SHOW(CPU, .flags = COLUMN_BAR, .when = with_times),
        SHOW(QUEUED, .priority = 2, .when = with_times),
        SHOW(QUOTA, .priority = 1, .when = with_quota_time),
        SHOW(BLOCKED, .priority = 2, .when = with_times),
        SHOW(UNKNOWN, .priority = 2, .when = with_unknown_time),
        SHOW(PERCENT, .priority = 6, .when = with_times),
        SHOW(PERCENT, .flags = COLUMN_BAR, .when = without_times),
        SHOW(SAMPLES, .priority = 2, .when = without_times),
        SHOW(CHANGE, .priority = 4, .when = with_baseline), SHOW(RATIOS), LATENCY_ON_SCREEN(4),
        SHOW(REMOTE, .priority = 2), SHOW(HISTORY, .priority = 3, .when = with_times),
        SHOW(DOING, .priority = 1),
        SHOW(MAIN_TITLE, .priority = 1, .flags = COLUMN_KEEPS_END, .when = with_many_titles),
        SHOW(MAIN_TITLE, .priority = 3, .flags = COLUMN_KEEPS_END, .when = with_one_title)),
    .sort = "cpu_pct",
    .state_size = sizeof(struct threads_state),
    .inside = &FUNCTIONS_VIEW,
    .gather = gather,
};
