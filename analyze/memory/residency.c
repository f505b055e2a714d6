#include "analyze/memory/residency.h"

#define FAMILY_OWNER (UINT32_C(1) << 31)

/* A slot's state is its enum page_state plus one. */
enum {
    SLOT_EMPTY = 0,
    SLOT_PRIVATE = PAGE_PRIVATE + 1
};

/* Of a slot that is not private. */
struct link {
    uint32_t slot;
    uint32_t ring;
    uint32_t next, previous; /* links */
};

struct residency {
    struct pages *pages;
    struct residency_sink sink;
    uint32_t slot_shift;
    uint64_t nr_counted;
    bool has_shared; /* some ring has had two members */

    struct page_index *slots; /* the pages' own index where the sizes are equal */
    struct page_index own_slots;
    GArray *states;  /* uint8_t by slot */
    GArray *nr_held; /* uint32_t by page, where slots are smaller: those that count */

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
        .slots = slot_shift == pages->shift ? &pages->index : &residency->own_slots,
        .states = zeroed_array(sizeof(uint8_t)),
        .nr_held = zeroed_array(sizeof(uint32_t)),
        .links = zeroed_array(sizeof(struct link)),
        .rings = zeroed_array(sizeof(uint32_t)),
        .ring_of_name = zeroed_array(sizeof(uint32_t)),
    };
    return residency;
}

void residency_free(struct residency *residency)
{
    page_index_release(&residency->own_slots);
    page_index_release(&residency->linked);
    page_index_release(&residency->files);
    page_index_release(&residency->names);
    g_array_unref(residency->states);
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

static uint64_t slot_address(const struct residency *residency, uint32_t slot)
{
    return residency->slots->number[slot] << residency->slot_shift;
}

static uint32_t page_of(const struct residency *residency, uint32_t slot)
{
    if (slots_are_pages(residency))
        return slot;
    return page_index_intern(&residency->pages->index, residency->slots->owner[slot],
                             slot_address(residency, slot) >> residency->pages->shift);
}

static void start_counting(struct residency *residency, uint32_t slot)
{
    const uint32_t page = page_of(residency, slot);

    residency->nr_counted++;
    if (slots_are_pages(residency) || ELEMENT(residency->nr_held, uint32_t, page)++ == 0)
        residency->sink.arrives(residency->sink.context, page, residency->slots->owner[slot],
                                slot_address(residency, slot));
}

static void stop_counting(struct residency *residency, uint32_t slot)
{
    const uint32_t page = page_of(residency, slot);

    residency->nr_counted--;
    if (slots_are_pages(residency) || --ELEMENT(residency->nr_held, uint32_t, page) == 0)
        residency->sink.leaves(residency->sink.context, page);
}

static struct link *link_at(const struct residency *residency, uint32_t link)
{
    return &g_array_index(residency->links, struct link, link);
}

static uint32_t *head_of(const struct residency *residency, uint32_t ring)
{
    return &g_array_index(residency->rings, uint32_t, ring);
}

static uint8_t state_of(const struct residency *residency, uint32_t slot)
{
    return slot < residency->states->len ? g_array_index(residency->states, uint8_t, slot)
                                         : SLOT_EMPTY;
}

/* Returns the slot that counts for this one's memory, or NO_INDEX if it has none. */
static uint32_t counting_slot(const struct residency *residency, uint32_t slot)
{
    const uint8_t state = state_of(residency, slot);

    if (state <= SLOT_PRIVATE)
        return state == SLOT_PRIVATE ? slot : NO_INDEX;

    const struct link *link = link_at(residency, page_index_find(&residency->linked, 0, slot));

    return link_at(residency, *head_of(residency, link->ring))->slot;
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
static void join_ring(struct residency *residency, uint32_t slot, uint32_t name, bool anew)
{
    const uint32_t own = page_index_intern(&residency->linked, 0, slot);
    uint32_t *newest = &ELEMENT(residency->ring_of_name, uint32_t, name);

    if (!*newest || (anew && *head_of(residency, *newest - 1) != NO_INDEX)) {
        g_array_append_vals(residency->rings, &(uint32_t){ NO_INDEX }, 1);
        *newest = residency->rings->len;
    }

    struct link *link = &ELEMENT(residency->links, struct link, own);
    uint32_t *head = head_of(residency, *newest - 1);

    *link = (struct link){ slot, *newest - 1, own, own };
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

/* Returns the slot that counts in this one's stead from now on, or NO_INDEX. */
static uint32_t leave_ring(struct residency *residency, uint32_t slot)
{
    const uint32_t own = page_index_find(&residency->linked, 0, slot);
    const struct link *link = link_at(residency, own);
    uint32_t *head = head_of(residency, link->ring);

    link_at(residency, link->previous)->next = link->next;
    link_at(residency, link->next)->previous = link->previous;
    if (*head != own)
        return NO_INDEX;
    *head = link->next == own ? NO_INDEX : link->next;
    return *head == NO_INDEX ? NO_INDEX : link_at(residency, *head)->slot;
}

static void change(struct residency *residency, const struct space *space, uint32_t slot,
                   uint8_t state)
{
    const uint8_t old = state_of(residency, slot);

    if (state == old)
        return;

    const bool counted = counting_slot(residency, slot) == slot;
    const uint32_t heir = old > SLOT_PRIVATE ? leave_ring(residency, slot) : NO_INDEX;

    ELEMENT(residency->states, uint8_t, slot) = state;
    if (state > SLOT_PRIVATE)
        join_ring(residency, slot,
                  name_memory(residency, space, slot_address(residency, slot), state - 1),
                  old == SLOT_PRIVATE && state - 1 == PAGE_COPY_ON_WRITE);

    const bool counts = counting_slot(residency, slot) == slot;

    if (counted && !counts)
        stop_counting(residency, slot);
    if (counts && !counted)
        start_counting(residency, slot);
    if (heir != NO_INDEX)
        start_counting(residency, heir);
}

void residency_set(struct residency *residency, const struct space *space, uint64_t number,
                   enum page_state state)
{
    change(residency, space, page_index_intern(residency->slots, space->id, number),
           (uint8_t)(state + 1));
}

void residency_unset(struct residency *residency, const struct space *space, uint64_t number)
{
    change(residency, space, page_index_find(residency->slots, space->id, number), SLOT_EMPTY);
}

uint32_t residency_find(const struct residency *residency, const struct space *space,
                        uint64_t number)
{
    const uint32_t slot =
        counting_slot(residency, page_index_find(residency->slots, space->id, number));

    return slot == NO_INDEX ? NO_INDEX : page_of(residency, slot);
}

bool residency_is_shared(const struct residency *residency, const struct space *space,
                         uint64_t number)
{
    if (!residency->has_shared)
        return false;

    const uint32_t slot = page_index_find(residency->slots, space->id, number);

    if (state_of(residency, slot) <= SLOT_PRIVATE)
        return false;

    const uint32_t link = page_index_find(&residency->linked, 0, slot);

    return link_at(residency, link)->next != link;
}

uint64_t residency_bytes(const struct residency *residency)
{
    return residency->nr_counted << residency->slot_shift;
}

uint32_t residency_entries(const struct residency *residency)
{
    return MAX(residency->slots->count, residency->pages->index.count);
}
