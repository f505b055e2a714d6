/* analyze/output/text/depth.h - what --depth adds to the text. */
#ifndef ANALYZE_OUTPUT_TEXT_DEPTH_H
#define ANALYZE_OUTPUT_TEXT_DEPTH_H

#include <jansson.h>
#include <stdio.h>

/* Prints nothing for a report without --depth or without samples. */
void text_print_depth(const json_t *report, FILE *out);

#endif
