#include "analyze/output/json/course.h"

#include <inttypes.h>

#include "common/base/json.h"
#include "common/base/text.h"

static json_t *row_json(const struct heat_map *map, const struct band *band, uint32_t row)
{
    const double *cells = &band->cells[(size_t)row * map->nr_columns];
    json_t *shares = json_array();

    for (uint32_t column = 0; column < map->nr_columns; column++)
        json_array_append_new(shares, real(cells[column] / map->survey->weighing.scored.weight));
    return object_of("bytes", count(band->row_pages[row] * survey_page_size(map->survey)), "shares",
                     shares, NULL);
}

static json_t *band_json(const struct heat_map *map, const struct band *band)
{
    const struct survey *survey = map->survey;
    const struct place *place = places_at(&survey->places, band->place);
    const struct region *region = place->region;
    const bool is_rest = band->first_page == NO_INDEX;
    const struct space *space =
        is_rest ? NULL : places_space(&survey->places, survey->pages.index.owner[band->first_page]);
    json_t *rows = json_array();

    /* A band of few pages has more height than it has rows to fill it with. */
    for (uint32_t row = 0; row < band->nr_rows; row++)
        if (band->row_pages[row])
            json_array_append_new(rows, row_json(map, band, row));

    /* clang-format off */
    return object_of(
        "kind", json_string(is_rest ? "rest" : region ? region_kind_names[region->identity.kind] : "unmapped"),
        "name", text_json(region ? region->name : NULL),
        "object", shared(band->object),
        "pid", space ? count(space->pid) : json_null(),
        "start", is_rest ? json_null() : json_sprintf("0x%" PRIx64, page_address(&survey->pages, band->first_page)),
        "bytes", count(band->nr_pages * survey_page_size(survey)),
        "share", real(band->weight / survey->weighing.scored.weight),
        "height", count(band->nr_rows),
        "rows", rows,
        NULL);
    /* clang-format on */
}

static json_t *heat_map_json(const struct heat_map *map)
{
    if (!map->survey->weighing.scored.count)
        return json_null();

    json_t *bands = json_array();

    for (uint32_t i = 0; i < map->nr_bands; i++)
        json_array_append_new(bands, band_json(map, &map->bands[i]));
    return object_of("column_length", count(map->column_length), "bands", bands, NULL);
}

static json_t *moves_json(const struct moves *moves)
{
    json_t *promotions = json_array(), *demotions = json_array();

    for (size_t i = 0; i < NR_MOVE_SLICES; i++) {
        json_array_append_new(promotions, count(moves->promotions[i]));
        json_array_append_new(demotions, count(moves->demotions[i]));
    }
    return object_of("slice_length", count(moves->slice_length), "promotions", promotions,
                     "demotions", demotions, NULL);
}

void course_json_add(json_t *report, const struct analysis *analysis)
{
    const struct census *census = &analysis->survey->census;
    json_t *hotness = json_object_get(report, "hotness");

    json_object_set_new(report, "swept", json_boolean(analysis->request->is_swept));
    if (analysis->heat_map)
        json_object_set_new(hotness, "heat_map", heat_map_json(analysis->heat_map));
    if (!analysis->depth)
        return;
    json_object_set_new(hotness, "latency_by_source", latencies_json(&census->latencies));
    if (census->snapshots.nr_of_cgroup)
        json_object_set_new(json_object_get(report, "memory_stat"), "readings",
                            levels_json(&census->levels));
    for (size_t i = 0; i < analysis->table.nr_rows; i++)
        json_object_set_new(json_array_get(json_object_get(report, "policies"), i), "moves",
                            moves_json(&analysis->table.rows[i].trial->outcome.moves));
}
