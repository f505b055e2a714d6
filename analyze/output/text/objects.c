#include "analyze/output/text/objects.h"

#include "analyze/output/symbol.h"
#include "analyze/output/view.h"

enum {
    NR_SHOWN = 3,
    NAME_CHARACTERS = 60
};

static void print_object(const json_t *object, FILE *out)
{
    g_autofree char *name = symbol_shorten(report_text(object, "name"), NAME_CHARACTERS);
    const char *path = report_text(object, "file");
    g_autofree char *file = g_path_get_basename(path);

    fprintf(out, "  %8s  %10s  %s", PERCENT(object, "share"),
            report_count(object, "bytes") ? SIZE(object, "bytes") : "", name);
    if (*path)
        fprintf(out, " in %s", file);
    if (report_count(object, "line"))
        fprintf(out, ":%.0f", report_number(object, "line"));
    fputc('\n', out);
}

void text_print_objects(const json_t *objects, FILE *out)
{
    static const char *const sections[][2] = {
        { "sites", "Hottest allocation sites" },
        { "variables", "Hottest global variables" },
        { "functions",
          "Functions with the most accesses, and the sampled pages that they touched" },
        { "lines", "Lines with the most accesses, likewise" },
    };

    if (json_array_size(report_at(objects, "functions")) &&
        !json_array_size(report_at(objects, "sites")))
        fputs("\nNo allocation site is known; pact-record --allocations names the large ones.\n",
              out);
    for (size_t section = 0; section < G_N_ELEMENTS(sections); section++) {
        const json_t *list = json_object_get(objects, sections[section][0]);

        if (json_array_size(list))
            fprintf(out, "\n%s\n", sections[section][1]);
        for (size_t i = 0; i < MIN(json_array_size(list), NR_SHOWN); i++)
            print_object(json_array_get(list, i), out);
    }
}
