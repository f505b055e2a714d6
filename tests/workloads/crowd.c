/*
 * crowd THREADS CPU_SECONDS [relay] - threads that wait for a line on stdin, and then each work for
 * that long. Prints "ready" first, and at the end "TID CPU_SECONDS" for each.
 *
 * With "relay" each thread keeps handing over to a new one until then, so that threads are born
 * all the while that a recorder attaches.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#include "tests/workloads/workload.h"

enum {
    WORDS = 1 << 17
};

static volatile uint64_t *table;
static double seconds;
static bool relays;
static atomic_bool has_begun;
static sem_t begin, done;

static void start_thread(void *(*run)(void *unused))
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, NULL) || pthread_detach(thread))
        exit(1);
}

static void *work(void *unused)
{
    uint64_t state = 88172645463325252;

    if (relays) {
        usleep(3000);
        if (!has_begun) {
            start_thread(work);
            return unused;
        }
    }
    sem_wait(&begin);

    const double start = cpu_seconds();

    while (cpu_seconds() < start + seconds)
        for (int i = 0; i < 100000; i++)
            table[random_below(&state, WORDS)]++;
    printf("%d %f\n", gettid(), cpu_seconds() - start);
    sem_post(&done);
    return unused;
}

int main(int argc, char **argv)
{
    const int nr_threads = (int)argument(argc, argv, 1, 64);

    seconds = argument(argc, argv, 2, 0.02);
    relays = argc > 3;
    table = touched_memory(WORDS * sizeof(*table));
    sem_init(&begin, 0, 0);
    sem_init(&done, 0, 0);
    for (int i = 0; i < nr_threads; i++)
        start_thread(work);
    puts("ready");
    fflush(stdout);
    getchar();
    has_begun = true;
    for (int i = 0; i < nr_threads; i++)
        sem_post(&begin);
    for (int i = 0; i < nr_threads; i++)
        sem_wait(&done);
    return 0;
}
