#include "analyze/policies/hindsight/history.h"

void history_init(struct history *history, const struct tiering *tiering, uint32_t max_visits)
{
    const bool hides_arrivals = tiering->holds_out && tiering->only_sampled;

    *history = (struct history){
        .tiering = tiering,
        .lives = g_array_new(FALSE, FALSE, sizeof(struct life)),
        .windows = g_array_new(FALSE, FALSE, sizeof(struct past_window)),
        .visits = g_array_new(FALSE, FALSE, sizeof(struct visit)),
        .max_visits = max_visits,
        .pages = tiering_page_array(tiering, sizeof(struct open_page)),
        .space_births = hides_arrivals ? g_hash_table_new(NULL, NULL) : NULL,
    };
}

static void release_open(struct history *history)
{
    tiering_free_page_array(history->tiering, g_steal_pointer(&history->pages));
    g_clear_pointer(&history->space_births, g_hash_table_unref);
}

void history_release(struct history *history)
{
    release_open(history);
    g_clear_pointer(&history->lives, g_array_unref);
    g_clear_pointer(&history->windows, g_array_unref);
    g_clear_pointer(&history->visits, g_array_unref);
    g_clear_pointer(&history->window_of_slot, g_free);
    g_clear_pointer(&history->by_page, g_free);
    g_clear_pointer(&history->lifetimes, g_free);
    g_clear_pointer(&history->first_life, g_free);
    g_clear_pointer(&history->first_visit, g_free);
}

static struct past_window *window_at(const struct history *history, uint32_t index)
{
    return &g_array_index(history->windows, struct past_window, index);
}

static void start_slot(struct history *history)
{
    history->nr_slots++;
    history->has_departure = false;
}

static void enter_window(struct history *history, uint64_t number)
{
    const struct past_window window = { number >> history->coarseness << history->coarseness,
                                        .first_slot = history->nr_slots };
    const uint32_t count = history->windows->len;

    if (count && window_at(history, count - 1)->number == window.number)
        return;
    g_array_append_val(history->windows, window);
    history->nr_past_visits = history->visits->len;
    start_slot(history);
}

/* Adds the visit to its life's `last` if they share a window; otherwise it is to go at `index`. */
static bool merge_visit(struct history *history, const struct visit *visit, uint32_t *last,
                        uint32_t index)
{
    if (*last > history->nr_past_visits) {
        g_array_index(history->visits, struct visit, *last - 1).cost += visit->cost;
        return true;
    }
    *last = index + 1;
    return false;
}

/* `merged` gives each window's new index. */
static void merge_visits(struct history *history, const uint32_t *merged)
{
    g_autofree uint32_t *last = g_new0(uint32_t, (size_t)history->lives->len * NR_PARTS);
    uint32_t count = 0, window = 0;

    history->nr_past_visits = 0;
    for (guint i = 0; i < history->visits->len; i++) {
        struct visit visit = *history_visit(history, i);
        const uint32_t part = visit.part % NR_PARTS;

        if (merged[visit_window(&visit)] != window)
            history->nr_past_visits = count;
        window = merged[visit_window(&visit)];
        visit.part = window * NR_PARTS + part;
        if (!merge_visit(history, &visit, &last[(size_t)visit.life * NR_PARTS + part], count))
            g_array_index(history->visits, struct visit, count++) = visit;
    }
    g_array_set_size(history->visits, count);
    /* A page's present life is its last. */
    for (size_t life = 0; life < history->lives->len; life++)
        memcpy(history->pages[history_life(history, (uint32_t)life)->page].last_visits,
               &last[life * NR_PARTS], NR_PARTS * sizeof(*last));
}

/* Only after a visit in the present window. */
static void coarsen(struct history *history)
{
    g_autofree uint32_t *merged = g_new(uint32_t, history->windows->len);
    const uint32_t shift = ++history->coarseness;
    uint32_t count = 0;

    for (guint i = 0; i < history->windows->len; i++) {
        struct past_window window = *window_at(history, i);

        window.number = window.number >> shift << shift;
        if (!count || window_at(history, count - 1)->number != window.number)
            *window_at(history, count++) = window;
        else
            for (uint32_t part = 0; part < NR_PARTS; part++)
                window_at(history, count - 1)->cost[part] += window.cost[part];
        merged[i] = count - 1;
    }
    g_array_set_size(history->windows, count);
    merge_visits(history, merged);
}

