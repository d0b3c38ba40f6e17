// The Top-down view: what became of each thread's issue slots. Its rows are counts, and not
// samples.
#include "core/model/topdown_totals.h"
#include "core/query/filter.h"
#include "core/views/fields.h"
#include "util/real.h"

#define NOTABLE_POINTS 3.0

// The state of a row.
struct slot_use {
    struct topdown now, before;
    const char *pmu;
    double cpu_pct;
    float bar[LEVEL_1_SHARES], history[SERIES_LENGTH];
    size_t history_length;
};

static const struct row_accumulator SLOT_USE = {.size = sizeof(struct slot_use)};
// A thread has a row for each type of core, which the CPU key tells apart.
static const struct key_list HYBRID_KEYS = {{KEY_PID, KEY_TID, KEY_CPU}};

// What it means for a share to be the largest, and the view that shows where that happens.
static const struct bottleneck {
    const char *name, *meaning, *view;
} BOTTLENECKS[SHARE_COUNT] = {
    // clang-format off
    [SHARE_RETIRING] = {"retiring", "do useful work, so only less work is faster", "functions"},
    [SHARE_BAD_SPECULATION] = {"bad speculation", "are thrown away, mostly after mispredicted branches", "branches"},
    [SHARE_FRONTEND] = {"front end", "wait for instructions to be fetched and decoded", "functions"},
    [SHARE_BACKEND] = {"back end", "wait for data or for execution units", "memory"},
    [SHARE_SMT] = {"SMT sibling", "go to the other thread of the core", "functions"},
    [SHARE_HEAVY] = {"heavy ops", "go to instructions of many operations, or microcode", "functions"},
    [SHARE_LIGHT] = {"retiring", "do useful work, so only less work is faster", "functions"},
    [SHARE_MISPREDICT] = {"mispredicts", "are thrown away after mispredicted branches", "branches"},
    [SHARE_MACHINE_CLEARS] = {"machine clears", "are thrown away, as when memory order is violated", "functions"},
    [SHARE_FETCH_LATENCY] = {"fetch latency", "wait for code that missed a cache or the TLB", "functions"},
    [SHARE_FETCH_BANDWIDTH] = {"fetch bandwidth", "wait for the decoders", "functions"},
    [SHARE_MEMORY] = {"memory", "wait for loads and stores", "memory"},
    [SHARE_CORE] = {"core", "wait for execution units or earlier results", "functions"},
    // clang-format on
};

static struct slot_use *use_of(const struct result *result, const struct row *row)
{
    return result_row_state(result, row, &SLOT_USE);
}

static void sum_window(struct topdown_totals *totals, const struct window *window,
                       const struct comparison *comparison)
{
    for_each (interval, &window->intervals) {
        for_each (row, &(*interval)->topdowns) {
            struct topdown_total_key key = topdown_total_key(*interval, row);
            struct thread_key thread = (*interval)->threads.items[row->key.thread].key;
            if (comparison)
                comparison_translate(comparison, &thread);
            key.thread = (struct thread_id){thread.pid, thread.tid};
            topdown_totals_add(totals, key, row);
        }
    }
}

static const struct thread_total *thread_of(const struct result *result,
                                            const struct topdown_total *total)
{
    return hashmap_find(&result->threads.rows, &total->key.thread);
}

