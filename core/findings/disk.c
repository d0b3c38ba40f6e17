// disk: threads spend much of their time waiting for storage.
#include "core/findings/evidence.h"
#include "core/resolve/code_roles.h"

// Of the time, for the thread that waits most. The lower share is enough where it waits often,
// and for half as long as it runs: then the disk is much of what each piece of work takes. On a
// fast disk, a sync runs about as long as it waits.
#define MUCH_OF_THE_TIME 0.25
#define SOME_OF_THE_TIME 0.02
#define OFTEN 10 // waits a second

static void judge_process(struct evidence *evidence, const struct wait_rows *group)
{
    const struct wait_row *first = group->items[0];
    const struct thread *thread = evidence_thread(evidence, first->pid, first->tid);
    const double share = evidence_wait_share(evidence, first->time);
    const bool is_much_of_its_work =
        thread && first->time > thread->running / 2 &&
        (double)first->time >= SOME_OF_THE_TIME * (double)(thread->running + thread->blocked) &&
        (double)first->ended >= OFTEN * clock_seconds(evidence->length);
    if (share < MUCH_OF_THE_TIME && !is_much_of_its_work)
        return;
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
    if (first->object)
        buffer_format(&finding->text, ", on " NAME, short_object(first->object));
    uint64_t ended = 0;
    for_each (wait, group)
        ended += (*wait)->ended;
    if (ended)
        buffer_format(&finding->text, " (%.0f waits a second)",
                      (double)ended / clock_seconds(evidence->length));
}

// A thread that syncs a new file for each request has a light row for each file.
struct disk_waiter {
    struct thread_id key;
    struct wait_row sum;
};

static int compare_waiters(const void *left, const void *right)
{
    const struct wait_row *a = &((const struct disk_waiter *)left)->sum;
    const struct wait_row *b = &((const struct disk_waiter *)right)->sum;
    return COMPARE(a->pid, b->pid) ?: COMPARE(b->time, a->time) ?: COMPARE(a->tid, b->tid);
}

void find_disk_waits(struct evidence *evidence)
{
    HASHMAP(struct disk_waiter) waiters = {0};
    for_each (wait, &evidence->waits) {
        if (!evidence->has_shares || wait->details->is_idle ||
            (wait->reason != WAIT_DISK && wait->reason != WAIT_PAGE_FAULT))
            continue;
        const struct thread_id id = waiter_of(wait);
        struct wait_row *sum = &hashmap_put(&waiters, &id)->sum;
        if (!sum->details) {
            *sum = *wait;
            continue;
        }
        sum->time += wait->time;
        sum->ended += wait->ended;
    }
    vector_sort(&waiters, compare_waiters);
    struct wait_rows group = {0};
    for_each (waiter, &waiters) {
        vector_push(&group, &waiter->sum);
        if (waiter + 1 < waiters.items + waiters.count && waiter[1].sum.pid == waiter->sum.pid)
            continue;
        judge_process(evidence, &group);
        group.count = 0;
    }
    vector_free(&group);
    hashmap_free(&waiters);
}
