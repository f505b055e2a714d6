#include "common/base/spelling.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

enum {
    MAX_LENGTH = 40,
    MAX_SLIPS = 2
};

/* Counts letters added, dropped, changed or swapped with a neighbour. */
static size_t count_slips(const char *typed, const char *word)
{
    const size_t rows = strlen(typed), columns = strlen(word);
    size_t slips[MAX_LENGTH + 1][MAX_LENGTH + 1] = { 0 };

    if (rows > MAX_LENGTH || columns > MAX_LENGTH)
        return SIZE_MAX;
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                slips[i][j] = i + j;
                continue;
            }

            const size_t gap = MIN(slips[i - 1][j], slips[i][j - 1]) + 1;

            slips[i][j] = MIN(gap, slips[i - 1][j - 1] + (typed[i - 1] != word[j - 1]));
            if (i > 1 && j > 1 && typed[i - 1] == word[j - 2] && typed[i - 2] == word[j - 1])
                slips[i][j] = MIN(slips[i][j], slips[i - 2][j - 2] + 1);
        }
    }
    return slips[rows][columns];
}

char *spelling_suggest(const char *typed, const char *words)
{
    g_autofree char *lower = g_ascii_strdown(typed, -1);
    g_auto(GStrv) candidates = g_strsplit(words, " ", -1);
    const size_t nr_letters = strlen(lower + strspn(lower, "-"));
    size_t fewest = MIN(MAX_SLIPS, nr_letters / 3);
    GString *question = g_string_new("");

    for (char **word = candidates; *word; word++) {
        const size_t slips = count_slips(lower, *word);

        fewest = MIN(fewest, slips);
    }
    for (char **word = candidates; *word && nr_letters; word++)
        if (count_slips(lower, *word) == fewest || g_str_has_prefix(*word, lower))
            g_string_append_printf(question, "%s %s", question->len ? " or" : "did you mean",
                                   *word);
    if (question->len)
        g_string_append(question, "? ");
    return g_string_free(question, FALSE);
}
