#include "record/sources/page_sizes.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/units.h"
#include "common/target/pagemap.h"

#define TRANSPARENT_HUGE_PAGE (2 * MIB)

enum {
    MAX_OPEN_PROCESSES = 128
};

/* The PROCMAP_QUERY request of Linux 6.11. */
struct mapping_query {
    uint64_t size, flags, address, start, end, protection, page_size;
    uint64_t unused[6];
};

#define QUERY_MAPPING _IOWR('f', 17, struct mapping_query)

struct process {
    int pagemap, maps;
};

struct page_sizes {
    const char *root;
    GHashTable *processes; /* by pid */
};

static int open_proc(const char *root, uint32_t tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("%s/proc/%u/%s", root, tid, name);

    return open(path, O_RDONLY | O_CLOEXEC);
}

static void process_free(void *data)
{
    struct process *process = data;

    if (process->pagemap >= 0)
        close(process->pagemap);
    if (process->maps >= 0)
        close(process->maps);
    g_free(process);
}

/* Returns the page's SEARCH_ bits; 0 if it is absent or the kernel cannot tell. */
static uint64_t categories_at(int pagemap, uint64_t address)
{
    const uint64_t page = address & ~(uint64_t)(BASE_PAGE_SIZE - 1);
    uint64_t found[3] = { 0 }; /* start, end, categories */
    struct page_search search = {
        .size = sizeof(search),
        .start = page,
        .end = page + BASE_PAGE_SIZE,
        .results = (uintptr_t)found,
        .nr_results = 1,
        .required = SEARCH_PRESENT,
        .returned = SEARCH_PRESENT | SEARCH_HUGE,
    };

    return ioctl(pagemap, SEARCH_PAGES, &search) == 1 ? found[2] : 0;
}

bool page_sizes_available(const char *root)
{
    const int pagemap = open_proc(root, (uint32_t)getpid(), "pagemap");

    if (pagemap < 0)
        return false;

    const bool found_own_stack = categories_at(pagemap, (uintptr_t)&pagemap) != 0;

    close(pagemap);
    return found_own_stack;
}

struct page_sizes *page_sizes_new(const char *root)
{
    if (!page_sizes_available(root))
        return NULL;

    struct page_sizes *sizes = g_new(struct page_sizes, 1);

    *sizes = (struct page_sizes){ root, g_hash_table_new_full(NULL, NULL, NULL, process_free) };
    return sizes;
}

static const struct process *process_of(struct page_sizes *sizes, const struct space *space)
{
    struct process *process = g_hash_table_lookup(sizes->processes, GUINT_TO_POINTER(space->pid));

    if (process)
        return process;
    if (g_hash_table_size(sizes->processes) >= MAX_OPEN_PROCESSES)
        g_hash_table_remove_all(sizes->processes);
    process = g_new(struct process, 1);
    process->pagemap = open_proc(sizes->root, space_live_thread(space), "pagemap");
    process->maps = open_proc(sizes->root, space_live_thread(space), "maps");
    g_hash_table_insert(sizes->processes, GUINT_TO_POINTER(space->pid), process);
    return process;
}

uint64_t page_sizes_find(struct page_sizes *sizes, const struct space *space, uint64_t address)
{
    const struct process *process = process_of(sizes, space);
    const uint64_t categories = categories_at(process->pagemap, address);
    struct mapping_query query = { .size = sizeof(query), .address = address };

    if (!(categories & SEARCH_HUGE))
        return categories ? BASE_PAGE_SIZE : 0;
    /* A mapping's own page size is the base one unless it is of hugetlbfs. */
    if (ioctl(process->maps, QUERY_MAPPING, &query) == 0)
        return MAX(query.page_size, TRANSPARENT_HUGE_PAGE);

    const struct extent *extent = regions_find(&space->regions, address);

    return extent && !mapping_has_file(&extent->mapping) ? TRANSPARENT_HUGE_PAGE : 0;
}

void page_sizes_forget(struct page_sizes *sizes, uint32_t pid)
{
    if (sizes)
        g_hash_table_remove(sizes->processes, GUINT_TO_POINTER(pid));
}

void page_sizes_free(struct page_sizes *sizes)
{
    if (sizes)
        g_hash_table_unref(sizes->processes);
    g_free(sizes);
}
