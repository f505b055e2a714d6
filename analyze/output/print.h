/* analyze/output/print.h - print reports as text, JSON or CSV, whichever was asked for. */
#ifndef ANALYZE_OUTPUT_PRINT_H
#define ANALYZE_OUTPUT_PRINT_H

#include "analyze/request.h"

void print_report(const struct request *request, const json_t *report, bool is_first, FILE *out);

/* Follows the last of several reports with their means, and does nothing after only one. */
void print_means(const struct request *request, const json_t *reports, FILE *out,
                 struct diag *diag);

/* Returns 0 if all that was printed has reached stdout, or -errno with diag filled. */
int print_flush(struct diag *diag);

#endif
