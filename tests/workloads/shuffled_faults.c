/* shuffled_faults [MIB] - touch every page once, in random order. */
#include "tests/workloads/workload.h"

int main(int argc, char **argv)
{
    const size_t count = (size_t)argument(argc, argv, 1, 1024) * MEBIBYTE / PAGE;
    uint32_t *order = malloc(count * sizeof(*order));
    volatile char *memory =
        mmap(NULL, count * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uint64_t state = 88172645463325252;

    if (!order || memory == MAP_FAILED)
        return 1;
    madvise((void *)memory, count * PAGE, MADV_NOHUGEPAGE);
    for (size_t i = 0; i < count; i++) {
        const size_t other = random_below(&state, i + 1);

        order[i] = (uint32_t)i;
        order[i] = order[other];
        order[other] = (uint32_t)i;
    }
    for (size_t i = 0; i < count; i++)
        memory[(size_t)order[i] * PAGE] = 1;
    free(order);
    return 0;
}
