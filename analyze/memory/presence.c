#include "analyze/memory/presence.h"

#include "analyze/memory/order.h"
#include "common/events/runs.h"

enum {
    MAX_WAITING = 1 << 22 /* references per process; more are taken on trust */
};

struct process {
    const struct space *space;
    GArray *runs;          /* of its last scan */
    GArray *waiting;       /* struct reference */
    GArray *unconfirmed;   /* uint64_t: resident slots that are not in `runs` */
    guint nr_retired;      /* the first so many of those have left again */
    uint64_t next_guessed; /* as in struct between_scans */
    uint64_t scanned;      /* the time of its last scan, or of its first use */
};

static void emit(struct presence *presence, struct activity activity)
{
    activity.time = presence->time;
    outbox_put(&presence->outbox, activity);
}

static void emit_access(struct presence *presence, const struct space *space, uint32_t page,
                        const struct reference *reference)
{
    const bool is_shared =
        residency_is_shared(presence->residency, space, reference->address >> presence->slot_shift);
    const struct activity access = {
        .time = presence->time,
        .kind = PAGE_ACCESSED,
        .page = page,
        .place = reference->place,
        .weight = reference->weight,
        .latency = reference->latency,
        .flags = reference->flags | (is_shared ? ACCESS_SHARED : 0),
    };

    outbox_put_access(&presence->outbox, access);
}

static uint8_t scene_flags(const struct presence *presence)
{
    return presence->setup.starts_late && presence->time == 0 ? BEFORE_START : 0;
}

static void on_arrival(void *context, uint32_t page, uint32_t space, uint64_t address)
{
    struct presence *presence = context;
    struct places *places = presence->setup.places;
    const uint32_t place = presence->place_hint != NO_PLACE
                               ? presence->place_hint
                               : places_find(places, places_space(places, space), address);

    presence->nr_pages++;
    presence->peaks.pages = MAX(presence->peaks.pages, presence->nr_pages);
    emit(presence,
         (struct activity){
             .kind = PAGE_ARRIVES, .page = page, .place = place, .flags = scene_flags(presence) });
}

static void on_departure(void *context, uint32_t page)
{
    struct presence *presence = context;

    presence->nr_pages--;
    emit(presence,
         (struct activity){ .kind = PAGE_LEAVES, .page = page, .flags = scene_flags(presence) });
}

static void process_free(void *data)
{
    struct process *process = data;

    if (!process)
        return;
    g_array_unref(process->runs);
    g_array_unref(process->waiting);
    g_array_unref(process->unconfirmed);
    g_free(process);
}

void presence_init(struct presence *presence, const struct model_setup *setup)
{
    presence->setup = *setup;
    presence->slot_shift = setup->has_scans ? BASE_PAGE_SHIFT : setup->pages->shift;
    presence->residency =
        residency_new(setup->pages, presence->slot_shift,
                      (struct residency_sink){ on_arrival, on_departure, presence });
    presence->outbox.sink = setup->sink;
    presence->outbox.total_scored = setup->nr_scored;
    presence->processes = g_ptr_array_new_with_free_func(process_free);
    if (setup->assumed_order)
        page_set_mark_all(residency_private_slots(presence->residency), true);
    for (uint32_t i = 0; setup->assumed_order && i < setup->pages->index.count; i++)
        emit(presence, (struct activity){ .kind = PAGE_ARRIVES, .page = setup->assumed_order[i] });
}

static struct process *process_of(struct presence *presence, const struct space *space)
{
    if (space->id >= presence->processes->len)
        g_ptr_array_set_size(presence->processes, (gint)space->id + 1);
    if (!presence->processes->pdata[space->id]) {
        const struct process process = {
            .space = space,
            .scanned = presence->time,
            .runs = g_array_new(FALSE, FALSE, sizeof(struct page_run)),
            .waiting = g_array_new(FALSE, FALSE, sizeof(struct reference)),
            .unconfirmed = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        };

        presence->processes->pdata[space->id] = g_memdup2(&process, sizeof(process));
    }
    return presence->processes->pdata[space->id];
}

