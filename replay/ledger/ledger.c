#include "replay/ledger/ledger.h"

#include "common/base/clock.h"
#include "replay/ledger/places.h"

static const struct schedule_range *range_at(const struct schedule *schedule, uint32_t index)
{
    return &g_array_index(schedule->ranges, struct schedule_range, index);
}

struct ledger *ledger_new(struct matcher *matcher, struct mover *mover, struct tally *tally)
{
    const struct schedule *schedule = matcher->schedule;
    const uint32_t shift = (uint32_t)__builtin_ctzll(schedule->page_size);
    struct ledger *ledger = g_new(struct ledger, 1);

    *ledger = (struct ledger){
        .schedule = schedule,
        .matcher = matcher,
        .mover = mover,
        .tally = tally,
        .ids = { .shift = shift },
        .holders = { .shift = shift },
        .parked = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .nr_places = schedule->capacity / schedule->page_size,
    };
    for (int way = 0; way < NR_DIRECTIONS; way++)
        ledger->batches[way] =
            (struct batch){ .ids = g_new(uint32_t, mover_most_pages(mover)),
                            .moves = g_new(struct move, mover_most_pages(mover)) };
    *tally = (struct tally){ 0 };
    for (uint32_t i = 0; i < schedule->ranges->len; i++) {
        const struct schedule_range *range = range_at(schedule, i);

        if (range->verb != VERB_FREE)
            tally->planned[range->verb] += range->length / schedule->page_size;
    }
    return ledger;
}

void ledger_free(struct ledger *ledger)
{
    if (!ledger)
        return;
    for (int i = 0; i < NR_QUEUES; i++)
        queue_release(&ledger->queues[i]);
    page_map_release(&ledger->ids);
    page_map_release(&ledger->holders);
    g_free(ledger->pages);
    g_hash_table_unref(ledger->parked);
    for (int way = 0; way < NR_DIRECTIONS; way++) {
        g_free(ledger->batches[way].ids);
        g_free(ledger->batches[way].moves);
    }
    g_free(ledger);
}

static void end_move(struct ledger *ledger, struct page *page, enum outcome outcome)
{
    if (page->pending != NOTHING_PENDING)
        ledger->tally->ended[page->pending][outcome]++;
    page->pending = NOTHING_PENDING;
}

static bool is_matched(const struct ledger *ledger, uint32_t region)
{
    return ledger->matcher->matches[region].quality >= MATCH_SIMILAR;
}

/* Ends the pending move, if any, without another try: by what held it up, or else by `cause`. */
static void abandon_move(struct ledger *ledger, uint32_t id, enum outcome cause)
{
    struct page *page = page_at(ledger, id);
    const bool is_untried =
        page->obstacle == OUTCOME_SUPERSEDED ||
        (page->obstacle == OUTCOME_UNMATCHED && is_matched(ledger, page->region));

    end_move(ledger, page, is_untried ? cause : page->obstacle);
}

static uint32_t intern_page(struct ledger *ledger, uint32_t region, int64_t offset)
{
    uint32_t *id = page_map_at(&ledger->ids, region, (uint64_t)offset);

    if (*id != NO_INDEX)
        return *id;
    if (ledger->nr_pages == ledger->nr_allocated) {
        ledger->nr_allocated = MAX(2 * ledger->nr_pages, 64);
        ledger->pages = g_renew(struct page, ledger->pages, ledger->nr_allocated);
    }
    ledger->pages[ledger->nr_pages] =
        (struct page){ .offset = offset, .region = region, .pending = NOTHING_PENDING };
    return *id = ledger->nr_pages++;
}

