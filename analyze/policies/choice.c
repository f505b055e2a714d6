#include "analyze/policies/choice.h"

#include <errno.h>
#include <math.h>

#include "common/base/units.h"

#define FOR_EACH_PARAM(spec, ops)                                                                  \
    for (const struct param_spec *spec = (ops)->params;                                            \
         (spec) < (ops)->params + MAX_PARAMS && (spec)->name; (spec)++)

static bool parse_value(const struct param_spec *spec, const char *text, struct param_value *value)
{
    uint64_t whole = 0;

    *value = (struct param_value){ .unit = AS_GIVEN };
    if (spec->type == PARAM_REAL)
        return parse_real(text, &value->number) && value->number >= spec->min &&
               value->number <= spec->max;
    if (spec->type == PARAM_CHOICE) {
        while (spec->choices[whole] && g_ascii_strcasecmp(spec->choices[whole], text) != 0)
            whole++;
        value->number = (double)whole;
        return spec->choices[whole] != NULL;
    }
    if (parse_percent(text, &value->number)) {
        value->unit = OF_FAST_TIER;
        return true;
    }
    value->unit = parse_count(text, &whole) ? AS_GIVEN : IN_BYTES;

    const bool is_valid = parse_size(text, &whole);

    value->number = (double)whole;
    return is_valid;
}

static char *describe_range(const struct param_spec *spec)
{
    if (spec->type == PARAM_REAL)
        return g_strdup_printf("a number from %g to %g", spec->min, spec->max);
    if (spec->type == PARAM_PAGES)
        return g_strdup("pages (1000), a size (64M) or a share of the fast tier (25%)");

    g_autofree char *list = g_strjoinv(", ", (char **)spec->choices);

    return g_strconcat("one of ", list, NULL);
}

static int unknown_param(const struct policy_ops *ops, const char *key, struct diag *diag)
{
    g_autoptr(GString) remedy = g_string_new("its parameters are ");

    FOR_EACH_PARAM (spec, ops)
        g_string_append_printf(remedy, "%s, ", spec->name);
    g_string_append(remedy, "label; see --list-policies");
    return diag_set(diag, -EINVAL, remedy->str, "--policy: %s has no parameter '%s'", ops->name,
                    key);
}

static int too_many(struct diag *diag)
{
    return diag_set(diag, -EINVAL, "split the sweep over several calls",
                    "--policy: more than %d combinations", MAX_ROWS);
}

/* Replaces each choice by one for each of the setting's values. `named` keeps labels short. */
static int sweep(GArray *choices, const struct param_spec *spec, const char *values, bool named,
                 struct diag *diag)
{
    g_auto(GStrv) texts = g_strsplit(*values ? values : "/", "/", -1);
    const guint nr_before = choices->len;

    if ((uint64_t)nr_before * g_strv_length(texts) > MAX_ROWS)
        return too_many(diag);
    for (guint i = 0; i < nr_before; i++) {
        for (char **text = texts; *text; text++) {
            struct policy_choice choice = g_array_index(choices, struct policy_choice, i);
            g_autofree char *label = g_strdup_printf("%s:%s=%s", choice.label, spec->name, *text);
            g_autofree char *range = describe_range(spec);
            g_autofree char *remedy = g_strconcat("give ", range, NULL);

            if (!parse_value(spec, *text, &choice.values[spec - choice.ops->params]))
                return diag_set(diag, -EINVAL, remedy, "--policy: '%s' is not a valid %s", *text,
                                spec->name);
            if (!named || texts[1])
                choice.label = g_intern_string(label);
            g_array_append_val(choices, choice);
        }
    }
    g_array_remove_range(choices, 0, nr_before);
    return 0;
}

static const char *value_of(const char *setting, const char *key)
{
    const size_t length = strlen(key);

    return g_ascii_strncasecmp(setting, key, length) == 0 && setting[length] == '='
               ? setting + length + 1
               : NULL;
}

