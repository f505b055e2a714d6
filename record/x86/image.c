#include "record/x86/image.h"

#include <dwarf.h>
#include <elf.h>
#include <errno.h>
#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct segment {
    uint64_t offset;
    uint64_t size;
    uint8_t *bytes;
};

struct function {
    uint64_t offset;
    uint64_t size;
};

struct code_image {
    GArray *segments;  /* struct segment */
    GArray *functions; /* struct function, by offset */
};

struct elf_file {
    int fd;
    uint64_t size;
    const Elf64_Phdr *headers;
    size_t nr_headers;
};

/* .eh_frame_hdr in the encodings that linkers write. Addresses are relative to its start. */
struct unwind_index {
    uint8_t version;
    uint8_t frames_encoding;
    uint8_t count_encoding;
    uint8_t table_encoding;
    int32_t frames; /* relative to this field instead */
    uint32_t count;
    struct {
        int32_t function;
        int32_t frame;
    } table[];
};

/* How a frame description in .eh_frame begins when its addresses have four bytes. */
struct unwind_frame {
    uint32_t length;
    uint32_t common_entry;
    int32_t function; /* absolute, or relative to this field */
    uint32_t function_size;
};

/* Returns a copy to be freed, or NULL. Reads, because a mapping faults once its file shrinks. */
static void *read_part(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    if (offset > file->size || size > file->size - offset)
        return NULL;

    g_autofree uint8_t *bytes = g_try_malloc(size);

    for (uint64_t done = 0; bytes && done < size;) {
        const ssize_t got = pread(file->fd, bytes + done, size - done, (off_t)(offset + done));

        if (got > 0)
            done += (uint64_t)got;
        else if (got == 0 || errno != EINTR)
            return NULL;
    }
    return g_steal_pointer(&bytes);
}

static const Elf64_Phdr *find_loaded(const struct elf_file *file, uint64_t address)
{
    for (size_t i = 0; i < file->nr_headers; i++) {
        const Elf64_Phdr *header = &file->headers[i];

        if (header->p_type == PT_LOAD && address - header->p_vaddr < header->p_filesz)
            return header;
    }
    return NULL;
}

/* Returns 0 unless the frame names the same function as the index did, which vouches for both. */
static uint64_t function_size(const uint8_t *bytes, uint64_t frame_address, uint64_t function)
{
    struct unwind_frame frame;

    memcpy(&frame, bytes, sizeof(frame));

    const uint64_t field = frame_address + offsetof(struct unwind_frame, function);
    const uint64_t named = (uint64_t)frame.function;

    return field + named == function || named == function ? frame.function_size : 0;
}

static int compare_functions(const void *left, const void *right)
{
    const struct function *a = left;
    const struct function *b = right;

    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* Leaves out whatever is damaged or unusual: code without a function is still usable. */
static void read_functions(const struct elf_file *file, const Elf64_Phdr *header, GArray *functions)
{
    g_autofree struct unwind_index *index = read_part(file, header->p_offset, header->p_filesz);

    if (!index || header->p_filesz < sizeof(*index) || index->version != 1 ||
        index->frames_encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4) ||
        index->count_encoding != DW_EH_PE_udata4 ||
        index->table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) ||
        index->count > (header->p_filesz - sizeof(*index)) / sizeof(index->table[0]))
        return;

    const uint64_t first_frame =
        header->p_vaddr + offsetof(struct unwind_index, frames) + (uint64_t)index->frames;
    const Elf64_Phdr *holder = find_loaded(file, first_frame);

    if (!holder)
        return;

    const uint64_t skipped = first_frame - holder->p_vaddr;
    const uint64_t frames_size = holder->p_filesz - skipped;
    g_autofree uint8_t *frames = read_part(file, holder->p_offset + skipped, frames_size);

    if (!frames || frames_size < sizeof(struct unwind_frame))
        return;

    for (uint32_t i = 0; i < index->count; i++) {
        const uint64_t address = header->p_vaddr + (uint64_t)index->table[i].function;
        const uint64_t frame = header->p_vaddr + (uint64_t)index->table[i].frame;
        const Elf64_Phdr *text = find_loaded(file, address);

        if (!text || frame - first_frame > frames_size - sizeof(struct unwind_frame))
            continue;

        const struct function function = {
            .offset = address - text->p_vaddr + text->p_offset,
            .size = function_size(frames + (frame - first_frame), frame, address),
        };

        if (function.size)
            g_array_append_val(functions, function);
    }
    g_array_sort(functions, compare_functions);
}

