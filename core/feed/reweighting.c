#include "core/feed/reweighting.h"

#include "core/collect/schedstat.h"
#include "core/collect/tasks.h"

// Threads that have not switched for this long are not read.
#define LATELY (2 * NS_PER_SECOND)
// The scheduler's total leaves out a slice that has not ended, so a switch or two can come with no
// running time at all. This much is added.
#define LEAST_RUNNING (25 * NS_PER_US)
#define MOST_FACTOR 10.0
// Where pmutop was held up between the readings, they say little of the spell.
#define LEAST_SPELL_SHARE (1.0 / 3)
// A thread's share goes by about the last 64 spells, and stays near 1 until it has run for a while.
#define DECAY (1 - 1.0 / 64)
#define PRIOR_RUNNING (30 * NS_PER_MS)
#define OFTEN_LATE 1.5

enum {
    FIT_STEPS = 12,
    LEAST_HISTORY = 8,
    // The most threads that are read. Polled ones have their files open, and are quicker to read.
    MOST_POLLED = 128,
    MOST_OTHERS = 16,
};

static double factor_for(double lost_time, double density)
{
    return 1 / MAX(1 - lost_time * density, 1 / MOST_FACTOR);
}

double reweighting_fit_lost_time(const struct spell_switches *history, size_t count)
{
    double low = 0, high = LONGEST_SWITCH;
    for (int step = 0; step < FIT_STEPS; step++) {
        const double middle = (low + high) / 2;
        double missing = 0;
        for (const struct spell_switches *item = history; item < history + count; item++)
            missing += item->made - item->scaled * factor_for(middle, item->density);
        *(missing > 0 ? &low : &high) = middle;
    }
    return low;
}

void reweighting_restart(struct reweighting *reweighting)
{
    hashmap_clear(&reweighting->threads);
    reweighting->next = 0;
    reweighting->unmatched = reweighting->lost_time = 0;
}

static int compare_most_slices_first(const void *left, const void *right)
{
    const struct task *a = *(const struct task *const *)left,
                      *b = *(const struct task *const *)right;
    return COMPARE(b->credited.slices, a->credited.slices);
}

void reweighting_before_spell(struct reweighting *reweighting)
{
    const struct collector *collector = reweighting->polling->collector;
    const struct spell_threads spare = reweighting->earlier;
    reweighting->earlier = reweighting->threads;
    reweighting->threads = spare;
    hashmap_clear(&reweighting->threads);
    VECTOR(struct task *) active = {0};
    for_each (entry, &collector->tasks)
        if (entry->key > 0 && entry->task->state != TASK_EXITED &&
            entry->task->entered_at + LATELY > collector->now)
            vector_push(&active, entry->task);
    vector_sort(&active, compare_most_slices_first);
    active.count = MIN(active.count, collector->is_polled ? MOST_POLLED : MOST_OTHERS);
    reweighting->read_at = clock_now();
    for_each (task, &active) {
        struct task_schedstat totals;
        if (polling_read(reweighting->polling, *task, &totals))
            *hashmap_put(&reweighting->threads, &(*task)->tid) = (struct thread_in_spell){
                (*task)->tid, totals, totals, .share = 1, .event = NO_EVENT};
    }
    vector_free(&active);
}

static double density_of(const struct thread_in_spell *thread)
{
    const uint64_t running = MAX(thread->after.running - thread->before.running, thread->sampled);
    return (double)(thread->after.slices - thread->before.slices) /
           (double)(running + LEAST_RUNNING);
}

// With all of this spell's time, a thread that is seldom seen would weigh too little whenever it
// is, and with none of it too much. Half is right, or less where the prior has much say.
void reweighting_set_share(struct thread_in_spell *thread, double ran, double seen)
{
    const double part = thread->ran / (thread->ran + PRIOR_RUNNING) / 2;
    const double share = (DECAY * thread->ran + part * ran + PRIOR_RUNNING) /
                         (DECAY * thread->seen + part * seen + PRIOR_RUNNING);
    thread->share = MAX(MIN(share, MOST_FACTOR), 1 / MOST_FACTOR);
    thread->ran = DECAY * thread->ran + ran;
    thread->seen = DECAY * thread->seen + seen;
}

