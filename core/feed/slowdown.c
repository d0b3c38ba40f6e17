#include "core/feed/slowdown.h"

#include "core/collect/schedstat.h"
#include "core/collect/tasks.h"

// Threads that have not switched for this long are not read.
#define LATELY (2 * NS_PER_SECOND)
// The scheduler's total leaves out a slice that has not ended, so a switch or two can come with no
// running time at all. This much is added.
#define LEAST_RUNNING (25 * NS_PER_US)
#define LEAST_FACTOR 0.4
#define MOST_FACTOR 10.0
// Where pmutop was held up between the readings, they say little of the spell.
#define LEAST_SPELL_SHARE (1.0 / 3)

enum {
    FIT_STEPS = 13,
    LEAST_HISTORY = 8,
    // The most threads that are read. Polled ones have their files open, and are quicker to read.
    MOST_POLLED = 128,
    MOST_OTHERS = 16,
};

static double factor_for(double lost_time, double density)
{
    return MAX(1 / MAX(1 - lost_time * density, 1 / MOST_FACTOR), LEAST_FACTOR);
}

double slowdown_fit(const struct spell_switches *history, size_t count)
{
    double high = LONGEST_SWITCH, low = -high;
    for (int step = 0; step < FIT_STEPS; step++) {
        const double middle = (low + high) / 2;
        double missing = 0;
        for (const struct spell_switches *item = history; item < history + count; item++)
            missing += item->made - item->scaled * factor_for(middle, item->density);
        *(missing > 0 ? &low : &high) = middle;
    }
    return low;
}

void slowdown_restart(struct slowdown *slowdown)
{
    hashmap_clear(&slowdown->threads);
    slowdown->next = 0;
    slowdown->unmatched = slowdown->lost_time = 0;
}

static int compare_most_slices_first(const void *left, const void *right)
{
    const struct task *a = *(const struct task *const *)left,
                      *b = *(const struct task *const *)right;
    return COMPARE(b->credited.slices, a->credited.slices);
}

void slowdown_before_spell(struct slowdown *slowdown)
{
    const struct collector *collector = slowdown->polling->collector;
    const struct spell_threads spare = slowdown->earlier;
    slowdown->earlier = slowdown->threads;
    slowdown->threads = spare;
    hashmap_clear(&slowdown->threads);
    VECTOR(struct task *) active = {0};
    for_each (entry, &collector->tasks)
        if (entry->key > 0 && entry->task->state != TASK_EXITED &&
            entry->task->entered_at + LATELY > collector->now)
            vector_push(&active, entry->task);
    vector_sort(&active, compare_most_slices_first);
    active.count = MIN(active.count, collector->is_polled ? MOST_POLLED : MOST_OTHERS);
    slowdown->read_at = clock_now();
    for_each (task, &active) {
        struct task_schedstat totals;
        if (polling_read(slowdown->polling, *task, &totals))
            *hashmap_put(&slowdown->threads, &(*task)->tid) =
                (struct thread_in_spell){(*task)->tid, totals, totals, .event = NO_EVENT};
    }
    vector_free(&active);
}

static double density_of(const struct thread_in_spell *thread)
{
    const uint64_t running = MAX(thread->after.running - thread->before.running, thread->sampled);
    return (double)(thread->after.slices - thread->before.slices) /
           (double)(running + LEAST_RUNNING);
}

// The time between a thread's two readings is a little longer than the spell, and the rest of it is
// not slowed.
static void add_to_history(struct slowdown *slowdown, const struct thread_in_spell *thread,
                           double spell_share, double weight)
{
    const struct thread_in_spell *earlier = hashmap_find(&slowdown->earlier, &thread->key);
    const bool is_same_thread = earlier && earlier->after.slices <= thread->before.slices;
    if (!is_same_thread || spell_share < LEAST_SPELL_SHARE)
        return;
    slowdown->unmatched += (double)(thread->after.slices - earlier->after.slices);
    const uint64_t switches = thread->after.slices - thread->before.slices;
    if (!switches)
        return;
    slowdown->history[slowdown->next++ % SLOWDOWN_HISTORY] = (struct spell_switches){
        (double)switches * weight, density_of(thread) * spell_share, slowdown->unmatched};
    slowdown->unmatched = 0;
}

void slowdown_after_spell(struct slowdown *slowdown, uint64_t length, uint64_t stands_for,
                          double interrupt_share)
{
    const double between = (double)MAX(clock_now() - slowdown->read_at, 1);
    const double spell_share = (double)length / between;
    // Interrupts slow all threads alike, and cost them no samples, so they are left out.
    const double weight = (double)stands_for / between / (1 - interrupt_share * spell_share);
    for_each (thread, &slowdown->threads) {
        struct task *task = tasks_find(slowdown->polling->collector, thread->key);
        struct task_schedstat totals;
        if (task && polling_read(slowdown->polling, task, &totals) &&
            totals.slices >= thread->before.slices)
            thread->after = totals;
        add_to_history(slowdown, thread, spell_share, weight);
    }
    if (slowdown->next >= LEAST_HISTORY)
        slowdown->lost_time =
            slowdown_fit(slowdown->history, MIN(slowdown->next, SLOWDOWN_HISTORY));
}

double slowdown_of_sample(void *context, const struct record *sample, uint64_t running_time)
{
    struct slowdown *slowdown = context;
    struct thread_in_spell *thread = hashmap_find(&slowdown->threads, &sample->tid);
    if (!thread)
        return 1;
    const double factor = factor_for(slowdown->lost_time, density_of(thread));
    // Samples show a last, long slice, which the total does not.
    if (thread->event == NO_EVENT || thread->event == sample->event) {
        thread->event = sample->event;
        thread->sampled += running_time;
    }
    return factor;
}

void slowdown_free(struct slowdown *slowdown)
{
    hashmap_free(&slowdown->threads);
    hashmap_free(&slowdown->earlier);
}
