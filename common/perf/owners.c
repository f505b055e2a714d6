#include "common/perf/owners.h"

struct thread {
    GHashTable *ids; /* by ring */
    bool is_doubled;
};

static void thread_free(void *data)
{
    g_hash_table_unref(((struct thread *)data)->ids);
    g_free(data);
}

void owners_init(struct owners *owners)
{
    *owners = (struct owners){ .threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free) };
}

void owners_release(struct owners *owners)
{
    g_clear_pointer(&owners->threads, g_hash_table_unref);
}

bool owners_admit(struct owners *owners, uint32_t tid, const void *ring, uint64_t id)
{
    struct thread *thread = g_hash_table_lookup(owners->threads, GUINT_TO_POINTER(tid));

    if (!thread) {
        thread = g_new0(struct thread, 1);
        thread->ids = g_hash_table_new(NULL, NULL);
        g_hash_table_insert(owners->threads, GUINT_TO_POINTER(tid), thread);
    }

    const uint64_t owner = GPOINTER_TO_SIZE(g_hash_table_lookup(thread->ids, ring));

    if (!owner)
        g_hash_table_insert(thread->ids, (void *)ring, GSIZE_TO_POINTER(id));
    if (!owner || owner == id)
        return true;
    owners->nr_doubled += !thread->is_doubled;
    thread->is_doubled = true;
    return false;
}

bool owners_know(const struct owners *owners, uint32_t tid)
{
    return g_hash_table_contains(owners->threads, GUINT_TO_POINTER(tid));
}

void owners_forget(struct owners *owners, uint32_t tid)
{
    g_hash_table_remove(owners->threads, GUINT_TO_POINTER(tid));
}
