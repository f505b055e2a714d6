#include "replay/mover.h"

#include <errno.h>

#include "common/clock/clock.h"

#define UNWRITTEN INT32_MIN

enum {
    BATCHED_ATTEMPTS = 2
};

/* Base pages of one task. Those still to be tried have OUTCOME_BUSY. */
struct chunk {
    struct task task;
    enum direction direction;
    bool survey;
    size_t count;
    uint64_t addresses[CALL_PAGES];
    struct move *owners[CALL_PAGES];
    enum outcome outcomes[CALL_PAGES];
};

static int64_t call(const struct mover *mover, struct task task, size_t count,
                    const uint64_t *addresses, const int32_t *nodes, int32_t *status)
{
    for (size_t i = 0; i < count; i++)
        status[i] = UNWRITTEN;
    return mover->kernel.move_pages(mover->kernel.context, task, count, addresses, nodes, status);
}

static bool has_arrived(const struct mover *mover, enum direction direction, int32_t node)
{
    return node >= 0 && id_list_contains(mover->tiers->fast, node) == (direction == TO_FAST);
}

/* A zombie gives EINVAL. */
static bool means_exit(int64_t result)
{
    return result == -ESRCH || result == -EINVAL;
}

static enum outcome explain_call(struct mover *mover, int64_t result)
{
    if (means_exit(result))
        return OUTCOME_EXITED;
    if (result == -ENOMEM)
        return OUTCOME_NO_MEMORY;
    if (result >= 0 || result == -EINTR || result == -EAGAIN)
        return OUTCOME_BUSY;
    mover->refusal = (int)-result;
    return OUTCOME_REFUSED;
}

/* `status` is what the move wrote for the page, and `after` what the query that followed did. */
static enum outcome explain_page(struct mover *mover, enum direction direction, int64_t result,
                                 int32_t status, int32_t after)
{
    if (has_arrived(mover, direction, after >= 0 ? after : status))
        return OUTCOME_MOVED;
    if (status == -EACCES)
        return OUTCOME_SHARED;
    if (status == -ENOMEM)
        return OUTCOME_NO_MEMORY;
    if ((status == -ENOENT || status == -EFAULT) && after < 0)
        return OUTCOME_NEVER_RESIDENT;
    return explain_call(mover, result);
}

/* Tries once to move the busy pages from `first` to `end`. */
static void attempt(struct mover *mover, struct chunk *chunk, size_t first, size_t end,
                    int32_t node)
{
    uint64_t addresses[CALL_PAGES];
    int32_t nodes[CALL_PAGES], status[CALL_PAGES], after[CALL_PAGES];
    size_t slots[CALL_PAGES], count = 0;
    bool progressed = false;

    for (size_t i = first; i < end; i++) {
        if (chunk->outcomes[i] == OUTCOME_BUSY) {
            addresses[count] = chunk->addresses[i];
            nodes[count] = node;
            slots[count++] = i;
        }
    }
    if (!count)
        return;

    const uint64_t began = clock_spent();
    const int64_t result = call(mover, chunk->task, count, addresses, nodes, status);
    const int64_t checked = call(mover, chunk->task, count, addresses, NULL, after);

    for (size_t i = 0; i < count; i++) {
        chunk->outcomes[slots[i]] = explain_page(
            mover, chunk->direction, means_exit(checked) ? checked : result, status[i], after[i]);
        progressed |= chunk->outcomes[slots[i]] == OUTCOME_MOVED;
    }
    if (progressed)
        mover->moving_ns += clock_spent() - began;
}

static void move_chunk(struct mover *mover, struct chunk *chunk)
{
    const GArray *nodes = chunk->direction == TO_FAST ? mover->tiers->fast : mover->tiers->slow;

    for (guint n = 0; n < nodes->len; n++) {
        const int32_t node = g_array_index(nodes, int32_t, n);

        for (size_t i = 0; i < chunk->count; i++)
            if (chunk->outcomes[i] == OUTCOME_NO_MEMORY)
                chunk->outcomes[i] = OUTCOME_BUSY;
        for (int tries = 0; tries < BATCHED_ATTEMPTS; tries++)
            attempt(mover, chunk, 0, chunk->count, node);
        /* One pinned page can make the kernel skip those after it in a batch. */
        for (size_t i = 0; i < chunk->count; i++)
            if (chunk->outcomes[i] == OUTCOME_BUSY)
                attempt(mover, chunk, i, i + 1, node);
    }
}

