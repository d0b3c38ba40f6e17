#include "core/collect/waits.h"

#include "core/collect/accesses.h"
#include "core/collect/stacks.h"
#include "core/collect/tasks.h"

// The off-cpu sample and the switch record are written a moment apart.
#define SAME_SWITCH NS_PER_MS

enum { UNHASHED_WAITS = 4 };

size_t waits_event(const struct collector *collector)
{
    const struct event_infos *events = collector->events;
    for (size_t i = events->count; i-- > 0;)
        if (events->items[i].kind == EVENT_OFF_CPU && events->items[i].state == EVENT_ON)
            return i;
    return SIZE_MAX;
}

void waits_begin(struct collector *collector, struct task *task)
{
    if (task->wants_probe || collector->recorded_kernel || !collector->times_waits)
        return;
    task->wants_probe = true;
    vector_push(&collector->probe_queue, task->tid);
}

static void set_chain(struct chain *chain, const uint64_t *words, size_t length)
{
    chain->words.count = 0;
    for (size_t i = 0; i < length; i++)
        vector_push(&chain->words, words[i]);
}

void waits_on_sample(struct collector *collector, struct task *task,
                     const struct record_sample *sample)
{
    set_chain(&task->off_cpu_chain, collector->chain,
              stacks_chain(collector, task->process, sample));
    task->off_cpu_chain_time = collector->now;
}

// 0 where the wait that it is in has no stack.
static size_t current_chain_length(const struct task *task)
{
    const bool is_current = task->off_cpu_chain_time + SAME_SWITCH >= task->entered_at;
    return is_current ? task->off_cpu_chain.words.count : 0;
}

void waits_on_sighting(struct task *task, struct sighting sighting)
{
    free(task->sighting.text);
    task->sighting = sighting;
    set_chain(&task->sighted_chain, task->off_cpu_chain.words.items, current_chain_length(task));
}

// Where a probe found it, for want of a sampled stack.
static uint32_t add_sighted_place(struct collector *collector, struct task *task)
{
    const uint64_t chain[] = {(uint64_t)PERF_CONTEXT_USER, task->sighting.pc, CHAIN_CUT};
    const bool has_stacks = collector->events->items[waits_event(collector)].has_stacks;
    return task->sighting.pc ? stacks_add(collector, task->process, chain, has_stacks ? 3 : 2)
                             : NO_INDEX;
}

static uint32_t add_sampled_stack(struct collector *collector, struct task *task)
{
    return stacks_add(collector, task->process, task->off_cpu_chain.words.items,
                      current_chain_length(task));
}

static uint32_t add_wait(struct collector *collector, struct wait_key wait)
{
    return hashmap_intern(&collector->open->waits, &wait);
}

static uint32_t add_plain_wait(struct collector *collector, enum wait_reason reason)
{
    return add_wait(collector, (struct wait_key){0, NO_INDEX, NO_INDEX, reason, 0});
}

static uint32_t add_sighted_wait(struct collector *collector, struct task *task)
{
    const struct sighting *seen = &task->sighting;
    struct wait_key wait = {seen->address, NO_INDEX, NO_INDEX, seen->reason, 0};
    if (seen->address)
        wait.owner = accesses_owner(collector, task->process, seen->address);
    if (seen->text)
        wait.text = interval_add_text(collector->open, seen->text);
    return add_wait(collector, wait);
}

static void add_entry(struct collector *collector, struct pending_key place, uint64_t time,
                      uint64_t ended)
{
    if (!time && !ended)
        return;
    const struct entry_key key = {.thread = place.thread,
                                  .stack = place.stack,
                                  .access = NO_INDEX,
                                  .wait = place.wait,
                                  .event = (uint16_t)waits_event(collector),
                                  .cpu = NO_CPU};
    struct entry *entry = hashmap_put(&collector->open->entries, &key);
    entry->period += time;
    entry->samples += ended;
}

void waits_add_queued(struct collector *collector, struct task *task, uint64_t time, bool ends)
{
    if (waits_event(collector) == SIZE_MAX)
        return;
    const struct pending_key place = {task->tid, task->row, add_sampled_stack(collector, task),
                                      add_plain_wait(collector, WAIT_QUEUED)};
    add_entry(collector, place, time, ends);
}

// Most tasks have only a few, which are found in their list and are not hashed.
static struct pending_wait *put_pending(struct collector *collector, struct task *task,
                                        const struct pending_key *key)
{
    uint32_t last = 0;
    size_t listed = 0;
    for (uint32_t at = task->first_pending; at && listed < UNHASHED_WAITS; listed++) {
        struct pending_wait *pending = &collector->pending_waits.items[at - 1];
        if (memcmp(&pending->key, key, sizeof *key) == 0)
            return pending;
        last = at;
        at = pending->next;
    }
    const uint32_t count = (uint32_t)collector->pending_waits.count;
    uint32_t index = count;
    if (listed < UNHASHED_WAITS)
        hashmap_append(&collector->pending_waits, key);
    else
        index = hashmap_intern(&collector->pending_waits, key);
    struct pending_wait *all = collector->pending_waits.items;
    if (index == count) {
        uint32_t *link = last ? &all[last - 1].next : &task->first_pending;
        all[index].next = *link;
        all[index].is_first = !last;
        *link = index + 1;
    }
    return &all[index];
}

