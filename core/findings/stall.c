// stall: one wait is far longer than its thread's others, or holds up an event loop.
#include "core/findings/evidence.h"
#include "util/text.h"

#define SHORTEST_STALL (100 * NS_PER_MS)

enum {
    LEAST_OTHER_WAITS = 20,
    LEAST_RATIO = 20, // of the stall to the mean of the others
};

struct thread_habits {
    struct thread_id key;
    uint64_t ended, time;
    bool polls, process_polls; // the second is kept with the main thread
    const struct wait_row *worst;
};

static uint64_t long_ones_ended(const struct wait_row *wait)
{
    uint64_t count = 0;
    for (size_t i = LONG_WAIT_DECADE; i < WAIT_DECADES; i++)
        count += wait->details->by_decade[i];
    return count;
}

// The most of the window that so many of its longest waits can fill.
static double share_of_longest(const struct evidence *evidence, const struct wait_row *wait,
                               uint64_t count)
{
    return evidence_wait_share(evidence, MIN(count * wait->longest, wait->time));
}

// A server's wait for its client is known to be idle only from the socket's addresses.
static bool may_be_servers_socket(const char *object)
{
    return !object || (starts_with(object, "socket:") && !strchr(object, ' '));
}

static bool is_asleep(const struct wait_row *wait)
{
    return wait->reason == WAIT_SLEEP ? !(wait->details->flags & WAIT_FOR_EVENT)
                                      : wait->details->flags & WAIT_POLLS_NOTHING;
}

// A long wait for a condition, a request or a child is only a lull.
static bool may_be_stall(const struct evidence *evidence, const struct wait_row *wait)
{
    if (wait->longest < SHORTEST_STALL || wait->details->flags & WAIT_DEADLOCKED)
        return false;
    if (wait->details->is_idle) // one more than have ended may still go on
        return is_asleep(wait) && share_of_longest(evidence, wait, long_ones_ended(wait) + 1) < 0.5;
    switch (wait->reason) {
    case WAIT_FUTEX:
        return wait->details->flags & WAIT_ON_LOCK;
    case WAIT_READ: // until it ends, the other side may simply have finished
        return long_ones_ended(wait) && !may_be_servers_socket(wait->object);
    case WAIT_SLEEP:
    case WAIT_DISK:
    case WAIT_WRITE:
    case WAIT_PAGE_FAULT:
    case WAIT_FILE_LOCK:
        return true;
    default:
        return false;
    }
}

static bool stands_out(const struct thread_habits *habits)
{
    const uint64_t longest = habits->worst->longest;
    const uint64_t others = habits->time - MIN(longest, habits->time);
    return habits->ended > LEAST_OTHER_WAITS && longest / LEAST_RATIO >= others / habits->ended;
}

// A job that works in batches sleeps or reads between them, again and again and for most of its
// time. Input that comes in bursts leaves shorter gaps, but more of them.
static bool rests_between_batches(const struct evidence *evidence, const struct wait_row *wait)
{
    const uint64_t count = long_ones_ended(wait);
    const double share = share_of_longest(evidence, wait, count);
    const bool are_alike = wait->details->time_of_long_ones >= count * wait->longest / 2;
    if (wait->reason == WAIT_READ && count > 2 && are_alike && share >= 0.3)
        return true;
    return (wait->reason == WAIT_SLEEP || wait->reason == WAIT_READ) && count > 1 && share >= 0.5;
}

// A loop that sleeps through the whole window shows only by its epoll instance, which no thread of
// the process waits on.
static bool stops_event_loop(const struct evidence *evidence, const struct thread_habits *habits)
{
    const struct wait_row *wait = habits->worst;
    const struct latest_process *process = hashmap_find(&evidence->processes, &wait->pid);
    return wait->reason == WAIT_SLEEP && !wait->details->is_idle && process &&
           process->info->has_epoll &&
           (habits->polls || (wait->tid == wait->pid && !habits->process_polls));
}

static void report(struct evidence *evidence, const struct thread_habits *habits, bool is_loop)
{
    const struct wait_row *wait = habits->worst;
    // A stall holds up the other end of a pipe or socket for as long. The cause comes first.
    const bool is_for_peer = wait->reason == WAIT_READ || wait->reason == WAIT_WRITE;
    struct finding *finding =
        finding_add(evidence, FINDING_STALL, (double)wait->longest / (is_for_peer ? 2 : 1));
    vector_push(&finding->threads, waiter_of(wait));
    finding_show_wait(finding, evidence, wait);
    struct buffer *text = &finding->text;
    say_thread(text, evidence, wait->pid, wait->tid);
    buffer_add_string(text, " stalled for");
    say_duration(text, wait->longest);
    say_function(text, wait->details->longest_caller);
    const bool sleeps = wait->reason == WAIT_SLEEP || is_asleep(wait);
    buffer_add_string(text, sleeps ? ", asleep" : ", waiting");
    if (!sleeps)
        say_cause(text, wait->reason, wait->object);
    say_holder(text, evidence, wait);
    if (is_for_peer)
        say_waker(text, wait);
    if (is_loop) {
        buffer_add_string(text, " outside its event loop");
        return;
    }
    buffer_add_string(text, "; its other waits average");
    say_duration(text, (habits->time - MIN(wait->longest, habits->time)) / (habits->ended - 1));
}

void find_stalls(struct evidence *evidence)
{
    HASHMAP(struct thread_habits) threads = {0};
    for_each (wait, &evidence->waits) {
        if (!may_be_stall(evidence, wait))
            continue;
        const struct thread_id id = waiter_of(wait);
        struct thread_habits *habits = hashmap_put(&threads, &id);
        habits->worst =
            habits->worst && habits->worst->longest >= wait->longest ? habits->worst : wait;
    }
    for_each (wait, &evidence->waits) {
        const struct thread_id id = waiter_of(wait), main_id = {wait->pid, wait->pid};
        struct thread_habits *habits = hashmap_find(&threads, &id);
        struct thread_habits *leader = hashmap_find(&threads, &main_id);
        if (leader)
            leader->process_polls |= wait->reason == WAIT_POLL;
        if (!habits || !wait_is_blocked(wait))
            continue;
        habits->ended += wait->ended;
        habits->time += wait->time;
        habits->polls |= wait->reason == WAIT_POLL;
    }
    for_each (habits, &threads) {
        const bool is_loop = stops_event_loop(evidence, habits);
        if (is_loop || (stands_out(habits) && !rests_between_batches(evidence, habits->worst)))
            report(evidence, habits, is_loop);
    }
    hashmap_free(&threads);
    find_starved_consumers(evidence);
    find_full_pipes(evidence);
}
