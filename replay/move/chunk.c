#include "replay/move/chunk.h"

#include <errno.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/units.h"
#include "common/events/observation.h"
#include "common/numa/id_list.h"

#define UNWRITTEN INT32_MIN

enum {
    BATCHED_ATTEMPTS = 2
};

static int64_t call(const struct errand *errand, struct task task, size_t count,
                    const uint64_t *addresses, const int32_t *nodes, int32_t *status)
{
    for (size_t i = 0; i < count; i++)
        status[i] = UNWRITTEN;
    return errand->kernel.move_pages(errand->kernel.context, task, count, addresses, nodes, status);
}

static bool has_arrived(const struct errand *errand, int32_t node)
{
    return node >= 0 && id_list_contains(errand->fast, node) == errand->to_fast;
}

/* A zombie gives EINVAL. */
static bool means_exit(int64_t result)
{
    return result == -ESRCH || result == -EINVAL;
}

static enum outcome explain_call(struct chunk *chunk, int64_t result)
{
    if (means_exit(result))
        return OUTCOME_EXITED;
    if (result == -ENOMEM)
        return OUTCOME_NO_MEMORY;
    if (result >= 0 || result == -EINTR || result == -EAGAIN)
        return OUTCOME_BUSY;
    chunk->refusal = (int)-result;
    return OUTCOME_REFUSED;
}

/* `status` is what the move wrote for the page, and `after` what the query that followed did. */
static enum outcome explain_page(struct chunk *chunk, const struct errand *errand, int64_t result,
                                 int32_t status, int32_t after)
{
    if (has_arrived(errand, after >= 0 ? after : status))
        return OUTCOME_MOVED;
    if (status == -EACCES)
        return OUTCOME_SHARED;
    if (status == -ENOMEM)
        return OUTCOME_NO_MEMORY;
    if ((status == -ENOENT || status == -EFAULT) && after < 0)
        return OUTCOME_NEVER_RESIDENT;
    return explain_call(chunk, result);
}

static bool all_are(const int32_t *status, size_t count, int32_t node)
{
    for (size_t i = 0; i < count; i++)
        if (status[i] != node)
            return false;
    return true;
}

/* Tries once to move the busy pages from `first` to `end`. */
static void attempt(struct chunk *chunk, const struct errand *errand, size_t first, size_t end,
                    int32_t node)
{
    uint64_t addresses[CALL_PAGES];
    int32_t nodes[CALL_PAGES], status[CALL_PAGES], after[CALL_PAGES];
    size_t slots[CALL_PAGES], count = 0;
    uint32_t nr_moved = 0;

    for (size_t i = first; i < end; i++) {
        if (chunk->outcomes[i] == OUTCOME_BUSY) {
            addresses[count] = chunk->addresses[i];
            nodes[count] = node;
            slots[count++] = i;
        }
    }
    if (!count)
        return;

    const uint64_t delay = governor_book(errand->governor, count, clock_now());

    if (delay)
        g_usleep(delay / 1000);
    errand->flow->begun += count;

    const uint64_t began = clock_now(), spent = clock_spent();
    const int64_t result = call(errand, chunk->task, count, addresses, nodes, status);
    const uint64_t cpu_ns = clock_spent() - spent, wall_ns = clock_now() - began;
    const bool is_sure = result == 0 && all_are(status, count, node);
    const int64_t checked = is_sure ? 0 : call(errand, chunk->task, count, addresses, NULL, after);

    errand->flow->ended += count;
    for (size_t i = 0; i < count; i++) {
        const enum outcome outcome =
            is_sure ? OUTCOME_MOVED
                    : explain_page(chunk, errand, means_exit(checked) ? checked : result, status[i],
                                   after[i]);

        chunk->outcomes[slots[i]] = (uint8_t)outcome;
        nr_moved += outcome == OUTCOME_MOVED;
    }
    governor_note(errand->governor, count, nr_moved, cpu_ns, wall_ns);
    chunk->nr_moved += nr_moved;
    chunk->moving_ns += nr_moved ? cpu_ns : 0;
}

/* The pages still to be tried have OUTCOME_BUSY. */
static void fill_node(struct chunk *chunk, const struct errand *errand, int32_t node)
{
    for (int tries = 0; tries < BATCHED_ATTEMPTS; tries++) {
        attempt(chunk, errand, 0, chunk->count, node);
        if (!memchr(chunk->outcomes, OUTCOME_BUSY, chunk->count))
            return;
    }
    /* One pinned page can make the kernel skip those after it in a batch. */
    for (size_t i = 0; i < chunk->count; i++)
        if (chunk->outcomes[i] == OUTCOME_BUSY)
            attempt(chunk, errand, i, i + 1, node);
}

/* A huge page that is born during the query seems to lack its beginning, but will move whole. */
static bool may_be_torn(const struct chunk *chunk)
{
    for (size_t first = 0, last = PAGES_IN_HUGE - 1; last < chunk->count; first++, last++)
        if (chunk->sources[first] < 0 && chunk->sources[last] >= 0 &&
            chunk->addresses[first] % HUGE_PAGE_SIZE == 0 &&
            chunk->addresses[last] - chunk->addresses[first] == HUGE_PAGE_SIZE - BASE_PAGE_SIZE)
            return true;
    return false;
}

static int64_t find_sources(struct chunk *chunk, const struct errand *errand)
{
    const int64_t result =
        call(errand, chunk->task, chunk->count, chunk->addresses, NULL, chunk->sources);

    return result || !may_be_torn(chunk)
               ? result
               : call(errand, chunk->task, chunk->count, chunk->addresses, NULL, chunk->sources);
}

void chunk_move(struct chunk *chunk, const struct errand *errand)
{
    const int64_t result = find_sources(chunk, errand);

    for (size_t i = 0; i < chunk->count; i++) {
        if (result)
            chunk->outcomes[i] = (uint8_t)explain_call(chunk, result);
        else if (i && chunk->sources[i] == chunk->sources[i - 1])
            chunk->outcomes[i] = chunk->outcomes[i - 1];
        else if (chunk->sources[i] < 0)
            chunk->outcomes[i] = OUTCOME_NEVER_RESIDENT;
        else if (has_arrived(errand, chunk->sources[i]))
            chunk->outcomes[i] = OUTCOME_ALREADY_THERE;
        else
            chunk->outcomes[i] = errand->nodes ? OUTCOME_BUSY : OUTCOME_MOVED;
    }
    for (guint n = 0; !result && errand->nodes && n < errand->nodes->len; n++) {
        for (size_t i = 0; n && i < chunk->count; i++)
            if (chunk->outcomes[i] == OUTCOME_NO_MEMORY)
                chunk->outcomes[i] = OUTCOME_BUSY;
        fill_node(chunk, errand, g_array_index(errand->nodes, int32_t, n));
    }
}
