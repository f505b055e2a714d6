#include "analyze/cluster/sbatch.h"

#include <errno.h>
#include <stdbool.h>

/* The id is the number that the output begins with, or 0. */
static int run(const char *const *command, char *const *arguments, uint64_t *id, struct diag *diag)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) environment = g_get_environ();
    g_autofree char *printed = NULL, *complaint = NULL;
    g_autoptr(GError) error = NULL;
    int status;

    g_strv_builder_addv(builder, (const char **)command);
    g_strv_builder_addv(builder, (const char **)arguments);

    g_auto(GStrv) argv = g_strv_builder_end(builder);

    /* The user's filters for squeue could hide a job. */
    for (guint i = g_strv_length(environment); i-- > 0;) {
        g_autofree char *name = g_strndup(environment[i], strcspn(environment[i], "="));

        if (g_str_has_prefix(name, "SQUEUE_"))
            environment = g_environ_unsetenv(environment, name);
    }
    if (!g_spawn_sync(NULL, argv, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &printed,
                      &complaint, &status, &error))
        return diag_set(diag, -ENOENT,
                        "run this where Slurm's commands are on PATH, or use --shard and --merge",
                        "cannot run %s: %s", argv[0], error->message);
    if (status != 0)
        return diag_set(diag, -EIO,
                        "SBATCH_PARTITION, SBATCH_ACCOUNT and SBATCH_TIMELIMIT set what a site "
                        "asks for; then repeat the command",
                        "%s failed: %s", argv[0], g_strdelimit(g_strstrip(complaint), "\n", ' '));
    *id = g_ascii_strtoull(printed, NULL, 10);
    return 0;
}

int sbatch_submit(char *const *arguments, uint64_t *id, struct diag *diag)
{
    const int err = run((const char *[]){ "sbatch", "--parsable", NULL }, arguments, id, diag);

    if (!err && !*id)
        return diag_set(diag, -EIO, "check that sbatch --parsable prints one",
                        "sbatch gave no job id");
    return err;
}

int sbatch_find(const char *name, uint64_t *id, struct diag *diag)
{
    return run((const char *[]){ "squeue", "--all", "--noheader", "--format=%F",
                                 "--states=PENDING,CONFIGURING,RUNNING,SUSPENDED", "--name", NULL },
               (char *[]){ (char *)name, NULL }, id, diag);
}
