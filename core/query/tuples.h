// Exact numbers for tuples of key values, such as (module, function). A tuple is a shorter one and
// one more value, so equal tuples get the same number, and no others do.
#pragma once

#include "core/model/stack_table.h"
#include "util/intern.h"

// What tells one value of a key from another.
struct key_value {
    const char *name; // or NULL
    uint64_t number;
    uint32_t kind; // tells a null from a zero, for example
};

struct tuple {
    struct tuple_key {
        union {
            uint64_t name_bits; // keeps the key free of padding on 32-bit machines
            const char *name;
        };
        uint64_t number;
        uint32_t kind, prefix;
    } key;
};

enum { EMPTY_TUPLE = 0 };

// All zeroes is an empty set. Names are compared by pointer, so they must be interned.
struct tuples {
    HASHMAP(struct tuple); // a tuple's number is one past its index
};

static inline uint32_t tuples_append(struct tuples *tuples, uint32_t prefix, struct key_value value)
{
    struct tuple_key key = {.number = value.number, .kind = value.kind, .prefix = prefix};
    key.name = value.name;
    return hashmap_intern(tuples, &key) + 1;
}

// The pair of two tuples, or either alone if the other is empty.
static inline uint32_t tuples_join(struct tuples *tuples, uint32_t first, uint32_t second)
{
    if (first == EMPTY_TUPLE || second == EMPTY_TUPLE)
        return first | second;
    return tuples_append(tuples, first, (struct key_value){.number = second, .kind = UINT32_MAX});
}

// Saved tuples compare names as texts, so they mean the same in any table that uses their store.
// All zeroes is an empty store.
struct saved_tuples {
    struct tuples tuples;
    struct string_table names;
};

// The store for what the user picks out: a selection, a zoom, a row that is opened. It lasts as
// long as the program. Only the querying thread may use it.
struct saved_tuples *saved_tuples_of_user(void);
void saved_tuples_free(struct saved_tuples *store);

uint32_t saved_tuple_append(struct saved_tuples *store, uint32_t prefix, struct key_value value);
// What is left of a saved tuple that ends in `last`; NO_INDEX for any other, and for NO_INDEX.
uint32_t saved_tuple_strip(const struct saved_tuples *store, uint32_t tuple, struct key_value last);
// What is left of one that is not empty, whatever it ends in.
uint32_t saved_tuple_prefix(const struct saved_tuples *store, uint32_t tuple);
// The same values, as a tuple of another store.
uint32_t saved_tuple_copy(struct saved_tuples *to, const struct saved_tuples *from, uint32_t tuple);
