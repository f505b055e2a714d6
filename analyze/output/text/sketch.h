/* analyze/output/text/sketch.h - a small heat map and curve, side by side in text. */
#ifndef ANALYZE_OUTPUT_TEXT_SKETCH_H
#define ANALYZE_OUTPUT_TEXT_SKETCH_H

#include <jansson.h>

/* In colour only on a terminal, and without NO_COLOR. Prints nothing without a heat map. */
void text_print_sketch(const json_t *report, FILE *out);

#endif
