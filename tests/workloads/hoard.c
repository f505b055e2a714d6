/* hoard MIB - fill that much memory on node 0 only, print "ready", and rest until stdin ends. */
#include <numaif.h>

#include "tests/workloads/workload.h"

int main(int argc, char **argv)
{
    const size_t size = (size_t)argument(argc, argv, 1, 64) * MEBIBYTE;
    const unsigned long first_node = 1;
    void *memory = map_memory(size, MAP_PRIVATE);

    if (mbind(memory, size, MPOL_BIND, &first_node, 2, 0) < 0) {
        perror("mbind");
        return 1;
    }
    memset(memory, 1, size);
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
