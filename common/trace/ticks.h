/* common/trace/ticks.h - turn a trace's TSC ticks into nanoseconds since its start. */
#ifndef COMMON_TRACE_TICKS_H
#define COMMON_TRACE_TICKS_H

#include "common/base/units.h"

struct tick_clock {
    uint64_t start, hz;
    uint64_t whole, fraction; /* a tick's length: nanoseconds, and 2^-64ths of one */
};

static inline struct tick_clock tick_clock_of(uint64_t start, uint64_t hz)
{
    return (struct tick_clock){ start, hz, NS_PER_S / hz,
                                (uint64_t)(((unsigned __int128)(NS_PER_S % hz) << 64) / hz) };
}

/* False if the time in nanoseconds would not fit in 64 bits. */
static inline bool tick_clock_reaches(struct tick_clock clock, uint64_t tsc)
{
    return (unsigned __int128)(tsc - clock.start) * NS_PER_S / clock.hz <= UINT64_MAX;
}

/* Rounds down exactly, without a division: the product is at most one short. */
static inline uint64_t tick_clock_ns(struct tick_clock clock, uint64_t tsc)
{
    const uint64_t ticks = tsc - clock.start;
    const uint64_t ns =
        ticks * clock.whole + (uint64_t)((unsigned __int128)ticks * clock.fraction >> 64);

    return ns + (ticks * NS_PER_S - ns * clock.hz >= clock.hz);
}

#endif
