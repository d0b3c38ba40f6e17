// quota and cpu-starved: threads are ready to run, and are not let.
#include "core/findings/evidence.h"

#define LEAST_THROTTLED 0.1 // of the window, for each thread that counts
// Of the window, for all threads together. The lower two count only where the waits are whole
// slices, since a busy server and its clients hand CPUs to one another in many short ones.
#define CROWDED 1.9
#define ALWAYS_QUEUED 0.9
#define OFTEN_QUEUED 0.4     // if they queue about as long as they run
#define OFTEN_FOR_FIRST 0.25 // for the thread that waits most, below ALWAYS_QUEUED
#define SHORTEST_SLICE NS_PER_MS
#define SELDOM 10 // blocks a second
// A thread is held back if it queues for this much of its life. The queueing of such threads must
// add up to as much of the window.
#define LEAST_HELD_BACK 0.1

static void show_reason(struct finding *finding, const struct evidence *evidence,
                        enum wait_reason reason)
{
    for_each (wait, &evidence->waits) {
        if (wait->reason != reason)
            continue;
        finding_show_reason(finding, evidence, wait);
        return;
    }
}

void find_quota(struct evidence *evidence)
{
    struct subject subject = {0};
    struct finding *finding = NULL;
    const struct thread *worst = NULL;
    uint64_t time = 0;
    for_each (total, &evidence->threads->rows) {
        const struct thread *thread = &total->thread;
        if (!evidence->has_shares || thread->key.tid <= 0 ||
            evidence_share(evidence, thread->quota) < LEAST_THROTTLED)
            continue;
        finding = finding ?: finding_add(evidence, FINDING_QUOTA, 0);
        subject_add(&subject, finding, thread);
        time += thread->quota;
        worst = worst && worst->quota >= thread->quota ? worst : thread;
    }
    if (!finding)
        return;
    say_subject(finding, &subject, "wait");
    say_share(finding, evidence_share(evidence, time / subject.count));
    buffer_add_string(&finding->text, ", throttled by a cgroup's quota");
    const struct latest_process *process = hashmap_find(&evidence->processes, &worst->key.pid);
    if (process && process->info->quota_limit)
        buffer_format(&finding->text, " of %g CPU%s", process->info->quota_limit / 1000.0,
                      process->info->quota_limit > 1000 ? "s" : "");
    show_reason(finding, evidence, WAIT_QUOTA);
}

static uint64_t queued_time(const struct thread *thread)
{
    return thread->queued - MIN(thread->quota, thread->queued);
}

// What is left of a throttled thread's queueing is mostly the error in dividing it.
static bool is_starved(const struct thread *thread)
{
    return thread && thread->key.tid > 0 && queued_time(thread) > thread->running / 3 &&
           queued_time(thread) > thread->quota / 2;
}

static bool waits_whole_slices(const struct evidence *evidence, uint64_t queued)
{
    uint64_t waits = 0;
    for_each (wait, &evidence->waits)
        waits += is_starved(evidence_thread(evidence, wait->pid, wait->tid)) ? wait->ended : 0;
    for_each (total, &evidence->threads->rows) // a new thread queues before it first runs
        waits += is_starved(&total->thread) && total->thread.flags & THREAD_BORN;
    return queued / SHORTEST_SLICE >= waits;
}

// A frequent timer on the same CPU cuts slices into pieces. But threads that never block are not
// taking turns with one another.
static bool compete_without_blocking(const struct evidence *evidence)
{
    HASHMAP(struct {
        struct thread_id key;
        uint64_t blocks;
    }) threads = {0};
    for_each (wait, &evidence->waits) {
        const struct thread_id id = waiter_of(wait);
        if (wait_is_blocked(wait))
            hashmap_put(&threads, &id)->blocks += wait->ended;
    }
    uint64_t queued = 0;
    for_each (thread, &evidence->saturated) {
        const struct thread_id id = {(*thread)->key.pid, (*thread)->key.tid};
        const double blocks = (double)hashmap_put(&threads, &id)->blocks;
        if (is_starved(*thread) && blocks < SELDOM * clock_seconds(evidence->length))
            queued += queued_time(*thread);
    }
    hashmap_free(&threads);
    return evidence_share(evidence, queued) >= ALWAYS_QUEUED;
}

static bool queues_for(const struct evidence *evidence, const struct thread *thread, double share)
{
    return (double)queued_time(thread) >= share * (double)life_within(thread, evidence->length);
}

// It is about the threads that queue for at least that share of their lives.
static void report_starvation(struct evidence *evidence, double least_share)
{
    struct finding *finding = finding_add(evidence, FINDING_CPU_STARVED, 0);
    struct subject subject = {0};
    uint64_t queued = 0, running = 0, lives = 0;
    for_each (total, &evidence->threads->rows) {
        const struct thread *thread = &total->thread;
        if (!is_starved(thread) || !queues_for(evidence, thread, least_share))
            continue;
        subject_add(&subject, finding, thread);
        queued += queued_time(thread);
        running += thread->running;
        lives += life_within(thread, evidence->length);
    }
    say_subject(finding, &subject, "wait");
    say_share(finding, (double)queued / (double)lives);
    const double runnable = evidence_share(evidence, queued + running);
    if (runnable < 1.5)
        buffer_add_string(&finding->text, " for a CPU that others are using");
    else
        buffer_format(&finding->text, " for a CPU: %.1f runnable, %.1f running", runnable,
                      evidence_share(evidence, running));
    show_reason(finding, evidence, WAIT_QUEUED);
}

void find_starvation(struct evidence *evidence)
{
    uint64_t queued = 0, running = 0, most = 0, held_back = 0, their_lives = 0;
    for_each (total, &evidence->threads->rows) {
        const struct thread *thread = &total->thread;
        if (!is_starved(thread))
            continue;
        queued += queued_time(thread);
        running += thread->running;
        most = MAX(most, queued_time(thread));
        if (!queues_for(evidence, thread, LEAST_HELD_BACK))
            continue;
        held_back += queued_time(thread);
        their_lives += life_within(thread, evidence->length);
    }
    const double share = evidence_share(evidence, queued);
    if (!evidence->has_shares || share < OFTEN_QUEUED ||
        evidence_share(evidence, held_back) < LEAST_HELD_BACK ||
        (share < ALWAYS_QUEUED &&
         (queued < running / 5 * 4 || evidence_share(evidence, most) < OFTEN_FOR_FIRST)) ||
        (share < CROWDED && !waits_whole_slices(evidence, queued) &&
         !compete_without_blocking(evidence)))
        return;
    report_starvation(evidence, (double)held_back / (double)their_lives / 10);
}
