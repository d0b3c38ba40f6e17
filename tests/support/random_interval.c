#include "tests/support/random_interval.h"

#include <stdio.h>

void add_sums(struct sums *sums, const struct interval *interval)
{
    for_each (entry, &interval->entries) {
        sums->samples[entry->key.event] += entry->samples;
        sums->period[entry->key.event] += entry->period;
        sums->weight[entry->key.event] += entry->weight;
    }
    for_each (thread, &interval->threads)
        sums->running += thread->running;
}

void assert_sums(const struct sums *expected, const struct window *window)
{
    struct sums sums = {0};
    for_each (interval, &window->intervals)
        add_sums(&sums, *interval);
    ck_assert_mem_eq(&sums, expected, sizeof sums);
}

void add_random_entry(struct interval *interval, uint64_t *seed, uint64_t variety)
{
    char stack[128] = "main";
    for (uint64_t depth = random_next(seed) % 5; depth--;)
        snprintf(stack + strlen(stack), 16, ";f%d", (int)(random_next(seed) % MIN(variety, 60)));
    struct sketch sketch = {.stack = stack};
    sketch.tid = 101 + (int32_t)(random_next(seed) % variety);
    sketch.event = (uint16_t)(random_next(seed) % (OFF_CPU + 1));
    sketch.cpu = (uint16_t)(random_next(seed) % 4);
    sketch.period = 1 + random_next(seed) % 100000;
    if (sketch.event >= LOADS)
        sketch.address = HEAP_ADDRESS + random_next(seed) % variety * 24;
    if (sketch.event == LOADS) {
        sketch.data_src = random_next(seed) % 2 ? L1_LOAD : RAM_LOAD;
        sketch.weight = (uint32_t)(random_next(seed) % 500);
    }
    sketch.reason = WAIT_FUTEX;
    sketch_entry(interval, sketch);
    sketch_thread_of(interval, sketch)->running += sketch.period;
    sketch_thread_of(interval, sketch)->flags = THREAD_TIMED;
}

struct interval *random_interval(uint64_t second, uint64_t *seed, int entries, uint64_t variety)
{
    struct interval *interval = sketch_interval((double)second, (double)second + 1);
    for (int i = 0; i < entries; i++)
        add_random_entry(interval, seed, variety);
    return interval;
}

const char *window_rows(const struct window *window, const struct view *view, const char *columns)
{
    struct table *table =
        query_run(&(struct query){.view = view}, &(struct query_input){.window = window});
    const char *text = table_text(table, columns);
    table_free(table);
    return text;
}
