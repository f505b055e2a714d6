/* record/names/binary.h - what one program or library calls its code and data. */
#ifndef RECORD_NAMES_BINARY_H
#define RECORD_NAMES_BINARY_H

#include <jansson.h>
#include <stdint.h>

enum name_kind {
    NAME_OF_CODE,
    NAME_OF_CALL, /* by its return address */
    NAME_OF_DATA,
    NR_NAME_KINDS
};

struct binary;

/* Takes the file. Returns NULL unless it is ELF. `path` leads to its debug file. */
struct binary *binary_open(int fd, const char *path);

/* Takes NULL too. */
void binary_close(struct binary *binary);

/*
 * Adds what is known of a position's offset to the lists in `names` (docs/formats.md), unless an
 * earlier call has given it.
 */
void binary_name(struct binary *binary, enum name_kind kind, uint64_t offset, json_t *names);

#endif
