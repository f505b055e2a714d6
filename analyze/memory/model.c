#include "analyze/memory/model.h"

#include <errno.h>

#include "analyze/memory/order.h"
#include "analyze/memory/residency.h"
#include "common/base/speed.h"
#include "common/events/runs.h"
#include "common/events/samples.h"

enum {
    NR_RECENT = 256,
    CACHED_LEAVES = 2048,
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

struct location {
    uint32_t page, place;
};

struct model {
    struct model_setup setup;
    struct residency *residency;
    struct page_set *private_slots; /* the residency's */
    uint32_t slot_shift;
    GPtrArray *processes;    /* by space id; NULL before the first use and after the end */
    struct process *current; /* the one being worked on */
    const struct space *recent[NR_RECENT]; /* by the low bits of their pids; may be NULL or dead */
    const GArray *scan;                    /* its runs, while a scan is being applied; else NULL */
    uint32_t place_hint;                   /* for a page that arrives after its mapping has gone */

    uint64_t time;
    bool in_round; /* scans of this time have come, and more may */
    uint64_t nr_scored, nr_pages;
    uint64_t block_end; /* in scored samples */
    uint8_t block;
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

static void enter_block(struct model *model)
{
    const uint64_t total = MAX(model->setup.nr_scored, 1);

    model->block = (uint8_t)MIN(model->nr_scored * NR_BLOCKS / total, NR_BLOCKS - 1);
    model->block_end = model->block == NR_BLOCKS - 1
                           ? UINT64_MAX
                           : ((model->block + 1U) * total + NR_BLOCKS - 1) / NR_BLOCKS;
}

static void emit_access(struct model *model, const struct space *space, uint32_t page,
                        const struct reference *reference)
{
    const bool is_shared =
        residency_is_shared(model->residency, space, reference->address >> model->slot_shift);

    if (model->nr_scored >= model->block_end)
        enter_block(model);
    model->nr_scored += reference->flags & ACCESS_SCORED;
    emit(model, (struct activity){ .kind = PAGE_ACCESSED,
                                   .page = page,
                                   .place = reference->place,
                                   .weight = reference->weight,
                                   .latency = reference->latency,
                                   .flags = reference->flags | (is_shared ? ACCESS_SHARED : 0),
                                   .block = model->block });
}

static uint8_t scene_flags(const struct model *model)
{
    return model->setup.starts_late && model->time == 0 ? BEFORE_START : 0;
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
    emit(model,
         (struct activity){
             .kind = PAGE_ARRIVES, .page = page, .place = place, .flags = scene_flags(model) });
}

static void on_departure(void *context, uint32_t page)
{
    struct model *model = context;

    model->nr_pages--;
    emit(model,
         (struct activity){ .kind = PAGE_LEAVES, .page = page, .flags = scene_flags(model) });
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
    model->private_slots = residency_private_slots(model->residency);
    model->processes = g_ptr_array_new_with_free_func(process_free);
    if (setup->assumed_order)
        page_set_mark_all(model->private_slots, true);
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
            .scanned = model->time,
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

static void forget_peaks(struct model *model)
{
    model->peaks = (struct model_peaks){ .touched_bytes = residency_bytes(model->residency),
                                         .pages = model->nr_pages,
                                         .guessed_bytes = model->peaks.guessed_bytes };
}

static void advance(struct model *model, uint64_t time)
{
    if (scene_flags(model) && time > 0)
        forget_peaks(model);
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

    if (child->runs->len || !parent || parent->family != child->space->family)
        return NO_INDEX;
    return residency_find(model->residency, parent, slot);
}

/* Pages that came and went between two scans were not all there at once. */
static void keep_within_peak(struct model *model)
{
    struct process *process = model->current;

    while (model->setup.peak_bytes &&
           residency_bytes(model->residency) >= model->setup.peak_bytes &&
           process->nr_retired < process->unconfirmed->len && process->waiting->len < MAX_WAITING)
        residency_unset(model->residency, process->space,
                        g_array_index(process->unconfirmed, uint64_t, process->nr_retired++));
}

/* Finds a page for a reference to the current process. */
static void settle(void *context, struct reference *reference)
{
    struct model *model = context;
    const GArray *runs = model->scan;
    struct process *process = model->current;
    const uint64_t slot = reference->address >> model->slot_shift;
    const uint32_t place = places_find(model->setup.places, process->space, reference->address);
    const struct page_run *run = runs ? runs_find(runs, slot) : NULL;
    uint32_t page = residency_find(model->residency, process->space, slot);

    if (reference->place == NO_PLACE)
        reference->place = place;
    if (page == NO_INDEX && !run && reference->is_access && model->setup.has_scans) {
        /* Asked for in any case, as a later walk may find nothing to inherit. */
        const uint32_t own = residency_own_page(model->residency, process->space, slot);

        if (runs && place != NO_PLACE) {
            reference->flags |= ACCESS_NOT_RESIDENT;
            page = own;
        } else {
            page = inherited_page(model, process, slot);
        }
    }
    if (page == NO_INDEX) {
        keep_within_peak(model);
        model->place_hint = run ? NO_PLACE : reference->place;
        residency_set(model->residency, process->space, slot, run ? run->state : PAGE_PRIVATE);
        model->place_hint = NO_PLACE;
        if (!run)
            g_array_append_val(process->unconfirmed, slot);
        page = residency_find(model->residency, process->space, slot);
        note_peak(model, &model->peaks.touched_bytes);
    }
    if (reference->is_access)
        emit_access(model, process->space, page, reference);
}

static void settle_waiting(struct model *model)
{
    GArray *waiting = model->current->waiting;

    for (guint i = 0; i < waiting->len; i++)
        settle(model, &g_array_index(waiting, struct reference, i));
    g_array_set_size(waiting, 0);
}

static int check_size(const struct model *model, uint64_t more, struct diag *diag)
{
    if (residency_entries(model->residency) + more < MAX_INDEXED)
        return 0;
    return diag_set(diag, -E2BIG, "record a shorter or smaller run",
                    "the input has more than %u distinct pages", MAX_INDEXED);
}

static const struct space *space_of(struct model *model, uint32_t pid)
{
    const struct space **recent = &model->recent[pid % NR_RECENT];

    if (!*recent || (*recent)->pid != pid || !(*recent)->live)
        *recent = spaces_get(&model->setup.places->spaces, pid);
    return *recent;
}

static uint32_t latency_at(const uint64_t *latencies, size_t index)
{
    return latencies ? (uint32_t)MIN(latencies[index], UINT32_MAX) : 0;
}

/* Takes any one sample with a usable address. */
static void refer(struct model *model, const struct stretch *stretch, size_t index)
{
    const struct sample_class *class = stretch_class(stretch, index);
    const struct space *space = space_of(model, (uint32_t)stretch->pids[index]);
    struct reference reference = {
        .time = stretch->times[index] - stretch->origin,
        .address = stretch->addresses[index],
        .weight = class->weight,
        .place = places_find(model->setup.places, space, stretch->addresses[index]),
        .latency = latency_at(stretch->latencies, index),
        .flags = class->flags,
        .is_access = class->is_access,
    };

    advance(model, reference.time);
    if (!model->setup.has_scans) {
        model->current = process_of(model, space);
        settle(model, &reference);
        return;
    }

    const uint32_t page =
        residency_find(model->residency, space, reference.address >> model->slot_shift);

    if (page != NO_INDEX) {
        if (reference.is_access)
            emit_access(model, space, page, &reference);
        return;
    }
    model->current = process_of(model, space);
    reference.flags |= ACCESS_DEFERRED;
    g_array_append_val(model->current->waiting, reference);
    if (model->current->waiting->len == MAX_WAITING)
        settle_waiting(model);
}

/*
 * Asks for the leaves of a stretch's samples, presuming that they are all of the first one's
 * process. A small set stays in the cache anyway.
 */
TUNED_TO_CPU static void prefetch_leaves(struct model *model, const struct stretch *stretch)
{
    const struct page_set slots = *model->private_slots;
    const struct space *space = model->recent[stretch->pids[0] % NR_RECENT];
    const size_t count = space && slots.nr_leaves > CACHED_LEAVES ? stretch->count : 0;
    const uint32_t owner = space ? space->id : 0, shift = model->slot_shift;
    uint32_t homes[STRETCH];

    for (size_t i = 0; i < count; i++)
        homes[i] = (uint32_t)page_set_home(&slots, owner, stretch->addresses[i] >> shift);
    for (size_t i = 0; i < count; i++)
        fetch_ahead(&slots.leaves[homes[i]]);
}

/*
 * Most samples fall on private resident slots, and change nothing. Finds the pages of those from
 * `from` on that share a process and a span, and returns where they end.
 */
static inline size_t locate_in_span(const struct model *model, const struct stretch *stretch,
                                    size_t from, struct known_span span, struct location *located)
{
    const struct page_set slots = *model->private_slots;
    const uint64_t *addresses = stretch->addresses, *pids = stretch->pids, pid = pids[from];
    const uint32_t shift = model->slot_shift;
    const size_t count = stretch->count;
    size_t i = from;

    for (; i < count && pids[i] == pid && addresses[i] - span.start < span.size; i++) {
        const uint64_t slot = addresses[i] >> shift;
        const struct page_leaf *leaf = page_set_leaf(&slots, span.space, slot);

        if (!(leaf->marked >> slot % 64 & 1))
            break;
        if (located)
            located[i] = (struct location){ leaf_rank(leaf, slot), span.place };
    }
    return i;
}

/* The same through any spans of the process. */
TUNED_TO_CPU static size_t locate_plain(struct model *model, const struct stretch *stretch,
                                        size_t from, struct location *located)
{
    const uint64_t pid = stretch->pids[from];
    const struct space *space = space_of(model, (uint32_t)pid);

    while (model->private_slots->count) {
        const struct known_span span =
            *places_span(model->setup.places, space, stretch->addresses[from]);

        from = model->setup.sink.take ? locate_in_span(model, stretch, from, span, located)
                                      : locate_in_span(model, stretch, from, span, NULL);
        if (from == stretch->count || stretch->pids[from] != pid ||
            stretch->addresses[from] - span.start < span.size ||
            !address_is_usable(stretch->addresses[from]))
            break;
    }
    return from;
}

/* Emits the samples that locate_plain has found, as far as the batch and the block reach. */
static size_t emit_plain(struct model *model, const struct stretch *stretch, size_t from, size_t to,
                         const struct location *located)
{
    if (model->nr_scored >= model->block_end)
        enter_block(model);

    const uint64_t room =
        MIN(BATCH_ACTIVITIES - model->nr_batched, model->block_end - model->nr_scored);
    const size_t end = MIN(to, from + room), step = stretch->class_step;
    const uint64_t *times = stretch->times, *latencies = stretch->latencies;
    const uint64_t origin = stretch->origin;
    const uint8_t block = model->block;
    struct activity *restrict next = &model->batch[model->nr_batched];
    uint64_t nr_scored = 0;

    for (size_t i = from; i < end; i++) {
        const struct sample_class *class = &stretch->classes[i * step];

        next->time = times[i] - origin;
        next->weight = class->weight;
        next->page = located[i].page;
        next->place = located[i].place;
        next->latency = latency_at(latencies, i);
        next->kind = PAGE_ACCESSED;
        next->flags = class->flags;
        next->block = block;
        nr_scored += class->flags & ACCESS_SCORED;
        next += class->is_access;
    }
    model->nr_scored += nr_scored;
    model->nr_batched = (size_t)(next - model->batch);
    if (model->nr_batched == BATCH_ACTIVITIES)
        deliver(model);
    return end;
}

/* Takes the plain samples from `from` on, and returns where they end. */
static size_t refer_plainly(struct model *model, const struct stretch *stretch, size_t from)
{
    const struct pages *pages = model->setup.pages;
    struct location located[STRETCH];
    const size_t end = locate_plain(model, stretch, from, located);

    if (end == from)
        return end;
    advance(model, stretch->times[end - 1] - stretch->origin);
    if (!model->setup.sink.take)
        return end;

    const uint32_t owner = space_of(model, (uint32_t)stretch->pids[from])->id;

    for (size_t i = from; i < end && pages->shift != model->slot_shift; i++)
        located[i].page = pages_find(pages, owner, stretch->addresses[i] >> pages->shift);
    while (from < end)
        from = emit_plain(model, stretch, from, end, located);
    return end;
}

int model_refer(struct model *model, const struct stretch *stretch, struct diag *diag)
{
    prefetch_leaves(model, stretch);
    for (size_t i = 0; i < stretch->count; i++) {
        if (address_is_usable(stretch->addresses[i]))
            i = refer_plainly(model, stretch, i);
        if (i < stretch->count && address_is_usable(stretch->addresses[i]))
            refer(model, stretch, i);
    }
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

static void add_untouched(void *context, uint64_t slot, bool is_guess)
{
    struct model *model = context;

    keep_within_peak(model);

    const uint64_t before = residency_bytes(model->residency);

    update_slot(model, slot, NULL, runs_find(model->scan, slot));
    if (is_guess && residency_bytes(model->residency) > before) {
        model->peaks.guessed_bytes += BASE_PAGE_SIZE;
        model->current->next_guessed = slot + 1;
    }
}

static void check_unconfirmed(struct model *model, const GArray *runs)
{
    GArray *slots = model->current->unconfirmed;

    for (guint i = 0; i < slots->len; i++) {
        const uint64_t slot = g_array_index(slots, uint64_t, i);

        update_slot(model, slot, NULL, runs_find(runs, slot));
    }
    g_array_set_size(slots, 0);
    model->current->nr_retired = 0;
}

static void apply_scan(struct model *model, const GArray *runs)
{
    struct process *process = model->current;
    const struct between_scans between = {
        process->runs,
        runs,
        process->scanned,
        model->time,
        process->waiting,
        process->next_guessed,
        &process->space->regions,
        model->setup.origin,
    };

    runs_compare(process->runs, runs, update_slot, model);
    check_unconfirmed(model, runs);
    model->scan = runs;
    process->next_guessed = 0;
    order_arrivals(&between, &(struct order_sink){ settle, add_untouched, model });
    model->scan = NULL;
    /* The last of these may be a fault that is still under way. */
    if (process->unconfirmed->len)
        process->next_guessed =
            g_array_index(process->unconfirmed, uint64_t, process->unconfirmed->len - 1);
    note_peak(model, &model->peaks.touched_bytes);
    check_unconfirmed(model, runs);
    g_array_set_size(process->waiting, 0);
    g_array_set_size(process->runs, 0);
    g_array_append_vals(process->runs, runs->data, runs->len);
    process->scanned = model->time;
}

static void end_process(struct model *model, const struct space *space)
{
    g_autoptr(GArray) nothing = g_array_new(FALSE, FALSE, sizeof(struct page_run));

    model->current = process_of(model, space);
    settle_waiting(model);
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
    if (scene_flags(model))
        forget_peaks(model);
    if (model->in_round)
        note_peak(model, &model->peaks.scanned_bytes);
    for (guint i = 0; i < model->processes->len; i++) {
        model->current = model->processes->pdata[i];
        if (model->current)
            settle_waiting(model);
    }
    deliver(model);

    const struct model_peaks peaks = model->peaks;

    residency_free(model->residency);
    g_ptr_array_unref(model->processes);
    g_free(model);
    return peaks;
}
