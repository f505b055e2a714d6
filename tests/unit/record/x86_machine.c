/* The emulator against the processor, on random instructions that use only AX, CX, DX and BX. */
#include "tests/unit/unit.h"

#include <string.h>
#include <sys/mman.h>

#include "record/x86/machine.h"

enum {
    NR_USED = 4,
    STATUS_FLAGS = FLAG_CARRY | FLAG_PARITY | FLAG_ZERO | FLAG_SIGN | FLAG_OVERFLOW,
    NR_INSTRUCTIONS = 20000,
    SLOT_BYTES = 16
};

struct state {
    uint64_t gpr[NR_USED];
    uint64_t flags;
};

static uint32_t below(GRand *random, uint32_t limit)
{
    return g_rand_int(random) % limit;
}

/* Favours the values at which flags change. */
static uint64_t random_value(GRand *random)
{
    if (g_rand_boolean(random))
        return (UINT64_C(1) << (8 * below(random, 8) + 7 * below(random, 2))) - below(random, 3);
    return (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
}

static bool is_safe_to_run(const struct instruction *instruction)
{
    return instruction->effect != EFFECT_UNKNOWN && instruction->effect != EFFECT_PADDING &&
           (instruction->gprs_read | instruction->gprs_written) < GPR_BIT(NR_USED) &&
           instruction->address.base != GPR_IP;
}

/* Writes an instruction without a memory access, and a return. */
static void generate(GRand *random, uint8_t *slot, struct instruction *instruction)
{
    static const uint8_t prefixes[] = { 0x66, 0x67, 0x48, 0x48 };
    static const uint16_t opcodes[] = {
        0x00, 0x01, 0x09, 0x21, 0x28,  0x29,  0x31,  0x32,  0x39,  0x63,  0x69,  0x6b,  0x80, 0x81,
        0x83, 0x84, 0x85, 0x88, 0x89,  0x8d,  0x98,  0xb4,  0xb9,  0xc0,  0xc1,  0xd1,  0xd2, 0xd3,
        0xf6, 0xf7, 0xfe, 0xff, 0xf40, 0xf90, 0xfaf, 0xfb6, 0xfb7, 0xfbe, 0xfbf, 0xfc9,
    };

    do {
        uint32_t opcode = opcodes[below(random, G_N_ELEMENTS(opcodes))];
        size_t at = 0;

        for (size_t i = 0; i < SLOT_BYTES; i++)
            slot[i] = (uint8_t)g_rand_int(random);
        if (below(random, 3))
            slot[at++] = prefixes[below(random, sizeof(prefixes))];
        if (opcode == 0xf40 || opcode == 0xf90)
            opcode += below(random, 16);
        if (opcode > 0xff)
            slot[at++] = 0x0f;
        slot[at++] = (uint8_t)opcode;
        if (opcode != 0x8d)
            slot[at] |= 0xc0; /* registers, not memory */
    } while (!instruction_decode(slot, SLOT_BYTES - 1, 0, instruction) ||
             !is_safe_to_run(instruction));
    slot[instruction->length] = 0xc3;
}

static struct state run(const uint8_t *slot, struct state state)
{
    /* The stack pointer steps over the red zone. */
    __asm__ volatile("lea -128(%%rsp), %%rsp; push %4; popfq; call *%5; pushfq; pop %4;"
                     "lea 128(%%rsp), %%rsp"
                     : "+a"(state.gpr[GPR_AX]), "+c"(state.gpr[GPR_CX]), "+d"(state.gpr[GPR_DX]),
                       "+b"(state.gpr[GPR_BX]), "+S"(state.flags)
                     : "D"(slot)
                     : "cc", "memory");
    return state;
}

/* With `random`, leaves parts of some registers unknown. */
static struct machine machine_of(const struct state *state, GRand *random)
{
    static const uint64_t masks[] = { 0, 0xff, 0xff00, UINT32_MAX, ~UINT64_C(0xff), UINT64_MAX };
    struct machine machine = { .flags = { state->flags & STATUS_FLAGS, STATUS_FLAGS } };

    for (size_t gpr = 0; gpr < NR_USED; gpr++) {
        const uint64_t known = random ? masks[below(random, G_N_ELEMENTS(masks))] : UINT64_MAX;

        machine.gpr[gpr] = (struct partial){ state->gpr[gpr] & known, known };
    }
    return machine;
}

static void check(const uint8_t *slot, const struct instruction *instruction, GRand *random)
{
    struct state before = { .flags = g_rand_int(random) & STATUS_FLAGS };

    for (size_t gpr = 0; gpr < NR_USED; gpr++)
        before.gpr[gpr] = random_value(random);

    const struct state after = run(slot, before);
    const struct machine true_before = machine_of(&before, NULL);
    const struct machine true_after = machine_of(&after, NULL);
    struct machine forward[] = { true_before, machine_of(&before, random) };
    struct machine backward[] = { true_after, machine_of(&after, random) };

    for (size_t i = 0; i < 2; i++) {
        machine_step(&forward[i], instruction);
        machine_undo(&backward[i], instruction);
    }
    assert_memory_equal(forward[0].gpr, true_after.gpr, sizeof(true_after.gpr));
    for (size_t i = 0; i < 2; i++) {
        if (!machine_merge(&forward[i], &true_after) || !machine_merge(&backward[i], &true_before))
            fail_msg("wrong about %02x %02x %02x %02x", slot[0], slot[1], slot[2], slot[3]);
    }
}

TEST(agrees_with_the_processor_in_both_directions)
{
    const size_t size = NR_INSTRUCTIONS * SLOT_BYTES;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree struct instruction *instructions = g_new(struct instruction, NR_INSTRUCTIONS);
    uint8_t *slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    assert_ptr_not_equal(slots, MAP_FAILED);
    for (size_t i = 0; i < NR_INSTRUCTIONS; i++)
        generate(random, slots + i * SLOT_BYTES, &instructions[i]);
    assert_int_equal(mprotect(slots, size, PROT_READ | PROT_EXEC), 0);
    for (size_t i = 0; i < NR_INSTRUCTIONS * 8; i++)
        check(slots + i / 8 * SLOT_BYTES, &instructions[i / 8], random);
    munmap(slots, size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_processor_in_both_directions),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
