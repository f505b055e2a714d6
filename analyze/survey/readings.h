/* analyze/survey/readings.h - the cgroup's memory over time, in a bounded number of readings. */
#ifndef ANALYZE_SURVEY_READINGS_H
#define ANALYZE_SURVEY_READINGS_H

#include <jansson.h>
#include <stdint.h>

enum {
    MOST_READINGS = 256
};

struct reading {
    uint64_t time, anon, file;
};

/* Starts zeroed. Each entry stands for 2^shift readings, as the fullest of them. */
struct readings {
    struct reading kept[MOST_READINGS];
    uint64_t nr_seen;
    uint32_t shift;
};

/* `values` are those of an OBSERVED_SNAPSHOT. */
void readings_add(struct readings *readings, uint64_t time, const json_t *values);

/* Returns [{time_ns, anon_bytes, file_bytes}]. */
json_t *readings_json(const struct readings *readings);

#endif
