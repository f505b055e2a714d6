#include "analyze/cluster/words.h"

/* Returns NULL for an operand. */
static const struct option_spec *option_of(const struct option_spec *options, const char *word)
{
    if (word[0] != '-' || !word[1])
        return NULL;

    const size_t length = strcspn(word + 2, "=");

    for (const struct option_spec *spec = options; spec->name; spec++) {
        if (word[1] == spec->letter)
            return spec;
        if (word[1] == '-' && strncmp(spec->name, word + 2, length) == 0 && !spec->name[length])
            return spec;
    }
    return NULL;
}

static bool takes_next_word(const struct option_spec *spec, const char *word)
{
    return spec && spec->type != OPTION_FLAG && (word[1] == '-' ? !strchr(word, '=') : !word[2]);
}

char **words_without(struct words words, const char *names)
{
    g_auto(GStrv) unwanted = g_strsplit(names, " ", -1);
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    char *const *word = words.argv;

    while (*word && strcmp(*word, "--") != 0) {
        const struct option_spec *spec = option_of(words.options, *word);
        const bool is_kept = !spec || !g_strv_contains((const char **)unwanted, spec->name);

        for (char *const *end = word + 1 + takes_next_word(spec, *word); word < end; word++)
            if (is_kept)
                g_strv_builder_add(kept, *word);
    }
    g_strv_builder_addv(kept, (const char **)word);
    return g_strv_builder_end(kept);
}
