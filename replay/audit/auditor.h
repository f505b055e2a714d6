/* replay/audit/auditor.h - audits on a thread of their own, so that no step waits for one. */
#ifndef REPLAY_AUDIT_AUDITOR_H
#define REPLAY_AUDIT_AUDITOR_H

#include "replay/audit/audit.h"

struct dated_audit {
    struct audit audit;
    uint64_t wall_ns; /* when it began */
    uint64_t traffic; /* bytes moved by then */
};

/* Starts zeroed but for the first two. */
struct auditor {
    struct mover *mover;
    bool lists_fast_pages;

    GThread *thread;     /* the caller's */
    atomic_bool is_done; /* set by the audit's thread */
    GArray *auditees;    /* both read it during an audit */

    /* Of the last audit: its thread's, until auditor_end has returned. */
    struct dated_audit taken;
    bool has_figures;
    GArray *fast_pages; /* struct move; NULL unless listed. The caller may take it */
    uint64_t cost_ns;
};

/* The one before must have ended. `date` has all but the figures. */
void auditor_begin(struct auditor *auditor, const struct spaces *spaces, struct dated_audit date);

static inline bool auditor_is_busy(const struct auditor *auditor)
{
    return auditor->auditees != NULL;
}

/* Waits for the audit in progress, unless `is_done`. False if there is none, or it failed. */
bool auditor_end(struct auditor *auditor);

void auditor_release(struct auditor *auditor);

#endif
