#include "core/query/order.h"

#include "core/query/shares.h"
#include "core/query/sort.h"
#include "core/views/view.h"

#include <stdio.h>
#include <strings.h>

// Of two columns with one name, the later is the one that people see.
static size_t find_column(const struct table *table, const char *name)
{
    for (size_t i = table_column_count(table); name && i--;)
        if (strcmp(table_column(table, i)->name, name) == 0)
            return i;
    return SIZE_MAX;
}

void order_choose(struct table *table, const struct query *query, const char *usual)
{
    struct table_facts *facts = table_edit_facts(table);
    facts->sort_column = find_column(table, query->sort);
    if (facts->sort_column == SIZE_MAX)
        facts->sort_column = find_column(table, usual);
    if (facts->sort_column == SIZE_MAX)
        return;
    const enum column_unit unit = table_column(table, facts->sort_column)->unit;
    const bool rises = unit == UNIT_NAME || unit == UNIT_SYMBOL || unit == UNIT_ID;
    facts->ascending = rises != query->reversed;
}

// Rows that tie keep an order that does not depend on how the window is made up.
static uint64_t steady_rank(const struct result *result, const struct row *row)
{
    const uint64_t tid = (uint32_t)row->sample.thread->tid;
    if (keys_include(&result->keys, KEY_DADDR))
        return row->sample.datum->address << 24 | row->key >> 40;
    return (keys_include(&result->keys, KEY_TID) ? tid << 32 : 0) | row->key >> 32;
}

static void sort_ties(const struct result *result, uint32_t *rows, size_t count)
{
    const struct row *all = result->rows.items;
    AUTO_FREE uint64_t *ranks = alloc_resize(NULL, count, sizeof *ranks);
    for (size_t i = 0; i < count; i++)
        ranks[i] = steady_rank(result, &all[rows[i]]);
    sort_by_ranks(rows, ranks, count);
    // A flame graph's boxes must not swap places as their sizes change.
    if (result->view == &FLAME_VIEW)
        return;
    for (size_t i = 0; i < count; i++)
        ranks[i] = ~all[rows[i]].total.period;
    sort_by_ranks(rows, ranks, count);
    for (size_t i = 0; i < count; i++)
        ranks[i] = ~all[rows[i]].sample.amount.period;
    sort_by_ranks(rows, ranks, count);
}

void order_sort(struct result *result, uint32_t *rows, size_t count)
{
    if (count < 2)
        return;
    sort_ties(result, rows, count);
    AUTO_FREE struct value *values = alloc_resize(NULL, count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = result_cell(result, &result->rows.items[rows[i]], result->facts->sort_column);
    sort_by_values(rows, values, count, result->facts->ascending);
}

bool order_reaches_limit(const struct result *result, const struct row *row)
{
    const double limit = result->query->percent_limit;
    const struct amount own = row->sample.amount;
    return limit <= 0 ||
           shares_percent(result, row, own.period > row->total.period ? own : row->total) >=
               limit ||
           (result->comparison.is_baseline && shares_percent_before(result, row) >= limit);
}

static bool is_searched(const struct result *result, const struct column *column)
{
    // Looking up every row's source line would stall each key that is typed.
    if (strcmp(column->name, KEYS[KEY_SRCLINE].name) == 0)
        return keys_include(&result->keys, KEY_SRCLINE);
    return column->flags & COLUMN_ON_SCREEN &&
           (column->unit == UNIT_NAME || column->unit == UNIT_SYMBOL || column->unit == UNIT_ID);
}

static bool is_found_in(const struct query *query, struct value value)
{
    char digits[24];
    if (value.kind == VALUE_INTEGER)
        snprintf(digits, sizeof digits, "%lld", (long long)value.integer);
    else if (value.kind == VALUE_ADDRESS && strncasecmp(query->search, "0x", 2) == 0)
        snprintf(digits, sizeof digits, "0x%llx", (unsigned long long)value.address);
    else
        return value.kind == VALUE_TEXT && filter_finds(query, value.text);
    return filter_finds(query, digits);
}

static void keep_found(struct result *result)
{
    VECTOR(size_t) columns = {0};
    for (size_t i = 0; i < result->columns.count; i++)
        if (is_searched(result, &result->columns.items[i].column))
            vector_push(&columns, i);
    size_t kept = 0;
    for_each (index, &result->order) {
        const struct row *row = &result->rows.items[*index];
        for_each (column, &columns) {
            if (is_found_in(result->query, result_cell(result, row, *column))) {
                result->order.items[kept++] = *index;
                break;
            }
        }
    }
    result->order.count = kept;
    vector_free(&columns);
}

void order_rows(struct result *result)
{
    vector_reserve(&result->order, result->rows.count);
    for (uint32_t i = 0; i < result->rows.count; i++)
        if (order_reaches_limit(result, &result->rows.items[i]))
            vector_push(&result->order, i);
    if (filter_has_search(result->query))
        keep_found(result);
    order_sort(result, result->order.items, result->order.count);
}
