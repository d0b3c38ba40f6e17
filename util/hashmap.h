// The hash table. Its items lie in a dense array, in the order in which they were added, so an
// item's index is also a small id for it. A separate array of slots finds an item by its key: the
// hash picks a slot, and the whole key is then compared. All zeroes is an empty table. Adding moves
// the items.
//
// An item is a struct whose first member is `key`. Keys are compared as bytes, so a key type must
// have no padding.
#pragma once

#include "util/hash.h"
#include "util/vector.h"

struct hashmap_slot {
    uint32_t hash;
    uint32_t position; // one past the item's index; 0 is an empty slot
};

struct hashmap {
    void *items;
    size_t count, capacity;
    struct hashmap_slot *slots;
    size_t slot_count;
    size_t unlisted; // items from hashmap_append, which have no slot
};

#define HASHMAP(type)       \
    union {                 \
        struct hashmap raw; \
        struct {            \
            type *items;    \
            size_t count;   \
        };                  \
    }

#define HASHMAP_CALL(function, map, key_pointer)                                \
    function(&(map)->raw, (const __typeof__((map)->items->key) *){key_pointer}, \
             sizeof(map)->items->key, sizeof *(map)->items)

// The item, or NULL.
#define hashmap_find(map, key_pointer) \
    ((__typeof__((map)->items))HASHMAP_CALL(hashmap_find_raw, map, key_pointer))
// The same, but it first tries the index in `*guess`, which it keeps up to date. Any guess is safe.
#define hashmap_find_guessing(map, key_pointer, guess)                     \
    ((__typeof__((map)->items))hashmap_guess_raw(                          \
        &(map)->raw, (const __typeof__((map)->items->key) *){key_pointer}, \
        sizeof(map)->items->key, sizeof *(map)->items, guess))
// The item, which is added with all but its key zeroed if it is new.
#define hashmap_put(map, key_pointer) \
    ((__typeof__((map)->items))HASHMAP_CALL(hashmap_put_raw, map, key_pointer))
// The same, giving the item's index.
#define hashmap_intern(map, key_pointer)                                          \
    ({                                                                            \
        const __typeof__((map)->items) interned_ = hashmap_put(map, key_pointer); \
        (uint32_t)(interned_ - (map)->items);                                     \
    })
// Prefetches the slots and items of these keys, so that the cache misses of finding them overlap.
#define hashmap_fetch(map, keys, count)                                                  \
    hashmap_fetch_raw(&(map)->raw, (const __typeof__((map)->items->key) *){keys}, count, \
                      sizeof(map)->items->key, sizeof *(map)->items)
enum { HASHMAP_BATCH = 32 }; // the most keys that it takes
// Adds an item that the caller knows to be new and can find by its index, so that it needs no slot.
// Find may miss it, and it cannot be removed.
#define hashmap_append(map, key_pointer) HASHMAP_CALL(hashmap_append_raw, map, key_pointer)
// Makes room for that many items in all, so that adding them moves and rehashes nothing.
#define hashmap_reserve(map, count) \
    hashmap_reserve_raw(&(map)->raw, count, sizeof(map)->items->key, sizeof *(map)->items)
// Readies an empty table to grow as large as `last`, by taking over its slots. That leaves `last`
// as hashmap_compact does.
#define hashmap_succeed(map, last) \
    hashmap_succeed_raw(&(map)->raw, &(last)->raw, sizeof *(map)->items)
// The last item takes the removed one's place.
#define hashmap_remove(map, key_pointer) HASHMAP_CALL(hashmap_remove_raw, map, key_pointer)
// Frees the slots and the spare room. The items stay; a later put rebuilds the slots, and until
// then find sees nothing.
#define hashmap_compact(map) hashmap_compact_raw(&(map)->raw, sizeof *(map)->items)
// For a table that was copied by assignment: gives it a copy of the items, and no slots.
#define hashmap_unshare(map) hashmap_unshare_raw(&(map)->raw, sizeof *(map)->items)
#define hashmap_bytes(map)                        \
    ((map)->raw.capacity * sizeof *(map)->items + \
     (map)->raw.slot_count * sizeof(struct hashmap_slot))
#define hashmap_clear(map) hashmap_clear_raw(&(map)->raw)
#define hashmap_free(map) hashmap_free_raw(&(map)->raw)

// The rest is for the macros above.

void *hashmap_add_raw(struct hashmap *map, const void *key, size_t key_size, size_t item_size);
void hashmap_reserve_raw(struct hashmap *map, size_t count, size_t key_size, size_t item_size);
void hashmap_succeed_raw(struct hashmap *map, struct hashmap *last, size_t item_size);
bool hashmap_remove_raw(struct hashmap *map, const void *key, size_t key_size, size_t item_size);
void hashmap_compact_raw(struct hashmap *map, size_t item_size);
void hashmap_unshare_raw(struct hashmap *map, size_t item_size);
void hashmap_clear_raw(struct hashmap *map);
void hashmap_free_raw(struct hashmap *map);

