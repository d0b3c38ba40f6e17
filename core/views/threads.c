// The Threads view: every thread of the window, sampled or not, and how it spent its time. Headings
// sum all threads, and those of each process.
#include "core/query/ratios.h"
#include "core/query/scan.h"
#include "core/views/fields.h"
#include "util/real.h"

// What a thread, or a heading's threads, did beside being sampled.
struct activity {
    struct thread thread;
    struct named_wait {
        enum wait_reason reason;
        const char *object;
    } longest_wait;
    uint64_t longest_wait_time;
    struct ratio_sums {
        uint64_t part, whole;
    } * ratios;    // by enum ratio_kind; NULL where the events make none
    uint32_t slot; // one past its place in each interval's `cpus`, or 0
    float *series; // NULL until it is read
};

struct threads_state {
    struct ratio ratios[RATIO_COUNT];
    bool has_ratio[RATIO_COUNT];
    size_t history_end, series_length; // in intervals
    // The CPUs used in each of those, or NAN. An interval has a slot for each of the result's
    // `threads`, and then for each heading.
    float *cpus;
    uint32_t slots, slots_taken;
    struct activity **activities; // by those threads; NULL for one that has no row
};

static const struct row_accumulator ACTIVITY = {.size = sizeof(struct activity)};
static const struct key_list PROCESS_KEYS = {{KEY_PID}}, NO_KEYS;

static struct activity *activity_of(const struct result *result, const struct row *row)
{
    return result_row_state(result, row, &ACTIVITY);
}

static struct ratio_sums *ratios_of(struct result *result, struct activity *activity)
{
    if (!activity->ratios)
        activity->ratios = arena_alloc(&result->storage, RATIO_COUNT * sizeof *activity->ratios);
    return activity->ratios;
}

static bool passes_filters(struct result *result, const struct thread_key *thread)
{
    struct sample sample = EMPTY_SAMPLE;
    sample.thread = thread;
    return filter_passes(result, PART_THREAD, &sample);
}

static const struct thread_total *find_total(const struct result *result,
                                             const struct thread_key *thread)
{
    const struct thread_id id = {thread->pid, thread->tid};
    return hashmap_find(&result->threads.rows, &id);
}

static void bind_thread(struct result *result, struct row *row, const struct thread_total *known)
{
    struct threads_state *state = result->state;
    const uint32_t index = (uint32_t)(known - result->threads.rows.items);
    row->flags |= (known->thread.flags & THREAD_BORN ? ROW_NEW : 0U) |
                  (known->thread.flags & THREAD_EXITED ? ROW_EXITED : 0U);
    state->activities[index] = activity_of(result, row);
    *state->activities[index] = (struct activity){known->thread, .slot = index + 1};
}

// Once a zoom or a list has picked out some code or data, only the threads that touched it have
// rows.
static void list_threads(struct result *result)
{
    const struct query *query = result->query;
    struct threads_state *state = result->state;
    state->activities = arena_alloc(&result->storage, result->threads.rows.count * sizeof(void *));
    for_each (row, &result->rows) {
        const struct thread_total *known = find_total(result, row->sample.thread);
        if (known)
            bind_thread(result, row, known);
    }
    if (query_pinned_parts(query) & ~(unsigned)PART_THREAD || query->dsos || query->symbols)
        return;
    vector_reserve(&result->rows, result->threads.rows.count + 1); // and a heading
    struct sample sample = EMPTY_SAMPLE;
    for_each (known, &result->threads.rows) {
        sample.thread = &known->thread.key;
        if (!state->activities[known - result->threads.rows.items] &&
            passes_filters(result, sample.thread))
            bind_thread(result, result_add_row(result, &sample), known);
    }
}

// NULL where the sample's thread has no row.
static struct activity *activity_in(const struct result *result, const struct sample *sample)
{
    const struct threads_state *state = result->state;
    return state->activities[find_total(result, sample->thread) - result->threads.rows.items];
}

// Goes through some events' samples by thread, with only the filters on threads.
static void scan_threads(struct scan *scan, struct result *result, const struct event_set *events,
                         unsigned parts)
{
    scan_begin(scan, result,
               (struct scan_options){.events = events,
                                     .parts = parts | PART_THREAD,
                                     .only_wait_causes = true,
                                     .unfiltered = PART_ALL & ~PART_THREAD});
}

