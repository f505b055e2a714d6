/* analyze/output/figures/bands.h - read the bands of a report's heat map. */
#ifndef ANALYZE_OUTPUT_FIGURES_BANDS_H
#define ANALYZE_OUTPUT_FIGURES_BANDS_H

#include <glib.h>
#include <jansson.h>

/* Returns a printable name of at most `most` characters, as a JSON string. */
json_t *band_name(const json_t *band, glong most);

#endif
