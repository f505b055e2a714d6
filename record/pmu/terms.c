#include "record/pmu/terms.h"

#include <errno.h>
#include <inttypes.h>

#include "common/numa/id_list.h"

static const char *const word_names[] = { "config", "config1", "config2" };

/* Returns NULL for a name that is not one of the encoding's words. */
static uint64_t *find_word(struct encoding *encoding, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(word_names); i++)
        if (g_str_equal(name, word_names[i]))
            return &encoding->config[i];
    return NULL;
}

int terms_set(const struct pmu *pmu, const char *field, uint64_t value, struct encoding *encoding,
              struct diag *diag)
{
    /* Such as "config:0-7,32-35": the word, and the bits that take the value, lowest first. */
    g_autofree char *format = find_word(encoding, field) ? g_strconcat(field, ":0-63", NULL)
                                                         : pmu_read(pmu, "format", field);
    g_auto(GStrv) parts = g_strsplit(format ? format : ":", ":", 2);
    g_autoptr(GArray) bits = id_list_new();
    g_autofree char *remedy =
        g_strdup_printf("see the fields with: grep . %s/format/*", pmu->directory);
    uint64_t *word = g_strv_length(parts) == 2 ? find_word(encoding, parts[0]) : NULL;
    uint64_t rest = value;

    if (!word || id_list_parse(parts[1], bits) < 0)
        return diag_set(diag, -EINVAL, remedy, "the PMU %s has no field '%s'", pmu->name, field);
    for (guint i = 0; i < bits->len && g_array_index(bits, int32_t, i) < 64; i++, rest >>= 1) {
        const int32_t bit = g_array_index(bits, int32_t, i);

        *word = (*word & ~(UINT64_C(1) << bit)) | (rest & 1) << bit;
    }
    return rest ? diag_set(diag, -EINVAL, remedy, "%" PRIu64 " does not fit the field '%s'", value,
                           field)
                : 0;
}

int terms_apply(const struct pmu *pmu, const char *term, struct encoding *encoding,
                struct diag *diag)
{
    const char *equals = strchr(term, '=');
    g_autofree char *field = g_strndup(term, strcspn(term, "="));
    const char *number = equals ? equals + 1 : "1";
    const bool is_hex = g_str_has_prefix(number, "0x");
    uint64_t value;

    if (!g_ascii_string_to_unsigned(number + (is_hex ? 2 : 0), is_hex ? 16 : 10, 0, UINT64_MAX,
                                    &value, NULL))
        return diag_set(diag, -EINVAL, "write it in decimal or with 0x", "'%s' is not a number",
                        number);
    return terms_set(pmu, field, value, encoding, diag);
}

bool terms_of_alias(const struct pmu *pmu, const char *alias, struct encoding *encoding)
{
    g_autofree char *text = pmu_read(pmu, "events", alias);
    g_auto(GStrv) terms = g_strsplit(text ? text : "", ",", 0);
    struct encoding found = { 0 };
    struct diag aside = { 0 };

    for (size_t i = 0; terms[i]; i++)
        if (terms_apply(pmu, terms[i], &found, &aside) < 0)
            return false;
    if (terms[0])
        *encoding = found;
    return terms[0] != NULL;
}
