// stall, too: a thread mostly waits for the other end of a queue or a pipe, which cannot keep up.
#include "core/findings/evidence.h"
#include "util/text.h"

// Of the window.
#define LEAST_WAITING 0.5
#define LEAST_FOR_OUTSIDER 0.8
// Of the waker's samples. In a stripped program, the hottest that has a name may have next to none.
#define LEAST_IN_FUNCTION 0.25

enum { LEAST_WAITS = 2 }; // that have ended, so that work is coming through

static bool is_fed(const struct wait_row *wait)
{
    return wait->details->waker && !wait->details->is_service &&
           !(wait->details->flags & WAIT_ON_LOCK) &&
           (wait->reason == WAIT_FUTEX || wait->reason == WAIT_READ || wait->reason == WAIT_WRITE ||
            polls_one_pipe(wait->reason, wait->object));
}

// The waker or, where only its process is known, a thread of that. NULL unless it is saturated.
static const struct thread *find_busy_waker(const struct evidence *evidence,
                                            const struct wait_row *wait)
{
    const struct row_waits *details = wait->details;
    const bool is_pid =
        details->flags & WAIT_WAKER_IS_PEER && details->waker == details->busy_waker_pid;
    for_each (thread, &evidence->saturated)
        if ((*thread)->key.pid == details->busy_waker_pid &&
            (is_pid || (*thread)->key.tid == details->waker))
            return *thread;
    return NULL;
}

static bool is_watched(const struct evidence *evidence, int32_t id)
{
    for_each (total, &evidence->threads->rows)
        if (total->key.tid == id || total->key.pid == id)
            return true;
    return false;
}

// A full pipe shows that its reader is behind. An empty one may only have nothing to carry.
static bool is_peer_behind(const struct wait_row *wait)
{
    return wait->reason == WAIT_WRITE || waits_have_busy_peer(wait->details, wait->time);
}

// A process that is not watched holds the target up through a pipe to or from the target's busiest
// thread. A socket would as likely have a client at its other end.
static bool is_held_up_from_outside(const struct evidence *evidence, const struct wait_row *wait)
{
    return wait->reason != WAIT_FUTEX && wait->object && !starts_with(wait->object, "socket:") &&
           evidence_wait_share(evidence, wait->time) >= LEAST_FOR_OUTSIDER &&
           is_peer_behind(wait) &&
           evidence->busiest == evidence_thread(evidence, wait->pid, wait->tid) &&
           !is_watched(evidence, wait->details->waker);
}

static void judge_queue(struct evidence *evidence, const struct wait_rows *group)
{
    const struct wait_row *wait = group->items[0];
    if (evidence_wait_share(evidence, wait->time) < LEAST_WAITING || wait->ended < LEAST_WAITS)
        return;
    const struct thread *waker = find_busy_waker(evidence, wait);
    if (!waker && !is_held_up_from_outside(evidence, wait))
        return;
    struct finding *finding =
        finding_add(evidence, FINDING_STALL, evidence_wait_share(evidence, wait->time));
    say_waiters(finding, evidence, group);
    if (!waker) {
        buffer_add_string(&finding->text, wait->reason == WAIT_READ    ? " for input"
                                          : wait->reason == WAIT_WRITE ? " to write"
                                                                       : " in a poll");
        say_waker(&finding->text, wait);
        buffer_format(&finding->text, ", on " NAME, wait->object);
        return;
    }
    buffer_add_string(&finding->text, " for ");
    // Of a pipe's other end only the process is known, and not which of its threads uses it.
    const bool is_in_peer = waker->key.tid != wait->details->waker;
    if (is_in_peer) {
        say_thread(&finding->text, evidence, waker->key.pid, waker->key.pid);
        buffer_add_string(&finding->text, ", whose thread ");
    }
    say_thread_and_id(&finding->text, evidence, (struct thread_id){waker->key.pid, waker->key.tid},
                      is_namesake(evidence, wait, waker->key.comm));
    buffer_add_string(&finding->text, is_in_peer ? " is busy" : ", which is busy");
    const struct hottest_code hottest =
        hottest_in(cpu_profile(evidence), waker->key.pid, waker->key.tid);
    if (hottest.share >= LEAST_IN_FUNCTION)
        say_function(&finding->text, hottest.code);
}

void find_starved_consumers(struct evidence *evidence)
{
    if (evidence->has_shares)
        evidence_each_group(evidence, BY_OBJECT, is_fed, judge_queue);
}

// Not an alarm: a healthy program waits for something too.
void remark_on_waits(struct evidence *evidence)
{
    const struct wait_row *chosen = NULL;
    for_each (wait, &evidence->waits) {
        if (evidence_wait_share(evidence, wait->time) < LEAST_WAITING)
            break;
        const bool is_flowing = is_fed(wait) && wait->ended >= LEAST_WAITS;
        if ((is_flowing || (!wait->details->is_idle && wait->reason != WAIT_UNKNOWN &&
                            wait->reason != WAIT_OTHER && wait->reason != WAIT_QUEUED)) &&
            (!chosen || (is_flowing && !is_fed(chosen))))
            chosen = wait;
    }
    if (!chosen)
        return;
    struct buffer *text = &evidence->found.remark;
    say_thread(text, evidence, chosen->pid, chosen->tid);
    buffer_format(text, " waits %.0f%%", 100 * MIN(evidence_wait_share(evidence, chosen->time), 1));
    say_cause(text, chosen->reason, chosen->object);
    if (is_fed(chosen))
        say_waker(text, chosen);
    else
        say_function(text, chosen->details->caller);
}
