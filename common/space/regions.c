#include "common/space/regions.h"

const char *const region_kind_names[NR_REGION_KINDS] = {
    "anon", "heap", "stack", "file", "absolute",
};

static int compare_addresses(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static guint hash_shape(const void *key)
{
    const struct region *region = key;

    return g_direct_hash(region->identity.file) ^ (guint)(region->identity.size >> BASE_PAGE_SHIFT);
}

static gboolean same_shape(const void *a, const void *b)
{
    const struct region *x = a, *y = b;

    return x->identity.file == y->identity.file && x->identity.size == y->identity.size;
}

static guint hash_series(const void *key)
{
    return hash_shape(key) + ((const struct region *)key)->identity.thread * 0x9e3779b1U;
}

static gboolean same_series(const void *a, const void *b)
{
    const struct region *x = a, *y = b;

    return same_shape(a, b) && x->identity.thread == y->identity.thread;
}

static guint hash_site(const void *key)
{
    return hash_series(key) ^ g_direct_hash(((const struct region *)key)->site.name);
}

static gboolean same_site(const void *a, const void *b)
{
    const struct region *x = a, *y = b;

    return same_series(a, b) && x->site.name == y->site.name;
}

static guint hash_place(const void *key)
{
    return (guint)(((const struct region *)key)->base >> BASE_PAGE_SHIFT);
}

static gboolean same_place(const void *a, const void *b)
{
    return same_shape(a, b) && ((const struct region *)a)->base == ((const struct region *)b)->base;
}

void regions_init(struct regions *regions)
{
    *regions = (struct regions){
        .all = g_ptr_array_new_with_free_func(g_free),
        .extents = g_tree_new_full(compare_addresses, NULL, NULL, g_free),
        .by_place = g_hash_table_new(hash_place, same_place),
        .newest = g_hash_table_new(hash_series, same_series),
        .by_site = g_hash_table_new(hash_site, same_site),
        .newborn = g_hash_table_new(NULL, NULL),
        .vanished = g_ptr_array_new(),
    };
}

void regions_release(struct regions *regions)
{
    g_tree_unref(regions->extents);
    g_hash_table_unref(regions->by_place);
    g_hash_table_unref(regions->newest);
    g_hash_table_unref(regions->by_site);
    g_hash_table_unref(regions->newborn);
    g_ptr_array_unref(regions->vanished);
    g_ptr_array_unref(regions->all);
}

static struct region *add_region(struct regions *regions, const struct region *model, uint64_t time)
{
    struct region *region = g_memdup2(model, sizeof(*model));

    region->index = regions->all->len;
    region->born = region->died = time;
    region->live_bytes = 0;
    g_ptr_array_add(regions->all, region);
    if (region->origin == region->index) {
        g_hash_table_add(regions->by_place, region);
        g_hash_table_add(regions->newest, region);
        if (region->site.name)
            g_hash_table_add(regions->by_site, region);
    } else if (g_hash_table_lookup(regions->by_place, regions->all->pdata[region->origin]) ==
               regions->all->pdata[region->origin]) {
        /* It lives on elsewhere, so what comes to its old place is another. */
        g_hash_table_remove(regions->by_place, regions->all->pdata[region->origin]);
    }
    return region;
}

/* Returns the part of `mapping` from `start` to `end`. */
static struct mapping slice(const struct mapping *mapping, uint64_t start, uint64_t end)
{
    struct mapping part = *mapping;

    part.offset = mapping_has_file(mapping) ? mapping->offset + (start - mapping->start) : 0;
    part.start = start;
    part.end = end;
    return part;
}

static void insert_extent(struct regions *regions, struct mapping mapping, struct region *region)
{
    const struct extent extent = { mapping, region };

    g_tree_insert(regions->extents, GSIZE_TO_POINTER(mapping.start),
                  g_memdup2(&extent, sizeof(extent)));
    region->live_bytes += mapping.end - mapping.start;
    region->low = MIN(region->low, mapping.start);
    region->high = MAX(region->high, mapping.end);
}

/* Returns the lowest extent that ends above `address`, or NULL. */
static struct extent *extent_from(const struct regions *regions, uint64_t address)
{
    GTreeNode *above = g_tree_upper_bound(regions->extents, GSIZE_TO_POINTER(address));
    GTreeNode *below = above ? g_tree_node_previous(above) : g_tree_node_last(regions->extents);
    struct extent *extent = below ? g_tree_node_value(below) : NULL;

    if (extent && extent->mapping.end > address)
        return extent;
    return above ? g_tree_node_value(above) : NULL;
}

const struct extent *regions_find(const struct regions *regions, uint64_t address)
{
    const struct extent *extent = extent_from(regions, address);

    return extent && extent->mapping.start <= address ? extent : NULL;
}

static void unmap(struct regions *regions, uint64_t start, uint64_t end, uint64_t time)
{
    const struct extent *found;

    while (start < end && (found = extent_from(regions, start)) && found->mapping.start < end) {
        const struct extent old = *found;

        g_tree_remove(regions->extents, GSIZE_TO_POINTER(old.mapping.start));
        old.region->live_bytes -= old.mapping.end - old.mapping.start;
        old.region->died = time;
        if (old.mapping.start < start)
            insert_extent(regions, slice(&old.mapping, old.mapping.start, start), old.region);
        if (old.mapping.end > end)
            insert_extent(regions, slice(&old.mapping, end, old.mapping.end), old.region);
        if (!old.region->live_bytes && old.region->identity.kind == REGION_ANON)
            g_ptr_array_add(regions->vanished, old.region);
    }
}

static enum region_kind kind_of(const struct mapping *mapping)
{
    if (mapping_has_file(mapping))
        return REGION_FILE;
    if (strcmp(mapping->name, "[heap]") == 0)
        return REGION_HEAP;
    return strcmp(mapping->name, "[stack]") == 0 ? REGION_STACK : REGION_ANON;
}

static const char *file_of(const struct mapping *mapping)
{
    return mapping_has_file(mapping) ? mapping->name : g_intern_static_string("");
}

/* The state of one mapping's application. */
struct change {
    struct regions *regions;
    const struct mapping *mapping;
    uint32_t thread;
    uint64_t time;
    bool is_scanned;
};

/* mremap moves a mapping only to grow it. Takes the largest that fits, unless two are equal. */
static const struct region *take_remapped(struct regions *regions, uint64_t size)
{
    struct region *best = NULL;
    uint64_t best_size = 0;

    for (guint i = 0; i < regions->vanished->len; i++) {
        struct region *region = regions->vanished->pdata[i];
        const uint64_t reach = region->high - region->low;

        if (region->live_bytes || region == best || reach >= size || reach < best_size)
            continue;
        best = reach > best_size ? region : NULL;
        best_size = reach;
    }
    while (best && g_ptr_array_remove_fast(regions->vanished, best)) {
    }
    return best;
}

/*
 * Returns the region for the unknown addresses from `start` to `end`, given the regions of the
 * same mapping that lie directly below and above them.
 */
static struct region *region_for_gap(const struct change *change, uint64_t start, uint64_t end,
                                     struct region *below, struct region *above)
{
    const enum region_kind kind = kind_of(change->mapping);
    struct region model = {
        .identity = { kind, file_of(change->mapping), end - start, 0, change->thread },
        .origin = change->regions->all->len,
        .name = change->mapping->name,
        .base = kind == REGION_STACK ? end : start,
        .low = start,
        .high = end,
    };
    struct region *earlier = g_hash_table_lookup(change->regions->by_place, &model);
    const struct region *newest = g_hash_table_lookup(change->regions->newest, &model);

    /* The same place is the same region, whether or not a scan fell between the two uses. */
    if (earlier)
        return earlier;
    /* Heaps and arenas grow upwards, while mmap adds its new mappings below the old. */
    if (below && (!above || kind != REGION_ANON))
        return below;
    if (above && kind != REGION_ANON)
        return above;

    const struct region *former = change->is_scanned && kind == REGION_ANON
                                      ? take_remapped(change->regions, end - start)
                                      : NULL;

    model.identity.order = newest ? newest->identity.order + 1 : 0;
    if (former) {
        model.identity = former->identity;
        model.origin = former->origin;
    }

    struct region *region = add_region(change->regions, &model, change->time);

    if (!change->is_scanned)
        g_hash_table_insert(change->regions->newborn, GUINT_TO_POINTER(change->thread), region);
    return region;
}

/* Gives the addresses to `region`, joined to its extent below if that is of this mapping. */
static void assign(const struct change *change, uint64_t start, uint64_t end, struct region *region)
{
    const struct extent *below =
        start > change->mapping->start ? regions_find(change->regions, start - 1) : NULL;

    if (below && below->region == region)
        start = below->mapping.start;
    unmap(change->regions, start, end, change->time);
    insert_extent(change->regions, slice(change->mapping, start, end), region);
}

static void apply(const struct change *change)
{
    const struct mapping *mapping = change->mapping;
    const char *file = file_of(mapping);
    struct region *below = NULL;

    if (!mapping->protection) {
        unmap(change->regions, mapping->start, mapping->end, change->time);
        return;
    }
    for (uint64_t at = mapping->start; at < mapping->end;) {
        struct extent *known = extent_from(change->regions, at);

        if (known && known->mapping.start >= mapping->end)
            known = NULL;

        const uint64_t start = known ? MAX(known->mapping.start, at) : mapping->end;
        const uint64_t end = known ? MIN(known->mapping.end, mapping->end) : mapping->end;

        if (known && known->region->identity.file != file) {
            unmap(change->regions, start, end, change->time);
        } else if (start > at) {
            below = region_for_gap(change, at, start, below, known ? known->region : NULL);
            assign(change, at, start, below);
            at = start;
        } else if (known) {
            if (known->region != below && known->mapping.start == at && known->mapping.end == end)
                known->mapping = slice(mapping, at, end);
            else
                assign(change, at, end, known->region);
            below = regions_find(change->regions, at)->region;
            at = end;
        }
    }
    /* The kernel names the heap only once it has grown. */
    if (below && kind_of(mapping) == REGION_HEAP)
        below->identity.kind = REGION_HEAP;
    if (below && mapping->name[0])
        below->name = mapping->name;
}

void regions_map(struct regions *regions, const struct mapping *mapping, uint32_t thread,
                 uint64_t time)
{
    const struct extent *known = regions_find(regions, mapping->start);

    /* Had the memory around it still been there, the kernel would have merged the two. */
    if (known && kind_of(mapping) == REGION_ANON && known->region->identity.kind == REGION_ANON &&
        known->mapping.protection == mapping->protection && mapping->end <= known->mapping.end &&
        mapping->end - mapping->start < known->mapping.end - known->mapping.start)
        unmap(regions, known->mapping.start, known->mapping.end, time);
    apply(&(struct change){ regions, mapping, thread, time, false });
}

void regions_allocate(struct regions *regions, const struct allocation *allocation, uint32_t thread)
{
    struct region *region = g_hash_table_lookup(regions->newborn, GUINT_TO_POINTER(thread));

    g_hash_table_remove(regions->newborn, GUINT_TO_POINTER(thread));
    if (!region || region->identity.kind != REGION_ANON || !*allocation->site)
        return;

    const uint64_t start = MAX(allocation->address, region->base);
    const uint64_t end =
        MIN(allocation->address + allocation->size, region->base + region->identity.size);

    /* A region that is mostly something else is an allocator's pool. */
    if (end < start + region->identity.size / 2)
        return;
    region->site.name = allocation->site;

    const struct region *newest = g_hash_table_lookup(regions->by_site, region);

    region->site.order = newest ? newest->site.order + 1 : 0;
    g_hash_table_add(regions->by_site, region);
}

void regions_scan(struct regions *regions, const GArray *mappings, uint64_t time)
{
    uint64_t end = 0;

    for (guint i = 0; i < mappings->len; i++) {
        const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);

        unmap(regions, end, mapping->start, time);
        end = mapping->end;
    }
    unmap(regions, end, UINT64_MAX, time);
    for (guint i = 0; i < mappings->len; i++)
        apply(&(struct change){ regions, &g_array_index(mappings, struct mapping, i), 0, time,
                                true });
    g_ptr_array_set_size(regions->vanished, 0);
}

void regions_end(struct regions *regions, uint64_t time)
{
    unmap(regions, 0, UINT64_MAX, time);
}

void regions_inherit(struct regions *regions, const struct regions *parent, uint64_t time)
{
    for (guint i = 0; i < parent->all->len; i++)
        add_region(regions, parent->all->pdata[i], time);
    for (GTreeNode *node = g_tree_node_first(parent->extents); node;
         node = g_tree_node_next(node)) {
        const struct extent *extent = g_tree_node_value(node);

        insert_extent(regions, extent->mapping, regions->all->pdata[extent->region->index]);
    }
}
