// The phrases that sentences are made of.
#include "core/findings/evidence.h"
#include "core/resolve/short_name.h"

#include <ctype.h>

enum {
    SHORTEST_STEM = 3,
    LIGHT_WAITER = 10, // one whose share is this many times below the first's is not counted
};

void subject_add(struct subject *subject, struct finding *finding, const struct thread *thread)
{
    vector_push(&finding->threads, (struct thread_id){thread->key.pid, thread->key.tid});
    if (!subject->count++)
        memcpy(subject->stem, thread->key.comm, COMM_SIZE);
    size_t same = 0;
    while (subject->stem[same] && subject->stem[same] == thread->key.comm[same])
        same++;
    if (subject->stem[same] == thread->key.comm[same])
        return;
    // The names in a pool differ by a number, as "worker-1" and "worker-12" do.
    if (isalpha((unsigned char)subject->stem[same]) ||
        (isalpha((unsigned char)thread->key.comm[same])))
        same = 0;
    while (same && !isalpha((unsigned char)subject->stem[same - 1]))
        same--;
    subject->stem[same < SHORTEST_STEM ? 0 : same] = '\0';
}

void say_subject(struct finding *finding, const struct subject *subject, const char *verb)
{
    if (subject->count == 1) {
        buffer_format(&finding->text, "%s %ss", *subject->stem ? subject->stem : "A thread", verb);
        return;
    }
    // Names such as "Thread-1" and "pool-1-thread-2" say it already.
    const char *word = strcasestr(subject->stem, "thread");
    int length = (int)strlen(subject->stem);
    if (word && !word[strlen("thread")]) {
        length = (int)(word - subject->stem);
        length -= length && strchr("-_ ", word[-1]);
    }
    buffer_format(&finding->text, "%zu %.*s%sthreads %s", subject->count, length, subject->stem,
                  length ? " " : "", verb);
}

void say_waiters(struct finding *finding, const struct evidence *evidence,
                 const struct wait_rows *group)
{
    struct subject subject = {0};
    CLEANUP(waiters_free) struct waiters waiters = waiters_of(evidence, group);
    const double least = waiter_share(waiters.items) / LIGHT_WAITER;
    uint64_t time = 0, lives = 0;
    for_each (waiter, &waiters) {
        const struct thread *thread = evidence_thread(evidence, waiter->key.pid, waiter->key.tid);
        if (!thread || waiter_share(waiter) < least)
            continue;
        subject_add(&subject, finding, thread);
        time += waiter->time;
        lives += waiter->life;
    }
    say_subject(finding, &subject, "wait");
    say_share(finding, (double)time / (double)MAX(lives, 1));
    finding_show_wait(finding, evidence, group->items[0]);
}

void say_thread(struct buffer *out, const struct evidence *evidence, int32_t pid, int32_t tid)
{
    const struct thread *thread = evidence_thread(evidence, pid, tid);
    if (thread && thread->key.comm[0])
        buffer_add_string(out, thread->key.comm);
    else
        buffer_format(out, "thread %d", tid);
}

void say_thread_and_id(struct buffer *out, const struct evidence *evidence, struct thread_id id,
                       bool with_id)
{
    say_thread(out, evidence, id.pid, id.tid);
    if (with_id)
        buffer_format(out, " (%d)", id.tid);
}

void say_share(struct finding *finding, double share)
{
    buffer_format(&finding->text, " %.0f%%", 100 * MIN(share, 1));
    finding->filler_at = finding->text.length;
    buffer_add_string(&finding->text, " of the time");
    finding->filler_length = finding->text.length - finding->filler_at;
}

const char *short_object(const char *object)
{
    return *object == '/' && *basename(object) ? basename(object) : object;
}

