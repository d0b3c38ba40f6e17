// Groups samples into a view's rows, flat or as a tree.
#include "tests/support/reference/internal.h"

#include <stdio.h>

static struct reference_row *find_row(struct reference *reference, const char *id, bool may_add)
{
    for_each (row, &reference->rows)
        if (is(row->id, id))
            return row;
    if (!may_add)
        return NULL;
    struct reference_row *row = vector_push(&reference->rows, (struct reference_row){0});
    reference_append(row->id, id);
    return row;
}

static struct reference_row *row_of_sample(struct reference *reference,
                                           const struct profile_sample *sample, bool may_add)
{
    char id[REFERENCE_TEXT] = "";
    for (const char *const *key = reference->keys; *key; key++) {
        reference_append(id, reference_key_value(sample, *key));
        reference_append(id, ";");
    }
    struct reference_row *row = find_row(reference, id, may_add);
    if (row && !row->example)
        row->example = sample;
    return row;
}

static void note_call(struct reference_row *row, const struct stack_call *call)
{
    row->dso = reference_dso_of(call->code);
    row->symbol = call->symbol;
    row->has_body |= !call->is_inlined;
    vector_push(&row->paths, or_null(call->code->path));
}

static void add_own_samples(struct reference *reference, int side)
{
    for_each_sample (sample, reference, side) {
        struct reference_row *row =
            reference_is_kept(reference, sample)
                ? row_of_sample(reference, sample, side == NOW || reference->is_baseline)
                : NULL;
        if (row)
            vector_push(&row->own[side], sample);
    }
}

static void add_once(struct reference_row *row, int side, const struct profile_sample *sample)
{
    if (!row->total[side].count || row->total[side].items[row->total[side].count - 1] != sample)
        vector_push(&row->total[side], sample);
}

// Filters on code choose the functions, not the stacks.
static void add_function_totals(struct reference *reference)
{
    for_each_sample (sample, reference, NOW) {
        if (!reference->has_event[sample->event] ||
            !reference_passes(reference, sample, ON_THREADS | ON_THE_REST))
            continue;
        const struct stack_calls calls = reference_calls_of(reference, sample);
        for (const struct stack_call *call = calls.items; call < calls.items + calls.count;
             call++) {
            const bool may_add =
                !(call->code->flags & FRAME_CUT) &&
                !reference_has_pin_on(&reference->query, ON_CODE) &&
                reference_function_passes(&reference->query, call->code, call->symbol);
            struct reference_row *row = find_row(reference, call->id, may_add);
            if (row) {
                note_call(row, call);
                add_once(row, NOW, sample);
            }
        }
    }
}

static void add_unsampled_threads(struct reference *reference)
{
    static struct profile_sample threads[PROFILE_THREADS];
    const struct reference_query *query = &reference->query;
    if (reference_has_pin_on(query, ON_CODE | ON_THE_REST) || query->dso || query->symbol)
        return;
    for (size_t i = 0; i < PROFILE_THREADS; i++) {
        threads[i] = (struct profile_sample){.thread = i, .comm = PROFILE_THREAD_INFO[i].name};
        if (reference_passes(reference, &threads[i], ON_THREADS))
            row_of_sample(reference, &threads[i], true);
    }
}

static bool runs_outwards(const struct reference *reference)
{
    return is(reference->query.view, "callers") && !reference->query.callees;
}

static bool may_be_root(const struct reference *reference, const struct stack_call *call)
{
    const struct reference_query *query = &reference->query;
    if (is(query->view, "flame"))
        return true;
    if (query->search)
        return reference_is_found(query, reference_dso_of(call->code), call->symbol);
    return !reference_pinned(query, "through") || is(reference_pinned(query, "through"), call->id);
}

static void add_to_tree(struct reference *reference, int side, const struct profile_sample *sample)
{
    const struct stack_calls calls = reference_calls_of(reference, sample);
    const int step = runs_outwards(reference) ? -1 : 1, leaf = calls.count - 1;
    char path[REFERENCE_TEXT] = "";
    for (int i = step < 0 ? leaf : 0; i >= 0 && i <= leaf; i += step) {
        if (!*path && !may_be_root(reference, &calls.items[i]))
            continue;
        reference_append(path, calls.items[i].id);
        struct reference_row *row =
            find_row(reference, path, side == NOW || reference->is_baseline);
        if (!row)
            return;
        note_call(row, &calls.items[i]);
        vector_push(&row->total[side], sample);
        if (i == leaf)
            vector_push(&row->own[side], sample);
    }
}

// A top row of the callers has all that passes through its function.
static void widen_top_rows(struct reference *reference, int side)
{
    for_each (row, &reference->rows)
        if (is(row->id, reference_text("%s;%s;", row->dso, row->symbol)))
            row->total[side].count = 0;
    for_each_sample (sample, reference, side) {
        const struct stack_calls calls = reference_calls_of(reference, sample);
        for (int i = 0; i < calls.count && reference_is_kept(reference, sample); i++) {
            struct reference_row *row = find_row(reference, calls.items[i].id, false);
            if (row)
                add_once(row, side, sample);
        }
    }
}

static void grow_tree(struct reference *reference, int sides)
{
    for (int side = NOW; side < sides; side++)
        for_each_sample (sample, reference, side)
            if (reference_is_kept(reference, sample))
                add_to_tree(reference, side, sample);
    for (int side = NOW; side < sides && runs_outwards(reference); side++)
        widen_top_rows(reference, side);
}

