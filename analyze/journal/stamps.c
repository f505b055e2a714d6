#include "analyze/journal/stamps.h"

#include "analyze/journal/anchors.h"

struct reading {
    uint64_t time, value;
};

struct stamper {
    const struct input_info *info;
    uint64_t origin;
    struct anchor_finder *finder;
    GArray *cpu_ns, *instructions; /* struct reading; neither member falls */
    bool has_succeeded;            /* the command, while it was recorded */
};

static void add_reading(GArray *readings, uint64_t time, double value)
{
    if (!(value > 0 && value < 0x1p63))
        return;
    if (!readings->len)
        g_array_append_vals(readings, &(struct reading){ 0 }, 1);

    const struct reading last = g_array_index(readings, struct reading, readings->len - 1);
    const struct reading reading = { MAX(time, last.time), MAX((uint64_t)value, last.value) };

    g_array_append_val(readings, reading);
}

/* Interpolates linearly. */
static uint64_t value_at(const GArray *readings, uint64_t time)
{
    const struct reading *all = (const void *)readings->data;

    if (!readings->len)
        return NOT_STAMPED;

    size_t low = 0, high = readings->len - 1;

    if (time >= all[high].time)
        return all[high].value;
    while (high - low > 1) {
        const size_t middle = (low + high) / 2;

        *(all[middle].time <= time ? &low : &high) = middle;
    }
    return all[low].value + (uint64_t)((unsigned __int128)(all[high].value - all[low].value) *
                                       (time - all[low].time) / (all[high].time - all[low].time));
}

static double number_or_0(const json_t *values, const char *key)
{
    return json_number_value(json_object_get(values, key));
}

/* A counter that took turns with others is scaled up to the whole time. */
static double scaled(const json_t *counter)
{
    const double running = number_or_0(counter, "running_ns");

    return running > 0
               ? number_or_0(counter, "value") * number_or_0(counter, "enabled_ns") / running
               : 0;
}

static int on_samples(void *context, const struct samples *samples, size_t from, size_t to)
{
    const struct stamper *stamper = context;
    uint64_t *const *column = samples->column;

    for (size_t i = from; i < to; i++)
        if (stamper->info->streams[column[COLUMN_STREAM][i]].role == ROLE_FIRST_TOUCH)
            anchor_finder_touch(stamper->finder, column[COLUMN_TIME][i] - stamper->origin,
                                (uint32_t)column[COLUMN_PID][i], column[COLUMN_ADDRESS][i]);
    return 0;
}

static int on_observation(void *context, const struct observation *observation)
{
    struct stamper *stamper = context;
    const uint64_t time = observation->time - MIN(observation->time, stamper->origin);

    anchor_finder_observe(stamper->finder, time, observation);
    if (observation->kind == OBSERVED_COUNTERS) {
        add_reading(stamper->cpu_ns, time, number_or_0(observation->values, "cpu_ns"));
        add_reading(stamper->instructions, time,
                    scaled(json_object_get(observation->values, "instructions")));
    } else if (observation->kind == OBSERVED_END) {
        const json_t *status = json_object_get(observation->values, "status");

        stamper->has_succeeded = json_is_integer(status) && json_integer_value(status) == 0;
    }
    return 0;
}

int stamp_steps(struct schedule *schedule, struct input *input, uint64_t origin, struct diag *diag)
{
    static const struct event_visitor visitor = { on_samples, on_observation };
    const uint32_t columns =
        COLUMN_BIT(COLUMN_STREAM) | COLUMN_BIT(COLUMN_PID) | COLUMN_BIT(COLUMN_ADDRESS);

    if (!schedule->steps->len)
        return 0;

    g_autoptr(GArray) cpu_ns = g_array_new(FALSE, FALSE, sizeof(struct reading));
    g_autoptr(GArray) instructions = g_array_new(FALSE, FALSE, sizeof(struct reading));
    struct stamper stamper = { &input->info, origin, anchor_finder_new(schedule), .cpu_ns = cpu_ns,
                               .instructions = instructions };
    const int err = input_walk(input, columns, &visitor, &stamper, diag);
    g_autoptr(GArray) times = anchor_finder_finish(stamper.finder);

    for (guint i = 0; i < schedule->steps->len; i++) {
        struct schedule_step *step = &g_array_index(schedule->steps, struct schedule_step, i);

        step->cpu_ns = value_at(cpu_ns, step->wall_ns);
        step->instructions = value_at(instructions, step->wall_ns);
    }
    if (cpu_ns->len && stamper.has_succeeded)
        schedule->recorded_cpu_ns = value_at(cpu_ns, UINT64_MAX);
    if (!cpu_ns->len && !instructions->len)
        g_array_set_size(schedule->anchors, 0);
    for (guint i = 0; i < schedule->anchors->len; i++) {
        struct schedule_anchor *anchor =
            &g_array_index(schedule->anchors, struct schedule_anchor, i);

        anchor->cpu_ns = value_at(cpu_ns, g_array_index(times, uint64_t, i));
        anchor->instructions = value_at(instructions, g_array_index(times, uint64_t, i));
    }
    return err;
}