static void enter_page(struct ledger *ledger, enum verb verb, uint32_t region, int64_t offset)
{
    const uint32_t id = intern_page(ledger, region, offset);
    struct page *page = page_at(ledger, id);

    if (page->pending != NOTHING_PENDING)
        abandon_move(ledger, id, OUTCOME_SUPERSEDED);
    page->wanted = verb == VERB_START || verb == VERB_FAST;
    page->obstacle = OUTCOME_SUPERSEDED;
    if (verb != VERB_FREE) {
        page->pending = (uint8_t)verb;
        queue_push(&ledger->queues[page->wanted ? PROMOTIONS : DEMOTIONS], id);
    } else if (page->held) {
        queue_push(&ledger->queues[SPARE], id);
    }
}

void ledger_prepare(struct ledger *ledger, uint32_t step)
{
    const struct schedule *schedule = ledger->schedule;

    if (step < ledger->nr_prepared || step == schedule->steps->len)
        return;
    ledger->nr_prepared = step + 1;
    for (uint32_t i = ledger->nr_entered; i < schedule_step_end(schedule, step); i++) {
        const struct schedule_range *range = range_at(schedule, i);

        for (uint64_t at = 0; at < range->length; at += schedule->page_size)
            intern_page(ledger, range->region, range->offset + (int64_t)at);
    }
}

void ledger_enter(struct ledger *ledger, uint32_t step)
{
    const struct schedule *schedule = ledger->schedule;

    for (uint32_t i = g_array_index(schedule->steps, struct schedule_step, step).first_range;
         i < schedule_step_end(schedule, step); i++) {
        const struct schedule_range *range = range_at(schedule, i);

        for (uint64_t at = 0; at < range->length; at += schedule->page_size)
            enter_page(ledger, range->verb, range->region, range->offset + (int64_t)at);
        ledger->nr_entered = i + 1;
    }
}

static enum outcome outcome_of(enum location location)
{
    if (location == LOCATION_UNMATCHED)
        return OUTCOME_UNMATCHED;
    return location == LOCATION_UNMAPPED ? OUTCOME_NEVER_RESIDENT : OUTCOME_EXITED;
}

/*
 * Demotes up to `limit` pages of a queue. None waits for its region or its first touch: whatever
 * is born later is born slow.
 */
static void demote_batch(struct ledger *ledger, enum queue_name from, uint64_t limit)
{
    uint64_t *bytes =
        from == SPARE ? &ledger->tally->evicted_bytes : &ledger->tally->moved_bytes[VERB_SLOW];
    struct batch *batch = batch_begin(ledger, TO_SLOW);
    uint32_t id;

    while (batch->count < MIN(limit, batch->limit) && queue_pop(&ledger->queues[from], &id)) {
        struct page *page = page_at(ledger, id);

        if (from == SPARE ? page->wanted || !page->held : page->pending != VERB_SLOW)
            continue;

        const enum location location = batch_add(ledger, batch, id);

        if (location != LOCATION_FOUND) {
            end_move(ledger, page, outcome_of(location));
            place_give_up(ledger, page);
            limit -= from == SPARE;
        }
    }
    mover_move(ledger->mover, TO_SLOW, batch->moves, batch->count);
    for (uint32_t i = 0; i < batch->count; i++) {
        const struct move *move = &batch->moves[i];
        struct page *page = page_at(ledger, batch->ids[i]);

        *bytes += (uint64_t)move->nr_moved * BASE_PAGE_SIZE;
        end_move(ledger, page, move->outcome);
        /* What was fast anyway, such as a library, does not keep the place. */
        if (move->nr_promoted && page->held)
            queue_push(&ledger->queues[STUCK], batch->ids[i]);
        else
            place_give_up(ledger, page);
    }
}

static uint64_t room(const struct ledger *ledger)
{
    return ledger->nr_places - ledger->nr_held;
}

static void take_places_of_the_dead(struct ledger *ledger)
{
    struct task task;

    if (ledger->nr_endings == ledger->matcher->nr_endings)
        return;
    ledger->nr_endings = ledger->matcher->nr_endings;
    for (uint32_t id = 0; id < ledger->nr_pages; id++)
        if (page_at(ledger, id)->held &&
            !matcher_task(ledger->matcher, page_at(ledger, id)->region, &task))
            place_give_up(ledger, page_at(ledger, id));
}

