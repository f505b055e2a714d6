/* common/trace/records.h - observations and streams as the JSON that a trace stores. */
#ifndef COMMON_TRACE_RECORDS_H
#define COMMON_TRACE_RECORDS_H

#include "common/events/observation.h"
#include "common/events/stream.h"

/* The tsc.origin of a converted import, whose ticks are the input's own times. */
#define TSC_ORIGIN_NONE "none"

/* Appends one line. */
void record_append(GString *lines, const struct observation *observation);

enum record_result {
    RECORD_READ,
    RECORD_SKIPPED,
    RECORD_UNKNOWN_BUT_REQUIRED,
    RECORD_MALFORMED
};

/* Fills `observation` from one line, if the result is RECORD_READ. */
enum record_result record_parse(const char *line, size_t length, struct observation *observation);

json_t *stream_to_json(const struct stream *stream);
bool stream_from_json(json_t *json, struct stream *stream);

#endif
