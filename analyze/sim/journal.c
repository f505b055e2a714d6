#include "analyze/sim/journal.h"

/* A change to one page, or after merging to several. */
struct entry {
    enum verb verb;
    uint32_t source; /* a place, or with by_address a space */
    uint64_t address, length;
};

struct page_notes {
    uint32_t place;
    uint32_t step; /* the last that changed it */
};

struct journal {
    struct journal_setup setup;
    struct page_notes *pages;
    GHashTable *regions; /* by source: the index in the schedule */
    GArray *entries;     /* of the open step */
    uint32_t step;       /* counts from 1 */
    uint64_t time;
    uint64_t nr_changes, nr_unnamed;
};

struct journal *journal_new(const struct journal_setup *setup)
{
    const struct journal journal = {
        .setup = *setup,
        .pages = g_new0(struct page_notes, setup->pages->index.count),
        .regions = g_hash_table_new(NULL, NULL),
        .entries = g_array_new(FALSE, FALSE, sizeof(struct entry)),
        .step = 1,
    };

    return g_memdup2(&journal, sizeof(journal));
}

void journal_locate(struct journal *journal, uint32_t page, uint32_t place)
{
    journal->pages[page].place = place;
}

static uint32_t region_of(struct journal *journal, uint32_t source)
{
    GArray *regions = journal->setup.schedule->regions;
    void *index;

    if (!g_hash_table_lookup_extended(journal->regions, GUINT_TO_POINTER(source), NULL, &index)) {
        index = GUINT_TO_POINTER(regions->len);
        g_hash_table_insert(journal->regions, GUINT_TO_POINTER(source), index);
        g_array_set_size(regions, regions->len + 1);
    }
    return GPOINTER_TO_UINT(index);
}

/* Done last, as a region's kind can change after its birth. */
static void describe_region(void *source, void *index, void *context)
{
    const struct journal_setup *setup = context;
    struct schedule_region *region =
        &g_array_index(setup->schedule->regions, struct schedule_region, GPOINTER_TO_UINT(index));

    if (setup->by_address) {
        region->identity = (struct region_identity){ .kind = REGION_ABSOLUTE, .file = "" };
        region->process =
            g_intern_string(places_space(setup->places, GPOINTER_TO_UINT(source))->lineage);
    } else {
        const struct place *place = places_at(setup->places, GPOINTER_TO_UINT(source));

        region->identity = place->region->identity;
        region->process = g_intern_string(place->space->lineage);
    }
}

static void write_range(struct journal *journal, const struct entry *entry)
{
    const struct journal_setup *setup = &journal->setup;
    const uint64_t base =
        setup->by_address ? 0 : places_at(setup->places, entry->source)->region->base;
    const struct schedule_range range = { entry->verb, region_of(journal, entry->source),
                                          (int64_t)(entry->address - base), entry->length };

    g_array_append_val(setup->schedule->ranges, range);
}

/* What makes room comes first: the verbs are declared the other way round. */
static int in_step_order(const void *a, const void *b)
{
    const struct entry *x = a, *y = b;

    if (x->verb != y->verb)
        return x->verb > y->verb ? -1 : 1;
    if (x->source != y->source)
        return x->source < y->source ? -1 : 1;
    return x->address < y->address ? -1 : 1;
}

static void close_step(struct journal *journal)
{
    struct schedule *schedule = journal->setup.schedule;
    const struct schedule_step step = {
        journal->time, NOT_STAMPED, NOT_STAMPED, NOT_STAMPED, NOT_STAMPED, schedule->ranges->len,
    };

    if (!journal->entries->len)
        return;
    g_array_append_val(schedule->steps, step);
    g_array_sort(journal->entries, in_step_order);

    struct entry merged = g_array_index(journal->entries, struct entry, 0);

    for (guint i = 1; i < journal->entries->len; i++) {
        const struct entry *next = &g_array_index(journal->entries, struct entry, i);

        if (next->verb == merged.verb && next->source == merged.source &&
            next->address == merged.address + merged.length) {
            merged.length += next->length;
        } else {
            write_range(journal, &merged);
            merged = *next;
        }
    }
    write_range(journal, &merged);
    g_array_set_size(journal->entries, 0);
    journal->step++;
}

void journal_note(struct journal *journal, uint64_t time, enum verb verb, uint32_t page)
{
    const struct journal_setup *setup = &journal->setup;
    struct page_notes *notes = &journal->pages[page];
    const struct entry entry = {
        .verb = verb,
        .source = setup->by_address ? setup->pages->index.owner[page] : notes->place,
        .address = page_address(setup->pages, page),
        .length = UINT64_C(1) << setup->pages->shift,
    };

    journal->nr_changes++;
    if (entry.source == (setup->by_address ? NO_SPACE : NO_PLACE)) {
        journal->nr_unnamed++;
        return;
    }
    /* A page changes once in a step, so that the step's lines can be put in any order. */
    if (notes->step == journal->step ||
        (time > journal->time && !(verb == VERB_START && setup->early_start))) {
        close_step(journal);
        journal->time = MAX(journal->time, time);
    }
    notes->step = journal->step;
    g_array_append_val(journal->entries, entry);
}

double journal_finish(struct journal *journal)
{
    const double left_out = (double)journal->nr_unnamed / (double)MAX(journal->nr_changes, 1);

    close_step(journal);
    g_hash_table_foreach(journal->regions, describe_region, &journal->setup);
    g_hash_table_unref(journal->regions);
    g_array_unref(journal->entries);
    g_free(journal->pages);
    g_free(journal);
    return left_out;
}
