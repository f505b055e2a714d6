/*
 * drifter MIB CPU_SECONDS MANNER [marked] - a hot eighth of memory that moves three times.
 *
 * Each of the four phases does CPU_SECONDS of work in a hundred slices. MANNER is `plain`, or a
 * way to run at half speed: `sleep` rests as long as it works, and `stretch` spends twice the CPU
 * time on each slice, as slower memory would. If marked, a phase begins by mapping a buffer.
 * Prints, for each phase, the least share of its hot pages on node 0 from its tenth slice on.
 */
#include <stdbool.h>
#include <unistd.h>

#include "tests/workloads/witness.h"

enum {
    NR_PHASES = 4,
    NR_SLICES = 100,
    WITNESS_EVERY = 5
};

static volatile uint64_t sum;

static void work_until(const uint64_t *hot, size_t size, double cpu_time)
{
    static uint64_t state = 88172645463325252;

    while (cpu_seconds() < cpu_time) {
        uint64_t part = 0;

        for (int i = 0; i < 20000; i++)
            part += hot[random_below(&state, size / sizeof(*hot))];
        sum += part;
    }
}

static double run_phase(const uint64_t *hot, size_t size, double seconds, bool sleeps)
{
    const double start = cpu_seconds();
    uint64_t least = size / PAGE;

    for (int slice = 1; slice <= NR_SLICES; slice++) {
        work_until(hot, size, start + seconds * slice / NR_SLICES);
        if (sleeps)
            usleep((useconds_t)(1e6 * seconds / NR_SLICES));
        if (slice >= NR_SLICES / 10 && slice % WITNESS_EVERY == 0) {
            const uint64_t fast = pages_on_node0(hot, size);

            least = fast < least ? fast : least;
        }
    }
    return (double)(least * PAGE) / (double)size;
}

int main(int argc, char **argv)
{
    static const size_t eighths[NR_PHASES] = { 5, 2, 7, 3 };
    const size_t size = (size_t)argument(argc, argv, 1, 32) * MEBIBYTE;
    const char *manner = argc > 3 ? argv[3] : "plain";
    const double seconds = argument(argc, argv, 2, 2) * (strcmp(manner, "stretch") == 0 ? 2 : 1);
    const char *memory = touched_memory(size);
    double least[NR_PHASES];

    for (size_t phase = 0; phase < NR_PHASES; phase++) {
        if (argc > 4)
            map_memory(MEBIBYTE, MAP_PRIVATE);
        least[phase] = run_phase((const uint64_t *)(memory + eighths[phase] * size / 8), size / 8,
                                 seconds, strcmp(manner, "sleep") == 0);
    }
    printf("[%.4f, %.4f, %.4f, %.4f]\n", least[0], least[1], least[2], least[3]);
    return 0;
}
