/* record/scribe/header.h - describe the recording and its machine, for the trace's header. */
#ifndef RECORD_SCRIBE_HEADER_H
#define RECORD_SCRIBE_HEADER_H

#include "common/memory/cgroup.h"
#include "common/numa/topology.h"
#include "record/scribe/tsc.h"
#include "record/sources/source.h"

struct header_facts {
    const char *name; /* may be NULL */
    char *const *command;
    const char *source;
    const struct source_plan *plan;
    const struct tsc *tsc;
    const struct cgroup *cgroup; /* may be zeroed */
    const struct topology *topology;
};

json_t *header_build(const struct header_facts *facts);

#endif
