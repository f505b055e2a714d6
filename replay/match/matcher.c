#include "replay/match/matcher.h"

#include <inttypes.h>

#include "common/base/hash.h"
#include "common/base/index.h"
#include "replay/match/layout.h"

const char *const match_quality_names[NR_MATCH_QUALITIES] = {
    "none",
    "ambiguous",
    "similar",
    "exact",
};

/* An anonymous mapping is similar to one whose size differs by no more than one part in this. */
enum {
    SIZE_TOLERANCE = 8
};

/* The schedule's regions of one lineage. */
struct process {
    GHashTable *by_identity; /* those of anonymous memory and files: the index plus one */
    GHashTable *by_order;    /* the same, as a GArray of indices for each order */
    GHashTable *by_origin;   /* by a live region's origin: the index of its last match, plus one */
    GHashTable *by_site;     /* those with a site, by site_key: the index plus one */
    GArray *by_kind;         /* uint32_t: heaps and stacks */
    struct layout layout;
    uint32_t nr_seen; /* of the live space's regions */
};

static guint hash_identity(const void *key)
{
    const struct region_identity *identity = key;

    return g_direct_hash(identity->file) ^ (guint)(identity->size >> BASE_PAGE_SHIFT) ^
           (identity->order + (identity->thread << 16)) * GOLDEN_32;
}

static gboolean same_identity(const void *a, const void *b)
{
    const struct region_identity *x = a, *y = b;

    return x->kind == y->kind && x->file == y->file && x->size == y->size && x->order == y->order &&
           x->thread == y->thread;
}

static void process_free(void *data)
{
    struct process *process = data;

    g_hash_table_unref(process->by_identity);
    g_hash_table_unref(process->by_order);
    g_hash_table_unref(process->by_origin);
    g_hash_table_unref(process->by_site);
    g_array_unref(process->by_kind);
    layout_release(&process->layout);
    g_free(process);
}

static struct process *process_for(struct matcher *matcher, const char *lineage)
{
    struct process *process = g_hash_table_lookup(matcher->processes, lineage);

    if (!process) {
        process = g_new(struct process, 1);
        *process = (struct process){
            .by_identity = g_hash_table_new(hash_identity, same_identity),
            .by_order = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
            .by_origin = g_hash_table_new(NULL, NULL),
            .by_site = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
            .by_kind = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        };
        layout_init(&process->layout, matcher->schedule);
        g_hash_table_insert(matcher->processes, (char *)lineage, process);
    }
    return process;
}

static const struct region_identity *identity_of(const struct matcher *matcher, uint32_t region)
{
    return &g_array_index(matcher->schedule->regions, struct schedule_region, region).identity;
}

static void add_identity(struct process *process, struct region_identity *identity, uint32_t region)
{
    GArray *peers = g_hash_table_lookup(process->by_order, GUINT_TO_POINTER(identity->order));

    if (!peers) {
        peers = g_array_new(FALSE, FALSE, sizeof(region));
        g_hash_table_insert(process->by_order, GUINT_TO_POINTER(identity->order), peers);
    }
    g_array_append_val(peers, region);
    g_hash_table_insert(process->by_identity, identity, GUINT_TO_POINTER(region + 1));
}

