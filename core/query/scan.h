// Goes through the samples of a window that pass a query's filters. Each thread, frame, access and
// wait of an interval is resolved, filtered and keyed once, and only if some entry needs it.
#pragma once

#include "core/query/filter.h"

// All zeroes takes the result's events and window, with all filters, and tells nothing apart.
struct scan_options {
    enum side side;
    const struct event_set *events; // in place of the result's, or NULL
    struct key_list keys;           // that make up each sample's tuple
    unsigned parts;                 // to fill in, beside those that keys and filters need
    unsigned unfiltered;            // the parts whose filters do not apply
    bool by_stack;                  // each sample has its `node`
    bool by_comm;                   // and its stack hangs from its thread's name
    bool by_address;                // its code has an address, even if no key or pin asks for it
    bool search_stacks;             // keep only the stacks in which the search finds a function
    bool only_wait_causes;          // a wait has its reason and object, and perhaps no more
    bool counts_unresolved;         // in the result, before filters
};

// What is known of one thread, access or wait of the current interval.
struct part_memo {
    uint32_t interval; // that it is of, counted from 1
    uint32_t tuple;    // of the keys that depend on this part; NO_INDEX if a filter rejects it
    union {
        struct {
            struct thread_key thread;
            uint32_t root; // of its stacks in the call tree
        };
        struct datum datum;
        struct waiting waiting;
    };
};

// The same for a symbol or an instruction, in all intervals.
struct code_memo {
    const struct code *code;           // NULL until it is met
    const struct typed_access *access; // NULL until an exact sample needs it
    uint64_t period;
    uint32_t tuple;
};

struct instruction_number {
    struct instruction_key {
        uint64_t ip;
        uint32_t address, flags; // as a frame map and a frame have them
    } key;
};

struct scan {
    // The current sample, good until the next.
    struct sample sample;
    uint32_t tuple;      // as keys_tuple gives it
    uint32_t node;       // in the cache's call tree
    uint32_t node_ahead; // of a later sample, to prefetch by

    struct event_totals totals; // complete after scan_end

    struct result *result;
    struct scan_options options;
    const struct window *window;
    unsigned filtered; // parts
    bool totals_follow_filters;
    bool with_lines, counts_untyped;
    struct code_memo *code; // the current sample's
    struct datum *datum;
    uint32_t intervals_begun;
    struct cached_interval *cached; // the current interval
    const struct entry *next_entry, *entries_end;
    bool is_flat; // the entries are those of its flat profile
    size_t entries_taken, batches;
    VECTOR(struct entry) branch_entries; // with PART_BRANCH: a flat one for each of its branches
    struct taken_branch branch;          // the current sample's
    uint32_t *nodes;                     // by entry: the cached ones, or `comm_nodes`
    VECTOR(uint32_t) comm_nodes;
    VECTOR(struct part_memo) threads, data, waits; // after one for the entries that have none
    VECTOR(struct code_memo) codes; // by symbol, or one past the instruction's number
    HASHMAP(struct instruction_number) instructions;
    VECTOR(uint32_t) frame_codes; // by the interval's frames: one past that number, or 0
    struct stack_filter stack_filter;
};

void scan_begin(struct scan *scan, struct result *result, struct scan_options options);
bool scan_next(struct scan *scan);
void scan_end(struct scan *scan);

// Once this is true, the query's table will be dropped, so what is left may be skipped.
static inline bool is_interrupted(const struct result *result)
{
    return interruption_has_come(result->input->interruption);
}
