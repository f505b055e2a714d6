#include "analyze/objects/holdings.h"

#include "common/base/compare.h"

struct block {
    uint64_t start, end;
    struct object *site;
    bool is_inherited;
};

static void block_free(void *data)
{
    struct block *block = data;

    if (!block->is_inherited)
        block->site->live_bytes -= block->end - block->start;
    g_free(block);
}

static void insert(GTree *blocks, struct block block)
{
    if (block.start >= block.end)
        return;
    g_tree_insert(blocks, GSIZE_TO_POINTER(block.start), g_memdup2(&block, sizeof(block)));
    if (!block.is_inherited) {
        block.site->live_bytes += block.end - block.start;
        block.site->bytes = MAX(block.site->bytes, block.site->live_bytes);
    }
}

GHashTable *holdings_new(void)
{
    return g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_tree_unref);
}

static GTree *blocks_of(GHashTable *holdings, uint32_t pid)
{
    GTree *blocks = g_hash_table_lookup(holdings, GUINT_TO_POINTER(pid));

    if (!blocks) {
        blocks = g_tree_new_full(compare_direct, NULL, NULL, block_free);
        g_hash_table_insert(holdings, GUINT_TO_POINTER(pid), blocks);
    }
    return blocks;
}

/* Returns the highest block that overlaps the addresses, or NULL. */
static const struct block *overlapping(GTree *blocks, uint64_t start, uint64_t end)
{
    GTreeNode *above = g_tree_lower_bound(blocks, GSIZE_TO_POINTER(end));
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(blocks);
    const struct block *block = node ? g_tree_node_value(node) : NULL;

    return block && block->end > start ? block : NULL;
}

static void cut(GTree *blocks, uint64_t start, uint64_t end)
{
    for (const struct block *found; start < end && (found = overlapping(blocks, start, end));) {
        const struct block old = *found;

        g_tree_remove(blocks, GSIZE_TO_POINTER(old.start));
        insert(blocks, (struct block){ old.start, start, old.site, old.is_inherited });
        insert(blocks, (struct block){ end, old.end, old.site, old.is_inherited });
    }
}

void holdings_allocate(GHashTable *holdings, uint32_t pid, const struct allocation *allocation,
                       struct object *site)
{
    const struct block block = { allocation->address, allocation->address + allocation->size, site,
                                 false };
    GTree *blocks = blocks_of(holdings, pid);

    cut(blocks, block.start, block.end);
    if (site)
        insert(blocks, block);
}

void holdings_free(GHashTable *holdings, uint32_t pid, const struct allocation *allocation)
{
    const uint64_t end = allocation->address + allocation->size;
    GTree *blocks = blocks_of(holdings, pid);

    /* munmap takes whole pages. */
    if (allocation->size)
        cut(blocks, allocation->address,
            (end + BASE_PAGE_SIZE - 1) / BASE_PAGE_SIZE * BASE_PAGE_SIZE);
    else
        g_tree_remove(blocks, GSIZE_TO_POINTER(allocation->address));
}

void holdings_fork(GHashTable *holdings, uint32_t parent, uint32_t child)
{
    holdings_end(holdings, child);
    for (GTreeNode *node = g_tree_node_first(blocks_of(holdings, parent)); node;
         node = g_tree_node_next(node)) {
        const struct block *block = g_tree_node_value(node);

        insert(blocks_of(holdings, child),
               (struct block){ block->start, block->end, block->site, true });
    }
}

void holdings_end(GHashTable *holdings, uint32_t pid)
{
    g_hash_table_remove(holdings, GUINT_TO_POINTER(pid));
}

struct object *holdings_find(GHashTable *holdings, uint32_t pid, uint64_t address)
{
    GTree *blocks = g_hash_table_lookup(holdings, GUINT_TO_POINTER(pid));
    const struct block *block = blocks ? overlapping(blocks, address, address + 1) : NULL;

    return block ? block->site : NULL;
}
