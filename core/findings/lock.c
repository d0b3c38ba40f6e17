// lock: threads spend much of their time waiting for one lock, or for several in one function.
#include "core/findings/evidence.h"
#include "util/text.h"

#define LEAST_IN_ALL 0.4    // the waiters' time together, in windows
#define LEAST_OF_A_LIFE 0.1 // for a waiter to be held back
#define LEAST_HELD_BACK 0.1 // the time of those that are, in windows
#define LEAST_BLOCKED 0.9   // for a process that says that it waits

static bool is_on_lock(const struct wait_row *wait)
{
    return (wait->details->flags & WAIT_ON_LOCK || wait->reason == WAIT_FILE_LOCK) &&
           !wait->details->is_idle;
}

// A program may make a lock of its own out of any call that waits.
static bool is_own_lock(const struct wait_row *wait)
{
    return wait->reason != WAIT_FUTEX && wait->reason != WAIT_FILE_LOCK;
}

static uint64_t time_held_back(const struct waiters *waiters)
{
    uint64_t time = 0;
    for_each (waiter, waiters)
        time += waiter_share(waiter) >= LEAST_OF_A_LIFE ? waiter->time : 0;
    return time;
}

// Begins the sentence. NULL if the group waits too little or is in a deadlock, or if the thread of
// `unless_named`, which may be NULL, has a finding of this kind.
static struct finding *add_if_contended(struct evidence *evidence, const struct wait_rows *group,
                                        const struct wait_row *unless_named)
{
    for_each (wait, group)
        if ((*wait)->details->flags & WAIT_DEADLOCKED &&
            evidence_has_named(evidence, FINDING_DEADLOCK, waiter_of(*wait)))
            return NULL;
    CLEANUP(waiters_free) struct waiters waiters = waiters_of(evidence, group);
    if (evidence_wait_share(evidence, waiters.time) < LEAST_IN_ALL ||
        evidence_wait_share(evidence, time_held_back(&waiters)) < LEAST_HELD_BACK ||
        (unless_named && evidence_has_named(evidence, FINDING_LOCK, waiter_of(unless_named))))
        return NULL;
    struct finding *finding = finding_add(evidence, FINDING_LOCK, (double)waiters.time);
    say_waiters(finding, evidence, group);
    return finding;
}

static const struct wait_row *first_with_holder(const struct wait_rows *group)
{
    for_each (wait, group)
        if ((*wait)->details->holder.tid)
            return *wait;
    return NULL;
}

static void judge_lock(struct evidence *evidence, const struct wait_rows *group)
{
    const struct wait_row *first = group->items[0], *with_holder = first_with_holder(group);
    struct finding *finding = add_if_contended(evidence, group, is_own_lock(first) ? first : NULL);
    if (!finding)
        return;
    if (is_own_lock(first) || (wait_may_be_parked(first) && group->count > 1))
        buffer_add_string(&finding->text, " for a lock");
    else
        say_cause(&finding->text, first->reason, first->object);
    if (with_holder) {
        say_holder(&finding->text, evidence, with_holder);
    } else {
        say_function(&finding->text, first->details->caller);
        buffer_add_string(&finding->text, "; its holder is unknown");
    }
}

// A row of the lock that has half of the group's time, or NULL.
static const struct wait_row *find_main_lock(const struct wait_rows *group)
{
    HASHMAP(struct {
        uintptr_t key;
        uint64_t time;
    }) locks = {0};
    uint64_t time = 0;
    for_each (wait, group) {
        const uintptr_t object = (uintptr_t)(*wait)->object;
        hashmap_put(&locks, &object)->time += (*wait)->time;
        time += (*wait)->time;
    }
    const struct wait_row *found = NULL;
    for_each (wait, group) {
        const uintptr_t object = (uintptr_t)(*wait)->object;
        if (!found && hashmap_put(&locks, &object)->time >= time / 2)
            found = *wait;
    }
    hashmap_free(&locks);
    return found;
}

// A lock for each account or bucket spreads the waiting, so that no one lock has much of it.
static void judge_caller(struct evidence *evidence, const struct wait_rows *group)
{
    const struct wait_row *first = group->items[0], *with_holder = first_with_holder(group);
    struct finding *finding = add_if_contended(
        evidence, group, wait_may_be_parked(first) ? first : find_main_lock(group));
    if (!finding)
        return;
    finding_show_reason(finding, evidence, first);
    buffer_add_string(&finding->text, " for locks");
    say_function(&finding->text, first->details->caller);
    buffer_add_string(&finding->text,
                      with_holder ? ", one held by " : "; their holders are unknown");
    if (with_holder)
        say_who_holds(&finding->text, evidence, with_holder);
}

// PostgreSQL keeps its locks to itself, and waits for one in the same call as for a client. Its
// titles tell the two apart.
static bool backend_says(const char *title, const char *ending)
{
    return title && starts_with(title, "postgres: ") && strlen(title) > strlen(ending) &&
           strcmp(title + strlen(title) - strlen(ending), ending) == 0;
}

// It may have begun to wait late in the window, and then its latest interval shows that.
static bool is_blocked_at_end(const struct evidence *evidence, int32_t pid)
{
    const struct window *window = evidence->input.window;
    const struct interval *last = window->intervals.items[window->intervals.count - 1];
    uint64_t blocked = 0;
    for_each (thread, &last->threads)
        blocked += thread->key.pid == pid && thread->key.tid == pid ? thread->blocked : 0;
    return (double)blocked >= LEAST_BLOCKED * (double)(last->summary.end - last->summary.start);
}

static void find_waiting_backends(struct evidence *evidence)
{
    struct subject subject = {0};
    struct finding *finding = NULL;
    const char *title = NULL;
    int32_t idler = 0; // the usual holder, though nothing proves that it is
    for_each (process, &evidence->processes) {
        const struct thread *thread = evidence_thread(evidence, process->key, process->key);
        if (!thread || thread->flags & THREAD_EXITED)
            continue;
        if (!idler && backend_says(process->title, " idle in transaction"))
            idler = process->key;
        if (!backend_says(process->title, " waiting") || !is_blocked_at_end(evidence, process->key))
            continue;
        finding = finding ?: finding_add(evidence, FINDING_LOCK, (double)evidence->length);
        title = title ?: process->title;
        subject_add(&subject, finding, thread);
    }
    if (!finding)
        return;
    if (subject.count == 1)
        buffer_format(&finding->text, "Backend %d waits for a lock", finding->threads.items[0].pid);
    else
        buffer_format(&finding->text, "%zu backends wait for locks", subject.count);
    if (idler)
        buffer_format(&finding->text, ", while %d is idle in transaction", idler);
    buffer_format(&finding->text, " (" NAME ")", title);
}

void find_locks(struct evidence *evidence)
{
    if (!evidence->has_shares)
        return;
    find_waiting_backends(evidence);
    evidence_each_group(evidence, BY_OBJECT, is_on_lock, judge_lock);
    evidence_each_group(evidence, BY_CALLER, is_on_lock, judge_caller);
}
