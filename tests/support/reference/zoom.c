// The query that looks inside a row.
#include "tests/support/reference/internal.h"

static void unpin(struct reference_query *query, const char *key)
{
    for (size_t i = 0; i < query->pin_count; i++)
        if (is(query->pins[i].key, key))
            query->pins[i] = query->pins[--query->pin_count];
}

// Says whether that changes anything.
static bool pin(struct reference_query *query, const char *key, const char *value)
{
    if (reference_pinned(query, key) && is(reference_pinned(query, key), value))
        return false;
    unpin(query, key);
    ck_assert_uint_lt(query->pin_count, COUNT_OF(query->pins));
    query->pins[query->pin_count] = (struct reference_pin){.key = key};
    reference_append(query->pins[query->pin_count++].value, value);
    return true;
}

static const char *view_inside(const struct reference *reference,
                               const struct reference_query *zoomed)
{
    const char *layout = reference->layout;
    if (is_among(layout, LIST("data", "cachelines", "waits")))
        return layout;
    const char *callers = reference_has_stacks(reference) ? "callers" : NULL;
    if (is(layout, "waiters"))
        return callers;
    bool has_code = false, has_addresses = false;
    for (const char *const *key = reference->keys; *key; key++)
        has_code |= is_code_key(*key);
    if (!has_code)
        return "functions";
    if (!is_among("ip", reference->keys) && !is_among("instruction", reference->keys))
        return "addresses";
    for (size_t i = PROFILE_LOADS; i <= PROFILE_FAULTS; i++)
        has_addresses |= reference->has_event[i];
    return has_addresses && !reference_pinned(zoomed, "daddr") ? "data" : callers;
}

bool reference_zoom(const struct reference *reference, const struct reference_row *row,
                    struct reference_query *zoomed)
{
    *zoomed = reference->query;
    zoomed->search = NULL;
    if (reference->choice != OF_ALL && reference->choice != OF_SELECTED)
        zoomed->zoomed_events = reference->choice;
    if (is(reference->layout, "events"))
        zoomed->zoomed_events = OF_SELECTED;
    if (is(reference->layout, "flame"))
        return pin(zoomed, "under", row->id);
    if (is(reference->layout, "callers") || (row->total[NOW].count && !row->own[NOW].count)) {
        const bool is_new = !is(zoomed->view, "callers");
        zoomed->callees |= is_new;
        zoomed->view = "callers";
        return pin(zoomed, "through", reference_text("%s;%s;", row->dso, row->symbol)) || is_new;
    }
    // What is shared is shown with everyone who shares it.
    if (is_among(reference->layout, LIST("cachelines", "waits")))
        for (const char *const *key = LIST("pid", "tid", "comm"); *key; key++)
            unpin(zoomed, *key);
    const char *const *keys =
        is(reference->layout, "waits") ? LIST("pid", "reason", "object") : reference->keys;
    for (; *keys; keys++) {
        if (is(*keys, "event"))
            zoomed->event = row->example->event;
        else
            pin(zoomed, *keys, reference_key_value(row->example, *keys));
    }
    zoomed->view = view_inside(reference, zoomed);
    return zoomed->view;
}
