#include "analyze/memory/model.h"

#include <errno.h>

#include "analyze/memory/residency.h"
#include "common/events/runs.h"

enum {
    BATCH_ACTIVITIES = 16384,
    MAX_WAITING = 1 << 22 /* references per process; more are taken on trust */
};

struct process {
    const struct space *space;
    GArray *runs;        /* of its last scan */
    GArray *waiting;     /* struct reference */
    GArray *unconfirmed; /* uint64_t: resident slots that are not in `runs` */
};

struct model {
    struct model_setup setup;
    struct residency *residency;
    uint32_t slot_shift;
    GPtrArray *processes;    /* by space id; NULL before the first use and after the end */
    struct process *current; /* the one being worked on */
    uint32_t place_hint;     /* for a page that arrives after its mapping has gone */

    uint64_t time;
    bool in_round; /* scans of this time have come, and more may */
    uint64_t nr_scored, nr_pages;
    struct model_peaks peaks;
    size_t nr_batched;
    struct activity batch[BATCH_ACTIVITIES];
};

static void deliver(struct model *model)
{
    const struct activity_sink *sink = &model->setup.sink;

    if (sink->take && model->nr_batched)
        sink->take(sink->context, model->batch, model->nr_batched);
    model->nr_batched = 0;
}

static void emit(struct model *model, struct activity activity)
{
    activity.time = model->time;
    model->batch[model->nr_batched++] = activity;
    if (model->nr_batched == BATCH_ACTIVITIES)
        deliver(model);
}

static void emit_access(struct model *model, uint32_t page, const struct reference *reference)
{
    const uint64_t block = model->nr_scored * NR_BLOCKS / MAX(model->setup.nr_scored, 1);

    model->nr_scored += reference->flags & ACCESS_SCORED;
    emit(model, (struct activity){ .kind = PAGE_ACCESSED,
                                   .page = page,
                                   .place = reference->place,
                                   .weight = reference->weight,
                                   .latency = reference->latency,
                                   .flags = reference->flags,
                                   .block = (uint8_t)MIN(block, NR_BLOCKS - 1) });
}

static void on_arrival(void *context, uint32_t page, uint32_t space, uint64_t address)
{
    struct model *model = context;
    struct places *places = model->setup.places;
    const uint32_t place = model->place_hint != NO_PLACE
                               ? model->place_hint
                               : places_find(places, places_space(places, space), address);

    model->nr_pages++;
    model->peaks.pages = MAX(model->peaks.pages, model->nr_pages);
    emit(model, (struct activity){ .kind = PAGE_ARRIVES, .page = page, .place = place });
}

