#include "analyze/policies/parts/reclaimer.h"

void reclaimer_init(struct reclaimer *reclaimer, struct touches *touches)
{
    const struct tiering *tiering = touches->tiering;

    *reclaimer = (struct reclaimer){ .touches = touches };
    stamped_queue_init(&reclaimer->queue, MIN(tiering->capacity, tiering_nr_pages(tiering)));
}

void reclaimer_release(struct reclaimer *reclaimer)
{
    stamped_queue_release(&reclaimer->queue);
}

void reclaimer_add(struct reclaimer *reclaimer, uint32_t page)
{
    struct touched_page *record = &reclaimer->touches->pages[page];
    const struct stamped_page entry = { page, touches_stamp(reclaimer->touches),
                                        .group = record->group };

    if (stamped_queue_is_full(&reclaimer->queue)) {
        stamped_queue_close_up(&reclaimer->queue);
        reclaimer_start_afresh(reclaimer);
    }
    record->ticket = stamped_queue_push(&reclaimer->queue, entry);
}

/* By what to multiply recent accesses, for those to be expected in one unit of a stamp. */
static double per_stamp(const struct touches *touches)
{
    return NS_PER_MS / touches_counted_ns(touches);
}

/* While victims are wanted at one moment, it looks for ever more, so that their fetches overlap. */
static void find_suspects(struct reclaimer *reclaimer)
{
    struct touches *touches = reclaimer->touches;
    const struct stamped_queue queue = reclaimer->queue;
    const uint32_t wanted = CLAMP(2 * reclaimer->nr_suspects, 1, MAX_SUSPECTS);
    uint32_t found = 0, rank = 0;

    touches_follow_clock(touches);

    const uint32_t now = touches_stamp(touches);
    const double scale = per_stamp(touches);
    const float *shares = touches->shares, common = touches_common(touches);

    for (uint32_t at = queue.front; found < wanted && rank < stamped_queue_length(&queue);
         at = stamped_queue_after(&queue, at), rank++) {
        const struct stamped_page *entry = &queue.ring[at];
        const double expected = (now - entry->stamp) * scale * (shares[entry->group] + common);

        if (dice_exponential(&touches->dice) <= expected)
            continue;
        reclaimer->suspects[found++] = rank;
        if (stamped_queue_is_valid(&queue, entry->ticket))
            tiering_prefetch(touches->tiering, entry->page);
    }
    reclaimer_start_afresh(reclaimer);
    reclaimer->nr_suspects = found;
    reclaimer->nr_searched = rank;
}

static void spare_up_to(struct reclaimer *reclaimer, uint32_t rank)
{
    stamped_queue_rotate(&reclaimer->queue, rank - reclaimer->nr_passed,
                         touches_stamp(reclaimer->touches));
    reclaimer->nr_passed = rank;
}

static struct stamped_page take_suspect(struct reclaimer *reclaimer)
{
    while (reclaimer->next_suspect == reclaimer->nr_suspects) {
        spare_up_to(reclaimer, reclaimer->nr_searched);
        find_suspects(reclaimer);
    }
    spare_up_to(reclaimer, reclaimer->suspects[reclaimer->next_suspect++]);
    reclaimer->nr_passed++;
    return stamped_queue_pop(&reclaimer->queue);
}

/* The sparing ends, as no time passes meanwhile. */
uint32_t reclaimer_take(struct reclaimer *reclaimer)
{
    struct touches *touches = reclaimer->touches;

    for (;;) {
        const struct stamped_page suspect = take_suspect(reclaimer);

        if (!stamped_queue_is_valid(&reclaimer->queue, suspect.ticket))
            continue;

        const double own = recent_sum(touches->pages[suspect.page].accesses);

        if (dice_exponential(&touches->dice) >
            (touches_stamp(touches) - suspect.stamp) * per_stamp(touches) * own)
            return suspect.page;
        reclaimer_add(reclaimer, suspect.page);
    }
}
