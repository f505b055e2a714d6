/* analyze/output/page/html.h - write the one offline page of --report. */
#ifndef ANALYZE_OUTPUT_PAGE_HTML_H
#define ANALYZE_OUTPUT_PAGE_HTML_H

#include "common/base/diag.h"

/*
 * `sections` holds struct section. If gnuplot fails, the page is still written, without figures.
 * Returns 0, or -errno with diag filled.
 */
int html_write(const GPtrArray *sections, const char *arguments, const char *path,
               struct diag *diag);

#endif