void waits_add_blocked(struct collector *collector, struct task *task, uint64_t time, bool ends)
{
    if (waits_event(collector) == SIZE_MAX)
        return;
    // An interval's last probe comes just after its end, while the wait goes on.
    const uint64_t seen_at = task->sighting.time;
    const bool was_seen =
        seen_at && seen_at >= task->entered_at && (!ends || seen_at <= collector->now);
    struct pending_key key = {task->tid, task->row, add_sampled_stack(collector, task), NO_INDEX};
    if (was_seen) {
        key.wait = add_sighted_wait(collector, task);
        key.stack = key.stack == NO_INDEX ? add_sighted_place(collector, task) : key.stack;
    }
    struct pending_wait *pending = put_pending(collector, task, &key);
    pending->time += time;
    pending->ended += ends;
    pending->short_sightings +=
        was_seen && ends && collector->now - task->entered_at < 2 * WAIT_PROBE_PERIOD;
}

static uint64_t share_of(uint64_t whole, uint64_t part, uint64_t parts)
{
    return parts ? (uint64_t)((double)whole * ((double)part / (double)parts)) : 0;
}

static uint32_t mark_sampled(struct collector *collector, uint32_t wait)
{
    struct wait_key key = collector->open->waits.items[wait].key;
    key.sampled = 1;
    return add_wait(collector, key);
}

static uint32_t sightings_like(const struct pending_wait *seen, const struct pending_wait *unseen)
{
    const bool same_place = unseen->key.stack == NO_INDEX || unseen->key.stack == seen->key.stack;
    return same_place ? seen->short_sightings : 0;
}

// A wait with a stack of its own need not be like one that was seen elsewhere.
static bool was_sighted_at(struct collector *collector, const struct task *task, uint32_t stack)
{
    const struct chain *chain = &task->sighted_chain;
    return task->sighting.time &&
           (stack == NO_INDEX ||
            stack == stacks_add(collector, task->process, chain->words.items, chain->words.count));
}

// `first` to `past` are the thread's pending waits.
static void share_out(struct collector *collector, struct task *task, struct pending_wait unseen,
                      const struct pending_wait *first, const struct pending_wait *past)
{
    uint64_t sightings = 0;
    for (const struct pending_wait *seen = first; seen < past; seen++)
        sightings += sightings_like(seen, &unseen);
    if (!sightings) {
        const bool has_guide = task && was_sighted_at(collector, task, unseen.key.stack);
        if (has_guide && unseen.key.stack == NO_INDEX)
            unseen.key.stack = add_sighted_place(collector, task);
        unseen.key.wait = has_guide ? mark_sampled(collector, add_sighted_wait(collector, task))
                                    : add_plain_wait(collector, WAIT_UNKNOWN);
        add_entry(collector, unseen.key, unseen.time, unseen.ended);
    }
    for (const struct pending_wait *seen = first; sightings; seen++) {
        const uint32_t count = sightings_like(seen, &unseen);
        if (!count)
            continue;
        const uint64_t time = share_of(unseen.time, count, sightings);
        const uint64_t ended = share_of(unseen.ended, count, sightings);
        const struct pending_key place = {unseen.key.tid, unseen.key.thread, seen->key.stack,
                                          mark_sampled(collector, seen->key.wait)};
        add_entry(collector, place, time, ended);
        unseen.time -= time;
        unseen.ended -= ended;
        sightings -= count;
    }
}

static void settle_thread(struct collector *collector, const struct pending_wait *first,
                          const struct pending_wait *past)
{
    struct task *task = tasks_find(collector, first->key.tid);
    for (const struct pending_wait *next = first; next < past; next++) {
        struct pending_wait pending = *next;
        // The time between a wake-up and getting a CPU is part of each of these, in proportion.
        const uint64_t queued =
            task ? share_of(pending.time, task->blocked_in_queue, task->blocked) : 0;
        if (queued) {
            struct pending_key place = pending.key;
            place.wait = add_plain_wait(collector, WAIT_QUEUED);
            add_entry(collector, place, queued, 0);
            pending.time -= MIN(queued, pending.time);
        }
        if (pending.key.wait == NO_INDEX)
            share_out(collector, task, pending, first, past);
        else
            add_entry(collector, pending.key, pending.time, pending.ended);
    }
}

void waits_settle(struct collector *collector)
{
    const struct pending_wait *all = collector->pending_waits.items;
    const size_t count = waits_event(collector) == SIZE_MAX ? 0 : collector->pending_waits.count;
    VECTOR(struct pending_wait) of_task = {0};
    for (uint32_t first = 0; first < count; first++) {
        if (!all[first].is_first)
            continue;
        of_task.count = 0;
        for (uint32_t at = first + 1; at; at = all[at - 1].next)
            vector_push(&of_task, all[at - 1]);
        settle_thread(collector, of_task.items, of_task.items + of_task.count);
    }
    vector_free(&of_task);
    hashmap_clear(&collector->pending_waits);
    for_each (entry, &collector->tasks) {
        entry->task->blocked = entry->task->blocked_in_queue = 0;
        entry->task->first_pending = 0;
    }
}
