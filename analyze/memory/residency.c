#include "analyze/memory/residency.h"

#include "common/base/speed.h"

#define FAMILY_OWNER (UINT32_C(1) << 31)

/* A slot's state is its enum page_state plus one. */
enum {
    SLOT_EMPTY = 0,
    SLOT_PRIVATE = PAGE_PRIVATE + 1
};

struct slot {
    uint32_t space;
    uint64_t number;
};

/* Of a slot that is not private, or once was not. */
struct link {
    uint32_t ring;
    uint32_t next, previous; /* links */
    uint8_t state;           /* SLOT_EMPTY unless it is in the ring */
};

struct residency {
    struct pages *pages;
    struct residency_sink sink;
    uint32_t slot_shift;
    uint64_t nr_counted;
    bool has_shared; /* some ring has had two members */
    bool is_sorted;

    struct page_set *slots;
    struct page_set own_slots;
    struct page_index held; /* pages, where slots are smaller */
    GArray *nr_held;        /* uint32_t for each of those: its slots that count */

    struct page_index linked; /* slots, numbering their links */
    GArray *links;
    GArray *rings;           /* uint32_t: the link that counts, or NO_INDEX once it is empty */
    struct page_index files; /* by name and inode */
    struct page_index names; /* of memory: by file and offset, or by family and address */
    GArray *ring_of_name;    /* uint32_t: the newest ring plus one */
};

static GArray *zeroed_array(guint element_size)
{
    return g_array_new(FALSE, TRUE, element_size);
}

static void *element(GArray *array, uint32_t index, size_t size)
{
    if (index >= array->len)
        g_array_set_size(array, index + 1);
    return array->data + index * size;
}

/* An element of an array that grows on demand; valid until it grows again. */
#define ELEMENT(array, type, index) (*(type *)element(array, index, sizeof(type)))

struct residency *residency_new(struct pages *pages, uint32_t slot_shift,
                                struct residency_sink sink)
{
    struct residency *residency = g_new(struct residency, 1);

    *residency = (struct residency){
        .pages = pages,
        .sink = sink,
        .slot_shift = slot_shift,
        .is_sorted = pages->index.count > 0,
        .slots = slot_shift == pages->shift ? &pages->set : &residency->own_slots,
        .nr_held = zeroed_array(sizeof(uint32_t)),
        .links = zeroed_array(sizeof(struct link)),
        .rings = zeroed_array(sizeof(uint32_t)),
        .ring_of_name = zeroed_array(sizeof(uint32_t)),
    };
    page_set_mark_all(residency->slots, false);
    return residency;
}

void residency_free(struct residency *residency)
{
    page_set_release(&residency->own_slots);
    page_index_release(&residency->held);
    page_index_release(&residency->linked);
    page_index_release(&residency->files);
    page_index_release(&residency->names);
    g_array_unref(residency->nr_held);
    g_array_unref(residency->links);
    g_array_unref(residency->rings);
    g_array_unref(residency->ring_of_name);
    g_free(residency);
}

static bool slots_are_pages(const struct residency *residency)
{
    return residency->slots != &residency->own_slots;
}

static uint64_t page_number(const struct residency *residency, struct slot slot)
{
    return slot.number >> (residency->pages->shift - residency->slot_shift);
}

static uint32_t page_of(const struct residency *residency, struct slot slot)
{
    if (residency->is_sorted)
        return pages_find(residency->pages, slot.space, page_number(residency, slot));
    page_set_add(&residency->pages->set, slot.space, page_number(residency, slot));
    return 0;
}

static uint32_t *nr_held_around(struct residency *residency, struct slot slot)
{
    return &ELEMENT(residency->nr_held, uint32_t,
                    page_index_intern(&residency->held, slot.space, page_number(residency, slot)));
}

static void start_counting(struct residency *residency, struct slot slot)
{
    residency->nr_counted++;
    if (slots_are_pages(residency) || (*nr_held_around(residency, slot))++ == 0)
        residency->sink.arrives(residency->sink.context, page_of(residency, slot), slot.space,
                                slot.number << residency->slot_shift);
}

static void stop_counting(struct residency *residency, struct slot slot)
{
    residency->nr_counted--;
    if (slots_are_pages(residency) || --*nr_held_around(residency, slot) == 0)
        residency->sink.leaves(residency->sink.context, page_of(residency, slot));
}

static struct link *link_at(const struct residency *residency, uint32_t link)
{
    return &g_array_index(residency->links, struct link, link);
}

static uint32_t *head_of(const struct residency *residency, uint32_t ring)
{
    return &g_array_index(residency->rings, uint32_t, ring);
}

/* Returns the slot's link if that is in a ring, else NO_INDEX. */
static uint32_t link_of(const struct residency *residency, struct slot slot)
{
    const uint32_t link = page_index_find(&residency->linked, slot.space, slot.number);

    return link != NO_INDEX && link_at(residency, link)->state != SLOT_EMPTY ? link : NO_INDEX;
}

static struct slot slot_of(const struct residency *residency, uint32_t link)
{
    return (struct slot){ residency->linked.owner[link], residency->linked.number[link] };
}

static bool is_private(const struct residency *residency, struct slot slot)
{
    return page_set_is_marked(residency->slots, slot.space, slot.number);
}

static uint8_t state_of(const struct residency *residency, struct slot slot)
{
    if (is_private(residency, slot))
        return SLOT_PRIVATE;

    const uint32_t link = link_of(residency, slot);

    return link == NO_INDEX ? SLOT_EMPTY : link_at(residency, link)->state;
}

