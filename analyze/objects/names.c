#include "analyze/objects/names.h"

#include "common/base/compare.h"

static const char *const list_keys[NR_NAME_LISTS] = { "functions", "variables", "lines", "calls",
                                                      "library_calls" };

struct file_names {
    const char *file; /* interned */
    uint64_t inode;
    bool is_rewritten;
    GTree *lists[NR_NAME_LISTS]; /* struct name, by offset */
};

struct names {
    GHashTable *files; /* struct file_names, by file and inode */
};

static guint hash_file(const void *key)
{
    return g_direct_hash(((const struct file_names *)key)->file);
}

static gboolean same_file(const void *a, const void *b)
{
    const struct file_names *x = a, *y = b;

    return x->file == y->file && x->inode == y->inode;
}

static void file_free(void *data)
{
    struct file_names *file = data;

    for (size_t i = 0; i < NR_NAME_LISTS; i++)
        g_tree_unref(file->lists[i]);
    g_free(file);
}

struct names *names_new(void)
{
    struct names *names = g_new(struct names, 1);

    names->files = g_hash_table_new_full(hash_file, same_file, file_free, NULL);
    return names;
}

void names_free(struct names *names)
{
    g_hash_table_unref(names->files);
    g_free(names);
}

static void add_entry(struct file_names *file, size_t list, json_t *entry)
{
    json_int_t offset, size = 1, line = 0;
    const char *symbol = NULL;
    json_t *source = NULL;
    int err;

    if (list == NAMES_OF_FUNCTIONS || list == NAMES_OF_VARIABLES)
        err = json_unpack(entry, "[IIsoI]", &offset, &size, &symbol, &source, &line);
    else if (list == NAMES_OF_LIBRARY_CALLS)
        err = json_unpack(entry, "I", &offset);
    else
        err = json_unpack(entry, "[IoI]", &offset, &source, &line);
    if (err || offset < 0 || size <= 0 || line < 0 || line > UINT32_MAX)
        return;

    const struct name name = { (uint64_t)offset, (uint64_t)size, g_intern_string(symbol),
                               g_intern_string(json_string_value(source)), (uint32_t)line };

    g_tree_insert(file->lists[list], GSIZE_TO_POINTER(name.offset), g_memdup2(&name, sizeof(name)));
}

void names_add(struct names *names, json_t *values)
{
    const struct file_names key = {
        .file = g_intern_string(json_string_value(json_object_get(values, "file"))),
        .inode = (uint64_t)json_integer_value(json_object_get(values, "inode")),
    };
    struct file_names *file = g_hash_table_lookup(names->files, &key);

    if (!file) {
        file = g_memdup2(&key, sizeof(key));
        for (size_t list = 0; list < NR_NAME_LISTS; list++)
            file->lists[list] = g_tree_new_full(compare_direct, NULL, NULL, g_free);
        g_hash_table_add(names->files, file);
    }
    file->is_rewritten |= json_is_true(json_object_get(values, "rewritten"));
    for (size_t list = 0; list < NR_NAME_LISTS; list++) {
        json_t *entry;
        size_t i;

        json_array_foreach (json_object_get(values, list_keys[list]), i, entry)
            add_entry(file, list, entry);
    }
}

const struct name *names_find(const struct names *names, enum name_list list,
                              const struct position *position)
{
    const struct file_names key = { .file = position->file, .inode = position->inode };
    const struct file_names *file = g_hash_table_lookup(names->files, &key);

    if (!file || file->is_rewritten)
        return NULL;

    GTreeNode *above = g_tree_upper_bound(file->lists[list], GSIZE_TO_POINTER(position->offset));
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(file->lists[list]);
    const struct name *name = node ? g_tree_node_value(node) : NULL;

    return name && position->offset - name->offset < name->size ? name : NULL;
}