static bool read_segments(const struct elf_file *file, GArray *segments)
{
    uint64_t budget = file->size; /* so that overlapping segments cannot multiply the copy */

    for (size_t i = 0; i < file->nr_headers; i++) {
        const Elf64_Phdr *header = &file->headers[i];

        if (header->p_type != PT_LOAD || !(header->p_flags & PF_X) || !header->p_filesz)
            continue;
        if (header->p_filesz > budget)
            return false;
        budget -= header->p_filesz;

        const struct segment segment = {
            .offset = header->p_offset,
            .size = header->p_filesz,
            .bytes = read_part(file, header->p_offset, header->p_filesz),
        };

        if (!segment.bytes)
            return false;
        g_array_append_val(segments, segment);
    }
    return true;
}

static bool is_x86_64_program(const Elf64_Ehdr *header)
{
    return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB &&
           header->e_machine == EM_X86_64 &&
           (header->e_type == ET_EXEC || header->e_type == ET_DYN) &&
           header->e_phentsize == sizeof(Elf64_Phdr);
}

static void clear_segment(void *segment)
{
    g_free(((struct segment *)segment)->bytes);
}

static struct code_image *new_image(void)
{
    struct code_image *image = g_new(struct code_image, 1);

    image->segments = g_array_new(FALSE, FALSE, sizeof(struct segment));
    image->functions = g_array_new(FALSE, FALSE, sizeof(struct function));
    g_array_set_clear_func(image->segments, clear_segment);
    return image;
}

struct code_image *code_image_from_file(int fd)
{
    struct stat status;

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;

    struct elf_file file = { .fd = fd, .size = (uint64_t)status.st_size };
    g_autofree Elf64_Ehdr *header = read_part(&file, 0, sizeof(Elf64_Ehdr));

    if (!header || !is_x86_64_program(header))
        return NULL;

    g_autofree Elf64_Phdr *headers =
        read_part(&file, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));

    if (!headers)
        return NULL;
    file.headers = headers;
    file.nr_headers = header->e_phnum;

    struct code_image *image = new_image();

    if (!read_segments(&file, image->segments)) {
        code_image_free(image);
        return NULL;
    }
    for (size_t i = 0; i < file.nr_headers; i++) {
        if (headers[i].p_type == PT_GNU_EH_FRAME) {
            read_functions(&file, &headers[i], image->functions);
            break;
        }
    }
    return image;
}

struct code_image *code_image_from_memory(const uint8_t *bytes, size_t size)
{
    struct code_image *image = new_image();
    const struct segment segment = { .size = size, .bytes = g_memdup2(bytes, size) };

    g_array_append_val(image->segments, segment);
    return image;
}

void code_image_free(struct code_image *image)
{
    g_array_unref(image->segments);
    g_array_unref(image->functions);
    g_free(image);
}

bool code_image_segment(const struct code_image *image, uint64_t offset, struct code_span *segment)
{
    for (guint i = 0; i < image->segments->len; i++) {
        const struct segment *each = &g_array_index(image->segments, struct segment, i);

        if (offset - each->offset < each->size) {
            *segment = (struct code_span){ each->offset, each->offset + each->size, each->bytes };
            return true;
        }
    }
    return false;
}

static int locate_in_function(const void *key, const void *element)
{
    const uint64_t offset = *(const uint64_t *)key;
    const struct function *function = element;

    return offset < function->offset ? -1 : offset - function->offset >= function->size;
}

bool code_image_function(const struct code_image *image, uint64_t offset,
                         struct code_span *function)
{
    struct code_span segment;

    if (!image->functions->len || !code_image_segment(image, offset, &segment))
        return false;

    const struct function *found = bsearch(&offset, image->functions->data, image->functions->len,
                                           sizeof(*found), locate_in_function);

    if (!found || found->offset < segment.start || found->size > segment.end - found->offset)
        return false;
    *function = code_span_part(&segment, found->offset, found->offset + found->size);
    return true;
}
