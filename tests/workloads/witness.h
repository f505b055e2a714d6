/* tests/workloads/witness.h - a workload asks the kernel where its own pages are. */
#ifndef TESTS_WORKLOADS_WITNESS_H
#define TESTS_WORKLOADS_WITNESS_H

#include <numaif.h>

#include "tests/workloads/workload.h"

enum {
    QUERY_PAGES = 1024
};

static inline uint64_t pages_on_node0(const void *start, size_t size)
{
    void *pages[QUERY_PAGES];
    int nodes[QUERY_PAGES];
    uint64_t found = 0;

    for (size_t at = 0; at < size;) {
        size_t count = 0;

        for (; count < QUERY_PAGES && at < size; at += PAGE) {
            nodes[count] = -1;
            pages[count++] = (char *)start + at;
        }
        move_pages(0, count, pages, NULL, nodes, 0);
        for (size_t i = 0; i < count; i++)
            found += nodes[i] == 0;
    }
    return found;
}

#endif
