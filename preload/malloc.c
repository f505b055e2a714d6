/* preload/malloc.c - pass the malloc family and mmap on to their next definitions, and report. */
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "preload/preload.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(malloc) X(free) X(calloc) X(realloc) X(posix_memalign) X(aligned_alloc) X(memalign) \
    X(valloc) X(pvalloc) X(mmap) X(mremap) X(munmap)
/* clang-format on */
#define DECLARE(name) __typeof__(name) *(name);
#define LOOK_UP(name) next.name = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);

/* Filled by the first call, which comes before a second thread: starting one allocates. */
static struct {
    FUNCTIONS(DECLARE)
} next;
static enum {
    UNRESOLVED,
    RESOLVING,
    RESOLVED
} volatile state;

/* False for a call from dlsym itself, which copes with getting no memory. */
static bool is_ready(void)
{
    if (__builtin_expect(state == UNRESOLVED, 0)) {
        state = RESOLVING;
        FUNCTIONS(LOOK_UP)
        state = RESOLVED;
    }
    return state == RESOLVED;
}

uintptr_t malloc_implementation(void)
{
    return is_ready() ? (uintptr_t)next.malloc : 0;
}

static void *reported(void *block, size_t size, uintptr_t caller)
{
    report_block(block, size, caller);
    return block;
}

/* The C library's headers name these parameters with reserved words. */
/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

EXPORTED void *malloc(size_t size)
{
    return is_ready() ? reported(next.malloc(size), size, CALLER) : NULL;
}

EXPORTED void free(void *block)
{
    report_free(block);
    if (is_ready())
        next.free(block);
}

EXPORTED void *calloc(size_t count, size_t size)
{
    return is_ready() ? reported(next.calloc(count, size), count * size, CALLER) : NULL;
}

/* The free is reported first, since another thread may get the old block at once. */
EXPORTED void *realloc(void *block, size_t size)
{
    const bool is_reported = report_free(block);
    void *moved = is_ready() ? next.realloc(block, size) : NULL;

    if (is_reported && !moved && size)
        report_block_kept(block);
    return reported(moved, size, CALLER);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    const int err = is_ready() ? next.posix_memalign(block, alignment, size) : ENOMEM;

    if (!err)
        report_block(*block, size, CALLER);
    return err;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return is_ready() ? reported(next.aligned_alloc(alignment, size), size, CALLER) : NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return is_ready() ? reported(next.memalign(alignment, size), size, CALLER) : NULL;
}

EXPORTED void *valloc(size_t size)
{
    return is_ready() ? reported(next.valloc(size), size, CALLER) : NULL;
}

EXPORTED void *pvalloc(size_t size)
{
    return is_ready() ? reported(next.pvalloc(size), size, CALLER) : NULL;
}

EXPORTED void *mmap(void *wanted, size_t size, int protection, int flags, int fd, off_t offset)
{
    void *address =
        is_ready() ? next.mmap(wanted, size, protection, flags, fd, offset) : MAP_FAILED;

    report_map(address, size, CALLER);
    return address;
}

_Static_assert(sizeof(off_t) == sizeof(off64_t), "mmap and mmap64 are one function");
EXPORTED void *mmap64(void *wanted, size_t size, int protection, int flags, int fd, off64_t offset)
    __attribute__((alias("mmap")));

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);

    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;

    va_end(rest);

    const bool is_reported = !(flags & MREMAP_DONTUNMAP) && report_unmap(old, old_size, CALLER);
    void *address = is_ready() ? next.mremap(old, old_size, size, flags, wanted) : MAP_FAILED;

    if (is_reported && address == MAP_FAILED)
        report_map_kept(old);
    report_map(address, size, CALLER);
    return address;
}

EXPORTED int munmap(void *address, size_t size)
{
    const bool is_reported = report_unmap(address, size, CALLER);
    const int result = is_ready() ? next.munmap(address, size) : -1;

    if (is_reported && result < 0)
        report_map_kept(address);
    return result;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
