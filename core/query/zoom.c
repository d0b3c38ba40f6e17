// From a row to the pins that keep only its samples, and to the view that looks inside it.
#include "core/query/view.h"

static void remove_pin(struct query *query, enum key key)
{
    size_t kept = 0;
    for (size_t i = 0; i < query->pin_count; i++)
        if (query->pins[i].key != key)
            query->pins[kept++] = query->pins[i];
    query->pin_count = kept;
}

static bool add_pin(struct query *query, enum key key, uint32_t value, const char *label)
{
    remove_pin(query, key);
    if (query->pin_count == QUERY_PIN_LIMIT)
        return false;
    struct pin *pin = &query->pins[query->pin_count++];
    *pin = (struct pin){.key = (uint8_t)key, .value = value};
    size_t length = strnlen(label, sizeof pin->label - 1);
    while (length && (label[length] & 0xc0) == 0x80) // not in the middle of a character
        length--;
    memcpy(pin->label, label, length);
    return true;
}

// Empty where another of the row's keys says enough.
static const char *label_of(struct result *result, const struct row *row, enum key key)
{
    struct resolver *resolver = result->resolver;
    const struct value value = KEYS[key].read(result, &row->sample);
    const bool is_thread = keys_include(row->keys, KEY_TID);
    if ((key == KEY_PID && (is_thread || keys_include(&result->keys, KEY_SYMBOL_DADDR))) ||
        key == KEY_LINE_PID ||
        (key == KEY_DSO &&
         (keys_include(&result->keys, KEY_SYMBOL) || keys_include(&result->keys, KEY_FROM))) ||
        (key == KEY_OBJECT && value.kind == VALUE_NULL))
        return "";
    if (key == KEY_SYMBOL)
        return result_label(result, row->sample.code);
    if (key == KEY_SYMBOL_DADDR && row->sample.datum->variable)
        return resolver_short_name(resolver, row->sample.datum->owner, value.text);
    if (value.kind == VALUE_NULL)
        return row->flags & ROW_OTHER ? OTHER_NAME
                                      : resolver_format(resolver, "unknown %s", KEYS[key].name);
    if (value.kind == VALUE_TEXT)
        return value.text;
    if (value.kind == VALUE_BOOL)
        return value.truth ? "locked" : "not locked";
    if (value.kind == VALUE_ADDRESS)
        return resolver_format(resolver, "%s0x%llx", key == KEY_DCACHELINE ? "line " : "",
                               (unsigned long long)value.address);
    const struct value comm =
        key == KEY_CPU || key == KEY_NODE ? value_null() : result_latest_comm(result, row);
    return comm.kind == VALUE_TEXT
               ? resolver_format(resolver, "%s (%lld)", comm.text, (long long)value.integer)
               : resolver_format(resolver, "%s %lld", KEYS[key].name, (long long)value.integer);
}

bool pin_keys(struct query *query, struct result *result, const struct row *row,
              const struct key_list *keys)
{
    bool fits = true;
    for_each_key (key, keys) {
        const struct key_value value = key_value(result, *key, &row->sample);
        if (*key == KEY_EVENT)
            query->event = row->sample.event;
        else if (*key == KEY_FROM) // samples have no such key, so a branch leads to its function
            fits &= pin_keys(query, result, row, &FUNCTION_KEYS);
        else if (*key != KEY_TO)
            fits &= add_pin(query, *key, saved_tuple_append(result->saved, EMPTY_TUPLE, value),
                            label_of(result, row, *key));
    }
    return fits;
}

bool pin_stacks(struct query *query, struct result *result, const struct row *row, enum key key,
                uint32_t functions)
{
    const char *name = result_label(result, row->sample.code);
    return add_pin(query, key, functions,
                   resolver_format(result->resolver, "%s %s", KEYS[key].name, name));
}

static bool pin_row(struct query *query, struct result *result, const struct row *row)
{
    return result->view->pin ? result->view->pin(query, result, row)
                             : pin_keys(query, result, row, row->keys);
}

void query_pin_row(struct query *query, const struct table *table, size_t row)
{
    struct result *result;
    const struct row *chosen = result_listed_row(table, row, &result);
    if (chosen)
        pin_row(query, result, chosen);
}

static bool is_same_place(const struct query *query, const struct query *zoomed)
{
    for (size_t i = 0; i < zoomed->pin_count; i++) {
        const struct pin *pin = query_find_pin(query, zoomed->pins[i].key);
        if (!pin || pin->value != zoomed->pins[i].value)
            return false;
    }
    return query->view == zoomed->view;
}

bool query_zoom(struct query *query, const struct table *table, size_t row)
{
    struct result *result;
    const struct row *chosen = result_listed_row(table, row, &result);
    if (!chosen)
        return false;
    const struct view *view = result->view;
    struct query zoomed = *query;
    for (enum key key = KEY_PID; view->shows_sharers && key <= KEY_COMM; key++)
        remove_pin(&zoomed, key);
    if (!pin_row(&zoomed, result, chosen))
        return false;
    if (result->events.choice != CHOOSE_ALL && result->events.choice != CHOOSE_SELECTED)
        zoomed.zoomed_events = result->events.choice;
    zoomed.search = zoomed.sort = NULL;
    zoomed.reversed = false;
    zoomed.view = view->zoom ? view->zoom(&zoomed, result, chosen) : view->inside;
    if (!zoomed.view || is_same_place(query, &zoomed))
        return false;
    *query = zoomed;
    return true;
}
