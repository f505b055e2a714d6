/* analyze/objects/names.h - the names that a trace stores, by position in a file. */
#ifndef ANALYZE_OBJECTS_NAMES_H
#define ANALYZE_OBJECTS_NAMES_H

#include "common/space/position.h"

enum name_list {
    NAMES_OF_FUNCTIONS,
    NAMES_OF_VARIABLES,
    NAMES_OF_LINES,
    NAMES_OF_CALLS,
    NAMES_OF_LIBRARY_CALLS, /* only their offsets */
    NR_NAME_LISTS
};

/* The strings are interned. */
struct name {
    uint64_t offset, size;
    const char *symbol; /* NULL for a line or a call */
    const char *file;   /* the source; NULL if unknown */
    uint32_t line;
};

struct names;

struct names *names_new(void);
void names_free(struct names *names);

/* Takes the values of a `names` observation. Malformed entries are left out. */
void names_add(struct names *names, json_t *values);

/* Returns the entry that covers the position, or NULL. */
const struct name *names_find(const struct names *names, enum name_list list,
                              const struct position *position);

#endif
