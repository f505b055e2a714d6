/* fixed_work compute|memory MILLIONS - that many steps in registers, or random reads of 256 MiB. */
#include "tests/workloads/workload.h"

enum {
    WORDS = 32 * MEBIBYTE
};

int main(int argc, char **argv)
{
    const uint64_t steps = (uint64_t)(1e6 * argument(argc, argv, 2, 100));
    uint64_t state = 88172645463325252, sum = 0;

    if (argc > 1 && strcmp(argv[1], "memory") == 0) {
        const uint64_t *memory = touched_memory(WORDS * sizeof(uint64_t));

        for (uint64_t i = 0; i < steps; i++)
            sum += memory[random_below(&state, WORDS)];
    } else {
        for (uint64_t i = 0; i < steps; i++)
            sum += next_random(&state);
    }
    return sum == 0;
}
