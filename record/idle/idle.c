#include "record/idle/idle.h"

#include <errno.h>

static const struct idle_method *const methods[] = { &page_idle_method, &referenced_method };

int idle_open(struct idle *idle, const char *root, const char *name, struct diag *diag)
{
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        if (name && !g_str_equal(name, methods[i]->name))
            continue;
        *idle = (struct idle){ methods[i], methods[i]->create(root) };
        if (idle->state)
            return 0;
    }
    if (!idle->method)
        return diag_set(diag, -EINVAL, "use --idle-method page-idle or referenced",
                        "there is no idle method '%s'", name);
    return diag_set(diag, -ENODEV,
                    idle->method == &page_idle_method
                        ? "run as root on a kernel with CONFIG_IDLE_PAGE_TRACKING, or use "
                          "--idle-method referenced"
                        : "use a kernel with CONFIG_PROC_PAGE_MONITOR",
                    "the idle method %s is not available", idle->method->name);
}

json_t *idle_scan(struct idle *idle, const struct spaces *spaces, uint64_t now, struct pause pause)
{
    g_autoptr(GList) live = spaces_live(spaces);
    json_auto_t *windows = json_array();
    json_auto_t *mappings = json_array();
    struct idle_findings findings = { .windows_ns = windows, .mappings = mappings };

    idle->method->scan(idle->state, live, now, pause, &findings);
    if (!json_array_size(windows) || !json_array_size(mappings))
        return NULL;
    return json_pack("{sssbsOsO}", "method", idle->method->name, "tlb_flushed",
                     findings.tlb_flushed, "windows_ns", windows, "mappings", mappings);
}

void idle_close(struct idle *idle)
{
    if (idle->state)
        idle->method->destroy(idle->state);
    *idle = (struct idle){ 0 };
}
