#include "common/numa/id_list.h"

#include <errno.h>

enum {
    MASK_WORD_BITS = 32
};

GArray *id_list_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(int32_t));
}

static GStrv split_at_commas(const char *text)
{
    g_autofree char *copy = g_strdup(text);

    return g_strsplit(g_strstrip(copy), ",", -1);
}

static bool parse_range(const char *text, guint64 *first, guint64 *last)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);

    return ends[0] && g_ascii_string_to_unsigned(ends[0], 10, 0, ID_LIMIT - 1, first, NULL) &&
           g_ascii_string_to_unsigned(ends[1] ? ends[1] : ends[0], 10, *first, ID_LIMIT - 1, last,
                                      NULL);
}

int id_list_parse(const char *text, GArray *ids)
{
    g_auto(GStrv) ranges = split_at_commas(text);
    g_autofree bool *seen = g_new0(bool, ID_LIMIT);
    const guint old_length = ids->len;
    uint64_t spelled = 0;

    for (size_t i = 0; ranges[i]; i++) {
        guint64 first, last;

        if (!parse_range(ranges[i], &first, &last) || spelled + (last - first) >= ID_LIMIT) {
            g_array_set_size(ids, old_length);
            return -EINVAL;
        }
        spelled += last - first + 1;
        for (int32_t id = (int32_t)first; id <= (int32_t)last; id++) {
            if (!seen[id])
                g_array_append_val(ids, id);
            seen[id] = true;
        }
    }
    return 0;
}

int id_list_parse_mask(const char *text, GArray *ids)
{
    g_auto(GStrv) words = split_at_commas(text);
    const guint nr_words = g_strv_length(words);
    const guint old_length = ids->len;

    if (nr_words > ID_LIMIT / MASK_WORD_BITS)
        return -EINVAL;
    for (guint i = 0; i < nr_words; i++) {
        guint64 word;

        if (!g_ascii_string_to_unsigned(words[nr_words - 1 - i], 16, 0, UINT32_MAX, &word, NULL)) {
            g_array_set_size(ids, old_length);
            return -EINVAL;
        }
        for (int32_t id = (int32_t)i * MASK_WORD_BITS; word; id++, word >>= 1) {
            if (word & 1)
                g_array_append_val(ids, id);
        }
    }
    return 0;
}

bool id_list_contains(const GArray *ids, int32_t id)
{
    for (guint i = 0; i < ids->len; i++) {
        if (g_array_index(ids, int32_t, i) == id)
            return true;
    }
    return false;
}

static gint compare_ids(gconstpointer left, gconstpointer right)
{
    const int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;

    return (a > b) - (a < b);
}

void id_list_sort(GArray *ids)
{
    guint kept = 0;

    g_array_sort(ids, compare_ids);
    for (guint i = 0; i < ids->len; i++) {
        const int32_t id = g_array_index(ids, int32_t, i);

        if (!kept || id != g_array_index(ids, int32_t, kept - 1))
            g_array_index(ids, int32_t, kept++) = id;
    }
    g_array_set_size(ids, kept);
}

json_t *id_list_to_json(const GArray *ids)
{
    json_t *list = json_array();

    for (guint i = 0; i < ids->len; i++)
        json_array_append_new(list, json_integer(g_array_index(ids, int32_t, i)));
    return list;
}
