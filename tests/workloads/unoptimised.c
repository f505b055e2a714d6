/*
 * unoptimised frame|leaf|global - hotcold's accesses, compiled with -O0.
 *
 * The argument says where the array's pointer is kept: above the stack pointer, in the red zone
 * below it, or in a global. Prints the layout.
 */
#include <signal.h>
#include <stdbool.h>
#include <sys/time.h>

#include "tests/workloads/workload.h"

enum {
    CPU_SECONDS = 1,
    BYTES = 320 * MEBIBYTE,
    WORDS = BYTES / sizeof(uint64_t),
    HOT_WORDS = WORDS / 10,
    HOT_FIRST = 7 * HOT_WORDS,
    ROUND = 100000
};

static uint64_t *global_memory;
static uint64_t seed = 1;
static volatile sig_atomic_t is_time_up;

/* Asking the clock between rounds would overwrite the leaf's red zone, which is to stay steady. */
static void end_time(int number)
{
    is_time_up = number;
}

/* A macro, since a call would end the leaf. Each index depends on the word read before. */
#define READ_ROUND(memory, sum)                                                                    \
    for (uint64_t i = 0, state = seed; i < ROUND; i++) {                                           \
        state = state * UINT64_C(6364136223846793005) + (sum);                                     \
                                                                                                   \
        const uint64_t index =                                                                     \
            i % 10 ? HOT_FIRST + (state >> 32) % HOT_WORDS : (state >> 32) % WORDS;                \
                                                                                                   \
        (sum) += (memory)[index];                                                                  \
    }

static uint64_t read_in_frame(const uint64_t *memory)
{
    uint64_t sum = next_random(&seed);

    READ_ROUND(memory, sum)
    return sum;
}

static uint64_t read_in_leaf(const uint64_t *memory)
{
    uint64_t sum = seed;

    READ_ROUND(memory, sum)
    return sum;
}

static uint64_t read_global(void)
{
    uint64_t sum = next_random(&seed);

    READ_ROUND(global_memory, sum)
    return sum;
}

int main(int argc, char **argv)
{
    const char *place = argc > 1 ? argv[1] : "frame";
    const bool in_leaf = strcmp(place, "leaf") == 0, in_global = strcmp(place, "global") == 0;

    global_memory = touched_memory(BYTES);
    sigaction(SIGVTALRM, &(struct sigaction){ .sa_handler = end_time }, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){ .it_value.tv_sec = CPU_SECONDS }, NULL);
    while (!is_time_up) {
        if (in_leaf)
            seed += read_in_leaf(global_memory);
        else if (in_global)
            seed += read_global();
        else
            seed += read_in_frame(global_memory);
    }
    printf("{\"start\": %" PRIuPTR ", \"bytes\": %d, \"hot_start\": %" PRIuPTR
           ", \"hot_bytes\": %zu}\n",
           (uintptr_t)global_memory, BYTES, (uintptr_t)(global_memory + HOT_FIRST),
           HOT_WORDS * sizeof(uint64_t));
    return 0;
}
