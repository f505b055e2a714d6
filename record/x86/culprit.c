#include "record/x86/culprit.h"

#include "record/x86/retrace.h"

/* Bounds the work at a line that very many jumps lead to. */
enum {
    MAX_WAYS = 16
};

/* The lines that may have run just before the sampled one. */
struct ways {
    const struct code_line *last[MAX_WAYS];
    size_t count;
    bool has_others;
};

static bool is_repeating(const struct instruction *instruction, const struct machine *sampled)
{
    return instruction->effect == EFFECT_REPEATED_STRING &&
           (sampled->gpr[GPR_CX].value & low_bits(instruction->address.bits)) != 0;
}

/* Returns the line with the access that retired when `last` did, or NULL. */
static const struct code_line *access_retired_with(const struct code_line *last)
{
    if (last->instruction.flow == FLOW_BRANCH) {
        /* A comparison and its branch may be fused, and then retire as one. */
        if (last->instruction.condition == CONDITION_OTHER || !code_line_only_follows(last) ||
            !last[-1].instruction.is_comparison)
            return NULL;
        last--;
    }
    /* A finished repetition may have had no elements at all. */
    if (last->instruction.operation == OPERATION_UNKNOWN ||
        last->instruction.effect == EFFECT_REPEATED_STRING)
        return NULL;
    return last;
}

static bool flags_allow(const struct code_line *last, bool jumped, const struct machine *sampled)
{
    return last->instruction.flow != FLOW_BRANCH ||
           alu_test(last->instruction.condition, sampled->flags) !=
               (jumped ? VERDICT_NO : VERDICT_YES);
}

/* No listed jump leads to a switch's cases, but the register jumped through gives them away. */
static bool is_held_in_register(const struct code_line *line, const struct machine *sampled)
{
    for (unsigned gpr = 0; gpr < NR_GPRS; gpr++) {
        if (sampled->gpr[gpr].value == sampled->load_bias + line->instruction.offset)
            return true;
    }
    return false;
}

static void list_ways(const struct code_line *line, const struct machine *sampled,
                      struct ways *ways)
{
    ways->count = 0;
    ways->has_others = line->entry == ENTRY_UNKNOWN || is_held_in_register(line, sampled);
    if (line->entry == ENTRY_PREVIOUS && flags_allow(line - 1, false, sampled))
        ways->last[ways->count++] = line - 1;
    for (const struct code_line *jump = line->first_jump; jump; jump = jump->fellow_jump) {
        if (!flags_allow(jump, true, sampled))
            continue;
        if (ways->count == MAX_WAYS) {
            ways->has_others = true;
            return;
        }
        ways->last[ways->count++] = jump;
    }
}

static bool any_has_access(const struct ways *ways)
{
    for (size_t i = 0; i < ways->count; i++) {
        if (access_retired_with(ways->last[i]))
            return true;
    }
    return false;
}

static void drop_contradicted(struct ways *ways, const struct machine *sampled)
{
    struct machine before;
    size_t kept = 0;

    for (size_t i = 0; i < ways->count; i++) {
        if (retrace_replay(ways->last[i], sampled, &before))
            ways->last[kept++] = ways->last[i];
    }
    ways->count = kept;
}

bool culprit_choose(const struct code_line *line, const struct machine *sampled,
                    struct culprit *culprit)
{
    struct ways ways;

    if (is_repeating(&line->instruction, sampled)) {
        *culprit = (struct culprit){ line, CULPRIT_RUNNING };
        return line->instruction.operation != OPERATION_UNKNOWN;
    }

    list_ways(line, sampled, &ways);
    if (ways.count > 1 && any_has_access(&ways))
        drop_contradicted(&ways, sampled);

    const bool is_clear = !ways.has_others && ways.count == 1;

    for (size_t i = 0; i < ways.count; i++) {
        const struct code_line *access = access_retired_with(ways.last[i]);

        if (access) {
            *culprit = (struct culprit){ access, is_clear ? CULPRIT_FINISHED : CULPRIT_DOUBTFUL };
            return true;
        }
    }
    return false;
}
