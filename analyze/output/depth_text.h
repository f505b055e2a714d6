/* analyze/output/depth_text.h - what --depth adds to the text. */
#ifndef ANALYZE_OUTPUT_DEPTH_TEXT_H
#define ANALYZE_OUTPUT_DEPTH_TEXT_H

#include <jansson.h>
#include <stdio.h>

/* Prints nothing for a report without --depth or without samples. */
void depth_text_print(const json_t *report, FILE *out);

#endif
