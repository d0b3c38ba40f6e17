// The names of code addresses, kept from one query to the next: most addresses of an interval were
// also in the one before. A module's addresses are looked up again whenever its names change.
#pragma once

#include "core/query/digests.h"
#include "core/query/resolver.h"

// All the addresses of a module that have the same name, or one function inlined among them.
struct site {
    struct site_key {
        uint64_t name;   // the address of its symbol, or the hash of an inlined function's name
        uint32_t holder; // its module, or the site that it is inlined in
        uint32_t flags;
    } key;
    const struct code *code; // it has no `ip` or `address`, and lasts as long as the book
    struct call call;
    uint32_t alone; // an index into `calls`, for its addresses that have nothing inlined
};

struct listed_call {
    struct call call;
    uint32_t site;
};

struct place {
    struct frame_key key; // with the module's own address, and an index into `modules` for an image
    uint32_t site;
    uint32_t edition : 31;  // of its module's names, when it was looked up; 0 until then
    uint32_t has_calls : 1; // and they are final
    struct call_span calls;
};

struct known_module {
    uint64_t key; // its serial
    struct module *module;
    uint64_t version;
    uint32_t edition; // counts the versions that have been seen
    bool asked_for_inlining;
};

struct function {
    uint64_t key; // as `function` in its code
};

struct namebook {
    size_t references;
    uint64_t created_at;
    size_t first_size; // when it was first asked whether it is worn
    HASHMAP(struct known_module) modules;
    HASHMAP(struct place) places;
    HASHMAP(struct site) sites;
    HASHMAP(struct function) functions;
    VECTOR(struct listed_call) calls;
    struct arena storage;
    struct digests digests; // they go by its numbers
};

// Given NULL, it makes a new one.
struct namebook *namebook_retain(struct namebook *book);
uint32_t namebook_add_module(struct namebook *book, struct module *module);
// Learns whether the module's names have changed, and gives the edition that is now current.
uint32_t namebook_check_module(struct namebook *book, uint32_t module);
void namebook_look_up(struct namebook *book, struct place *place, uint32_t edition);
// For a place that has been looked up. It reads DWARF.
void namebook_list_calls(struct namebook *book, struct place *place);
