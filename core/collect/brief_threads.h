// Brief threads are those that began or ended in the interval. Where there is one for each request,
// few live to be probed, and those stand for the others of their name.
#pragma once

#include "core/collect/state.h"

// Those of one name.
struct brief_threads {
    struct brief_name {
        char comm[COMM_SIZE];
    } key;
    size_t count;
    uint32_t last_task;                       // that was counted
    VECTOR(const struct pending_wait *) seen; // in the order of their tids
    size_t next; // the first of those that the threads being finished have not passed
};

struct brief_names {
    HASHMAP(struct brief_threads);
};

// The pending waits must be in the order of their tids, and be asked about in that order.
struct brief_names brief_threads_list(const struct collector *collector);
// A like wait that a probe saw in a namesake of the thread, or NULL.
const struct pending_wait *brief_threads_find_like(const struct collector *collector,
                                                   struct brief_names *names,
                                                   const struct pending_wait *unseen);
// What carries over from that wait.
struct wait_key brief_threads_wait_key(const struct collector *collector,
                                       const struct pending_wait *like,
                                       const struct pending_wait *unseen);
void brief_threads_free(struct brief_names *names);
