#include "replay/ledger/places.h"

#include "common/base/clock.h"

void place_give_up(struct ledger *ledger, struct page *page)
{
    ledger->nr_held -= page->held;
    page->held = false;
}

void place_take(struct ledger *ledger, uint32_t id, const struct move *move)
{
    uint32_t *holder = page_map_at(&ledger->holders, move->task.space, move->address);
    struct page *page = page_at(ledger, id);
    struct page *former = *holder == NO_INDEX ? page : page_at(ledger, *holder);

    /* Another region has had this address: evicting its page would demote this one. */
    if (former != page && former->held && former->address == move->address)
        place_give_up(ledger, former);
    *holder = id;
    ledger->nr_held += !page->held;
    page->held = true;
    page->address = move->address;
    page->live = ledger->matcher->matches[page->region].region;
    ledger->tally->peak_places = MAX(ledger->tally->peak_places, ledger->nr_held);
}

struct batch *batch_begin(struct ledger *ledger, enum direction direction)
{
    struct batch *batch = &ledger->batches[direction];

    phases_switch(&ledger->mover->phases, PHASE_RESOLVE, clock_now());
    batch->count = 0;
    batch->limit = mover_batch_pages(ledger->mover, ledger->schedule->page_size);
    return batch;
}

enum location batch_add(struct ledger *ledger, struct batch *batch, uint32_t id)
{
    const struct page *page = page_at(ledger, id);
    const uint32_t region = page->region;
    struct move *move = &batch->moves[batch->count];
    enum location location;

    if (page->held && !page->wanted)
        location =
            matcher_task(ledger->matcher, region, &move->task) ? LOCATION_FOUND : LOCATION_EXITED;
    else
        location =
            matcher_locate(ledger->matcher, region, page->offset, &move->task, &move->address);
    if (page->held)
        move->address = page->address;
    if (location == LOCATION_FOUND)
        batch->ids[batch->count++] = id;
    return location;
}

/* Sends back what was promoted in a look-alike. ledger_refill promotes the right pages. */
static void correct_batch(struct ledger *ledger, struct batch *batch)
{
    mover_move(ledger->mover, TO_SLOW, batch->moves, batch->count);
    for (uint32_t i = 0; i < batch->count; i++) {
        const uint32_t id = batch->ids[i];
        struct move *move = &batch->moves[i];

        ledger->tally->evicted_bytes += (uint64_t)move->nr_moved * BASE_PAGE_SIZE;
        place_give_up(ledger, page_at(ledger, id));
        if (page_at(ledger, id)->wanted &&
            matcher_locate(ledger->matcher, page_at(ledger, id)->region,
                           page_at(ledger, id)->offset, &move->task,
                           &move->address) == LOCATION_FOUND)
            place_take(ledger, id, move);
    }
    batch->count = 0;
}

void places_follow_regions(struct ledger *ledger)
{
    if (ledger->nr_changes == ledger->matcher->nr_changes)
        return;
    ledger->nr_changes = ledger->matcher->nr_changes;

    struct batch *batch = batch_begin(ledger, TO_SLOW);

    for (uint32_t id = 0; id < ledger->nr_pages; id++) {
        const struct page *page = page_at(ledger, id);
        const uint32_t region = page->region;
        struct move *move = &batch->moves[batch->count];
        uint64_t displacement = 0;
        const enum drift drift =
            page->held ? matcher_drift(ledger->matcher, region, page->live, &displacement)
                       : DRIFT_NONE;

        if (drift == DRIFT_NONE || !matcher_task(ledger->matcher, region, &move->task))
            continue;
        move->address = page->address;
        if (drift == DRIFT_REMAPPED) {
            move->address += displacement;
            place_take(ledger, id, move);
        } else {
            batch->ids[batch->count++] = id;
        }
        if (batch->count == batch->limit)
            correct_batch(ledger, batch);
    }
    correct_batch(ledger, batch);
}

void ledger_refill(struct ledger *ledger, uint64_t deadline)
{
    places_follow_regions(ledger);
    do {
        struct batch *batch = batch_begin(ledger, TO_FAST);

        for (; batch->count < batch->limit && ledger->next_refill < ledger->nr_pages;
             ledger->next_refill++) {
            const struct page *page = page_at(ledger, ledger->next_refill);

            if (page->held && page->wanted && page->pending == NOTHING_PENDING)
                batch_add(ledger, batch, ledger->next_refill);
        }
        mover_move(ledger->mover, TO_FAST, batch->moves, batch->count);
        for (uint32_t i = 0; i < batch->count; i++)
            ledger->tally->refilled_bytes += (uint64_t)batch->moves[i].nr_moved * BASE_PAGE_SIZE;
        if (ledger->next_refill == ledger->nr_pages)
            ledger->next_refill = 0;
    } while (ledger->next_refill && clock_now() < deadline);
}

static bool has_place(const struct ledger *ledger, uint32_t space, uint64_t address)
{
    const uint64_t size = ledger->schedule->page_size;
    const uint64_t alignment = size < HUGE_PAGE_SIZE ? BASE_PAGE_SIZE : HUGE_PAGE_SIZE;

    for (uint64_t back = address % alignment; back < size; back += alignment) {
        const uint32_t holder = page_map_find(&ledger->holders, space, address - back);
        const struct page *page = holder == NO_INDEX ? NULL : page_at(ledger, holder);

        if (page && page->held && page->address == address - back)
            return true;
    }
    return false;
}

void ledger_expel(struct ledger *ledger, struct move *moves, size_t count)
{
    size_t nr_strays = 0;

    places_follow_regions(ledger);
    for (size_t i = 0; i < count; i++)
        if (!has_place(ledger, moves[i].task.space, moves[i].address))
            moves[nr_strays++] = moves[i];
    mover_expel(ledger->mover, moves, nr_strays);
    for (size_t i = 0; i < nr_strays; i++)
        ledger->tally->expelled_bytes += (uint64_t)moves[i].nr_moved * BASE_PAGE_SIZE;
}
