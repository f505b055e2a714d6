/* analyze/output/figures/bands.h - read the bands of a report's heat map. */
#ifndef ANALYZE_OUTPUT_FIGURES_BANDS_H
#define ANALYZE_OUTPUT_FIGURES_BANDS_H

#include <jansson.h>

/* Returns a printable name of at most 14 characters, as a JSON string. */
json_t *band_name(const json_t *band);

#endif
