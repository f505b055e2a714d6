/* analyze/output/json/depth.h - what --depth adds to the report. */
#ifndef ANALYZE_OUTPUT_JSON_DEPTH_H
#define ANALYZE_OUTPUT_JSON_DEPTH_H

#include "analyze/hotness/depth.h"

/* Adds the keys of docs/hotness.md to `hotness`, unless `depth` is NULL. Returns `hotness`. */
json_t *depth_json_add(json_t *hotness, const struct depth *depth);

#endif
