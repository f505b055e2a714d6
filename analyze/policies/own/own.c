#include "analyze/policies/own/own.h"

#include <elf.h>
#include <errno.h>

const struct policy_ops *own_policy_load(const char *path, struct diag *diag)
{
    static GSList *loaded;
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &error);

    if (!file) {
        diag_set(diag, -ENOENT, "give a shared object or a schedule, with no : or , in its name",
                 "--policy: %s", error->message);
        return NULL;
    }

    const bool is_object = g_mapped_file_get_length(file) >= SELFMAG &&
                           memcmp(g_mapped_file_get_contents(file), ELFMAG, SELFMAG) == 0;

    /* So that a file which was passed off as a schedule is never run. */
    if (is_object && !g_str_has_suffix(path, ".so")) {
        diag_set(diag, -EINVAL, "if you mean to run it, end its name in .so",
                 "--policy: %s is a program, not a schedule", path);
        return NULL;
    }
    loaded =
        g_slist_prepend(loaded, (void *)(is_object ? plugin_load : scheduled_load)(path, diag));
    return loaded->data;
}
