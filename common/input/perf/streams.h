/* common/input/perf/streams.h - decide which of perf's events are streams, and what they count. */
#ifndef COMMON_INPUT_PERF_STREAMS_H
#define COMMON_INPUT_PERF_STREAMS_H

#include "common/input/reader.h"

#define PERF_RECORD_HINT                                                                           \
    "record with: perf mem record -- COMMAND (or, without a PMU: pact-record -- COMMAND)"
#define PERF_SCRIPT_FIELDS "--ns -F pid,tid,time,period,event,addr"
#define PERF_FOLDER_HINT                                                                           \
    "give the folder as text: perf script -i FOLDER " PERF_SCRIPT_FIELDS " > samples.txt"

enum {
    NO_STREAM = -1,
    MAX_PERF_EVENTS = 4096
};

/* One event of a recording, after a pass over its samples. */
struct event_tally {
    char name[sizeof((struct stream){ 0 }.event)];
    const char *usual_name; /* what its encoding is known to mean, whatever it is called; or NULL */
    uint64_t threshold;     /* 0 to take it from the name */
    uint32_t columns;
    uint64_t nr_samples;
    uint64_t nr_addressed; /* samples whose address is not 0 */
    uint64_t nr_echoes;    /* of those, the ones that repeat another event's sample */
    int32_t stream;        /* or NO_STREAM */
};

/* True for an event that exists only to carry mappings, or to let another event count. */
bool tally_is_auxiliary(const struct event_tally *tally);

/*
 * Gives each struct event_tally its stream, fills in the streams and columns of `info`, and warns
 * of samples left out. There may be no stream at all. Returns 0, or -E2BIG with diag filled.
 */
int streams_choose(const GPtrArray *declared, struct input_info *info, struct diag *diag);

#endif
