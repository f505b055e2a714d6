#include "analyze/journal/anchors.h"

#include <inttypes.h>

#include "analyze/journal/alignment.h"
#include "common/base/index.h"
#include "common/base/units.h"
#include "common/events/runs.h"
#include "common/space/spaces.h"

/* Of the events within one such slice of time, the last is kept. */
#define SLICE_NS (20 * NS_PER_MS)
#define SMALLEST_BIRTH (256 * KIB)

enum {
    SHORTEST_SWEEP = 4 /* strides */
};

struct sweep {
    uint32_t listed; /* the region's index in the schedule, or NO_INDEX */
    uint32_t length;
    uint64_t last; /* the page last touched */
};

struct anchor_finder {
    struct schedule *schedule;
    struct spaces spaces;
    GHashTable *listed;        /* by name_of: the index in the schedule, plus one */
    GHashTable *sweeps;        /* by struct region */
    GHashTable *resident;      /* by struct space: the runs of its last scan */
    struct page_index touched; /* (region in the schedule, page) */
    uint64_t *first_touches;   /* by region in the schedule: the page, or 0 */
    GArray *times;
};

static char *name_of(const char *process, const struct region_identity *identity)
{
    return g_strdup_printf("%s %u %" PRIu64 " %u %s", process, identity->thread, identity->size,
                           identity->order, identity->file);
}

struct anchor_finder *anchor_finder_new(struct schedule *schedule)
{
    struct anchor_finder *finder = g_new(struct anchor_finder, 1);

    *finder = (struct anchor_finder){
        .schedule = schedule,
        .listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .sweeps = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .resident = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .first_touches = g_new0(uint64_t, schedule->regions->len),
        .times = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
    };
    spaces_init(&finder->spaces, true);
    for (uint32_t i = 0; i < schedule->regions->len; i++) {
        const struct schedule_region *region =
            &g_array_index(schedule->regions, struct schedule_region, i);

        g_hash_table_insert(finder->listed, name_of(region->process, &region->identity),
                            GUINT_TO_POINTER(i + 1));
    }
    return finder;
}

static struct sweep *sweep_of(struct anchor_finder *finder, const struct space *space,
                              const struct region *region)
{
    struct sweep *sweep = g_hash_table_lookup(finder->sweeps, region);

    if (!sweep) {
        g_autofree char *name = name_of(space->lineage, &region->identity);

        sweep = g_new0(struct sweep, 1);
        sweep->listed = GPOINTER_TO_UINT(g_hash_table_lookup(finder->listed, name)) - 1;
        g_hash_table_insert(finder->sweeps, (void *)region, sweep);
    }
    return sweep;
}

static void add_anchor(struct anchor_finder *finder, uint64_t time, struct schedule_anchor anchor)
{
    GArray *anchors = finder->schedule->anchors, *times = finder->times;

    if (times->len &&
        g_array_index(times, uint64_t, times->len - 1) / SLICE_NS == time / SLICE_NS) {
        g_array_set_size(times, times->len - 1);
        g_array_set_size(anchors, anchors->len - 1);
    }
    anchor.cpu_ns = anchor.instructions = NOT_STAMPED;
    g_array_append_val(anchors, anchor);
    g_array_append_val(times, time);
}

void anchor_finder_observe(struct anchor_finder *finder, uint64_t time,
                           const struct observation *observation)
{
    const struct space *before = spaces_find(&finder->spaces, observation->pid);
    const guint nr_known = before ? before->regions.all->len : 0;

    spaces_observe(&finder->spaces, observation);

    const struct space *space = spaces_find(&finder->spaces, observation->pid);

    if (before && !before->live)
        g_hash_table_remove(finder->resident, before);
    if (observation->kind == OBSERVED_SCAN)
        g_hash_table_insert(finder->resident, (void *)space, g_array_copy(observation->scan.runs));
    if (observation->kind != OBSERVED_MAP)
        return;
    for (guint i = nr_known; i < space->regions.all->len; i++) {
        const struct region *region = space->regions.all->pdata[i];
        const uint32_t listed = sweep_of(finder, space, region)->listed;

        /* In another run, an ancestor's region may seem to have been there since the fork. */
        if (listed != NO_INDEX && region->source == region &&
            region->identity.size >= SMALLEST_BIRTH)
            add_anchor(finder, time, (struct schedule_anchor){ .region = listed });
    }
}

/* A fault on a page that is there already comes from NUMA balancing or copy-on-write. */
static bool is_first_touch(struct anchor_finder *finder, const struct space *space, uint32_t listed,
                           int64_t offset, uint64_t page)
{
    const GArray *runs = g_hash_table_lookup(finder->resident, space);
    const uint32_t nr_touched = finder->touched.count;

    return page_index_intern(&finder->touched, listed, (uint64_t)offset) == nr_touched &&
           !(runs && runs_find(runs, page / BASE_PAGE_SIZE));
}

void anchor_finder_touch(struct anchor_finder *finder, uint64_t time, uint32_t pid,
                         uint64_t address)
{
    const struct space *space = spaces_find(&finder->spaces, pid);
    const struct extent *extent = space ? regions_find(&space->regions, address) : NULL;

    /* The kernel maps a file's pages in clusters, and some before they are touched. */
    if (!extent || extent->region->identity.kind == REGION_FILE)
        return;

    struct sweep *sweep = sweep_of(finder, space, extent->region);
    const uint64_t page = address - address % BASE_PAGE_SIZE;
    const uint64_t stride = MAX(page, sweep->last) - MIN(page, sweep->last);
    const int64_t offset = (int64_t)(page - extent->region->base);

    if (sweep->listed == NO_INDEX || !is_first_touch(finder, space, sweep->listed, offset, page))
        return;
    if (!finder->first_touches[sweep->listed])
        finder->first_touches[sweep->listed] = page;
    sweep->length = stride == BASE_PAGE_SIZE || stride == HUGE_PAGE_SIZE ? sweep->length + 1 : 0;
    sweep->last = page;
    if (sweep->length >= SHORTEST_SWEEP)
        add_anchor(finder, time,
                   (struct schedule_anchor){
                       .region = sweep->listed, .is_touch = true, .offset = offset });
}

GArray *anchor_finder_finish(struct anchor_finder *finder)
{
    GArray *times = finder->times;

    alignment_infer(finder->schedule, finder->first_touches);
    g_free(finder->first_touches);
    g_hash_table_unref(finder->listed);
    g_hash_table_unref(finder->sweeps);
    g_hash_table_unref(finder->resident);
    page_index_release(&finder->touched);
    spaces_release(&finder->spaces);
    g_free(finder);
    return times;
}
