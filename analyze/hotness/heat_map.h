/* analyze/hotness/heat_map.h - the scored weight by address and time, in a grid of bounded size. */
#ifndef ANALYZE_HOTNESS_HEAT_MAP_H
#define ANALYZE_HOTNESS_HEAT_MAP_H

#include "analyze/hotness/heat.h"
#include "analyze/survey/survey.h"

enum {
    MOST_NAMED_BANDS = 4
};

/* A stretch of the address axis: one region, regions that overlap, or all that is left over. */
struct band {
    uint32_t place;      /* the heaviest in it; NO_PLACE outside every mapping */
    uint32_t first_page; /* NO_INDEX for what is left over */
    uint32_t last_page;
    uint32_t nr_pages; /* that were resident or sampled */
    uint32_t nr_rows;
    double weight;
    uint32_t *row_pages; /* by row, from the lowest address */
    double *cells;       /* by row, then by column */
    json_t *object;      /* the heaviest site or variable in it, once those are ranked; or NULL */
};

struct heat_map {
    const struct survey *survey;
    uint64_t column_length;
    uint32_t nr_columns;
    struct band bands[MOST_NAMED_BANDS + 1]; /* once finished: by address, the left-overs last */
    uint32_t nr_bands;

    GArray *spans;
    uint32_t *span_of_page;
    GArray *by_place; /* struct place_span */
};

/* Comes between survey_take and survey_replay. The survey must outlive it. */
struct heat_map *heat_map_new(const struct survey *survey);

/* These three do nothing to NULL. */
void heat_map_take(struct heat_map *map, const struct activity *activities, size_t count);
void heat_map_finish(struct heat_map *map, const struct heat *heat);
void heat_map_free(struct heat_map *map);

#endif