static void on_departure(void *context, uint32_t page)
{
    struct model *model = context;

    model->nr_pages--;
    emit(model, (struct activity){ .kind = PAGE_LEAVES, .page = page });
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

struct model *model_new(const struct model_setup *setup)
{
    struct model *model = g_new0(struct model, 1);

    model->setup = *setup;
    model->slot_shift = setup->has_scans ? BASE_PAGE_SHIFT : setup->pages->shift;
    model->residency = residency_new(setup->pages, model->slot_shift,
                                     (struct residency_sink){ on_arrival, on_departure, model });
    model->processes = g_ptr_array_new_with_free_func(process_free);
    for (uint32_t i = 0; setup->assumed_order && i < setup->pages->index.count; i++)
        emit(model, (struct activity){ .kind = PAGE_ARRIVES, .page = setup->assumed_order[i] });
    return model;
}

static struct process *process_of(struct model *model, const struct space *space)
{
    if (space->id >= model->processes->len)
        g_ptr_array_set_size(model->processes, (gint)space->id + 1);
    if (!model->processes->pdata[space->id]) {
        const struct process process = {
            .space = space,
            .runs = g_array_new(FALSE, FALSE, sizeof(struct page_run)),
            .waiting = g_array_new(FALSE, FALSE, sizeof(struct reference)),
            .unconfirmed = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
        };

        model->processes->pdata[space->id] = g_memdup2(&process, sizeof(process));
    }
    return model->processes->pdata[space->id];
}

static void note_peak(const struct model *model, uint64_t *peak)
{
    *peak = MAX(*peak, residency_bytes(model->residency));
}

static void advance(struct model *model, uint64_t time)
{
    if (model->in_round && time > model->time) {
        note_peak(model, &model->peaks.scanned_bytes);
        model->in_round = false;
    }
    model->time = MAX(model->time, time);
}

/* A child that no scan has caught reads the pages of its parent. */
static uint32_t inherited_page(const struct model *model, const struct process *child,
                               uint64_t slot)
{
    const struct space *parent =
        spaces_find(&model->setup.places->spaces, child->space->parent_pid);

    if (!model->setup.has_scans || child->runs->len || !parent ||
        parent->family != child->space->family)
        return NO_INDEX;
    return residency_find(model->residency, parent, slot);
}

/* Finds a page for a reference to the current process. `runs` is a scan made since, or NULL. */
static void settle(struct model *model, struct reference *reference, const GArray *runs)
{
    struct process *process = model->current;
    struct pages *pages = model->setup.pages;
    const uint64_t slot = reference->address >> model->slot_shift;
    const uint32_t place = places_find(model->setup.places, process->space, reference->address);
    const struct page_run *run = runs ? runs_find(runs, slot) : NULL;
    uint32_t page = residency_find(model->residency, process->space, slot);

    if (reference->place == NO_PLACE)
        reference->place = place;
    if (page == NO_INDEX && !run && reference->is_access) {
        if (runs && place != NO_PLACE) {
            reference->flags |= ACCESS_NOT_RESIDENT;
            page = page_index_intern(&pages->index, process->space->id,
                                     reference->address >> pages->shift);
        } else {
            page = inherited_page(model, process, slot);
        }
    }
    if (page == NO_INDEX) {
        model->place_hint = run ? NO_PLACE : reference->place;
        residency_set(model->residency, process->space, slot, run ? run->state : PAGE_PRIVATE);
        model->place_hint = NO_PLACE;
        if (!run)
            g_array_append_val(process->unconfirmed, slot);
        page = residency_find(model->residency, process->space, slot);
        note_peak(model, &model->peaks.touched_bytes);
    }
    if (reference->is_access)
        emit_access(model, page, reference);
}

static void settle_waiting(struct model *model, const GArray *runs)
{
    GArray *waiting = model->current->waiting;

    for (guint i = 0; i < waiting->len; i++)
        settle(model, &g_array_index(waiting, struct reference, i), runs);
    g_array_set_size(waiting, 0);
}

static int check_size(const struct model *model, uint64_t more, struct diag *diag)
{
    if (residency_entries(model->residency) + more < MAX_INDEXED)
        return 0;
    return diag_set(diag, -E2BIG, "record a shorter or smaller run",
                    "the input has more than %u distinct pages", MAX_INDEXED);
}

int model_refer(struct model *model, uint64_t time, struct reference reference, struct diag *diag)
{
    struct places *places = model->setup.places;
    const struct space *space = spaces_get(&places->spaces, reference.pid);
    const uint64_t slot = reference.address >> model->slot_shift;
    const uint32_t page = model->setup.assumed_order
                              ? page_index_find(&model->setup.pages->index, space->id, slot)
                              : residency_find(model->residency, space, slot);

    advance(model, time);
    reference.place = places_find(places, space, reference.address);
    if (page != NO_INDEX) {
        if (reference.is_access)
            emit_access(model, page, &reference);
        return 0;
    }
    if (model->setup.has_scans)
        reference.flags |= ACCESS_DEFERRED;
    model->current = process_of(model, space);
    g_array_append_val(model->current->waiting, reference);
    if (!model->setup.has_scans || model->current->waiting->len == MAX_WAITING)
        settle_waiting(model, NULL);
    return check_size(model, 0, diag);
}

static void update_slot(void *context, uint64_t slot, const struct page_run *old G_GNUC_UNUSED,
                        const struct page_run *now)
{
    struct model *model = context;

    if (now)
        residency_set(model->residency, model->current->space, slot, now->state);
    else
        residency_unset(model->residency, model->current->space, slot);
}

static void add_slot(void *context, uint64_t slot, const struct page_run *now,
                     const struct page_run *old)
{
    update_slot(context, slot, old, now);
}

static void check_unconfirmed(struct model *model, const GArray *runs)
{
    GArray *slots = model->current->unconfirmed;

    for (guint i = 0; i < slots->len; i++) {
        const uint64_t slot = g_array_index(slots, uint64_t, i);

        update_slot(model, slot, NULL, runs_find(runs, slot));
    }
    g_array_set_size(slots, 0);
}

static void apply_scan(struct model *model, const GArray *runs)
{
    GArray *known = model->current->runs;

    runs_compare(known, runs, update_slot, model);
    check_unconfirmed(model, runs);
    settle_waiting(model, runs);
    runs_compare(runs, known, add_slot, model);
    note_peak(model, &model->peaks.touched_bytes);
    check_unconfirmed(model, runs);
    g_array_set_size(known, 0);
    g_array_append_vals(known, runs->data, runs->len);
}

static void end_process(struct model *model, const struct space *space)
{
    g_autoptr(GArray) nothing = g_array_new(FALSE, FALSE, sizeof(struct page_run));

    model->current = process_of(model, space);
    settle_waiting(model, NULL);
    apply_scan(model, nothing);
    g_clear_pointer(&model->processes->pdata[space->id], process_free);
}

int model_observe(struct model *model, uint64_t time, const struct observation *observation,
                  struct diag *diag)
{
    struct places *places = model->setup.places;
    const struct space *before = spaces_find(&places->spaces, observation->pid);

    advance(model, time);
    places_observe(places, observation);
    if (before && !before->live)
        end_process(model, before);
    if (observation->kind != OBSERVED_SCAN || !model->setup.has_scans)
        return 0;
    model->current = process_of(model, spaces_get(&places->spaces, observation->pid));

    const int err = check_size(model, runs_total(observation->scan.runs), diag);

    if (!err)
        apply_scan(model, observation->scan.runs);
    model->in_round = true;
    return err;
}

struct model_peaks model_finish(struct model *model)
{
    if (model->in_round)
        note_peak(model, &model->peaks.scanned_bytes);
    for (guint i = 0; i < model->processes->len; i++) {
        model->current = model->processes->pdata[i];
        if (model->current)
            settle_waiting(model, NULL);
    }
    deliver(model);

    const struct model_peaks peaks = model->peaks;

    residency_free(model->residency);
    g_ptr_array_unref(model->processes);
    g_free(model);
    return peaks;
}