static void note_peak(const struct presence *presence, uint64_t *peak)
{
    *peak = MAX(*peak, residency_bytes(presence->residency));
}

static void forget_peaks(struct presence *presence)
{
    presence->peaks = (struct model_peaks){ .touched_bytes = residency_bytes(presence->residency),
                                            .pages = presence->nr_pages,
                                            .guessed_bytes = presence->peaks.guessed_bytes };
}

void presence_advance(struct presence *presence, uint64_t time)
{
    if (scene_flags(presence) && time > 0)
        forget_peaks(presence);
    if (presence->in_round && time > presence->time) {
        note_peak(presence, &presence->peaks.scanned_bytes);
        presence->in_round = false;
    }
    presence->time = MAX(presence->time, time);
}

/* A child that no scan has caught reads the pages of its parent. */
static uint32_t inherited_page(const struct presence *presence, const struct process *child,
                               uint64_t slot)
{
    const struct space *parent =
        spaces_find(&presence->setup.places->spaces, child->space->parent_pid);

    if (child->runs->len || !parent || parent->family != child->space->family)
        return NO_INDEX;
    return residency_find(presence->residency, parent, slot);
}

/* Pages that came and went between two scans were not all there at once. */
static void keep_within_peak(struct presence *presence)
{
    struct process *process = presence->current;

    while (presence->setup.peak_bytes &&
           residency_bytes(presence->residency) >= presence->setup.peak_bytes &&
           process->nr_retired < process->unconfirmed->len && process->waiting->len < MAX_WAITING)
        residency_unset(presence->residency, process->space,
                        g_array_index(process->unconfirmed, uint64_t, process->nr_retired++));
}

/* Finds a page for a reference to the current process. */
static void settle(void *context, struct reference *reference)
{
    struct presence *presence = context;
    const GArray *runs = presence->scan;
    struct process *process = presence->current;
    const uint64_t slot = reference->address >> presence->slot_shift;
    const uint32_t place = places_find(presence->setup.places, process->space, reference->address);
    const struct page_run *run = runs ? runs_find(runs, slot) : NULL;
    uint32_t page = residency_find(presence->residency, process->space, slot);

    if (reference->place == NO_PLACE)
        reference->place = place;
    if (page == NO_INDEX && !run && reference->is_access && presence->setup.has_scans) {
        /* Asked for in any case, as a later walk may find nothing to inherit. */
        const uint32_t own = residency_own_page(presence->residency, process->space, slot);

        if (runs && place != NO_PLACE) {
            reference->flags |= ACCESS_NOT_RESIDENT;
            page = own;
        } else {
            page = inherited_page(presence, process, slot);
        }
    }
    if (page == NO_INDEX) {
        keep_within_peak(presence);
        presence->place_hint = run ? NO_PLACE : reference->place;
        residency_set(presence->residency, process->space, slot, run ? run->state : PAGE_PRIVATE);
        presence->place_hint = NO_PLACE;
        if (!run)
            g_array_append_val(process->unconfirmed, slot);
        page = residency_find(presence->residency, process->space, slot);
        note_peak(presence, &presence->peaks.touched_bytes);
    }
    if (reference->is_access)
        emit_access(presence, process->space, page, reference);
}

static void settle_waiting(struct presence *presence)
{
    GArray *waiting = presence->current->waiting;

    for (guint i = 0; i < waiting->len; i++)
        settle(presence, &g_array_index(waiting, struct reference, i));
    g_array_set_size(waiting, 0);
}

void presence_refer(struct presence *presence, const struct space *space,
                    struct reference *reference)
{
    presence_advance(presence, reference->time);
    if (!presence->setup.has_scans) {
        presence->current = process_of(presence, space);
        settle(presence, reference);
        return;
    }

