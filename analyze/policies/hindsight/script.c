#include "analyze/policies/hindsight/script.h"

struct role {
    uint32_t page;
    bool is_resident;
    bool is_wanted; /* in the fast tier */
};

struct cue {
    uint32_t window; /* the number of the one that it precedes */
    uint32_t life;
    bool is_promotion;
};

static int in_order(const void *a, const void *b)
{
    const struct cue *x = a, *y = b;

    if (x->window != y->window)
        return x->window < y->window ? -1 : 1;
    if (x->is_promotion != y->is_promotion)
        return x->is_promotion ? 1 : -1;
    return (x->life > y->life) - (x->life < y->life);
}

static void add_cue(struct script *script, const struct history *history, uint32_t slot,
                    uint32_t life, bool is_promotion)
{
    const uint64_t window = history_window(history, history->window_of_slot[slot])->number;
    const struct cue cue = { (uint32_t)window, life, is_promotion };

    g_array_append_val(script->cues, cue);
}

void script_init(struct script *script, const struct history *history,
                 const struct problem *problem, const uint8_t *plan)
{
    struct stay stay;

    *script = (struct script){
        .tiering = history->tiering,
        .roles = g_new0(struct role, history->lives->len),
        .life_of_page = g_new0(uint32_t, tiering_nr_pages(history->tiering)),
        .cues = g_array_new(FALSE, FALSE, sizeof(struct cue)),
        .waiting = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
    };
    for (uint32_t i = 0; i < problem->nr_chains; i++) {
        const struct chain *chain = &problem->chains[i];
        const uint8_t *held = plan + chain->first;

        for (uint32_t next = 0; chain_next_stay(problem, chain, held, &next, &stay);) {
            if (stay.begin == chain->birth)
                script->roles[chain->life].is_wanted = true;
            else
                add_cue(script, history, stay.begin, chain->life, true);
            if (stay.end != chain->death)
                add_cue(script, history, stay.end, chain->life, false);
        }
    }
    g_array_sort(script->cues, in_order);
}

void script_release(struct script *script)
{
    g_free(script->roles);
    g_free(script->life_of_page);
    g_clear_pointer(&script->cues, g_array_unref);
    g_clear_pointer(&script->waiting, g_array_unref);
}

bool script_admits(void *state, const struct activity *arrival G_GNUC_UNUSED)
{
    const struct script *script = state;

    return script->roles[script->nr_arrived].is_wanted;
}

void script_arrived(void *state, const struct activity *arrival)
{
    struct script *script = state;
    const uint32_t life = script->nr_arrived++;
    struct role *role = &script->roles[life];

    role->page = arrival->page;
    role->is_resident = true;
    script->life_of_page[role->page] = life;
    if (role->is_wanted && script->tiering->tier[role->page] == TIER_SLOW)
        g_array_append_val(script->waiting, life);
}

void script_left(void *state, uint32_t page, enum tier from G_GNUC_UNUSED)
{
    struct script *script = state;

    script->roles[script->life_of_page[page]].is_resident = false;
}

/* What a throttle refuses waits for the next window. */
static void promote_waiting(struct script *script)
{
    GArray *waiting = script->waiting;

    for (; waiting->len; g_array_set_size(waiting, waiting->len - 1)) {
        const struct role *role =
            &script->roles[g_array_index(waiting, uint32_t, waiting->len - 1)];

        if (role->is_resident && role->is_wanted &&
            script->tiering->tier[role->page] == TIER_SLOW &&
            !tiering_promote(script->tiering, role->page, NO_INDEX))
            return;
    }
}

void script_window_ended(void *state)
{
    struct script *script = state;
    const uint64_t window = script->tiering->now / script->tiering->window;

    for (; script->next_cue < script->cues->len; script->next_cue++) {
        const struct cue *cue = &g_array_index(script->cues, struct cue, script->next_cue);
        struct role *role = &script->roles[cue->life];

        if (cue->window > window)
            break;
        role->is_wanted = cue->is_promotion;
        if (role->is_resident && role->is_wanted)
            g_array_append_val(script->waiting, cue->life);
        else if (role->is_resident)
            tiering_demote(script->tiering, role->page);
    }
    promote_waiting(script);
}
