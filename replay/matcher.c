#include "replay/matcher.h"

const char *const match_quality_names[NR_MATCH_QUALITIES] = {
    "none",
    "ambiguous",
    "similar",
    "exact",
};

/* The schedule's regions of one lineage. */
struct process {
    GHashTable *by_identity; /* those of anonymous memory and files: the index plus one */
    GArray *files;           /* uint32_t */
    GArray *by_kind;         /* uint32_t: heaps and stacks */
    uint32_t nr_seen;        /* of the live space's regions */
};

static guint hash_identity(const void *key)
{
    const struct region_identity *identity = key;

    return g_direct_hash(identity->file) ^ (guint)(identity->size >> BASE_PAGE_SHIFT) ^
           identity->order * 0x9e3779b1U;
}

static gboolean same_identity(const void *a, const void *b)
{
    const struct region_identity *x = a, *y = b;

    return x->kind == y->kind && x->file == y->file && x->size == y->size && x->order == y->order;
}

static void process_free(void *data)
{
    struct process *process = data;

    g_hash_table_unref(process->by_identity);
    g_array_unref(process->files);
    g_array_unref(process->by_kind);
    g_free(process);
}

static struct process *process_for(struct matcher *matcher, const char *lineage)
{
    struct process *process = g_hash_table_lookup(matcher->processes, lineage);

    if (!process) {
        process = g_new(struct process, 1);
        *process = (struct process){
            .by_identity = g_hash_table_new(hash_identity, same_identity),
            .files = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
            .by_kind = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        };
        g_hash_table_insert(matcher->processes, (char *)lineage, process);
    }
    return process;
}

static const struct region_identity *identity_of(const struct matcher *matcher, uint32_t region)
{
    return &g_array_index(matcher->schedule->regions, struct schedule_region, region).identity;
}

void matcher_init(struct matcher *matcher, const struct schedule *schedule,
                  const struct spaces *spaces)
{
    *matcher = (struct matcher){
        .schedule = schedule,
        .spaces = spaces,
        .matches = g_new0(struct match, schedule->regions->len),
        .processes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, process_free),
    };
    for (uint32_t i = 0; i < schedule->regions->len; i++) {
        struct schedule_region *region =
            &g_array_index(schedule->regions, struct schedule_region, i);
        struct process *process = process_for(matcher, region->process);

        if (region->identity.kind == REGION_HEAP || region->identity.kind == REGION_STACK)
            g_array_append_val(process->by_kind, i);
        else
            g_hash_table_insert(process->by_identity, &region->identity, GUINT_TO_POINTER(i + 1));
        if (region->identity.kind == REGION_FILE)
            g_array_append_val(process->files, i);
    }
}

void matcher_release(struct matcher *matcher)
{
    g_clear_pointer(&matcher->matches, g_free);
    g_clear_pointer(&matcher->processes, g_hash_table_unref);
}

static bool same_part(char *(*part)(const char *path), const char *path, const char *other)
{
    g_autofree char *first = part(path);
    g_autofree char *second = part(other);

    return strcmp(first, second) == 0;
}

/*
 * What varies between runs of one program: a data file's size, the folder that a file is in, and
 * the name of shared memory or of a temporary file.
 */
static bool looks_like(const struct region_identity *wanted, const struct space *space,
                       const struct region *live)
{
    const struct region_identity *found = &live->identity;

    if (wanted->order != found->order)
        return false;
    if (wanted->size != found->size)
        /* Every anonymous shared mapping has this name, so it identifies nothing. */
        return wanted->file == found->file && strcmp(found->file, "/dev/zero") != 0;

    const struct extent *extent = regions_find(&space->regions, live->base);

    return same_part(g_path_get_basename, wanted->file, found->file) ||
           (extent && extent->mapping.shared &&
            same_part(g_path_get_dirname, wanted->file, found->file));
}

static void match_similar(struct matcher *matcher, const struct process *process,
                          const struct space *space, const struct region *live)
{
    struct match *earlier = NULL;

    for (guint i = 0; i < process->files->len; i++) {
        const uint32_t region = g_array_index(process->files, uint32_t, i);
        struct match *match = &matcher->matches[region];

        if (match->quality == MATCH_EXACT || !looks_like(identity_of(matcher, region), space, live))
            continue;
        if (match->quality == MATCH_NONE && !earlier)
            *match = (struct match){ MATCH_SIMILAR, space->id, live->index };
        else
            match->quality = MATCH_AMBIGUOUS;
        if (earlier)
            earlier->quality = MATCH_AMBIGUOUS;
        earlier = match;
    }
}

