/* analyze/output/text_rows.h - the simulations' part of a report, as a person reads it. */
#ifndef ANALYZE_OUTPUT_TEXT_ROWS_H
#define ANALYZE_OUTPUT_TEXT_ROWS_H

#include <jansson.h>

void text_print_policies(const json_t *report, FILE *out);

/* `means` is what means_report returns. */
void text_print_means(const json_t *means, FILE *out);

#endif
