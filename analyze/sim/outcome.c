#include "analyze/sim/outcome.h"

#include <glib.h>

void outcome_release(struct outcome *outcome)
{
    g_free(outcome->by_interval);
    histogram_release(&outcome->batches);
    json_decref(outcome->findings);
    json_decref(outcome->notes);
    *outcome = (struct outcome){ 0 };
}
