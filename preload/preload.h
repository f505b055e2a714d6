/* preload/preload.h - what the parts of libpact-allocations.so share. It needs only libc. */
#ifndef PRELOAD_PRELOAD_H
#define PRELOAD_PRELOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/target/tracker_ring.h"

#define EXPORTED __attribute__((visibility("default")))
/* Any other model may allocate on first use. */
#define PER_THREAD _Thread_local __attribute__((tls_model("initial-exec")))
#define CALLER ((uintptr_t)__builtin_return_address(0))

/* report.c. All keep errno, and do nothing until the ring is open. */

/* A block from the allocator, of any size; NULL is ignored. */
void report_block(const void *block, size_t size, uintptr_t caller);
/* Any block, before it goes back to the allocator. True if it was a large one. */
bool report_free(const void *block);
void report_map(const void *address, size_t size, uintptr_t caller);
/* Before the call. True if it was reported. */
bool report_unmap(const void *address, size_t size, uintptr_t caller);
/* Each takes back the report that the thread has just made, since the call has failed. */
void report_block_kept(const void *block);
void report_map_kept(const void *address);
/* How many blocks the calling thread has reported. */
uint64_t report_count(void);

/* blocks.c: the addresses of the large blocks that are live. Lock-free. */

/* False if there is no room. */
bool blocks_add(uintptr_t address);
/* False if it was not there. */
bool blocks_remove(uintptr_t address);

/* callers.c */

/* Call once, outside the allocator. `allocator` is an address in its code. */
void callers_init(uintptr_t allocator);
bool callers_is_allocator(uintptr_t caller);
/*
 * Replaces the record's caller with the innermost return address in the program's own code, and
 * gives it the outer ones. Only a call that came through a runtime library, or through our own
 * operator new, is worth unwinding the stack for.
 */
void callers_find(struct tracker_record *record);

/* malloc.c */

/* Returns the address of the malloc that does the work. */
uintptr_t malloc_implementation(void);

#endif
