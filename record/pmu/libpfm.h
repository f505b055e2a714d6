/* record/pmu/libpfm.h - event names as libpfm4 knows them. */
#ifndef RECORD_PMU_LIBPFM_H
#define RECORD_PMU_LIBPFM_H

#include "record/pmu/host.h"

/* Encodes a core event in user mode. Returns 0, or -ENOENT or -EINVAL with diag filled. */
int libpfm_encode(const struct pmu *pmu, const char *name, struct encoding *encoding,
                  struct diag *diag);

#endif
