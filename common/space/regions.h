/*
 * common/space/regions.h - infer what a program mapped from what the kernel reports.
 *
 * The kernel merges adjacent mappings and reports neither munmap nor mremap. So a region is
 * born as the part of a reported mapping that was not known before, and ends when a scan no
 * longer shows it. Inaccessible (PROT_NONE) memory belongs to no region. Anonymous memory that a
 * scan finds unannounced, while a smaller region has vanished, is that region after an mremap.
 */
#ifndef COMMON_SPACE_REGIONS_H
#define COMMON_SPACE_REGIONS_H

#include "common/space/extents.h"

enum region_kind {
    REGION_ANON,
    REGION_HEAP,
    REGION_STACK,
    REGION_FILE,     /* shared memory too */
    REGION_ABSOLUTE, /* in a schedule: bare addresses, from an input without mappings */
    NR_REGION_KINDS
};

extern const char *const region_kind_names[NR_REGION_KINDS];

/* What tells a region from the others of its address space, in every run. */
struct region_identity {
    enum region_kind kind;
    const char *file; /* interned; "" unless the kind is REGION_FILE */
    uint64_t size;    /* at birth */
    uint32_t order;   /* among those that its thread mapped with this file and size */
    uint32_t thread;  /* that mapped it, by order of birth */
};

/* The call that gave birth to an anonymous region. */
struct region_site {
    const char *name; /* interned, as in struct allocation; NULL if unknown */
    uint32_t order;   /* among the regions of this site, thread and size */
};

struct region {
    struct region_identity identity;
    struct region_site site;
    uint32_t index;     /* in `all` */
    uint32_t origin;    /* the index of the region that mremap made it from; else its own */
    const char *name;   /* as last reported */
    uint64_t base;      /* what offsets count from: its start at birth, or a stack's end */
    uint64_t low, high; /* the furthest that it has reached */
    uint64_t live_bytes;
    uint64_t born, died; /* `died` holds once live_bytes is 0 */
};

struct regions {
    GPtrArray *all;       /* struct region, in order of birth, the dead too */
    GTree *extents;       /* by start */
    GTree *stretches;     /* struct extent without a region: where many extents are mapped alike */
    GHashTable *by_place; /* regions, by base, file and size */
    GHashTable *newest;   /* regions, by thread, file and size */
    GHashTable *by_site;  /* the newest regions, by site, thread and size */
    GHashTable *newborn;  /* by thread: its last region, until it next allocates */
    GTree *vanished;      /* anonymous regions left empty since the last scan, by their reach */
    uint64_t nr_steps;    /* extents visited since the owner last cleared it */
};

void regions_init(struct regions *regions);
void regions_release(struct regions *regions);

/* Gives empty `regions` a copy of its parent's, as fork does. */
void regions_inherit(struct regions *regions, const struct regions *parent, uint64_t time);

/* Applies one mapping event. */
void regions_map(struct regions *regions, const struct mapping *mapping, uint32_t thread,
                 uint64_t time);

/* Gives its site to the region that the thread has just mapped for the allocation, if any. */
void regions_allocate(struct regions *regions, const struct allocation *allocation,
                      uint32_t thread);

/* Applies the whole list of mappings: whatever is not in it has been unmapped. */
void regions_scan(struct regions *regions, const GArray *mappings, uint64_t time);

/* Unmaps everything. */
void regions_end(struct regions *regions, uint64_t time);

/* Returns how many regions, extents and stretches it keeps. */
uint64_t regions_size(const struct regions *regions);

/* Returns the extent that holds `address`, valid until the next change; or NULL. */
const struct extent *regions_find(const struct regions *regions, uint64_t address);

#endif