    const uint32_t page =
        residency_find(presence->residency, space, reference->address >> presence->slot_shift);

    if (page != NO_INDEX) {
        if (reference->is_access)
            emit_access(presence, space, page, reference);
        return;
    }
    presence->current = process_of(presence, space);
    reference->flags |= ACCESS_DEFERRED;
    g_array_append_val(presence->current->waiting, *reference);
    if (presence->current->waiting->len == MAX_WAITING)
        settle_waiting(presence);
}

static void update_slot(void *context, uint64_t slot, const struct page_run *old G_GNUC_UNUSED,
                        const struct page_run *now)
{
    struct presence *presence = context;

    presence->nr_changes++;
    if (now)
        residency_set(presence->residency, presence->current->space, slot, now->state);
    else
        residency_unset(presence->residency, presence->current->space, slot);
}

static void add_untouched(void *context, uint64_t slot, bool is_guess)
{
    struct presence *presence = context;

    keep_within_peak(presence);

    const uint64_t before = residency_bytes(presence->residency);

    update_slot(presence, slot, NULL, runs_find(presence->scan, slot));
    if (is_guess && residency_bytes(presence->residency) > before) {
        presence->peaks.guessed_bytes += BASE_PAGE_SIZE;
        presence->current->next_guessed = slot + 1;
    }
}

static void check_unconfirmed(struct presence *presence, const GArray *runs)
{
    GArray *slots = presence->current->unconfirmed;

    for (guint i = 0; i < slots->len; i++) {
        const uint64_t slot = g_array_index(slots, uint64_t, i);

        update_slot(presence, slot, NULL, runs_find(runs, slot));
    }
    g_array_set_size(slots, 0);
    presence->current->nr_retired = 0;
}

static void apply_scan(struct presence *presence, const GArray *runs)
{
    struct process *process = presence->current;
    const struct between_scans between = {
        process->runs,
        runs,
        process->scanned,
        presence->time,
        process->waiting,
        process->next_guessed,
        &process->space->regions,
        presence->setup.origin,
    };

    runs_compare(process->runs, runs, update_slot, presence);
    check_unconfirmed(presence, runs);
    presence->scan = runs;
    process->next_guessed = 0;
    order_arrivals(&between, &(struct order_sink){ settle, add_untouched, presence });
    presence->scan = NULL;
    /* The last of these may be a fault that is still under way. */
    if (process->unconfirmed->len)
        process->next_guessed =
            g_array_index(process->unconfirmed, uint64_t, process->unconfirmed->len - 1);
    note_peak(presence, &presence->peaks.touched_bytes);
    check_unconfirmed(presence, runs);
    g_array_set_size(process->waiting, 0);
    g_array_set_size(process->runs, 0);
    g_array_append_vals(process->runs, runs->data, runs->len);
    process->scanned = presence->time;
}

void presence_end_process(struct presence *presence, const struct space *space)
{
    g_autoptr(GArray) nothing = g_array_new(FALSE, FALSE, sizeof(struct page_run));

    presence->current = process_of(presence, space);
    settle_waiting(presence);
    apply_scan(presence, nothing);
    g_clear_pointer(&presence->processes->pdata[space->id], process_free);
}

void presence_scan(struct presence *presence, const struct space *space, const GArray *runs)
{
    presence->current = process_of(presence, space);
    apply_scan(presence, runs);
    presence->in_round = true;
}

struct model_peaks presence_finish(struct presence *presence)
{
    if (scene_flags(presence))
        forget_peaks(presence);
    if (presence->in_round)
        note_peak(presence, &presence->peaks.scanned_bytes);
    for (guint i = 0; i < presence->processes->len; i++) {
        presence->current = presence->processes->pdata[i];
        if (presence->current)
            settle_waiting(presence);
    }
    outbox_deliver(&presence->outbox);
    residency_free(presence->residency);
    g_ptr_array_unref(presence->processes);
    return presence->peaks;
}
