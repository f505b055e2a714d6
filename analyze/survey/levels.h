/* analyze/survey/levels.h - the cgroup's memory over time, in a bounded number of readings. */
#ifndef ANALYZE_SURVEY_LEVELS_H
#define ANALYZE_SURVEY_LEVELS_H

#include <jansson.h>
#include <stdint.h>

enum {
    MOST_READINGS = 256
};

struct memory_level {
    uint64_t time, anon, file;
};

/* Starts zeroed. Each entry stands for 2^shift readings, as the fullest of them. */
struct levels {
    struct memory_level kept[MOST_READINGS];
    uint64_t nr_seen;
    uint32_t shift;
};

/* `values` are those of an OBSERVED_SNAPSHOT. */
void levels_add(struct levels *levels, uint64_t time, const json_t *values);

/* Returns [{time_ns, anon_bytes, file_bytes}]. */
json_t *levels_json(const struct levels *levels);

#endif
