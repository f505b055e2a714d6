/* analyze/output/objects_print.h - the report's `objects`, for people and as CSV. */
#ifndef ANALYZE_OUTPUT_OBJECTS_PRINT_H
#define ANALYZE_OUTPUT_OBJECTS_PRINT_H

#include <jansson.h>
#include <stdio.h>

/* The first few of each list that has any. */
void objects_print_text(const json_t *objects, FILE *out);

void objects_print_csv(const json_t *objects, FILE *out);

#endif
