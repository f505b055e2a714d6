#include "common/schedule/schedule.h"

#include <math.h>

const char *const verb_names[NR_VERBS] = { "start", "fast", "slow", "free" };

void schedule_init(struct schedule *schedule)
{
    *schedule = (struct schedule){
        .fast_share = NAN,
        .slowdown = NAN,
        .regions = g_array_new(FALSE, TRUE, sizeof(struct schedule_region)),
        .anchors = g_array_new(FALSE, FALSE, sizeof(struct schedule_anchor)),
        .steps = g_array_new(FALSE, FALSE, sizeof(struct schedule_step)),
        .ranges = g_array_new(FALSE, FALSE, sizeof(struct schedule_range)),
    };
}

void schedule_release(struct schedule *schedule)
{
    g_clear_pointer(&schedule->program, g_free);
    g_clear_pointer(&schedule->policy, g_free);
    g_clear_pointer(&schedule->regions, g_array_unref);
    g_clear_pointer(&schedule->anchors, g_array_unref);
    g_clear_pointer(&schedule->steps, g_array_unref);
    g_clear_pointer(&schedule->ranges, g_array_unref);
}

uint32_t schedule_step_end(const struct schedule *schedule, uint32_t step)
{
    return step + 1 < schedule->steps->len
               ? g_array_index(schedule->steps, struct schedule_step, step + 1).first_range
               : schedule->ranges->len;
}

bool schedule_has_sites(const struct schedule *schedule)
{
    for (guint i = 0; i < schedule->regions->len; i++)
        if (g_array_index(schedule->regions, struct schedule_region, i).site.name)
            return true;
    return false;
}
