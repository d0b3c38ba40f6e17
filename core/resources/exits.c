#include "core/resources/exits.h"

#include "util/clock.h"

// What a process ran for beyond its start says nothing of how much it has to free.
#define LONGEST_START (5 * NS_PER_MS)

enum {
    LEAST_EXITS = 4,
    LEAST_TICKS = 2, // the totals come in whole ticks, so less may be rounding
    MOST_RATIO = 2,  // of the missing time to what those processes ran for; more has another cause
};

static uint64_t weight_of(const struct thread *thread)
{
    const bool ends_process = thread->flags & THREAD_EXITED && thread->key.tid == thread->key.pid;
    return ends_process ? MIN(thread->running, LONGEST_START) : 0;
}

static void share_out(struct interval *interval, uint64_t missing, uint64_t weights)
{
    const uint64_t length = interval->summary.end - interval->summary.start;
    for_each (thread, &interval->threads) {
        const uint64_t life = thread_life(thread);
        const double share = (double)weight_of(thread) / (double)weights;
        const uint64_t time = MIN((uint64_t)(share * (double)missing), length - MIN(life, length));
        thread->running += time;
        thread->flags |= time ? THREAD_ESTIMATED : 0U;
    }
}

void exits_add_missing_time(struct interval *interval, int64_t *balance)
{
    int64_t in_rows = 0, of_exited = 0;
    uint64_t weights = 0, exits = 0;
    for_each (thread, &interval->threads) {
        in_rows += (int64_t)thread->running;
        of_exited += weight_of(thread) ? (int64_t)thread->running : 0;
        weights += weight_of(thread);
        exits += weight_of(thread) > 0;
    }
    const struct resource_use *used = interval->summary.resources.used;
    const int64_t total =
        (int64_t)(used[RESOURCE_USER_TIME].amount + used[RESOURCE_SYSTEM_TIME].amount);
    const int64_t rounding = (int64_t)clock_ticks_to_ns(LEAST_TICKS);
    const bool has_exits = exits >= LEAST_EXITS && used[RESOURCE_USER_TIME].time;
    *balance += total - in_rows;
    if (has_exits && *balance < 0 && in_rows - total > MAX(of_exited / 2, 2 * rounding))
        notes_add(&interval->summary.notes,
                  "user and system time leave out exited children that no watched process has "
                  "waited for; the threads' CPU%% has them");
    if (*balance <= rounding)
        return;
    const bool is_of_exits = has_exits && *balance <= MOST_RATIO * of_exited;
    if (is_of_exits)
        share_out(interval, (uint64_t)*balance, weights);
    *balance = is_of_exits ? 0 : rounding;
}
