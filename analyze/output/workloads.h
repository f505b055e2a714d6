/* analyze/output/workloads.h - tell the inputs of one call apart by name. */
#ifndef ANALYZE_OUTPUT_WORKLOADS_H
#define ANALYZE_OUTPUT_WORKLOADS_H

#include <jansson.h>

/* Returns the workload's name, with its number if another has the same. Free with g_free. */
char *workload_title(const json_t *reports, size_t index);

#endif
