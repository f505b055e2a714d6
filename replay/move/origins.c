#include "replay/move/origins.h"

#include "common/events/observation.h"
#include "common/numa/id_list.h"

void origins_note(struct origins *origins, uint32_t space, uint64_t address, int32_t node)
{
    if (!origins->nodes)
        origins->nodes = id_list_new();
    if (page_index_intern(&origins->pages, space, address / BASE_PAGE_SIZE) == origins->nodes->len)
        g_array_append_val(origins->nodes, node);
}

void origins_release(struct origins *origins)
{
    page_index_release(&origins->pages);
    g_clear_pointer(&origins->nodes, g_array_unref);
}
