/* analyze/output/tables/latex.h - a table as LaTeX. */
#ifndef ANALYZE_OUTPUT_TABLES_LATEX_H
#define ANALYZE_OUTPUT_TABLES_LATEX_H

#include "analyze/output/tables/sheet.h"

/* Returns a tabular that needs only booktabs. Free with g_free. */
char *latex_of_sheet(const struct sheet *sheet);

#endif
