#include "core/collect/waits.h"

#include "core/collect/probed_waits.h"

enum { BLOCKS_AT_WORK = 4 }; // between two polls
#define DECAY 0.875          // at each poll

size_t waits_event(const struct collector *collector)
{
    const struct event_infos *events = collector->events;
    for (size_t i = events->count; i-- > 0;)
        if (event_properties(events->items[i].kind).is_waiting &&
            events->items[i].state == EVENT_ON)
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

static struct pending_wait *add_pending(struct collector *collector, struct task *task,
                                        struct pending_key key, uint64_t time, uint64_t ended,
                                        bool was_probed)
{
    key.tid = task->tid;
    key.task = task->serial;
    key.thread = task->row;
    struct pending_wait *pending = hashmap_put(&collector->pending_waits, &key);
    pending->time += time;
    pending->ended += ended;
    pending->probes += was_probed;
    return pending;
}

static void note_length(struct pending_wait *pending, uint64_t length)
{
    pending->longest = MAX(pending->longest, length);
}

// What came before the run is unknown.
static uint64_t time_in_state(const struct collector *collector, const struct task *task)
{
    return collector->now - MIN(MAX(task->entered_at, collector->origin), collector->now);
}

void waits_add_queued(struct collector *collector, struct task *task, uint64_t time, uint64_t ended)
{
    if (waits_event(collector) == SIZE_MAX)
        return;
    const uint64_t length = task->state == TASK_QUEUED ? time_in_state(collector, task) : 0;
    const struct pending_key key = {.stack = probed_waits_current_stack(collector, task),
                                    .wait = NO_INDEX,
                                    .decade = length && ended ? wait_decade_of(length) : 0,
                                    .is_queued = true};
    note_length(add_pending(collector, task, key, time, ended, false), length);
}

static void place_as_probed(struct collector *collector, struct task *task, struct pending_key *key,
                            enum wait_length length)
{
    const struct wait_key wait = probed_waits_key(collector, task->process, &task->probed);
    if (key->stack == NO_INDEX)
        key->stack =
            probed_waits_stack(collector, task, &task->probed,
                               collector->events->items[waits_event(collector)].has_stacks);
    key->wait = hashmap_intern(&collector->open->waits, &wait);
    key->length = (uint8_t)length;
}

// Of the wake-up that has ended its wait, if that was sampled.
static void take_waker(struct collector *collector, struct task *task, struct pending_key *key)
{
    if (!collector->wakeups.deliver)
        return;
    collector->wakeups.deliver(collector->wakeups.context);
    if (task->waker.tid && task->woken_at >= task->entered_at) {
        key->waker = task->waker.tid;
        key->waker_comm =
            *task->waker.comm ? interval_add_text(collector->open, task->waker.comm) : NO_INDEX;
    }
}

// Probes at the usual rate seldom fall inside short waits. Those under 65 us are out of any's
// reach.
static void count_for_chase(struct collector *collector, struct task *task, enum wait_length length,
                            bool was_seen)
{
    // A miss counts as several other waits, so a rare length does not keep a chase going.
    enum { MISS = 8, MISSES_FOR_CHASE = 2, MOST_MISSES = 8, MOST_CHASED = 4 };
    if (task->lengths_probed & 1U << length || length < LENGTH_SHORTEST + 2 ||
        length >= LENGTH_LONGEST - 1) {
        task->unprobed_waits -= task->unprobed_waits > 0;
        return;
    }
    task->lengths_probed |= (uint16_t)((unsigned)was_seen << length);
    task->unprobed_waits = was_seen ? 0 : MIN(task->unprobed_waits + MISS, MOST_MISSES * MISS);
    if (task->unprobed_waits > MISSES_FOR_CHASE * MISS && !task->is_chased &&
        collector->chased.count < MOST_CHASED && !collector->recorded_kernel) {
        task->is_chased = true;
        vector_push(&collector->chased, task->tid);
    }
}

void waits_add_blocked(struct collector *collector, struct task *task, uint64_t time, bool ends)
{
    if (waits_event(collector) == SIZE_MAX)
        return;
    // A task that is found not to have run between two polls is in one of its longest waits.
    const bool is_polled = task->state == TASK_UNTRACKED;
    const enum wait_length length =
        is_polled ? LENGTH_LONGEST : wait_length_of(collector->now - task->entered_at);
    // After a loss of records, it may have run at any time but the last.
    const uint64_t so_far =
        is_polled && !collector->is_polled
            ? time
            : time_in_state(collector, task) + (is_polled ? task->blocked_before_poll : 0);
    struct pending_key key = {.stack = probed_waits_current_stack(collector, task),
                              .wait = NO_INDEX,
                              .decade = ends ? wait_decade_of(so_far) : 0};
    if (ends)
        take_waker(collector, task, &key);
    // An interval's last probe comes just after its end, while the wait goes on.
    const bool was_seen =
        probed_waits_is_current(task) && (!ends || task->probed.read_by <= collector->now);
    if (was_seen) {
        if (ends || length == LENGTH_LONGEST)
            task->probed.length = length;
        place_as_probed(collector, task, &key, length);
    } else if (key.stack == NO_INDEX) {
        key.length = (uint8_t)length;
        key.goes_on = !ends;
    }
    if (ends)
        count_for_chase(collector, task, length, was_seen);
    note_length(add_pending(collector, task, key, time, ends, was_seen && ends), so_far);
}

// A long wait begins and ends between polls. What a thread was blocked for beyond its usual short
// waits belongs to it. The stretch before a long wait holds its start, so it is no guide to those.
static uint64_t take_surplus(struct short_waits *usual, uint64_t time, uint64_t ended,
                             bool follows_long_wait)
{
    if (!follows_long_wait && usual->last_count >= BLOCKS_AT_WORK) {
        usual->time = usual->time * DECAY + (double)usual->last_time;
        usual->count = usual->count * DECAY + (double)usual->last_count;
    }
    usual->last_time = time;
    usual->last_count = follows_long_wait ? 0 : ended;
    const double expected = usual->count > 0 ? (double)ended * usual->time / usual->count : 0;
    return time - (uint64_t)MIN(expected, (double)time);
}

void waits_add_untimed(struct collector *collector, struct task *task, uint64_t time,
                       uint64_t ended, uint64_t since_last_poll)
{
    if (waits_event(collector) == SIZE_MAX)
        return;
    struct pending_key key = {.stack = NO_INDEX, .wait = NO_INDEX, .length = LENGTH_UNTIMED};
    take_waker(collector, task, &key);
    const bool was_long = probed_waits_is_current(task) && task->probed.length == LENGTH_LONGEST;
    const uint64_t surplus = take_surplus(&task->short_waits, time, ended, was_long);
    // The wait that the last probe found is over, and is one sample of where such time goes.
    if (probed_waits_is_current(task)) {
        task->probed.length = was_long ? LENGTH_LONGEST : LENGTH_UNTIMED;
        const uint64_t length =
            was_long ? task->blocked_before_poll + time_in_state(collector, task) -
                           MIN(since_last_poll, time_in_state(collector, task)) + surplus
                     : 0;
        struct pending_key place = key;
        place.decade = was_long ? wait_decade_of(length) : 0;
        place_as_probed(collector, task, &place, task->probed.length);
        struct pending_wait *seen = add_pending(collector, task, place, 0, was_long, true);
        seen->ends_time += was_long ? task->blocked_before_poll + surplus : 0;
        note_length(seen, length);
        ended -= was_long && ended;
    }
    task->blocked_before_poll = was_long ? 0 : surplus;
    add_pending(collector, task, key, time, ended, false);
}