static char *site_key(const struct region_identity *identity, struct region_site site)
{
    return g_strdup_printf("%u %" PRIu64 " %u %s", identity->thread, identity->size, site.order,
                           site.name);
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
            add_identity(process, &region->identity, i);
        layout_add(&process->layout, i);
        if (region->site.name)
            g_hash_table_insert(process->by_site, site_key(&region->identity, region->site),
                                GUINT_TO_POINTER(i + 1));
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

static bool is_about(uint64_t size, uint64_t wanted)
{
    return MAX(size, wanted) - MIN(size, wanted) <= wanted / SIZE_TOLERANCE;
}

/*
 * What varies between runs of one program: a data file's size, the folder that a file is in, and
 * the name of shared memory or of a temporary file; the thread that does a job, and a little of
 * an anonymous mapping's size.
 */
static bool looks_like(const struct region_identity *wanted, const struct space *space,
                       const struct region *live)
{
    const struct region_identity *found = &live->identity;

    if (wanted->kind != found->kind)
        return false;
    if (wanted->kind == REGION_ANON)
        return !live->name[0] &&
               (wanted->thread == found->thread ? is_about(found->size, wanted->size)
                                                : found->size == wanted->size);
    if (wanted->size != found->size)
        /* Every anonymous shared mapping has this name, so it identifies nothing. */
        return wanted->file == found->file && strcmp(found->file, "/dev/zero") != 0;

    const struct extent *extent = regions_find(&space->regions, live->base);

    return same_part(g_path_get_basename, wanted->file, found->file) ||
           (extent && extent->mapping.shared &&
            same_part(g_path_get_dirname, wanted->file, found->file));
}

static void set_match(struct matcher *matcher, uint32_t region, struct match match)
{
    matcher->nr_changes += matcher->matches[region].quality >= MATCH_SIMILAR;
    matcher->matches[region] = match;
}

static void adopt(struct matcher *matcher, const struct process *process, uint32_t region,
                  enum match_quality quality, const struct space *space, const struct region *live)
{
    set_match(matcher, region,
              (struct match){ quality, space->id, live->index,
                              .by_site = matcher->matches[region].by_site });
    g_hash_table_insert(process->by_origin, GUINT_TO_POINTER(live->origin),
                        GUINT_TO_POINTER(region + 1));
}

static void match_similar(struct matcher *matcher, const struct process *process,
                          const struct space *space, const struct region *live)
{
    const GArray *peers =
        g_hash_table_lookup(process->by_order, GUINT_TO_POINTER(live->identity.order));
    g_autoptr(GArray) alike = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    for (guint i = 0; peers && i < peers->len; i++) {
        const uint32_t region = g_array_index(peers, uint32_t, i);

        if (matcher->matches[region].quality != MATCH_EXACT &&
            !matcher->matches[region].by_address &&
            looks_like(identity_of(matcher, region), space, live))
            g_array_append_val(alike, region);
    }
    for (guint i = 0; i < alike->len; i++) {
        const uint32_t region = g_array_index(alike, uint32_t, i);
        const bool is_unique = alike->len == 1 && matcher->matches[region].quality == MATCH_NONE;

        adopt(matcher, process, region, is_unique ? MATCH_SIMILAR : MATCH_AMBIGUOUS, space, live);
    }
}

static void follow_remap(struct matcher *matcher, const struct process *process,
                         const struct space *space, const struct region *live)
{
    const uint32_t known =
        GPOINTER_TO_UINT(g_hash_table_lookup(process->by_origin, GUINT_TO_POINTER(live->origin)));

    if (!known)
        return;

    const struct match match = matcher->matches[known - 1];
    const struct region *former = space->regions.all->pdata[match.region];

    if (former->origin == live->origin)
        adopt(matcher, process, known - 1, match.quality, space, live);
}

/*
 * A site is known only after the birth, and overrules the match that was made then. One that the
 * schedule lacks, as in a rebuilt program, leaves a match with another site merely similar.
 */
static void match_site(struct matcher *matcher, const struct process *process,
                       const struct space *space, const struct region *live)
{
    g_autofree char *key = site_key(&live->identity, live->site);
    const uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(process->by_site, key));
    const uint32_t guessed =
        GPOINTER_TO_UINT(g_hash_table_lookup(process->by_origin, GUINT_TO_POINTER(live->origin)));

    if (guessed && guessed != known && matcher->matches[guessed - 1].region == live->index) {
        struct match *guess = &matcher->matches[guessed - 1];

        if (known)
            set_match(matcher, guessed - 1,
                      (struct match){ MATCH_NONE, space->id, .region = live->index });
        else if (g_array_index(matcher->schedule->regions, struct schedule_region, guessed - 1)
                     .site.name)
            guess->quality = MIN(guess->quality, MATCH_SIMILAR);
    }
    if (known && !matcher->matches[known - 1].by_site) {
        adopt(matcher, process, known - 1, MATCH_EXACT, space, live);
        matcher->matches[known - 1].by_site = true;
    }
}

