/*
 * half_idle MIB [huge|forked|shared] - write all of that memory, print "ready", and keep reading
 * half of it until stdin ends.
 *
 * The busy half is every other page, or with "huge" every other huge page. A line on stdin changes
 * to the other half. With "forked" a child only sleeps; with "shared" it reads the same half.
 */
#include <poll.h>
#include <stdbool.h>
#include <unistd.h>

#include "tests/workloads/workload.h"

enum {
    HUGE_PAGE = 2 * MEBIBYTE
};

int main(int argc, char **argv)
{
    const size_t size = (size_t)argument(argc, argv, 1, 128) * MEBIBYTE;
    const bool is_huge = argc > 2 && strcmp(argv[2], "huge") == 0;
    const size_t unit = is_huge ? HUGE_PAGE : PAGE;
    const bool is_shared = argc > 2 && strcmp(argv[2], "shared") == 0;
    const bool is_forked = argc > 2 && strcmp(argv[2], "forked") == 0;
    char *mapped = map_memory(size + HUGE_PAGE, is_shared ? MAP_SHARED : MAP_PRIVATE), line[64];
    char *memory = mapped + -(uintptr_t)mapped % HUGE_PAGE;
    size_t half = 0;

    madvise(memory, size, is_huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    memset(memory, 1, size);

    const bool is_child = (is_shared || is_forked) && fork() == 0;

    if (!is_child)
        puts("ready");
    fflush(stdout);
    for (;;) {
        for (size_t at = 0; at < size && !(is_child && is_forked); at += PAGE)
            if (at / unit % 2 == half)
                (void)*(volatile char *)&memory[at];
        if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 5) < 1)
            continue;
        if (read(STDIN_FILENO, line, sizeof(line)) <= 0)
            return 0;
        half = 1 - half;
    }
}