// Writes one past each total's row, or 0. A row's amount is its counters' time, which
// --percent-limit goes by.
static void add_rows(struct result *result, const struct topdown_totals *totals, uint32_t *row_of)
{
    const struct thread_total *threads = result->threads.rows.items;
    AUTO_FREE uint64_t *on_all_types = alloc_zeroed(result->threads.rows.count, sizeof(uint64_t));
    for_each (total, &totals->rows)
        on_all_types[thread_of(result, total) - threads] += total->sums.enabled;
    for_each (total, &totals->rows) {
        const struct thread_total *known = thread_of(result, total);
        struct sample sample = EMPTY_SAMPLE;
        sample.thread = &known->thread.key;
        sample.cpu = (uint16_t)(total->key.pmu ? hash_string(total->key.pmu) % NO_CPU : NO_CPU);
        result->totals[SIDE_NOW].all.period += total->sums.enabled;
        if (!filter_passes(result, PART_THREAD, &sample))
            continue;
        struct row *row = result_add_row(result, &sample);
        row_of[total - totals->rows.items] = (uint32_t)result->rows.count;
        row->keys = total->key.pmu ? &HYBRID_KEYS : row->keys;
        row->sample.amount.period = total->sums.enabled;
        row->flags |= (known->thread.flags & THREAD_EXITED ? ROW_EXITED : 0U) |
                      (topdown_is_unusable(&total->sums) ? ROW_ALERT : 0U);
        const double here = (double)total->sums.enabled / (double)on_all_types[known - threads];
        const double cpu_pct = 100 * (double)known->thread.running / (double)result_length(result);
        *use_of(result, row) =
            (struct slot_use){total->sums, .pmu = total->key.pmu,
                              .cpu_pct = known->thread.flags & THREAD_TIMED ? cpu_pct * here : NAN};
    }
}

// NULL where that thread has no row.
static struct row *find_row(struct result *result, const struct topdown_totals *totals,
                            const uint32_t *row_of, const struct topdown_total_key *key)
{
    const struct topdown_total *total = hashmap_find(&totals->rows, key);
    const uint32_t number = total ? row_of[total - totals->rows.items] : 0;
    return number ? &result->rows.items[number - 1] : NULL;
}

// SHARE_COUNT stands for the largest.
static double change_of(const struct slot_use *use, enum topdown_share share)
{
    share = share == SHARE_COUNT ? topdown_largest(&use->now) : share;
    return share == SHARE_COUNT
               ? NAN
               : topdown_percent(&use->now, share) - topdown_percent(&use->before, share);
}

static void compare(struct result *result, const struct topdown_totals *totals,
                    const uint32_t *row_of)
{
    CLEANUP(topdown_totals_free) struct topdown_totals earlier = {0};
    sum_window(&earlier, result->comparison.window, &result->comparison);
    for_each (total, &earlier.rows) {
        result->totals[SIDE_BEFORE].all.period += total->sums.enabled;
        struct row *row = find_row(result, totals, row_of, &total->key);
        if (!row)
            continue;
        use_of(result, row)->before = total->sums;
        row->flags |=
            fabs(change_of(use_of(result, row), SHARE_COUNT)) >= NOTABLE_POINTS ? ROW_CHANGED : 0U;
    }
}

static void trace(struct result *result, const struct topdown_totals *totals,
                  const uint32_t *row_of)
{
    const struct history *history = result->input->history;
    const size_t end = history_find(history, result->facts->summary.end) + 1;
    const size_t length = MIN(end, SERIES_LENGTH);
    for_each (row, &result->rows)
        for (size_t i = 0; i < length; i++)
            use_of(result, row)->history[i] = NAN;
    for (size_t i = 0; i < length; i++) {
        const struct interval *interval = history_at(history, end - length + i);
        for_each (counts, &interval->topdowns) {
            const struct topdown_total_key key = topdown_total_key(interval, counts);
            const struct row *row = find_row(result, totals, row_of, &key);
            struct slot_use *use = row ? use_of(result, row) : NULL;
            if (!use || topdown_largest(&use->now) == SHARE_COUNT)
                continue;
            use->history[i] = (float)topdown_percent(counts, topdown_largest(&use->now)) / 100;
            use->history_length = length;
        }
    }
}

static void gather(struct result *result)
{
    const struct query_input *input = result->input;
    for_each (interval, &input->window->intervals)
        thread_totals_add_interval(&result->threads, *interval);
    CLEANUP(topdown_totals_free) struct topdown_totals totals = {0};
    sum_window(&totals, input->window, NULL);
    AUTO_FREE uint32_t *row_of = alloc_zeroed(totals.rows.count, sizeof *row_of);
    add_rows(result, &totals, row_of);
    if (result->comparison.window)
        compare(result, &totals, row_of);
    if (input->history && history_count(input->history))
        trace(result, &totals, row_of);
    order_rows(result);
}

