#include "record/names/namer.h"

#include <elf.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/space/position.h"

/* Each keeps up to three files open. */
enum {
    MAX_BINARIES = 200
};

struct question {
    uint64_t offset;
    enum name_kind kind;
};

struct file {
    const char *path; /* interned */
    uint64_t inode;
    int fd; /* -1 unless it is ELF. While it is open, no other file gets its inode. */
    struct stat status;
    GArray *questions; /* struct question, not yet submitted; NULL for none */

    /* The thread's. */
    struct binary *binary;
    bool is_read, is_rewritten;
};

struct job {
    struct file *file; /* NULL ends the thread */
    GArray *questions;
};

struct namer {
    struct diag *diag;
    GHashTable *files; /* struct file, by path and inode */
    GPtrArray *asked;  /* the files with questions */
    uint32_t nr_binaries;
    GThread *thread;
    GAsyncQueue *jobs, *answers;
    _Atomic uint64_t cost_ns;
};

static guint hash_file(const void *key)
{
    return (guint)((const struct file *)key)->inode;
}

static gboolean same_file(const void *a, const void *b)
{
    const struct file *x = a, *y = b;

    return x->path == y->path && x->inode == y->inode;
}

static void file_free(void *data)
{
    struct file *file = data;

    binary_close(file->binary);
    if (file->fd >= 0)
        close(file->fd);
    g_free(file);
}

/* A file that is overwritten in place no longer tells what ran. */
static bool is_rewritten(const struct file *file)
{
    struct stat now;

    return fstat(file->fd, &now) < 0 || now.st_size != file->status.st_size ||
           memcmp(&now.st_mtim, &file->status.st_mtim, sizeof(now.st_mtim)) != 0;
}

static json_t *answer(struct file *file, const GArray *questions)
{
    json_t *names = json_object();

    if (file->is_rewritten)
        return names;
    file->is_rewritten = is_rewritten(file);
    if (file->is_rewritten) {
        json_object_set_new(names, "rewritten", json_true());
        return names;
    }
    if (!file->is_read) {
        const int fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);

        file->binary = fd < 0 ? NULL : binary_open(fd, file->path);
        file->is_read = true;
    }
    for (guint i = 0; file->binary && i < questions->len; i++) {
        const struct question *question = &g_array_index(questions, struct question, i);

        binary_name(file->binary, question->kind, question->offset, names);
    }
    return names;
}

static void *work(void *context)
{
    struct namer *namer = context;

    for (uint64_t spent = 0;;) {
        g_autofree struct job *job = g_async_queue_pop(namer->jobs);

        if (!job->file)
            return NULL;

        const bool is_first = !job->file->is_read && !job->file->is_rewritten;
        json_t *names = answer(job->file, job->questions);

        g_array_unref(job->questions);
        /* The first is given even if empty, to show that names were looked for. */
        if (is_first || json_object_size(names)) {
            json_object_set_new(names, "file", text_json(job->file->path));
            json_object_set_new(names, "inode", json_integer((json_int_t)job->file->inode));
            g_async_queue_push(namer->answers, names);
        } else {
            json_decref(names);
        }

        const uint64_t now = clock_spent();

        namer->cost_ns += now - spent;
        spent = now;
    }
}

struct namer *namer_new(struct diag *diag)
{
    struct namer *namer = g_new0(struct namer, 1);

    namer->diag = diag;
    namer->files = g_hash_table_new_full(hash_file, same_file, file_free, NULL);
    namer->asked = g_ptr_array_new();
    namer->jobs = g_async_queue_new();
    namer->answers = g_async_queue_new();
    return namer;
}

static int open_elf(const char *path, struct file *file)
{
    char magic[SELFMAG];

    if (stat(path, &file->status) < 0 || !S_ISREG(file->status.st_mode) ||
        file->status.st_ino != file->inode)
        return -1;

    const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd < 0 || (read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0))
        return fd;
    close(fd);
    return -1;
}

/* The process's own view comes first; ours is for one that has gone. */
static void open_file(struct namer *namer, const struct space *space, struct file *file)
{
    const uint32_t tid = space_live_thread(space);
    g_autofree char *in_its_root = g_strdup_printf("/proc/%u/root%s", tid, file->path);
    g_autofree char *executable = g_strdup_printf("/proc/%u/exe", tid);
    const char *const paths[] = { in_its_root, executable, file->path };

    for (size_t i = 0; i < G_N_ELEMENTS(paths) && file->fd < 0; i++)
        file->fd = open_elf(paths[i], file);
    if (file->fd >= 0 && ++namer->nr_binaries > MAX_BINARIES) {
        diag_warn(namer->diag, "programs and libraries after the first %d get offsets, not names",
                  MAX_BINARIES);
        close(file->fd);
        file->fd = -1;
    }
}

void namer_ask(struct namer *namer, const struct space *space, enum name_kind kind,
               uint64_t address)
{
    struct position position;

    if (!(kind == NAME_OF_DATA ? position_of_data : position_of_code)(&space->regions, address,
                                                                      &position))
        return;

    const struct file key = { .path = position.file, .inode = position.inode, .fd = -1 };
    const struct question question = { position.offset, kind };
    struct file *file = g_hash_table_lookup(namer->files, &key);

    if (!file) {
        file = g_memdup2(&key, sizeof(key));
        open_file(namer, space, file);
        g_hash_table_add(namer->files, file);
    }
    if (file->fd < 0)
        return;
    if (!file->questions) {
        file->questions = g_array_new(FALSE, FALSE, sizeof(question));
        g_ptr_array_add(namer->asked, file);
    }
    g_array_append_val(file->questions, question);
}

void namer_ask_callers(struct namer *namer, const struct space *space,
                       const struct allocation *allocation)
{
    namer_ask(namer, space, NAME_OF_CALL, allocation->caller);
    for (size_t i = 0; i < MOST_OUTER_CALLERS && allocation->outer_callers[i]; i++)
        namer_ask(namer, space, NAME_OF_CALL, allocation->outer_callers[i]);
}

void namer_submit(struct namer *namer)
{
    if (!namer->thread && namer->asked->len)
        namer->thread = g_thread_try_new("names", work, namer, NULL);
    for (guint i = 0; i < namer->asked->len; i++) {
        struct file *file = namer->asked->pdata[i];
        const struct job job = { file, g_steal_pointer(&file->questions) };

        if (namer->thread) {
            g_async_queue_push(namer->jobs, g_memdup2(&job, sizeof(job)));
        } else {
            diag_warn(namer->diag, "names are missing: cannot start a thread; check ulimit -u");
            g_array_unref(job.questions);
        }
    }
    g_ptr_array_set_size(namer->asked, 0);
}

void namer_finish(struct namer *namer)
{
    namer_submit(namer);
    if (!namer->thread)
        return;
    g_async_queue_push(namer->jobs, g_new0(struct job, 1));
    g_thread_join(g_steal_pointer(&namer->thread));
}

json_t *namer_take(struct namer *namer)
{
    return g_async_queue_try_pop(namer->answers);
}

uint64_t namer_take_cost(struct namer *namer)
{
    return atomic_exchange(&namer->cost_ns, 0);
}

void namer_free(struct namer *namer)
{
    if (!namer)
        return;
    namer_finish(namer);
    for (json_t *names; (names = namer_take(namer));)
        json_decref(names);
    g_async_queue_unref(namer->answers);
    g_async_queue_unref(namer->jobs);
    g_ptr_array_unref(namer->asked);
    g_hash_table_unref(namer->files);
    g_free(namer);
}
