/* common/base/output.h - files that take their name only when they are fit to. */
#ifndef COMMON_BASE_OUTPUT_H
#define COMMON_BASE_OUTPUT_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/base/diag.h"

struct output {
    int fd;
    char *path;
    char *temporary; /* NULL once published, and for a device or a pipe */
};

/*
 * Creates a file beside `path`; under sudo it belongs to the user who ran sudo. A device or a
 * pipe is written directly. Returns 0, or -errno with diag filled.
 */
int output_open(struct output *output, const char *path, mode_t mode, struct diag *diag);

int output_write(struct output *output, const void *data, size_t size, struct diag *diag);

/* Gives the file its name; writing may go on. With keep_old an earlier file becomes PATH.old. */
int output_publish(struct output *output, bool keep_old, struct diag *diag);

/* Removes the file unless it was published. Does nothing to a zeroed or closed output. */
void output_close(struct output *output);

/* Writes `path` whole, or leaves what was there. */
int output_save(const char *path, const void *data, size_t size, struct diag *diag);

/* True if both names lead to one existing file. */
bool output_is_same_file(const char *path, const char *other);

#endif
