// At an interval's end, turns the pending waits into entries.
#include "core/collect/brief_threads.h"
#include "core/collect/probed_waits.h"
#include "core/collect/stacks.h"
#include "core/collect/tasks.h"
#include "core/collect/waits.h"
#include "core/model/merge.h"

// The holder or the other end that a probe found is not put down to waits much later than that.
#define PARTNER_LIFE (2 * NS_PER_SECOND)
// About the most that a thread queues for a free CPU, and behind one other thread.
#define WAKE_UP (20 * NS_PER_US)
#define SLICE (4 * NS_PER_MS)

static uint32_t add_wait(struct collector *collector, struct wait_key wait)
{
    return hashmap_intern(&collector->open->waits, &wait);
}

// `wait` is completed from the place.
static void add_entry(struct collector *collector, const struct pending_wait *place,
                      struct wait_key wait)
{
    if (!place->time && !place->ended && !place->longest)
        return;
    wait.decade = place->key.decade;
    if (wait.stack == NO_INDEX && wait.reason != WAIT_QUEUED)
        wait.stack = place->key.stack;
    // Timers and disks end these, so a waker is of some other wait that shares their time.
    if (place->key.waker && wait.reason != WAIT_SLEEP && wait.reason != WAIT_DISK) {
        wait.waker = place->key.waker;
        wait.waker_comm = place->key.waker_comm;
        wait.flags &= ~(uint32_t)WAIT_WAKER_IS_PEER;
    }
    // A switch's sample has only the top of the stack, and a probe reads all of it.
    const struct entry_key key = {
        .thread = place->key.thread,
        .stack = stacks_complete(collector->open, place->key.stack, wait.stack),
        .access = NO_INDEX,
        .wait = add_wait(collector, wait),
        .event = (uint16_t)waits_event(collector),
        .cpu = NO_CPU};
    interval_put_entry(collector->open,
                       &(struct entry){key, .longest = pack_time(place->longest),
                                       .samples = place->ended, .period = place->time});
}

static uint64_t share_of(uint64_t whole, uint64_t part, uint64_t parts)
{
    return parts ? (uint64_t)((double)whole * ((double)part / (double)parts)) : 0;
}

static struct wait_key as_sampled(struct wait_key wait)
{
    wait.sampled = 1;
    wait.flags &= ~(uint32_t)WAIT_DEADLOCKED;
    return wait;
}

// One thread's pending waits.
struct thread_waits {
    struct pending_wait *items;
    size_t count;
    VECTOR(struct pending_wait *) seen; // those that were probed, which are few
    struct task *task;                  // NULL where it has gone
    struct brief_names *brief;          // of all threads
};

// Of waits that are as near, those that the same thread ended are the more alike.
static unsigned rank(const struct pending_wait *seen, const struct pending_wait *unseen)
{
    const bool tells = unseen->key.length != LENGTH_UNTIMED && unseen->key.waker;
    return 2 * pending_distance(seen, unseen) + (tells && seen->key.waker != unseen->key.waker);
}

// A long wait begins and ends between two polls, so its ends lie in the untimed waiting, and it
// gets a share of that time. It gets none of the count, having been counted itself.
static bool is_end_of_long_wait(const struct pending_wait *seen, const struct pending_wait *unseen)
{
    return unseen->key.length == LENGTH_UNTIMED && seen->key.length == LENGTH_LONGEST;
}

static bool has_stale_partner(const struct collector *collector, const struct probed_wait *like)
{
    if (like->time + PARTNER_LIFE < collector->start)
        return true;
    if (!like->holder || !like->holder->task)
        return false;
    const struct task *holder =
        tasks_find_same(collector, like->holder->name.tid, like->holder->task);
    return !holder || (holder->state == TASK_EXITED && holder->entered_at < collector->start);
}

// For waits like none that was probed in this interval, an earlier interval's probe must do, if
// any.
static void add_as_seen_earlier(struct collector *collector, struct task *task,
                                const struct probed_wait *like, struct pending_wait unseen)
{
    if (!like) {
        add_entry(collector, &unseen, plain_wait(WAIT_UNKNOWN));
        return;
    }
    struct probed_wait earlier = *like;
    if (has_stale_partner(collector, like)) {
        earlier.holder = NULL;
        earlier.peer = (struct named_thread){0};
    }
    if (unseen.key.stack == NO_INDEX)
        unseen.key.stack = probed_waits_stack(
            collector, task, like, collector->events->items[waits_event(collector)].has_stacks);
    add_entry(collector, &unseen, as_sampled(probed_waits_key(collector, task->process, &earlier)));
}

