/*
 * Usage: allocators heat ROUNDS | swap FIRST | every | fail | churn COUNT
 *
 * heat:  reads three allocations and a global array at random, 8 : 4 : 1 : 2 times.
 * swap:  maps two equal regions from two sites, FIRST (0 or 1) first, and touches 100 pages of
 *        site 0's and 300 of site 1's.
 * every: allocates in every way, here, in a thread and in a child; sizes tell the calls apart.
 * fail:  allocates a block and a mapping, fails to resize and unmap them, and frees the block.
 * churn: once stdin has ended, allocates and frees COUNT times.
 *
 * Tests find the lines of the calls by the comments after them.
 */
#include <malloc.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/workload.h"

#define NOT_INLINED __attribute__((noinline))

enum {
    TABLE_BYTES = 32 * MEBIBYTE,
    SWAPPED_BYTES = 12 * MEBIBYTE,
    LARGE = 100000
};

char lookup_table[TABLE_BYTES];
static void *volatile kept;

static NOT_INLINED char *filled(void *memory, size_t size)
{
    if (!memory || memory == MAP_FAILED)
        exit(1);
    return memset(memory, 1, size);
}

static NOT_INLINED char *make_hot(void)
{
    return filled(malloc(TABLE_BYTES), TABLE_BYTES) + 1; /* hot */
}

static NOT_INLINED char *make_warm(void)
{
    return filled(calloc(TABLE_BYTES, 1), TABLE_BYTES) + 1; /* warm */
}

static NOT_INLINED char *make_cold(void)
{
    const int protection = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS;

    return filled(mmap(NULL, TABLE_BYTES, protection, flags, -1, 0), TABLE_BYTES) + 1; /* cold */
}

static NOT_INLINED void read_at_random(const volatile char *table, uint32_t count, uint64_t *state)
{
    uint64_t random = *state;

    for (uint32_t i = 0; i < count; i++)
        random += (uint64_t)table[random_below(&random, TABLE_BYTES - 1)]; /* read */
    *state = random;
}

static void heat(uint64_t rounds)
{
    const char *cold = make_cold(), *hot = make_hot(), *warm = make_warm();
    uint64_t state = 1;

    filled(lookup_table, TABLE_BYTES);
    for (uint64_t i = 0; i < rounds; i++) {
        read_at_random(hot, 800, &state);
        read_at_random(warm, 400, &state);
        read_at_random(cold, 100, &state);
        read_at_random(lookup_table, 200, &state);
    }
}

static NOT_INLINED void map_few(void)
{
    kept = filled(malloc(SWAPPED_BYTES), 100 * PAGE - 64);
}

static NOT_INLINED void map_many(void)
{
    kept = filled(malloc(SWAPPED_BYTES), 300 * PAGE - 64);
}

static void swap(int first)
{
    prctl(PR_SET_THP_DISABLE, 1UL, 0UL, 0UL, 0UL);
    (first ? map_many : map_few)();
    (first ? map_few : map_many)();
    usleep(500000);
}

static void release(void *block)
{
    kept = block;
    free(kept);
}

static void *in_thread(void *unused)
{
    release(malloc(LARGE + 8));
    return unused;
}

static void every(void)
{
    char *text = filled(map_memory(LARGE + 1, MAP_PRIVATE), LARGE);
    void *block = NULL;
    pthread_t thread;

    release(strdup(text + 1)); /* strdup */
    munmap(mremap(text, LARGE + 1, LARGE * 2, MREMAP_MAYMOVE), LARGE * 2);
    release(malloc(100));
    kept = malloc(LARGE + 2);
    release(realloc(kept, LARGE + 3));
    release(calloc(4, LARGE / 4 + 1));
    if (posix_memalign(&block, 64, LARGE + 5) == 0)
        release(block);
    release(memalign(64, LARGE + 6));
    release(valloc(LARGE + 7));
    release(aligned_alloc(32, LARGE + 32));
    pthread_create(&thread, NULL, in_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        release(malloc(LARGE + 9));
        _exit(0);
    }
    wait(NULL);
}

static void fail(void)
{
    char *mapping = map_memory(LARGE + 1, MAP_PRIVATE);

    kept = malloc(LARGE);
    if (realloc(kept, PTRDIFF_MAX) ||
        mremap(mapping, LARGE + 1, (size_t)1 << 60, 0) != MAP_FAILED ||
        munmap(mapping + 1, LARGE) == 0)
        exit(1);
    free(kept);
}

static void churn(uint64_t count)
{
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF) {
    }
    for (uint64_t i = 0; i < count; i++)
        release(malloc(LARGE));
    puts("done");
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    const double number = argument(argc, argv, 2, 0);

    if (strcmp(mode, "heat") == 0)
        heat((uint64_t)number);
    else if (strcmp(mode, "swap") == 0)
        swap((int)number);
    else if (strcmp(mode, "every") == 0)
        every();
    else if (strcmp(mode, "fail") == 0)
        fail();
    else if (strcmp(mode, "churn") == 0)
        churn((uint64_t)number);
    else
        return 2;
    return 0;
}