static void match_allocation(struct matcher *matcher, const struct process *process,
                             const struct space *space, const struct allocation *allocation)
{
    const struct extent *extent =
        regions_find(&space->regions, allocation->address + allocation->size / 2);

    if (extent && extent->region->site.name == allocation->site)
        match_site(matcher, process, space, extent->region);
}

/* Returns true if its address settles what the region is. Threads that race leave no order. */
static bool match_address(struct matcher *matcher, struct process *process,
                          const struct space *space, const struct region *live)
{
    if (live->identity.kind != REGION_ANON || space->nr_threads_born > 1 || space->parent_pid)
        return false;

    const struct sighting seen = layout_find(&process->layout, live);

    if (seen.born != NO_INDEX && matcher->matches[seen.born].by_site)
        return false;
    if (seen.born != NO_INDEX) {
        const bool is_whole = identity_of(matcher, seen.born)->size == live->identity.size;

        adopt(matcher, process, seen.born, is_whole ? MATCH_EXACT : MATCH_SIMILAR, space, live);
        matcher->matches[seen.born].by_address = true;
        layout_note(&process->layout, seen.born, live);
    }
    if (seen.stand_in != NO_INDEX)
        matcher->matches[seen.stand_in].stands_in = true;
    return seen.born != NO_INDEX || seen.stand_in != NO_INDEX;
}

static void match_identity(struct matcher *matcher, struct process *process,
                           const struct space *space, const struct region *live)
{
    const uint32_t known =
        GPOINTER_TO_UINT(g_hash_table_lookup(process->by_identity, &live->identity));

    if (known && !matcher->matches[known - 1].by_site && !matcher->matches[known - 1].by_address) {
        adopt(matcher, process, known - 1, MATCH_EXACT, space, live);
        layout_note(&process->layout, known - 1, live);
    } else {
        match_similar(matcher, process, space, live);
    }
}

static void match_newborn(struct matcher *matcher, struct process *process,
                          const struct space *space, const struct region *live)
{
    if (live->origin != live->index)
        follow_remap(matcher, process, space, live);
    else if (!match_address(matcher, process, space, live))
        match_identity(matcher, process, space, live);
    if (live->site.name) /* inherited at a fork */
        match_site(matcher, process, space, live);
}

/* Their size at birth depends on the environment, and a heap gets its name after its birth. */
static void match_by_kind(struct matcher *matcher, const struct process *process,
                          const struct space *space)
{
    struct region *const *all = (struct region *const *)space->regions.all->pdata;
    const struct region *newest[NR_REGION_KINDS] = { NULL };
    bool has_looked = false;

    for (guint i = 0; i < process->by_kind->len; i++) {
        const uint32_t region = g_array_index(process->by_kind, uint32_t, i);
        const struct match *match = &matcher->matches[region];

        if (match->quality == MATCH_EXACT && all[match->region]->live_bytes)
            continue;
        for (guint r = 0; !has_looked && r < space->regions.all->len; r++)
            if (all[r]->live_bytes)
                newest[all[r]->identity.kind] = all[r];
        has_looked = true;

        const struct region *live = newest[identity_of(matcher, region)->kind];

        if (live)
            set_match(matcher, region,
                      (struct match){ MATCH_EXACT, space->id, .region = live->index });
    }
}

void matcher_observe(struct matcher *matcher, const struct observation *observation)
{
    const struct space *space = spaces_find(matcher->spaces, observation->pid);
    struct process *process =
        space ? g_hash_table_lookup(matcher->processes, space->lineage) : NULL;

    matcher->last.end = 0;
    matcher->nr_endings += !space || observation->kind == OBSERVED_EXEC;
    if (!process)
        return;
    while (process->nr_seen < space->regions.all->len)
        match_newborn(matcher, process, space, space->regions.all->pdata[process->nr_seen++]);
    if (observation->kind == OBSERVED_ALLOCATE)
        match_allocation(matcher, process, space, &observation->allocation);
    if (observation->kind == OBSERVED_ALLOCATE || observation->kind == OBSERVED_FREE)
        return;
    if (observation->kind == OBSERVED_MAP && observation->mapping.name[0] != '[')
        return;
    match_by_kind(matcher, process, space);
}
