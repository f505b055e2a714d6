/* analyze/output/cell.h - write text into a CSV file so that it stays text. */
#ifndef ANALYZE_OUTPUT_CELL_H
#define ANALYZE_OUTPUT_CELL_H

#include <stdio.h>

/* Quotes where needed. An apostrophe goes before what a spreadsheet would take for a formula. */
void cell_print(const char *text, FILE *out);

#endif
