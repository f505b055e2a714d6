/* common/space/spaces.h - the workload's processes and their address spaces, as observed. */
#ifndef COMMON_SPACE_SPACES_H
#define COMMON_SPACE_SPACES_H

#include "common/space/regions.h"

/* One program image in one process: fork and exec each start a new space. */
struct space {
    uint32_t id; /* dense, in order of birth */
    uint32_t pid;
    uint32_t parent_pid; /* of the process whose memory it began as; else 0 */
    uint32_t family;     /* the id of the oldest space that it shares forked memory with */
    /*
     * The same in every run: "0" is the first process, "0.2" its third child, and "0.2+1" that
     * child after one exec.
     */
    char *lineage;
    const char *program;
    bool live;
    struct regions regions;
    GHashTable *threads; /* of the live tids: the order of birth, plus one */
    uint32_t nr_threads_born, nr_children, nr_execs;
};

struct spaces {
    GPtrArray *all;     /* struct space by id; NULL for those forgotten */
    GHashTable *by_pid; /* the live ones */
    uint32_t nr_roots;
    bool keep_dead;
};

/* Without keep_dead a space is freed when it ends, so that memory stays flat. */
void spaces_init(struct spaces *spaces, bool keep_dead);
void spaces_release(struct spaces *spaces);

/* Takes any observation, in time order. */
void spaces_observe(struct spaces *spaces, const struct observation *observation);

/* Returns the pid's live space, or NULL. */
struct space *spaces_find(const struct spaces *spaces, uint32_t pid);

/* The same, but starts a space for a pid whose birth was not seen. */
struct space *spaces_get(struct spaces *spaces, uint32_t pid);

/* Returns the live spaces in order of birth. Free the list with g_list_free. */
GList *spaces_live(const struct spaces *spaces);

/* Returns a tid under which /proc shows the space: the first thread may have left. */
uint32_t space_live_thread(const struct space *space);

#endif
