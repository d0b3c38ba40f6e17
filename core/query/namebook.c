#include "core/query/namebook.h"

#include "util/clock.h"

// A book is given up once it holds this much more than it did at first, or has grown this old: it
// must not keep ended programs' modules for ever.
enum { GROWTH_LIMIT = 2, SPARE_PLACES = 1 << 15, LIFE_SECONDS = 60 };

static struct namebook *namebook_create(void)
{
    struct namebook *book = alloc_one(struct namebook);
    book->references = 1;
    book->created_at = clock_now();
    return book;
}

struct namebook *namebook_retain(struct namebook *book)
{
    if (!book)
        return namebook_create();
    book->references++;
    return book;
}

void namebook_release(struct namebook *book)
{
    if (!book || --book->references)
        return;
    for_each (known, &book->modules)
        module_release(known->module);
    hashmap_free(&book->modules);
    hashmap_free(&book->places);
    hashmap_free(&book->sites);
    hashmap_free(&book->functions);
    vector_free(&book->calls);
    arena_free(&book->storage);
    digests_free(&book->digests);
    free(book);
}

static bool is_worn(struct namebook *book)
{
    enum { PLACES_A_MODULE = 128 };
    const size_t size =
        book->places.count + book->sites.count + PLACES_A_MODULE * book->modules.count;
    if (!book->first_size)
        book->first_size = size;
    return size > GROWTH_LIMIT * book->first_size + SPARE_PLACES ||
           clock_now() - book->created_at > LIFE_SECONDS * NS_PER_SECOND;
}

void namebook_renew(struct namebook **book)
{
    if (*book && !is_worn(*book))
        return;
    namebook_release(*book);
    *book = namebook_create();
}

uint32_t namebook_add_module(struct namebook *book, struct module *module)
{
    const uint64_t serial = module_serial(module);
    const uint32_t index = hashmap_intern(&book->modules, &serial);
    if (!book->modules.items[index].module)
        book->modules.items[index].module = module_retain(module);
    return index;
}

uint32_t namebook_check_module(struct namebook *book, uint32_t module)
{
    struct known_module *known = &book->modules.items[module];
    const uint64_t version = module_names_version(known->module);
    known->edition += !known->edition || version != known->version;
    known->version = version;
    return known->edition;
}

static void list_site(struct namebook *book, uint32_t site)
{
    vector_push(&book->calls, (struct listed_call){book->sites.items[site].call, site});
}

static void describe_site(struct namebook *book, uint32_t index, struct code code)
{
    struct site *site = &book->sites.items[index];
    site->code = arena_copy(&book->storage, &code, sizeof code);
    site->call = (struct call){hashmap_intern(&book->functions, &code.function) & INT32_MAX,
                               (code.flags & CODE_INLINED) != 0};
}

void namebook_look_up(struct namebook *book, struct place *place, uint32_t edition)
{
    const struct frame_key *key = &place->key;
    struct module *module = key->image == NO_INDEX ? NULL : book->modules.items[key->image].module;
    const struct symbol *symbol = module ? module_function(module, key->address) : NULL;
    const struct site_key site = {(uintptr_t)symbol, key->image, key->flags};
    place->site = hashmap_intern(&book->sites, &site);
    place->edition = edition & INT32_MAX;
    place->has_calls = false;
    if (book->sites.items[place->site].code)
        return;
    describe_site(book, place->site, code_of_symbol(module, symbol, key->flags));
    book->sites.items[place->site].alone = (uint32_t)book->calls.count;
    list_site(book, place->site);
}

static uint32_t add_inlined_site(struct namebook *book, uint32_t holder,
                                 const struct source_frame *frame)
{
    const struct site_key key = {frame->hash, holder, CODE_INLINED};
    const uint32_t index = hashmap_intern(&book->sites, &key);
    if (!book->sites.items[index].code) {
        struct code code =
            code_renamed(*book->sites.items[holder].code, frame->function, frame->hash);
        code.flags |= CODE_INLINED;
        describe_site(book, index, code);
    }
    return index;
}

static const struct source *find_inlining(struct namebook *book, struct place *place)
{
    struct known_module *known =
        place->key.image == NO_INDEX ? NULL : &book->modules.items[place->key.image];
    place->has_calls = true;
    if (!known || module_kind(known->module) != MODULE_FILE)
        return NULL;
    known->asked_for_inlining = true;
    const unsigned mark = module_loading_mark(known->module);
    const struct source *source = module_inlining(known->module, place->key.address);
    place->has_calls = source || !module_was_loading(known->module, mark);
    return source;
}

void namebook_list_calls(struct namebook *book, struct place *place)
{
    const struct source *source = find_inlining(book, place);
    const uint32_t alone = book->sites.items[place->site].alone;
    const uint32_t first = (uint32_t)book->calls.count;
    if (!source || source->count == 1) {
        place->calls = (struct call_span){alone, alone + 1};
        return;
    }
    list_site(book, place->site);
    for (size_t i = source->count - 1; i--;)
        if (source->frames[i].function)
            list_site(book, add_inlined_site(book, place->site, &source->frames[i]));
    // A second look mostly finds what the first did.
    const size_t count = book->calls.count - first;
    if (place->calls.end - place->calls.first == count &&
        !memcmp(&book->calls.items[place->calls.first], &book->calls.items[first],
                count * sizeof *book->calls.items))
        book->calls.count = first;
    else
        place->calls = (struct call_span){first, (uint32_t)book->calls.count};
}
