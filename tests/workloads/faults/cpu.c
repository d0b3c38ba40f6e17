// Threads that compute, and wait for a CPU.
#include "faults.h"

#include <sched.h>

KNOWN static void *spin(void *unused)
{
    name_thread("spinner");
    for (;; rest_if_healthy())
        burn(0.001);
    return unused;
}

// It wakes so seldom that even on a loaded machine it hardly queues.
static void *doze(void *unused)
{
    name_thread("spinner");
    for (;; usleep(400000))
        burn(0.001);
    return unused;
}

static void keep_to_one_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}

void crowd(void)
{
    keep_to_one_cpu();
    for (int i = 0; i < 4; i++)
        start_thread(healthy ? doze : spin, NULL);
}

static void *timer(void *unused)
{
    for (;;)
        usleep(500);
    return unused;
}

// The timer cuts the spinners' slices into pieces.
void crowd_with_timer(void)
{
    keep_to_one_cpu();
    start_thread(timer, NULL);
    start_thread(spin, NULL);
    start_thread(spin, NULL);
}

static void *job(void *unused)
{
    name_thread("job");
    burn(0.01);
    return unused;
}

// No one thread lives long enough to queue much.
void churn(void)
{
    keep_to_one_cpu();
    start_dispatchers(healthy ? 1 : 4, job);
}

void hot(void)
{
    start_thread(spin, NULL);
}
