#include "common/space/position.h"

#include <inttypes.h>
#include <sys/mman.h>

static bool locate(const struct extent *extent, uint64_t address, struct position *position)
{
    if (!extent || extent->mapping.shared || !mapping_has_file(&extent->mapping))
        return false;
    *position = (struct position){ extent->mapping.name, extent->mapping.inode,
                                   extent->mapping.offset + (address - extent->mapping.start) };
    return true;
}

bool position_of_code(const struct regions *regions, uint64_t address, struct position *position)
{
    return locate(regions_find(regions, address), address, position);
}

bool position_of_data(const struct regions *regions, uint64_t address, struct position *position)
{
    const struct extent *extent = regions_find(regions, address);

    if (!extent || mapping_has_file(&extent->mapping))
        return locate(extent, address, position);

    const struct extent *data = regions_find(regions, extent->mapping.start - 1);

    return data && (data->mapping.protection & PROT_WRITE) && locate(data, address, position);
}

char *position_describe(const char *file, uint64_t offset)
{
    g_autofree char *name = g_path_get_basename(file);

    return g_strdup_printf("%s+0x%" PRIx64, name, offset);
}
