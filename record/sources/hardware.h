/* record/sources/hardware.h - what the sampling events of PEBS and IBS have in common. */
#ifndef RECORD_SOURCES_HARDWARE_H
#define RECORD_SOURCES_HARDWARE_H

#include "record/sources/source.h"

/* Returns an event that samples addresses in user mode: at `frequency`, or without one `period`. */
struct event_request hardware_event(const struct pmu *pmu, const struct encoding *encoding,
                                    uint64_t period, uint64_t frequency);

/*
 * Opens the event on this thread, giving up the page size and then precision until the kernel
 * accepts it. Returns 0, or -errno with diag filled.
 */
int hardware_fit(const struct host *host, struct event_request *event, struct diag *diag);

/* Adds a fitted event to the plan, with its columns. Returns its stream. */
struct stream *hardware_add(struct source_plan *plan, const struct event_request *event,
                            const char *name, const char *unit);

#endif
