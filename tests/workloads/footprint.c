/* footprint MODE - hold 64 MiB at the peak, in a way that is easy to miscount. */
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/workload.h"

#define SIZE ((size_t)64 * MEBIBYTE)

static void linger(void)
{
    usleep(400000);
}

static void read_at_random(const volatile char *memory, size_t size, double seconds)
{
    uint64_t state = 88172645463325252;

    for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (int i = 0; i < 100000; i++)
            (void)memory[random_below(&state, size)];
}

static void *read_for_a_while(void *memory)
{
    for (size_t at = 0; at < SIZE; at += PAGE)
        (void)((const volatile char *)memory)[at];
    read_at_random(memory, SIZE, 0.15);
    return NULL;
}

/* Prints where the unwritten memory starts, all of which is the kernel's one zero page. */
static void read_written_and_unwritten(void)
{
    void *unwritten = map_memory(SIZE, MAP_PRIVATE);

    read_for_a_while(touched_memory(SIZE));
    read_for_a_while(unwritten);
    printf("%" PRIuPTR "\n", (uintptr_t)unwritten);
}

static void read_in_children(void *memory)
{
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            read_for_a_while(memory);
            _exit(0);
        }
    }
    while (wait(NULL) > 0) {
    }
}

/* The first thread leaves, and the process lives on in the others. */
static void read_in_threads(void *memory)
{
    pthread_t thread;

    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, read_for_a_while, memory);
    pthread_exit(NULL);
}

static void use_and_free_in_turn(void)
{
    char *memory = map_memory(3 * SIZE, MAP_PRIVATE);

    memset(memory, 1, SIZE);
    linger();
    munmap(memory, SIZE);
    memset(memory + SIZE, 1, SIZE);
    linger();
    madvise(memory + SIZE, SIZE, MADV_DONTNEED);
    memset(memory + 2 * SIZE, 1, SIZE);
}

/* Hot memory that has no faults of its own comes first, and then as much that stays cold. */
static void fill_hot_half_first(bool by_kernel)
{
    char *hot = map_memory(SIZE / 2, MAP_PRIVATE), *cold = map_memory(SIZE / 2, MAP_SHARED);

    linger();
    if (by_kernel && read(open("/dev/zero", O_RDONLY), hot, SIZE / 2) < 0)
        exit(1);
    madvise(hot, SIZE / 2, MADV_HUGEPAGE);
    for (size_t at = 0; at < SIZE / 2; at += PAGE)
        hot[at] = 1;
    memset(cold, 1, SIZE / 2);
    read_at_random(hot, SIZE / 2, 0.6);
}

static void walk_through_addresses(void)
{
    char *memory = map_memory(100 * SIZE, MAP_PRIVATE | MAP_NORESERVE);

    touched_memory(SIZE - SIZE / 32);
    for (size_t at = 0; at < 4 * SIZE; at += SIZE / 32) {
        read_at_random(memset(memory + at, 1, SIZE / 32), SIZE / 32, 0.002);
        munmap(memory + at, SIZE / 32);
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";

    if (strcmp(mode, "brief") == 0)
        return !touched_memory(SIZE);
    if (strcmp(mode, "populated") == 0) {
        read_for_a_while(map_memory(SIZE, MAP_PRIVATE | MAP_POPULATE));
    } else if (strcmp(mode, "by-kernel") == 0) {
        if (read(open("/dev/zero", O_RDONLY), map_memory(SIZE, MAP_PRIVATE), SIZE) < 0)
            return 1;
    } else if (strcmp(mode, "zero-pages") == 0) {
        read_written_and_unwritten();
    } else if (strcmp(mode, "sparse") == 0) {
        memset((char *)map_memory(SIZE << 14, MAP_PRIVATE | MAP_NORESERVE) + (SIZE << 13), 1, SIZE);
    } else if (strcmp(mode, "remapped") == 0) {
        memset(mremap(touched_memory(SIZE / 2), SIZE / 2, SIZE, MREMAP_MAYMOVE), 1, SIZE);
    } else if (strcmp(mode, "freed") == 0) {
        use_and_free_in_turn();
    } else if (strcmp(mode, "walking") == 0) {
        walk_through_addresses();
    } else if (strcmp(mode, "huge-first") == 0 || strcmp(mode, "read-first") == 0) {
        fill_hot_half_first(mode[0] == 'r');
    } else if (strcmp(mode, "forked") == 0) {
        read_in_children(touched_memory(SIZE));
    } else if (strcmp(mode, "shared") == 0) {
        read_in_children(memset(map_memory(SIZE, MAP_SHARED), 1, SIZE));
    } else if (strcmp(mode, "threads") == 0) {
        read_in_threads(touched_memory(SIZE));
    } else {
        return 2;
    }
    linger();
    return 0;
}
