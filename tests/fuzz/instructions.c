/*
 * tests/fuzz/instructions.c - the instruction decoder, and the search for a sample's address.
 *
 * The input is an ELF file, or else registers followed by code. Its start serves as the stack.
 */
#include <elf.h>
#include <fcntl.h>

#include "record/x86/attribute.h"
#include "record/x86/instruction.h"
#include "tests/fuzz/fuzz.h"

enum {
    PLACES = 24,
    LOAD_ADDRESS = 0x400000
};

static bool read_anything(void *context G_GNUC_UNUSED, uint64_t address, unsigned bytes,
                          uint64_t *value)
{
    g_assert(bytes >= 1 && bytes <= sizeof(*value));
    *value = address >> (64 - 8 * bytes);
    return address % 3;
}

static struct code *code_of(const uint8_t *data, size_t size)
{
    const size_t registers = NR_TIMER_REGISTERS * sizeof(uint64_t);

    if (memcmp(data, ELFMAG, SELFMAG) != 0)
        return code_from_memory(data + registers, size - registers);

    const int fd = open(file_with(data, size), O_RDONLY | O_CLOEXEC);
    struct code *code = code_from_file(fd);

    close(fd);
    return code;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct live_memory live = { read_anything, read_anything, NULL };
    struct thread_state thread = { { 0 }, data, MIN(size, TIMER_STACK_BYTES), &live };

    if (size <= sizeof(thread.registers))
        return 0;
    memcpy(thread.registers, data, sizeof(thread.registers));

    struct code *code = code_of(data, size);
    const size_t span = size - sizeof(thread.registers);

    for (size_t offset = 0; code && offset < span; offset += span / PLACES + 1) {
        const uint8_t *bytes = data + sizeof(thread.registers) + offset;
        struct instruction instruction;
        struct data_access access;

        if (instruction_decode(bytes, span - offset, offset, &instruction))
            g_assert(instruction.length == instruction_length(bytes, span - offset));
        if (attribute_sample(code, offset, LOAD_ADDRESS + offset, &thread, &access))
            g_assert(access.operation != OPERATION_UNKNOWN);
        attribute_block(code, offset, LOAD_ADDRESS + offset, &thread, offset, &access);
    }
    code_free(code);
    return 0;
}