// Divides waits that no probe saw among the most similar ones that were seen, by their probes.
static void share_out(struct collector *collector, const struct thread_waits *waits,
                      struct pending_wait unseen)
{
    const struct probed_wait *like =
        waits->task ? probed_waits_find_like(collector, waits->task, &unseen.key) : NULL;
    // This interval's probes count only if no earlier one is of a more like wait.
    const unsigned farthest = like && unseen.key.stack == NO_INDEX
                                  ? wait_length_distance(&unseen.key, like->length)
                                  : UNLIKE - 1;
    unsigned least = 2 * farthest + 1;
    for_each (seen, &waits->seen)
        least = MIN(least, rank(*seen, &unseen));
    uint64_t alike = 0, long_ones = 0;
    for_each (seen, &waits->seen) {
        alike += rank(*seen, &unseen) == least ? (*seen)->probes : 0;
        long_ones += is_end_of_long_wait(*seen, &unseen) ? (*seen)->probes : 0;
    }
    const bool has_short_ones = unseen.ended > long_ones;
    // The ends of long waits come first. With no other waits, all of the time is theirs.
    for (int takes_alike = 0; takes_alike <= 1; takes_alike++) {
        uint64_t parts = takes_alike ? alike : long_ones;
        for_each (item, &waits->seen) {
            struct pending_wait *seen = *item;
            if (takes_alike ? rank(seen, &unseen) != least : !is_end_of_long_wait(seen, &unseen))
                continue;
            struct pending_wait part = {unseen.key,
                                        .time = share_of(unseen.time, seen->probes, parts)};
            part.key.stack = seen->key.stack;
            if (takes_alike) {
                part.ended = share_of(unseen.ended, seen->probes, parts);
                // Which of them the longest was is unknown, so it goes with a share that can hold
                // it.
                part.longest =
                    part.time >= unseen.longest || alike == seen->probes ? unseen.longest : 0;
            } else if (has_short_ones) {
                part.time = MIN(unseen.time, seen->ends_time);
                seen->ends_time -= part.time;
            }
            add_entry(collector, &part,
                      as_sampled(collector->open->waits.items[seen->key.wait].key));
            unseen.time -= part.time;
            unseen.ended -= part.ended;
            parts -= seen->probes;
        }
    }
    if (!unseen.time && unseen.ended <= long_ones)
        return;
    const struct pending_wait *others =
        like ? NULL : brief_threads_find_like(collector, waits->brief, &unseen);
    if (!others) {
        add_as_seen_earlier(collector, waits->task, like, unseen);
        return;
    }
    unseen.key.stack = others->key.stack;
    add_entry(collector, &unseen, as_sampled(brief_threads_wait_key(collector, others, &unseen)));
}

// The ways of dividing a correction among waits. Each is used for what the one before leaves.
enum division { EQUALLY, AMONG_LONGER, BY_LENGTH };

// A wait that queued behind another thread is long for that reason, so a short one has not. Beyond
// a slice, length says no more.
static uint64_t weight_of(const struct pending_wait *wait, enum division division)
{
    if (division != AMONG_LONGER)
        return division == EQUALLY ? wait->ended : wait->time;
    const uint64_t length = wait->ended ? MIN(wait->time / wait->ended, SLICE) / NS_PER_US : 0;
    return wait->ended * length * length;
}

// Applies a correction from schedstat: takes `time` out of the queued or the blocked waits, and
// adds `to_queue` of it back as queued. Every wait ends with about the same switch and wake-up, so
// those are taken equally.
static void take_from_waits(struct collector *collector, struct thread_waits *waits, bool is_queued,
                            uint64_t time, uint64_t to_queue)
{
    for (enum division division = EQUALLY; division <= BY_LENGTH && time; division++) {
        uint64_t parts = 0, left = time;
        for_each (wait, waits)
            if (wait->key.is_queued == is_queued)
                parts += weight_of(wait, division);
        if (division == EQUALLY)
            left -= to_queue - MIN(to_queue, parts * WAKE_UP);
        for_each (wait, waits) {
            if (wait->key.is_queued != is_queued)
                continue;
            const uint64_t own = weight_of(wait, division);
            const uint64_t due = share_of(left, own, parts), taken = MIN(due, wait->time);
            const uint64_t queued = share_of(to_queue, taken, time);
            parts -= own;
            left -= due;
            time -= taken;
            to_queue -= queued;
            wait->time -= taken;
            const struct pending_wait place = {
                {.thread = wait->key.thread, .stack = wait->key.stack}, .time = queued};
            struct wait_key in_queue = plain_wait(WAIT_QUEUED);
            if (wait->key.wait != NO_INDEX)
                in_queue.stack = collector->open->waits.items[wait->key.wait].key.stack;
            add_entry(collector, &place, in_queue);
        }
    }
}

static void finish_thread(struct collector *collector, struct thread_waits *waits)
{
    waits->task = tasks_find_same(collector, waits->items[0].key.tid, waits->items[0].key.task);
    if (waits->task) {
        const struct corrections *moved = &waits->task->corrections;
        take_from_waits(collector, waits, true, moved->queued_to_running, 0);
        take_from_waits(collector, waits, false,
                        moved->blocked_to_running + moved->blocked_to_queued,
                        moved->blocked_to_queued);
    }
    waits->seen.count = 0;
    for_each (wait, waits)
        if (wait->probes)
            vector_push(&waits->seen, wait);
    for_each (wait, waits) {
        if (wait->key.is_queued)
            add_entry(collector, wait, plain_wait(WAIT_QUEUED));
        else if (wait->key.wait == NO_INDEX)
            share_out(collector, waits, *wait);
        else
            add_entry(collector, wait, collector->open->waits.items[wait->key.wait].key);
    }
}

static int compare_pending(const void *left, const void *right)
{
    const struct pending_key *a = left, *b = right;
    return COMPARE(a->tid, b->tid) ?: memcmp(a, b, sizeof *a);
}

void waits_finish_interval(struct collector *collector)
{
    vector_sort(&collector->pending_waits, compare_pending);
    struct pending_wait *all = collector->pending_waits.items;
    const size_t count = waits_event(collector) == SIZE_MAX ? 0 : collector->pending_waits.count;
    struct brief_names names = brief_threads_list(collector);
    struct thread_waits waits = {.brief = &names};
    for (size_t first = 0; first < count; first += waits.count) {
        waits.items = &all[first];
        waits.count = 1;
        while (first + waits.count < count &&
               waits.items[waits.count].key.task == all[first].key.task)
            waits.count++;
        finish_thread(collector, &waits);
    }
    brief_threads_free(&names);
    vector_free(&waits.seen);
    hashmap_clear(&collector->pending_waits);
    for_each (entry, &collector->tasks)
        entry->task->corrections = (struct corrections){0};
}
