/*
 * racers [MIB [CPU_SECONDS]] - four threads map equal regions in a random order; the third is hot.
 *
 * Prints the order of the mappings by address and, from the kernel, the pages on node 0 at the end.
 */
#include <pthread.h>
#include <sys/random.h>
#include <unistd.h>

#include "tests/workloads/witness.h"

enum {
    NR_THREADS = 4,
    HOT_THREAD = 2,
    LONGEST_DELAY_US = 20000
};

struct racer {
    pthread_t thread;
    size_t size;
    double seconds;
    uint64_t *memory;
    uint64_t sum;
};

static pthread_barrier_t barrier;

static void *race(void *data)
{
    struct racer *racer = data;
    uint64_t state = 88172645463325252;
    uint32_t delay = 0;

    if (getrandom(&delay, sizeof(delay), 0) < 0)
        exit(1);
    pthread_barrier_wait(&barrier);
    usleep(delay % LONGEST_DELAY_US);
    racer->memory = touched_memory(racer->size);
    pthread_barrier_wait(&barrier);
    for (const double end = cpu_seconds() + racer->seconds; cpu_seconds() < end;)
        for (int i = 0; i < 100000; i++)
            racer->sum += racer->memory[random_below(&state, racer->size / sizeof(uint64_t))];
    return NULL;
}

int main(int argc, char **argv)
{
    const size_t size = (size_t)argument(argc, argv, 1, 16) * MEBIBYTE;
    const double seconds = argument(argc, argv, 2, 2);
    struct racer racers[NR_THREADS];
    uint64_t total = 0, rank = 0;

    pthread_barrier_init(&barrier, NULL, NR_THREADS);
    for (int i = 0; i < NR_THREADS; i++) {
        racers[i] =
            (struct racer){ .size = size, .seconds = i == HOT_THREAD ? seconds : seconds / 100 };
        if (pthread_create(&racers[i].thread, NULL, race, &racers[i]))
            return 1;
    }
    for (int i = 0; i < NR_THREADS; i++)
        pthread_join(racers[i].thread, NULL);
    for (int i = 0; i < NR_THREADS; i++) {
        total += pages_on_node0(racers[i].memory, size);
        rank += (uintptr_t)racers[i].memory > (uintptr_t)racers[HOT_THREAD].memory;
    }
    printf("{\"hot_rank\": %" PRIu64 ", \"hot_bytes\": %zu, \"hot_on_node0\": %" PRIu64
           ", \"on_node0\": %" PRIu64 "}\n",
           rank, size, pages_on_node0(racers[HOT_THREAD].memory, size), total);
    return 0;
}
