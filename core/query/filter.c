#include "core/query/filter.h"

#include "core/resolve/short_name.h"

unsigned filter_parts(const struct query *query)
{
    const bool on_code = query->dsos || query->symbols || query->hide_kernel || query->hide_user;
    return query_pinned_parts(query) | (query->comms ? PART_THREAD : 0) | (on_code ? PART_CODE : 0);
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

bool filter_keeps_comm(const struct query *query, const char *comm)
{
    return !query->comms || list_has(query->comms, comm);
}

// A copy of the name as the screen shows it, which the caller frees; NULL where that is no shorter.
static char *shortened_name(const struct code *code)
{
    if (!code->name)
        return NULL;
    const struct short_name shown = short_name_of(code->module, code->name);
    if (shown.start == code->name && !shown.start[shown.length])
        return NULL;
    return alloc_format("%.*s", shown.length, shown.start);
}

// "sleep" also stands for "sleep@GLIBC_2.2.5" and "__GI_sleep", but not for the stub "sleep@plt".
static bool list_has_symbol(const char *list, const struct code *code)
{
    const char *name = code->name;
    AUTO_FREE char *shown = shortened_name(code);
    if (list_has(list, name) || list_has(list, shown) || list_has(list, code->signature))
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
    if (query->symbols && !list_has_symbol(query->symbols, code))
        return false;
    return !query->dsos || list_has(query->dsos, code->dso) ||
           (code->module && list_has(query->dsos, module_path(code->module)));
}

bool filter_passes(struct result *result, enum sample_part part, const struct sample *sample)
{
    const struct query *query = result->query;
    for (const struct pin *pin = query->pins; pin < query->pins + query->pin_count; pin++)
        if (key_part(pin->key) == part &&
            saved_tuple_strip(result->saved, pin->value, key_value(result, pin->key, sample)) !=
                EMPTY_TUPLE)
            return false;
    if (part == PART_THREAD && query->comms) {
        const struct value comm = KEYS[KEY_COMM].read(result, sample);
        return comm.kind == VALUE_TEXT && filter_keeps_comm(query, comm.text);
    }
    return part != PART_CODE || code_passes(query, sample->code);
}

bool filter_has_search(const struct query *query)
{
    return query->search && *query->search;
}

bool filter_finds(const struct query *query, const char *name)
{
    return name && search_finds(query->search, name);
}

bool filter_finds_code(const struct query *query, const struct code *code)
{
    AUTO_FREE char *shown = shortened_name(code);
    // A signature is seldom shown, so "int" must not find every function that takes one.
    if (code->signature && strpbrk(query->search, "([") && filter_finds(query, code->signature))
        return true;
    return filter_finds(query, shown ? shown : code->name) || filter_finds(query, code->dso);
}

bool filter_is_function(struct result *result, uint32_t tuple, uint32_t prefix,
                        const struct code *code)
{
    struct sample sample = EMPTY_SAMPLE;
    sample.code = code;
    return keys_strip(result, &FUNCTION_KEYS, &sample, tuple) == prefix;
}

enum stack_condition { HAS_CALL = 1, HAS_PATH = 2, HAS_FIND = 4, HAS_ALL = 7, IS_KNOWN = 8 };

void stack_filter_begin(struct stack_filter *filter, struct result *result, bool searches)
{
    const struct pin *path = query_find_pin(result->query, KEY_PATH);
    *filter = (struct stack_filter){result, query_find_pin(result->query, KEY_CALLS),
                                    .searches = searches};
    uint32_t prefix = *vector_push(&filter->path, path ? path->value : EMPTY_TUPLE);
    while (prefix != EMPTY_TUPLE) {
        for_each_key (key, &FUNCTION_KEYS)
            prefix = saved_tuple_prefix(result->saved, prefix);
        vector_push(&filter->path, prefix);
    }
    const int met =
        (filter->calls ? 0 : HAS_CALL) | (path ? 0 : HAS_PATH) | (searches ? 0 : HAS_FIND);
    vector_push(&filter->verdicts, (struct stack_verdict){0, (uint8_t)met}); // for CALL_ROOT
}

static uint8_t conditions_met(struct stack_filter *filter, uint32_t symbol, const struct code *code)
{
    vector_extend(&filter->met_by_symbol, (size_t)symbol + 1);
    uint8_t *met = &filter->met_by_symbol.items[symbol];
    if (*met)
        return *met & HAS_ALL;
    *met = IS_KNOWN;
    if (filter->calls &&
        filter_is_function(filter->result, filter->calls->value, EMPTY_TUPLE, code))
        *met |= HAS_CALL;
    if (filter->searches && filter_finds_code(filter->result->query, code))
        *met |= HAS_FIND;
    return *met & HAS_ALL;
}

static struct stack_verdict follow_call(struct stack_filter *filter, struct node_key node)
{
    struct stack_verdict verdict = filter->verdicts.items[node.parent];
    const struct code *code = filter->result->resolver->symbols.items[node.frame].code;
    if (verdict.met == HAS_ALL || code->flags & CODE_COMM)
        return verdict;
    verdict.met |= conditions_met(filter, node.frame, code);
    if (verdict.met & HAS_PATH || verdict.steps == NO_INDEX)
        return verdict;
    const uint32_t *next = &filter->path.items[filter->path.count - 2 - verdict.steps];
    if (!filter_is_function(filter->result, next[0], next[1], code))
        verdict.steps = NO_INDEX;
    else if (++verdict.steps == filter->path.count - 1)
        verdict.met |= HAS_PATH;
    return verdict;
}

// A node comes after its parent, so the verdicts are reached in order.
bool stack_filter_passes(struct stack_filter *filter, uint32_t node)
{
    const struct node *nodes = filter->result->cache->call_tree.items;
    while (filter->verdicts.count <= node)
        vector_push(&filter->verdicts, follow_call(filter, nodes[filter->verdicts.count].key));
    return filter->verdicts.items[node].met == HAS_ALL;
}

void stack_filter_end(struct stack_filter *filter)
{
    vector_free(&filter->path);
    vector_free(&filter->met_by_symbol);
    vector_free(&filter->verdicts);
}
