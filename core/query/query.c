// Runs a query: settles its keys, events and columns, and has its view gather the rows.
#include "core/query/scan.h"
#include "core/query/view.h"

// The selected event if it has branch stacks, or else the first that does.
static size_t event_with_branches(const struct summary *summary, size_t selected)
{
    if (selected < summary->events.count && summary->events.items[selected].info.has_branches)
        return selected;
    for (size_t i = 0; i < summary->events.count; i++)
        if (summary->events.items[i].info.has_branches)
            return i;
    return selected;
}

static struct event_set choose_events(const struct result *result)
{
    const struct query *query = result->query;
    enum event_choice choice = result->view->events;
    if (keys_include(&result->keys, KEY_EVENT))
        choice = CHOOSE_ALL;
    else if (keys_parts(&result->keys) & PART_BRANCH)
        return event_set_choose(CHOOSE_SELECTED, result->input->window,
                                event_with_branches(&result->input->window->summary, query->event));
    else if (!choice || (choice == CHOOSE_ADDRESSED && query->zoomed_events == CHOOSE_MEMORY))
        choice = query->zoomed_events;
    return event_set_choose(choice ? choice : CHOOSE_SELECTED, result->input->window, query->event);
}

static struct result *begin_result(const struct query *query, const struct query_input *input,
                                   struct table *table)
{
    struct result *result = alloc_one(struct result);
    const struct view *variant = query->view->variant ? query->view->variant(query) : NULL;
    result->view = variant ? variant : query->view;
    result->state = arena_alloc(&result->storage, result->view->state_size);
    result->query = query;
    result->input = input;
    result->table = table;
    result->facts = table_edit_facts(table);
    result->cache = query_cache_begin(input);
    result->resolver = &result->cache->resolver;
    result->saved = input->saved ?: saved_tuples_of_user();
    result->keys = result->view->keys;
    if (!result->keys.items[0])
        memcpy(result->keys.items, query->keys, MIN(query->key_count, QUERY_KEY_LIMIT));
    result->events = choose_events(result);
    return result;
}

static void prepare_comparison(struct result *result)
{
    if (!(result->needs & NEED_CHANGE) || !comparison_begin(&result->comparison, result->input))
        return;
    static const uint8_t RAW_ADDRESSES[] = {KEY_IP, KEY_DADDR, KEY_DCACHELINE, KEY_FROM, KEY_TO};
    for (size_t i = 0; result->comparison.other_run && i < COUNT_OF(RAW_ADDRESSES); i++)
        if (keys_include(&result->keys, RAW_ADDRESSES[i]) ||
            query_find_pin(result->query, RAW_ADDRESSES[i]))
            result->needs &= ~(unsigned)NEED_CHANGE;
}

struct table *query_run(const struct query *query, const struct query_input *input)
{
    struct table *table = table_create(query->view->name, &input->window->summary);
    describe_window(table, input->window);
    struct result *result = begin_result(query, input, table);
    const struct view *view = result->view;
    view_add_columns(result, view->data, COLUMN_IN_DATA);
    view_add_columns(result, view->screen, COLUMN_ON_SCREEN);
    order_choose(result, view->sort);
    prepare_comparison(result);
    shares_prepare(result, view->events);
    if (view->gather) {
        view->gather(result);
    } else {
        aggregate_rows(result);
        order_rows(result);
    }
    describe_result(result);
    result_publish(result);
    if (!input->interruption || !input->interruption->came)
        return table;
    table_free(table);
    return NULL;
}

static uint64_t visit_parts(const struct query *query, const struct window *window, unsigned parts,
                            void (*visit)(void *context, const struct sample *sample),
                            void *context)
{
    const struct query_input input = {.window = window};
    struct table *table = table_create(query->view->name, &window->summary);
    struct result *result = begin_result(query, &input, table);
    struct scan scan;
    scan_begin(&scan, result, (struct scan_options){.parts = parts, .by_address = true});
    while (scan_next(&scan))
        visit(context, &scan.sample);
    scan_end(&scan);
    result_publish(result);
    table_free(table);
    return scan.totals.unzoomed.samples;
}

uint64_t query_visit(const struct query *query, const struct window *window,
                     void (*visit)(void *context, const struct sample *sample), void *context)
{
    return visit_parts(query, window, PART_ALL & ~PART_TYPE, visit, context);
}

void query_visit_branches(const struct query *query, const struct window *window,
                          void (*visit)(void *context, const struct sample *sample), void *context)
{
    visit_parts(query, window, PART_BRANCH, visit, context);
}
