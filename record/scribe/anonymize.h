/* record/scribe/anonymize.h - take out of a trace the names that tell who ran what, and where. */
#ifndef RECORD_SCRIBE_ANONYMIZE_H
#define RECORD_SCRIBE_ANONYMIZE_H

#include "common/events/observation.h"

/* Starts zeroed. Numbers names in order of first sight, so that only their equality is left. */
struct anonymizer {
    GHashTable *files, *labels, *programs, *inodes;
    GArray *mappings; /* of the last scan */
};

/* Removes the host, the command and the cgroup's path. */
void anonymize_header(json_t *header);

/*
 * Renames what a shallow copy of an observation refers to, leaving the original as it is. The
 * copy is valid until the next call, and must not be cleared.
 */
void anonymize_observation(struct anonymizer *anonymizer, struct observation *copy);

/* False for an observation that an anonymous trace leaves out. */
bool anonymize_keeps(const struct observation *observation);

void anonymizer_release(struct anonymizer *anonymizer);

#endif
