#include "analyze/cost/commands.h"

#include <errno.h>
#include <inttypes.h>

#include "analyze/cost/calibration.h"
#include "analyze/cost/machine_file.h"
#include "common/base/cell.h"
#include "common/base/units.h"

#define MAX_RUNS_TIMES_FAMILIES 2000000

#define COLUMNS_HINT                                                                               \
    "give at least local_llc_misses, with local_cycles or local_seconds; docs/slowdown.md lists "  \
    "the columns"

static int check_options(const struct cost_options *options, bool wants_analysis, struct diag *diag)
{
    if (options->calibrate && options->predict)
        return diag_set(diag, -EINVAL, "calibrate first, then predict with --machine",
                        "--calibrate and --predict conflict");
    if (cost_is_command(options) && wants_analysis)
        return diag_set(diag, -EINVAL, "analyze a trace in a call of its own, with --machine",
                        "--%s takes one table of runs, and no options of an analysis",
                        options->calibrate ? "calibrate" : "predict");
    if (options->calibrate && !options->output)
        return diag_set(diag, -EINVAL, "add -o MACHINE.json", "--calibrate needs a file to write");
    if (options->output && !options->calibrate)
        return diag_set(diag, -EINVAL, "other results go to stdout: redirect it",
                        "-o is for --calibrate, --shard and --merge");
    return 0;
}

int cost_options_resolve(const struct cost_options *options, bool wants_analysis,
                         struct machine_model *machine, struct diag *diag)
{
    const int err = check_options(options, wants_analysis, diag);

    if (err)
        return err;
    if (options->machine)
        return machine_load(options->machine, machine, diag);
    *machine = machine_default();
    if (cost_is_command(options)) {
        machine->fast_latency_ns = machine->counters.range.fast_latency_ns;
        machine->slow_latency_ns = machine->counters.range.slow_latency_ns;
    }
    return 0;
}

static void print_validation(const char *name, const char *description,
                             const struct validation *validation, FILE *out)
{
    fprintf(out, "  %-10s  %-42s", name, description);
    if (validation->nr_runs)
        fprintf(out, "  %4" PRIu32 "  %8" PRIu32 "  %10.2f  %8.1f%%\n", validation->nr_runs,
                validation->nr_families, 100 * validation->mean_error,
                100 * validation->within_10_points);
    else
        fputs("  too few runs have its counters\n", out);
}

static void print_calibration(const struct calibration *calibration, FILE *out)
{
    const struct counter_model *model = &calibration->model;

    fputs("Error in points of slowdown, leaving each family of workloads out in turn\n", out);
    fprintf(out, "  %-10s  %-42s  runs  families  mean error  within 10\n", "model", "from");
    for (size_t i = 0; i < NR_TERM_SETS; i++)
        print_validation(term_sets[i].name, term_sets[i].description, &model->fits[i].validation,
                         out);
    fputs("Published formulas\n", out);
    print_validation("PACT", "k x misses / MLP / cycles, k fitted",
                     &model->fits[TERMS_MISSES_MLP].validation, out);
    print_validation("Soar", "stalls / cycles / (a + b / AOL), fitted", &calibration->soar_fitted,
                     out);
    print_validation("Soar", "the same with a = 0.87, b = 24.67", &calibration->soar_published,
                     out);
    fprintf(out, "Stored as measured at %g ns against %g ns.\n", model->range.slow_latency_ns,
            model->range.fast_latency_ns);
}

/* Returns the fit that predictions prefer, or NULL. */
static const struct term_fit *first_fit(const struct counter_model *model)
{
    for (size_t i = 0; i < NR_TERM_SETS; i++)
        if (model->fits[i].is_fitted)
            return &model->fits[i];
    return NULL;
}

/* The validation fits all the runs again for each family. */
static int check_size(const GArray *runs, const char *path, struct diag *diag)
{
    g_autoptr(GHashTable) families = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < runs->len; i++)
        g_hash_table_add(families, g_array_index(runs, struct measured_run, i).family);
    if ((uint64_t)runs->len * g_hash_table_size(families) <= MAX_RUNS_TIMES_FAMILIES)
        return 0;
    return diag_set(diag, -E2BIG, "name related runs alike up to a _ or -, or give fewer",
                    "%s: its %u runs times its %u families are more than %s", path, runs->len,
                    g_hash_table_size(families), format_count(MAX_RUNS_TIMES_FAMILIES).text);
}

