// disk: threads spend much of their time waiting for storage.
#include "core/findings/evidence.h"
#include "core/resolve/code_roles.h"

// Of the time, for the thread that waits most. The lower share is enough where it waits often,
// and for half as long as it runs: then the disk is much of what each piece of work takes. On a
// fast disk, a sync runs about as long as it waits.
#define MUCH_OF_THE_TIME 0.25
#define SOME_OF_THE_TIME 0.02
#define OFTEN 10            // waits a second
#define LEAST_FOR_FILE 0.75 // of a thread's waiting, for the one file that is named

// A thread that syncs a new file for each request has a light row for each file.
struct disk_waiter {
    struct thread_id key;
    int32_t pid;          // or BRIEF
    char comm[COMM_SIZE]; // if it is that
    struct wait_row sum;
    uint64_t heaviest; // the time of the row that the sum began with
};

// Threads and processes that each live for one request are judged by their name, as if they were
// one.
enum { BRIEF = 0 };
#define LONGEST_BRIEF_LIFE (250 * NS_PER_MS)

// One piece of work may take several processes, as a compiler's driver and its passes.
static uint64_t running_of_brief_threads(const struct evidence *evidence)
{
    uint64_t running = 0;
    for_each (total, &evidence->threads->rows)
        if (life_within(&total->thread, evidence->length) <= LONGEST_BRIEF_LIFE)
            running += total->thread.running;
    return running;
}

static bool is_held_up(const struct evidence *evidence, const struct disk_waiter *waiters,
                       size_t count, uint64_t brief_running)
{
    uint64_t time = 0, ended = 0, running = 0, unqueued = 0;
    for (size_t i = 0; i < count; i++) {
        const struct thread *thread =
            evidence_thread(evidence, waiters[i].key.pid, waiters[i].key.tid);
        time += waiters[i].sum.time;
        ended += waiters[i].sum.ended;
        running += thread ? thread->running : evidence->length;
        unqueued += thread ? thread->running + thread->blocked : 0;
    }
    if (count > 1) { // they may overlap, or leave gaps
        unqueued = MAX(unqueued, evidence->length);
        running = MAX(running, brief_running / 2);
    }
    return (evidence_wait_share(evidence, time) >= MUCH_OF_THE_TIME &&
            (double)time >= MUCH_OF_THE_TIME * (double)unqueued) ||
           (time > running / 2 && (double)time >= SOME_OF_THE_TIME * (double)unqueued &&
            (double)ended >= OFTEN * clock_seconds(evidence->length));
}

static void report(struct evidence *evidence, const struct wait_rows *group, bool has_one_file)
{
    const struct wait_row *first = group->items[0];
    const double share = evidence_wait_share(evidence, first->time);
    struct finding *finding = finding_add(evidence, FINDING_DISK, share);
    say_waiters(finding, evidence, group);
    say_cause(&finding->text, first->reason, NULL);
    const struct code *call = view_row_code(evidence->waits_table, first->index);
    const struct code *caller = first->details->caller;
    if (call && code_has_name(call) && !code_is_raw_syscall(call) &&
        (!caller || caller->function != call->function)) {
        buffer_add_char(&finding->text, ',');
        say_function(&finding->text, call);
    }
    say_function(&finding->text, caller);
    if (first->object && has_one_file)
        buffer_format(&finding->text, ", on " NAME, short_object(first->object));
    uint64_t ended = 0;
    bool is_estimate = false;
    for_each (wait, group) {
        ended += (*wait)->ended;
        is_estimate |= (*wait)->details->sampled;
    }
    if (ended)
        buffer_format(&finding->text, " (%s%.0f waits a second)", is_estimate ? "about " : "",
                      (double)ended / clock_seconds(evidence->length));
}

static void judge_group(struct evidence *evidence, const struct disk_waiter *waiters, size_t count,
                        uint64_t brief_running)
{
    const bool are_brief = waiters->pid == BRIEF;
    if (!is_held_up(evidence, waiters, are_brief ? count : 1, brief_running))
        return;
    struct wait_rows group = {0};
    for (size_t i = 0; i < count; i++)
        vector_push(&group, &waiters[i].sum);
    report(evidence, &group,
           !are_brief && (double)waiters->heaviest >= LEAST_FOR_FILE * (double)waiters->sum.time);
    vector_free(&group);
}

static int compare_groups(const struct disk_waiter *a, const struct disk_waiter *b)
{
    return COMPARE(a->pid, b->pid) ?: memcmp(a->comm, b->comm, COMM_SIZE);
}

static int compare_waiters(const void *left, const void *right)
{
    const struct disk_waiter *a = left, *b = right;
    return compare_groups(a, b) ?: COMPARE(b->sum.time, a->sum.time) ?: COMPARE(a->key.tid, b->key.tid);
}

static struct disk_waiter begin_waiter(const struct evidence *evidence, const struct wait_row *wait)
{
    struct disk_waiter waiter = {waiter_of(wait), wait->pid, .sum = *wait, .heaviest = wait->time};
    const struct thread *thread = evidence_thread(evidence, wait->pid, wait->tid);
    if (thread && life_within(thread, evidence->length) <= LONGEST_BRIEF_LIFE) {
        waiter.pid = BRIEF;
        memcpy(waiter.comm, thread->key.comm, COMM_SIZE);
    }
    return waiter;
}

void find_disk_waits(struct evidence *evidence)
{
    HASHMAP(struct disk_waiter) waiters = {0};
    for_each (wait, &evidence->waits) {
        if (!evidence->has_shares || wait->details->is_idle ||
            (wait->reason != WAIT_DISK && wait->reason != WAIT_PAGE_FAULT))
            continue;
        const struct thread_id id = waiter_of(wait);
        struct disk_waiter *waiter = hashmap_put(&waiters, &id);
        if (!waiter->sum.details) {
            *waiter = begin_waiter(evidence, wait);
            continue;
        }
        waiter->sum.time += wait->time;
        waiter->sum.ended += wait->ended;
    }
    vector_sort(&waiters, compare_waiters);
    const uint64_t brief_running = waiters.count > 1 ? running_of_brief_threads(evidence) : 0;
    for (size_t first = 0, end = 1; first < waiters.count; end++) {
        if (end < waiters.count && !compare_groups(&waiters.items[end], &waiters.items[first]))
            continue;
        judge_group(evidence, &waiters.items[first], end - first, brief_running);
        first = end;
    }
    hashmap_free(&waiters);
}
