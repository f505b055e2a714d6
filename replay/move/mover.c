#include "replay/move/mover.h"

#include "common/base/clock.h"
#include "common/numa/id_list.h"

/* A chunk, and what it cost. During a batch it is its worker's, with its slots of the batch. */
struct sheet {
    struct chunk chunk;
    uint32_t worker;
    uint64_t spent_ns;
};

/* The base pages of some moves, in their order. */
struct batch {
    struct errand errand;
    uint64_t *addresses;
    uint8_t *outcomes;
    int32_t *sources;
    GArray *sheets;
};

/* A huge page that two calls shared would move in the first, and be missed by the count. */
static uint32_t chunk_pages(struct mover *mover)
{
    return governor_pages(&mover->governor, mover->page_size < HUGE_PAGE_SIZE ? 1 : PAGES_IN_HUGE);
}

static uint32_t batch_chunks(const struct mover *mover)
{
    const uint32_t nr_workers = pool_size(mover->pool);

    return mover->governor.bandwidth || nr_workers == 1 ? 1 : nr_workers * CHUNKS_PER_WORKER;
}

uint32_t mover_batch_pages(struct mover *mover, uint64_t page_size)
{
    return MAX(batch_chunks(mover) * chunk_pages(mover) / (uint32_t)(page_size / BASE_PAGE_SIZE),
               1);
}

uint32_t mover_most_pages(const struct mover *mover)
{
    return batch_chunks(mover) * CALL_PAGES;
}

static void cut(struct batch *batch, uint32_t limit, uint64_t page_size, const struct move *moves,
                size_t count)
{
    struct chunk *chunk = NULL;
    size_t slot = 0;

    for (const struct move *move = moves; move < moves + count; move++) {
        for (uint64_t at = 0; at < page_size; at += BASE_PAGE_SIZE, slot++) {
            if (!chunk || chunk->count == limit || chunk->task.space != move->task.space) {
                g_array_set_size(batch->sheets, batch->sheets->len + 1);
                chunk = &g_array_index(batch->sheets, struct sheet, batch->sheets->len - 1).chunk;
                *chunk = (struct chunk){ .task = move->task,
                                         .addresses = batch->addresses + slot,
                                         .outcomes = batch->outcomes + slot,
                                         .sources = batch->sources + slot };
            }
            batch->addresses[slot] = move->address + at;
            chunk->count++;
        }
    }
}

static uint64_t run_chunk(void *context, uint32_t index, uint32_t worker)
{
    const struct batch *batch = context;
    struct sheet *sheet = &g_array_index(batch->sheets, struct sheet, index);
    const uint64_t before = worker ? clock_spent() : 0;

    chunk_move(&sheet->chunk, &batch->errand);
    sheet->worker = worker;
    sheet->spent_ns = worker ? clock_spent() - before : 0;
    return sheet->chunk.nr_moved;
}

/* A page takes the weightiest outcome of its base pages. */
static void fold(struct mover *mover, const struct batch *batch, size_t slot, struct move *move)
{
    static const uint8_t weights[NR_OUTCOMES] = {
        [OUTCOME_NEVER_RESIDENT] = 0, [OUTCOME_ALREADY_THERE] = 1, [OUTCOME_SHARED] = 2,
        [OUTCOME_MOVED] = 3,          [OUTCOME_BUSY] = 4,          [OUTCOME_NO_MEMORY] = 5,
        [OUTCOME_REFUSED] = 6,        [OUTCOME_EXITED] = 7,
    };
    const uint32_t space = move->task.space;
    const uint64_t address = batch->addresses[slot];
    const enum outcome outcome = batch->outcomes[slot];
    const bool moved = outcome == OUTCOME_MOVED && batch->errand.nodes;
    const bool arrived = moved || outcome == OUTCOME_ALREADY_THERE;
    const bool exists = outcome != OUTCOME_NEVER_RESIDENT && outcome != OUTCOME_EXITED;
    const bool fast = exists && arrived == batch->errand.to_fast;

    if (moved && mover->origins)
        origins_note(mover->origins, space, address, batch->sources[slot]);
    if (moved && fast)
        page_bits_add(&mover->promoted, space, address);
    else if (!fast && (arrived || !exists))
        page_bits_remove(&mover->promoted, space, address);
    if (weights[outcome] > weights[move->outcome])
        move->outcome = outcome;
    move->nr_moved += moved;
    move->nr_fast += fast;
    move->nr_promoted += fast && (moved || page_bits_contains(&mover->promoted, space, address));
}