static void gather_ratios(struct result *result)
{
    const struct threads_state *state = result->state;
    struct event_set events = {0};
    for (enum ratio_kind kind = 0; kind < RATIO_COUNT; kind++) {
        if (state->has_ratio[kind]) {
            events.has[state->ratios[kind].part] = events.has[state->ratios[kind].whole] = true;
            events.count += 2;
        }
    }
    struct scan scan;
    scan_threads(&scan, result, &events, 0);
    while (scan_next(&scan)) {
        struct activity *activity = activity_in(result, &scan.sample);
        struct ratio_sums *sums = activity ? ratios_of(result, activity) : NULL;
        for (enum ratio_kind kind = 0; sums && kind < RATIO_COUNT; kind++) {
            if (state->ratios[kind].part == scan.sample.event)
                sums[kind].part += scan.sample.amount.period;
            if (state->ratios[kind].whole == scan.sample.event)
                sums[kind].whole += scan.sample.amount.period;
        }
    }
    scan_end(&scan);
}

static void gather_waits(struct result *result)
{
    const struct event_set events = event_set_choose(CHOOSE_OFF_CPU, result->input->window, 0);
    struct scan scan;
    scan_threads(&scan, result, &events, PART_WAITING);
    while (scan_next(&scan)) {
        const struct waiting *waiting = scan.sample.waiting;
        struct activity *activity = activity_in(result, &scan.sample);
        if (!activity || waiting->reason == WAIT_UNKNOWN || waiting->reason == WAIT_QUEUED)
            continue;
        const struct key_value wait = {waiting->object, waiting->reason, 0};
        if (aggregate_largest(result, &activity->longest_wait_time,
                              tuples_append(&result->tuples, EMPTY_TUPLE, wait),
                              scan.sample.amount.period))
            activity->longest_wait = (struct named_wait){waiting->reason, waiting->object};
    }
    scan_end(&scan);
}

// Series

// The slot that a thread counts towards, as an activity has it.
typedef uint32_t slot_finder(struct result *result, void *context, const struct thread_key *thread);

// Adds each thread's running time in the last intervals to a slot.
static ALWAYS_INLINE void trace(struct result *result, slot_finder *find, void *context)
{
    const struct threads_state *state = result->state;
    for (size_t i = 0; i < state->series_length; i++) {
        const struct interval *interval =
            history_at(result->input->history, state->history_end - state->series_length + i);
        const float length = (float)(interval->summary.end - interval->summary.start);
        float *cpus = &state->cpus[i * state->slots];
        for_each (thread, &interval->threads) {
            const bool is_timed = thread->flags & THREAD_TIMED && length > 0;
            const uint32_t slot = is_timed ? find(result, context, &thread->key) : 0;
            if (slot)
                cpus[slot - 1] =
                    (isnan(cpus[slot - 1]) ? 0 : cpus[slot - 1]) + (float)thread->running / length;
        }
    }
}

// Threads that do not run are listed in the same order in every interval.
static uint32_t find_thread(struct result *result, void *context, const struct thread_key *thread)
{
    uint32_t *guess = context;
    const struct thread_id id = {thread->pid, thread->tid};
    ++*guess;
    return hashmap_find_guessing(&result->threads.rows, &id, guess) ? *guess + 1 : 0;
}

static void trace_threads(struct result *result)
{
    struct threads_state *state = result->state;
    const struct history *history = result->input->history;
    if (history && history_count(history))
        state->history_end = history_find(history, result->facts->summary.end) + 1;
    state->series_length = MIN(state->history_end, SERIES_LENGTH);
    const size_t headings = 1 + (result->query->processes ? result->rows.count / 2 : 0);
    state->slots_taken = (uint32_t)result->threads.rows.count;
    state->slots = state->slots_taken + (uint32_t)headings;
    state->cpus =
        arena_alloc(&result->storage, state->series_length * state->slots * sizeof(float));
    for (size_t i = 0; i < state->series_length * state->slots; i++)
        state->cpus[i] = NAN;
    trace(result, find_thread, &(uint32_t){0});
}

// Headings

struct process_group {
    int32_t key;
    uint32_t row;         // its heading, or its only thread
    uint32_t count, next; // of its threads; where the next goes in the new order
};

struct process_groups {
    HASHMAP(struct process_group);
};

// It goes by the name of the process's main thread or, where that is not known, of this one.
static uint32_t add_heading(struct result *result, const struct key_list *keys,
                            struct thread_key thread)
{
    thread.tid = thread.pid;
    struct sample sample = EMPTY_SAMPLE;
    sample.thread = &thread;
    struct row *row = result_add_row(result, &sample);
    row->keys = keys;
    row->flags = ROW_HEADING;
    activity_of(result, row)->slot = ++((struct threads_state *)result->state)->slots_taken;
    return (uint32_t)(row - result->rows.items);
}

