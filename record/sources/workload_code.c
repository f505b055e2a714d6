#include "record/sources/workload_code.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Read on each side of the instruction, for code that has no file. */
enum {
    WINDOW_BYTES = 256
};

struct code_file {
    const char *name; /* with the inode, the key */
    uint64_t inode;
    struct code *code; /* NULL if it cannot be read */
    struct timespec modified;
    uint32_t nr_checked; /* spaces with a lower id are known to run this version */
};

struct workload_code {
    GHashTable *files;
    struct code *window;
};

static guint hash_file(const void *key)
{
    return (guint)((const struct code_file *)key)->inode;
}

static gboolean same_file(const void *a, const void *b)
{
    const struct code_file *x = a, *y = b;

    return x->name == y->name && x->inode == y->inode;
}

static void free_file(void *file)
{
    code_free(((struct code_file *)file)->code);
    g_free(file);
}

struct workload_code *workload_code_new(void)
{
    struct workload_code *cache = g_new0(struct workload_code, 1);

    cache->files = g_hash_table_new_full(hash_file, same_file, free_file, NULL);
    return cache;
}

void workload_code_free(struct workload_code *cache)
{
    g_hash_table_unref(cache->files);
    code_free(cache->window);
    g_free(cache);
}

/* Returns false unless `path` is the mapped file. A rebuilt program may reuse its inode. */
static bool refresh(struct code_file *file, const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_ino != file->inode)
        return false;
    if (file->code && status.st_mtim.tv_sec == file->modified.tv_sec &&
        status.st_mtim.tv_nsec == file->modified.tv_nsec)
        return true;

    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0)
        return false;
    code_free(file->code);
    file->code = code_from_file(fd);
    file->modified = status.st_mtim;
    close(fd);
    return true;
}

static struct code *code_of_file(struct workload_code *cache, const struct space *space,
                                 const struct mapping *mapping)
{
    const struct code_file key = { .name = mapping->name, .inode = mapping->inode };
    struct code_file *file = g_hash_table_lookup(cache->files, &key);

    if (!file) {
        file = g_memdup2(&key, sizeof(key));
        g_hash_table_add(cache->files, file);
    }
    if (space->id >= file->nr_checked) {
        const uint32_t tid = space_live_thread(space);
        g_autofree char *in_its_root = g_strdup_printf("/proc/%u/root%s", tid, mapping->name);
        g_autofree char *executable = g_strdup_printf("/proc/%u/exe", tid);

        if (!refresh(file, mapping->name) && !refresh(file, in_its_root))
            refresh(file, executable);
        file->nr_checked = space->id + 1;
    }
    return file->code;
}

struct code *workload_code_at(struct workload_code *cache, const struct space *space, uint64_t ip,
                              uint64_t *offset)
{
    const struct extent *extent = regions_find(&space->regions, ip);

    if (!extent)
        return NULL;

    const struct mapping *mapping = &extent->mapping;
    const bool is_fixed =
        mapping_has_file(mapping) && !mapping->shared && !(mapping->protection & PROT_WRITE);
    struct code *code = is_fixed ? code_of_file(cache, space, mapping) : NULL;

    if (code) {
        *offset = ip - mapping->start + mapping->offset;
        return code;
    }

    uint8_t bytes[2 * WINDOW_BYTES];

    *offset = MIN(ip - mapping->start, WINDOW_BYTES);

    const size_t size = *offset + MIN(mapping->end - ip, WINDOW_BYTES);
    const struct iovec here = { bytes, size }, there = { (void *)(ip - *offset), size };

    g_clear_pointer(&cache->window, code_free);
    if (process_vm_readv((pid_t)space_live_thread(space), &here, 1, &there, 1, 0) == (ssize_t)size)
        cache->window = code_from_memory(bytes, size);
    return cache->window;
}
