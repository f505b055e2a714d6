#include "record/names/source_lines.h"

#include <dwarf.h>
#include <glib.h>

#include "common/base/compare.h"

/* A stretch of code, and its compilation unit. */
struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct source_lines {
    Dwarf *dwarf;
    GTree *ranges;         /* struct unit_range, by start: clang writes no .debug_aranges */
    GHashTable *variables; /* Dwarf_Die, by address; NULL until needed */
};

struct source_lines *source_lines_new(Dwarf *dwarf)
{
    struct source_lines *lines = g_new0(struct source_lines, 1);
    struct unit_range range;
    Dwarf_Addr base;

    lines->dwarf = dwarf;
    lines->ranges = g_tree_new_full(compare_direct, NULL, NULL, g_free);
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;)
        for (ptrdiff_t at = 0;
             (at = dwarf_ranges(&range.unit, at, &base, &range.start, &range.end)) > 0;)
            /* The linker moves the code that it discards to address 0. */
            if (range.start > 1 && range.end > range.start)
                g_tree_insert(lines->ranges, GSIZE_TO_POINTER(range.start),
                              g_memdup2(&range, sizeof(range)));
    return lines;
}

void source_lines_free(struct source_lines *lines)
{
    g_tree_unref(lines->ranges);
    g_clear_pointer(&lines->variables, g_hash_table_unref);
    g_free(lines);
}

static Dwarf_Die *unit_at(const struct source_lines *lines, uint64_t address)
{
    GTreeNode *above = g_tree_upper_bound(lines->ranges, GSIZE_TO_POINTER(address));
    GTreeNode *node = above ? g_tree_node_previous(above) : g_tree_node_last(lines->ranges);
    struct unit_range *range = node ? g_tree_node_value(node) : NULL;

    return range && address < range->end ? &range->unit : NULL;
}

static struct source_line known(const char *file, int64_t line)
{
    return file && line > 0 && line <= UINT32_MAX ? (struct source_line){ file, (uint32_t)line }
                                                  : (struct source_line){ 0 };
}

struct source_line source_of_code(struct source_lines *lines, uint64_t address)
{
    Dwarf_Die *unit = unit_at(lines, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
    int line = 0;

    if (!row || dwarf_lineno(row, &line) < 0)
        return (struct source_line){ 0 };
    return known(dwarf_linesrc(row, NULL, NULL), line);
}

/* Reads a pair of attributes. A file's number counts in the unit that holds the attribute. */
static struct source_line source_in(Dwarf_Die *die, uint32_t file_key, uint32_t line_key)
{
    Dwarf_Attribute file_attribute, line_attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    Dwarf_Die unit;

    if (dwarf_formudata(dwarf_attr_integrate(die, file_key, &file_attribute), &file) < 0 ||
        dwarf_formudata(dwarf_attr_integrate(die, line_key, &line_attribute), &line) < 0 ||
        !dwarf_cu_die(file_attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&unit, &files, NULL) < 0)
        return (struct source_line){ 0 };
    return known(dwarf_filesrc(files, file, NULL, NULL), (int64_t)line);
}

bool source_is_system_header(struct source_line source)
{
    g_autofree char *path = source.file ? g_canonicalize_filename(source.file, "/") : NULL;

    return path && (g_str_has_prefix(path, "/usr/include/") ||
                    g_str_has_prefix(path, "/usr/local/include/") || strstr(path, "/include/c++/"));
}

struct source_line source_of_call(struct source_lines *lines, uint64_t address)
{
    struct source_line source = source_of_code(lines, address);
    g_autofree Dwarf_Die *innermost = NULL;
    g_autofree Dwarf_Die *scopes = NULL;

    if (!source_is_system_header(source) ||
        dwarf_getscopes(unit_at(lines, address), address, &innermost) <= 0)
        return source;

    const int count = dwarf_getscopes_die(innermost, &scopes);

    for (int i = 0; i < count && source_is_system_header(source); i++)
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine)
            source = source_in(&scopes[i], DW_AT_call_file, DW_AT_call_line);
    return source;
}

static void note_variable(struct source_lines *lines, Dwarf_Die *die)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *operation;
    size_t length;

    if (!dwarf_attr(die, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operation, &length) < 0 || length != 1)
        return;

    Dwarf_Addr address = operation->number;

    if (operation->atom == DW_OP_addr ||
        (operation->atom == DW_OP_addrx &&
         dwarf_getlocation_attr(&location, operation, &indexed) == 0 &&
         dwarf_formaddr(&indexed, &address) == 0))
        g_hash_table_insert(lines->variables, GSIZE_TO_POINTER(address),
                            g_memdup2(die, sizeof(*die)));
}

static void read_variables(struct source_lines *lines)
{
    g_autoptr(GArray) scopes = g_array_new(FALSE, FALSE, sizeof(Dwarf_Die));
    Dwarf_Die die;

    lines->variables = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (Dwarf_CU *unit = NULL;
         lines->dwarf && dwarf_get_units(lines->dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        g_array_append_val(scopes, die);
    while (scopes->len) {
        Dwarf_Die scope = g_array_index(scopes, Dwarf_Die, scopes->len - 1);

        g_array_set_size(scopes, scopes->len - 1);
        for (int end = dwarf_child(&scope, &die); !end; end = dwarf_siblingof(&die, &die)) {
            const int tag = dwarf_tag(&die);

            if (tag == DW_TAG_variable)
                note_variable(lines, &die);
            else if (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
                     tag == DW_TAG_lexical_block)
                g_array_append_val(scopes, die);
        }
    }
}

struct source_line source_of_variable(struct source_lines *lines, uint64_t address)
{
    if (!lines->variables)
        read_variables(lines);

    Dwarf_Die *die = g_hash_table_lookup(lines->variables, GSIZE_TO_POINTER(address));

    return die ? source_in(die, DW_AT_decl_file, DW_AT_decl_line) : (struct source_line){ 0 };
}
