#include "replay/pace/pacer.h"

#include "common/base/index.h"
#include "common/base/units.h"

/* A workload that sleeps just short of a step is polled no faster than this. */
#define SHORTEST_PAUSE NS_PER_MS
#define ANCHOR_PAUSE (10 * NS_PER_MS)
/* In nanoseconds or instructions, which are of one order. */
#define SLACK UINT64_C(50000000)
/* A step may be off by this share of the recorded run. */
#define MOST_DRIFT 0.25

enum {
    /* An anchor is believed if the way to it took between these multiples of the recorded time. */
    MOST_HASTE = 4,
    MOST_DELAY = 3,
    WINDOW = 64, /* anchors on either side of the awaited one */
    MOST_INSTRUCTIONS_PER_NS = 16
};

const char *const pace_names[NR_PACES] = { "auto", "instructions", "cpu", "wall" };

static uint64_t excess(uint64_t value, uint64_t over)
{
    return value - MIN(value, over);
}

static uint64_t stamp_of(enum pace pace, uint64_t cpu_ns, uint64_t instructions)
{
    if (pace == PACE_WALL)
        return NOT_STAMPED;
    return pace == PACE_CPU ? cpu_ns : instructions;
}

bool pacer_is_stamped(const struct schedule *schedule, enum pace pace)
{
    for (guint i = 0; i < schedule->steps->len; i++) {
        const struct schedule_step *step = &g_array_index(schedule->steps, struct schedule_step, i);

        if (stamp_of(pace, step->cpu_ns, step->instructions) != NOT_STAMPED)
            return true;
    }
    return false;
}

static uint64_t anchor_stamp(const struct pacer *pacer, uint32_t index)
{
    const struct schedule_anchor *anchor =
        &g_array_index(pacer->schedule->anchors, struct schedule_anchor, index);

    return stamp_of(pacer->pace, anchor->cpu_ns, anchor->instructions);
}

static uint64_t clock_of(const struct pacer *pacer, struct progress now)
{
    return pacer->pace == PACE_CPU ? (uint64_t)((double)now.cpu_ns * pacer->speed)
                                   : now.instructions;
}

static bool uses_anchors(const struct pacer *pacer)
{
    return pacer->pace != PACE_WALL && pacer->first_anchor < pacer->schedule->anchors->len;
}

void pacer_drop_anchors(struct pacer *pacer)
{
    pacer->first_anchor = pacer->awaited_anchor = pacer->schedule->anchors->len;
}

void pacer_window(const struct pacer *pacer, struct progress now, uint32_t *first, uint32_t *end)
{
    const uint64_t elapsed = excess(clock_of(pacer, now), pacer->set_at);
    const uint64_t furthest = pacer->set_to + MOST_HASTE * elapsed + SLACK;
    const uint32_t limit = MIN(pacer->awaited_anchor + WINDOW, pacer->schedule->anchors->len);

    *first = *end = MAX(pacer->first_anchor, (uint32_t)excess(pacer->awaited_anchor, WINDOW));
    for (uint32_t i = *first; i < limit && uses_anchors(pacer); i++)
        if (anchor_stamp(pacer, i) <= furthest)
            *end = i + 1;
}

void pacer_look(struct pacer *pacer, struct progress now, uint32_t reached)
{
    const uint64_t clock = clock_of(pacer, now);

    if (reached != NO_INDEX && anchor_stamp(pacer, reached) != NOT_STAMPED) {
        const uint64_t stamp = anchor_stamp(pacer, reached);
        const uint64_t expected = pacer->set_to + excess(clock, pacer->set_at);

        /* It was reached at some time since the last look. */
        pacer->set_to = CLAMP(expected, stamp, stamp + excess(clock, pacer->looked_at));
        pacer->set_at = clock;
        pacer->first_anchor = pacer->awaited_anchor = reached + 1;
        pacer->is_lost = false;
        pacer->nr_anchors_seen++;
    }
    pacer->looked_at = clock;
}