static void match_newborn(struct matcher *matcher, const struct process *process,
                          const struct space *space, const struct region *live)
{
    const uint32_t known =
        GPOINTER_TO_UINT(g_hash_table_lookup(process->by_identity, &live->identity));

    if (known)
        matcher->matches[known - 1] = (struct match){ MATCH_EXACT, space->id, live->index };
    else if (live->identity.kind == REGION_FILE)
        match_similar(matcher, process, space, live);
}

/* Their size at birth depends on the environment, and a heap gets its name after its birth. */
static void match_by_kind(struct matcher *matcher, uint32_t region, const struct space *space)
{
    struct match *match = &matcher->matches[region];
    struct region *const *all = (struct region *const *)space->regions.all->pdata;

    if (match->quality == MATCH_EXACT && all[match->region]->live_bytes)
        return;
    for (uint32_t i = 0; i < space->regions.all->len; i++)
        if (all[i]->live_bytes && all[i]->identity.kind == identity_of(matcher, region)->kind)
            *match = (struct match){ MATCH_EXACT, space->id, i };
}

void matcher_observe(struct matcher *matcher, const struct observation *observation)
{
    const struct space *space = spaces_find(matcher->spaces, observation->pid);
    struct process *process =
        space ? g_hash_table_lookup(matcher->processes, space->lineage) : NULL;

    matcher->nr_endings += !space || observation->kind == OBSERVED_EXEC;
    if (!process)
        return;
    while (process->nr_seen < space->regions.all->len)
        match_newborn(matcher, process, space, space->regions.all->pdata[process->nr_seen++]);
    if (observation->kind == OBSERVED_MAP && observation->mapping.name[0] != '[')
        return;
    for (guint i = 0; i < process->by_kind->len; i++)
        match_by_kind(matcher, g_array_index(process->by_kind, uint32_t, i), space);
}

static const struct space *space_of(const struct matcher *matcher, uint32_t region)
{
    const struct space *space = matcher->spaces->all->pdata[matcher->matches[region].space];

    return space && space->live ? space : NULL;
}

bool matcher_task(const struct matcher *matcher, uint32_t region, struct task *task)
{
    const struct space *space = space_of(matcher, region);

    if (space)
        *task = (struct task){ space->id, space_live_thread(space) };
    return space != NULL;
}

static bool owns(const struct space *space, const struct region *live, uint64_t address)
{
    const struct extent *extent = regions_find(&space->regions, address);

    return extent && extent->region == live;
}

static bool reaches(const struct space *space, const struct region *live, uint64_t start,
                    uint64_t size)
{
    const uint64_t low = MAX(start, live->low), high = MIN(start + size, live->high);

    return low < high && (owns(space, live, low) || owns(space, live, high - 1));
}

static uint64_t align_page(const struct region *live, uint64_t exact, uint64_t size)
{
    const uint64_t down = exact & ~(HUGE_PAGE_SIZE - 1);
    const uint64_t nearest = (exact + HUGE_PAGE_SIZE / 2) & ~(HUGE_PAGE_SIZE - 1);
    const bool small = live->high - live->low < HUGE_PAGE_SIZE;

    /* The nearest can miss a small region altogether. */
    if (small && exact != down && (nearest >= live->high || nearest + size <= live->low))
        return nearest == down ? down + HUGE_PAGE_SIZE : down;
    return nearest;
}

enum location matcher_locate(struct matcher *matcher, uint32_t region, int64_t offset,
                             struct task *task, uint64_t *address)
{
    if (matcher->matches[region].quality < MATCH_SIMILAR)
        return LOCATION_UNMATCHED;
    if (!matcher_task(matcher, region, task))
        return LOCATION_EXITED;

    const struct space *space = space_of(matcher, region);
    const struct region *live = space->regions.all->pdata[matcher->matches[region].region];
    const uint64_t size = matcher->schedule->page_size;
    const uint64_t exact = live->base + (uint64_t)offset;

    *address = size < HUGE_PAGE_SIZE ? exact : align_page(live, exact, size);
    if (!reaches(space, live, *address, size))
        return LOCATION_UNMAPPED;
    matcher->largest_shift =
        MAX(matcher->largest_shift, MAX(exact, *address) - MIN(exact, *address));
    return LOCATION_FOUND;
}
