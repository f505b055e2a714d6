/* record/overhead/price.h - measure what a sample costs the thread that it interrupts. */
#ifndef RECORD_OVERHEAD_PRICE_H
#define RECORD_OVERHEAD_PRICE_H

#include "common/perf/feed.h"

/*
 * Runs a loop that sets the event off at `period`, in pairs of slices with and without it.
 * Returns the median extra nanoseconds per sample, or NAN if it gave none. Takes some 30 ms.
 */
double price_measure(const struct event_request *event, uint64_t period);

#endif
