/* analyze/output/page/quality.h - the part of a page that tells how good the recording is. */
#ifndef ANALYZE_OUTPUT_PAGE_QUALITY_H
#define ANALYZE_OUTPUT_PAGE_QUALITY_H

#include <glib.h>
#include <jansson.h>

void quality_append(GString *out, const json_t *report);

#endif
