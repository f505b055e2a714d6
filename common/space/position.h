/* common/space/position.h - where an address lies in a program or library, in every run. */
#ifndef COMMON_SPACE_POSITION_H
#define COMMON_SPACE_POSITION_H

#include "common/space/regions.h"

struct position {
    const char *file; /* interned */
    uint64_t inode;
    uint64_t offset; /* in the file; .bss counts on from the end of the data before it */
};

/* False unless the address is in a privately mapped file. */
bool position_of_code(const struct regions *regions, uint64_t address, struct position *position);

/* The same, but also true in anonymous memory that could be such a file's .bss. */
bool position_of_data(const struct regions *regions, uint64_t address, struct position *position);

/* Returns "NAME+0xOFFSET", without the file's folder. Free with g_free. */
char *position_describe(const char *file, uint64_t offset);

#endif
