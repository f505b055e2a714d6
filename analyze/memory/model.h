/* analyze/memory/model.h - turn samples and observations into the activity of pages. */
#ifndef ANALYZE_MEMORY_MODEL_H
#define ANALYZE_MEMORY_MODEL_H

#include "analyze/memory/reference.h"
#include "analyze/memory/setup.h"
#include "common/base/diag.h"

struct model;

struct model *model_new(const struct model_setup *setup);

/* These two return 0, or past a limit -E2BIG with diag filled. Time counts from the start. */
int model_refer(struct model *model, const struct stretch *stretch, struct diag *diag);
int model_observe(struct model *model, uint64_t time, const struct observation *observation,
                  struct diag *diag);

/* Delivers what is still waiting, and frees the model. */
struct model_peaks model_finish(struct model *model);

#endif