/* A page takes the weightiest outcome of its base pages. */
static void fold(struct mover *mover, const struct chunk *chunk, size_t slot)
{
    static const uint8_t weights[NR_OUTCOMES] = {
        [OUTCOME_NEVER_RESIDENT] = 0, [OUTCOME_ALREADY_THERE] = 1, [OUTCOME_SHARED] = 2,
        [OUTCOME_MOVED] = 3,          [OUTCOME_BUSY] = 4,          [OUTCOME_NO_MEMORY] = 5,
        [OUTCOME_REFUSED] = 6,        [OUTCOME_EXITED] = 7,
    };
    struct move *move = chunk->owners[slot];
    const uint64_t address = chunk->addresses[slot];
    const enum outcome outcome = chunk->outcomes[slot];
    const bool moved = outcome == OUTCOME_MOVED && !chunk->survey;
    const bool arrived = moved || outcome == OUTCOME_ALREADY_THERE;
    const bool exists = outcome != OUTCOME_NEVER_RESIDENT && outcome != OUTCOME_EXITED;
    const bool fast = exists && arrived == (chunk->direction == TO_FAST);

    if (moved && fast)
        page_set_add(&mover->promoted, chunk->task.space, address);
    else if (!fast && (arrived || !exists))
        page_set_remove(&mover->promoted, chunk->task.space, address);
    if (weights[outcome] > weights[move->outcome])
        move->outcome = outcome;
    move->nr_moved += moved;
    move->nr_fast += fast;
    move->nr_promoted += fast && page_set_contains(&mover->promoted, chunk->task.space, address);
}

static void flush(struct mover *mover, struct chunk *chunk)
{
    int32_t before[CALL_PAGES];
    const int64_t result = call(mover, chunk->task, chunk->count, chunk->addresses, NULL, before);

    for (size_t i = 0; i < chunk->count; i++) {
        if (result)
            chunk->outcomes[i] = explain_call(mover, result);
        else if (before[i] < 0)
            chunk->outcomes[i] = OUTCOME_NEVER_RESIDENT;
        else if (has_arrived(mover, chunk->direction, before[i]))
            chunk->outcomes[i] = OUTCOME_ALREADY_THERE;
        else
            chunk->outcomes[i] = chunk->survey ? OUTCOME_MOVED : OUTCOME_BUSY;
    }
    if (!result && !chunk->survey)
        move_chunk(mover, chunk);
    for (size_t i = 0; i < chunk->count; i++)
        fold(mover, chunk, i);
    chunk->count = 0;
    if (mover->pause.call)
        mover->pause.call(mover->pause.context);
}

static void run(struct mover *mover, enum direction direction, bool survey, struct move *moves,
                size_t count)
{
    struct chunk chunk = { .direction = direction, .survey = survey };

    for (struct move *move = moves; move < moves + count; move++) {
        move->outcome = OUTCOME_NEVER_RESIDENT;
        move->nr_moved = move->nr_fast = move->nr_promoted = 0;
        for (uint64_t at = 0; at < mover->page_size; at += BASE_PAGE_SIZE) {
            if (chunk.count == CALL_PAGES || (chunk.count && chunk.task.space != move->task.space))
                flush(mover, &chunk);
            chunk.task = move->task;
            chunk.addresses[chunk.count] = move->address + at;
            chunk.owners[chunk.count++] = move;
        }
    }
    if (chunk.count)
        flush(mover, &chunk);
}

void mover_move(struct mover *mover, enum direction direction, struct move *moves, size_t count)
{
    run(mover, direction, false, moves, count);
}

void mover_survey(struct mover *mover, struct move *moves, size_t count)
{
    run(mover, TO_FAST, true, moves, count);
}

void mover_release(struct mover *mover)
{
    page_set_release(&mover->promoted);
}
