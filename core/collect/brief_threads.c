#include "core/collect/brief_threads.h"

#include "core/collect/probed_waits.h"

enum { MANY_BRIEF_THREADS = 20, NEARBY_PROBES = 8 };

static struct brief_threads *namesakes_of(const struct collector *collector,
                                          struct brief_names *names,
                                          const struct pending_wait *wait)
{
    const struct thread *thread = &collector->open->threads.items[wait->key.thread];
    if (!(thread->flags & (THREAD_BORN | THREAD_EXITED)))
        return NULL;
    struct brief_name key;
    memcpy(key.comm, thread->key.comm, COMM_SIZE);
    return hashmap_put(names, &key);
}

struct brief_names brief_threads_list(const struct collector *collector)
{
    struct brief_names names = {0};
    for_each (wait, &collector->pending_waits) {
        struct brief_threads *namesakes = namesakes_of(collector, &names, wait);
        if (!namesakes)
            continue;
        namesakes->count += namesakes->last_task != wait->key.task;
        namesakes->last_task = wait->key.task;
        if (wait->probes)
            vector_push(&namesakes->seen, wait);
    }
    return names;
}

// Tids rise with time, so the probes of the nearest ones are of the same phase.
const struct pending_wait *brief_threads_find_like(const struct collector *collector,
                                                   struct brief_names *names,
                                                   const struct pending_wait *unseen)
{
    struct brief_threads *namesakes = namesakes_of(collector, names, unseen);
    if (!namesakes || namesakes->count < MANY_BRIEF_THREADS || unseen->key.stack != NO_INDEX ||
        unseen->key.length == LENGTH_UNTIMED)
        return NULL;
    const struct pending_wait *best = NULL;
    unsigned least = UNLIKE;
    const struct pending_wait *const *all = namesakes->seen.items;
    while (namesakes->next < namesakes->seen.count &&
           all[namesakes->next]->key.tid < unseen->key.tid)
        namesakes->next++;
    const size_t first = namesakes->next - MIN(namesakes->next, NEARBY_PROBES);
    const size_t count = MIN(namesakes->next + NEARBY_PROBES, namesakes->seen.count) - first;
    // Starting anywhere gives equally like waits equal shares.
    for (size_t i = 0; i < count; i++) {
        const struct pending_wait *seen = all[first + (i + (uint32_t)unseen->key.tid) % count];
        const unsigned apart = pending_distance(seen, unseen);
        best = apart < least ? seen : best;
        least = MIN(least, apart);
    }
    return best;
}

// Each request has a socket and a partner of its own, so only the reason, the caller and a lock of
// the same process carry over.
struct wait_key brief_threads_wait_key(const struct collector *collector,
                                       const struct pending_wait *like,
                                       const struct pending_wait *unseen)
{
    const struct thread *threads = collector->open->threads.items;
    const struct wait_key seen = collector->open->waits.items[like->key.wait].key;
    struct wait_key wait = plain_wait(seen.reason);
    wait.flags = seen.flags & (WAIT_FOR_EVENT | WAIT_HAS_TIMEOUT | WAIT_POLLS_NOTHING);
    wait.stack = seen.stack;
    if (seen.flags & WAIT_ON_LOCK &&
        threads[like->key.thread].key.pid == threads[unseen->key.thread].key.pid) {
        wait.flags |= WAIT_ON_LOCK;
        wait.address = seen.address;
        wait.owner = seen.owner;
        wait.text = seen.text;
    }
    return wait;
}

void brief_threads_free(struct brief_names *names)
{
    for_each (namesakes, names)
        vector_free(&namesakes->seen);
    hashmap_free(names);
}
