/* common/schedule/load.c - read a schedule, as pact, a script or a person wrote it. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "common/base/index.h"
#include "common/base/units.h"
#include "common/schedule/schedule.h"

#define FORMAT_HINT "docs/formats.md describes each line of a schedule"
#define MAKE_HINT "make one with: pact-analyze trace.zst --schedule FILE"
#define SEPARATORS " \t\r\n"
#define NO_BREAK_SPACE "\xc2\xa0"
#define MAX_LENGTH ((uint64_t)MAX_INDEXED * BASE_PAGE_SIZE)
#define MAX_OFFSET (UINT64_C(1) << 56)

enum {
    MAX_LINE_BYTES = 16384,
    MAX_WORDS = 16,
    MAX_TITLE_LINES = 20
};

/* The latest stamps of the steps, or of the anchors. */
struct clocks {
    uint64_t wall_ns, cpu_ns, instructions;
};

struct parser {
    struct schedule *schedule;
    struct diag *diag;
    GHashTable *region_ids; /* the file's name for a region to its index plus one */
    GHashTable *identities; /* of the regions so far, as text */
    GHashTable *settings;   /* the keywords so far, in lower case */
    char *words[MAX_WORDS];
    size_t nr_words;
    struct clocks last_step, last_anchor;
    bool begun, ended;
};

static bool is(const char *word, const char *keyword)
{
    return g_ascii_strcasecmp(word, keyword) == 0;
}

static int index_of(const char *word, const char *const *names, int nr_names)
{
    while (nr_names-- > 0 && !is(word, names[nr_names])) {
    }
    return nr_names;
}

static int bad_value(const struct parser *parser, const char *key, const char *value,
                     const char *hint)
{
    return diag_set(parser->diag, -EINVAL, hint, "'%s' is not a valid %s", value, key);
}

/* Cuts KEY=VALUE in two, and returns the value: "" without one. */
static const char *split_field(char *field)
{
    char *equals = strchr(field, '=');

    if (!equals)
        return "";
    *equals = '\0';
    return equals + 1;
}

static bool parse_ordinal(const char *text, uint32_t *ordinal)
{
    uint64_t value = 0;
    const bool valid = parse_count(text, &value) && value <= UINT32_MAX;

    *ordinal = (uint32_t)value;
    return valid;
}

static bool parse_signed(const char *text, double *value)
{
    const bool valid = parse_real(text + (text[0] == '-'), value);

    *value *= text[0] == '-' ? -1 : 1;
    return valid;
}

static bool parse_name(const char *text, char **name)
{
    g_free(*name);
    *name = g_uri_unescape_string(text, NULL);
    return *name != NULL;
}

static bool parse_origin(const char *text, bool *from_attach)
{
    *from_attach = is(text, "attach");
    return *from_attach || is(text, "launch");
}

static int parse_setting(struct parser *parser)
{
    struct schedule *schedule = parser->schedule;
    const char *key = parser->words[0];
    const char *value = parser->nr_words == 2 ? parser->words[1] : "";
    bool valid;

    if (is(key, "program"))
        valid = parse_name(value, &schedule->program);
    else if (is(key, "policy"))
        valid = parse_name(value, &schedule->policy);
    else if (is(key, "page-size"))
        valid = parse_size(value, &schedule->page_size) && schedule->page_size >= BASE_PAGE_SIZE &&
                schedule->page_size <= GIB && !(schedule->page_size & (schedule->page_size - 1));
    else if (is(key, "capacity"))
        valid = parse_size(value, &schedule->capacity);
    else if (is(key, "origin"))
        valid = parse_origin(value, &schedule->from_attach);
    else if (is(key, "recorded-cpu"))
        valid = parse_time(value, &schedule->recorded_cpu_ns);
    else if (is(key, "default"))
        valid = is(value, "slow");
    else if (is(key, "predicted-fast-share"))
        valid = parse_real(value, &schedule->fast_share) && schedule->fast_share <= 1;
    else if (is(key, "predicted-slowdown"))
        valid = parse_signed(value, &schedule->slowdown);
    else
        return diag_set(parser->diag, -EINVAL, FORMAT_HINT, "unknown keyword '%s'", key);
    if (parser->nr_words != 2)
        return diag_set(parser->diag, -EINVAL, FORMAT_HINT, "'%s' takes exactly one word", key);
    if (schedule->steps->len)
        return diag_set(parser->diag, -EINVAL, "move it up", "'%s' comes after the first step",
                        key);
    if (!g_hash_table_add(parser->settings, g_ascii_strdown(key, -1)))
        return diag_set(parser->diag, -EINVAL, "keep one of the two lines", "'%s' is given twice",
                        key);
    return valid ? 0 : bad_value(parser, key, value, FORMAT_HINT);
}

