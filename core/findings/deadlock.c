// deadlock: each thread of a cycle waits for a lock that the next one holds.
#include "core/findings/evidence.h"

enum { MOST_NAMED = 8 }; // threads in the sentence

struct stuck_thread {
    struct thread_id key; // as a holder is known: for a file lock, by its pid twice
    const struct wait_row *wait;
    size_t walk; // the one that came by, from 1
};

struct stuck_threads {
    HASHMAP(struct stuck_thread);
};

static struct stuck_thread *holder_of(const struct stuck_threads *stuck,
                                      const struct stuck_thread *thread)
{
    const struct lock_holder *holder = &thread->wait->details->holder;
    const struct thread_id id = {holder->pid, holder->tid};
    return hashmap_find(stuck, &id);
}

static bool has_namesakes(const struct evidence *evidence, const struct stuck_threads *stuck,
                          const struct stuck_thread *first)
{
    const struct stuck_thread *thread = first;
    do {
        const struct stuck_thread *next = holder_of(stuck, thread);
        if (next != thread &&
            is_namesake(evidence, thread->wait, thread->wait->details->holder.comm))
            return true;
        thread = next;
    } while (thread != first);
    return false;
}

static void report_cycle(struct evidence *evidence, const struct stuck_threads *stuck,
                         const struct stuck_thread *first)
{
    // From the lowest tid, so that the sentence stays the same from one window to the next.
    for (const struct stuck_thread *start = first, *thread = holder_of(stuck, start);
         thread != start; thread = holder_of(stuck, thread))
        first = thread->wait->tid < first->wait->tid ? thread : first;
    struct finding *finding = finding_add(evidence, FINDING_DEADLOCK, -first->wait->tid);
    struct buffer *text = &finding->text;
    buffer_add_string(text, "Deadlock: ");
    const bool with_ids = has_namesakes(evidence, stuck, first);
    say_thread_and_id(text, evidence, waiter_of(first->wait), with_ids);
    const struct stuck_thread *thread = first;
    do {
        const struct wait_row *wait = thread->wait;
        thread = holder_of(stuck, thread);
        vector_push(&finding->threads, waiter_of(wait));
        if (finding->threads.count > MOST_NAMED)
            continue;
        buffer_add_string(text, finding->threads.count > 1 ? ", which waits" : " waits");
        say_function(text, wait->details->caller);
        say_cause(text, wait->reason, wait->object);
        buffer_add_string(text, ", held by ");
        if (thread->wait == wait)
            buffer_add_string(text, "itself");
        else
            say_thread_and_id(text, evidence, waiter_of(thread->wait), with_ids);
    } while (thread != first);
    if (finding->threads.count > MOST_NAMED)
        buffer_format(text, ", and so on round %zu threads", finding->threads.count);
    finding->rows.view = &WAITS_VIEW;
}

void find_deadlocks(struct evidence *evidence)
{
    struct stuck_threads stuck = {0};
    for (int by_pid = 0; by_pid <= 1; by_pid++) {
        for_each (wait, &evidence->waits) {
            if (!(wait->details->flags & WAIT_DEADLOCKED) ||
                (by_pid && wait->reason != WAIT_FILE_LOCK))
                continue;
            const struct thread_id id = {wait->pid, by_pid ? wait->pid : wait->tid};
            struct stuck_thread *thread = hashmap_put(&stuck, &id);
            thread->wait = thread->wait ?: wait;
        }
    }
    for (size_t i = 0; i < stuck.count; i++) {
        struct stuck_thread *thread = &stuck.items[i];
        for (; thread && !thread->walk; thread = holder_of(&stuck, thread))
            thread->walk = i + 1;
        if (thread && thread->walk == i + 1)
            report_cycle(evidence, &stuck, thread);
    }
    hashmap_free(&stuck);
}
