// stall, too: a process is stuck writing to another, which waits for it in turn and does not read.
#include "core/findings/evidence.h"

#define LEAST_STUCK 0.8 // of the window

struct stuck_process {
    struct process_pair {
        int32_t pid, awaited; // 0 where it waits for a child
    } key;
    const struct wait_row *wait;
};

static bool is_stuck(const struct evidence *evidence, const struct wait_row *wait)
{
    return !wait->ended && evidence_wait_share(evidence, wait->time) >= LEAST_STUCK;
}

// The process at the other end, or 0.
static int32_t peer_of(const struct wait_row *wait)
{
    return wait->details->flags & WAIT_WAKER_IS_PEER ? wait->details->waker : 0;
}

static void report(struct evidence *evidence, const struct wait_row *writer,
                   const struct wait_row *reader)
{
    struct finding *finding = finding_add(evidence, FINDING_STALL, (double)writer->longest);
    vector_push(&finding->threads, waiter_of(writer));
    vector_push(&finding->threads, waiter_of(reader));
    finding_show_wait(finding, evidence, writer);
    struct buffer *text = &finding->text;
    say_thread(text, evidence, writer->pid, writer->tid);
    buffer_add_string(text, " is stuck writing");
    say_waker(text, writer);
    buffer_add_string(text, ", which waits");
    say_cause(text, reader->reason, reader->object);
    say_function(text, reader->details->caller);
    buffer_format(text, "; " NAME " is full", writer->object);
}

void find_full_pipes(struct evidence *evidence)
{
    HASHMAP(struct stuck_process) stuck = {0};
    for_each (wait, &evidence->waits) {
        const bool is_for_peer =
            (wait->reason == WAIT_READ || wait->reason == WAIT_WRITE) && peer_of(wait);
        const struct process_pair pair = {wait->pid, is_for_peer ? peer_of(wait) : 0};
        if (evidence->has_shares && is_stuck(evidence, wait) &&
            (is_for_peer || wait->reason == WAIT_CHILD))
            hashmap_put(&stuck, &pair)->wait = wait;
    }
    for_each (writer, &stuck) {
        if (writer->wait->reason != WAIT_WRITE || !writer->wait->object)
            continue;
        const struct process_pair for_writer = {writer->key.awaited, writer->key.pid},
                                  for_child = {writer->key.awaited, 0};
        const struct stuck_process *reader = hashmap_find(&stuck, &for_writer);
        // Otherwise it waits for a child of its own, as xargs does, and will read after that.
        if (!reader && writer->wait->details->flags & WAIT_PEER_IS_PARENT)
            reader = hashmap_find(&stuck, &for_child);
        // Two that write to each other are one finding.
        if (reader && (reader->wait->reason != WAIT_WRITE || writer < reader))
            report(evidence, writer->wait, reader->wait);
    }
    hashmap_free(&stuck);
}
