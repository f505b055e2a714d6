#include "replay/move/restore.h"

#include "common/numa/id_list.h"

static void send_back(struct mover *mover, int32_t node, GArray *batch, struct restoration *sum)
{
    struct move *moves = (void *)batch->data;

    mover_send(mover, node, moves, batch->len);
    for (guint i = 0; i < batch->len; i++) {
        const enum outcome outcome = moves[i].outcome;

        if (outcome == OUTCOME_MOVED)
            sum->moved_bytes += BASE_PAGE_SIZE;
        else if (outcome >= FIRST_FAILURE && outcome != OUTCOME_NEVER_RESIDENT &&
                 outcome != OUTCOME_EXITED)
            sum->failed_bytes += BASE_PAGE_SIZE;
    }
    g_array_set_size(batch, 0);
}

static void restore_node(struct mover *mover, const struct origins *origins,
                         const struct spaces *spaces, int32_t node, struct restoration *sum)
{
    g_autoptr(GArray) batch = g_array_new(FALSE, FALSE, sizeof(struct move));

    for (uint32_t i = 0; i < origins->pages.count; i++) {
        const struct space *space = spaces->all->pdata[origins->pages.owner[i]];

        if (g_array_index(origins->nodes, int32_t, i) != node || !space || !space->live)
            continue;

        const struct move move = { .task = { space->id, space_live_thread(space) },
                                   .address = origins->pages.number[i] * BASE_PAGE_SIZE };

        if (g_array_append_val(batch, move)->len == MAX_BATCH_PAGES)
            send_back(mover, node, batch, sum);
    }
    send_back(mover, node, batch, sum);
}

struct restoration restore_pages(struct mover *mover, const struct spaces *spaces)
{
    const struct origins *origins = g_steal_pointer(&mover->origins);
    struct restoration sum = { 0 };

    if (!origins->nodes)
        return sum;

    g_autoptr(GArray) nodes = g_array_copy(origins->nodes);

    id_list_sort(nodes);
    /* Pages leave the fast tier first, which makes room for those that return to it. */
    for (int is_fast = 0; is_fast <= 1; is_fast++)
        for (guint i = 0; i < nodes->len; i++)
            if (id_list_contains(mover->tiers->fast, g_array_index(nodes, int32_t, i)) == is_fast)
                restore_node(mover, origins, spaces, g_array_index(nodes, int32_t, i), &sum);
    return sum;
}
