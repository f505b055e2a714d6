/* analyze/output/text/policies.h - the simulations' part of a report, as a person reads it. */
#ifndef ANALYZE_OUTPUT_TEXT_POLICIES_H
#define ANALYZE_OUTPUT_TEXT_POLICIES_H

#include <jansson.h>

void text_print_policies(const json_t *report, FILE *out);

/* `means` is what means_report returns. */
void text_print_mean_rows(const json_t *means, FILE *out);

#endif
