/* analyze/output/page/markup.h - fill in the named parts of page.html. */
#ifndef ANALYZE_OUTPUT_PAGE_MARKUP_H
#define ANALYZE_OUTPUT_PAGE_MARKUP_H

#include <glib.h>

/*
 * Appends the part that follows <!-- NAME --> in page.html. The arguments, which end in NULL, are
 * keys and values in turn. A value stands for {{KEY}} as text, and for {{&KEY}} as markup.
 */
void markup_append(GString *out, const char *name, ...) G_GNUC_NULL_TERMINATED;

#endif
