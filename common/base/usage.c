#include "common/base/usage.h"

#include <stdio.h>

static char *flag_with_value(const struct option_spec *spec)
{
    const char letter[] = { '-', spec->letter, ',', ' ', '\0' };

    return g_strchomp(g_strdup_printf("%s--%s %s", spec->letter ? letter : "", spec->name,
                                      spec->value_name ? spec->value_name : ""));
}

char *usage_flags(const struct program_spec *program)
{
    GString *flags = g_string_new("");

    for (const struct option_spec *spec = program->options; spec->name; spec++)
        g_string_append_printf(flags, "%s--%s", flags->len ? " " : "", spec->name);
    return g_string_free(flags, FALSE);
}

void usage_print_help(const struct program_spec *program)
{
    printf("usage: %s %s\n\n%s\n\n", program->name, program->synopsis, program->summary);
    for (const struct option_spec *spec = program->options; spec->name; spec++) {
        g_autofree char *flag = flag_with_value(spec);

        printf("  %-26s %s\n", flag, spec->help);
    }
    printf("\nexamples:\n%s", program->examples);
}

/* Prints `markup`, then `text` so that roff shows it as it is, then a newline. */
static void print_roff(const char *markup, const char *text)
{
    fputs(markup, stdout);
    for (const char *at = text; *at; at++) {
        if (*at == '.' && (at == text || at[-1] == '\n'))
            fputs("\\&", stdout);
        if (*at == '-' || *at == '\\' || *at == '\'')
            printf("\\%s", *at == '-' ? "-" : *at == '\\' ? "e" : "(aq");
        else
            putchar(*at);
    }
    putchar('\n');
}

static void print_man_option(const struct option_spec *spec)
{
    g_autofree char *flag = flag_with_value(spec);

    print_roff(".TP\n.B ", flag);
    print_roff("", spec->help);
    if (spec->list_words) {
        g_autofree char *words = spec->list_words();

        print_roff(".br\nNames: ", words);
    }
}

void usage_print_man_page(const struct program_spec *program)
{
    g_autofree char *title = g_ascii_strup(program->name, -1);
    g_autofree char *purpose = g_strndup(program->summary, strcspn(program->summary, "."));
    g_autofree char *name = g_strdup_printf("%s - %s", program->name, purpose);
    g_autofree char *examples = g_strchomp(g_strdup(program->examples));

    printf(".TH %s 1 \"\" \"pact %s\"\n.nh\n.ad l\n", title, PACT_VERSION);
    print_roff(".SH NAME\n", name);
    print_roff(".SH SYNOPSIS\n.B ", program->name);
    print_roff("", program->synopsis);
    print_roff(".SH DESCRIPTION\n", program->summary);
    puts(".SH OPTIONS\nDefaults are in parentheses. Options cannot be abbreviated.\n"
         "Sizes take K, M, G or T (powers of 1024), and times ns, us, ms, s, min or h.");
    for (const struct option_spec *spec = program->options; spec->name; spec++)
        print_man_option(spec);
    if (program->exit_status)
        print_roff(".SH EXIT STATUS\n", program->exit_status);
    print_roff(".SH EXAMPLES\n.nf\n", examples);
    puts(".fi\n.SH SEE ALSO\n.BR pact\\-record (1),\n.BR pact\\-analyze (1),\n"
         ".BR pact\\-replay (1)\n.PP\nThe manual is in\n.I share/doc/pact\n"
         "under the prefix where pact is installed.");
}

/* Prints the branch of a `case` that completes the option's value. */
static void print_value_case(const struct option_spec *spec)
{
    g_autofree char *words = spec->list_words ? spec->list_words() : g_strdup(spec->words);

    printf("    --%s", spec->name);
    if (spec->letter)
        printf(" | -%c", spec->letter);
    if (words)
        printf(") words='%s' ;;\n", words);
    else
        printf(") %s ;;\n", spec->type >= OPTION_COUNT ? "compopt +o default 2>/dev/null" : ":");
}

/* Bash offers file names when the function offers nothing, and makes "=" a word of its own. */
void usage_print_completion(const struct program_spec *program)
{
    g_autofree char *function = g_strdelimit(g_strconcat("_", program->name, NULL), "-", '_');
    g_autofree char *flags = usage_flags(program);

    printf("# bash completion for %s\n%s() {\n", program->name, function);
    puts("    local word=$2 flag=$3 words='' earlier='' i\n"
         "\n"
         "    COMPREPLY=()\n"
         "    for ((i = 1; i < COMP_CWORD; i++)); do\n"
         "        [[ ${COMP_WORDS[i]} == -- ]] || continue\n"
         "        if declare -F _command_offset >/dev/null; then\n"
         "            _command_offset $((i + 1))\n"
         "        elif ((i + 1 == COMP_CWORD)); then\n"
         "            mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
         "        fi\n"
         "        return 0\n"
         "    done\n"
         "    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}\n"
         "    [[ $word == = ]] && word=''\n"
         "    case $flag in");
    for (const struct option_spec *spec = program->options; spec->name; spec++)
        if (spec->type != OPTION_FLAG)
            print_value_case(spec);
    printf("    *) [[ $word == -* ]] && words='%s' ;;\n", flags);
    puts("    esac\n"
         "    [[ $word == *,* ]] && earlier=${word%,*},\n"
         "    mapfile -t COMPREPLY < <(compgen -P \"$earlier\" -W \"$words\" -- \"${word##*,}\")\n"
         "}");
    printf("complete -o default -F %s %s\n", function, program->name);
}
