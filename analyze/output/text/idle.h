/* analyze/output/text/idle.h - idle memory, for people. */
#ifndef ANALYZE_OUTPUT_TEXT_IDLE_H
#define ANALYZE_OUTPUT_TEXT_IDLE_H

#include <jansson.h>
#include <stdio.h>

/* Takes the report's `idle`, and prints nothing if that is null. */
void text_print_idle(const json_t *idle, FILE *out);

#endif