static inline bool hashmap_is_crowded(const struct hashmap *map, size_t count)
{
    return (count - map->unlisted) * 3 > map->slot_count * 2;
}

// gcc would call memcmp for most sizes.
static ALWAYS_INLINE bool hashmap_keys_equal(const char *a, const char *b, size_t size)
{
    uint64_t difference = 0, words[2];
    size_t at = 0;
    for (; at + sizeof *words <= size; at += sizeof *words) {
        memcpy(&words[0], a + at, sizeof *words);
        memcpy(&words[1], b + at, sizeof *words);
        difference |= words[0] ^ words[1];
    }
    return !difference && memcmp(a + at, b + at, size - at) == 0;
}

// The key's slot, or the empty one where it would go. These are inline, so that the sizes are
// constants on the per-sample path.
static ALWAYS_INLINE struct hashmap_slot *hashmap_seek(const struct hashmap *map, const void *key,
                                                       size_t key_size, size_t item_size,
                                                       uint32_t hash)
{
    const size_t mask = map->slot_count - 1;
    size_t at = hash & mask;
    for (; map->slots[at].position; at = (at + 1) & mask) {
        const char *item = (char *)map->items + (map->slots[at].position - 1) * item_size;
        if (map->slots[at].hash == hash && hashmap_keys_equal(item, key, key_size))
            break;
    }
    return &map->slots[at];
}

static ALWAYS_INLINE void *hashmap_find_raw(const struct hashmap *map, const void *key,
                                            size_t key_size, size_t item_size)
{
    if (!map->slot_count)
        return NULL;
    const uint32_t hash = (uint32_t)hash_bytes(key, key_size);
    const uint32_t position = hashmap_seek(map, key, key_size, item_size, hash)->position;
    return position ? (char *)map->items + (position - 1) * item_size : NULL;
}

// Adds the item, and gives it no slot.
static ALWAYS_INLINE void *hashmap_push_raw(struct hashmap *map, const void *key, size_t key_size,
                                            size_t item_size)
{
    if (!map->items || map->count == map->capacity)
        map->items = vector_grow(map->items, &map->capacity, map->count + 1, item_size);
    char *item = (char *)map->items + map->count++ * item_size;
    memcpy(item, key, key_size);
    memset(item + key_size, 0, item_size - key_size);
    return item;
}

static ALWAYS_INLINE __attribute__((returns_nonnull)) void *
hashmap_put_raw(struct hashmap *map, const void *key, size_t key_size, size_t item_size)
{
    const uint32_t hash = (uint32_t)hash_bytes(key, key_size);
    struct hashmap_slot *slot =
        map->slot_count ? hashmap_seek(map, key, key_size, item_size, hash) : NULL;
    if (slot && slot->position)
        return (char *)map->items + (slot->position - 1) * item_size;
    if (!slot || hashmap_is_crowded(map, map->count + 1))
        return hashmap_add_raw(map, key, key_size, item_size);
    *slot = (struct hashmap_slot){hash, (uint32_t)map->count + 1};
    return hashmap_push_raw(map, key, key_size, item_size);
}

static ALWAYS_INLINE void *hashmap_guess_raw(const struct hashmap *map, const void *key,
                                             size_t key_size, size_t item_size, uint32_t *guess)
{
    char *const items = map->items;
    if (*guess < map->count && hashmap_keys_equal(items + *guess * item_size, key, key_size))
        return items + *guess * item_size;
    char *item = hashmap_find_raw(map, key, key_size, item_size);
    if (item)
        *guess = (uint32_t)((size_t)(item - items) / item_size);
    return item;
}

static ALWAYS_INLINE void hashmap_fetch_raw(const struct hashmap *map, const void *keys,
                                            size_t count, size_t key_size, size_t item_size)
{
    const struct hashmap_slot *slots[HASHMAP_BATCH];
    for (size_t i = 0; map->slot_count && i < count; i++) {
        const uint32_t hash = (uint32_t)hash_bytes((const char *)keys + i * key_size, key_size);
        slots[i] = &map->slots[hash & (map->slot_count - 1)];
        __builtin_prefetch(slots[i]);
    }
    for (size_t i = 0; map->slot_count && i < count; i++)
        __builtin_prefetch((char *)map->items + (MAX(slots[i]->position, 1U) - 1) * item_size);
}

static ALWAYS_INLINE void hashmap_append_raw(struct hashmap *map, const void *key, size_t key_size,
                                             size_t item_size)
{
    hashmap_push_raw(map, key, key_size, item_size);
    map->unlisted++;
}
