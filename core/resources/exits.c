#include "core/resources/exits.h"

#include "util/clock.h"

enum {
    LEAST_EXITS = 4,
    LEAST_TICKS = 2, // the totals come in whole ticks, so less may be rounding
    MOST_SKEW = 20,  // one part in this many of the interval, between its length and the readings'
};

void exits_add_missing_time(struct interval *interval)
{
    const struct resource_use *used = interval->summary.resources.used;
    const int64_t length = (int64_t)(interval->summary.end - interval->summary.start);
    if (llabs((int64_t)used[RESOURCE_USER_TIME].time - length) > length / MOST_SKEW)
        return;
    uint64_t in_rows = 0, of_exited = 0, exits = 0;
    for_each (thread, &interval->threads) {
        in_rows += thread->running;
        of_exited += thread->flags & THREAD_EXITED ? thread->running : 0;
        exits += (thread->flags & THREAD_EXITED) != 0;
    }
    const uint64_t total = used[RESOURCE_USER_TIME].amount + used[RESOURCE_SYSTEM_TIME].amount;
    if (exits < LEAST_EXITS || !of_exited || total <= in_rows + clock_ticks_to_ns(LEAST_TICKS))
        return;
    // Freeing takes no longer than it took to set up, so any more is some other thread's.
    const double share = MIN((double)(total - in_rows) / (double)of_exited, 1);
    for_each (thread, &interval->threads) {
        if (thread->flags & THREAD_EXITED && thread->running) {
            thread->running += (uint64_t)(share * (double)thread->running);
            thread->flags |= THREAD_ESTIMATED;
        }
    }
}
