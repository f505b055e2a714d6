/*
 * record/idle/referenced.c - referenced bytes per mapping, through clear_refs and smaps.
 *
 * Counts cannot tell whether the same pages were idle twice. So the bits are read at every scan
 * but cleared ever more rarely: after one scan, then two, then four.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/units.h"
#include "common/target/pagemap.h"
#include "record/idle/method.h"

struct referenced {
    char *proc;
    bool may_flush;
    GHashTable *cleared; /* the ids of the spaces whose bits were */
    uint64_t cleared_at;
    uint64_t nr_scans, scans_per_clearing;
};

/* One mapping of smaps, in bytes. */
struct usage {
    struct mapping mapping;
    uint64_t resident, proportional, referenced;
};

/* The mappings, in all processes, of one piece of a file or of forked memory. In bytes. */
struct memory {
    uint32_t pid; /* of the oldest mapper */
    struct mapping mapping;
    uint64_t resident, shared, largest, most_touched;
    double touched_shares;
};

struct pool {
    GPtrArray *all; /* struct memory */
    GHashTable *by_key;
    uint64_t resident;
};

/* Where the kernel keeps the bit, a page that has just been written has it. */
static bool keeps_soft_dirty(const char *proc)
{
    g_autofree char *path = g_strconcat(proc, "/self/pagemap", NULL);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    uint64_t entry = PAGEMAP_SOFT_DIRTY;
    const off_t at = (off_t)((uintptr_t)&entry / BASE_PAGE_SIZE * sizeof(entry));

    if (fd < 0)
        return true;

    const bool is_read = pread(fd, &entry, sizeof(entry), at) == sizeof(entry);

    close(fd);
    return !is_read || entry & PAGEMAP_SOFT_DIRTY;
}

static void *create(const char *root)
{
    g_autofree char *path = g_strconcat(root, "/proc/self/clear_refs", NULL);

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;

    struct referenced *state = g_new0(struct referenced, 1);

    state->proc = g_strconcat(root, "/proc", NULL);
    state->may_flush = !keeps_soft_dirty(state->proc);
    state->cleared = g_hash_table_new(NULL, NULL);
    return state;
}

/*
 * "1" clears the accessed bits, but a page that stays in a TLB does not set its bit again. Only
 * "4" flushes the TLBs. It also clears soft-dirty bits, on which garbage collectors and
 * checkpoints rely, so it is for kernels without them.
 */
static bool clear_bits(const struct referenced *state, const struct space *space)
{
    g_autofree char *path =
        g_strdup_printf("%s/%u/clear_refs", state->proc, space_live_thread(space));
    const int fd = open(path, O_WRONLY | O_CLOEXEC);

    if (fd < 0)
        return false;

    const bool is_done = write(fd, "1", 1) == 1 && (!state->may_flush || write(fd, "4", 1) == 1);

    close(fd);
    return is_done;
}

static bool read_size(const char *line, const char *key, uint64_t *bytes)
{
    if (!g_str_has_prefix(line, key))
        return false;
    *bytes = g_ascii_strtoull(line + strlen(key), NULL, 10) * KIB;
    return true;
}

/*
 * Counts do not tell which pages the mappers of shared memory have in common. Those that they
 * touched are at least as many as any one touched, and as the sum of their shares.
 */
static void add_usage(const struct usage *usage, const struct space *space, struct pool *pool)
{
    const struct mapping *mapping = &usage->mapping;
    const uint64_t touched = MIN(usage->referenced, usage->resident);
    g_autofree char *key = g_strdup_printf(
        "%c%" PRIu64 " %" PRIu64 " %" PRIu64, mapping->inode ? 'i' : 'f',
        mapping->inode ? mapping->inode : space->family,
        mapping->inode ? mapping->offset : mapping->start, mapping->end - mapping->start);
    struct memory *memory = g_hash_table_lookup(pool->by_key, key);

    if (!usage->proportional)
        return;
    if (!memory) {
        memory =
            g_memdup2(&(struct memory){ .pid = space->pid, .mapping = *mapping }, sizeof(*memory));
        g_ptr_array_add(pool->all, memory);
        g_hash_table_insert(pool->by_key, g_steal_pointer(&key), memory);
    }
    memory->resident += usage->proportional;
    memory->largest = MAX(memory->largest, usage->resident);
    memory->shared +=
        MIN(usage->resident - MIN(usage->proportional, usage->resident), usage->proportional);
    memory->most_touched = MAX(memory->most_touched, touched);
    memory->touched_shares +=
        (double)touched * (double)usage->proportional / (double)MAX(usage->resident, 1);
    pool->resident += usage->proportional;
}

