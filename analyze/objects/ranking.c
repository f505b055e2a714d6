#include "analyze/objects/ranking.h"

#include "common/base/hash.h"
#include "common/base/json.h"
#include "common/base/text.h"

enum {
    NR_LISTED = 50
};

static guint hash_key(const void *data)
{
    const struct object_key *key = data;

    return g_direct_hash(key->name) ^ g_direct_hash(key->file) ^ g_direct_hash(key->which) * 31 ^
           key->line * GOLDEN_32;
}

static gboolean same_key(const void *a, const void *b)
{
    const struct object_key *x = a, *y = b;

    return x->name == y->name && x->file == y->file && x->line == y->line && x->which == y->which;
}

static void object_free(void *data)
{
    struct object *object = data;

    distinct_release(&object->pages);
    g_free(object);
}

GHashTable *ranking_new(void)
{
    return g_hash_table_new_full(hash_key, same_key, NULL, object_free);
}

struct object *ranking_get(GHashTable *ranking, struct object_key key)
{
    struct object *object = g_hash_table_lookup(ranking, &key);

    if (!object) {
        object = g_new(struct object, 1);
        *object = (struct object){ .key = key, .number = g_hash_table_size(ranking) };
        g_hash_table_insert(ranking, &object->key, object);
    }
    return object;
}

void ranking_forget_peaks(GHashTable *ranking)
{
    g_autoptr(GList) objects = g_hash_table_get_values(ranking);

    for (const GList *it = objects; it; it = it->next) {
        struct object *object = it->data;

        object->bytes = object->live_bytes;
    }
}

void ranking_size_by_pages(GHashTable *ranking, uint64_t page_size)
{
    g_autoptr(GList) objects = g_hash_table_get_values(ranking);

    for (const GList *it = objects; it; it = it->next) {
        struct object *object = it->data;

        object->bytes = distinct_count(&object->pages) * page_size;
    }
}

static double density(const struct object *object)
{
    return object->bytes ? object->tally.weight / (double)object->bytes : 0;
}

static int heaviest_first(const void *a, const void *b)
{
    const struct object *x = a, *y = b;

    if (x->tally.weight != y->tally.weight)
        return x->tally.weight > y->tally.weight ? -1 : 1;
    return (x->number > y->number) - (x->number < y->number);
}

static int densest_first(const void *a, const void *b)
{
    if (density(a) != density(b))
        return density(a) > density(b) ? -1 : 1;
    return heaviest_first(a, b);
}

static json_t *object_json(const struct object *object, double total_weight)
{
    const double share = object->tally.weight / total_weight;

    /* clang-format off */
    return object_of(
        "name", text_json(object->key.name),
        "file", text_json(object->key.file),
        "line", count_if(object->key.line, object->key.line),
        "share", real(share),
        "samples", count(object->tally.count),
        "bytes", count_if(object->bytes, object->bytes),
        "share_per_byte", real(object->bytes ? share / (double)object->bytes : NAN),
        NULL);
    /* clang-format on */
}

json_t *ranking_json(GHashTable *ranking, double total_weight)
{
    g_autoptr(GList) objects = g_list_sort(g_hash_table_get_values(ranking), densest_first);
    g_autoptr(GHashTable) densest = g_hash_table_new(NULL, NULL);
    json_t *list = json_array();

    for (const GList *it = objects; it && g_hash_table_size(densest) < NR_LISTED; it = it->next)
        if (density(it->data) > 0)
            g_hash_table_add(densest, it->data);
    objects = g_list_sort(objects, heaviest_first);
    for (const GList *it = objects; it; it = it->next) {
        const struct object *object = it->data;

        if (object->tally.count &&
            (json_array_size(list) < NR_LISTED || g_hash_table_contains(densest, object)))
            json_array_append_new(list, object_json(object, total_weight));
    }
    return list;
}