// Functions stands in for a view that this run cannot fill. Branches starts its own recording.
static const struct view *locating_view(const struct result *result, enum topdown_share share)
{
    AUTO_FREE struct event_infos *events = alloc_one(struct event_infos);
    for_each (reading, &result->facts->summary.events)
        if (events->count < EVENT_LIMIT)
            events->items[events->count++] = reading->info;
    const struct view *view;
    if (share == SHARE_COUNT || !view_parse(BOTTLENECKS[share].view, &view, &(struct error){0}))
        return &FUNCTIONS_VIEW;
    const bool can_fill = view_can_fill(view, events, false) ||
                          (view == &BRANCHES_VIEW &&
                           !notes_find(&result->facts->summary.notes, NOTE_NO_BRANCH_STACKS, 0));
    return can_fill ? view : &FUNCTIONS_VIEW;
}

static const struct view *zoom(struct query *query, struct result *result, const struct row *row)
{
    query->zoomed_events = CHOOSE_BY_VIEW;
    const struct view *view =
        locating_view(result, topdown_largest_part(&use_of(result, row)->now));
    query->sort = view == &BRANCHES_VIEW ? "mispredicted" : NULL;
    return view;
}

static bool pin(struct query *query, struct result *result, const struct row *row)
{
    return pin_keys(query, result, row, &result->keys);
}

static const char *explain_row(struct result *result, const struct row *row)
{
    const struct slot_use *use = use_of(result, row);
    const enum topdown_share share = topdown_largest_part(&use->now);
    if (topdown_is_unusable(&use->now))
        return "unusable: the PMU gave counts that no CPU could; pmutop --selftest topdown checks "
               "it";
    if (share == SHARE_COUNT)
        return "not counted yet: if that lasts, turn other events off to free some counters";
    const struct value name = result_latest_comm(result, row);
    const struct view *view = locating_view(result, share);
    // Light operations go by the name of all that retires, so the figure is of that too.
    return resolver_format(
        result->resolver, "%.0f%% of %s's slots %s; %s (key %c) shows where",
        topdown_percent(&use->now, share == SHARE_LIGHT ? SHARE_RETIRING : share),
        name.kind == VALUE_TEXT ? name.text : "this thread", BOTTLENECKS[share].meaning,
        view->title, view->hotkey);
}

static const char *explain_emptiness(const struct result *result)
{
    const struct summary *summary = &result->facts->summary;
    if (!result->events.count && notes_find(&summary->notes, NOTE_NO_PMU, 0))
        return "top-down needs a hardware PMU, and this run had none";
    if (!result->events.count)
        return "this view needs a live run with --topdown, on a CPU that has top-down events";
    if (summary->events.items[result->events.main].info.state != EVENT_ON)
        return result->facts->empty_hint; // as in any view
    return result->totals[SIDE_NOW].all.period
               ? "no thread that ran passes the zoom and filters"
               : "no thread has run with top-down counters in this window";
}

static void describe(struct result *result)
{
    struct table_facts *facts = result->facts;
    facts->samples = facts->summary.samples; // the run's, since its own events take none
    const struct row *first =
        result->order.count ? &result->rows.items[result->order.items[0]] : NULL;
    facts->empty_hint = table_keep_text(result->table, first ? explain_row(result, first)
                                                             : explain_emptiness(result));
    for_each (index, &result->order) {
        const struct topdown *sums = &use_of(result, &result->rows.items[*index])->now;
        if (topdown_is_scaled(sums)) {
            facts->origin = "scaled";
            notes_add_text(&facts->summary.notes, "top-down shares are scaled: they are estimates "
                                                  "from part of the time, or from separate counts");
        }
        if (topdown_is_unusable(sums))
            notes_add_text(&facts->summary.notes,
                           "some top-down counts are unusable: no CPU could have given them");
    }
    if (!first)
        return;
    if (result->comparison.is_baseline && !result->totals[SIDE_BEFORE].all.period)
        notes_add_text(&facts->summary.notes, "the baseline has no top-down counts");
    if (query_pinned_parts(result->query) & ~(unsigned)PART_THREAD || result->query->dsos ||
        result->query->symbols || result->query->hide_kernel || result->query->hide_user) {
        facts->origin = facts->origin ? "scaled, of whole threads" : "of whole threads";
        notes_add_text(&facts->summary.notes, "top-down shares are of whole threads, so a zoom or "
                                              "filter on code does not narrow them");
    }
}

