#include "common/base/options.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>

#include "common/base/spelling.h"
#include "common/base/units.h"
#include "common/base/usage.h"

/* What getopt_long returns: a letter, OPERAND, or KEY_FIRST_OPTION plus a row's index. */
enum {
    OPERAND = 1,
    KEY_FIRST_OPTION = 256
};

static void print_version(const struct program_spec *program)
{
    printf("%s %s\n", program->name, PACT_VERSION);
}

/* The options that every program has. */
static const struct {
    struct option_spec spec;
    void (*print)(const struct program_spec *program);
} questions[] = {
    { { "help", .help = "print this help", .letter = 'h' }, usage_print_help },
    { { "version", .help = "print the version" }, print_version },
    { { "man-page", .help = "print the man page, in roff" }, usage_print_man_page },
    { { "bash-completion", .help = "print the completion script" }, usage_print_completion },
};

static int store_number(const struct option_spec *spec, const char *text, uint64_t *value,
                        struct diag *diag)
{
    static const struct {
        bool (*parse)(const char *text, uint64_t *value);
        struct formatted (*format)(uint64_t value);
        const char *noun, *hint;
    } kinds[] = {
        /* From OPTION_COUNT on. */
        { parse_count, format_count, "whole number", "write digits only" },
        { parse_size, format_size, "size", SIZE_HINT },
        { parse_time, format_time, "time", TIME_HINT },
    };
    const __auto_type kind = &kinds[spec->type - OPTION_COUNT];

    if (!kind->parse(text, value))
        return diag_set(diag, -EINVAL, kind->hint, "--%s: '%s' is not a %s", spec->name, text,
                        kind->noun);
    if (*value >= spec->min && *value <= spec->max)
        return 0;

    g_autofree char *remedy = g_strdup_printf("give from %s to %s", kind->format(spec->min).text,
                                              kind->format(spec->max).text);

    return diag_set(diag, -EINVAL, remedy, "--%s: %s is out of range", spec->name, text);
}

static int store(const struct option_spec *spec, const char *text, void *values, struct diag *diag)
{
    void *field = (char *)values + spec->offset;

    if (spec->type == OPTION_FLAG) {
        *(bool *)field = true;
    } else if (spec->type == OPTION_TEXT) {
        *(const char **)field = text;
    } else if (spec->type == OPTION_LIST) {
        g_autofree char *earlier = *(char **)field;

        *(char **)field = earlier ? g_strjoin(",", earlier, text, NULL) : g_strdup(text);
    } else {
        return store_number(spec, text, field, diag);
    }
    return 0;
}

static const struct option_spec *spec_for_key(const struct program_spec *program, int key)
{
    for (int i = 0; program->options[i].name; i++)
        if (key == KEY_FIRST_OPTION + i || key == program->options[i].letter)
            return &program->options[i];
    return NULL;
}

static void build_getopt_tables(const struct program_spec *program, GArray *longs, GString *letters)
{
    for (int i = 0; program->options[i].name; i++) {
        const struct option_spec *spec = &program->options[i];
        const bool takes_value = spec->type != OPTION_FLAG;
        const struct option entry = { spec->name, takes_value, NULL, KEY_FIRST_OPTION + i };

        g_array_append_val(longs, entry);
        if (spec->letter)
            g_string_append_printf(letters, "%c%s", spec->letter, takes_value ? ":" : "");
    }
}

/* Refuses a word that looks like a long option but is not the whole name of one. */
static int check_name(const struct program_spec *program, const char *word, struct diag *diag)
{
    if (!word || !g_str_has_prefix(word, "--") || !word[2])
        return 0;

    g_autofree char *typed = g_strndup(word, strcspn(word, "="));

    for (const struct option_spec *spec = program->options; spec->name; spec++)
        if (g_str_equal(typed + 2, spec->name))
            return 0;

    g_autofree char *flags = usage_flags(program);
    g_autofree char *guess = spelling_suggest(typed, flags);
    g_autofree char *remedy = g_strdup_printf("%ssee %s --help", guess, program->name);

    return diag_set(diag, -EINVAL, remedy, "unknown option %s", typed);
}

/* Returns whether the option is one of the questions, having printed the answer. */
static bool answer(const struct program_spec *program, const struct option_spec *spec)
{
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
        if (g_str_equal(spec->name, questions[i].spec.name)) {
            questions[i].print(program);
            return true;
        }
    }
    return false;
}

static int parse(const struct program_spec *program, char **argv, void *values,
                 struct operands *operands, struct diag *diag)
{
    const guint argc = g_strv_length(argv);
    g_autoptr(GArray) longs = g_array_new(TRUE, TRUE, sizeof(struct option));
    g_autoptr(GString) letters = g_string_new("-:");
    g_autofree char *see_help = g_strdup_printf("see %s --help", program->name);
    size_t nr_before = 0;

    *operands = (struct operands){ .before = g_new0(char *, argc + 1) };
    build_getopt_tables(program, longs, letters);
    optind = 0;
    for (;;) {
        const int at = MAX(optind, 1);

        if (check_name(program, argv[at], diag) < 0)
            return -EINVAL;

        const int key = getopt_long((int)argc, argv, letters->str, (void *)longs->data, NULL);
        const struct option_spec *spec = spec_for_key(program, key);

        if (key == -1 || (key == OPERAND && program->options_first)) {
            if (argv[at])
                operands->after = &argv[key == OPERAND ? at : at + 1];
            return 0;
        }
        if (key == OPERAND) {
            operands->before[nr_before++] = optarg;
        } else if (spec && answer(program, spec)) {
            return fflush(stdout) == 0
                       ? OPTIONS_ANSWERED
                       : diag_errno(diag, "check where stdout leads", "cannot write the answer");
        } else if (key == '?' && optopt >= KEY_FIRST_OPTION) {
            return diag_set(diag, -EINVAL, see_help, "--%s takes no value",
                            program->options[optopt - KEY_FIRST_OPTION].name);
        } else if (!spec) {
            return diag_set(diag, -EINVAL, see_help,
                            key == ':' ? "%s needs a value" : "unknown option %s", argv[at]);
        } else if (store(spec, optarg, values, diag) < 0) {
            return -EINVAL;
        }
    }
}

int options_parse(const struct program_spec *program, char **argv, void *values,
                  struct operands *operands, struct diag *diag)
{
    g_autoptr(GArray) options = g_array_new(TRUE, TRUE, sizeof(struct option_spec));
    struct program_spec whole = *program;

    for (const struct option_spec *spec = program->options; spec->name; spec++)
        g_array_append_vals(options, spec, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++)
        g_array_append_vals(options, &questions[i].spec, 1);
    whole.options = (const void *)options->data;
    return parse(&whole, argv, values, operands, diag);
}