static void make_room(struct ledger *ledger, uint64_t needed)
{
    if (room(ledger) < needed)
        take_places_of_the_dead(ledger);
    while (room(ledger) < needed && !queue_is_empty(&ledger->queues[SPARE]))
        demote_batch(ledger, SPARE, needed - room(ledger));
}

/* Puts a page where its wait for a region costs nothing. */
static void park(struct ledger *ledger, uint32_t id)
{
    void *region = GUINT_TO_POINTER(page_at(ledger, id)->region);
    GArray *ids = g_hash_table_lookup(ledger->parked, region);

    if (!ids) {
        ids = g_array_new(FALSE, FALSE, sizeof(id));
        g_hash_table_insert(ledger->parked, region, ids);
    }
    if (!page_at(ledger, id)->parked)
        g_array_append_val(ids, id);
    page_at(ledger, id)->parked = true;
}

static gboolean unpark_if_matched(void *region, void *pages, void *context)
{
    struct ledger *ledger = context;
    const GArray *ids = pages;

    if (!is_matched(ledger, GPOINTER_TO_UINT(region)))
        return FALSE;
    for (guint i = 0; i < ids->len; i++) {
        page_at(ledger, g_array_index(ids, uint32_t, i))->parked = false;
        queue_push(&ledger->queues[WAITING], g_array_index(ids, uint32_t, i));
    }
    return TRUE;
}

/* Ends a promotion, or has it wait if time may help. */
static void settle_promotion(struct ledger *ledger, uint32_t id, enum outcome outcome)
{
    struct page *page = page_at(ledger, id);

    if (outcome == OUTCOME_UNMATCHED) {
        page->obstacle = (uint8_t)outcome;
        park(ledger, id);
    } else if (outcome == OUTCOME_NEVER_RESIDENT || outcome == OUTCOME_OVER_CAPACITY) {
        page->obstacle = (uint8_t)outcome;
        queue_push(&ledger->queues[WAITING], id);
    } else if (outcome == OUTCOME_EXITED && page->obstacle != OUTCOME_SUPERSEDED) {
        abandon_move(ledger, id, OUTCOME_EXITED);
    } else {
        end_move(ledger, page, outcome);
    }
}

static bool is_resident(const struct move *surveyed)
{
    return surveyed->outcome == OUTCOME_MOVED || surveyed->outcome == OUTCOME_ALREADY_THERE;
}

/* Leaves in the batch only pages that are resident and have a place to go to. */
static void admit(struct ledger *ledger, struct batch *batch)
{
    uint64_t needed = 0;
    uint32_t nr_admitted = 0;

    mover_survey(ledger->mover, batch->moves, batch->count);
    for (uint32_t i = 0; i < batch->count; i++)
        needed += is_resident(&batch->moves[i]) && !page_at(ledger, batch->ids[i])->held;
    make_room(ledger, needed);

    uint64_t left = room(ledger);

    for (uint32_t i = 0; i < batch->count; i++) {
        const bool held = page_at(ledger, batch->ids[i])->held;

        if (!is_resident(&batch->moves[i])) {
            settle_promotion(ledger, batch->ids[i], batch->moves[i].outcome);
        } else if (!held && !left) {
            settle_promotion(ledger, batch->ids[i], OUTCOME_OVER_CAPACITY);
        } else {
            left -= !held;
            batch->ids[nr_admitted] = batch->ids[i];
            batch->moves[nr_admitted++] = batch->moves[i];
        }
    }
    batch->count = nr_admitted;
}

