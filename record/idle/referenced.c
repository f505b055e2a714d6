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
#include "record/idle/method.h"

#define PAGEMAP_SOFT_DIRTY (UINT64_C(1) << 55)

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

/* A page that several processes map is split among them, taking it to be as idle as the rest. */
static void add_usage(const struct usage *usage, uint32_t pid, bool was_cleared,
                      struct idle_findings *findings)
{
    const uint64_t idle = usage->resident - MIN(usage->referenced, usage->resident);
    const double own_share = (double)usage->proportional / (double)MAX(usage->resident, 1);
    const uint64_t shared = usage->resident - MIN(usage->proportional, usage->resident);

    if (usage->proportional)
        idle_findings_add(
            findings, pid, &usage->mapping, usage->proportional, MIN(shared, usage->proportional),
            was_cleared ? json_pack("[I]", (json_int_t)((double)idle * own_share)) : json_array());
}

static void read_bits(const struct referenced *state, const struct space *space,
                      struct idle_findings *findings)
{
    g_autofree char *path = g_strdup_printf("%s/%u/smaps", state->proc, space_live_thread(space));
    g_autofree char *text = NULL;
    const bool was_cleared = g_hash_table_contains(state->cleared, GUINT_TO_POINTER(space->id));
    struct usage usage = { 0 };

    g_file_get_contents(path, &text, NULL, NULL);

    char *rest = text;

    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (!g_ascii_isupper(*line))
            sscanf(line, "%" SCNx64 "-%" SCNx64, &usage.mapping.start, &usage.mapping.end);
        read_size(line, "Rss:", &usage.resident);
        read_size(line, "Pss:", &usage.proportional);
        if (read_size(line, "Referenced:", &usage.referenced))
            add_usage(&usage, space->pid, was_cleared, findings);
    }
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
    if (can_tell)
        json_array_append_new(findings->windows_ns,
                              json_integer((json_int_t)(now - state->cleared_at)));
    for (const GList *entry = live; can_tell && entry; entry = entry->next) {
        read_bits(state, entry->data, findings);
        pause.call(pause.context);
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
