#include "common/input/csv/header.h"

#include <errno.h>

#include "common/input/csv/number.h"

#define SEPARATORS ",;\t|"
#define WORD_BREAKS " _-()[]\n"

enum {
    TRIAL_ROWS = 3
};

static bool spells(const char *cell, const char *name)
{
    for (cell += strspn(cell, "# "); *name; name++) {
        const size_t gap = strspn(cell, WORD_BREAKS);

        if (*name == '_' && gap)
            cell += gap;
        else if (g_ascii_tolower(*cell++) != *name)
            return false;
    }
    return !cell[strspn(cell, ")]")];
}

bool csv_names_column(const char *cell, const struct csv_column *column)
{
    return !g_ascii_isdigit(*cell) &&
           (spells(cell, column->name) || (column->alias && spells(cell, column->alias)));
}

static size_t find_column(const struct csv_rows *rows, const struct csv_column *column, size_t from)
{
    for (size_t i = from; i < rows->width; i++) {
        if (csv_names_column(rows->cell[i], column))
            return i;
    }
    return CSV_ABSENT;
}

struct csv_header csv_header_of_row(const struct csv_rows *rows, struct csv_schema schema)
{
    struct csv_header header = {
        .place = rows->place, .body = rows->next, .separator = rows->separator, .width = rows->width
    };

    g_assert(schema.nr_columns > 0 && schema.nr_columns <= CSV_MAX_WANTED);
    for (size_t c = 0; c < schema.nr_columns; c++) {
        header.position[c] = find_column(rows, &schema.columns[c], 0);
        header.nr_found += header.position[c] != CSV_ABSENT;
    }
    return header;
}

static bool has_key(const struct csv_header *header)
{
    return header->nr_found && header->position[0] != CSV_ABSENT;
}

static bool looks_numeric(const char *cell)
{
    struct csv_number number;

    return csv_number_parse(cell, CSV_MARK_UNKNOWN, &number) != CSV_NUMBER_MALFORMED ||
           (g_ascii_isdigit(*cell) && !cell[strspn(cell, G_CSET_DIGITS "abcdefABCDEF")]);
}

static bool has_number(const struct csv_rows *rows)
{
    for (size_t i = 0; i < rows->width; i++) {
        if (looks_numeric(rows->cell[i]))
            return true;
    }
    return false;
}

static bool is_comment(struct file_bytes file, struct csv_place place)
{
    const struct file_bytes line = csv_line_at(file, place);

    return line.size && line.data[0] == '#';
}

static bool is_utf16(struct file_bytes file)
{
    return file.size >= 2 &&
           (memcmp(file.data, "\xff\xfe", 2) == 0 || memcmp(file.data, "\xfe\xff", 2) == 0);
}

static bool in_head(struct file_bytes file, struct csv_place place)
{
    return place.offset < MIN(file.size, CSV_MAX_HEADER_OFFSET) &&
           place.line <= CSV_MAX_HEADER_LINE;
}

/* Reads a row on trial: a title need not be well formed. */
static int try_row(struct csv_rows *rows, struct csv_place place, char separator)
{
    struct diag ignored = { 0 };

    rows->next = place;
    rows->separator = separator;
    return csv_rows_next(rows, &ignored);
}

/* Returns the separators to try: the one on Excel's "sep=" line, else the usual ones. */
static char *possible_separators(struct file_bytes file)
{
    const struct file_bytes line = csv_line_at(file, CSV_FILE_START);
    g_autofree char *text = g_strndup((const char *)line.data, line.size);
    const char *start = text + (text[0] == '"');

    if (g_ascii_strncasecmp(start, "sep=", 4) == 0 && start[4] && start[4] != '"')
        return g_strndup(start + 4, 1);
    return g_strdup(SEPARATORS);
}

/* A title or a comment may mention columns too; the real header names the most. */
static bool is_better(struct file_bytes file, const struct csv_header *a,
                      const struct csv_header *b)
{
    if (has_key(a) != has_key(b))
        return has_key(a);
    if (!a->nr_found || !b->nr_found)
        return a->nr_found > 0;
    if (is_comment(file, a->place) != is_comment(file, b->place) && has_key(a))
        return is_comment(file, b->place);
    if (a->nr_found != b->nr_found)
        return a->nr_found > b->nr_found;
    return a->width > b->width;
}

static bool starts_data(struct csv_rows *rows, struct csv_place place,
                        const struct csv_header *header)
{
    return has_key(header) && !is_comment(rows->file, place) &&
           try_row(rows, place, header->separator) > 0 && rows->width <= header->width &&
           has_number(rows);
}

