/*
 * jit PHASES CPU_SECONDS - run generated code, rewritten in place for each phase of that length.
 *
 * Both versions get both arrays in registers, and each reads only one, so decoding a sample with
 * the wrong version gives the wrong array. Prints "END_NS ARRAY" for each phase. It ends with a
 * pause, since a recorder cannot read the code of a process that has gone.
 */
#include <unistd.h>

#include "tests/workloads/workload.h"

enum {
    BYTES = 16 * MEBIBYTE,
    AT_BASE = 12
};

static const uint8_t loop[] = {
    0x48, 0x81, 0xc1, 0x40, 0x10, 0x00, 0x00, /* again: add rcx, 0x1040 */
    0x4c, 0x21, 0xc1,                         /* and rcx, r8 */
    0x03, 0x04, 0x0f,                         /* add eax, [rdi + rcx], or 0x0e for rsi */
    0x48, 0xff, 0xca,                         /* dec rdx */
    0x75, 0xee,                               /* jnz again */
    0xc3,                                     /* ret */
};

typedef void generated(const void *rdi, const void *rsi, uint64_t rdx, uint64_t rcx, uint64_t r8);

int main(int argc, char **argv)
{
    const int nr_phases = (int)argument(argc, argv, 1, 3);
    const double seconds = argument(argc, argv, 2, 1);
    const void *arrays[] = { touched_memory(BYTES), touched_memory(BYTES) };
    uint8_t *code = map_memory(PAGE, MAP_PRIVATE);

    if (mprotect(code, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
        return 1;
    memcpy(code, loop, sizeof(loop));
    for (int phase = 0; phase < nr_phases; phase++) {
        struct timespec now;

        code[AT_BASE] = phase % 2 ? 0x0e : 0x0f;
        for (const double end = cpu_seconds() + seconds; cpu_seconds() < end;)
            ((generated *)code)(arrays[0], arrays[1], 200000, 0, BYTES - 1);
        clock_gettime(CLOCK_MONOTONIC_RAW, &now);
        printf("%ld%09ld %" PRIuPTR "\n", now.tv_sec, now.tv_nsec, (uintptr_t)arrays[phase % 2]);
    }
    usleep(300000);
    return 0;
}
