/* preload/report.c - open the ring when a program starts, and write records to it. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "preload/preload.h"

/* A fork inherits it. No file stays open, so the program may close and reuse any. */
static struct tracker_ring *_Atomic ring;
static PER_THREAD uint64_t nr_blocks;

static void report(enum tracker_kind kind, const void *address, size_t size, uintptr_t caller)
{
    const int saved = errno;
    struct tracker_record record = {
        .address = (uintptr_t)address,
        .size = size,
        .caller = caller,
        .pid = (uint32_t)getpid(),
        .tid = (uint32_t)gettid(),
        .kind = kind,
    };
    struct timespec now = { 0 };

    callers_find(&record);
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    record.time = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    tracker_ring_write(ring, &record);
    errno = saved;
}

void report_block(const void *block, size_t size, uintptr_t caller)
{
    if (size < TRACKER_SMALLEST || !block || !ring)
        return;
    nr_blocks++;
    if (blocks_add((uintptr_t)block))
        report(TRACKER_ALLOCATED, block, size, caller);
    else
        ring->nr_lost++;
}

bool report_free(const void *block)
{
    if (!block || !blocks_remove((uintptr_t)block))
        return false;
    report(TRACKER_FREED, block, 0, 0);
    return true;
}

void report_block_kept(const void *block)
{
    if (blocks_add((uintptr_t)block))
        report(TRACKER_KEPT, block, 0, 0);
}

/* The allocator's own mappings are left out: the blocks that it cuts from them are reported. */
void report_map(const void *address, size_t size, uintptr_t caller)
{
    if (size >= TRACKER_SMALLEST && address != MAP_FAILED && ring && !callers_is_allocator(caller))
        report(TRACKER_ALLOCATED, address, size, caller);
}

bool report_unmap(const void *address, size_t size, uintptr_t caller)
{
    if (!size || !ring || callers_is_allocator(caller))
        return false;
    report(TRACKER_FREED, address, size, 0);
    return true;
}

void report_map_kept(const void *address)
{
    report(TRACKER_KEPT, address, 0, 0);
}

uint64_t report_count(void)
{
    return nr_blocks;
}

static bool is_ring(const struct stat *status, uint64_t device, uint64_t inode)
{
    return status->st_dev == device && status->st_ino == inode &&
           status->st_size == sizeof(struct tracker_ring);
}

static struct tracker_ring *map_ring(const char *description)
{
    char *rest;
    const uint64_t device = strtoull(description, &rest, 10);
    const uint64_t inode = *rest == ':' ? strtoull(rest + 1, &rest, 10) : 0;
    struct tracker_ring *mapped = MAP_FAILED;
    struct stat status;

    if (*rest != ':' || stat(rest + 1, &status) < 0 || !is_ring(&status, device, inode))
        return NULL;

    const int fd = open(rest + 1, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

    if (fd < 0)
        return NULL;
    if (fstat(fd, &status) == 0 && is_ring(&status, device, inode))
        mapped = mmap(NULL, sizeof(*mapped), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    return mapped != MAP_FAILED && mapped->magic == TRACKER_MAGIC ? mapped : NULL;
}

__attribute__((constructor)) static void start(void)
{
    const int saved = errno;
    const char *description = secure_getenv(TRACKER_VARIABLE);
    struct tracker_ring *mapped = description ? map_ring(description) : NULL;

    if (mapped) {
        callers_init(malloc_implementation());
        ring = mapped;
        report(TRACKER_LOADED, NULL, 0, 0);
    }
    errno = saved;
}
