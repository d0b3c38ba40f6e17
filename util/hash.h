// Hashing for tables and for row identities. Not for secrets, and never stored in a file.
#pragma once

#include "util/base.h"

#include <string.h>

static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ (hash >> 32)) * UINT64_C(0xd6e8feb86659fd93);
    return hash ^ (hash >> 32);
}

static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
    const char *at = bytes;
    uint64_t hash = size, word = 0;
    for (; size >= sizeof word; at += sizeof word, size -= sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = hash_mix(hash, word);
    }
    if (!size)
        return hash;
    word = 0;
    memcpy(&word, at, size);
    return hash_mix(hash, word);
}

// The same job in four lanes, whose multiplications need not wait for one another.
static inline uint64_t hash_words(uint64_t seed, const uint64_t *words, size_t count)
{
    uint64_t lanes[4] = {seed, count, ~seed, ~(uint64_t)count};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            lanes[lane] = hash_mix(lanes[lane], words[i + lane]);
    uint64_t hash =
        hash_mix(hash_mix(0, lanes[0]), lanes[1]) + hash_mix(hash_mix(1, lanes[2]), lanes[3]);
    for (; i < count; i++)
        hash = hash_mix(hash, words[i]);
    return hash;
}

static inline uint64_t hash_string(const char *text)
{
    return hash_bytes(text, strlen(text));
}
