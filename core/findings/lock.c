// lock: threads spend much of their time waiting for one lock.
#include "core/findings/evidence.h"
#include "util/text.h"

#define LEAST_IN_ALL 0.4    // the waiters' time together, in windows
#define LEAST_FOR_FIRST 0.1 // that of the one that waits most
#define LEAST_BLOCKED 0.9   // for a process that says that it waits

static bool is_on_lock(const struct wait_row *wait)
{
    return wait->details->flags & WAIT_ON_LOCK || wait->reason == WAIT_FILE_LOCK;
}

static bool is_named(const struct evidence *evidence, enum finding_kind kind,
                     const struct wait_row *wait)
{
    for_each (finding, &evidence->found)
        for (size_t i = 0; finding->kind == kind && i < finding->threads.count; i++)
            if (finding->threads.items[i].pid == wait->pid &&
                finding->threads.items[i].tid == wait->tid)
                return true;
    return false;
}

// A program may make a lock of its own out of any call that waits.
static bool is_own_lock(const struct wait_row *wait)
{
    return wait->reason != WAIT_FUTEX && wait->reason != WAIT_FILE_LOCK;
}

static void judge_lock(struct evidence *evidence, const struct wait_rows *group)
{
    uint64_t time = 0;
    const struct wait_row *first = group->items[0], *with_holder = NULL;
    for_each (wait, group) {
        if ((*wait)->details->flags & WAIT_DEADLOCKED &&
            is_named(evidence, FINDING_DEADLOCK, *wait))
            return;
        time += (*wait)->time;
        with_holder = with_holder || !(*wait)->details->holder.tid ? with_holder : *wait;
    }
    if (evidence_wait_share(evidence, time) < LEAST_IN_ALL ||
        evidence_wait_share(evidence, first->time) < LEAST_FOR_FIRST ||
        (is_own_lock(first) && is_named(evidence, FINDING_LOCK, first)))
        return;
    struct finding *finding = finding_add(evidence, FINDING_LOCK, (double)time);
    say_waiters(finding, evidence, group);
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
    evidence_each_object(evidence, is_on_lock, judge_lock);
}
