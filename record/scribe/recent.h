/* record/scribe/recent.h - spare samples the look-ups that others have just been through. */
#ifndef RECORD_SCRIBE_RECENT_H
#define RECORD_SCRIBE_RECENT_H

#include "common/space/spaces.h"

enum {
    RECENT_BITS = 12,
    NEIGHBOURHOOD_SHIFT = 21 /* a huge page's worth has pages of one size */
};

/* The part of one mapping that lies in one huge page's worth of addresses. */
struct neighbourhood {
    uint64_t epoch;
    uint64_t start, end; /* equal for an address in no mapping */
    uint32_t pid;
    bool may_have_names;
    uint64_t page_size; /* for the caller to fill in; 0 until then */
};

struct seen_code {
    uint64_t epoch, ip;
    uint32_t pid;
};

/* Starts zeroed. */
struct recent {
    uint64_t epoch;
    const struct space *space; /* the last that was found, or NULL */
    struct neighbourhood neighbourhoods[1 << RECENT_BITS];
    struct seen_code code[1 << RECENT_BITS];
};

/* Must follow every change to a space, and come often enough for page sizes to stay true. */
static inline void recent_forget(struct recent *recent)
{
    recent->epoch++;
    recent->space = NULL;
}

static inline const struct space *recent_space(struct recent *recent, const struct spaces *spaces,
                                               uint32_t pid)
{
    if (!recent->space || recent->space->pid != pid)
        recent->space = spaces_find(spaces, pid);
    return recent->space;
}

/* The result is good until the next call. */
struct neighbourhood *recent_neighbourhood(struct recent *recent, const struct space *space,
                                           uint64_t address);

/* Notes the instruction. False if it is known to have been noted. */
bool recent_is_new_code(struct recent *recent, uint32_t pid, uint64_t ip);

#endif
