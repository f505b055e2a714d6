#include "analyze/sim/stamps.h"

struct stamper {
    const struct input_info *info;
    uint64_t origin;
    struct schedule_step *uncounted, *untimed, *end; /* the first steps still without */
    uint64_t mappings, touches;
    uint64_t read_at, cpu_ns; /* the last reading of the CPU clock */
};

static void count_up_to(struct stamper *stamper, uint64_t time)
{
    for (; stamper->uncounted < stamper->end && stamper->uncounted->wall_ns <= time;
         stamper->uncounted++) {
        stamper->uncounted->mappings = stamper->mappings;
        stamper->uncounted->touches = stamper->touches;
    }
}

static void time_up_to(struct stamper *stamper, uint64_t time, uint64_t cpu_ns)
{
    const uint64_t elapsed = MAX(time - stamper->read_at, 1);
    const uint64_t spent = cpu_ns - MIN(cpu_ns, stamper->cpu_ns);

    for (; stamper->untimed < stamper->end && stamper->untimed->wall_ns <= time; stamper->untimed++)
        stamper->untimed->cpu_ns =
            stamper->cpu_ns + (uint64_t)((unsigned __int128)spent *
                                         (stamper->untimed->wall_ns - stamper->read_at) / elapsed);
    stamper->read_at = time;
    stamper->cpu_ns += spent;
}

static int on_samples(void *context, const struct samples *samples, size_t from, size_t to)
{
    struct stamper *stamper = context;

    for (size_t i = from; i < to; i++) {
        count_up_to(stamper, samples->column[COLUMN_TIME][i] - stamper->origin);
        stamper->touches +=
            stamper->info->streams[samples->column[COLUMN_STREAM][i]].role == ROLE_FIRST_TOUCH;
    }
    return 0;
}

static int on_observation(void *context, const struct observation *observation)
{
    struct stamper *stamper = context;
    const uint64_t time = observation->time - MIN(observation->time, stamper->origin);

    count_up_to(stamper, time);
    stamper->mappings += observation->kind == OBSERVED_MAP;
    if (observation->kind == OBSERVED_COUNTERS) {
        const json_int_t cpu_ns =
            json_integer_value(json_object_get(observation->values, "cpu_ns"));

        if (cpu_ns > 0)
            time_up_to(stamper, time, (uint64_t)cpu_ns);
    }
    return 0;
}

int stamp_steps(struct schedule *schedule, struct input *input, uint64_t origin, struct diag *diag)
{
    static const struct event_visitor visitor = { on_samples, on_observation };
    struct schedule_step *steps = (void *)schedule->steps->data;

    if (!schedule->steps->len)
        return 0;

    struct stamper stamper = { &input->info, origin, steps, steps,
                               .end = steps + schedule->steps->len };
    const int err = input_walk(input, COLUMN_BIT(COLUMN_STREAM), &visitor, &stamper, diag);

    count_up_to(&stamper, UINT64_MAX);
    if (stamper.cpu_ns)
        time_up_to(&stamper, UINT64_MAX, stamper.cpu_ns);
    return err;
}
