#include "record/names/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

static bool is_same_build(Dwfl_Module *module, int fd)
{
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const unsigned char *wanted;
    const void *found;
    GElf_Addr address;
    const int length = dwfl_module_build_id(module, &wanted, &address);
    const bool is_same = elf && length > 0 && dwelf_elf_gnu_build_id(elf, &found) == length &&
                         memcmp(wanted, found, (size_t)length) == 0;

    elf_end(elf);
    return is_same;
}

/* By build id under /usr/lib/debug; then by .gnu_debuglink, in the places where gdb looks. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *file, const char *link, GElf_Word crc, char **found)
{
    static const char *const places[][2] = { { "", "" },
                                             { "", ".debug" },
                                             { "/usr/lib/debug", "" } };
    int fd = dwfl_build_id_find_debuginfo(module, data, name, base, file, link, crc, found);
    g_autofree char *folder = g_path_get_dirname(name);

    for (size_t i = 0; fd < 0 && link && i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_build_filename(places[i][0], folder, places[i][1], link, NULL);

        if (g_str_equal(path, name) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            continue;
        fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (fd >= 0 && is_same_build(module, fd)) {
            *found = strdup(path);
        } else if (fd >= 0) {
            close(fd);
            fd = -1;
        }
    }
    return fd;
}

const Dwfl_Callbacks local_debug_files = {
    .find_debuginfo = find_debug_file,
    .section_address = dwfl_offline_section_address,
};
