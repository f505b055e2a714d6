/* common/schedule/schedule.h - a plan of page moves, and its text form (docs/formats.md). */
#ifndef COMMON_SCHEDULE_SCHEDULE_H
#define COMMON_SCHEDULE_SCHEDULE_H

#include "common/base/diag.h"
#include "common/space/regions.h"

enum {
    SCHEDULE_VERSION = 1
};

#define NOT_STAMPED UINT64_MAX

struct schedule_region {
    struct region_identity identity;
    const char *process; /* interned; a space's lineage */
    double weight;       /* its share of the scored samples' weight; 0 if none or unknown */
    struct region_site site;
    uint64_t address;   /* its base in the recorded run; 0 if unknown */
    uint64_t alignment; /* its contents keep their distance from its first such boundary; or 0 */
};

enum verb {
    VERB_START, /* fast from its first touch */
    VERB_FAST,
    VERB_SLOW,
    VERB_FREE, /* the program has released it */
    NR_VERBS
};

extern const char *const verb_names[NR_VERBS];

struct schedule_range {
    enum verb verb;
    uint32_t region; /* an index into `regions` */
    int64_t offset;  /* from the region's base */
    uint64_t length;
};

struct schedule_step {
    uint64_t wall_ns; /* since the program began */
    uint64_t cpu_ns;  /* this and the next may be NOT_STAMPED */
    uint64_t instructions;
    uint32_t first_range; /* its ranges run up to the next step's first */
};

/* An event that a new run can be seen to reach, and the clocks when the recorded one did. */
struct schedule_anchor {
    uint32_t region;
    bool is_touch;  /* the first of the base page at `offset`; else the region's birth */
    int64_t offset; /* from the region's base */
    uint64_t cpu_ns, instructions; /* either may be NOT_STAMPED */
};

struct schedule {
    char *program; /* this and `policy` may be NULL */
    char *policy;
    bool from_attach; /* its clocks count from when a recorder attached, and not from the launch */
    uint64_t page_size;
    uint64_t capacity;           /* bytes */
    double fast_share, slowdown; /* predicted; NAN if not */
    uint64_t recorded_cpu_ns;    /* of the whole recorded run; 0 if unknown */
    GArray *regions;             /* struct schedule_region */
    GArray *anchors;             /* struct schedule_anchor, in time order */
    GArray *steps;               /* struct schedule_step */
    GArray *ranges;              /* struct schedule_range */
};

void schedule_init(struct schedule *schedule);
void schedule_release(struct schedule *schedule);

/* Returns the index after the step's last range. */
uint32_t schedule_step_end(const struct schedule *schedule, uint32_t step);

bool schedule_has_sites(const struct schedule *schedule);

/* Writes the file whole or not at all. Returns 0, or -errno with diag filled. */
int schedule_save(const struct schedule *schedule, const char *path, struct diag *diag);

/* Fills an initialised schedule. Returns 0, or -errno with the line and the cause in diag. */
int schedule_load(struct schedule *schedule, const char *path, struct diag *diag);

#endif
