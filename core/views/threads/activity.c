#include "core/views/threads/activity.h"

#include "core/query/scan.h"

const struct row_accumulator THREAD_ACTIVITY = {.size = sizeof(struct activity)};

struct ratio_sums *activity_ratios(struct result *result, struct activity *activity)
{
    if (!activity->ratios)
        activity->ratios = arena_alloc(&result->storage, RATIO_COUNT * sizeof *activity->ratios);
    return activity->ratios;
}

bool thread_passes_filters(struct result *result, const struct thread_key *thread)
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
            thread_passes_filters(result, sample.thread))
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
        struct ratio_sums *sums = activity ? activity_ratios(result, activity) : NULL;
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

void activity_trace(struct result *result, slot_finder *find, void *context)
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
    activity_trace(result, find_thread, &(uint32_t){0});
}

void activity_gather(struct result *result)
{
    list_threads(result);
    trace_threads(result);
    gather_ratios(result);
    gather_waits(result);
}
