/* tests/fuzz/analysis.c - all of pact-analyze on an unsealed trace, whose values only it reads. */
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/seal.h"

int analyze_main(int argc, char **argv);

#define main analyze_main
#include "analyze/main.c" /* NOLINT(bugprone-suspicious-include) */

static const char *const command_lines[] = {
    "--depth --policy lru",
    "--depth --json --policy topk --page-size 2M",
    "--csv --policy tpp,static --start 1ms --end 1s",
    "--policy memtis --schedule /dev/null",
    "--dump samples",
    "--dump mappings",
    "--dump objects",
    "--dump snapshots",
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GByteArray) sealed = seal(data, size);
    g_autofree char *line =
        g_strjoin(" ", "pact-analyze --threads 1", file_with(sealed->data, sealed->len),
                  command_lines[size % G_N_ELEMENTS(command_lines)], NULL);
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    const guint count = g_strv_length(words);
    g_autofree char **argv = g_memdup2(words, (count + 1) * sizeof(*words));
    const int status = analyze_main((int)count, argv);

    g_assert(status >= 0 && status <= 2);
    return 0;
}
