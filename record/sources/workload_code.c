#include "record/sources/workload_code.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/sources/live_code.h"

/* Bindings of processes that have gone are dropped, with all others, past this many. */
enum {
    MAX_BINDINGS = 4096
};

/* Which code a mapped file is for one space. Containers can use one name and inode for two. */
struct binding {
    uint32_t space;
    const char *name;
    uint64_t inode;
    struct code *code; /* NULL if it cannot be read */
};

struct workload_code {
    GHashTable *versions; /* struct code, by the device, inode, size and time of its file */
    GHashTable *bindings;
    struct live_code *live;
};

static guint hash_binding(const void *key)
{
    const struct binding *binding = key;

    return (guint)binding->inode * 31 + binding->space;
}

static gboolean same_binding(const void *a, const void *b)
{
    const struct binding *x = a, *y = b;

    return x->space == y->space && x->name == y->name && x->inode == y->inode;
}

static void free_code(void *code)
{
    code_free(code);
}

struct workload_code *workload_code_new(void)
{
    struct workload_code *cache = g_new(struct workload_code, 1);

    cache->versions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_code);
    cache->bindings = g_hash_table_new_full(hash_binding, same_binding, g_free, NULL);
    cache->live = live_code_new();
    return cache;
}

void workload_code_free(struct workload_code *cache)
{
    g_hash_table_unref(cache->bindings);
    g_hash_table_unref(cache->versions);
    live_code_free(cache->live);
    g_free(cache);
}

/* Returns NULL unless `path` has that inode. A rebuilt program may reuse its inode. */
static struct code *code_at_path(struct workload_code *cache, const char *path, uint64_t inode)
{
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_ino != inode)
        return NULL;

    g_autofree char *version = g_strdup_printf(
        "%ju %" PRIu64 " %jd %jd.%ld", (uintmax_t)status.st_dev, inode, (intmax_t)status.st_size,
        (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);

    if (!g_hash_table_contains(cache->versions, version)) {
        const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

        if (fd < 0)
            return NULL;
        g_hash_table_insert(cache->versions, g_strdup(version), code_from_file(fd));
        close(fd);
    }
    return g_hash_table_lookup(cache->versions, version);
}

/* The process's own view comes first; ours is for one that has gone, or has changed its root. */
static struct code *find_code(struct workload_code *cache, const struct space *space,
                              const struct mapping *mapping)
{
    const uint32_t tid = space_live_thread(space);
    g_autofree char *mapped = g_strdup_printf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, tid,
                                              mapping->start, mapping->end);
    g_autofree char *in_its_root = g_strdup_printf("/proc/%u/root%s", tid, mapping->name);
    g_autofree char *executable = g_strdup_printf("/proc/%u/exe", tid);
    const char *const paths[] = { mapped, in_its_root, executable, mapping->name };
    struct code *code = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(paths) && !code; i++)
        code = code_at_path(cache, paths[i], mapping->inode);
    return code;
}

static struct code *code_of_file(struct workload_code *cache, const struct space *space,
                                 const struct mapping *mapping)
{
    struct binding key = { .space = space->id, .name = mapping->name, .inode = mapping->inode };
    const struct binding *known = g_hash_table_lookup(cache->bindings, &key);

    if (known)
        return known->code;
    if (g_hash_table_size(cache->bindings) == MAX_BINDINGS)
        g_hash_table_remove_all(cache->bindings);
    key.code = find_code(cache, space, mapping);
    g_hash_table_add(cache->bindings, g_memdup2(&key, sizeof(key)));
    return key.code;
}

struct code *workload_code_at(struct workload_code *cache, const struct space *space,
                              const struct sample *sample, uint64_t *offset)
{
    const uint64_t ip = sample->value[COLUMN_IP];
    const struct extent *extent = regions_find(&space->regions, ip);

    if (!extent)
        return NULL;

    const struct mapping *mapping = &extent->mapping;
    const bool is_fixed =
        mapping_has_file(mapping) && !mapping->shared && !(mapping->protection & PROT_WRITE);
    struct code *code = is_fixed ? code_of_file(cache, space, mapping) : NULL;

    if (!code)
        return live_code_at(cache->live, space, mapping, sample,
                            !is_fixed && !g_str_equal(mapping->name, "[vdso]"), offset);
    *offset = ip - mapping->start + mapping->offset;
    return code;
}
