/* record/sources/page_sizes.h - the size of the page at an address, for samples that lack it. */
#ifndef RECORD_SOURCES_PAGE_SIZES_H
#define RECORD_SOURCES_PAGE_SIZES_H

#include "common/space/spaces.h"

struct page_sizes;

/* True from Linux 6.7 on. `root` goes before /proc. */
bool page_sizes_available(const char *root);

/* Returns NULL where they are not available. `root` must outlive the result. */
struct page_sizes *page_sizes_new(const char *root);

/* Returns the bytes that one page table entry maps there now, or 0 if unknown or not resident. */
uint64_t page_sizes_find(struct page_sizes *sizes, const struct space *space, uint64_t address);

/* To be called when a process has exec'd or one of its threads has exited. */
void page_sizes_forget(struct page_sizes *sizes, uint32_t pid);

void page_sizes_free(struct page_sizes *sizes);

#endif
