#include "core/query/tuples.h"

struct saved_tuples *saved_tuples_of_user(void)
{
    static struct saved_tuples store;
    return &store;
}

uint32_t saved_tuple_append(struct saved_tuples *store, uint32_t prefix, struct key_value value)
{
    if (value.name)
        value.name = string_table_text(&store->names, string_table_add(&store->names, value.name));
    return tuples_append(&store->tuples, prefix, value);
}

uint32_t saved_tuple_strip(const struct saved_tuples *store, uint32_t tuple, struct key_value last)
{
    if (tuple == EMPTY_TUPLE || tuple > store->tuples.count)
        return NO_INDEX;
    const struct tuple_key *key = &store->tuples.items[tuple - 1].key;
    const bool is_equal =
        key->kind == last.kind && key->number == last.number &&
        (key->name && last.name ? strcmp(key->name, last.name) == 0 : key->name == last.name);
    return is_equal ? key->prefix : NO_INDEX;
}

uint32_t saved_tuple_prefix(const struct saved_tuples *store, uint32_t tuple)
{
    return store->tuples.items[tuple - 1].key.prefix;
}

uint32_t saved_tuple_copy(struct saved_tuples *to, const struct saved_tuples *from, uint32_t tuple)
{
    VECTOR(struct key_value) values = {0};
    for (const struct tuple_key *key; tuple != EMPTY_TUPLE; tuple = key->prefix) {
        key = &from->tuples.items[tuple - 1].key;
        vector_push(&values, (struct key_value){key->name, key->number, key->kind});
    }
    while (values.count)
        tuple = saved_tuple_append(to, tuple, values.items[--values.count]);
    vector_free(&values);
    return tuple;
}

void saved_tuples_free(struct saved_tuples *store)
{
    hashmap_free(&store->tuples);
    string_table_free(&store->names);
}