// Columns

static struct value get_share(const struct cell *cell)
{
    return value_real(
        topdown_percent(&((const struct slot_use *)cell->state)->now, cell->argument));
}

static struct value get_change(const struct cell *cell)
{
    return value_real(change_of(cell->state, cell->argument));
}

static struct value get_bar(const struct cell *cell)
{
    struct slot_use *use = cell->state;
    if (topdown_largest(&use->now) == SHARE_COUNT)
        return value_null();
    for (enum topdown_share share = 0; share < SHARE_HEAVY; share++)
        use->bar[share] = (float)larger_known(topdown_percent(&use->now, share) / 100, 0);
    struct value bar = value_series(use->bar, LEVEL_1_SHARES);
    bar.is_stacked = true;
    return bar;
}

enum slot_fact { CPU, PMU, BOUND, SCALED, UNUSABLE, RUNNING, SECONDS, HISTORY };

static struct value get_fact(const struct cell *cell)
{
    const struct slot_use *use = cell->state;
    const enum topdown_share share = topdown_largest_part(&use->now);
    const bool is_unusable = topdown_is_unusable(&use->now);
    const struct value facts[] = {
        [CPU] = value_real(use->cpu_pct),
        [PMU] = value_text(use->pmu),
        [BOUND] = value_text(is_unusable           ? "unusable"
                             : share < SHARE_COUNT ? BOTTLENECKS[share].name
                                                   : NULL),
        [SCALED] = value_bool(topdown_is_scaled(&use->now)),
        [UNUSABLE] = value_bool(is_unusable),
        [RUNNING] = value_percent(use->now.running, use->now.enabled),
        [SECONDS] = value_real((double)use->now.usable / 1e9),
        [HISTORY] = value_series(use->history, use->history_length),
    };
    return facts[cell->argument];
}

static bool any_row(const struct result *result, bool (*has)(const struct topdown *row))
{
    for_each (interval, &result->input->window->intervals)
        for_each (row, &(*interval)->topdowns)
            if (has(row))
                return true;
    return false;
}

