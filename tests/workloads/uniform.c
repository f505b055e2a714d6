/*
 * uniform [MIB [CPU_SECONDS]] - spend equal time on every page, in random order.
 *
 * Equal counts would not do for the timer: under a hypervisor, a miss can take 40% longer on
 * one stretch of memory than on another. So each visit lasts far longer than its one miss.
 */
#include "tests/workloads/workload.h"

int main(int argc, char **argv)
{
    const size_t size = (size_t)argument(argc, argv, 1, 512) * MEBIBYTE;
    uint64_t *memory = touched_memory(size);
    uint64_t state = 88172645463325252;

    for (const double end = cpu_seconds() + argument(argc, argv, 2, 5); cpu_seconds() < end;) {
        for (int visit = 0; visit < 1000; visit++) {
            uint64_t *word = &memory[random_below(&state, size / sizeof(*word))];

            for (int i = 0; i < 2000; i++)
                __atomic_fetch_add(word, 1, __ATOMIC_SEQ_CST);
        }
    }
    return 0;
}