static char *smaps_path(const struct referenced *state, const struct space *space)
{
    return g_strdup_printf("%s/%u/smaps", state->proc, space_live_thread(space));
}

/* Returns the process's share of resident memory. */
static uint64_t read_bits(const struct referenced *state, const struct space *space,
                          struct pool *pool)
{
    g_autofree char *path = smaps_path(state, space);
    g_autofree char *text = NULL;
    /* A forked child starts with its bits clear. Other new memory came within the window. */
    const bool has_bits =
        space->parent_pid || g_hash_table_contains(state->cleared, GUINT_TO_POINTER(space->id));
    const uint64_t before = pool->resident;
    struct usage usage = { 0 };

    g_file_get_contents(path, &text, NULL, NULL);

    char *rest = text;

    for (const char *line; (line = strsep(&rest, "\n"));) {
        struct mapping *mapping = &usage.mapping;

        if (!g_ascii_isupper(*line))
            sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64, &mapping->start,
                   &mapping->end, &mapping->offset, &mapping->inode);
        read_size(line, "Rss:", &usage.resident);
        read_size(line, "Pss:", &usage.proportional);
        if (!read_size(line, "Referenced:", &usage.referenced))
            continue;
        usage.referenced = has_bits ? usage.referenced : usage.resident;
        add_usage(&usage, space, pool);
    }
    return pool->resident - before;
}

static bool has_memory(const struct referenced *state, const struct space *space)
{
    g_autofree char *path = smaps_path(state, space);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    char first;
    const bool is_read = fd >= 0 && read(fd, &first, 1) == 1;

    if (fd >= 0)
        close(fd);
    return is_read;
}

static void report(const struct memory *memory, struct idle_findings *findings)
{
    /* A library's pages are shared with strangers too. */
    const double ours = MIN((double)memory->resident / (double)MAX(memory->largest, 1), 1);
    const uint64_t touched =
        (uint64_t)MAX(ours * (double)memory->most_touched, memory->touched_shares);

    idle_findings_add(
        findings, memory->pid, &memory->mapping, memory->resident, memory->shared,
        json_pack("[I]", (json_int_t)(memory->resident - MIN(touched, memory->resident))));
}

/* Finds nothing if a large process leaves meanwhile, as its share is then counted twice or never.
 */
static void read_all(const struct referenced *state, const GList *live, struct pause pause,
                     struct idle_findings *findings)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree uint64_t *shares = g_new(uint64_t, g_list_length((GList *)live) + 1);
    struct pool pool = { all, by_key, 0 };
    uint64_t gone = 0;
    size_t index = 0;

    for (const GList *entry = live; entry; entry = entry->next) {
        shares[index++] = read_bits(state, entry->data, &pool);
        pause.call(pause.context);
    }
    index = 0;
    for (const GList *entry = live; entry; entry = entry->next, index++)
        gone += has_memory(state, entry->data) ? 0 : shares[index];
    for (guint i = 0; i < all->len && gone <= pool.resident / 50; i++)
        report(all->pdata[i], findings);
}

static bool has_cleared_any(const struct referenced *state, const GList *live)
{
    for (const GList *entry = live; entry; entry = entry->next)
        if (g_hash_table_contains(state->cleared,
                                  GUINT_TO_POINTER(((const struct space *)entry->data)->id)))
            return true;
    return false;
}

static void scan(void *context, const GList *live, uint64_t now, struct pause pause,
                 struct idle_findings *findings)
{
    struct referenced *state = context;
    const bool can_tell = has_cleared_any(state, live);

    findings->tlb_flushed = state->may_flush;
    if (can_tell) {
        json_array_append_new(findings->windows_ns,
                              json_integer((json_int_t)(now - state->cleared_at)));
        read_all(state, live, pause, findings);
    }
    if (can_tell && ++state->nr_scans < state->scans_per_clearing)
        return;
    state->scans_per_clearing = can_tell ? 2 * state->scans_per_clearing : 1;
    state->nr_scans = 0;
    state->cleared_at = now;
    g_hash_table_remove_all(state->cleared);
    for (const GList *entry = live; entry; entry = entry->next) {
        const struct space *space = entry->data;

        if (clear_bits(state, space))
            g_hash_table_add(state->cleared, GUINT_TO_POINTER(space->id));
        pause.call(pause.context);
    }
}

static void destroy(void *context)
{
    struct referenced *state = context;

    g_hash_table_unref(state->cleared);
    g_free(state->proc);
    g_free(state);
}

const struct idle_method referenced_method = { "referenced", create, scan, destroy };