static int calibrate(const GArray *runs, const struct cost_options *options,
                     struct machine_model machine, FILE *out, struct diag *diag)
{
    if (machine.slow_latency_ns <= machine.fast_latency_ns)
        return diag_set(diag, -EINVAL, "give --machine the latencies that the runs had",
                        "cannot calibrate for tiers of equal latency");
    if (check_size(runs, options->calibrate, diag))
        return -E2BIG;

    const struct calibration calibration =
        calibration_fit(runs, machine.fast_latency_ns, machine.slow_latency_ns);
    const struct term_fit *fit = first_fit(&calibration.model);

    if (!fit)
        return diag_set(diag, -EINVAL,
                        "a family is the name before _ or -; for each run " COLUMNS_HINT,
                        "%s: fewer than %d families of workloads have the counters of any model",
                        options->calibrate, MIN_FAMILIES);
    if (fit->validation.nr_runs < runs->len)
        diag_warn(diag, "only %" PRIu32 " of %u runs have all the counters of the first model",
                  fit->validation.nr_runs, runs->len);
    if (fit->validation.nr_runs < MIN_RUNS_FOR_INTERVAL)
        diag_warn(diag, "with fewer than %d runs, intervals cover less than 95%%",
                  MIN_RUNS_FOR_INTERVAL);
    machine.counters = calibration.model;

    const int err = machine_save(&machine, options->output, diag);

    if (!err)
        print_calibration(&calibration, out);
    return err;
}

static void warn_of_limits(const struct measured_run *run, const struct counter_model *model,
                           const struct counter_prediction *prediction, struct diag *diag)
{
    const struct term_set *set = prediction->set;

    if (set != &term_sets[TERMS_STALLS])
        diag_warn(diag, "for lack of counters, some rows rest on %s alone: mean error %.1f points",
                  set->description, 100 * model->fits[set - term_sets].validation.mean_error);
    if (prediction->scale != 1)
        diag_warn(diag, "scaled by %.2f from a calibration at %g ns against %g ns: not validated",
                  prediction->scale, model->range.slow_latency_ns, model->range.fast_latency_ns);
    if (prediction->is_extrapolated)
        diag_warn(diag, "line %zu: %.60s is busier or slower than any run of the calibration",
                  run->line, run->workload);
}

static int predict(const GArray *runs, const char *path, const struct machine_model *machine,
                   FILE *out, struct diag *diag)
{
    g_autofree double *slowdowns = g_new(double, runs->len);

    for (guint i = 0; i < runs->len; i++) {
        const struct measured_run *run = &g_array_index(runs, struct measured_run, i);
        const struct counter_prediction prediction = machine_predict(machine, &run->local);

        if (!prediction.set)
            return diag_set(diag, -EINVAL, COLUMNS_HINT,
                            "%s: line %zu: %.60s has the counters of no calibrated model", path,
                            run->line, run->workload);
        warn_of_limits(run, &machine->counters, &prediction, diag);
        slowdowns[i] = prediction.slowdown.value;
    }
    fputs("workload,predicted_slowdown_pct\n", out);
    for (guint i = 0; i < runs->len; i++) {
        cell_print(g_array_index(runs, struct measured_run, i).workload, out);
        fprintf(out, ",%.2f\n", 100 * slowdowns[i]);
    }
    return 0;
}

int cost_command(const struct cost_options *options, const struct machine_model *machine, FILE *out,
                 struct diag *diag)
{
    const char *path = options->calibrate ? options->calibrate : options->predict;
    g_autoptr(GArray) runs = measured_runs_load(path, options->calibrate != NULL, diag);

    if (!runs)
        return -EINVAL;

    const int err = options->calibrate ? calibrate(runs, options, *machine, out, diag)
                                       : predict(runs, path, machine, out, diag);

    if (err)
        return err;
    if (!options->machine)
        diag_warn(diag, "assumed a slow tier of %g ns against %g ns; --machine gives others",
                  machine->slow_latency_ns, machine->fast_latency_ns);
    if (fflush(out) != 0 || ferror(out))
        return diag_errno(diag, "check where stdout leads", "cannot write the results");
    return 0;
}
