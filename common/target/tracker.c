#include "common/target/tracker.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/units.h"
#include "common/space/position.h"
#include "common/target/tracker_ring.h"

#define LIBRARY "libpact-allocations.so"

struct tracker {
    int fd;
    struct tracker_ring *ring; /* the workload can write anything there */
    char *preload, *description;
    GArray *records; /* struct tracker_record, in time order */
    guint next;
    uint64_t nr_written, nr_lost; /* the ring's, when they were last taken */
    uint64_t time;                /* nothing earlier may be given */
    GHashTable *silent;           /* by pid: the program that has not loaded the library so far */
};

/* It lies beside the programs in a build tree. */
static char *find_library(void)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/");
    const char *const places[] = { LIBRARY, PACT_BIN_TO_LIB "/" LIBRARY };

    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_canonicalize_filename(places[i], folder);

        if (access(path, R_OK) == 0)
            return g_steal_pointer(&path);
    }
    return NULL;
}

static int make_ring(struct tracker *tracker, struct diag *diag)
{
    void *ring = MAP_FAILED;
    struct stat status;

    tracker->fd = memfd_create("pact-allocations", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (tracker->fd < 0 || ftruncate(tracker->fd, sizeof(*tracker->ring)) < 0 ||
        fcntl(tracker->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0 ||
        fstat(tracker->fd, &status) < 0 ||
        (ring = mmap(NULL, sizeof(*tracker->ring), PROT_READ | PROT_WRITE, MAP_SHARED, tracker->fd,
                     0)) == MAP_FAILED)
        return diag_errno(diag, "check ulimit -n, -f and -v",
                          "cannot make the buffer for allocations");
    tracker->ring = ring;
    tracker->ring->magic = TRACKER_MAGIC;
    tracker->description = g_strdup_printf("%ju:%ju:/proc/%d/fd/%d", (uintmax_t)status.st_dev,
                                           (uintmax_t)status.st_ino, getpid(), tracker->fd);
    return 0;
}

int tracker_open(struct tracker **tracker, struct diag *diag)
{
    g_autofree char *library = find_library();
    const char *theirs = g_getenv("LD_PRELOAD");

    if (!library)
        return diag_set(diag, -ENOENT, "build or install all of pact",
                        LIBRARY " is neither beside this program nor in " PACT_BIN_TO_LIB);
    if (strpbrk(library, " :"))
        return diag_set(diag, -EINVAL, "install pact in a folder without spaces or colons",
                        "LD_PRELOAD cannot name %s", library);
    *tracker = g_new(struct tracker, 1);
    **tracker = (struct tracker){
        /* First, so that it comes before a preloaded allocator. */
        .preload = g_strjoin(":", library, theirs && *theirs ? theirs : NULL, NULL),
        .records = g_array_new(FALSE, FALSE, sizeof(struct tracker_record)),
        .silent = g_hash_table_new(NULL, NULL),
    };

    const int err = make_ring(*tracker, diag);

    if (err)
        g_clear_pointer(tracker, tracker_close);
    return err;
}

int tracker_apply(const void *context)
{
    const struct tracker *tracker = context;

    if (tracker && (setenv("LD_PRELOAD", tracker->preload, 1) < 0 ||
                    setenv(TRACKER_VARIABLE, tracker->description, 1) < 0))
        return -errno;
    return 0;
}

static int by_time(const void *a, const void *b)
{
    const struct tracker_record *x = a, *y = b;

    return (x->time > y->time) - (x->time < y->time);
}

/* A free that has been given already stays, and its memory is without a site. */
static void cancel_failed_frees(GArray *records)
{
    struct tracker_record *all = (void *)records->data;

    for (guint kept = 0; kept < records->len; kept++) {
        guint after = kept;

        if (all[kept].kind != TRACKER_KEPT)
            continue;
        all[kept].kind = TRACKER_VOID;
        while (after && all[after - 1].tid != all[kept].tid)
            after--;
        if (after && all[after - 1].kind == TRACKER_FREED &&
            all[after - 1].address == all[kept].address)
            all[after - 1].kind = TRACKER_VOID;
    }
}

void tracker_collect(struct tracker *tracker)
{
    const uint64_t nr_written = tracker->ring->nr_written;
    const uint64_t oldest = tracker->ring->nr_claimed;

    if (nr_written == tracker->nr_written)
        return;
    tracker->nr_written = nr_written;
    g_array_remove_range(tracker->records, 0, tracker->next);
    tracker->next = 0;
    /* In the order of writing, which the sort keeps where a coarse clock gives equal times. */
    for (uint64_t i = 0; i < TRACKER_SLOTS; i++) {
        struct tracker_slot *slot = &tracker->ring->slots[(oldest + i) % TRACKER_SLOTS];

        if (slot->state == TRACKER_FULL) {
            g_array_append_val(tracker->records, slot->record);
            slot->state = TRACKER_EMPTY;
        }
    }
    g_array_sort(tracker->records, by_time);
    cancel_failed_frees(tracker->records);
}

static const char *site_at(const struct space *space, uint64_t caller)
{
    struct position position;

    if (!position_of_code(&space->regions, caller, &position))
        return g_intern_static_string("");

    g_autofree char *site = position_describe(position.file, position.offset);

    return g_intern_string(site);
}

/* False for a record that makes no observation. */
static bool translate(struct tracker *tracker, const struct spaces *spaces,
                      const struct tracker_record *record, struct observation *observation)
{
    const struct space *space = spaces_find(spaces, record->pid);
    const bool is_allocation = record->kind == TRACKER_ALLOCATED;

    if (record->kind == TRACKER_LOADED)
        g_hash_table_remove(tracker->silent, GUINT_TO_POINTER(record->pid));
    if (!space || (!is_allocation && record->kind != TRACKER_FREED))
        return false;
    tracker->time = MAX(tracker->time, record->time);
    *observation = (struct observation){
        .kind = is_allocation ? OBSERVED_ALLOCATE : OBSERVED_FREE,
        .time = tracker->time,
        .pid = record->pid,
        .tid = record->tid,
        .allocation = { record->address, record->size, record->caller,
                        .site = is_allocation ? site_at(space, record->caller) : NULL },
    };
    G_STATIC_ASSERT(sizeof(observation->allocation.outer_callers) == sizeof(record->outer_callers));
    memcpy(observation->allocation.outer_callers, record->outer_callers,
           sizeof(record->outer_callers));
    return allocation_is_valid(&observation->allocation);
}

bool tracker_next(struct tracker *tracker, const struct spaces *spaces, uint64_t until,
                  struct observation *observation)
{
    while (tracker->next < tracker->records->len) {
        const struct tracker_record *record =
            &g_array_index(tracker->records, struct tracker_record, tracker->next);

        if (record->time > until)
            break;
        tracker->next++;
        if (translate(tracker, spaces, record, observation))
            return true;
    }
    tracker->time = MAX(tracker->time, until);
    return false;
}

bool tracker_next_loss(struct tracker *tracker, struct observation *observation)
{
    const uint64_t nr_lost = tracker->ring->nr_lost;

    if (nr_lost <= tracker->nr_lost || nr_lost > INT64_MAX)
        return false;
    *observation = (struct observation){
        .kind = OBSERVED_ALLOCATION_LOSS,
        .time = tracker->time,
        .values = json_pack("{sI}", "count", (json_int_t)(nr_lost - tracker->nr_lost)),
    };
    tracker->nr_lost = nr_lost;
    return true;
}

/* After a loss, the library's first record may be what is missing. */
static void warn_of_silence(const struct tracker *tracker, const char *program, struct diag *diag)
{
    if (program && !tracker->ring->nr_lost)
        diag_warn(diag,
                  "no allocation sites for %s: a program that is static or setuid, or is started "
                  "as another user or without LD_PRELOAD, cannot report them",
                  program);
}

void tracker_observe(struct tracker *tracker, const struct spaces *spaces,
                     const struct observation *observation, struct diag *diag)
{
    void *pid = GUINT_TO_POINTER(observation->pid);

    if (observation->kind == OBSERVED_EXEC ||
        (observation->kind == OBSERVED_EXIT && !spaces_find(spaces, observation->pid))) {
        warn_of_silence(tracker, g_hash_table_lookup(tracker->silent, pid), diag);
        g_hash_table_remove(tracker->silent, pid);
    }
    if (observation->kind == OBSERVED_EXEC)
        g_hash_table_insert(tracker->silent, pid, (char *)observation->program);
}

void tracker_conclude(struct tracker *tracker, struct diag *diag)
{
    g_autoptr(GList) programs = g_hash_table_get_values(tracker->silent);

    for (const GList *program = programs; program; program = program->next)
        warn_of_silence(tracker, program->data, diag);
    if (tracker->nr_lost)
        diag_warn(diag,
                  "%s allocations and frees were lost, as they came too fast or too many were "
                  "live; some memory will lack its site, or keep an earlier one",
                  format_count(tracker->nr_lost).text);
}

void tracker_close(struct tracker *tracker)
{
    if (!tracker)
        return;
    if (tracker->ring)
        munmap(tracker->ring, sizeof(*tracker->ring));
    if (tracker->fd >= 0)
        close(tracker->fd);
    g_array_unref(tracker->records);
    g_hash_table_unref(tracker->silent);
    g_free(tracker->preload);
    g_free(tracker->description);
    g_free(tracker);
}
