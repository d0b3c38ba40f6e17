// What the parts of the scripted kernel share. Callers hold its lock.
#pragma once

#include "tests/support/harness.h"
#include "tests/support/scripted/scripted.h"

enum { SCRIPTED_AUX_CONFIG = 0x8203 };

// An event's values as read() gives them, or a whole record.
struct words {
    size_t count;
    uint64_t items[256];
};

// Finds the event's PMU, and gives the errno with which the kernel would refuse it, or 0.
int scripted_judge(const struct scripted *scripted, struct scripted_event *event);
bool scripted_pmu_has_cpu(const struct scripted_pmu *pmu, int cpu);
// The counters that a leader and its open members need.
unsigned scripted_group_size(const struct scripted *scripted, const struct scripted_event *leader);

void scripted_encode_values(const struct scripted *scripted, const struct scripted_event *event,
                            struct words *words);
void scripted_write_sample(struct scripted *scripted, const struct scripted_event *event,
                           const struct scripted_work *work, uint64_t period);
// `type` is PERF_RECORD_THROTTLE or PERF_RECORD_UNTHROTTLE.
void scripted_write_throttle(struct scripted *scripted, const struct scripted_event *event,
                             const struct scripted_work *work, uint32_t type);
void scripted_write_collisions(const struct scripted *scripted, const struct scripted_event *event,
                               const struct scripted_work *work);
void scripted_write_switch(const struct scripted *scripted, const struct scripted_event *event,
                           const struct scripted_work *work, bool out);

static inline void cleanup_unlock(pthread_mutex_t *const *lock)
{
    pthread_mutex_unlock(*lock);
}

#define LOCK_SCRIPTED(scripted)                                                    \
    __attribute__((unused)) CLEANUP(cleanup_unlock) pthread_mutex_t *const held_ = \
        &(scripted)->lock;                                                         \
    pthread_mutex_lock(held_)
