/* Adaptive sampling: whenever the set is full, it keeps only half of the hash values. */
#include "analyze/objects/distinct.h"

#include "common/base/hash.h"

static uint64_t hash_of(uint32_t space, uint64_t page)
{
    uint64_t hash = page + (space + UINT64_C(1)) * GOLDEN_64;

    hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 31;
}

static gboolean is_dropped(void *hash, void *value G_GNUC_UNUSED, void *context)
{
    const struct distinct *distinct = context;

    return (uintptr_t)hash > UINT64_MAX >> distinct->halvings;
}

void distinct_add(struct distinct *distinct, uint32_t space, uint64_t page)
{
    void *hash = GSIZE_TO_POINTER(hash_of(space, page));

    if (is_dropped(hash, NULL, distinct))
        return;
    if (!distinct->hashes)
        distinct->hashes = g_hash_table_new(NULL, NULL);
    g_hash_table_add(distinct->hashes, hash);
    while (g_hash_table_size(distinct->hashes) > MOST_EXACT_PAGES) {
        distinct->halvings++;
        g_hash_table_foreach_remove(distinct->hashes, is_dropped, distinct);
    }
}

uint64_t distinct_count(const struct distinct *distinct)
{
    return distinct->hashes ? (uint64_t)g_hash_table_size(distinct->hashes) << distinct->halvings
                            : 0;
}

void distinct_release(struct distinct *distinct)
{
    g_clear_pointer(&distinct->hashes, g_hash_table_unref);
}
