/* analyze/output/text/objects.h - the report's `objects`, for people. */
#ifndef ANALYZE_OUTPUT_TEXT_OBJECTS_H
#define ANALYZE_OUTPUT_TEXT_OBJECTS_H

#include <jansson.h>
#include <stdio.h>

/* The first few of each list that has any. */
void text_print_objects(const json_t *objects, FILE *out);

#endif