static uint64_t position(struct pacer *pacer, struct progress now)
{
    const uint64_t elapsed = excess(clock_of(pacer, now), pacer->set_at);

    for (; pacer->awaited_anchor < pacer->schedule->anchors->len; pacer->awaited_anchor++) {
        const uint64_t stamp = anchor_stamp(pacer, pacer->awaited_anchor);

        if (stamp == NOT_STAMPED)
            continue;
        if (stamp >= pacer->set_to + elapsed)
            break;
        if (!pacer->is_lost && elapsed < MOST_DELAY * excess(stamp, pacer->set_to) + SLACK)
            return stamp;
        pacer->is_lost = true;
    }
    return pacer->set_to + elapsed;
}

/* The next step's stamp and the present, on the clock that paces it. */
struct reading {
    uint64_t due, now;
    enum pace pace;
};

static struct reading read_next(struct pacer *pacer, struct progress now)
{
    const struct schedule_step *step =
        &g_array_index(pacer->schedule->steps, struct schedule_step, pacer->nr_taken);
    const uint64_t stamp = stamp_of(pacer->pace, step->cpu_ns, step->instructions);

    if (stamp != NOT_STAMPED)
        return (struct reading){ stamp, position(pacer, now), pacer->pace };
    return (struct reading){ step->wall_ns, (uint64_t)((double)now.wall_ns * pacer->speed),
                             PACE_WALL };
}

bool pacer_take(struct pacer *pacer, struct progress now, uint32_t *step)
{
    if (pacer->nr_taken == pacer->schedule->steps->len)
        return false;

    const struct reading next = read_next(pacer, now);
    const double ns_per_unit = next.pace == PACE_INSTRUCTIONS
                                   ? (double)now.cpu_ns / (double)MAX(now.instructions, 1)
                                   : 1 / pacer->speed;

    if (next.now < next.due)
        return false;
    moments_add(&pacer->lag, (uint64_t)((double)(next.now - next.due) * ns_per_unit));
    pacer->nr_taken_by_wall += next.pace == PACE_WALL;
    *step = pacer->nr_taken++;
    return true;
}

uint64_t pacer_pause(struct pacer *pacer, struct progress now)
{
    if (pacer->nr_taken == pacer->schedule->steps->len)
        return UINT64_MAX;

    const struct reading next = read_next(pacer, now);
    const double rate = next.pace == PACE_INSTRUCTIONS ? MOST_INSTRUCTIONS_PER_NS : pacer->speed;
    const uint64_t ahead = (uint64_t)MIN((double)excess(next.due, next.now) / rate, 0x1p62);
    const uint64_t pause =
        next.pace == PACE_WALL || !ahead ? ahead : MAX(ahead / pacer->nr_cpus, SHORTEST_PAUSE);

    return uses_anchors(pacer) ? MIN(pause, ANCHOR_PAUSE) : pause;
}

/* Returns 0 if no step has one. */
static uint64_t last_cpu_stamp(const struct schedule *schedule)
{
    for (guint i = schedule->steps->len; i-- > 0;) {
        const uint64_t stamp = g_array_index(schedule->steps, struct schedule_step, i).cpu_ns;

        if (stamp != NOT_STAMPED)
            return stamp;
    }
    return 0;
}

bool pacer_has_drifted(const struct pacer *pacer, struct progress end, struct last_stretch *stretch)
{
    const uint64_t total = pacer->schedule->recorded_cpu_ns;
    const uint64_t paced = excess(clock_of(pacer, end), pacer->set_at);
    const uint64_t recorded = excess(total, pacer->set_to);
    const uint64_t to_last_step = excess(last_cpu_stamp(pacer->schedule), pacer->set_to);
    /* The error is taken to grow evenly from the anchor on. */
    const double error =
        (double)to_last_step * (1 - (double)MIN(paced, recorded) / (double)MAX(paced, recorded));

    *stretch = (struct last_stretch){ recorded, (uint64_t)((double)paced / pacer->speed) };
    return pacer->pace == PACE_CPU && recorded &&
           error > MOST_DRIFT * (double)total + (double)SLACK;
}