static bool parse_region_field(const char *key, const char *value, struct schedule_region *region)
{
    struct region_identity *identity = &region->identity;
    g_autofree char *name = NULL;

    if (is(key, "process")) {
        region->process = g_intern_string(value);
        return *value && !value[strspn(value, G_CSET_DIGITS ".+")];
    }
    if (is(key, "kind")) {
        const int kind = index_of(value, region_kind_names, NR_REGION_KINDS);

        identity->kind = (enum region_kind)kind;
        return kind >= 0;
    }
    if (is(key, "file") && parse_name(value, &name)) {
        identity->file = g_intern_string(name);
        return true;
    }
    if (is(key, "site") && parse_name(value, &name)) {
        region->site.name = g_intern_string(name);
        return *name != '\0';
    }
    return (is(key, "size") && parse_size(value, &identity->size)) ||
           (is(key, "weight") && parse_real(value, &region->weight) && region->weight <= 1) ||
           (is(key, "address") && parse_count(value, &region->address) &&
            region->address % BASE_PAGE_SIZE == 0) ||
           (is(key, "alignment") && parse_size(value, &region->alignment) &&
            region->alignment >= BASE_PAGE_SIZE && region->alignment <= MAX_LENGTH &&
            !(region->alignment & (region->alignment - 1))) ||
           (is(key, "site-order") && parse_ordinal(value, &region->site.order)) ||
           (is(key, "order") && parse_ordinal(value, &identity->order)) ||
           (is(key, "thread") && parse_ordinal(value, &identity->thread));
}

/* For the kinds that are told apart by size and order. */
static int check_identity(struct parser *parser, const char *id,
                          const struct schedule_region *region)
{
    const struct region_identity *identity = &region->identity;

    if (identity->kind != REGION_ANON && identity->kind != REGION_FILE)
        return 0;
    if (!identity->size || identity->size % BASE_PAGE_SIZE)
        return diag_set(parser->diag, -EINVAL, "give the size of its mapping, a multiple of 4K",
                        "region '%s' has no valid size", id);
    if (region->site.name &&
        !g_hash_table_add(parser->identities,
                          g_strdup_printf("site %s %u %" PRIu64 " %u %s", region->process,
                                          identity->thread, identity->size, region->site.order,
                                          region->site.name)))
        return diag_set(parser->diag, -EINVAL, "number them: site-order=0, site-order=1",
                        "region '%s' describes the same allocation as an earlier one", id);
    if (!g_hash_table_add(parser->identities,
                          g_strdup_printf("%s %u %" PRIu64 " %u %s", region->process,
                                          identity->thread, identity->size, identity->order,
                                          identity->file)))
        return diag_set(parser->diag, -EINVAL, "number mappings of one size: order=0, order=1",
                        "region '%s' describes the same mapping as an earlier one", id);
    return 0;
}

static int parse_region(struct parser *parser)
{
    struct schedule_region region = {
        .identity.file = g_intern_static_string(""),
        .process = g_intern_static_string("0"),
    };
    const char *id = parser->nr_words > 1 ? parser->words[1] : "";

    for (size_t i = 2; i < parser->nr_words; i++) {
        const char *value = split_field(parser->words[i]);

        if (!parse_region_field(parser->words[i], value, &region))
            return diag_set(parser->diag, -EINVAL, FORMAT_HINT, "a region cannot have %s=%s",
                            parser->words[i], value);
    }
    if ((region.identity.kind == REGION_FILE) != (*region.identity.file != '\0'))
        return diag_set(parser->diag, -EINVAL, FORMAT_HINT, "kind=file and file= go together");
    if (region.site.name && region.identity.kind != REGION_ANON)
        return diag_set(parser->diag, -EINVAL, FORMAT_HINT, "only kind=anon can have site=");
    if (region.alignment && !region.address)
        return diag_set(parser->diag, -EINVAL, FORMAT_HINT, "alignment= needs address=");
    g_array_append_val(parser->schedule->regions, region);
    if (!g_hash_table_insert(parser->region_ids, g_strdup(id),
                             GUINT_TO_POINTER(parser->schedule->regions->len)))
        return diag_set(parser->diag, -EINVAL, "give each region its own id",
                        "region '%s' is declared twice", id);
    return check_identity(parser, id, &region);
}

/* False if the clock would run backwards. */
static bool advance(uint64_t *latest, uint64_t stamp)
{
    if (stamp < *latest)
        return false;
    *latest = stamp == NOT_STAMPED ? *latest : stamp;
    return true;
}

