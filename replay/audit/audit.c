#include "replay/audit/audit.h"

#include <errno.h>
#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

struct census {
    struct mover *mover;
    GArray *fast;
    struct audit sum;
    struct page_index inherited;     /* (family, page number) */
    struct page_index of_files;      /* (file, page in it) */
    struct page_index promoted_here; /* the same, for those counted in fast_bytes */
};

/* Resident pages of one process, on their way to one query. */
struct slice {
    const struct auditee *space;
    struct task task;
    size_t count;
    uint64_t addresses[CALL_PAGES];
    const struct mapping *mappings[CALL_PAGES];
    enum page_state states[CALL_PAGES];
};

static bool is_new(struct page_index *seen, uint32_t owner, uint64_t number)
{
    const uint32_t count = seen->count;

    return page_index_intern(seen, owner, number) == count;
}

static void count_file_page(struct census *census, const struct auditee *space,
                            const struct mapping *mapping, uint64_t address, bool fast)
{
    const uint32_t file = g_direct_hash(mapping->name) ^ g_int64_hash(&mapping->inode);
    const uint64_t number = (mapping->offset + address - mapping->start) / BASE_PAGE_SIZE;

    if (is_new(&census->of_files, file, number))
        *(fast ? &census->sum.fast_file_bytes : &census->sum.slow_bytes) += BASE_PAGE_SIZE;
    if (fast && census->sum.fast_file_bytes &&
        mover_has_promoted(census->mover, space->task.space, address) &&
        is_new(&census->promoted_here, file, number)) {
        census->sum.fast_file_bytes -= BASE_PAGE_SIZE;
        census->sum.fast_bytes += BASE_PAGE_SIZE;
    }
}

static int count_slice(struct census *census, struct slice *slice)
{
    struct mover *mover = census->mover;
    int32_t nodes[CALL_PAGES];
    const int64_t result = mover->kernel.move_pages(mover->kernel.context, slice->task,
                                                    slice->count, slice->addresses, NULL, nodes);

    if (result)
        return result == -EINVAL || result == -ESRCH ? -ESRCH : -EPERM;
    for (size_t i = 0; i < slice->count; i++) {
        const uint64_t address = slice->addresses[i];
        const bool fast = id_list_contains(mover->tiers->fast, nodes[i]);

        if (nodes[i] < 0)
            continue;
        if (census->fast && fast && slice->states[i] == PAGE_PRIVATE)
            g_array_append_vals(census->fast,
                                &(struct move){ .task = slice->task, .address = address }, 1);
        if (slice->states[i] == PAGE_OF_FILE)
            count_file_page(census, slice->space, slice->mappings[i], address, fast);
        else if (slice->states[i] == PAGE_PRIVATE ||
                 is_new(&census->inherited, slice->space->family, address / BASE_PAGE_SIZE))
            *(fast ? &census->sum.fast_bytes : &census->sum.slow_bytes) += BASE_PAGE_SIZE;
    }
    slice->count = 0;
    return 0;
}

static int count_scan(struct census *census, struct slice *slice, const struct scan *scan)
{
    const struct mapping *mapping = &g_array_index(scan->mappings, struct mapping, 0);
    int err = 0;

    for (guint i = 0; i < scan->runs->len && !err; i++) {
        const struct page_run *run = &g_array_index(scan->runs, struct page_run, i);

        for (uint64_t page = run->first; page < run->first + run->count && !err; page++) {
            while (mapping->end <= page * BASE_PAGE_SIZE)
                mapping++;
            slice->addresses[slice->count] = page * BASE_PAGE_SIZE;
            slice->mappings[slice->count] = mapping;
            slice->states[slice->count++] = run->state;
            if (slice->count == CALL_PAGES)
                err = count_slice(census, slice);
        }
    }
    return err ? err : count_slice(census, slice);
}

static void carry_on(void *unused G_GNUC_UNUSED)
{
}

/* Returns 0, -ESRCH if the process has no memory of its own (any more), or another -errno. */
static int count_space(struct census *census, const struct auditee *space)
{
    /* Between vfork and exec a child shows all of its parent's pages as its own. */
    if (space->parent_pid &&
        syscall(SYS_kcmp, space->pid, space->parent_pid, KCMP_VM, 0UL, 0UL) == 0)
        return -ESRCH;

    const struct audit before = census->sum;
    struct slice slice = { .space = space, .task = space->task };
    struct scan scan = scan_new();
    int err = scan_process(&scan, "/proc", slice.task.tid, (struct pause){ carry_on, NULL });

    if (!err)
        err = count_scan(census, &slice, &scan);
    if (err)
        census->sum = before;
    scan_release(&scan);
    return err;
}

GArray *audit_list(const struct spaces *spaces)
{
    g_autoptr(GList) live = spaces_live(spaces);
    GArray *auditees = g_array_new(FALSE, FALSE, sizeof(struct auditee));

    for (const GList *entry = live; entry; entry = entry->next) {
        const struct space *space = entry->data;
        const struct auditee auditee = {
            { space->id, space_live_thread(space) }, space->pid, space->parent_pid, space->family
        };

        g_array_append_val(auditees, auditee);
    }
    return auditees;
}

bool audit_take(struct audit *audit, const GArray *auditees, struct mover *mover, GArray *fast)
{
    const uint64_t ended[NR_DIRECTIONS] = { mover->flows[TO_FAST].ended,
                                            mover->flows[TO_SLOW].ended };
    struct census census = { .mover = mover, .fast = fast };
    bool any = false, whole = true;

    for (guint i = 0; i < auditees->len && whole; i++) {
        const int err = count_space(&census, &g_array_index(auditees, struct auditee, i));

        any |= !err;
        whole = !err || err == -ESRCH;
    }
    for (int way = 0; way < NR_DIRECTIONS; way++)
        census.sum.moving_bytes[way] = (mover->flows[way].begun - ended[way]) * BASE_PAGE_SIZE;
    page_index_release(&census.inherited);
    page_index_release(&census.of_files);
    page_index_release(&census.promoted_here);
    if (any && whole)
        *audit = census.sum;
    return any && whole;
}
