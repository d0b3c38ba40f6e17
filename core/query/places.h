// One query's use of a namebook: from an interval's frames to their names, each found only when it
// is wanted.
#pragma once

#include "core/query/namebook.h"

// Each index is one more than it should be, and 0 until it is wanted.
struct frame_names {
    uint32_t site, address;
    struct call_span calls; // `end` is 0 until they are wanted
};

struct sampled_address {
    struct address_key {
        uint64_t ip, place;
    } key;
};

// With the first three members set and the rest zeroes, it is ready for use.
struct places {
    struct namebook *book;
    struct resolver *resolver;
    bool with_inlined;
    VECTOR(const struct code *) functions; // NULL for those that the query has not met
    HASHMAP(struct sampled_address) addresses;
    VECTOR(uint32_t) editions; // by the book's module; 0 until the query meets it

    const struct interval *interval;
    bool is_matched;          // those below are this interval's
    VECTOR(uint32_t) modules; // by image
    VECTOR(struct frame_names) by_frame;
    uint32_t *place_of; // by frame: the digest's `places`
};

void places_free(struct places *places);
// From now on, frames are this interval's.
void places_enter(struct places *places, const struct interval *interval);
// Gives the number of a function that is no frame's.
uint32_t places_add_function(struct places *places, const struct code *code);
// Numbers the distinct addresses.
uint32_t places_address(struct places *places, uint32_t frame);
// The frame's code, with its `ip` and `address`.
struct code places_exact_code(struct places *places, uint32_t frame);

void places_look_up(struct places *places, uint32_t frame);
void places_list_calls(struct places *places, uint32_t frame);

static inline uint32_t places_site(struct places *places, uint32_t frame)
{
    if (!places->is_matched || !places->by_frame.items[frame].site)
        places_look_up(places, frame);
    return places->by_frame.items[frame].site - 1;
}

// It has no `ip` or `address`.
static inline const struct code *places_code(struct places *places, uint32_t frame)
{
    const uint32_t site = places_site(places, frame); // it may move the sites
    return places->book->sites.items[site].code;
}

static inline struct call_span places_calls(struct places *places, uint32_t frame)
{
    if (!places->is_matched || !places->by_frame.items[frame].calls.end)
        places_list_calls(places, frame);
    return places->by_frame.items[frame].calls;
}

static inline struct call places_call(const struct places *places, uint32_t index)
{
    return places->book->calls.items[index].call;
}