static void note_access(struct history *history, const struct activity *access, uint32_t part)
{
    const uint32_t window = history->windows->len - 1;
    struct open_page *page = &history->pages[access->page];
    const struct visit visit = { page->life - 1, window * NR_PARTS + part,
                                 access->weight * history->tiering->interval->price };

    history->nr_samples++;
    window_at(history, window)->cost[part] += visit.cost;
    if (!merge_visit(history, &visit, &page->last_visits[part], history->visits->len))
        g_array_append_val(history->visits, visit);
    while (history->visits->len > history->max_visits && history->windows->len > 1)
        coarsen(history);
}

static void note_arrival(struct history *history, uint32_t page, uint64_t window)
{
    void *space = GUINT_TO_POINTER(history->tiering->pages->index.owner[page]), *birth;
    const bool may_hide = history->space_births && !history->pages[page].life;

    if (!may_hide || !g_hash_table_lookup_extended(history->space_births, space, NULL, &birth)) {
        enter_window(history, window);
        if (history->has_departure)
            start_slot(history);
        birth = GUINT_TO_POINTER(history->nr_slots - 1);
        if (may_hide)
            g_hash_table_insert(history->space_births, space, birth);
    }
    g_array_append_vals(history->lives, (&(struct life){ page, GPOINTER_TO_UINT(birth), 0 }), 1);
    history->pages[page] = (struct open_page){ .life = history->lives->len };
}

void history_note(struct history *history, const struct activity *activity, uint64_t window,
                  uint32_t part)
{
    const uint32_t life = history->pages[activity->page].life;

    if (activity->kind == PAGE_ARRIVES) {
        note_arrival(history, activity->page, window);
    } else if (activity->kind == PAGE_LEAVES && life) {
        enter_window(history, window);
        g_array_index(history->lives, struct life, life - 1).death = history->nr_slots;
        history->has_departure = true;
    } else if ((activity->flags & ACCESS_SCORED) && life) {
        enter_window(history, window);
        note_access(history, activity, part);
    }
}

/* Turns counts, each stored two places up, into the ends from which a counting sort fills. */
static void accumulate(uint32_t *counts, uint32_t nr_keys)
{
    for (uint32_t key = 0; key < nr_keys; key++)
        counts[key + 2] += counts[key + 1];
}

static void sort_by_page(struct history *history)
{
    const uint32_t nr_pages = tiering_nr_pages(history->tiering), nr_lives = history->lives->len;
    g_autofree uint32_t *position = g_new(uint32_t, nr_lives);
    GArray *sorted = g_array_new(FALSE, FALSE, sizeof(struct visit));

    history->by_page = g_new(uint32_t, nr_lives);
    history->lifetimes = g_new(struct period, nr_lives);
    history->first_life = g_new0(uint32_t, nr_pages + 2);
    history->first_visit = g_new0(uint32_t, nr_lives + 2);
    for (uint32_t life = 0; life < nr_lives; life++)
        history->first_life[history_life(history, life)->page + 2]++;
    accumulate(history->first_life, nr_pages);
    for (uint32_t life = 0; life < nr_lives; life++) {
        position[life] = history->first_life[history_life(history, life)->page + 1]++;
        history->by_page[position[life]] = life;
        history->lifetimes[position[life]] = history_lifetime(history, life);
    }
    for (guint i = 0; i < history->visits->len; i++)
        history->first_visit[position[history_visit(history, i)->life] + 2]++;
    accumulate(history->first_visit, nr_lives);
    g_array_set_size(sorted, history->visits->len);
    for (guint i = 0; i < history->visits->len; i++) {
        const struct visit *visit = history_visit(history, i);

        g_array_index(sorted, struct visit, history->first_visit[position[visit->life] + 1]++) =
            *visit;
    }
    g_array_unref(history->visits);
    history->visits = sorted;
}

void history_close(struct history *history)
{
    const struct past_window end = { UINT64_MAX, .first_slot = history->nr_slots };

    release_open(history);
    history->nr_windows = history->windows->len;
    g_array_append_val(history->windows, end);
    history->window_of_slot = g_new(uint32_t, history->nr_slots);
    for (uint32_t slot = 0, window = 0; slot < history->nr_slots; slot++) {
        window += slot == window_at(history, window + 1)->first_slot;
        history->window_of_slot[slot] = window;
    }
    for (guint i = 0; i < history->lives->len; i++)
        if (!history_life(history, i)->death)
            g_array_index(history->lives, struct life, i).death = history->nr_slots;
    sort_by_page(history);
}
