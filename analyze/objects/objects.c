#include "analyze/objects/objects.h"

#include "analyze/objects/holdings.h"
#include "analyze/objects/names.h"
#include "analyze/objects/tenants.h"
#include "common/base/units.h"

#define WITHOUT_LINE "(no source line)"
#define WITHOUT_FILE "(code in no file)"

enum {
    FUNCTIONS,
    LINES,
    VARIABLES,
    SITES,
    NR_LISTS
};

const char *const object_lists[] = { "functions", "lines", "variables", "sites", NULL };

/* What the samples of one instruction count for. */
struct instruction {
    struct position position;
    struct object *function, *line;
};

struct walk {
    const struct weighing *weighing;
    uint32_t page_shift;
    uint64_t start; /* of the range, until the walk gets there; then 0 */
    struct names *names;
    struct spaces spaces;
    GHashTable *holdings;
    GHashTable *instructions; /* by position */
    GHashTable *rankings[NR_LISTS];
    struct tenants tenants;
};

static guint hash_position(const void *key)
{
    return (guint)((const struct position *)key)->offset;
}

static gboolean same_position(const void *a, const void *b)
{
    const struct position *x = a, *y = b;

    return x->file == y->file && x->inode == y->inode && x->offset == y->offset;
}

static int collect_names(void *names, const struct observation *observation)
{
    if (observation->kind == OBSERVED_NAMES)
        names_add(names, observation->values);
    return 0;
}

static const char *code_name(const struct name *function, const struct position *position)
{
    g_autofree char *where = position_describe(position->file, position->offset);

    return function ? function->symbol : g_intern_string(where);
}

/* Without a source line, the binary stands in for the file. */
static struct object_key key_at(const char *name, const struct name *source,
                                const struct position *position, const void *which)
{
    if (source && source->file)
        return (struct object_key){ name, source->file, source->line, which };
    return (struct object_key){ name, position->file, 0, which };
}

/* A position without a file stands for all generated code, and the kernel's. */
static const struct instruction *instruction_at(struct walk *walk, const struct position *position)
{
    struct instruction *instruction = g_hash_table_lookup(walk->instructions, position);

    if (instruction)
        return instruction;

    const struct name *function = names_find(walk->names, NAMES_OF_FUNCTIONS, position);
    const struct name *line = names_find(walk->names, NAMES_OF_LINES, position);
    const char *name =
        position->file ? code_name(function, position) : g_intern_static_string(WITHOUT_FILE);
    const char *line_name = line || !position->file ? name : g_intern_static_string(WITHOUT_LINE);

    instruction = g_new(struct instruction, 1);
    *instruction = (struct instruction){
        *position,
        ranking_get(walk->rankings[FUNCTIONS], key_at(name, function, position, function)),
        ranking_get(walk->rankings[LINES], key_at(line_name, line, position, NULL)),
    };
    g_hash_table_add(walk->instructions, instruction);
    return instruction;
}

static struct object *variable_at(struct walk *walk, const struct space *space, uint64_t address)
{
    struct position position;
    const struct name *name = position_of_data(&space->regions, address, &position)
                                  ? names_find(walk->names, NAMES_OF_VARIABLES, &position)
                                  : NULL;

    if (!name)
        return NULL;

    struct object *variable =
        ranking_get(walk->rankings[VARIABLES], key_at(name->symbol, name, &position, name));

    variable->bytes = name->size;
    return variable;
}

/* Finds the innermost call that is not a library's, or else the outermost that is known. */
static bool find_call(const struct walk *walk, const struct space *space,
                      const struct allocation *allocation, struct position *position)
{
    if (!position_of_code(&space->regions, allocation->caller, position))
        return false;
    for (size_t i = 0; i < MOST_OUTER_CALLERS && allocation->outer_callers[i]; i++)
        if (!names_find(walk->names, NAMES_OF_LIBRARY_CALLS, position) ||
            !position_of_code(&space->regions, allocation->outer_callers[i], position))
            break;
    return true;
}

/* Calls on one line of one function are one site. Without a line, the offset tells them apart. */
static struct object *site_of(struct walk *walk, const struct space *space,
                              const struct allocation *allocation)
{
    struct position position;

    if (!find_call(walk, space, allocation, &position))
        return NULL;

    const struct position call = { position.file, position.inode, position.offset - 1 };
    const struct name *function = names_find(walk->names, NAMES_OF_FUNCTIONS, &call);
    const struct name *line = names_find(walk->names, NAMES_OF_CALLS, &position);
    g_autofree char *in_function =
        function && !line ? g_strdup_printf("%s+0x%" G_GINT64_MODIFIER "x", function->symbol,
                                            position.offset - function->offset)
                          : NULL;
    const char *name = in_function ? g_intern_string(in_function) : code_name(function, &position);

    return ranking_get(walk->rankings[SITES], key_at(name, line, &position, NULL));
}

