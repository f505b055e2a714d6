/* analyze/caveats.h - say where an analysis should not be taken at face value. */
#ifndef ANALYZE_CAVEATS_H
#define ANALYZE_CAVEATS_H

#include "analyze/analysis.h"

void caveats_give(const struct analysis *analysis, struct diag *diag);

#endif
