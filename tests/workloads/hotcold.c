/*
 * hotcold [MIB [CPU_SECONDS [HOT_SHARE]]] - send 90% of random accesses to a known tenth of memory.
 *
 * The hot tenth is touched late, so first-touch placement misses it. Prints the layout and,
 * from the kernel, how many pages lie on node 0 at the end.
 */
#include "tests/workloads/witness.h"

int main(int argc, char **argv)
{
    const size_t size = (size_t)argument(argc, argv, 1, 640) * MEBIBYTE;
    const double seconds = argument(argc, argv, 2, 3);
    const uint64_t hot_in_1024 = (uint64_t)(1024 * argument(argc, argv, 3, 0.9));
    const size_t words = size / sizeof(uint64_t);
    const size_t hot_words = size / 10 / PAGE * PAGE / sizeof(uint64_t), hot_first = 7 * hot_words;
    uint64_t *memory = touched_memory(size);
    uint64_t state = 88172645463325252, sum = 0;

    for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
        for (int i = 0; i < 100000; i++) {
            const uint64_t cold = random_below(&state, words - hot_words);
            const uint64_t hot = hot_first + random_below(&state, hot_words);
            const uint64_t other = cold < hot_first ? cold : cold + hot_words;

            sum += memory[next_random(&state) % 1024 < hot_in_1024 ? hot : other];
        }
    }
    printf("{\"start\": %" PRIuPTR ", \"bytes\": %zu, \"hot_start\": %" PRIuPTR
           ", \"hot_bytes\": %zu, \"hot_on_node0\": %" PRIu64 ", \"on_node0\": %" PRIu64 "}\n",
           (uintptr_t)memory, size, (uintptr_t)(memory + hot_first), hot_words * sizeof(uint64_t),
           pages_on_node0(memory + hot_first, hot_words * sizeof(uint64_t)),
           pages_on_node0(memory, size));
    return sum == 0;
}
