/* analyze/output/text.h - a report as a person reads it. */
#ifndef ANALYZE_OUTPUT_TEXT_H
#define ANALYZE_OUTPUT_TEXT_H

#include <jansson.h>

void text_print(const json_t *report, FILE *out);

#endif
