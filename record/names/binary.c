#include "record/names/binary.h"

#include <glib.h>
#include <stdbool.h>
#include <unistd.h>

#include "common/base/text.h"
#include "record/names/debug_file.h"
#include "record/names/source_lines.h"

/* The C++ ABI's demangler, which has no C header. */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);

struct symbol {
    uint64_t address, size;
    const char *name;
    bool is_given;
};

struct binary {
    Dwfl *session;
    Dwfl_Module *module;
    GArray *segments;                 /* GElf_Phdr: those that are loaded */
    GArray *functions, *variables;    /* struct symbol, by address */
    GHashTable *given[NR_NAME_KINDS]; /* offsets of code and of calls */
    struct source_lines *lines;       /* NULL until needed */
    uint64_t elf_bias, dwarf_bias;    /* from their addresses to the module's */
};

/* Of aliases, the plainest comes first: malloc before __libc_malloc. */
static int by_address(const void *a, const void *b)
{
    const struct symbol *x = a, *y = b;

    if (x->address != y->address)
        return x->address < y->address ? -1 : 1;
    if (x->size != y->size)
        return x->size > y->size ? -1 : 1;
    if (strspn(x->name, "_") != strspn(y->name, "_"))
        return strspn(x->name, "_") < strspn(y->name, "_") ? -1 : 1;
    return strcmp(x->name, y->name);
}

/* Leaves out aliases, and symbols that start inside another. */
static void sort_symbols(GArray *symbols)
{
    struct symbol *all = (void *)symbols->data;
    guint count = 0;

    g_array_sort(symbols, by_address);
    for (guint i = 0; i < symbols->len; i++)
        if (!count || all[i].address - all[count - 1].address >= all[count - 1].size)
            all[count++] = all[i];
    g_array_set_size(symbols, count);
}

static void read_symbols(struct binary *binary)
{
    const int count = dwfl_module_getsymtab(binary->module);

    for (int i = 1; i < count; i++) {
        struct symbol symbol = { 0 };
        GElf_Word section;
        GElf_Sym entry;

        symbol.name = dwfl_module_getsym_info(binary->module, i, &entry, &symbol.address, &section,
                                              NULL, NULL);
        if (!symbol.name || !*symbol.name || !entry.st_size || section == SHN_UNDEF)
            continue;
        symbol.size = entry.st_size;
        if (GELF_ST_TYPE(entry.st_info) == STT_OBJECT)
            g_array_append_val(binary->variables, symbol);
        else if (GELF_ST_TYPE(entry.st_info) == STT_FUNC ||
                 GELF_ST_TYPE(entry.st_info) == STT_GNU_IFUNC)
            g_array_append_val(binary->functions, symbol);
    }
    sort_symbols(binary->functions);
    sort_symbols(binary->variables);
}

static void read_segments(struct binary *binary)
{
    Elf *elf = dwfl_module_getelf(binary->module, &binary->elf_bias);
    GElf_Phdr segment;

    for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            g_array_append_val(binary->segments, segment);
}

struct binary *binary_open(int fd, const char *path)
{
    Dwfl *session = dwfl_begin(&local_debug_files);
    Dwfl_Module *module = session ? dwfl_report_elf(session, path, path, fd, 0, true) : NULL;

    if (!module) {
        close(fd);
        dwfl_end(session);
        return NULL;
    }
    dwfl_report_end(session, NULL, NULL);

    struct binary *binary = g_new(struct binary, 1);

    *binary = (struct binary){
        .session = session,
        .module = module,
        .segments = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr)),
        .functions = g_array_new(FALSE, FALSE, sizeof(struct symbol)),
        .variables = g_array_new(FALSE, FALSE, sizeof(struct symbol)),
        .given = { g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL) },
    };
    read_segments(binary);
    read_symbols(binary);
    return binary;
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    g_clear_pointer(&binary->lines, source_lines_free);
    g_hash_table_unref(binary->given[NAME_OF_CODE]);
    g_hash_table_unref(binary->given[NAME_OF_CALL]);
    g_array_unref(binary->variables);
    g_array_unref(binary->functions);
    g_array_unref(binary->segments);
    dwfl_end(binary->session);
    g_free(binary);
}

