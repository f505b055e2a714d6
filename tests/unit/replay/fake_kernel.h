/* tests/unit/replay/fake_kernel.h - move_pages over a table of pages, with the kernel's quirks. */
#ifndef TESTS_UNIT_REPLAY_FAKE_KERNEL_H
#define TESTS_UNIT_REPLAY_FAKE_KERNEL_H

#include <errno.h>

#include "replay/move/mover.h"
#include "tests/unit/unit.h"

#define FAKE_BASE UINT64_C(0x7f0000000000)

enum {
    FAKE_PAGES = 4096,
    FAST = 0,
    SLOW = 1,
    SECOND_FAST = 2,
    NR_FAKE_NODES
};

struct fake_page {
    bool resident, shared;
    int32_t node;
    uint32_t refusals; /* how many more moves it is pinned for */
};

struct fake_kernel {
    struct fake_page pages[FAKE_PAGES]; /* from FAKE_BASE on, in every process */
    uint32_t limits[NR_FAKE_NODES];     /* in pages; 0 for none */
    int64_t failure;                    /* what every call returns, if not 0 */
    uint32_t exit_after;                /* this many moved pages, if not 0 */
    uint32_t nr_move_calls, peak_fast;
    struct tiers tiers;
};

static inline uint64_t fake_address(uint64_t page)
{
    return FAKE_BASE + page * BASE_PAGE_SIZE;
}

static inline uint32_t fake_count(const struct fake_kernel *fake, int32_t node, uint32_t first,
                                  uint32_t count)
{
    uint32_t found = 0;

    for (uint32_t i = first; i < first + count; i++)
        found += fake->pages[i].resident && fake->pages[i].node == node;
    return found;
}

/* A first touch lands on the slow node. */
static inline void fake_touch(struct fake_kernel *fake, uint32_t first, uint32_t count)
{
    for (uint32_t i = first; i < first + count; i++)
        fake->pages[i] = (struct fake_page){ .resident = true, .node = SLOW };
}

/* Like Linux, it gives up at a full node or a pinned page, and then writes no status at all. */
static inline int64_t fake_move_pages(void *context, struct task task G_GNUC_UNUSED, size_t count,
                                      const uint64_t *addresses, const int32_t *nodes,
                                      int32_t *status)
{
    struct fake_kernel *fake = context;
    int32_t answers[CALL_PAGES];

    assert_true(count <= CALL_PAGES);
    fake->nr_move_calls += nodes != NULL;
    for (size_t i = 0; i < count && !fake->failure; i++) {
        const uint64_t index = (addresses[i] - FAKE_BASE) / BASE_PAGE_SIZE;
        struct fake_page *page = index < FAKE_PAGES ? &fake->pages[index] : NULL;

        if (!page || !page->resident) {
            answers[i] = -ENOENT;
        } else if (!nodes || page->node == nodes[i]) {
            answers[i] = page->node;
        } else if (page->shared) {
            answers[i] = -EACCES;
        } else if (page->refusals) {
            page->refusals--;
            return (int64_t)(count - i);
        } else if (fake->limits[nodes[i]] &&
                   fake_count(fake, nodes[i], 0, FAKE_PAGES) == fake->limits[nodes[i]]) {
            return -ENOMEM;
        } else {
            answers[i] = page->node = nodes[i];
            fake->peak_fast = MAX(fake->peak_fast, fake_count(fake, FAST, 0, FAKE_PAGES));
            if (fake->exit_after && --fake->exit_after == 0)
                fake->failure = -ESRCH;
        }
    }
    if (!fake->failure)
        memcpy(status, answers, count * sizeof(*status));
    return fake->failure;
}

/* Release the mover and fake->tiers afterwards. */
static inline struct mover fake_mover(struct fake_kernel *fake, uint64_t page_size)
{
    fake->tiers = (struct tiers){ .fast = id_list_new(), .slow = id_list_new() };
    g_array_append_vals(fake->tiers.fast, &(int32_t){ FAST }, 1);
    g_array_append_vals(fake->tiers.slow, &(int32_t){ SLOW }, 1);
    return (struct mover){
        { fake_move_pages, fake }, &fake->tiers, .page_size = page_size, .pool = pool_new(1)
    };
}

#endif