static bool counts_in(const struct residency *residency, struct slot slot, uint8_t state)
{
    if (state <= SLOT_PRIVATE)
        return state == SLOT_PRIVATE;

    const uint32_t link = link_of(residency, slot);

    return *head_of(residency, link_at(residency, link)->ring) == link;
}

static uint32_t name_memory(struct residency *residency, const struct space *space,
                            uint64_t address, enum page_state state)
{
    const struct extent *extent =
        state == PAGE_OF_FILE ? regions_find(&space->regions, address) : NULL;

    if (!extent)
        return page_index_intern(&residency->names, FAMILY_OWNER | space->family, address);

    const struct mapping *mapping = &extent->mapping;
    const uint32_t file =
        page_index_intern(&residency->files, g_quark_from_string(mapping->name), mapping->inode);

    return page_index_intern(&residency->names, file, mapping->offset + address - mapping->start);
}

/* With `anew`, the name passes to a new ring: its old one holds an earlier copy. */
static void join_ring(struct residency *residency, struct slot slot, uint8_t state, uint32_t name,
                      bool anew)
{
    const uint32_t own = page_index_intern(&residency->linked, slot.space, slot.number);
    uint32_t *newest = &ELEMENT(residency->ring_of_name, uint32_t, name);

    if (!*newest || (anew && *head_of(residency, *newest - 1) != NO_INDEX)) {
        g_array_append_vals(residency->rings, &(uint32_t){ NO_INDEX }, 1);
        *newest = residency->rings->len;
    }

    struct link *link = &ELEMENT(residency->links, struct link, own);
    uint32_t *head = head_of(residency, *newest - 1);

    *link = (struct link){ *newest - 1, own, own, state };
    if (*head == NO_INDEX) {
        *head = own;
        return;
    }
    residency->has_shared = true;
    link->next = *head;
    link->previous = link_at(residency, *head)->previous;
    link_at(residency, link->previous)->next = own;
    link_at(residency, link->next)->previous = own;
}

/* Returns the link that counts in this one's stead from now on, or NO_INDEX. */
static uint32_t leave_ring(struct residency *residency, uint32_t own)
{
    struct link *link = link_at(residency, own);
    uint32_t *head = head_of(residency, link->ring);

    link->state = SLOT_EMPTY;
    link_at(residency, link->previous)->next = link->next;
    link_at(residency, link->next)->previous = link->previous;
    if (*head != own)
        return NO_INDEX;
    *head = link->next == own ? NO_INDEX : link->next;
    return *head;
}

TUNED_TO_CPU static void change(struct residency *residency, const struct space *space,
                                uint64_t number, uint8_t state)
{
    const struct slot slot = { space->id, number };
    const uint8_t old = state_of(residency, slot);

    if (state == old)
        return;

    const bool counted = counts_in(residency, slot, old);
    const uint32_t heir =
        old > SLOT_PRIVATE ? leave_ring(residency, link_of(residency, slot)) : NO_INDEX;

    /* A later walk may find that it counts, even if this one does not. */
    if (!residency->is_sorted && state != SLOT_PRIVATE)
        page_of(residency, slot);
    if (old == SLOT_PRIVATE || state == SLOT_PRIVATE)
        page_set_add(residency->slots, slot.space, number)->marked ^= leaf_bit(number);
    if (state > SLOT_PRIVATE)
        join_ring(residency, slot, state,
                  name_memory(residency, space, number << residency->slot_shift, state - 1),
                  old == SLOT_PRIVATE && state - 1 == PAGE_COPY_ON_WRITE);

    const bool counts = counts_in(residency, slot, state);

    if (counted && !counts)
        stop_counting(residency, slot);
    if (counts && !counted)
        start_counting(residency, slot);
    if (heir != NO_INDEX)
        start_counting(residency, slot_of(residency, heir));
}

void residency_set(struct residency *residency, const struct space *space, uint64_t number,
                   enum page_state state)
{
    change(residency, space, number, (uint8_t)(state + 1));
}

void residency_unset(struct residency *residency, const struct space *space, uint64_t number)
{
    change(residency, space, number, SLOT_EMPTY);
}

TUNED_TO_CPU uint32_t residency_find(const struct residency *residency, const struct space *space,
                                     uint64_t number)
{
    const struct slot slot = { space->id, number };

    if (is_private(residency, slot))
        return page_of(residency, slot);

    const uint32_t link = link_of(residency, slot);

    if (link == NO_INDEX)
        return NO_INDEX;
    return page_of(residency,
                   slot_of(residency, *head_of(residency, link_at(residency, link)->ring)));
}

uint32_t residency_own_page(const struct residency *residency, const struct space *space,
                            uint64_t number)
{
    return page_of(residency, (struct slot){ space->id, number });
}

struct page_set *residency_private_slots(const struct residency *residency)
{
    return residency->slots;
}

bool residency_is_shared(const struct residency *residency, const struct space *space,
                         uint64_t number)
{
    const uint32_t link =
        residency->has_shared ? link_of(residency, (struct slot){ space->id, number }) : NO_INDEX;

    return link != NO_INDEX && link_at(residency, link)->next != link;
}

uint64_t residency_bytes(const struct residency *residency)
{
    return residency->nr_counted << residency->slot_shift;
}

uint32_t residency_entries(const struct residency *residency)
{
    return MAX(MAX(residency->slots->count, residency->pages->set.count), residency->linked.count);
}