/* Only the last segment goes on past its part of the file, as .bss. */
static bool address_of(const struct binary *binary, uint64_t offset, uint64_t *address)
{
    for (guint i = 0; i < binary->segments->len; i++) {
        const GElf_Phdr *segment = &g_array_index(binary->segments, GElf_Phdr, i);
        const bool is_last = i + 1 == binary->segments->len;

        *address = segment->p_vaddr + (offset - segment->p_offset) + binary->elf_bias;
        if (offset - segment->p_offset < (is_last ? segment->p_memsz : segment->p_filesz))
            return true;
    }
    return false;
}

static int compare_with_symbol(const void *key, const void *element)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct symbol *symbol = element;

    return address < symbol->address ? -1 : address - symbol->address >= symbol->size;
}

static struct symbol *symbol_at(const GArray *symbols, uint64_t address)
{
    return symbols->len ? bsearch(&address, symbols->data, symbols->len, sizeof(struct symbol),
                                  compare_with_symbol)
                        : NULL;
}

typedef struct source_line source_finder(struct source_lines *lines, uint64_t address);

static struct source_line find_source(struct binary *binary, source_finder *find, uint64_t address)
{
    if (!binary->lines)
        binary->lines = source_lines_new(dwfl_module_getdwarf(binary->module, &binary->dwarf_bias));
    return find(binary->lines, address - binary->dwarf_bias);
}

static void append(json_t *names, const char *list, json_t *entry)
{
    if (!json_object_get(names, list))
        json_object_set_new(names, list, json_array());
    json_array_append_new(json_object_get(names, list), entry);
}

static json_t *readable_name(const char *name)
{
    g_autofree char *unversioned = g_strndup(name, strcspn(name, "@"));
    int status;
    g_autofree char *demangled =
        g_str_has_prefix(name, "_Z") ? __cxa_demangle(unversioned, NULL, NULL, &status) : NULL;

    return text_json(demangled ? demangled : unversioned);
}

/* `offset` is that of `address`. */
static void give_symbol(struct binary *binary, bool is_data, uint64_t address, uint64_t offset,
                        json_t *names)
{
    struct symbol *symbol = symbol_at(is_data ? binary->variables : binary->functions, address);

    if (!symbol || symbol->is_given)
        return;
    symbol->is_given = true;

    const struct source_line source =
        find_source(binary, is_data ? source_of_variable : source_of_code, symbol->address);

    append(names, is_data ? "variables" : "functions",
           json_pack("[IIooI]", (json_int_t)(offset - (address - symbol->address)),
                     (json_int_t)symbol->size, readable_name(symbol->name), text_json(source.file),
                     (json_int_t)source.line));
}

/* By its mangled name: std:: has the abbreviations St, Sa, Sb and Ss. */
static bool is_of_cpp_library(const struct symbol *function)
{
    return function && g_regex_match_simple("^_ZZ?N?K?(S[tabs]|9__gnu_cxx)", function->name, 0, 0);
}

void binary_name(struct binary *binary, enum name_kind kind, uint64_t offset, json_t *names)
{
    const bool is_call = kind == NAME_OF_CALL;
    uint64_t address;

    if (kind != NAME_OF_DATA && !g_hash_table_add(binary->given[kind], GSIZE_TO_POINTER(offset)))
        return;
    /* A return address may belong to the next line, or to the next function. */
    if (!address_of(binary, offset - is_call, &address))
        return;
    give_symbol(binary, kind == NAME_OF_DATA, address, offset - is_call, names);
    if (kind == NAME_OF_DATA)
        return;

    const struct source_line source =
        find_source(binary, is_call ? source_of_call : source_of_code, address);

    if (source.file)
        append(names, is_call ? "calls" : "lines",
               json_pack("[IoI]", (json_int_t)offset, text_json(source.file),
                         (json_int_t)source.line));
    if (is_call && (source.file ? source_is_system_header(source)
                                : is_of_cpp_library(symbol_at(binary->functions, address))))
        append(names, "library_calls", json_integer((json_int_t)offset));
}
