/* replay/move/outcome.h - the ways in which a planned move can end: each in exactly one. */
#ifndef REPLAY_MOVE_OUTCOME_H
#define REPLAY_MOVE_OUTCOME_H

enum outcome {
    OUTCOME_MOVED,
    OUTCOME_ALREADY_THERE,
    OUTCOME_UNMATCHED, /* this and the rest are failures */
    OUTCOME_NEVER_RESIDENT,
    OUTCOME_SHARED,
    OUTCOME_BUSY,
    OUTCOME_NO_MEMORY,
    OUTCOME_OVER_CAPACITY,
    OUTCOME_REFUSED,
    OUTCOME_SUPERSEDED,
    OUTCOME_EXITED,
    OUTCOME_NOT_REACHED,
    NR_OUTCOMES,
    FIRST_FAILURE = OUTCOME_UNMATCHED
};

struct outcome_name {
    const char *key;    /* in --stats */
    const char *phrase; /* after a count */
};

extern const struct outcome_name outcome_names[NR_OUTCOMES];

#endif
