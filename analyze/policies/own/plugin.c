/* analyze/policies/own/plugin.c - run a policy that was written against pact/policy.h. */
#include <dlfcn.h>
#include <errno.h>
#include <pact/policy.h>

#include "analyze/policies/own/own.h"
#include "common/base/units.h"

_Static_assert(PACT_MAX_PARAMS <= MAX_PARAMS && PACT_NO_PAGE == NO_INDEX, "the two must agree");
_Static_assert((int)PACT_SLOW == TIER_SLOW && (int)PACT_FAST == TIER_FAST, "the two must agree");

struct plugin {
    struct pact_memory memory; /* first, so that its calls find the rest */
    const struct tiering *tiering;
    const struct pact_policy *policy;
    void *state;
};

static const struct tiering *tiering_of(const struct pact_memory *memory)
{
    return ((const struct plugin *)memory)->tiering;
}

static enum pact_tier tier(const struct pact_memory *memory, uint32_t page)
{
    return page < memory->nr_pages ? tiering_of(memory)->tier[page] : PACT_NOT_RESIDENT;
}

static uint32_t room(const struct pact_memory *memory)
{
    return tiering_room(tiering_of(memory));
}

static uint64_t address(const struct pact_memory *memory, uint32_t page)
{
    const struct pages *pages = tiering_of(memory)->pages;
    const bool is_known = page < memory->nr_pages && pages->index.owner[page] != NO_SPACE;

    return is_known ? page_address(pages, page) : 0;
}

static uint64_t now_ns(const struct pact_memory *memory)
{
    return tiering_of(memory)->now;
}

static int promote(const struct pact_memory *memory, uint32_t page, uint32_t victim)
{
    return tiering_promote(tiering_of(memory), page, victim);
}

static int demote(const struct pact_memory *memory, uint32_t page)
{
    return tiering_demote(tiering_of(memory), page);
}

static void *create(const struct tiering *tiering, const double *params)
{
    struct plugin *plugin = g_new(struct plugin, 1);

    *plugin = (struct plugin){
        .memory = { tiering_nr_pages(tiering), tiering->capacity, tiering_page_size(tiering),
                    tiering->window, tiering->seed, tier, room, address, now_ns, promote, demote },
        .tiering = tiering,
        .policy = tiering->source,
    };
    if (!plugin->policy->create)
        return plugin;
    plugin->state = plugin->policy->create(&plugin->memory, params);
    if (!plugin->state)
        g_clear_pointer(&plugin, g_free);
    return plugin;
}

static void destroy(void *state)
{
    struct plugin *plugin = state;

    if (plugin->policy->destroy)
        plugin->policy->destroy(plugin->state);
    g_free(plugin);
}

static bool admits(void *state, const struct activity *arrival)
{
    const struct plugin *plugin = state;

    return plugin->policy->admits(plugin->state, arrival->page);
}

static void arrived(void *state, const struct activity *arrival)
{
    const struct plugin *plugin = state;

    plugin->policy->arrived(plugin->state, arrival->page);
}

static void left(void *state, uint32_t page, enum tier from)
{
    const struct plugin *plugin = state;

    plugin->policy->left(plugin->state, page, (enum pact_tier)from);
}

static void accessed(void *state, const struct activity *access)
{
    const struct plugin *plugin = state;
    const struct pact_sample sample = { access->page, (access->flags & ACCESS_SCORED) != 0,
                                        (access->flags & ACCESS_STORE) != 0, access->weight };

    plugin->policy->sampled(plugin->state, &sample);
}

static void window_ended(void *state)
{
    const struct plugin *plugin = state;

    plugin->policy->window_ended(plugin->state);
}

static bool is_fit_name(const char *name)
{
    static const char *const taken[] = { "label", "window", "alto", NULL };
    g_autofree char *lower = g_ascii_strdown(name, -1);

    return *lower && !lower[strspn(lower, G_CSET_a_2_z G_CSET_DIGITS "-_")] &&
           !g_strv_contains(taken, lower);
}

static int check(const struct pact_policy *policy, const char *path, struct diag *diag)
{
    if (!policy)
        return diag_set(diag, -EINVAL, "define it as docs/examples/sweep.c does",
                        "--policy: %s has no symbol pact_policy", path);
    if (policy->version != PACT_POLICY_VERSION)
        return diag_set(
            diag, -ENOTSUP,
            "set .version = PACT_POLICY_VERSION, and build it against this pact's header",
            "--policy: %s has version %u, and this pact runs version %d", path, policy->version,
            PACT_POLICY_VERSION);
    if (policy->page_size && (policy->page_size < 4 * KIB || policy->page_size > GIB ||
                              (policy->page_size & (policy->page_size - 1))))
        return diag_set(diag, -EINVAL, "make it 0, or a power of two from 4 KiB to 1 GiB",
                        "--policy: the page_size of %s is not valid", path);
    for (size_t i = 0; i < PACT_MAX_PARAMS && policy->params[i].name; i++)
        if (!is_fit_name(policy->params[i].name))
            return diag_set(
                diag, -EINVAL, "use letters, digits, - and _, and none of label, window and alto",
                "--policy: %s cannot have a parameter named '%s'", path, policy->params[i].name);
    return 0;
}

static const struct policy_ops *adapt(const struct pact_policy *policy, const char *path)
{
    struct policy_ops ops = {
        .name = policy->name ? policy->name : g_intern_string(path),
        .page_size = policy->page_size,
        .window = policy->window_ns,
        .keeps_room_free = !policy->admits, /* it may */
        .source = policy,
        .create = create,
        .destroy = destroy,
        .admits = policy->admits ? admits : NULL,
        .arrived = policy->arrived ? arrived : NULL,
        .left = policy->left ? left : NULL,
        .accessed = policy->sampled ? accessed : NULL,
        .window_ended = policy->window_ended ? window_ended : NULL,
    };

    for (size_t i = 0; i < PACT_MAX_PARAMS && policy->params[i].name; i++) {
        const struct pact_param *param = &policy->params[i];

        ops.params[i] = (struct param_spec){
            param->name, PARAM_REAL,        g_strdup_printf("%.17g", param->initial),
            param->help, .min = param->min, .max = param->max
        };
    }
    return g_memdup2(&ops, sizeof(ops));
}

const struct policy_ops *plugin_load(const char *path, struct diag *diag)
{
    void *object = dlopen(path, RTLD_NOW | RTLD_LOCAL);

    if (!object) {
        diag_set(diag, -EINVAL, "build it with: cc -shared -fPIC mine.c -o mine.so", "--policy: %s",
                 dlerror());
        return NULL;
    }

    const struct pact_policy *policy = dlsym(object, "pact_policy");

    return check(policy, path, diag) ? NULL : adapt(policy, path);
}
