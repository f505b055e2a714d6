/* common/base/cell.h - write text into a CSV file so that it stays text. */
#ifndef COMMON_BASE_CELL_H
#define COMMON_BASE_CELL_H

#include <jansson.h>
#include <stdio.h>

/* Quotes where needed. An apostrophe goes before what a spreadsheet would take for a formula. */
void cell_print(const char *text, FILE *out);

/* Prints nothing for NULL or null, and an object as compact JSON. */
void cell_print_json(const json_t *value, FILE *out);

#endif
