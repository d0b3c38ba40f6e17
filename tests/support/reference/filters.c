// Which samples a query's filters and pins keep.
#include "tests/support/reference/internal.h"

const char *reference_pinned(const struct reference_query *query, const char *key)
{
    for (size_t i = 0; i < query->pin_count; i++)
        if (is(query->pins[i].key, key))
            return query->pins[i].value;
    return NULL;
}

bool reference_is_found(const struct reference_query *query, const char *dso, const char *symbol)
{
    return strcasestr(dso, query->search) || strcasestr(symbol, query->search);
}

static bool stack_passes(const struct reference *reference, const struct profile_sample *sample)
{
    const struct reference_query *query = &reference->query;
    const char *through = reference_pinned(query, "through"),
               *under = reference_pinned(query, "under");
    const bool searches = query->search && is(query->view, "flame");
    const struct stack_calls calls = reference_calls_of(reference, sample);
    bool goes_through = !through, is_under = !under, has_find = !searches;
    char path[REFERENCE_TEXT] = "";
    for (int i = 0; i < calls.count; i++) {
        const struct stack_call *call = &calls.items[i];
        reference_append(path, call->id);
        goes_through |= through && is(through, call->id);
        is_under |= under && is(under, path);
        has_find |=
            searches && reference_is_found(query, reference_dso_of(call->code), call->symbol);
    }
    return goes_through && is_under && has_find;
}

bool reference_function_passes(const struct reference_query *query, const struct profile_code *code,
                               const char *symbol)
{
    return !(code->flags & FRAME_KERNEL ? query->hide_kernel : query->hide_user) &&
           (!query->dso || is(query->dso, reference_dso_of(code))) &&
           (!query->symbol || is(query->symbol, symbol));
}

static bool is_thread_key(const char *key)
{
    return is_among(key, LIST("pid", "tid", "comm"));
}

static enum filters kind_of_key(const char *key)
{
    return is_thread_key(key) ? ON_THREADS : is_code_key(key) ? ON_CODE : ON_THE_REST;
}

bool reference_has_pin_on(const struct reference_query *query, unsigned filters)
{
    bool any = false;
    for (size_t i = 0; i < query->pin_count; i++)
        any |= (kind_of_key(query->pins[i].key) & filters) != 0;
    return any;
}

bool reference_passes(const struct reference *reference, const struct profile_sample *sample,
                      unsigned filters)
{
    const struct reference_query *query = &reference->query;
    for (size_t i = 0; i < query->pin_count; i++) {
        const char *value = reference_key_value(sample, query->pins[i].key);
        if (value && kind_of_key(query->pins[i].key) & filters && !is(value, query->pins[i].value))
            return false;
    }
    bool is_caller;
    const struct profile_code *code = reference_code_of(sample, &is_caller);
    return (!(filters & ON_THREADS) || !query->comm || is(query->comm, sample->comm)) &&
           (!(filters & ON_CODE) ||
            reference_function_passes(query, code, or_null(code->function))) &&
           (!(filters & ON_THE_REST) || stack_passes(reference, sample));
}

bool reference_is_kept(const struct reference *reference, const struct profile_sample *sample)
{
    return reference->has_event[sample->event] &&
           reference_passes(reference, sample, ON_EVERYTHING);
}
