/* record/pmu/event_names.h - events as people name them on the command line. */
#ifndef RECORD_PMU_EVENT_NAMES_H
#define RECORD_PMU_EVENT_NAMES_H

#include "record/pmu/host.h"

/* Splits a list at the commas outside PMU/.../. Free with g_strfreev. */
char **event_names_split(const char *list);

/* True if `name` has the form PMU/.../, for this PMU or another. */
bool event_names_has_pmu(const char *name);

/* True for rHEX and 0xHEX, whose meaning depends on the PMU that they are given to. */
bool event_names_is_raw(const char *name);

/*
 * Encodes EVENT or PMU/[EVENT,]FIELD=VALUE,.../, where EVENT is rHEX, 0xHEX, or a name from sysfs,
 * the built-in table or libpfm4, tried in that order. Returns 0, or with diag filled -ENXIO for
 * the name of another PMU, -ENOENT for an unknown event and -EINVAL for a malformed one.
 */
int event_names_encode(const struct pmu *pmu, const char *name, struct encoding *encoding,
                       struct diag *diag);

#endif
