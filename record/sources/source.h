/* record/sources/source.h - where samples of data addresses come from. */
#ifndef RECORD_SOURCES_SOURCE_H
#define RECORD_SOURCES_SOURCE_H

#include "common/events/stream.h"
#include "common/target/follower.h"

/* What the user asked for; 0 leaves it to the source. */
struct source_request {
    uint64_t period;
    uint64_t frequency;
};

/* Event i feeds stream i. Starts zeroed. */
struct source_plan {
    struct event_request events[MAX_STREAMS];
    struct stream streams[MAX_STREAMS];
    size_t nr_streams;
    uint32_t columns; /* COLUMN_BITs of what its samples hold besides time, thread and CPU */
};

/* A source names its events and finishes their samples; the follower runs them. */
struct source_ops {
    const char *name;

    /* Adds its events to the plan. Returns 0, or -errno with diag filled and no state. */
    int (*create)(const struct source_request *request, struct source_plan *plan, void **state,
                  struct diag *diag);

    /* Fills in what the kernel did not. The follower's spaces are those of the sample's time. */
    void (*finish_sample)(void *state, const struct spaces *spaces, struct perf_sample *sample);

    void (*destroy)(void *state);
};

/* "auto" is the best that there is. Returns NULL, with diag filled, for an unknown name. */
const struct source_ops *source_find(const char *name, struct diag *diag);

/* Appends a stream, and returns its event to be filled in. */
struct event_request *source_plan_add(struct source_plan *plan, const char *event, const char *unit,
                                      enum stream_role role);

extern const struct source_ops timer_source;

#endif
