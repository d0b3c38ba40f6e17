// Puts a sample's addresses into the open interval, as places in modules.
#pragma once

#include "core/collect/model.h"

// A chain is in the kernel's form: innermost first, with a marker before each context's addresses.
// This one ends a chain whose outer frames are missing.
#define CHAIN_CUT ((uint64_t)PERF_CONTEXT_MAX)

// Fills collector->chain from the sample's IP, callchain or copied stack, and gives its length.
size_t stacks_chain(struct collector *collector, struct process *process,
                    const struct record_sample *sample);
// Stands for all of a sample's stack but its IP. 0 where that takes more than its callchain.
uint64_t stacks_hash_callers(const struct process *process, const struct record_sample *sample);
static inline struct cached_index *stacks_callers_slot(struct collector *collector,
                                                       uint64_t callers)
{
    return &collector->callers_cache[callers % CALLERS_CACHE_SIZE];
}
// The two steps around it in one, given that hash.
uint32_t stacks_add_sample(struct collector *collector, struct process *process,
                           const struct record_sample *sample, uint64_t callers);
// Gives the innermost node, or NO_INDEX for an empty chain.
uint32_t stacks_add(struct collector *collector, struct process *process, const uint64_t *chain,
                    size_t length);