static int add_policy(const struct policy_ops *ops, char *const *settings, GArray *all,
                      struct diag *diag)
{
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(struct policy_choice));
    struct policy_choice plain = { .ops = ops, .label = ops->name };

    FOR_EACH_PARAM (spec, ops)
        parse_value(spec, spec->initial, &plain.values[spec - ops->params]);
    for (char *const *setting = settings; *setting; setting++)
        if (value_of(*setting, "label"))
            plain.label = g_intern_string(value_of(*setting, "label"));
    g_array_append_val(choices, plain);
    for (char *const *setting = settings; *setting; setting++) {
        const struct param_spec *found = NULL;

        if (!strchr(*setting, '='))
            return diag_set(diag, -EINVAL, "for example: --policy topk:decay=0.5",
                            "--policy: '%s' is not KEY=VALUE", *setting);
        if (value_of(*setting, "label"))
            continue;
        FOR_EACH_PARAM (spec, ops)
            if (value_of(*setting, spec->name))
                found = spec;

        const int err = found ? sweep(choices, found, value_of(*setting, found->name),
                                      plain.label != ops->name, diag)
                              : unknown_param(ops, strtok(*setting, "="), diag);

        if (err)
            return err;
    }
    g_array_append_vals(all, choices->data, choices->len);
    return all->len > MAX_ROWS ? too_many(diag) : 0;
}

static int add_named(const char *text, GArray *choices, struct diag *diag)
{
    g_auto(GStrv) words = g_strsplit(*text ? text : ":", ":", -1);
    g_autoptr(GString) remedy = g_string_new("choose from ");
    const bool wants_all = g_ascii_strcasecmp(words[0], "all") == 0;
    const guint nr_before = choices->len;
    int err = 0;

    for (const struct policy_ops *const *ops = policies; *ops && !err; ops++) {
        g_string_append_printf(remedy, "%s, ", (*ops)->name);
        if (wants_all || g_ascii_strcasecmp(words[0], (*ops)->name) == 0)
            err = add_policy(*ops, words + 1, choices, diag);
    }
    if (err || choices->len > nr_before)
        return err;
    g_string_append(remedy, "or all");
    return diag_set(diag, -EINVAL, remedy->str, "--policy: there is no policy '%s'", words[0]);
}

int policy_choices_parse(const char *text, GArray *choices, struct diag *diag)
{
    g_auto(GStrv) entries = g_strsplit(*text ? text : ",", ",", -1);
    int err = 0;

    for (char **entry = entries; *entry && !err; entry++)
        err = add_named(g_strstrip(*entry), choices, diag);
    return err;
}

static double in_pages(struct param_value value, uint32_t capacity, uint64_t page_size)
{
    if (value.unit == OF_FAST_TIER)
        value.number *= capacity;
    else if (value.unit == IN_BYTES)
        value.number /= (double)page_size;
    return MIN(ceil(value.number - 1e-9), MAX_INDEXED);
}

json_t *policy_choice_resolve(const struct policy_choice *choice, uint32_t capacity,
                              uint64_t page_size, double params[MAX_PARAMS])
{
    json_t *object = json_object();

    FOR_EACH_PARAM (spec, choice->ops) {
        const struct param_value value = choice->values[spec - choice->ops->params];
        const double number =
            spec->type == PARAM_PAGES ? in_pages(value, capacity, page_size) : value.number;

        params[spec - choice->ops->params] = number;
        json_object_set_new(object, spec->name,
                            spec->type == PARAM_CHOICE  ? json_string(spec->choices[(size_t)number])
                            : spec->type == PARAM_PAGES ? json_integer((json_int_t)number)
                                                        : json_real(number));
    }
    return object;
}

char *policies_describe(void)
{
    GString *text = g_string_new(NULL);

    for (const struct policy_ops *const *ops = policies; *ops; ops++) {
        g_string_append_printf(text, "%s%s\n  %s\n", text->len ? "\n" : "", (*ops)->name,
                               (*ops)->summary);
        FOR_EACH_PARAM (spec, *ops) {
            g_autofree char *setting = g_strdup_printf("%s=%s", spec->name, spec->initial);
            g_autofree char *range = describe_range(spec);

            g_string_append_printf(text, "  %-14s %s;\n  %-14s %s\n", setting, spec->help, "",
                                   range);
        }
    }
    return g_string_free(text, FALSE);
}
