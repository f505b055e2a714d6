/*
 * bare_mover MIB - time a plain loop of batched move_pages calls over a sleeping child's memory,
 * from node 1 to node 0 in base pages. Prints the pages moved a second.
 */
#include <numa.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/workloads/witness.h"

static double wall_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static pid_t start_child(char *memory, size_t size)
{
    int ready[2];
    char byte;

    if (pipe(ready) < 0)
        exit(1);

    const pid_t child = fork();

    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
        numa_set_preferred(1);
        memset(memory, 1, size);
        close(ready[1]);
        pause();
        _exit(0);
    }
    close(ready[1]);
    if (child < 0 || read(ready[0], &byte, 1) != 0)
        exit(1);
    return child;
}

int main(int argc, char **argv)
{
    const size_t size = (size_t)argument(argc, argv, 1, 128) * MEBIBYTE;
    char *memory = map_memory(size, MAP_PRIVATE);
    const pid_t child = start_child(memory, size);
    const int nodes[QUERY_PAGES] = { 0 };
    void *pages[QUERY_PAGES];
    int status[QUERY_PAGES];
    uint64_t nr_moved = 0;
    const double start = wall_seconds();

    for (size_t at = 0; at < size;) {
        size_t count = 0;

        for (; count < QUERY_PAGES && at < size; at += PAGE)
            pages[count++] = memory + at;
        if (move_pages(child, count, pages, nodes, status, MPOL_MF_MOVE) != 0)
            return 1;
        for (size_t i = 0; i < count; i++)
            nr_moved += status[i] == 0;
    }
    printf("%.0f\n", (double)nr_moved / (wall_seconds() - start));
    return nr_moved != size / PAGE;
}
