/* common/base/clock.h - the clock that live events are stamped with. */
#ifndef COMMON_BASE_CLOCK_H
#define COMMON_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "common/base/units.h"

/* Not slewed by NTP, so it keeps a fixed ratio to the TSC. */
#define PACT_CLOCK CLOCK_MONOTONIC_RAW

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now = { 0 };

    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
    return clock_read(PACT_CLOCK);
}

/* The CPU time of the calling thread. */
static inline uint64_t clock_spent(void)
{
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static inline struct timespec clock_span(uint64_t ns)
{
    return (struct timespec){ (time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S) };
}

#endif