/* Reads the words from `first` on, for a step or an anchor. */
static int parse_stamps(struct parser *parser, size_t first, bool of_step, struct clocks *stamps)
{
    struct clocks *latest = of_step ? &parser->last_step : &parser->last_anchor;

    *stamps = (struct clocks){ NOT_STAMPED, NOT_STAMPED, NOT_STAMPED };
    for (size_t i = first; i < parser->nr_words; i++) {
        const char *key = parser->words[i];
        const char *value = split_field(parser->words[i]);

        if (!(of_step && is(key, "wall") && parse_time(value, &stamps->wall_ns)) &&
            !(is(key, "cpu") && parse_time(value, &stamps->cpu_ns)) &&
            !(is(key, "instructions") && parse_count(value, &stamps->instructions)))
            return diag_set(parser->diag, -EINVAL,
                            of_step ? "write, for example: step wall=1.5s cpu=900ms"
                                    : "write, for example: touched table 4M cpu=900ms",
                            "%s cannot have %s=%s", of_step ? "a step" : "an anchor", key, value);
    }
    if (advance(&latest->wall_ns, stamps->wall_ns) && advance(&latest->cpu_ns, stamps->cpu_ns) &&
        advance(&latest->instructions, stamps->instructions))
        return 0;
    return diag_set(parser->diag, -EINVAL, "put them in time order",
                    "the %s is earlier than one before it", of_step ? "step" : "anchor");
}

static int parse_step(struct parser *parser)
{
    struct clocks stamps;
    const int err = parse_stamps(parser, 1, true, &stamps);
    const struct schedule_step step = { stamps.wall_ns, stamps.cpu_ns, stamps.instructions,
                                        parser->schedule->ranges->len };

    if (err)
        return err;
    if (step.wall_ns == NOT_STAMPED)
        return diag_set(parser->diag, -EINVAL, "add wall=TIME", "the step has no wall time");
    if (!parser->schedule->page_size || parser->schedule->capacity == NOT_STAMPED)
        return diag_set(parser->diag, -EINVAL, FORMAT_HINT,
                        "'page-size' and 'capacity' must come before the first step");
    g_array_append_val(parser->schedule->steps, step);
    return 0;
}

/* Reads the region that follows the keyword, and the offset after it unless that is NULL. */
static int parse_place(struct parser *parser, uint32_t *region, int64_t *offset)
{
    char *const *words = parser->words;
    const uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(parser->region_ids, words[1]));
    uint64_t distance;

    if (!known)
        return diag_set(parser->diag, -EINVAL, "declare it above, on a 'region' line",
                        "region '%s' is not declared", words[1]);
    *region = known - 1;
    if (!offset)
        return 0;

    const bool negative = words[2][0] == '-';

    if (!parse_size(words[2] + negative, &distance) || distance > MAX_OFFSET ||
        distance % BASE_PAGE_SIZE)
        return bad_value(parser, "offset", words[2], "give a multiple of 4K");
    *offset = negative ? -(int64_t)distance : (int64_t)distance;
    return 0;
}

static int parse_anchor(struct parser *parser, bool is_touch)
{
    struct schedule_anchor anchor = { .is_touch = is_touch };
    const size_t first_stamp = is_touch ? 3 : 2;
    struct clocks stamps;

    if (parser->nr_words <= first_stamp)
        return diag_set(parser->diag, -EINVAL, FORMAT_HINT, "expected '%s cpu=TIME'",
                        is_touch ? "touched REGION OFFSET" : "mapped REGION");

    int err = parse_place(parser, &anchor.region, is_touch ? &anchor.offset : NULL);

    if (!err)
        err = parse_stamps(parser, first_stamp, false, &stamps);
    if (err)
        return err;
    anchor.cpu_ns = stamps.cpu_ns;
    anchor.instructions = stamps.instructions;
    g_array_append_val(parser->schedule->anchors, anchor);
    return 0;
}

static int parse_range(struct parser *parser, enum verb verb)
{
    struct schedule_range range = { .verb = verb };
    char *const *words = parser->words;

    if (!parser->schedule->steps->len || parser->nr_words != 4)
        return diag_set(parser->diag, -EINVAL, FORMAT_HINT,
                        "expected '%s REGION OFFSET LENGTH', after a step", verb_names[verb]);

    const int err = parse_place(parser, &range.region, &range.offset);

    if (err)
        return err;
    if (!parse_size(words[3], &range.length) || !range.length ||
        range.length % parser->schedule->page_size || range.length > MAX_LENGTH)
        return bad_value(parser, "length", words[3], "give a multiple of the page size, up to 4T");
    if ((verb == VERB_START || verb == VERB_FAST) && range.length > parser->schedule->capacity)
        return diag_set(parser->diag, -EINVAL, "shorten it, or raise 'capacity'",
                        "the range of %s is larger than the capacity",
                        format_size(range.length).text);
    g_array_append_val(parser->schedule->ranges, range);
    return 0;
}