#define WHEN_ANY_ROW(name, condition)                    \
    static bool has_##name(const struct topdown *row)    \
    {                                                    \
        return condition;                                \
    }                                                    \
    static bool with_##name(const struct result *result) \
    {                                                    \
        return any_row(result, has_##name);              \
    }
WHEN_ANY_ROW(core_types, row->key.pmu != NO_INDEX)
WHEN_ANY_ROW(smt, row->known >> SHARE_SMT & 1)
WHEN_ANY_ROW(level_2, row->known >> SHARE_HEAVY)
WHEN_ANY_ROW(scaling, row->scaled)

// clang-format off
#define COLUMN(name, title, unit, get, which, need, ...) \
    {.field = &(const struct view_field){name, title, unit, get, which, need, .accumulator = &SLOT_USE}, __VA_ARGS__}
#define FACT(fact, name, title, unit, ...) COLUMN(name, title, unit, get_fact, fact, 0, __VA_ARGS__)
#define SHARE(NAME, name, title, ...) COLUMN(#name "_pct", title, UNIT_PERCENT, get_share, SHARE_##NAME, 0, __VA_ARGS__)
#define PART(NAME, name, title, rank, text) SHARE(NAME, name, title, .priority = (rank), .when = with_level_2, .help = (text))
#define CHANGE(name, share, ...) COLUMN(name, "CHANGE", UNIT_POINTS, get_change, share, NEED_CHANGE, .when = with_baseline, __VA_ARGS__)
#define SHARE_IN_DATA(NAME, name, ...) SHARE(NAME, name, NULL),
#define CHANGE_IN_DATA(NAME, name, ...) CHANGE(#name "_delta_pct", SHARE_##NAME),

static const struct view_column TOPDOWN_DATA[] = {
    SHOW_KEY(PID), SHOW_KEY(TID), SHOW(LATEST_COMM),
    FACT(PMU, "pmu", NULL, UNIT_NAME),
    FACT(CPU, "cpu_pct", NULL, UNIT_PERCENT),
    EACH_TOPDOWN_SHARE(SHARE_IN_DATA, )
    FACT(BOUND, "bound", NULL, UNIT_NAME),
    FACT(SCALED, "scaled", NULL, UNIT_NAME),
    FACT(UNUSABLE, "unusable", NULL, UNIT_NAME),
    FACT(RUNNING, "running_pct", NULL, UNIT_PERCENT),
    FACT(SECONDS, "seconds", NULL, UNIT_SECONDS),
    CHANGE("delta_pct", SHARE_COUNT),
    EACH_TOPDOWN_SHARE(CHANGE_IN_DATA, )
    {0},
};

static const struct view_column TOPDOWN_SCREEN[] = {
    SHOW_KEY(TID, .priority = 3), SHOW(LATEST_COMM),
    FACT(PMU, "pmu", "CORES", UNIT_NAME, .when = with_core_types, .help = "the type of core that the row is of"),
    FACT(CPU, "cpu_pct", "CPU%", UNIT_PERCENT, .help = "time running; 100 is one whole CPU"),
    SHARE(RETIRING, retiring, "RETIRE", .help = "% of the issue slots that did useful work"),
    SHARE(BAD_SPECULATION, bad_speculation, "BADSP", .help = "bad speculation: their work was thrown away"),
    SHARE(FRONTEND, frontend, "FRONT", .help = "front end: no instruction was ready for them"),
    SHARE(BACKEND, backend, "BACK", .help = "back end: waiting for data or execution units"),
    SHARE(SMT, smt, "SMT", .priority = 2, .when = with_smt, .help = "they went to the core's other thread"),
    COLUMN("slots", "SLOTS", UNIT_SERIES, get_bar, 0, 0, .priority = 1, .help = "those shares as one bar, in the same order"),
    CHANGE("delta_pct", SHARE_COUNT, .priority = 1, .help = "points that the largest share has gained on the baseline"),
    FACT(RUNNING, "running_pct", "RUN%", UNIT_PERCENT, .priority = 4, .when = with_scaling, .help = "under 100, its counters were shared with other events"),
    PART(MEMORY, memory, "MEM", 5, "the part of BACK that waited for loads and stores"),
    PART(CORE, core, "CORE", 5, "the rest of BACK: execution units and earlier results"),
    PART(MISPREDICT, mispredict, "MISPR", 6, "the part of BADSP from mispredicted branches"),
    PART(MACHINE_CLEARS, machine_clears, "CLEAR", 6, "the rest of BADSP: machine clears"),
    PART(FETCH_LATENCY, fetch_latency, "F-LAT", 7, "the part of FRONT in cycles that fetched nothing"),
    PART(FETCH_BANDWIDTH, fetch_bandwidth, "F-BW", 7, "the rest of FRONT: too little was decoded"),
    PART(HEAVY, heavy, "HEAVY", 8, "the part of RETIRE from instructions of many operations"),
    PART(LIGHT, light, "LIGHT", 8, "the rest of RETIRE"),
    FACT(HISTORY, "history", "HISTORY", UNIT_SERIES, .priority = 9, .help = "the largest share in the last intervals"),
    FACT(BOUND, "bound", "BOUND BY", UNIT_NAME, .priority = 2, .help = "the largest share; Enter opens the view that locates it"),
    {0},
};
// clang-format on

const struct view TOPDOWN_VIEW = {
    .name = "topdown",
    .title = "Top-down",
    .question = "Is a thread held up by memory, branches or the front end?",
    .hotkey = 'o',
    .events = CHOOSE_TOPDOWN,
    .keys = {{KEY_PID, KEY_TID}},
    .data = TOPDOWN_DATA,
    .screen = TOPDOWN_SCREEN,
    .sort = "cpu_pct",
    .turns_events_on = true,
    .gather = gather,
    .describe = describe,
    .pin = pin,
    .zoom = zoom,
};
