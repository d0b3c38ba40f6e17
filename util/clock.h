// Clocks. All times in the program are nanoseconds.
#pragma once

#include "util/base.h"

#include <time.h>
#include <unistd.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

// The clock that live records carry: CLOCK_MONOTONIC without a time namespace's offset. A system
// call would add that offset to a deadline, so give it a duration instead.
uint64_t clock_now(void);

// /proc gives some times in clock ticks.
static inline uint64_t clock_ticks_to_ns(uint64_t ticks)
{
    return ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
}

static inline struct timespec clock_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

static inline double clock_seconds(uint64_t ns)
{
    return (double)ns / (double)NS_PER_SECOND;
}