void say_cause(struct buffer *out, enum wait_reason reason, const char *object)
{
    static const struct {
        const char *before_object, *alone;
    } CAUSES[WAIT_LAST_REASON + 1] = {
        [WAIT_FUTEX] = {" for ", " on a futex"},
        [WAIT_SLEEP] = {NULL, " in a sleep"},
        [WAIT_POLL] = {" to poll ", " in a poll"},
        [WAIT_READ] = {" to read ", " to read"},
        [WAIT_WRITE] = {" to write ", " to write"},
        [WAIT_DISK] = {" for the disk, on ", " for the disk"},
        [WAIT_PAGE_FAULT] = {NULL, " for pages from the disk"},
        [WAIT_CHILD] = {NULL, " for a child"},
        [WAIT_QUEUED] = {NULL, " for a CPU"},
        [WAIT_QUOTA] = {NULL, " for a CPU quota"},
        [WAIT_FILE_LOCK] = {" to lock ", " for a file lock"},
        [WAIT_IO_URING] = {NULL, " for io_uring"},
    };
    if (object && CAUSES[reason].before_object)
        buffer_format(out, "%s" NAME, CAUSES[reason].before_object, short_object(object));
    else if (CAUSES[reason].alone)
        buffer_add_string(out, CAUSES[reason].alone);
}

void say_function(struct buffer *out, const struct code *code)
{
    if (!code || !code_has_name(code))
        return;
    const struct short_name shown = short_name_of(code->module, code->name);
    buffer_format(out, " in %.*s%s", MIN(shown.length, LONGEST_NAME), shown.start,
                  shown.length > LONGEST_NAME ? "..." : "");
}

// A name alone does not find a thread of another process, or tell it from its namesakes.
static void say_other(struct buffer *out, const char *comm, int32_t id, bool with_id)
{
    if (!comm)
        buffer_format(out, "%d", id);
    else if (with_id)
        buffer_format(out, NAME " (%d)", comm, id);
    else
        buffer_format(out, NAME, comm);
}

bool is_namesake(const struct evidence *evidence, const struct wait_row *wait, const char *comm)
{
    const struct thread *waiter = evidence_thread(evidence, wait->pid, wait->tid);
    return waiter && comm && *comm && strncmp(waiter->key.comm, comm, COMM_SIZE) == 0;
}

void say_holder(struct buffer *out, const struct evidence *evidence, const struct wait_row *wait)
{
    if (!wait->details->holder.tid)
        return;
    buffer_add_string(out, ", held by ");
    say_who_holds(out, evidence, wait);
}

// One probe can stand for many waits, and so give a brief thread more of them than it lived for.
static bool has_other_holders(const struct evidence *evidence, const struct wait_row *wait)
{
    const struct row_waits *details = wait->details;
    const struct thread *holder =
        evidence_thread(evidence, details->holder.pid, details->holder.tid);
    return MIN(details->holder_time, life_within(holder, evidence->length)) <
           details->time_with_holders / 2;
}

void say_who_holds(struct buffer *out, const struct evidence *evidence, const struct wait_row *wait)
{
    const struct lock_holder *holder = &wait->details->holder;
    say_other(out, holder->comm, holder->tid,
              holder->pid != wait->pid || is_namesake(evidence, wait, holder->comm));
    if (has_other_holders(evidence, wait))
        buffer_add_string(out, " and others");
    say_function(out, holder->code);
    if (holder->reason == WAIT_UNKNOWN)
        return;
    buffer_add_string(out, holder->reason == WAIT_SLEEP ? ", which sleeps" : ", which waits");
    if (holder->reason != WAIT_SLEEP)
        say_cause(out, holder->reason, holder->object);
}

void say_waker(struct buffer *out, const struct wait_row *wait)
{
    if (!wait->details->waker)
        return;
    buffer_add_string(out, wait->reason == WAIT_READ    ? " from "
                           : wait->reason == WAIT_WRITE ? " to "
                                                        : ", woken by ");
    say_other(out, wait->details->waker_comm, wait->details->waker, true);
}

void say_duration(struct buffer *out, uint64_t time)
{
    if (time < 100 * NS_PER_US)
        buffer_format(out, " %.1f us", 1e6 * clock_seconds(time));
    else if (time < NS_PER_SECOND)
        buffer_format(out, " %.*f ms", time < 10 * NS_PER_MS ? 1 : 0, 1000 * clock_seconds(time));
    else
        buffer_format(out, " %.*f s", time < 10 * NS_PER_SECOND ? 1 : 0, clock_seconds(time));
}
