/*
 * record/idle/page_idle.c - the kernel's idle page tracking, which gives every page its own age.
 *
 * Only the workload's page frames are marked. A frame that several processes map counts once.
 */
#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <unistd.h>

#include "common/target/pagemap.h"
#include "record/idle/method.h"

enum {
    WORD_BITS = 64,
    SLICE_WORDS = 512,
    EXACT_WINDOWS = 16 /* further back, each is longer than the last by this part of it */
};

struct frame {
    uint64_t number;
    uint32_t owner; /* the first mapping that has it, by index */
    uint32_t since; /* the scan since which it has been idle */
};

struct owner {
    uint32_t pid;
    struct mapping mapping;
};

struct page_idle {
    char *proc;
    int bitmap, flags;
    GArray *frames; /* of the last scan, by number */
    GArray *times;  /* uint64_t: of every scan */

    uint64_t first_flagged; /* a slice of kpageflags, good for one scan */
    size_t nr_flagged;
    uint64_t flagged[SLICE_WORDS];
};

/* Returns how many it has read. */
static size_t read_words(int fd, uint64_t first, uint64_t *words, size_t count)
{
    const ssize_t size = pread(fd, words, count * sizeof(*words), (off_t)(first * sizeof(*words)));

    return (size_t)MAX(size, 0) / sizeof(*words);
}

static int open_in(const char *folder, const char *name, int mode)
{
    g_autofree char *path = g_strconcat(folder, name, NULL);

    return open(path, mode | O_CLOEXEC);
}

static void destroy(void *context)
{
    struct page_idle *state = context;

    if (state->bitmap >= 0)
        close(state->bitmap);
    if (state->flags >= 0)
        close(state->flags);
    g_array_unref(state->frames);
    g_array_unref(state->times);
    g_free(state->proc);
    g_free(state);
}

/* Without CAP_SYS_ADMIN, pagemap gives every frame as 0. */
static bool sees_frames(const char *proc)
{
    const int pagemap = open_in(proc, "/self/pagemap", O_RDONLY);
    uint64_t entry = 0;

    if (pagemap < 0)
        return false;
    read_words(pagemap, (uintptr_t)&entry / BASE_PAGE_SIZE, &entry, 1);
    close(pagemap);
    return entry & PAGEMAP_FRAME;
}

static void *create(const char *root)
{
    struct page_idle *state = g_new0(struct page_idle, 1);

    state->proc = g_strconcat(root, "/proc", NULL);
    state->bitmap = open_in(root, "/sys/kernel/mm/page_idle/bitmap", O_RDWR);
    state->flags = open_in(state->proc, "/kpageflags", O_RDONLY);
    state->frames = g_array_new(FALSE, FALSE, sizeof(struct frame));
    state->times = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (state->bitmap < 0 || state->flags < 0 || !sees_frames(state->proc))
        g_clear_pointer(&state, destroy);
    return state;
}

static void add_frames(int pagemap, uint64_t page, uint64_t end, uint32_t owner, GArray *frames)
{
    uint64_t entries[SLICE_WORDS];

    for (; page < end; page += SLICE_WORDS) {
        const size_t count = read_words(pagemap, page, entries, MIN(end - page, SLICE_WORDS));

        for (size_t i = 0; i < count; i++)
            if (entries[i] & PAGEMAP_PRESENT)
                g_array_append_vals(
                    frames, &(struct frame){ .number = entries[i] & PAGEMAP_FRAME, .owner = owner },
                    1);
    }
}

static void add_space(const struct page_idle *state, const struct space *space, struct pause pause,
                      GArray *owners, GArray *frames)
{
    const uint32_t tid = space_live_thread(space);
    g_autofree char *name = g_strdup_printf("/%u/pagemap", tid);
    const int pagemap = open_in(state->proc, name, O_RDONLY);

    if (pagemap < 0)
        return;

    struct scan scan = scan_new();
    const int err = scan_process(&scan, state->proc, tid, pause);

    for (guint m = 0, r = 0; !err && m < scan.mappings->len; m++) {
        const struct owner owner = { space->pid, g_array_index(scan.mappings, struct mapping, m) };
        const uint64_t first = owner.mapping.start >> BASE_PAGE_SHIFT;
        const uint64_t end = owner.mapping.end >> BASE_PAGE_SHIFT;

        for (; r < scan.runs->len; r++) {
            const struct page_run *run = &g_array_index(scan.runs, struct page_run, r);

            add_frames(pagemap, MAX(run->first, first), MIN(run->first + run->count, end),
                       owners->len, frames);
            if (run->first + run->count > end)
                break;
        }
        g_array_append_val(owners, owner);
        pause.call(pause.context);
    }
    scan_release(&scan);
    close(pagemap);
}

static int by_number(const void *a, const void *b)
{
    const struct frame *x = a, *y = b;

    return (x->number > y->number) - (x->number < y->number);
}