/* Returns the likeliest header; its nr_found is 0 if no row names a wanted column. */
static struct csv_header search(struct csv_rows *rows, struct csv_schema schema)
{
    g_autofree char *separators = possible_separators(rows->file);
    struct csv_header best = { 0 };

    for (struct csv_place at = CSV_FILE_START; in_head(rows->file, at);) {
        const struct csv_header above = best;

        for (const char *separator = separators; *separator; separator++) {
            if (try_row(rows, at, *separator) <= 0)
                continue;

            const struct csv_header candidate = csv_header_of_row(rows, schema);

            if (is_better(rows->file, &candidate, &best))
                best = candidate;
        }
        if (best.place.line == at.line)
            at = best.body;
        else if (starts_data(rows, at, &above))
            break;
        else
            at = csv_line_after(rows->file, at);
    }
    return best;
}

/* Numbers or single words, unlike the clauses of a sentence. */
static bool has_table_cells(const struct csv_rows *rows)
{
    bool spaced = false;

    for (size_t i = 0; i < rows->width; i++)
        spaced = spaced || strchr(rows->cell[i], ' ');
    return rows->width >= 2 && (!spaced || has_number(rows));
}

/*
 * Looks for a table by shape alone: half of the rows are as wide as the one above them. If there
 * is one, returns true with its first row as the row last read.
 */
static bool find_by_shape(struct csv_rows *rows, char separator)
{
    struct csv_place first = { 0 };
    struct csv_place above = { 0 };
    size_t cells_above = 0;
    size_t nr_rows = 0;
    size_t nr_aligned = 0;

    for (struct csv_place at = CSV_FILE_START; in_head(rows->file, at);
         at = csv_line_after(rows->file, at)) {
        if (is_comment(rows->file, at) || try_row(rows, at, separator) <= 0 || !rows->width)
            continue;
        if (rows->nr_cells == cells_above && has_table_cells(rows) && nr_aligned++ == 0)
            first = above;
        above = at;
        cells_above = rows->nr_cells;
        nr_rows++;
    }
    return nr_aligned && 2 * (nr_aligned + 1) >= nr_rows && try_row(rows, first, separator) > 0;
}

static bool find_any_table(struct csv_rows *rows)
{
    for (const char *separator = SEPARATORS; *separator; separator++) {
        if (find_by_shape(rows, *separator))
            return true;
    }
    return false;
}

/* Returns -E2BIG with diag filled if a limit may have hidden the header, else 0. */
static int check_limits(struct csv_rows *rows, struct diag *diag)
{
    for (struct csv_place at = CSV_FILE_START; in_head(rows->file, at);
         at = csv_line_after(rows->file, at)) {
        const struct file_bytes line = csv_line_at(rows->file, at);

        for (const char *separator = SEPARATORS; *separator; separator++) {
            if (memchr(line.data, *separator, line.size) &&
                try_row(rows, at, *separator) == -E2BIG) {
                rows->next = at;
                return csv_rows_next(rows, diag);
            }
        }
    }
    return 0;
}

static int explain_missing_key(struct csv_rows *rows, const struct csv_column *key,
                               const struct csv_header *best, struct diag *diag)
{
    g_autofree char *remedy = g_strdup_printf(
        "name the columns in a row above the data, within the first %d lines; call one \"%s\"",
        CSV_MAX_HEADER_LINE, key->name);
    const int err = check_limits(rows, diag);

    if (err)
        return err;
    if (best->width >= 2 || best->place.line == 1)
        try_row(rows, best->place, best->separator);
    else if (!find_any_table(rows))
        return diag_set(diag, -EINVAL, remedy, "no %s column", key->name);

    g_autoptr(GString) seen = g_string_new(NULL);

    for (size_t i = 0; i < rows->width; i++)
        g_string_append_printf(seen, "%s\"%.60s\"", i ? ", " : "", rows->cell[i]);
    return diag_set(diag, -EINVAL, remedy, "line %zu: no %s column among %s", rows->place.line,
                    key->name, seen->str);
}

static bool holds_data(const struct csv_rows *rows, struct csv_schema schema,
                       const struct csv_header *header)
{
    if (rows->nr_cells < header->width || !*rows->cell[header->position[0]])
        return false;
    for (size_t c = 0; c < schema.nr_columns; c++) {
        const char *cell = header->position[c] == CSV_ABSENT ? "" : rows->cell[header->position[c]];

        if (*cell && !looks_numeric(cell))
            return false;
    }
    return true;
}

