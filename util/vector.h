// A growable array of any type. All zeroes is an empty one. Growing moves the items.
#pragma once

#include "util/base.h"

#include <stdlib.h>
#include <string.h>

#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

// Visits a vector or a hashmap by pointer.
#define for_each(item, container)               \
    for (__auto_type item = (container)->items; \
         item && item < (container)->items + (container)->count; item++)

void *vector_grow(void *items, size_t *capacity, size_t wanted, size_t item_size) RETURNS_MEMORY;

#define vector_reserve(vector, wanted)                                                          \
    ((wanted) > (vector)->capacity                                                              \
         ? (void)((vector)->items = vector_grow((vector)->items, &(vector)->capacity, (wanted), \
                                                sizeof *(vector)->items))                       \
         : (void)0)

// Appends zeroed items until there are at least that many.
#define vector_extend(vector, wanted)                                                              \
    ({                                                                                             \
        const size_t wanted_ = (wanted), had_ = (vector)->count;                                   \
        if (wanted_ > had_) {                                                                      \
            vector_reserve(vector, wanted_);                                                       \
            memset((void *)&(vector)->items[had_], 0, (wanted_ - had_) * sizeof *(vector)->items); \
            (vector)->count = wanted_;                                                             \
        }                                                                                          \
    })

// Appends a value and gives a pointer to it.
#define vector_push(vector, ...)                                  \
    ({                                                            \
        const __typeof__(*(vector)->items) pushed_ = __VA_ARGS__; \
        vector_reserve(vector, (vector)->count + 1);              \
        (vector)->items[(vector)->count] = pushed_;               \
        &(vector)->items[(vector)->count++];                      \
    })

// Replaces `removed` items at `at` with `added` uninitialised ones, and gives the first of those.
#define vector_splice(vector, at, removed, added)                                                 \
    ({                                                                                            \
        vector_reserve(vector, (vector)->count + (added) + 1);                                    \
        (__typeof__((vector)->items))vector_shift((vector)->items, &(vector)->count, at, removed, \
                                                  added, sizeof *(vector)->items);                \
    })

void *vector_shift(void *items, size_t *count, size_t at, size_t removed, size_t added,
                   size_t item_size);

#define vector_sort(vector, compare)                                                             \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare) \
                     : (void)0)

#define vector_free(vector)                                                         \
    (free((void *)(vector)->items), (vector)->items = NULL, (vector)->capacity = 0, \
     (void)((vector)->count = 0))

// -1, 0 or 1, for comparison functions.
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
