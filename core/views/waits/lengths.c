#include "core/views/waits/lengths.h"

#include "core/views/waits/fields.h"
#include "util/clock.h"

// The decades at each end are shown together. The last has what the method of measuring left
// untimed.
static const struct {
    const char *name, *title, *help;
    unsigned first, last; // decades, from 0
} LENGTHS[] = {
    {"under_100us", "<100us", "waits that took under 100 us", 0, 1},
    {"under_1ms", "<1ms", "waits that took from 100 us to 1 ms", 2, 2},
    {"under_10ms", "<10ms", "waits that took from 1 to 10 ms", 3, 3},
    {"under_100ms", "<100ms", "waits that took from 10 to 100 ms", 4, 4},
    {"under_1s", "<1s", "waits that took from 100 ms to 1 s", 5, 5},
    {"over_1s", "1s+", "waits that took 1 s or more", 6, WAIT_DECADES - 1},
    {"untimed", "UNTIMED", "short waits that were only counted, to keep within --overhead", 0,
     WAIT_DECADES - 1},
};

enum { UNTIMED = COUNT_OF(LENGTHS) - 1 };

static uint64_t count_of(const struct row *row, const struct row_waits *waits, size_t length)
{
    uint64_t count = 0;
    for (unsigned decade = LENGTHS[length].first; decade <= LENGTHS[length].last; decade++)
        count += waits->by_decade[decade];
    return length == UNTIMED ? row->sample.amount.samples - count : count;
}

static struct value get_count(const struct cell *cell)
{
    return value_count(count_of(cell->row, cell->state, cell->argument));
}

static void add_columns(struct result *result, unsigned flags)
{
    for (unsigned i = 0; i < COUNT_OF(LENGTHS); i++) {
        const struct view_field field = {LENGTHS[i].name,
                                         LENGTHS[i].title,
                                         UNIT_NUMBER,
                                         get_count,
                                         i,
                                         .accumulator = &WAIT_DETAILS,
                                         .help = LENGTHS[i].help};
        view_add_column(result, (struct view_column){&field, .priority = i == UNTIMED}, flags);
    }
}

const struct view_field LENGTHS_FIELD = {.expand = add_columns};

// NULL where the table is of another view.
static const struct row_waits *waits_at(const struct table *table, size_t index,
                                        struct result **result, const struct row **row)
{
    *row = result_listed_row(table, index, result);
    return *row ? result_row_state(*result, *row, &WAIT_DETAILS) : NULL;
}

bool wait_lengths_describe(const struct table *table, size_t index, struct buffer *text)
{
    struct result *result;
    const struct row *row;
    const struct row_waits *waits = waits_at(table, index, &result, &row);
    size_t shown = 0;
    for (size_t i = 0; waits && i < COUNT_OF(LENGTHS); i++)
        if (count_of(row, waits, i))
            buffer_format(text, "%s%s: %llu", shown++ ? ", " : "",
                          i == UNTIMED ? LENGTHS[i].name : LENGTHS[i].title,
                          (unsigned long long)count_of(row, waits, i));
    return shown;
}

static uint32_t longest_in(const struct query *query, const struct query_input *input)
{
    struct table *table = query_run(query, input);
    struct result *result;
    const struct row *row;
    uint32_t longest = 0;
    for (size_t i = 0; i < table_row_count(table); i++) {
        const struct row_waits *waits = waits_at(table, i, &result, &row);
        if (query->pin_count || !waits->is_idle)
            longest = MAX(longest, waits->longest);
    }
    table_free(table);
    return longest;
}

static uint32_t longest_of_any(const struct interval *interval)
{
    uint32_t longest = 0;
    for_each (entry, &interval->entries)
        longest = MAX(longest, entry->longest);
    return longest;
}

struct longest_wait wait_lengths_find_longest(const struct table *table, size_t index,
                                              const struct query_input *input)
{
    struct query query = {.view = &WAITS_VIEW};
    struct result *result;
    const struct row *row;
    if (waits_at(table, index, &result, &row))
        pin_keys(&query, result, row, row->keys);
    uint32_t longest = 0;
    uint64_t end = 0;
    for (size_t i = history_count(input->history); i--;) {
        const struct interval *interval = history_at(input->history, i);
        if (longest_of_any(interval) <= longest)
            continue;
        struct window window;
        window_of_interval(interval, &window);
        const uint32_t own =
            longest_in(&query, &(struct query_input){&window, .cache = input->cache});
        window_free(&window);
        end = own > longest ? interval->summary.end : end;
        longest = MAX(longest, own);
    }
    return (struct longest_wait){clock_seconds(unpack_time(longest)), end};
}