/* Sorting a file moves its header down, and the rows above must not pass for titles. */
static int check_titles(struct csv_rows *rows, struct csv_schema schema,
                        const struct csv_header *header, struct diag *diag)
{
    for (struct csv_place at = CSV_FILE_START; at.line < header->place.line;
         at = csv_line_after(rows->file, at)) {
        if (!is_comment(rows->file, at) && try_row(rows, at, header->separator) > 0 &&
            holds_data(rows, schema, header))
            return diag_set(
                diag, -EINVAL,
                "move the header to the top, or begin this line with # if it is a title",
                "line %zu: %s \"%.60s\" is above the header, which is on line %zu", at.line,
                schema.columns[0].name, rows->cell[header->position[0]], header->place.line);
    }
    return 0;
}

static int check_duplicates(const struct csv_rows *rows, struct csv_schema schema,
                            const struct csv_header *header, struct diag *diag)
{
    for (size_t c = 0; c < schema.nr_columns; c++) {
        const size_t first = header->position[c];
        const size_t second =
            first == CSV_ABSENT ? CSV_ABSENT : find_column(rows, &schema.columns[c], first + 1);

        if (second != CSV_ABSENT)
            return diag_set(diag, -EINVAL, "remove or rename one of them",
                            "line %zu: two %s columns, \"%.60s\" (column %zu) and \"%.60s\" "
                            "(column %zu)",
                            header->place.line, schema.columns[c].name, rows->cell[first],
                            first + 1, rows->cell[second], second + 1);
    }
    return 0;
}

int csv_header_find(struct csv_rows *rows, struct csv_schema schema, struct csv_header *header,
                    struct diag *diag)
{
    if (!rows->file.size)
        return diag_set(diag, -EINVAL, "export the file again with its data", "the file is empty");
    if (is_utf16(rows->file))
        return diag_set(diag, -EINVAL, "save it as CSV in UTF-8", "the text is in UTF-16");
    *header = search(rows, schema);
    if (!has_key(header))
        return explain_missing_key(rows, &schema.columns[0], header, diag);

    const int err = check_titles(rows, schema, header, diag);

    if (err)
        return err;
    try_row(rows, header->place, header->separator);
    return check_duplicates(rows, schema, header, diag);
}

static bool has_wanted_number(const struct csv_rows *rows, struct csv_schema schema,
                              const struct csv_header *header)
{
    for (size_t c = 0; c < schema.nr_columns; c++) {
        if (header->position[c] < rows->width && looks_numeric(rows->cell[header->position[c]]))
            return true;
    }
    return false;
}

/* Tells a header from a sentence that happens to list "name, address, phone". */
static bool heads_a_table(struct csv_rows *rows, struct csv_schema schema,
                          const struct csv_header *header)
{
    if (!header->nr_found)
        return false;
    try_row(rows, header->place, header->separator);

    const bool only_names = header->nr_found == header->width || has_table_cells(rows);
    size_t nr_rows = 0;

    if (only_names && header->place.line == 1)
        return true;
    while (nr_rows < TRIAL_ROWS && in_head(rows->file, rows->next) &&
           try_row(rows, rows->next, header->separator) > 0) {
        if (has_wanted_number(rows, schema, header))
            return true;
        nr_rows += rows->width > 0;
    }
    return only_names && has_key(header) && !nr_rows;
}

/* Judges a line that is past a limit by its first bytes. */
static bool starts_like_a_row(struct file_bytes file, struct csv_place place)
{
    const struct file_bytes line = csv_line_at(file, place);
    struct csv_rows *rows = csv_rows_new((struct file_bytes){ line.data, MIN(line.size, 256) });
    bool found = false;

    for (const char *separator = SEPARATORS; *separator && !found; separator++)
        found = try_row(rows, CSV_FILE_START, *separator) > 0 && has_table_cells(rows);
    csv_rows_free(rows);
    return found && line.data[0] != '{' && line.data[0] != '[';
}

bool csv_looks_like_table(struct file_bytes file, struct csv_schema schema)
{
    if (!file.size || is_utf16(file))
        return file.size > 0;

    const uint8_t *nul = memchr(file.data, '\0', MIN(file.size, CSV_MAX_HEADER_OFFSET));
    struct csv_rows *rows = csv_rows_new(file);
    struct diag ignored = { 0 };
    const struct csv_header header = search(rows, schema);
    const bool binary = nul && (!has_key(&header) || nul < file.data + header.body.offset);
    const bool table =
        !binary && (heads_a_table(rows, schema, &header) || find_any_table(rows) ||
                    (check_limits(rows, &ignored) && starts_like_a_row(file, rows->place)));

    csv_rows_free(rows);
    return table;
}