/* Returns how many pages it took from the queue. */
static uint32_t promote_batch(struct ledger *ledger, enum queue_name from, uint32_t limit)
{
    struct batch *batch = batch_begin(ledger, TO_FAST);
    uint32_t id, nr_taken = 0;

    for (; nr_taken < MIN(limit, batch->limit) && queue_pop(&ledger->queues[from], &id);
         nr_taken++) {
        if (!page_at(ledger, id)->wanted || page_at(ledger, id)->pending == NOTHING_PENDING)
            continue;

        const enum location location = batch_add(ledger, batch, id);

        if (location != LOCATION_FOUND)
            settle_promotion(ledger, id, outcome_of(location));
    }
    if (room(ledger) < batch->count)
        admit(ledger, batch);
    mover_move(ledger->mover, TO_FAST, batch->moves, batch->count);
    for (uint32_t i = 0; i < batch->count; i++) {
        const struct move *move = &batch->moves[i];
        struct page *page = page_at(ledger, batch->ids[i]);

        ledger->tally->moved_bytes[page->pending] += (uint64_t)move->nr_moved * BASE_PAGE_SIZE;
        if (move->nr_fast)
            place_take(ledger, batch->ids[i], move);
        if (move->outcome == OUTCOME_MOVED)
            end_move(ledger, page, OUTCOME_MOVED);
        else
            settle_promotion(ledger, batch->ids[i], move->outcome);
    }
    return nr_taken;
}

bool ledger_has_work(const struct ledger *ledger)
{
    return !queue_is_empty(&ledger->queues[DEMOTIONS]) ||
           !queue_is_empty(&ledger->queues[PROMOTIONS]);
}

/* Taking turns keeps the fast tier full through a long step, and lets no promotion starve. */
static bool is_turn_to_promote(struct ledger *ledger)
{
    const uint32_t next = MIN(queue_length(&ledger->queues[PROMOTIONS]),
                              mover_batch_pages(ledger->mover, ledger->schedule->page_size));

    return queue_is_empty(&ledger->queues[DEMOTIONS]) ||
           (ledger->has_demoted && next && room(ledger) >= next);
}

void ledger_apply(struct ledger *ledger, uint64_t deadline)
{
    places_follow_regions(ledger);
    while (ledger_has_work(ledger)) {
        ledger->has_demoted = !is_turn_to_promote(ledger);
        if (ledger->has_demoted)
            demote_batch(ledger, DEMOTIONS, UINT64_MAX);
        else
            promote_batch(ledger, PROMOTIONS, UINT32_MAX);
        if (clock_now() >= deadline)
            return;
    }
}

bool ledger_is_waiting(const struct ledger *ledger)
{
    return !queue_is_empty(&ledger->queues[WAITING]) || g_hash_table_size(ledger->parked);
}

void ledger_retry(struct ledger *ledger, uint64_t deadline)
{
    places_follow_regions(ledger);
    queue_take_all(&ledger->queues[SPARE], &ledger->queues[STUCK]);
    g_hash_table_foreach_remove(ledger->parked, unpark_if_matched, ledger);
    for (uint32_t left = queue_length(&ledger->queues[WAITING]); left;) {
        left -= promote_batch(ledger, WAITING, left);
        if (clock_now() >= deadline)
            return;
    }
}

static enum outcome why_untried(const struct ledger *ledger, uint32_t region)
{
    struct task task;

    if (!is_matched(ledger, region))
        return OUTCOME_UNMATCHED;
    return matcher_task(ledger->matcher, region, &task) ? OUTCOME_NOT_REACHED : OUTCOME_EXITED;
}

void ledger_finish(struct ledger *ledger)
{
    const struct schedule *schedule = ledger->schedule;

    for (uint32_t id = 0; id < ledger->nr_pages; id++)
        abandon_move(ledger, id, why_untried(ledger, page_at(ledger, id)->region));
    for (; ledger->nr_entered < schedule->ranges->len; ledger->nr_entered++) {
        const struct schedule_range *range = range_at(schedule, ledger->nr_entered);

        if (range->verb != VERB_FREE)
            ledger->tally->ended[range->verb][OUTCOME_NOT_REACHED] +=
                range->length / schedule->page_size;
    }
}