static void add_to_heading(struct result *result, uint32_t heading, uint32_t thread)
{
    struct row *row = &result->rows.items[heading];
    const struct row *member = &result->rows.items[thread];
    amount_add(&row->sample.amount, member->sample.amount);
    amount_add(&row->before, member->before);
    row->sample.weight += member->sample.weight;
    remote_share_add(result, row, member);
    struct activity *sum = activity_of(result, row);
    const struct activity *more = activity_of(result, member);
    sum->thread.flags |= more->thread.flags & (THREAD_TIMED | THREAD_WAITS_TIMED);
    sum->thread.running += more->thread.running;
    sum->thread.queued += more->thread.queued;
    sum->thread.quota += more->thread.quota;
    sum->thread.unknown += more->thread.unknown;
    for (size_t i = 0; more->ratios && i < RATIO_COUNT; i++) {
        ratios_of(result, sum)[i].part += more->ratios[i].part;
        ratios_of(result, sum)[i].whole += more->ratios[i].whole;
    }
}

static struct process_group *process_of(struct process_groups *processes,
                                        const struct result *result, uint32_t row)
{
    return hashmap_put(processes, &result->rows.items[row].sample.thread->pid);
}

// A process with one thread needs no heading.
static void sum_processes(struct result *result, struct process_groups *processes)
{
    for_each (row, &result->order) {
        struct process_group *process = process_of(processes, result, *row);
        if (process->count == 1) {
            const uint32_t first = process->row;
            process->row =
                add_heading(result, &PROCESS_KEYS, *result->rows.items[first].sample.thread);
            add_to_heading(result, process->row, first);
        }
        if (process->count++)
            add_to_heading(result, process->row, *row);
        else
            process->row = *row;
    }
}

// A heading's history includes threads that ended before the window began.
static uint32_t find_process(struct result *result, void *context, const struct thread_key *thread)
{
    struct process_groups *processes = context;
    const struct process_group *process = hashmap_find(processes, &thread->pid);
    return process && process->count > 1
               ? activity_of(result, &result->rows.items[process->row])->slot
               : 0;
}

static uint32_t find_all_threads(struct result *result, void *slot, const struct thread_key *thread)
{
    const bool is_filtered = result->query->pin_count || result->query->comms;
    return !is_filtered || passes_filters(result, thread) ? *(const uint32_t *)slot : 0;
}

static void group_by_process(struct result *result)
{
    struct process_groups processes = {0};
    sum_processes(result, &processes);
    trace(result, find_process, &processes);
    AUTO_FREE uint32_t *tops = alloc_zeroed(processes.count, sizeof *tops);
    for (size_t i = 0; i < processes.count; i++)
        tops[i] = processes.items[i].row;
    order_sort(result, tops, processes.count);

    uint32_t *grouped = alloc_zeroed(processes.count + result->order.count, sizeof *grouped);
    uint32_t length = 0;
    for (size_t i = 0; i < processes.count; i++) {
        struct process_group *process = process_of(&processes, result, tops[i]);
        if (process->count > 1)
            grouped[length++] = tops[i];
        process->next = length;
        length += process->count;
    }
    for_each (row, &result->order) {
        struct process_group *process = process_of(&processes, result, *row);
        result->rows.items[*row].depth = process->count > 1;
        grouped[process->next++] = *row;
    }
    free(result->order.items);
    result->order.items = grouped;
    result->order.count = result->order.capacity = length;
    hashmap_free(&processes);
}

// Takes the threads as they are listed, and lists them again with their headings.
static void add_headings(struct result *result)
{
    const uint32_t all = add_heading(result, &NO_KEYS, (struct thread_key){0});
    for_each (row, &result->order)
        add_to_heading(result, all, *row);
    trace(result, find_all_threads, &activity_of(result, &result->rows.items[all])->slot);
    if (result->query->processes)
        group_by_process(result);
    *vector_splice(&result->order, 0, 0, 1) = all;
}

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
    list_threads(result);
    trace_threads(result);
    gather_ratios(result);
    gather_waits(result);
    order_rows(result);
    if (result->query->headings)
        add_headings(result);
}

// Columns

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
    return cell->row->keys == &NO_KEYS ? value_text("all threads")
                                       : result_latest_comm(cell->result, cell->row);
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
        const struct view_field field = {column->name, column->title, column->unit,
                                         get_ratio,    kind,          .accumulator = &ACTIVITY};
        if (part->info.has_samples && whole->info.has_samples &&
            !(is_idle && flags & COLUMN_ON_SCREEN))
            view_add_column(
                result,
                (struct view_column){&field, .priority = column->priority, .help = column->help},
                flags);
    }
}

#define ACTIVITY_FIELD(id, ...) \
    static const struct view_field id##_FIELD = {__VA_ARGS__, .accumulator = &ACTIVITY}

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
                         SHOW(UNKNOWN, .flags = COLUMN_LAST), SHOW(ESTIMATED, .flags = COLUMN_LAST),
                         SHOW(TITLE, .flags = COLUMN_LAST), SHOW(QUOTA, .flags = COLUMN_LAST),
                         SHOW(REMOTE, .flags = COLUMN_LAST)),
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
