/* Function lookup, on small ELF files built here and on this program's own. */
#include "tests/unit/unit.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "record/x86/attribute.h"
#include "record/x86/image.h"

enum {
    TEXT_ADDRESS = 0x401000,
    INDEX_ADDRESS = 0x900000,
    FUNCTION_START = 2,
    SAMPLED = 4
};

struct program {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    struct unwind {
        uint8_t encodings[4];
        int32_t frames, count, function, frame;
        int32_t frame_length, common_entry, frame_function, function_size;
    } unwind;
    uint8_t text[20];
};

static const uint64_t TEXT = offsetof(struct program, text);
static const struct thread_state THREAD = { .registers[5] = 0x5000 }; /* DI */

/* Only the unwind table tells that the function starts with a load. */
static struct program new_program(void)
{
    const int32_t function = TEXT_ADDRESS + FUNCTION_START - INDEX_ADDRESS;
    const int32_t frame = offsetof(struct unwind, frame_length);
    const uint64_t unwind = offsetof(struct program, unwind);

    return (struct program){
        .header = {
            .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB },
            .e_type = ET_EXEC,
            .e_machine = EM_X86_64,
            .e_phoff = offsetof(struct program, segments),
            .e_phentsize = sizeof(Elf64_Phdr),
            .e_phnum = 3,
        },
        .segments = {
            { PT_LOAD, PF_R | PF_X, TEXT, TEXT_ADDRESS, .p_filesz = 20 },
            { PT_LOAD, PF_R, unwind, INDEX_ADDRESS, .p_filesz = sizeof(struct unwind) },
            { PT_GNU_EH_FRAME, PF_R, unwind, INDEX_ADDRESS, .p_filesz = (uint64_t)frame },
        },
        .unwind = { { 1, 0x1b, 0x03, 0x3b }, frame - 4, 1, function, frame,
                    12, 0, function - frame - 8, 18 },
        .text = {
            0x66, 0xb8,             /* with the next two bytes: mov $imm, %ax */
            0x8b, 0x07,             /* mov (%rdi), %eax */
            0xeb, 0x02,             /* jmp over the data */
            0x48, 0xb8,             /* data that reads as the start of a ten-byte instruction */
            0x8b, 0x47, 0x08,       /* mov 8(%rdi), %eax */
            0xc3,
        },
    };
}

static int file_of(const void *bytes, size_t size)
{
    const int fd = memfd_create("program", 0);

    assert_int_equal(write(fd, bytes, size), size);
    return fd;
}

/* Empties the file once it is read, which must make no difference. */
static struct code *load(const void *bytes, size_t size)
{
    const int fd = file_of(bytes, size);
    struct code *code = code_from_file(fd);

    assert_int_equal(ftruncate(fd, 0), 0);
    assert_int_equal(close(fd), 0);
    return code;
}

static uint64_t address_at(const struct program *program, uint64_t offset)
{
    struct code *code = load(program, sizeof(*program));
    struct data_access access = { 0 };

    if (code)
        attribute_sample(code, TEXT + offset, TEXT_ADDRESS + offset, &THREAD, &access);
    code_free(code);
    return access.address;
}

TEST(sweeps_from_the_start_of_the_function)
{
    struct program program = new_program();

    assert_int_equal(address_at(&program, SAMPLED), 0x5000);
    program.unwind.count = 0;
    assert_int_equal(address_at(&program, SAMPLED), 0);
}

TEST(resumes_after_data_in_a_function)
{
    const struct program program = new_program();

    assert_int_equal(address_at(&program, 11), 0x5008);
    assert_int_equal(address_at(&program, 8), 0);
}

TEST(falls_back_where_the_function_size_is_absurd)
{
    struct program program = new_program();

    program.unwind.function_size = INT32_MAX;
    assert_int_equal(address_at(&program, SAMPLED), 0);
    assert_int_equal(address_at(&program, 11), 0x5008);
}

TEST(refuses_other_files)
{
    struct program program = new_program();

    program.header.e_machine = EM_AARCH64;
    assert_null(load(&program, sizeof(program)));
    program = new_program();
    program.header.e_type = ET_REL;
    assert_null(load(&program, sizeof(program)));
    program = new_program();
    program.header.e_ident[EI_CLASS] = ELFCLASS32;
    assert_null(load(&program, sizeof(program)));
    assert_null(code_from_file(-1));
}

TEST(refuses_every_cut_file)
{
    const struct program program = new_program();

    for (size_t size = 0; size < TEXT + sizeof(program.text); size++)
        assert_null(load(&program, size));
}

TEST(damaged_headers_give_the_right_address_or_none)
{
    for (size_t bit = 0; bit < TEXT * 8; bit++) {
        struct program program = new_program();

        ((uint8_t *)&program)[bit / 8] ^= (uint8_t)(1U << bit % 8);

        const uint64_t address = address_at(&program, 11);

        assert_true(address == 0 || address == 0x5008);
    }
}

TEST(finds_a_function_of_this_program)
{
    extern const char __ehdr_start[];
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)__ehdr_start;
    const uint64_t offset = (uintptr_t)new_program - (uintptr_t)__ehdr_start;
    const Elf64_Phdr *segment = (const Elf64_Phdr *)((uintptr_t)header + header->e_phoff);
    const int fd = open("/proc/self/exe", O_RDONLY);
    struct code_image *image = code_image_from_file(fd);
    struct code_span function;

    close(fd);
    assert_non_null(image);
    while (segment->p_type != PT_LOAD)
        segment++;

    const uint64_t address = segment->p_vaddr + offset;

    while (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
        segment++;

    const uint64_t start = address - segment->p_vaddr + segment->p_offset;

    assert_true(code_image_function(image, start + 1, &function));
    assert_int_equal(function.start, start);
    assert_memory_equal(function.bytes, (const void *)new_program, function.end - function.start);
    code_image_free(image);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sweeps_from_the_start_of_the_function),
        cmocka_unit_test(resumes_after_data_in_a_function),
        cmocka_unit_test(falls_back_where_the_function_size_is_absurd),
        cmocka_unit_test(refuses_other_files),
        cmocka_unit_test(refuses_every_cut_file),
        cmocka_unit_test(damaged_headers_give_the_right_address_or_none),
        cmocka_unit_test(finds_a_function_of_this_program),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
