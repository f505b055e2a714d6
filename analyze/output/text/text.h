/* analyze/output/text/text.h - reports as a person reads them. */
#ifndef ANALYZE_OUTPUT_TEXT_TEXT_H
#define ANALYZE_OUTPUT_TEXT_TEXT_H

#include "analyze/request.h"

/* These two make every text printable; the folder's other functions count on that. */
void text_print(const json_t *given, const struct request *request, FILE *out);

/* Takes what means_report returns. */
void text_print_means(const json_t *given, FILE *out);

#endif
