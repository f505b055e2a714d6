/*
 * replay/match/layout.h - recognise an anonymous mapping by where it lies.
 *
 * The kernel does not report munmap, so a mapping on ground that was freed since the last scan
 * seems smaller than it is, or is not seen at all. That differs from run to run, and shifts the
 * order of every later mapping of its size. But one thread maps at the same addresses in every
 * run, up to a displacement that the matches so far tell.
 */
#ifndef REPLAY_MATCH_LAYOUT_H
#define REPLAY_MATCH_LAYOUT_H

#include "common/schedule/schedule.h"

/* Of one process. */
struct layout {
    const struct schedule *schedule;
    GHashTable *unplaced;  /* by recorded address: a GArray of the schedule's regions */
    GArray *placed;        /* uint32_t: the regions matched at the present displacement */
    uint64_t displacement; /* live minus recorded */
    bool is_known;
};

/* Each is one of the schedule's regions, or NO_INDEX. */
struct sighting {
    uint32_t born;     /* the one that was born at that address */
    uint32_t stand_in; /* one that holds, in the recording, addresses that are another's here */
};

void layout_init(struct layout *layout, const struct schedule *schedule);
void layout_release(struct layout *layout);

/* Takes each of the process's regions. */
void layout_add(struct layout *layout, uint32_t region);

/* Learns from a match. */
void layout_note(struct layout *layout, uint32_t region, const struct region *live);

/* For a newborn region. Only `stand_in` is set if the recording did not see that birth. */
struct sighting layout_find(const struct layout *layout, const struct region *live);

#endif
