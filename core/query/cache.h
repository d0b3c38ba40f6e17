// What one query works out and the next can use, whatever its view and filters: the names of
// addresses, one call tree for all intervals, and where each interval's entries are in both.
//
// What is cached about an interval is valid while the interval has the same serial and its frames
// resolve to the same symbols. Nothing in it depends on a query, so it changes no result.
#pragma once

#include "core/query/query.h"
#include "core/resolve/resolver.h"

// The node that the outermost calls hang from. It is nobody's child, so in a link it means none.
enum { CALL_ROOT = 0 };

// An interval keeps its serial while it only grows, so these may be of an earlier part of it.
struct cached_interval {
    uint64_t key; // the interval's serial
    struct frame_map frames;
    VECTOR(uint32_t) symbols; // by frame: what it is in the call tree, or 0 if it is not there yet
    VECTOR(uint32_t) nodes;   // by entry: its node in the call tree, or 0 likewise
    // Its flat profile, if one was wanted: the entries summed without their callers.
    HASHMAP(struct entry) flat; // `stack` is a frame, as entry_frame gives it
    uint64_t flat_merges;       // how far the interval had grown by then
};

// Stacks point all over their tables, and waiting for memory would be most of a query's time, so
// loops prefetch what they will need this many steps later.
enum { PREFETCH_DISTANCE = 16 };

// Where one of an interval's stack nodes went in the call tree.
struct mapped_node {
    uint32_t node, root;
};

// An interval's stack node that has yet to go there.
struct pending_frame {
    uint32_t node, symbol;
};

struct call_links {
    uint32_t first_child, next_sibling;
};

// A stack to add to the call tree.
struct stack_request {
    uint32_t stack, root; // a node of the interval or NO_INDEX, and the node to hang it from
    uint32_t *node;       // takes the answer
};

struct query_cache {
    size_t references;
    uint64_t created_at;
    size_t first_size; // of the resolver, when the cache was first up for renewal
    struct resolver resolver;
    // Its frames are the resolver's symbols, with inlined calls spelt out. It holds no samples.
    struct stack_table call_tree;
    size_t built_for; // if this query began with no tree: the nodes and entries of its intervals
    size_t expansion; // the tree's nodes for each of those, rounded up; inlining makes it over 1
    // By its nodes, and made only on request.
    VECTOR(struct call_links) links;
    VECTOR(bool) recurses; // its function is also among its callers
    HASHMAP(struct cached_interval) intervals;

    // These serve the interval whose stacks were last opened.
    bool with_inlined;
    VECTOR(struct mapped_node) mapped; // by its nodes
    VECTOR(struct pending_frame) callers;
};

// Gives a reference to the input's cache, or to a new one, ready for a query. The cache forgets the
// intervals that are not the input's.
struct query_cache *query_cache_begin(const struct query_input *input);
// Gives back the memory that is not worth keeping after that query.
void query_cache_end(struct query_cache *cache, const struct query_input *input);
// Good until the next call.
struct cached_interval *query_cache_find(struct query_cache *cache,
                                         const struct interval *interval);
// Comes before an interval's stacks are added, and drops its nodes if they are no longer valid.
void query_cache_open_stacks(struct query_cache *cache, struct cached_interval *cached,
                             bool with_inlined);
// Takes up to HASHMAP_BATCH of that interval's stacks.
void query_cache_add_stacks(struct query_cache *cache, struct cached_interval *cached,
                            const struct stack_request *requests, size_t count);
// These bring `links` and `recurses` up to date. The second gives false if it is interrupted.
void query_cache_link(struct query_cache *cache);
bool query_cache_find_recursion(struct query_cache *cache, struct interruption *interruption);
// Brings `flat` up to date. False, with nothing done, unless many stacks end in few places.
bool cached_interval_flatten(struct cached_interval *cached);

// The frame that an entry is known by, or NO_INDEX.
// Every wait ends up in the scheduler, so a wait is known by the user code that began it.
static inline uint32_t entry_frame(const struct interval *interval, const struct entry_key *key)
{
    if (key->stack == NO_INDEX)
        return NO_INDEX;
    for (uint32_t at = key->stack; key->wait != NO_INDEX && at != NO_INDEX;) {
        const struct node_key *node = &interval->nodes.items[at].key;
        const uint32_t flags = interval->frames.items[node->frame].key.flags;
        // That code may be among what was folded away, so no caller further out can stand for it.
        if (flags & FRAME_OTHER || !(flags & (FRAME_KERNEL | FRAME_CUT)))
            return node->frame;
        at = node->parent;
    }
    return interval->nodes.items[key->stack].key.frame;
}

// For a loop that is at `entry`. It is always inlined, or gcc would drop it as having no effect.
static ALWAYS_INLINE void prefetch_stack(const struct interval *interval, const struct entry *entry,
                                         const struct entry *end)
{
    if (end - entry > PREFETCH_DISTANCE && entry[PREFETCH_DISTANCE].key.stack != NO_INDEX)
        __builtin_prefetch(&interval->nodes.items[entry[PREFETCH_DISTANCE].key.stack]);
}
