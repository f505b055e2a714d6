/* record/x86/listing.h - instructions in order, with the jumps between them, decoded on demand. */
#ifndef RECORD_X86_LISTING_H
#define RECORD_X86_LISTING_H

#include "record/x86/image.h"
#include "record/x86/instruction.h"

/* How control reaches a line, apart from the listed jumps. */
enum line_entry {
    ENTRY_NONE,
    ENTRY_PREVIOUS, /* from line[-1] */
    ENTRY_UNKNOWN   /* from a caller, a callee or code that was not swept */
};

/* Lines lie in an array that ends with a FLOW_STOP, so any other may be followed to line[1]. */
struct code_line {
    struct instruction instruction;
    const struct code_line *target;      /* NULL unless it jumps to a line of this array */
    const struct code_line *first_jump;  /* to this line */
    const struct code_line *fellow_jump; /* the next with the same target */
    enum line_entry entry;
};

struct listing;

/* Takes ownership of the image. */
struct listing *listing_new(struct code_image *image);
void listing_free(struct listing *listing);

/* Returns the line that starts at `offset`, or NULL outside the code. Valid until the next trim. */
const struct code_line *listing_find(struct listing *listing, uint64_t offset);

/* Returns the line that a branch or jump leads to, or NULL if that is outside its segment. */
const struct code_line *listing_follow(struct listing *listing, const struct code_line *jump);

/* Forgets all lines if they have come to take too much memory. */
void listing_trim(struct listing *listing);

/* True if, as far as is known, line[-1] always runs just before this line. */
static inline bool code_line_only_follows(const struct code_line *line)
{
    return line->entry == ENTRY_PREVIOUS && !line->first_jump;
}

#endif