// The time between a spell's two readings, which is a little longer than the spell.
struct spell_scale {
    double between;
    double weight;          // scales that time up to what it stands for
    double spell_share;     // of that time, the part in which the events were on
    double interrupt_share; // of that time
};

static void learn_from(struct reweighting *reweighting, struct thread_in_spell *thread,
                       const struct spell_scale *scale)
{
    const struct thread_in_spell *earlier = hashmap_find(&reweighting->earlier, &thread->key);
    const bool is_same_thread = earlier && earlier->after.slices <= thread->before.slices &&
                                earlier->after.running <= thread->before.running;
    if (!is_same_thread)
        return;
    thread->ran = earlier->ran;
    thread->seen = earlier->seen;
    thread->late = earlier->late;
    thread->share = earlier->share;
    if (scale->spell_share < LEAST_SPELL_SHARE)
        return;
    const double in_spell = (double)(thread->after.running - thread->before.running);
    reweighting_set_share(thread, (double)(thread->after.running - earlier->after.running),
                          in_spell * scale->weight);
    // On another CPU, a long slice shows late, at a tick, and can seem longer than the spell. Such
    // totals are too coarse to go by, but there pmutop's own turns do not sway the spells either.
    thread->late = DECAY * thread->late + (in_spell > scale->between);
    thread->share = thread->late > OFTEN_LATE ? 1 : thread->share;

    reweighting->unmatched += (double)(thread->after.slices - earlier->after.slices);
    const double switches = (double)(thread->after.slices - thread->before.slices);
    if (switches <= 0)
        return;
    // Interrupts slow all threads alike, and cost them no samples, so they are left out.
    reweighting->history[reweighting->next++ % SPELL_HISTORY] = (struct spell_switches){
        switches * scale->weight * thread->share / (1 - scale->interrupt_share),
        density_of(thread) * scale->spell_share, reweighting->unmatched};
    reweighting->unmatched = 0;
}

void reweighting_after_spell(struct reweighting *reweighting, uint64_t length, uint64_t stands_for,
                             double interrupt_share)
{
    const double between = (double)MAX(clock_now() - reweighting->read_at, 1),
                 spell_share = (double)length / between;
    const struct spell_scale scale = {between, (double)stands_for / between, spell_share,
                                      interrupt_share * spell_share};
    for_each (thread, &reweighting->threads) {
        struct task *task = tasks_find(reweighting->polling->collector, thread->key);
        struct task_schedstat totals;
        if (task && polling_read(reweighting->polling, task, &totals) &&
            totals.slices >= thread->before.slices && totals.running >= thread->before.running)
            thread->after = totals;
        learn_from(reweighting, thread, &scale);
    }
    if (reweighting->next >= LEAST_HISTORY)
        reweighting->lost_time =
            reweighting_fit_lost_time(reweighting->history, MIN(reweighting->next, SPELL_HISTORY));
}

struct spell_weight reweighting_weigh(void *context, const struct record *sample,
                                      uint64_t running_time)
{
    struct reweighting *reweighting = context;
    struct thread_in_spell *thread = hashmap_find(&reweighting->threads, &sample->tid);
    if (!thread)
        return (struct spell_weight){1, 1};
    const struct spell_weight weight = {thread->share,
                                        factor_for(reweighting->lost_time, density_of(thread))};
    // Samples show a last, long slice, which the total does not.
    if (thread->event == NO_EVENT || thread->event == sample->event) {
        thread->event = sample->event;
        thread->sampled += running_time;
    }
    return weight;
}

void reweighting_free(struct reweighting *reweighting)
{
    hashmap_free(&reweighting->threads);
    hashmap_free(&reweighting->earlier);
}
