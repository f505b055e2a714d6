/* record/pmu/terms.h - encode "event=0xcd,umask=0x1" by the formats that a PMU lists in sysfs. */
#ifndef RECORD_PMU_TERMS_H
#define RECORD_PMU_TERMS_H

#include "record/pmu/host.h"

/* Sets a field, or config, config1 or config2. Returns 0, or -EINVAL with diag filled. */
int terms_set(const struct pmu *pmu, const char *field, uint64_t value, struct encoding *encoding,
              struct diag *diag);

/* Applies FIELD=VALUE or FIELD, which means 1. Returns 0, or -EINVAL with diag filled. */
int terms_apply(const struct pmu *pmu, const char *term, struct encoding *encoding,
                struct diag *diag);

/* Encodes an event that the kernel names in the PMU's events folder. False if it does not. */
bool terms_of_alias(const struct pmu *pmu, const char *alias, struct encoding *encoding);

#endif
