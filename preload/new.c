/*
 * preload/new.c - the same for C++'s new and delete, which an allocator such as jemalloc defines
 * without calling malloc. Exceptions pass through these functions, so they hold no state.
 *
 * A C program that loads C++ code later has no next definitions. Then the operators do what the
 * standard ones do, with malloc and free.
 */
#include <dlfcn.h>
#include <stdlib.h>

#include "preload/preload.h"

/* Every form takes up to two more words: a size, an alignment, a reference to std::nothrow. */
typedef void *new_function(size_t size, uintptr_t second, uintptr_t third);
typedef void delete_function(void *block, uintptr_t second, uintptr_t third);

/* clang-format off */
/* The symbol, whether it takes an alignment, and whether it throws. */
#define NEWS(X) \
    X(_Znwm, false, true) X(_ZnwmRKSt9nothrow_t, false, false) \
    X(_Znam, false, true) X(_ZnamRKSt9nothrow_t, false, false) \
    X(_ZnwmSt11align_val_t, true, true) X(_ZnwmSt11align_val_tRKSt9nothrow_t, true, false) \
    X(_ZnamSt11align_val_t, true, true) X(_ZnamSt11align_val_tRKSt9nothrow_t, true, false)
#define DELETES(X) \
    X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdlPvSt11align_val_t) \
    X(_ZdlPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
    X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) X(_ZdaPvSt11align_val_t) \
    X(_ZdaPvmSt11align_val_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)
/* clang-format on */
#define DECLARE(name, ...) void *_Atomic name##_next;
#define LOOK_UP(name, ...) operators.name##_next = dlsym(RTLD_NEXT, #name);

struct new_form {
    const char *symbol;
    bool is_aligned, throws;
};

static struct {
    NEWS(DECLARE)
    DELETES(DECLARE)
} operators;

/* All at one time, so that a block's new and delete come from the same library. */
__attribute__((constructor)) static void resolve(void)
{
    static _Atomic bool is_resolved;

    if (__builtin_expect(is_resolved, 1))
        return;
    NEWS(LOOK_UP)
    DELETES(LOOK_UP)
    dlerror(); /* The program must not find our failures. */
    is_resolved = true;
}

/* Returns the operator of a C++ runtime that was loaded later, or NULL. */
static new_function *late_operator(const char *symbol)
{
    static const char *const runtimes[] = { "libstdc++.so.6", "libc++.so.1" };

    for (size_t i = 0; i < sizeof(runtimes) / sizeof(*runtimes); i++) {
        void *runtime = dlopen(runtimes[i], RTLD_LAZY | RTLD_NOLOAD);

        if (runtime)
            return (new_function *)dlsym(runtime, symbol);
    }
    return NULL;
}

static void *standard_new(struct new_form form, size_t size, uintptr_t second, uintptr_t third)
{
    const size_t wanted = size ? size : 1;
    void *block = form.is_aligned ? aligned_alloc(second, wanted) : malloc(wanted);

    if (block)
        return block;

    /* Only the runtime can call the new-handler, and throw. */
    new_function *runtime = late_operator(form.symbol);

    if (!runtime && form.throws)
        abort();
    return runtime ? runtime(size, second, third) : NULL;
}

/* A caller within this library has the stack unwound, which finds a container's user. */
#define DEFINE_NEW(name, is_aligned, throws)                                                       \
    EXPORTED new_function name;                                                                    \
    void *name(size_t size, uintptr_t second, uintptr_t third)                                     \
    {                                                                                              \
        resolve();                                                                                 \
                                                                                                   \
        new_function *next = (new_function *)operators.name##_next;                                \
        const struct new_form form = { #name, is_aligned, throws };                                \
        const uint64_t before = report_count();                                                    \
        void *block = next ? next(size, second, third) : standard_new(form, size, second, third);  \
                                                                                                   \
        if (report_count() == before)                                                              \
            report_block(block, size, (uintptr_t)resolve);                                         \
        return block;                                                                              \
    }

#define DEFINE_DELETE(name)                                                                        \
    EXPORTED delete_function name;                                                                 \
    void name(void *block, uintptr_t second, uintptr_t third)                                      \
    {                                                                                              \
        resolve();                                                                                 \
                                                                                                   \
        delete_function *next = (delete_function *)operators.name##_next;                          \
                                                                                                   \
        report_free(block);                                                                        \
        if (next)                                                                                  \
            next(block, second, third);                                                            \
        else                                                                                       \
            free(block);                                                                           \
    }

NEWS(DEFINE_NEW)
DELETES(DEFINE_DELETE)
