/* common/base/diag.h - errors and warnings on their way to main, which alone prints them. */
#ifndef COMMON_BASE_DIAG_H
#define COMMON_BASE_DIAG_H

#include <glib.h>

/* Starts zeroed. */
struct diag {
    char cause[1024];
    char remedy[512];
    GPtrArray *warnings; /* char *; NULL until the first */
    guint nr_printed;
};

/* Stores an error's cause and its remedy (or NULL). Returns `code`, a negative errno. */
int diag_set(struct diag *diag, int code, const char *remedy, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The same for a failed system call: appends errno's text and returns -errno. */
int diag_errno(struct diag *diag, const char *remedy, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Puts "PLACE: " before the stored cause. Returns `code`. */
int diag_locate(struct diag *diag, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Queues a warning, unless it has been given before or a hundred others have. */
void diag_warn(struct diag *diag, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Writes to stderr the warnings not yet printed, then the error if any, which it forgets. */
void diag_print(struct diag *diag);

void diag_clear(struct diag *diag);

#endif
