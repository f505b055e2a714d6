#include "replay/audit/auditor.h"

#include "common/base/clock.h"

static void *work(void *data)
{
    struct auditor *auditor = data;
    const uint64_t before = clock_spent();

    auditor->has_figures =
        audit_take(&auditor->taken.audit, auditor->auditees, auditor->mover, auditor->fast_pages);
    auditor->cost_ns = clock_spent() - before;
    auditor->is_done = true;
    return NULL;
}

void auditor_begin(struct auditor *auditor, const struct spaces *spaces, struct dated_audit date)
{
    g_clear_pointer(&auditor->fast_pages, g_array_unref);
    if (auditor->lists_fast_pages)
        auditor->fast_pages = g_array_new(FALSE, FALSE, sizeof(struct move));
    auditor->auditees = audit_list(spaces);
    auditor->taken = date;
    auditor->is_done = false;
    auditor->thread = g_thread_try_new("auditor", work, auditor, NULL);
    if (!auditor->thread)
        work(auditor);
}

bool auditor_end(struct auditor *auditor)
{
    if (!auditor_is_busy(auditor))
        return false;
    if (auditor->thread)
        g_thread_join(g_steal_pointer(&auditor->thread));
    g_clear_pointer(&auditor->auditees, g_array_unref);
    return auditor->has_figures;
}

void auditor_release(struct auditor *auditor)
{
    auditor_end(auditor);
    g_clear_pointer(&auditor->fast_pages, g_array_unref);
}
