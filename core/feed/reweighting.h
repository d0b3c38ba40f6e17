// Spells of part-time sampling are not quite like the time between them, in two ways. A thread may
// run for more of a spell or less, since a spell begins when the scheduler lets pmutop run. And the
// events slow each of its switches, so that it gets less done in that time. This measures both with
// the scheduler's totals, and weighs the samples to make up for them.
#pragma once

#include "core/scan/polling.h"
#include "pmu/live/session.h"

enum { SPELL_HISTORY = 1024 };

struct thread_in_spell {
    int32_t key; // its tid
    struct task_schedstat before, after;
    double ran, seen; // its recent running time: in truth, and by the spells, scaled up
    double share;     // the factor that makes those two agree
    double late;      // recent spells in which its total rose by more than their length
    uint16_t event;   // that of its first sample
    uint64_t sampled; // the running time that this event's samples have stood for so far
};

struct spell_threads {
    HASHMAP(struct thread_in_spell);
};

// A thread's switches in one spell. A spell stands for the time since the one before.
struct spell_switches {
    double scaled;  // those in the spell, scaled up to that time
    double density; // those in the spell, for each nanosecond that it ran there
    double made;    // those that it really made in that time
};

struct reweighting {
    const struct polling *polling;
    struct spell_threads threads, earlier; // of the latest spell, and of the one before
    uint64_t read_at;                      // when `before` was read
    struct spell_switches history[SPELL_HISTORY];
    size_t next;      // in the history, which is a ring
    double unmatched; // made by threads with none in their spell; the next entry takes them
    double lost_time; // of a thread's own work, for each switch in a spell
};

// For when spells begin after a time without.
void reweighting_restart(struct reweighting *reweighting);
void reweighting_before_spell(struct reweighting *reweighting);
// The events were on for `length`, which stands for the time `stands_for`. Their samples took
// `interrupt_share` of a running thread's time.
void reweighting_after_spell(struct reweighting *reweighting, uint64_t length, uint64_t stands_for,
                             double interrupt_share);
// A spell_weigher's function, for a sample of that spell.
struct spell_weight reweighting_weigh(void *context, const struct record *sample,
                                      uint64_t running_time);
// The `lost_time` for which the history's switches, scaled up, come to those that were made.
double reweighting_fit_lost_time(const struct spell_switches *history, size_t count);
// Takes in that a thread ran for `ran`, and for `seen` by the spell, and sets its share.
void reweighting_set_share(struct thread_in_spell *thread, double ran, double seen);
void reweighting_free(struct reweighting *reweighting);
