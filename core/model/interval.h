// An interval is all that was measured between two times, with addresses and not yet names: a
// summary, and the tables of schema.h, which refer to one another by index. It refers to nothing
// outside itself but modules, so it can be handed to another thread, merged, stored or dropped
// whole.
#pragma once

#include "core/model/resources.h"
#include "core/model/schema.h"
#include "core/symbols/base/module.h"
#include "pmu/proc/memory_system.h"
#include "util/intern.h"
#include "util/notes.h"

// The name of whatever stands for detail that was folded away.
#define OTHER_NAME "(other)"

// A module as placed in some address space: an address there, less `bias`, is the module's own.
struct image {
    struct image_key {
        union {
            struct module *module;
            uint64_t module_bits; // keeps the key free of padding on 32-bit machines
        };
        uint64_t bias;
    } key;
};

// What one event counted and sampled in the interval.
struct reading {
    struct event_info info; // as at the interval's end
    uint64_t samples;       // sample records
    bool counted;           // otherwise its count is unknown, not zero; its times may be known
    struct event_count total;
    uint64_t time_off; // the part of the interval in which it was off, or not yet added
};

// What watching cost the target, in nanoseconds of its CPU time.
struct overhead {
    bool is_known;
    uint64_t added, total; // the second includes the first
};

// The part of an interval that is cheap to sum over many.
struct summary {
    uint64_t start, end; // since the run began
    uint64_t samples, lost, throttled;
    uint64_t lost_samples_only; // the part of `lost` that is not known to be a ring's; not captured
    bool exited;                // the target was gone by the end
    struct overhead overhead;
    struct memory_system memory;
    struct resources resources;
    VECTOR(struct reading) events;
    struct notes notes;
};

struct interval {
    struct summary summary;
    uint64_t serial;  // unique, and renewed whenever rows change their indices
    uint64_t merges;  // counts the intervals that have been added to it
    bool provisional; // a copy of an interval that is still open: the next one replaces it
    // Rows are plain numbers. What needs an owner is kept in these two, and rows hold its index.
    HASHMAP(struct image) images; // each holds a reference to its module
    struct string_table texts;
    HASHMAP(struct thread) threads;
    HASHMAP(struct frame) frames;
    struct stack_table nodes;
    HASHMAP(struct access) accesses;
    HASHMAP(struct wait) waits;
    HASHMAP(struct entry) entries;
    HASHMAP(struct branch) branches;
    HASHMAP(struct process_info) processes;
    HASHMAP(struct fault_stack) fault_stacks;
    HASHMAP(struct topdown) topdowns;
};

struct interval *interval_create(void);
// One that is ready to grow as large as `last`, whose hash slots it takes over.
struct interval *interval_create_after(struct interval *last);
// The copy is sealed.
struct interval *interval_copy(const struct interval *from);
// Drops the owner's reference.
void interval_free(struct interval *interval);
// Intervals are copied on write. A reference keeps one alive and unchanged until it is released.
const struct interval *interval_retain(const struct interval *interval);
void interval_release(const struct interval *interval);
// For the owner, before a change: the interval itself or, if it is retained, a copy to own instead.
struct interval *interval_unshare(struct interval *interval);

uint32_t interval_add_image(struct interval *interval, struct module *module, uint64_t bias);
// Frees the hash indexes and the spare room, which only adding needs. Adding again rebuilds them.
void interval_seal(struct interval *interval);
size_t interval_bytes(const struct interval *interval);
// The sum over all of its threads.
uint64_t interval_running_time(const struct interval *interval);
// The sum over all of that event's entries.
uint64_t interval_period(const struct interval *interval, size_t event);
// The event whose samples are of an interpreter's functions, or SIZE_MAX.
size_t summary_interpreted_event(const struct summary *summary);
// The part of its length in which off-cpu was on, and so waits were seen.
uint64_t summary_time_of_waits(const struct summary *summary);
// In percent of the CPU time that the target would have used unwatched. NAN where it is unknown.
double overhead_pct(const struct overhead *overhead);
// The same for showing, which is also NAN where the estimate is not to be trusted.
double summary_overhead_pct(const struct summary *summary);

// Its time in all states.
static inline uint64_t thread_life(const struct thread *thread)
{
    return thread->running + thread->queued + thread->blocked + thread->unknown;
}

static inline uint32_t interval_add_text(struct interval *interval, const char *text)
{
    return string_table_add(&interval->texts, text);
}

static inline const char *interval_text(const struct interval *interval, uint32_t index)
{
    return string_table_text(&interval->texts, index);
}

static inline uint32_t interval_add_node(struct interval *interval, uint32_t parent,
                                         struct frame_key frame)
{
    return stack_table_intern(&interval->nodes, parent, hashmap_intern(&interval->frames, &frame));
}
