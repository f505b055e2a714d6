#include "record/pmu/event_names.h"

#include <errno.h>

#include "record/pmu/libpfm.h"
#include "record/pmu/terms.h"

char **event_names_split(const char *list)
{
    g_autofree char *lines = g_strdup(list);
    bool inside = false;

    for (char *at = lines; *at; at++) {
        inside ^= *at == '/';
        if (*at == ',' && !inside)
            *at = '\n';
    }
    return g_strsplit(lines, "\n", 0);
}

bool event_names_has_pmu(const char *name)
{
    return strchr(name, '/') != NULL;
}

static bool parse_raw(const char *name, uint64_t *config)
{
    const char *after_r = name + (name[0] == 'r');
    const char *digits = after_r + (g_str_has_prefix(after_r, "0x") ? 2 : 0);

    return digits != name && g_ascii_string_to_unsigned(digits, 16, 0, UINT64_MAX, config, NULL);
}

bool event_names_is_raw(const char *name)
{
    return parse_raw(name, &(uint64_t){ 0 });
}

static int encode_event(const struct pmu *pmu, const char *name, struct encoding *encoding,
                        struct diag *diag)
{
    const struct known_event *known = model_event(pmu->design, name);

    if (parse_raw(name, &encoding->config[0]) || terms_of_alias(pmu, name, encoding))
        return 0;
    /* The table's other events carry no address, and some are not the core's. */
    if (!known || !known->unit)
        return libpfm_encode(pmu, name, encoding, diag);
    *encoding = known->encoding;
    return 0;
}

/* A libpfm4 name may hold "=" too, but only after a colon. */
static bool is_field(const struct pmu *pmu, const char *term)
{
    return term[strcspn(term, ":=")] == '=' || pmu_has(pmu, "format", term);
}

int event_names_encode(const struct pmu *pmu, const char *name, struct encoding *encoding,
                       struct diag *diag)
{
    *encoding = (struct encoding){ 0 };
    if (!event_names_has_pmu(name))
        return encode_event(pmu, name, encoding, diag);

    g_auto(GStrv) parts = g_strsplit(name, "/", 0);

    if (g_strv_length(parts) != 3 || parts[2][0])
        return diag_set(diag, -EINVAL,
                        "write PMU/FIELD=VALUE,.../ with nothing after it; precision and user "
                        "mode are set for you",
                        "cannot read the event '%s'", name);
    if (!g_str_equal(parts[0], pmu->name))
        return diag_set(diag, -ENXIO, "pact-record --check lists this machine's PMUs",
                        "'%s' is not an event of the PMU %s", name, pmu->name);

    g_auto(GStrv) terms = g_strsplit(parts[1], ",", 0);
    int err = 0;

    for (size_t i = 0; terms[i] && !err; i++)
        err = i == 0 && !is_field(pmu, terms[i]) ? encode_event(pmu, terms[i], encoding, diag)
                                                 : terms_apply(pmu, terms[i], encoding, diag);
    return err;
}