static int parse_signature(struct parser *parser)
{
    uint64_t version;

    if (parser->nr_words != 2 || !parse_count(parser->words[1], &version) || version == 0)
        return diag_set(parser->diag, -EINVAL, FORMAT_HINT, "expected 'pact-schedule %d'",
                        SCHEDULE_VERSION);
    if (version > SCHEDULE_VERSION)
        return diag_set(parser->diag, -ENOTSUP, "use a newer pact",
                        "the schedule has format version %s, and this pact reads up to %d",
                        parser->words[1], SCHEDULE_VERSION);
    parser->begun = true;
    return 0;
}

static int split_words(struct parser *parser, char *line)
{
    const bool matters = parser->begun || strcasestr(line, "pact-schedule");
    const char *after_return = strchrnul(line, '\r');
    char *rest = NULL;

    if (matters && after_return[strspn(after_return, SEPARATORS)])
        return diag_set(parser->diag, -EINVAL, "save the file with Unix or Windows line ends",
                        "lines end in a carriage return alone");
    for (char *at = line; (at = strstr(at, NO_BREAK_SPACE));)
        at[0] = at[1] = ' ';
    line[strcspn(line, "#")] = '\0';
    parser->nr_words = 0;
    for (char *word = strtok_r(line, SEPARATORS, &rest); word;
         word = strtok_r(NULL, SEPARATORS, &rest)) {
        if (parser->nr_words == MAX_WORDS)
            return parser->begun ? diag_set(parser->diag, -EINVAL, FORMAT_HINT, "too many words")
                                 : 0;
        parser->words[parser->nr_words++] = word;
    }
    return 0;
}

static int parse_line(struct parser *parser, char *line)
{
    const int err = split_words(parser, line);

    if (err || !parser->nr_words)
        return err;

    const char *keyword = parser->words[0];
    const int verb = index_of(keyword, verb_names, NR_VERBS);

    if (!parser->begun) /* a title, or a byte order mark, may come first */
        return strcasestr(keyword, "pact-schedule") ? parse_signature(parser) : 0;
    if (parser->ended)
        return diag_set(parser->diag, -EINVAL, "move it above 'end'", "'%s' follows 'end'",
                        keyword);
    if (verb >= 0)
        return parse_range(parser, (enum verb)verb);
    if (is(keyword, "step"))
        return parse_step(parser);
    if (is(keyword, "region"))
        return parse_region(parser);
    if (is(keyword, "mapped") || is(keyword, "touched"))
        return parse_anchor(parser, is(keyword, "touched"));
    parser->ended = is(keyword, "end");
    return parser->ended ? 0 : parse_setting(parser);
}

static int parse_file(struct parser *parser, FILE *file)
{
    char line[MAX_LINE_BYTES + 1];
    size_t nr_title_lines = 0;

    for (size_t number = 1; fgets(line, sizeof(line), file); number++) {
        const bool whole = strchr(line, '\n') || feof(file);
        const int err = whole ? parse_line(parser, line) : 0;

        if (err)
            return diag_locate(parser->diag, err, "line %zu", number);
        if (!parser->begun && (!whole || (parser->nr_words && ++nr_title_lines > MAX_TITLE_LINES)))
            break;
        if (!whole)
            return diag_set(parser->diag, -EINVAL, FORMAT_HINT,
                            "line %zu: not text, or longer than %d bytes", number, MAX_LINE_BYTES);
    }
    if (ferror(file))
        return diag_errno(parser->diag, MAKE_HINT, "cannot read it");
    if (!parser->begun)
        return diag_set(parser->diag, -EINVAL, MAKE_HINT,
                        "not a schedule, which is UTF-8 text that begins with 'pact-schedule'");
    if (!parser->ended)
        return diag_set(parser->diag, -EINVAL, "copy it again, or add the line if it is whole",
                        "the schedule is cut short: it has no 'end' line");
    if (!parser->schedule->page_size || parser->schedule->capacity == NOT_STAMPED)
        return diag_set(parser->diag, -EINVAL, FORMAT_HINT, "'page-size' or 'capacity' is missing");
    return 0;
}

int schedule_load(struct schedule *schedule, const char *path, struct diag *diag)
{
    g_autoptr(GHashTable) region_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) identities = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) settings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct parser parser = {
        .schedule = schedule,
        .diag = diag,
        .region_ids = region_ids,
        .identities = identities,
        .settings = settings,
    };
    FILE *file = fopen(path, "re");

    if (!file)
        return diag_errno(diag, MAKE_HINT, "cannot open %s", path);
    schedule->capacity = NOT_STAMPED;

    const int err = parse_file(&parser, file);

    fclose(file);
    return err ? diag_locate(diag, err, "%s", path) : 0;
}
