#include "analyze/survey/snapshots.h"

#include <glib.h>

static const char *const keys[NR_QUANTITIES] = {
    [MEMORY_ANON] = "anon_bytes",           [MEMORY_FILE] = "file_bytes",
    [MEMORY_RECLAIMED] = "reclaimed_pages", [MEMORY_DEMOTED] = "demoted_pages",
    [MEMORY_PROMOTED] = "promoted_pages",   [MEMORY_FAULTS] = "faults",
    [MEMORY_MAJOR_FAULTS] = "major_faults",
};

static void follow(struct course *courses, const json_t *stats)
{
    for (enum memory_quantity quantity = 0; (int)quantity < NR_QUANTITIES; quantity++) {
        struct course *course = &courses[quantity];

        if (!memory_stats_total(stats, quantity, &course->last))
            continue;
        if (course->nr_readings++ == 0)
            course->first = course->last;
        course->peak = MAX(course->peak, course->last);
    }
}

void snapshots_add(struct snapshots *snapshots, const json_t *values)
{
    const json_t *stat = json_object_get(values, "memory.stat");
    const json_int_t others = json_integer_value(json_object_get(values, "other_processes"));

    snapshots->count++;
    snapshots->nr_of_cgroup += stat != NULL;
    snapshots->other_processes = MAX(snapshots->other_processes, (uint64_t)MAX(others, 0));
    follow(snapshots->cgroup, stat);
    follow(snapshots->machine, json_object_get(values, "vmstat"));
}

static json_t *level_json(const struct course *course)
{
    if (!course->nr_readings)
        return json_null();
    return json_pack("{sIsIsI}", "first", (json_int_t)course->first, "peak",
                     (json_int_t)course->peak, "last", (json_int_t)course->last);
}

static json_t *with_counters(json_t *object, const struct course *courses)
{
    for (enum memory_quantity quantity = MEMORY_RECLAIMED; (int)quantity < NR_QUANTITIES;
         quantity++) {
        const struct course *course = &courses[quantity];
        const bool known = course->nr_readings > 1 && course->last >= course->first;

        json_object_set_new(object, keys[quantity],
                            known ? json_integer((json_int_t)(course->last - course->first))
                                  : json_null());
    }
    return object;
}

json_t *snapshots_cgroup_json(const struct snapshots *snapshots)
{
    const struct course *courses = snapshots->cgroup;

    if (!snapshots->nr_of_cgroup)
        return json_null();
    return with_counters(json_pack("{sIsoso}", "other_processes",
                                   (json_int_t)snapshots->other_processes, keys[MEMORY_ANON],
                                   level_json(&courses[MEMORY_ANON]), keys[MEMORY_FILE],
                                   level_json(&courses[MEMORY_FILE])),
                         courses);
}

json_t *snapshots_machine_json(const struct snapshots *snapshots)
{
    return snapshots->count ? with_counters(json_object(), snapshots->machine) : json_null();
}
