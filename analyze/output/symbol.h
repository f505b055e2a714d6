/* analyze/output/symbol.h - shorten a demangled name to what tells a reader most. */
#ifndef ANALYZE_OUTPUT_SYMBOL_H
#define ANALYZE_OUTPUT_SYMBOL_H

#include <glib.h>

/*
 * Returns at most `most` characters of valid UTF-8, which must be over 3. What is in brackets goes
 * first, from the deepest level outwards, and then the start. Free with g_free.
 */
char *symbol_shorten(const char *name, glong most);

#endif
