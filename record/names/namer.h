/*
 * record/names/namer.h - name the code and the variables that a recording meets.
 *
 * The recording thread only opens files and notes offsets. A thread of the namer's own reads
 * symbols and DWARF, which can take seconds.
 */
#ifndef RECORD_NAMES_NAMER_H
#define RECORD_NAMES_NAMER_H

#include "common/base/diag.h"
#include "common/space/spaces.h"
#include "record/names/binary.h"

struct namer;

/* The diag must outlive it. */
struct namer *namer_new(struct diag *diag);

/* Asks for the name of an address; one that is in no program or library is ignored. */
void namer_ask(struct namer *namer, const struct space *space, enum name_kind kind,
               uint64_t address);

/* The same for each call that led to the allocation. */
void namer_ask_callers(struct namer *namer, const struct space *space,
                       const struct allocation *allocation);

/* Hands the questions so far to the thread. */
void namer_submit(struct namer *namer);

/* Waits until all are answered. Ask nothing afterwards. */
void namer_finish(struct namer *namer);

/* Returns the values of a `names` observation, or NULL if none is ready. */
json_t *namer_take(struct namer *namer);

/* Returns the thread's CPU time since the last call. */
uint64_t namer_take_cost(struct namer *namer);

/* Takes NULL too. */
void namer_free(struct namer *namer);

#endif