static void credit(struct object *object, double weight)
{
    if (object)
        tally_add(&object->tally, weight);
}

static void credit_code(struct walk *walk, const struct space *space, uint64_t ip, uint64_t address,
                        double weight)
{
    struct position position = { 0 };

    position_of_code(&space->regions, ip, &position);

    const struct instruction *instruction = instruction_at(walk, &position);

    credit(instruction->function, weight);
    credit(instruction->line, weight);
    distinct_add(&instruction->function->pages, space->id, address >> walk->page_shift);
    distinct_add(&instruction->line->pages, space->id, address >> walk->page_shift);
}

static void credit_data(struct walk *walk, const struct space *space, uint64_t address,
                        double weight)
{
    struct object *variable = variable_at(walk, space, address);
    struct object *site = holdings_find(walk->holdings, space->pid, address);

    credit(variable, weight);
    credit(site, weight);
    tenants_take(&walk->tenants, space->pid, address, site, variable, weight);
}

static void pass_start(struct walk *walk)
{
    if (walk->start)
        ranking_forget_peaks(walk->rankings[SITES]);
    walk->start = 0;
}

static int take_samples(void *context, const struct samples *samples, size_t from, size_t to)
{
    struct walk *walk = context;

    for (size_t i = from; i < to; i++) {
        const uint64_t address = samples->column[COLUMN_ADDRESS][i];
        const struct space *space =
            spaces_find(&walk->spaces, (uint32_t)samples->column[COLUMN_PID][i]);

        if (!space || !address_is_usable(address) ||
            !(weighing_flags(walk->weighing, samples, i) & ACCESS_SCORED))
            continue;

        const double weight = weighing_weight(walk->weighing, samples, i);

        pass_start(walk);
        credit_code(walk, space, samples->column[COLUMN_IP][i], address, weight);
        credit_data(walk, space, address, weight);
    }
    return 0;
}

static int take_observation(void *context, const struct observation *seen)
{
    struct walk *walk = context;

    if (seen->time >= walk->start)
        pass_start(walk);
    spaces_observe(&walk->spaces, seen);

    const struct space *space = spaces_find(&walk->spaces, seen->pid);

    if (!space || seen->kind == OBSERVED_EXEC)
        holdings_end(walk->holdings, seen->pid);
    else if (seen->kind == OBSERVED_FORK && seen->parent != seen->pid)
        holdings_fork(walk->holdings, seen->parent, seen->pid);
    else if (seen->kind == OBSERVED_FREE)
        holdings_free(walk->holdings, seen->pid, &seen->allocation);
    else if (seen->kind == OBSERVED_ALLOCATE)
        holdings_allocate(walk->holdings, seen->pid, &seen->allocation,
                          site_of(walk, space, &seen->allocation));
    return 0;
}

/* Names come after the samples that asked for them, so they take a walk of their own. */
static int walk_twice(struct walk *walk, struct input *input, struct diag *diag)
{
    const int err = input_walk(input, 0, &(struct event_visitor){ .observation = collect_names },
                               walk->names, diag);

    return err ? err
               : input_walk(input, weighing_columns(walk->weighing) | COLUMN_BIT(COLUMN_IP),
                            &(struct event_visitor){ take_samples, take_observation }, walk, diag);
}

int objects_rank(json_t **objects, const struct survey *survey, struct heat_map *map,
                 struct diag *diag)
{
    const struct census *census = &survey->census;
    struct walk walk = {
        .weighing = &survey->weighing,
        .page_shift = survey->pages.shift,
        .start = survey->starts_late ? survey->origin : 0,
        .names = names_new(),
        .holdings = holdings_new(),
        .instructions = g_hash_table_new_full(hash_position, same_position, g_free, NULL),
        .rankings = { ranking_new(), ranking_new(), ranking_new(), ranking_new() },
    };

    spaces_init(&walk.spaces, false);
    tenants_init(&walk.tenants, map);

    const int err =
        census->names || census->allocations ? walk_twice(&walk, survey->input, diag) : 0;

    if (census->lost_allocations)
        diag_warn(diag, "%s allocations and frees were lost, so the sites' figures may be off",
                  format_count(census->lost_allocations).text);
    g_hash_table_unref(walk.holdings);
    tenants_finish(&walk.tenants, map);
    ranking_size_by_pages(walk.rankings[FUNCTIONS], survey_page_size(survey));
    ranking_size_by_pages(walk.rankings[LINES], survey_page_size(survey));
    *objects = json_object();
    for (size_t i = 0; i < NR_LISTS; i++) {
        json_object_set_new(*objects, object_lists[i],
                            ranking_json(walk.rankings[i], survey->weighing.scored.weight));
        g_hash_table_unref(walk.rankings[i]);
    }
    g_hash_table_unref(walk.instructions);
    spaces_release(&walk.spaces);
    names_free(walk.names);
    return err;
}
