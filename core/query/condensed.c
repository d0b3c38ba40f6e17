#include "core/query/condensed.h"

#include "core/query/look_ahead.h"

bool is_worth_condensing(const struct interval *interval)
{
    enum { ENTRIES_A_PART = 8 };
    return interval->nodes.count > 2 * interval->frames.count &&
           interval->entries.count >
               ENTRIES_A_PART *
                   (interval->frames.count + interval->accesses.count + interval->threads.count);
}

void condense(struct condensed *condensed, const struct interval *interval)
{
    if (condensed->entries.count && condensed->merges == interval->merges)
        return;
    condensed->merges = interval->merges;
    const struct entry *entries = interval->entries.items;
    uint32_t guesses[256] = {0};
    hashmap_clear(&condensed->entries);
    for (size_t i = 0; i < interval->entries.count; i++) {
        if (i + LOOK_AHEAD < interval->entries.count)
            fetch_ahead(interval->nodes.items, entries[i + LOOK_AHEAD].key.stack);
        struct entry_key key = entries[i].key;
        key.stack = entry_frame(interval, &key);
        uint32_t *guess = &guesses[(key.stack * 8 + key.thread * 61 + key.cpu) % COUNT_OF(guesses)];
        struct entry *sum = hashmap_find_guessing(&condensed->entries, &key, guess);
        if (!sum)
            sum = hashmap_put(&condensed->entries, &key);
        sum->samples += entries[i].samples;
        sum->period += entries[i].period;
        sum->weight += entries[i].weight;
    }
    hashmap_compact(&condensed->entries);
}

void condensed_free(struct condensed *condensed)
{
    hashmap_free(&condensed->entries);
}
