#include "record/scribe/anonymize.h"

void anonymize_header(json_t *header)
{
    json_object_del(header, "command");
    json_object_del(json_object_get(header, "machine"), "host");
    json_object_del(json_object_get(header, "cgroup"), "path");
    json_object_set_new(header, "anonymized", json_true());
}

/* Counts from 1. */
static guint number_of(GHashTable **numbers, const void *key)
{
    if (!*numbers)
        *numbers = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(*numbers, key))
        g_hash_table_insert(*numbers, (void *)key,
                            GUINT_TO_POINTER(g_hash_table_size(*numbers) + 1));
    return GPOINTER_TO_UINT(g_hash_table_lookup(*numbers, key));
}

/* Takes and returns an interned name. */
static const char *alias(GHashTable **numbers, const char *name, const char *prefix,
                         const char *suffix)
{
    g_autofree char *text = g_strdup_printf("%s%u%s", prefix, number_of(numbers, name), suffix);

    return g_intern_string(text);
}

/* The kernel's names, such as [heap], stay; a program chooses what follows a colon in them. */
static void anonymize_mapping(struct anonymizer *anonymizer, struct mapping *mapping)
{
    if (mapping->name[0] == '[' && strchr(mapping->name, ':'))
        mapping->name = alias(&anonymizer->labels, mapping->name, "[anon:", "]");
    else if (mapping->name[0] && mapping->name[0] != '[')
        mapping->name = alias(&anonymizer->files, mapping->name, "file-", "");
    if (mapping->inode)
        mapping->inode = number_of(&anonymizer->inodes, GSIZE_TO_POINTER(mapping->inode));
}

void anonymize_observation(struct anonymizer *anonymizer, struct observation *copy)
{
    if (copy->kind == OBSERVED_EXEC) {
        copy->program = alias(&anonymizer->programs, copy->program, "program-", "");
    } else if (copy->kind == OBSERVED_MAP) {
        anonymize_mapping(anonymizer, &copy->mapping);
    } else if (copy->kind == OBSERVED_SCAN) {
        g_clear_pointer(&anonymizer->mappings, g_array_unref);
        copy->scan.mappings = anonymizer->mappings = g_array_copy(copy->scan.mappings);
        for (guint i = 0; i < anonymizer->mappings->len; i++)
            anonymize_mapping(anonymizer, &g_array_index(anonymizer->mappings, struct mapping, i));
    }
}

bool anonymize_keeps(const struct observation *observation)
{
    return observation->kind != OBSERVED_ALLOCATE && observation->kind != OBSERVED_FREE &&
           observation->kind != OBSERVED_ALLOCATION_LOSS && observation->kind != OBSERVED_NAMES;
}

void anonymizer_release(struct anonymizer *anonymizer)
{
    g_clear_pointer(&anonymizer->files, g_hash_table_unref);
    g_clear_pointer(&anonymizer->labels, g_hash_table_unref);
    g_clear_pointer(&anonymizer->programs, g_hash_table_unref);
    g_clear_pointer(&anonymizer->inodes, g_hash_table_unref);
    g_clear_pointer(&anonymizer->mappings, g_array_unref);
}
