#include "core/query/gaps.h"

enum { NOTICEABLE_ONE_IN = 200 };

void gaps_count(struct gaps *gaps, const struct code *code, uint64_t samples)
{
    if (code->flags & CODE_NOWHERE)
        return;
    gaps->samples += samples;
    if (!code->symbol)
        gaps->unresolved += samples;
    if (code->flags & CODE_NAMELESS && code->module) {
        const uint64_t serial = module_serial(code->module);
        struct gap *gap = hashmap_put(&gaps->modules, &serial);
        gap->module = code->module;
        gap->samples += samples;
    }
}

static int compare_largest_first(const void *first, const void *second)
{
    const struct gap *a = first, *b = second;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->key, b->key);
}

void gaps_explain(const struct gaps *gaps, struct notes *notes)
{
    VECTOR(struct gap) noticeable = {0};
    for_each (gap, &gaps->modules)
        if (gap->samples > gaps->samples / NOTICEABLE_ONE_IN)
            vector_push(&noticeable, *gap);
    vector_sort(&noticeable, compare_largest_first);
    for_each (gap, &noticeable) {
        const char *diagnosis = module_diagnosis(gap->module);
        if (diagnosis)
            notes_add_text(notes, diagnosis);
    }
    vector_free(&noticeable);
}

void gaps_free(struct gaps *gaps)
{
    hashmap_free(&gaps->modules);
}
