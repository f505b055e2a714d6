/* record/scribe/tsc.h - stamp events in ticks of the time stamp counter. */
#ifndef RECORD_SCRIBE_TSC_H
#define RECORD_SCRIBE_TSC_H

#include <stdint.h>

struct clock_pair {
    uint64_t tsc;
    uint64_t ns; /* clock_now() */
};

/*
 * Most virtual machines do not let perf stamp with the TSC. Events are therefore stamped with
 * the clock and converted, from a pair of readings that is renewed as the recording goes on.
 */
struct tsc {
    uint64_t hz;
    const char *origin; /* of `hz`: "cpuid", "hypervisor", "kernel" or "calibrated" */
    struct clock_pair pair;
    uint64_t last; /* the latest stamp */
};

/* Takes about 10 ms. */
void tsc_init(struct tsc *tsc);

void tsc_renew(struct tsc *tsc);

/* Converts a reading of clock_now(). Stamps never go back. */
uint64_t tsc_stamp(struct tsc *tsc, uint64_t ns);

#endif
