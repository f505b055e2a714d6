/* common/input/perf_data/events.h - the events that a perf.data declares. */
#ifndef COMMON_INPUT_PERF_DATA_EVENTS_H
#define COMMON_INPUT_PERF_DATA_EVENTS_H

#include "common/input/perf/streams.h"
#include "common/input/perf_data/records.h"

struct declared_event {
    struct event_tally tally; /* first, so that a list of events is a list of tallies */
    struct perf_event_attr attr;
};

struct declared_events {
    GPtrArray *all;    /* struct declared_event */
    GHashTable *by_id; /* an event has an id for each CPU or thread */
};

void declared_init(struct declared_events *events);
void declared_release(struct declared_events *events);

/* Adds the event whose attribute, of any version, is `attr`. It gets a provisional name. */
void declared_add(struct declared_events *events, struct file_bytes attr, struct cursor ids);

/* Returns the event with this id, or NULL. */
struct declared_event *declared_find(const struct declared_events *events, uint64_t id);

/* Returns the event that wrote one of the kernel's records; NULL for a sample of none. */
struct declared_event *declared_author(const struct declared_events *events,
                                       const struct perf_record *record);

#endif
