#include "core/query/filter.h"

unsigned filter_facets(const struct query *query)
{
    const bool on_code = query->dsos || query->symbols || query->hide_kernel || query->hide_user;
    return query_pinned_facets(query) | (query->comms ? FACET_THREAD : 0) |
           (on_code ? FACET_CODE : 0);
}

// A name may hold commas itself, as a template's does, so the list is searched rather than split.
static bool list_has(const char *list, const char *name)
{
    if (!name || !*name)
        return false;
    for (const char *at = list; (at = strstr(at, name)); at++) {
        const char *before = at, *after = at + strlen(name);
        while (before > list && before[-1] == ' ')
            before--;
        after += strspn(after, " ");
        if ((before == list || before[-1] == ',') && (!*after || *after == ','))
            return true;
    }
    return false;
}

// "sleep" also stands for "sleep@GLIBC_2.2.5", but not for its stub, "sleep@plt".
static bool list_has_symbol(const char *list, const char *name)
{
    if (list_has(list, name))
        return true;
    const char *version = name ? strchr(name, '@') : NULL;
    if (!version || strcmp(version, "@plt") == 0)
        return false;
    AUTO_FREE char *bare = alloc_format("%.*s", (int)(version - name), name);
    return list_has(list, bare);
}

static bool code_passes(const struct query *query, const struct code *code)
{
    if (code->flags & FRAME_KERNEL ? query->hide_kernel : query->hide_user)
        return false;
    if (query->symbols && !list_has_symbol(query->symbols, code->name))
        return false;
    return !query->dsos || list_has(query->dsos, code_dso(code)) ||
           (code->module && list_has(query->dsos, module_path(code->module)));
}

bool filter_passes(const struct query *query, enum facet facet, struct resolver *resolver,
                   const struct sample *sample)
{
    for (size_t i = 0; i < query->pin_count; i++) {
        const struct pin *pin = &query->pins[i];
        const unsigned facets = KEYS[pin->key].facets;
        if ((facets & FACET_ENTRY ? FACET_ENTRY : facets) == facet &&
            key_hash(pin->key, resolver, sample) != pin->hash)
            return false;
    }
    if (facet == FACET_THREAD && query->comms) {
        const struct value comm = KEYS[KEY_COMM].read(resolver, sample);
        return comm.kind == VALUE_TEXT && list_has(query->comms, comm.text);
    }
    return facet != FACET_CODE || code_passes(query, sample->code);
}

bool filter_has_search(const struct query *query)
{
    return query->search && *query->search;
}

bool filter_finds(const struct query *query, const char *name)
{
    return name && strcasestr(name, query->search);
}

bool filter_finds_code(const struct query *query, const struct code *code)
{
    return filter_finds(query, code->name) || filter_finds(query, code_dso(code));
}

enum condition { HAS_CALL = 1, HAS_PATH = 2, HAS_FIND = 4, HAS_ALL = 7, IS_KNOWN = 8 };

struct stack_filter {
    const struct query *query;
    const struct pin *call, *path;
    uint8_t waived;
    struct places *places;
    VECTOR(uint8_t) met_by_function;
};

static uint8_t conditions_met(struct stack_filter *filter, uint32_t function)
{
    vector_extend(&filter->met_by_function, (size_t)function + 1);
    uint8_t *met = &filter->met_by_function.items[function];
    if (*met)
        return *met;
    const struct code *code = filter->places->functions.items[function];
    *met = IS_KNOWN;
    if (filter->call && filter->call->hash == code->function)
        *met |= HAS_CALL;
    if (!(filter->waived & HAS_FIND) && filter_finds_code(filter->query, code))
        *met |= HAS_FIND;
    return *met;
}

// Goes through one frame's calls, extending `*path` where a pin needs it.
static uint8_t follow_frame(struct stack_filter *filter, uint32_t frame, uint64_t *path)
{
    const struct call_span span = places_calls(filter->places, frame);
    uint8_t met = 0;
    for (uint32_t i = span.first; i < span.end; i++) {
        const uint32_t function = places_call(filter->places, i).function;
        met |= conditions_met(filter, function);
        if (!filter->path)
            continue;
        *path = path_extend(*path, filter->places->functions.items[function]->function);
        if (*path == filter->path->hash)
            met |= HAS_PATH;
    }
    return met & HAS_ALL;
}

bool *filter_stacks(const struct query *query, bool with_search, struct places *places)
{
    struct stack_filter filter = {
        .query = query,
        .call = query_find_pin(query, KEY_CALLS),
        .path = query_find_pin(query, KEY_PATH),
        .places = places,
    };
    filter.waived = (uint8_t)((filter.call ? 0 : HAS_CALL) | (filter.path ? 0 : HAS_PATH) |
                              (with_search ? 0 : HAS_FIND));

    const struct interval *interval = places->interval;
    const size_t count = interval->nodes.count;
    bool *passes = alloc_zeroed(count, sizeof *passes);
    AUTO_FREE uint8_t *met = alloc_zeroed(count, sizeof *met);
    AUTO_FREE uint64_t *paths = alloc_zeroed(filter.path ? count : 0, sizeof *paths);
    for (size_t i = 0; i < count; i++) {
        const struct node_key node = interval->nodes.items[i].key;
        uint64_t path = filter.path && node.parent != NO_INDEX ? paths[node.parent] : 0;
        met[i] = node.parent == NO_INDEX ? filter.waived : met[node.parent];
        if (met[i] != HAS_ALL)
            met[i] |= follow_frame(&filter, node.frame, &path);
        if (filter.path)
            paths[i] = path;
        passes[i] = met[i] == HAS_ALL;
    }
    vector_free(&filter.met_by_function);
    return passes;
}
