/* common/target/pagemap.h - what the kernel's headers lack about /proc/PID/pagemap. */
#ifndef COMMON_TARGET_PAGEMAP_H
#define COMMON_TARGET_PAGEMAP_H

#include <stdint.h>
#include <sys/ioctl.h>

/* Of an entry. */
#define PAGEMAP_PRESENT (UINT64_C(1) << 63)
#define PAGEMAP_FILE (UINT64_C(1) << 61)
#define PAGEMAP_EXCLUSIVE (UINT64_C(1) << 56)
#define PAGEMAP_SOFT_DIRTY (UINT64_C(1) << 55)
#define PAGEMAP_FRAME ((UINT64_C(1) << 55) - 1)

/* The PAGEMAP_SCAN request of Linux 6.7. */
struct page_search {
    uint64_t size, flags, start, end, walk_end, results, nr_results, max_pages;
    uint64_t inverted, required, any_of, returned;
};

#define SEARCH_PAGES _IOWR('f', 16, struct page_search)
#define SEARCH_PRESENT (UINT64_C(1) << 3)
#define SEARCH_HUGE (UINT64_C(1) << 6)

#endif