static bool is_listed(const struct reference *reference, const struct reference_row *row)
{
    const struct reference_query *query = &reference->query;
    if (query->search && is(query->view, "functions") && !strcasestr(row->id, query->search))
        return false;
    const double limit = query->percent_limit;
    return limit == 0 || reference_percent(reference, row, NOW, false) >= limit ||
           (row->total[NOW].count && reference_percent(reference, row, NOW, true) >= limit) ||
           (reference->is_baseline && reference_is_comparable(reference) &&
            reference_percent(reference, row, BEFORE, reference_is_tree(reference)) >= limit);
}

static void free_row(struct reference_row *row)
{
    for (int side = NOW; side <= BEFORE; side++) {
        vector_free(&row->own[side]);
        vector_free(&row->total[side]);
    }
    vector_free(&row->paths);
}

// A tree's row goes with its parent, which comes before it.
static void drop_unlisted_rows(struct reference *reference)
{
    const size_t count = reference->rows.count;
    reference->rows.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct reference_row row = reference->rows.items[i];
        char parent[REFERENCE_TEXT] = "";
        if (reference_is_tree(reference))
            snprintf(parent, sizeof parent, "%.*s",
                     (int)(strlen(row.id) - strlen(row.dso) - strlen(row.symbol) - 2), row.id);
        if (is_listed(reference, &row) && (!*parent || find_row(reference, parent, false)))
            reference->rows.items[reference->rows.count++] = row;
        else
            free_row(&row);
    }
}

static bool takes_event(enum reference_events choice, size_t selected, size_t event)
{
    const bool is_memory = event == PROFILE_LOADS || event == PROFILE_STORES;
    if (choice == OF_ADDRESSED && (selected < PROFILE_LOADS || selected == PROFILE_OFF_CPU))
        return is_memory;
    if (choice == OF_ALL)
        return event != PROFILE_OFF_CPU || event == selected;
    return choice == OF_MEMORY ? is_memory
                               : event == (choice == OF_WAITS ? PROFILE_OFF_CPU : selected);
}

static void choose_layout(struct reference *reference)
{
    static const struct {
        const char *view, *pin, *layout, *keys[REFERENCE_KEYS];
        enum reference_events events;
    } LAYOUTS[] = {
        {"threads", NULL, "threads", {"pid", "tid"}, OF_SELECTED},
        {"functions", NULL, "functions", {"dso", "symbol"}, OF_SELECTED},
        {"addresses", NULL, "addresses", {"tid", "instruction"}, OF_SELECTED},
        {"callers", NULL, "callers", {NULL}, OF_SELECTED},
        {"flame", NULL, "flame", {NULL}, OF_SELECTED},
        {"memory", NULL, "memory", {"op", "mem"}, OF_MEMORY},
        {"data", "symbol_daddr", "offsets", {"daddr"}, OF_ADDRESSED},
        {"data", NULL, "data", {"pid", "symbol_daddr"}, OF_ADDRESSED},
        {"cachelines", "dcacheline", "sharers", {"daddr", "tid", "instruction"}, OF_MEMORY},
        {"cachelines", NULL, "cachelines", {"line_pid", "dcacheline"}, OF_MEMORY},
        {"waits", "object", "waiters", {"tid", "reason", "object"}, OF_WAITS},
        {"waits", NULL, "waits", {"tid", "reason", "object"}, OF_WAITS},
        {"events", NULL, "events", {"event"}, OF_ALL},
        {"custom", NULL, "custom", {NULL}, OF_SELECTED},
    };
    const struct reference_query *query = &reference->query;
    size_t at = 0;
    while (!is(LAYOUTS[at].view, query->view) ||
           (LAYOUTS[at].pin && !reference_pinned(query, LAYOUTS[at].pin)))
        ck_assert_uint_lt(++at, COUNT_OF(LAYOUTS));
    reference->layout = LAYOUTS[at].layout;
    reference->keys = is(query->view, "custom") ? query->keys : LAYOUTS[at].keys;
    reference->choice = LAYOUTS[at].events;
    if (is_among("event", reference->keys))
        reference->choice = OF_ALL;
    else if (reference->choice == OF_SELECTED ||
             (reference->choice == OF_ADDRESSED && query->zoomed_events == OF_MEMORY))
        reference->choice = query->zoomed_events;
    for (size_t i = 0; i < PROFILE_EVENTS; i++)
        reference->has_event[i] = takes_event(reference->choice, query->event, i);
}

// Counts are of the whole target, whatever the filters.
static void list_events(struct reference *reference)
{
    static struct profile_sample events[PROFILE_EVENTS];
    for (enum profile_event event = 0; event < PROFILE_EVENTS; event++) {
        events[event].event = event;
        row_of_sample(reference, &events[event], true);
    }
    for_each_sample (sample, reference, NOW)
        vector_push(&reference->rows.items[sample->event].own[NOW], sample);
}

bool reference_is_tree(const struct reference *reference)
{
    return is_among(reference->query.view, LIST("callers", "flame"));
}

void reference_run(struct reference *reference)
{
    choose_layout(reference);
    if (is(reference->layout, "events")) {
        list_events(reference);
        return;
    }
    // The trees compare only with a baseline.
    const bool compares = reference_is_comparable(reference) &&
                          (reference->is_baseline || !reference_is_tree(reference));
    if (reference_is_tree(reference)) {
        grow_tree(reference, compares ? BEFORE + 1 : NOW + 1);
    } else {
        add_own_samples(reference, NOW);
        if (is(reference->layout, "functions") && reference_has_stacks(reference))
            add_function_totals(reference);
        if (compares)
            add_own_samples(reference, BEFORE);
        if (is(reference->layout, "threads"))
            add_unsampled_threads(reference);
    }
    drop_unlisted_rows(reference);
}

void reference_free(struct reference *reference)
{
    for_each (row, &reference->rows)
        free_row(row);
    vector_free(&reference->rows);
}
