/* analyze/cost/machine_file.h - a machine as versioned JSON (docs/slowdown.md). */
#ifndef ANALYZE_COST_MACHINE_FILE_H
#define ANALYZE_COST_MACHINE_FILE_H

#include <jansson.h>

#include "analyze/cost/machine.h"
#include "common/base/diag.h"

/* Returns a new object with every key, which machine_from_json reads back. */
json_t *machine_json(const struct machine_model *machine);

/* These return 0, or -errno with diag filled. Keys that are left out keep the preset's values. */
int machine_from_json(json_t *json, struct machine_model *machine, struct diag *diag);
int machine_load(const char *preset_or_path, struct machine_model *machine, struct diag *diag);
int machine_save(const struct machine_model *machine, const char *path, struct diag *diag);

#endif