/* The sort is stable. */
static void sort_distinct(GArray *frames)
{
    struct frame *all = (struct frame *)(void *)frames->data;
    guint count = 0;

    g_array_sort(frames, by_number);
    for (guint i = 0; i < frames->len; i++)
        if (!count || all[count - 1].number != all[i].number)
            all[count++] = all[i];
    g_array_set_size(frames, count);
}

static bool is_tail(struct page_idle *state, uint64_t number)
{
    if (number - state->first_flagged >= state->nr_flagged) {
        state->first_flagged = number;
        state->nr_flagged = read_words(state->flags, number, state->flagged, WORD_BITS);
    }
    return state->nr_flagged &&
           state->flagged[number - state->first_flagged] & UINT64_C(1) << KPF_COMPOUND_TAIL;
}

/* Sets `since`, and marks the frames for the next scan. A huge page has one bit, at its head. */
static void age_frames(struct page_idle *state, GArray *frames, struct pause pause)
{
    const struct frame *old = (const struct frame *)(void *)state->frames->data;
    struct frame *all = (struct frame *)(void *)frames->data;
    const uint32_t this_scan = state->times->len;

    state->nr_flagged = 0;
    for (guint i = 0, o = 0, nr_words = 0; i < frames->len;) {
        const uint64_t word = all[i].number / WORD_BITS;
        uint64_t idle = 0, marks = 0;

        read_words(state->bitmap, word, &idle, 1);
        for (; i < frames->len && all[i].number / WORD_BITS == word; i++) {
            const uint64_t number = all[i].number, bit = UINT64_C(1) << number % WORD_BITS;

            while (o < state->frames->len && old[o].number < number)
                o++;
            all[i].since = this_scan;
            if (idle & bit && o < state->frames->len && old[o].number == number)
                all[i].since = old[o].since;
            else if (i && all[i - 1].number == number - 1 && all[i - 1].since < this_scan &&
                     is_tail(state, number))
                all[i].since = all[i - 1].since;
            else
                marks |= bit;
        }
        /* A frame that cannot be marked reads as touched next time. */
        if (marks &&
            pwrite(state->bitmap, &marks, sizeof(marks), (off_t)(word * sizeof(marks))) < 0)
            continue;
        if (++nr_words % WORD_BITS == 0)
            pause.call(pause.context);
    }
}

/* Appends the windows, and returns for each earlier scan how many of them it reaches back over. */
static uint32_t *choose_windows(const GArray *times, uint64_t now, json_t *windows_ns)
{
    uint32_t *reach = g_new0(uint32_t, times->len + 1);

    for (guint back = 1, next = 1; back <= times->len; back++) {
        const uint64_t then = g_array_index(times, uint64_t, times->len - back);

        if (back == next || back == times->len) {
            json_array_append_new(windows_ns, json_integer((json_int_t)(now - then)));
            next += MAX(next / EXACT_WINDOWS, 1);
        }
        reach[times->len - back] = (uint32_t)json_array_size(windows_ns);
    }
    return reach;
}

static void report(const struct page_idle *state, const GArray *owners, uint64_t now,
                   struct idle_findings *findings)
{
    g_autofree uint32_t *reach = choose_windows(state->times, now, findings->windows_ns);
    const size_t width = json_array_size(findings->windows_ns) + 1;
    g_autofree uint64_t *bytes = g_new0(uint64_t, owners->len * width + 1);

    for (guint i = 0; i < state->frames->len; i++) {
        const struct frame *frame = &g_array_index(state->frames, struct frame, i);

        bytes[frame->owner * width + reach[frame->since]] += BASE_PAGE_SIZE;
    }
    for (guint i = 0; i < owners->len; i++) {
        const struct owner *owner = &g_array_index(owners, struct owner, i);
        uint64_t *at_least = bytes + i * width;

        for (size_t w = width - 1; w > 0; w--)
            at_least[w - 1] += at_least[w];
        if (!at_least[0])
            continue;

        json_t *idle = json_array();

        for (size_t w = 1; w < width && at_least[w]; w++)
            json_array_append_new(idle, json_integer((json_int_t)at_least[w]));
        idle_findings_add(findings, owner->pid, &owner->mapping, at_least[0], 0, idle);
    }
}

static void scan(void *context, const GList *live, uint64_t now, struct pause pause,
                 struct idle_findings *findings)
{
    struct page_idle *state = context;
    g_autoptr(GArray) owners = g_array_new(FALSE, FALSE, sizeof(struct owner));
    GArray *frames = g_array_new(FALSE, FALSE, sizeof(struct frame));

    for (const GList *entry = live; entry; entry = entry->next)
        add_space(state, entry->data, pause, owners, frames);
    sort_distinct(frames);
    age_frames(state, frames, pause);
    g_array_unref(state->frames);
    state->frames = frames;
    report(state, owners, now, findings);
    if (frames->len)
        g_array_append_val(state->times, now);
}

const struct idle_method page_idle_method = { "page-idle", create, scan, destroy };
