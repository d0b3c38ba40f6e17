#include "util/arena.h"

#include <stdlib.h>
#include <string.h>

enum { SMALLEST_BLOCK = 256, LARGEST_BLOCK = 64 * 1024 };

struct arena_block {
    struct arena_block *older;
    size_t size;
    _Alignas(8) char bytes[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (!arena->newest || arena->newest->size - arena->used < size) {
        const size_t usual = MIN(MAX(arena->bytes, SMALLEST_BLOCK), LARGEST_BLOCK);
        const size_t block_size = MAX(size, usual);
        struct arena_block *block = alloc_zeroed(1, sizeof *block + block_size);
        block->older = arena->newest;
        block->size = block_size;
        *arena = (struct arena){.newest = block, .bytes = arena->bytes + block_size};
    }
    arena->used += size;
    return arena->newest->bytes + arena->used - size;
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    return memcpy(arena_alloc(arena, size), bytes, size);
}

char *arena_substring(struct arena *arena, const char *text, size_t length)
{
    return memcpy(arena_alloc(arena, length + 1), text, length);
}

char *arena_string(struct arena *arena, const char *text)
{
    return arena_substring(arena, text, strlen(text));
}

void arena_free(struct arena *arena)
{
    for (struct arena_block *block = arena->newest, *older; block; block = older) {
        older = block->older;
        free(block);
    }
    *arena = (struct arena){0};
}
