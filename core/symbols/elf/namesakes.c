#include "core/symbols/elf/namesakes.h"

#include "core/symbols/base/address_search.h"
#include "util/hashmap.h"

enum { CHUNK_SIZE = 256 << 10, HASHED_LIMIT = 4 << 10 };

struct sorted_function {
    uint64_t start; // its name's offset, to sort by; and then its name's hash
    size_t index;
};

typedef VECTOR(struct sorted_function) sorted_functions;

// One pass through the string table, which may be far too large to hold.
static bool hash_names(sorted_functions *sorted, const struct elf_strtab *strings, int fd)
{
    AUTO_FREE char *chunk = alloc_zeroed(1, CHUNK_SIZE);
    uint64_t first = 0, end = 0;
    for_each (function, sorted) {
        const uint64_t name = function->start;
        if (name >= strings->size)
            return false;
        const size_t room = (size_t)MIN(strings->size - name, HASHED_LIMIT);
        if (name + room > end) {
            first = name;
            end = MIN(strings->size, first + CHUNK_SIZE);
            if (!file_read_at(fd, chunk, (size_t)(end - first), strings->offset + first))
                return false;
        }
        const char *text = chunk + (name - first);
        function->start = hash_bytes(text, strnlen(text, room));
    }
    return true;
}

struct function_name {
    uint64_t key; // its hash
    uint32_t file;
    bool files_differ;
};

// Equal hashes are taken for equal names: at worst, a signature names a file where none is needed.
void namesakes_keep(function_origins *functions, const struct elf_strtab *strings, int fd)
{
    sorted_functions sorted = {0};
    for (size_t i = 0; i < functions->count; i++)
        vector_push(&sorted, (struct sorted_function){functions->items[i].name, i});
    address_sort(&sorted);
    if (!hash_names(&sorted, strings, fd))
        sorted.count = 0;
    // Of namesakes in different files, at least one has a file.
    HASHMAP(struct function_name) names = {0};
    for_each (function, &sorted)
        if (functions->items[function->index].file)
            hashmap_put(&names, &function->start)->file = functions->items[function->index].file;
    for_each (function, &sorted) {
        struct function_name *name = hashmap_find(&names, &function->start);
        if (name)
            name->files_differ |= name->file != functions->items[function->index].file;
    }
    function_origins kept = {0};
    for_each (function, &sorted) {
        const struct function_name *name = hashmap_find(&names, &function->start);
        if (name && name->files_differ)
            vector_push(&kept, functions->items[function->index]);
    }
    hashmap_free(&names);
    vector_free(&sorted);
    vector_free(functions);
    address_sort(&kept);
    *functions = kept;
}
