/* analyze/output/csv/rows.h - a report's policies as CSV. */
#ifndef ANALYZE_OUTPUT_CSV_ROWS_H
#define ANALYZE_OUTPUT_CSV_ROWS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

void rows_print(const json_t *report, bool with_header, FILE *out);

#endif
