/* common/target/pagemap.h - the PAGEMAP_SCAN request of Linux 6.7, which older headers lack. */
#ifndef COMMON_TARGET_PAGEMAP_H
#define COMMON_TARGET_PAGEMAP_H

#include <stdint.h>
#include <sys/ioctl.h>

struct page_search {
    uint64_t size, flags, start, end, walk_end, results, nr_results, max_pages;
    uint64_t inverted, required, any_of, returned;
};

#define SEARCH_PAGES _IOWR('f', 16, struct page_search)
#define SEARCH_PRESENT (UINT64_C(1) << 3)
#define SEARCH_HUGE (UINT64_C(1) << 6)

#endif
