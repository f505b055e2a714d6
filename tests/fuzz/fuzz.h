/* tests/fuzz/fuzz.h - what every fuzz target includes. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/diag.h"
#include "common/input/reader.h"

/* libFuzzer's entry point. Returns 0, and aborts where a contract is broken. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Returns the name of a file that holds these bytes until the next call. */
static inline const char *file_with(const void *data, size_t size)
{
    static char path[32];
    static int fd = -1;

    if (fd < 0) {
        fd = memfd_create("input", MFD_CLOEXEC);
        snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    }
    if (ftruncate(fd, 0) < 0 || pwrite(fd, data, size, 0) != (ssize_t)size)
        g_error("cannot write the input");
    return path;
}

/* A refusal names its cause and a remedy. */
static inline void check_refusal(const struct diag *diag)
{
    g_assert(diag->cause[0] && diag->remedy[0]);
}

#endif
