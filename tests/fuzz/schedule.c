/* tests/fuzz/schedule.c - schedules. */
#include "common/schedule/schedule.h"
#include "tests/fuzz/fuzz.h"

static void check_schedule(const struct schedule *schedule)
{
    uint64_t wall_ns = 0;
    uint32_t end = 0;

    g_assert(schedule->page_size >= BASE_PAGE_SIZE);
    for (guint i = 0; i < schedule->steps->len; i++) {
        const struct schedule_step *step = &g_array_index(schedule->steps, struct schedule_step, i);

        g_assert(step->wall_ns >= wall_ns && step->first_range == end);
        wall_ns = step->wall_ns;
        end = schedule_step_end(schedule, i);
    }
    g_assert(end == schedule->ranges->len);
    for (guint i = 0; i < schedule->ranges->len; i++) {
        const struct schedule_range *range =
            &g_array_index(schedule->ranges, struct schedule_range, i);

        g_assert(range->region < schedule->regions->len);
        g_assert(range->length && range->length % schedule->page_size == 0);
    }
    for (guint i = 0; i < schedule->anchors->len; i++)
        g_assert(g_array_index(schedule->anchors, struct schedule_anchor, i).region <
                 schedule->regions->len);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct schedule schedule;
    struct diag diag = { 0 };

    schedule_init(&schedule);
    if (schedule_load(&schedule, file_with(data, size), &diag) == 0)
        check_schedule(&schedule);
    else
        check_refusal(&diag);
    schedule_release(&schedule);
    diag_clear(&diag);
    return 0;
}
