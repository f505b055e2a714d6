/* preload/callers.c - find who asked for memory, behind the libraries that passed the call on. */
#include <execinfo.h>
#include <link.h>
#include <string.h>

#include "preload/preload.h"

enum {
    MAX_SPANS = 16,
    MAX_FRAMES = 32
};

struct span {
    uintptr_t start, size;
};

/* Written only by callers_init. */
static struct span plumbing[MAX_SPANS], allocator_code;
static size_t nr_spans;

static bool holds(struct span span, uintptr_t address)
{
    return address - span.start < span.size;
}

static bool is_runtime(const char *path)
{
    static const char *const prefixes[] = { "libc.so", "libstdc++.so", "libc++.so",
                                            "libc++abi.so" };
    const char *slash = strrchr(path, '/');

    for (size_t i = 0; slash && i < sizeof(prefixes) / sizeof(*prefixes); i++)
        if (strncmp(slash + 1, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static int note_object(struct dl_phdr_info *object, size_t size, void *allocator)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum && nr_spans < MAX_SPANS; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        const struct span code = { object->dlpi_addr + segment->p_vaddr, segment->p_memsz };

        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        if (holds(code, (uintptr_t)allocator))
            allocator_code = code;
        if (holds(code, (uintptr_t)allocator) || holds(code, (uintptr_t)callers_init) ||
            is_runtime(object->dlpi_name))
            plumbing[nr_spans++] = code;
    }
    return 0;
}

void callers_init(uintptr_t allocator)
{
    void *frame;

    dl_iterate_phdr(note_object, (void *)allocator);
    /* The first call loads the unwinder, which must not happen inside an allocation. */
    backtrace(&frame, 1);
}

bool callers_is_allocator(uintptr_t caller)
{
    return holds(allocator_code, caller);
}

static bool is_plumbing(uintptr_t address)
{
    for (size_t i = 0; i < nr_spans; i++)
        if (holds(plumbing[i], address))
            return true;
    return false;
}

void callers_find(struct tracker_record *record)
{
    static PER_THREAD bool is_unwinding;
    void *frames[MAX_FRAMES];
    size_t nr_found = 0;

    if (!is_plumbing(record->caller) || is_unwinding)
        return;
    is_unwinding = true;

    const int count = backtrace(frames, MAX_FRAMES);

    is_unwinding = false;
    for (int i = 0; i < count && nr_found <= TRACKER_OUTER_CALLERS; i++) {
        if (is_plumbing((uintptr_t)frames[i]))
            continue;
        if (nr_found)
            record->outer_callers[nr_found - 1] = (uintptr_t)frames[i];
        else
            record->caller = (uintptr_t)frames[i];
        nr_found++;
    }
}
