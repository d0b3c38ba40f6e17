#include "core/query/places.h"

#include "core/query/look_ahead.h"

void places_free(struct places *places)
{
    vector_free(&places->functions);
    hashmap_free(&places->addresses);
    vector_free(&places->editions);
    vector_free(&places->modules);
    vector_free(&places->by_frame);
}

void places_enter(struct places *places, const struct interval *interval)
{
    if (places->interval == interval)
        return;
    places->interval = interval;
    places->is_matched = false;
    places->modules.count = 0;
    for_each (image, &interval->images) {
        const uint32_t module = namebook_add_module(places->book, image->key.module);
        vector_push(&places->modules, module);
        vector_extend(&places->editions, module + 1);
    }
}

static struct frame_key place_key(const struct places *places, uint32_t frame)
{
    struct frame_key key = places->interval->frames.items[frame].key;
    if (key.image == NO_INDEX || key.flags & (FRAME_CUT | FRAME_OTHER))
        return (struct frame_key){0, NO_INDEX, key.flags};
    key.address -= places->interval->images.items[key.image].key.bias;
    key.address -= key.flags & FRAME_CALLER ? 1 : 0;
    key.image = places->modules.items[key.image];
    return key;
}

// The book has gone cold since the last query, so frames are sought a batch at a time.
static void seek_frames(struct places *places, uint32_t first)
{
    const size_t count = places->interval->frames.count;
    for (; places->book->places.count && first < count; first += HASHMAP_BATCH) {
        struct frame_key keys[HASHMAP_BATCH];
        const size_t size = MIN(count - first, HASHMAP_BATCH);
        for (uint32_t i = 0; i < size; i++)
            keys[i] = place_key(places, first + i);
        hashmap_fetch(&places->book->places, keys, size);
        for (uint32_t i = 0; i < size; i++) {
            const struct place *place = hashmap_find(&places->book->places, &keys[i]);
            if (place)
                places->place_of[first + i] = (uint32_t)(place - places->book->places.items) + 1;
        }
    }
}

static void match_frames(struct places *places)
{
    const size_t count = places->interval->frames.count;
    struct digest *digest = digests_find(&places->book->digests, places->interval);
    const uint32_t sought = (uint32_t)digest->places.count;
    places->is_matched = true;
    places->by_frame.count = 0;
    vector_extend(&places->by_frame, count);
    vector_extend(&digest->places, count);
    places->place_of = digest->places.items;
    for (uint32_t i = 0; i < sought; i++)
        fetch_ahead(places->book->places.items, places->place_of[i] - 1);
    seek_frames(places, sought);
}

static uint32_t edition_of(struct places *places, uint32_t module)
{
    if (module == NO_INDEX)
        return 1;
    if (!places->editions.items[module]) {
        resolver_watch_module(places->resolver, places->book->modules.items[module].module);
        places->editions.items[module] = namebook_check_module(places->book, module);
    }
    return places->editions.items[module];
}

void places_look_up(struct places *places, uint32_t frame)
{
    if (!places->is_matched)
        match_frames(places);
    struct frame_names *names = &places->by_frame.items[frame];
    if (!places->place_of[frame]) {
        const struct frame_key key = place_key(places, frame);
        places->place_of[frame] = hashmap_intern(&places->book->places, &key) + 1;
    }
    struct place *place = &places->book->places.items[places->place_of[frame] - 1];
    const uint32_t edition = edition_of(places, place->key.image);
    if (place->edition != edition)
        namebook_look_up(places->book, place, edition);
    names->site = place->site + 1;
}

static struct place *place_of(struct places *places, uint32_t frame)
{
    places_site(places, frame);
    return &places->book->places.items[places->place_of[frame] - 1];
}

uint32_t places_address(struct places *places, uint32_t frame)
{
    places_site(places, frame);
    struct frame_names *names = &places->by_frame.items[frame];
    const struct address_key key = {places->interval->frames.items[frame].key.address,
                                    places->place_of[frame]};
    if (!names->address)
        names->address = hashmap_intern(&places->addresses, &key) + 1;
    return names->address - 1;
}

struct code places_exact_code(struct places *places, uint32_t frame)
{
    const struct place *place = place_of(places, frame);
    struct code code = *places->book->sites.items[place->site].code;
    code.ip = places->interval->frames.items[frame].key.address;
    code.address = code.module ? place->key.address : code.ip;
    return code;
}

// A function that also has a body of its own is known by that body.
static void meet_function(struct places *places, struct call call, const struct code *code)
{
    vector_extend(&places->functions, (size_t)call.function + 1);
    const struct code **known = &places->functions.items[call.function];
    if (!*known || (*known != code && !call.inlined && (*known)->flags & CODE_INLINED))
        *known = code;
}

uint32_t places_add_function(struct places *places, const struct code *code)
{
    const uint32_t function = hashmap_intern(&places->book->functions, &code->function);
    if (function >= places->functions.count || !places->functions.items[function])
        meet_function(places, (struct call){function & INT32_MAX, false},
                      resolver_copy(places->resolver, code, sizeof *code));
    return function;
}

void places_list_calls(struct places *places, uint32_t frame)
{
    struct namebook *book = places->book;
    struct place *place = place_of(places, frame);
    if (places->with_inlined && !place->has_calls)
        namebook_list_calls(book, place);
    struct call_span span = place->calls;
    if (!places->with_inlined) {
        span.first = book->sites.items[place->site].alone;
        span.end = span.first + 1;
    }
    for (uint32_t i = span.first; i < span.end; i++)
        meet_function(places, book->calls.items[i].call,
                      book->sites.items[book->calls.items[i].site].code);
    places->by_frame.items[frame].calls = span;
}

static bool was_asked_for_inlining(const struct places *places, uint32_t frame)
{
    const uint32_t image = places->interval->frames.items[frame].key.image;
    return image < places->modules.count &&
           places->book->modules.items[places->modules.items[image]].asked_for_inlining;
}

void namebook_read_ahead(struct namebook *book, const struct interval *interval)
{
    struct resolver resolver = {0};
    struct places places = {.book = book, .resolver = &resolver, .with_inlined = true};
    places_enter(&places, interval);
    for (uint32_t frame = 0; frame < interval->frames.count; frame++)
        if (was_asked_for_inlining(&places, frame))
            places_calls(&places, frame);
    places_free(&places);
    resolver_free(&resolver);
}

bool namebook_is_loading(const struct namebook *book)
{
    for_each (known, &book->modules)
        if (known->asked_for_inlining && module_is_loading(known->module))
            return true;
    return false;
}
