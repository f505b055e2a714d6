/*
 * restless MODE NUMBER... - keep the kernel reporting, and tell on stdout what was really done.
 *
 *   children COUNT          fork that many in turn; each touches 8 new pages. Prints each pid.
 *   mappings COUNT ALIVE    map that many touched pages that the kernel cannot merge, with at
 *                           most ALIVE at once. Prints each address.
 *   churn ROUNDS PAUSE_MS   each round replaces 100 mappings with others of random sizes, half
 *                           of them at new addresses; forks a child, prints its pid, and rests.
 *
 * The last line is "intact" if all memory held what was written to it, and every child succeeded.
 */
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/workloads/workload.h"

#define ARENA UINT64_C(0x200000000000)

enum {
    CHILD_PAGES = 8,
    CHURN_SLOTS = 100,
    CHURN_MOST_PAGES = 500,
    SCAN_WAIT_US = 3000000
};

struct block {
    uint64_t *words;
    size_t size;
};

static void require(bool success, const char *what)
{
    if (!success) {
        fprintf(stderr, "restless: %s failed\n", what);
        exit(1);
    }
}

/* `address` is 0 for anywhere. */
static struct block block_map(uint64_t address, size_t size)
{
    uint64_t *words = mmap((void *)address, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);

    require(words != MAP_FAILED, "mmap");
    *words = (uintptr_t)words;
    return (struct block){ words, size };
}

static void block_unmap(struct block block)
{
    if (!block.words)
        return;
    require(*block.words == (uintptr_t)block.words, "keeping a page's contents");
    require(munmap(block.words, block.size) == 0, "munmap");
}

static void run_child(void)
{
    const pid_t pid = fork();
    int status;

    if (pid == 0) {
        touched_memory(CHILD_PAGES * PAGE);
        _exit(0);
    }
    require(pid > 0 && waitpid(pid, &status, 0) == pid && status == 0, "a child");
    printf("%d\n", pid);
}

static void mappings(uint64_t count, uint64_t nr_alive)
{
    struct block *blocks = touched_memory(nr_alive * sizeof(*blocks));

    memset(blocks, 0, nr_alive * sizeof(*blocks));
    for (uint64_t i = 0; i < count; i++) {
        block_unmap(blocks[i % nr_alive]);
        blocks[i % nr_alive] = block_map(ARENA + 2 * i * PAGE, PAGE);
        printf("%p\n", (void *)blocks[i % nr_alive].words);
    }
    usleep(SCAN_WAIT_US);
    for (uint64_t i = 0; i < nr_alive; i++)
        block_unmap(blocks[i]);
}

static void churn(uint64_t rounds, uint64_t pause_ms)
{
    struct block blocks[CHURN_SLOTS] = { 0 };
    uint64_t state = 88172645463325252, fresh = ARENA;

    for (uint64_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < CHURN_SLOTS; i++) {
            block_unmap(blocks[i]);
            blocks[i] =
                block_map(i % 2 ? fresh : 0, (1 + random_below(&state, CHURN_MOST_PAGES)) * PAGE);
            fresh += 2 * CHURN_MOST_PAGES * PAGE;
        }
        run_child();
        fflush(stdout);
        usleep((useconds_t)(pause_ms * 1000));
    }
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    const uint64_t count = (uint64_t)argument(argc, argv, 2, 1);
    const uint64_t other = (uint64_t)argument(argc, argv, 3, 1);

    if (strcmp(mode, "children") == 0)
        for (uint64_t i = 0; i < count; i++)
            run_child();
    else if (strcmp(mode, "mappings") == 0)
        mappings(count, other);
    else if (strcmp(mode, "churn") == 0)
        churn(count, other);
    else
        return 2;
    puts("intact");
    return 0;
}
