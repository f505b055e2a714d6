/* chase [ROUNDS] - a pointer chase and a stream with equal access counts; prints their times. */
#include "tests/workloads/workload.h"

enum {
    BYTES = 128 * MEBIBYTE,
    LINE = 64,
    LINES = BYTES / LINE
};

struct link {
    struct link *next;
    char padding[LINE - sizeof(void *)];
};

/* Sattolo's shuffle leaves a single cycle. */
static struct link *one_cycle(void)
{
    struct link *links = map_memory(BYTES, MAP_PRIVATE);
    uint64_t state = 88172645463325252;

    for (size_t i = 0; i < LINES; i++)
        links[i].next = &links[i];
    for (size_t i = LINES - 1; i > 0; i--) {
        struct link *other = &links[random_below(&state, i)], *next = other->next;

        other->next = links[i].next;
        links[i].next = next;
    }
    return links;
}

int main(int argc, char **argv)
{
    const int rounds = (int)argument(argc, argv, 1, 10);
    const struct link *links = one_cycle(), *at = links;
    const volatile uint64_t *stream = touched_memory(BYTES);
    double chase_s = 0, stream_s = 0;
    uint64_t sum = 0;

    for (int round = 0; round < rounds; round++) {
        const double start = cpu_seconds();

        for (size_t i = 0; i < LINES; i++)
            at = at->next;
        __asm__ volatile("" : "+r"(at));

        const double middle = cpu_seconds();

        for (size_t i = 0; i < LINES; i++)
            sum += stream[i * LINE / sizeof(uint64_t)];
        chase_s += middle - start;
        stream_s += cpu_seconds() - middle;
    }
    printf("{\"bytes\": %d, \"chase\": %" PRIuPTR ", \"chase_s\": %f, \"stream\": %" PRIuPTR
           ", \"stream_s\": %f}\n",
           BYTES, (uintptr_t)links, chase_s, (uintptr_t)stream, stream_s);
    return sum == 0 || !at;
}
