#include "analyze/output/objects_print.h"

#include "analyze/objects/objects.h"
#include "analyze/output/cell.h"
#include "analyze/output/shown.h"
#include "analyze/output/symbol.h"
#include "common/base/text.h"

enum {
    NR_SHOWN = 3,
    NAME_CHARACTERS = 60
};

static void print_object(const json_t *object, FILE *out)
{
    g_autofree char *whole = text_printable(report_text(object, "name"));
    g_autofree char *name = symbol_shorten(whole, NAME_CHARACTERS);
    g_autofree char *path = text_printable(report_text(object, "file"));
    g_autofree char *file = g_path_get_basename(path);

    fprintf(out, "  %8s  %10s  %s", PERCENT(object, "share"),
            report_count(object, "bytes") ? SIZE(object, "bytes") : "", name);
    if (*path)
        fprintf(out, " in %s", file);
    if (report_count(object, "line"))
        fprintf(out, ":%.0f", report_number(object, "line"));
    fputc('\n', out);
}

void objects_print_text(const json_t *objects, FILE *out)
{
    static const char *const sections[][2] = {
        { "sites", "Hottest allocation sites" },
        { "variables", "Hottest global variables" },
        { "functions",
          "Functions with the most accesses, and the sampled pages that they touched" },
        { "lines", "Lines with the most accesses, likewise" },
    };

    for (size_t section = 0; section < G_N_ELEMENTS(sections); section++) {
        const json_t *list = json_object_get(objects, sections[section][0]);

        if (json_array_size(list))
            fprintf(out, "\n%s\n", sections[section][1]);
        for (size_t i = 0; i < MIN(json_array_size(list), NR_SHOWN); i++)
            print_object(json_array_get(list, i), out);
    }
}

static void print_row(const char *list, const json_t *object, FILE *out)
{
    static const char *const keys[] = { "name",    "file",  "line",          "share",
                                        "samples", "bytes", "share_per_byte" };

    fputs(list, out);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const json_t *value = json_object_get(object, keys[i]);

        fputc(',', out);
        if (json_is_string(value))
            cell_print(json_string_value(value), out);
        else if (json_is_number(value))
            json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));
    }
    fputc('\n', out);
}

void objects_print_csv(const json_t *objects, FILE *out)
{
    const json_t *object;
    size_t i;

    fputs("list,name,file,line,share,samples,bytes,share_per_byte\n", out);
    for (const char *const *list = object_lists; *list; list++)
        json_array_foreach (json_object_get(objects, *list), i, object)
            print_row(*list, object, out);
}