static void book(struct mover *mover, const struct batch *batch, size_t per_move,
                 struct move *moves, size_t count)
{
    pthread_mutex_lock(&mover->promoted_lock);
    for (size_t i = 0; i < count; i++) {
        moves[i].outcome = OUTCOME_NEVER_RESIDENT;
        moves[i].nr_moved = moves[i].nr_fast = moves[i].nr_promoted = 0;
        for (size_t slot = i * per_move; slot < (i + 1) * per_move; slot++)
            fold(mover, batch, slot, &moves[i]);
    }
    pthread_mutex_unlock(&mover->promoted_lock);
    for (guint i = 0; i < batch->sheets->len; i++) {
        const struct sheet *sheet = &g_array_index(batch->sheets, struct sheet, i);

        if (sheet->worker)
            mover->lent_ns += sheet->spent_ns - sheet->chunk.moving_ns;
        else
            mover->moving_ns += sheet->chunk.moving_ns;
        if (sheet->chunk.refusal)
            mover->refusal = sheet->chunk.refusal;
    }
}

static void run(struct mover *mover, struct errand errand, uint64_t page_size, struct move *moves,
                size_t count)
{
    if (!count)
        return;

    const size_t per_move = page_size / BASE_PAGE_SIZE;
    g_autofree uint64_t *addresses = g_new(uint64_t, count * per_move);
    g_autofree uint8_t *outcomes = g_new(uint8_t, count * per_move);
    g_autofree int32_t *sources = g_new(int32_t, count * per_move);
    g_autoptr(GArray) sheets = g_array_new(FALSE, TRUE, sizeof(struct sheet));
    struct batch batch = { errand, addresses, outcomes, sources, sheets };

    cut(&batch, errand.nodes ? chunk_pages(mover) : CALL_PAGES, page_size, moves, count);
    if (errand.nodes)
        phases_switch(&mover->phases, errand.to_fast ? PHASE_PROMOTE : PHASE_DEMOTE, clock_now());
    pool_run(mover->pool, &(struct pool_job){ run_chunk, &batch, sheets->len, mover->pause });
    if (errand.nodes)
        phases_switch(&mover->phases, PHASE_VERIFY, clock_now());
    book(mover, &batch, per_move, moves, count);
}

static struct errand errand_to(struct mover *mover, enum direction direction, const GArray *nodes)
{
    return (struct errand){ mover->kernel, mover->tiers->fast, direction == TO_FAST,
                            nodes,         &mover->governor,   &mover->flows[direction] };
}

void mover_move(struct mover *mover, enum direction direction, struct move *moves, size_t count)
{
    const GArray *nodes = direction == TO_FAST ? mover->tiers->fast : mover->tiers->slow;

    run(mover, errand_to(mover, direction, nodes), mover->page_size, moves, count);
}

void mover_survey(struct mover *mover, struct move *moves, size_t count)
{
    run(mover, errand_to(mover, TO_FAST, NULL), mover->page_size, moves, count);
}

void mover_expel(struct mover *mover, struct move *moves, size_t count)
{
    run(mover, errand_to(mover, TO_SLOW, mover->tiers->slow), BASE_PAGE_SIZE, moves, count);
}

void mover_send(struct mover *mover, int32_t node, struct move *moves, size_t count)
{
    g_autoptr(GArray) nodes = id_list_new();
    struct errand errand = errand_to(mover, TO_FAST, g_array_append_val(nodes, node));

    errand.fast = nodes;
    run(mover, errand, BASE_PAGE_SIZE, moves, count);
}

bool mover_has_promoted(struct mover *mover, uint32_t space, uint64_t address)
{
    pthread_mutex_lock(&mover->promoted_lock);

    const bool is_promoted = page_bits_contains(&mover->promoted, space, address);

    pthread_mutex_unlock(&mover->promoted_lock);
    return is_promoted;
}

void mover_release(struct mover *mover)
{
    g_clear_pointer(&mover->pool, pool_free);
    page_bits_release(&mover->promoted);
}
