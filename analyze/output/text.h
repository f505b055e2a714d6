/* analyze/output/text.h - a report as a person reads it. */
#ifndef ANALYZE_OUTPUT_TEXT_H
#define ANALYZE_OUTPUT_TEXT_H

#include "analyze/request.h"

void text_print(const json_t *report, const struct request *request, FILE *out);

#endif
