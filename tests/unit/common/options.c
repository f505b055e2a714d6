#include "common/base/options.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/unit.h"

struct values {
    bool quiet;
    const char *output;
    char *policies;
    uint64_t count, size, time;
};

#define FIELD(name) offsetof(struct values, name)

static const struct option_spec specs[] = {
    { "quiet", NULL, OPTION_FLAG, FIELD(quiet), "say less", .letter = 'q' },
    { "output", "FILE", OPTION_TEXT, FIELD(output), "where to write", .letter = 'o' },
    { "policy", "NAME", OPTION_LIST, FIELD(policies), "which", .letter = 0 },
    { "period", "N", OPTION_COUNT, FIELD(count), "how often", .min = 1, .max = 1000 },
    { "size", "SIZE", OPTION_SIZE, FIELD(size), "how much", .min = 1024, .max = 1 << 20 },
    { "time", "T", OPTION_TIME, FIELD(time), "how long", .max = INT64_MAX },
    { 0 },
};

struct parsed {
    int result;
    struct values values;
    char before[64], after[64]; /* joined by spaces */
    struct diag diag;
};

#define PARSE(options_first, ...) parse(options_first, (char *[]){ "tool", __VA_ARGS__, NULL })

static struct parsed parse(bool options_first, char **argv)
{
    const struct program_spec program = {
        "tool", "FILE", "Does it.", "  tool a\n", specs, .options_first = options_first,
    };
    struct parsed parsed = { .values.count = 7 };
    struct operands operands;

    parsed.result = options_parse(&program, argv, &parsed.values, &operands, &parsed.diag);

    g_autofree char *before = g_strjoinv(" ", operands.before);
    g_autofree char *after = operands.after ? g_strjoinv(" ", operands.after) : g_strdup("(none)");

    g_strlcpy(parsed.before, before, sizeof(parsed.before));
    g_strlcpy(parsed.after, after, sizeof(parsed.after));
    g_free(operands.before);
    return parsed;
}

TEST(each_type_is_stored_and_defaults_stay)
{
    const struct parsed parsed =
        PARSE(false, "-qo", "out", "--policy=a", "--policy", "b,c", "--size", "1M", "--time=2ms");

    assert_int_equal(parsed.result, 0);
    assert_true(parsed.values.quiet);
    assert_string_equal(parsed.values.output, "out");
    assert_string_equal(parsed.values.policies, "a,b,c");
    assert_int_equal(parsed.values.count, 7);
    assert_int_equal(parsed.values.size, 1048576);
    assert_int_equal(parsed.values.time, 2000000);
    g_free(parsed.values.policies);
}

static void assert_operands(struct parsed parsed, const char *before, const char *after)
{
    assert_int_equal(parsed.result, 0);
    assert_string_equal(parsed.before, before);
    assert_string_equal(parsed.after, after);
}

TEST(operands_are_split_at_the_double_dash)
{
    assert_operands(PARSE(false, "a", "-q", "-", "--", "ls", "-l", "--"), "a -", "ls -l --");
    assert_operands(PARSE(false, "a", "-o", "--"), "a", "(none)");
    assert_operands(PARSE(false, "a", "--"), "a", "");
    assert_operands(PARSE(true, "-q", "ls", "--help"), "", "ls --help");
    assert_operands(PARSE(true, "-q"), "", "(none)");
}

static void assert_refused(struct parsed parsed, const char *cause, const char *remedy)
{
    assert_int_equal(parsed.result, -EINVAL);
    assert_string_equal(parsed.diag.cause, cause);
    assert_contains(parsed.diag.remedy, remedy);
}

TEST(mistakes_are_named_with_a_remedy)
{
    assert_refused(PARSE(false, "a", "--nope"), "unknown option --nope", "tool --help");
    assert_refused(PARSE(false, "-qx", "a"), "unknown option -qx", "tool --help");
    assert_refused(PARSE(false, "--quiet=1"), "--quiet takes no value", "tool --help");
    assert_refused(PARSE(false, "--size"), "--size needs a value", "tool --help");
    assert_refused(PARSE(false, "--size=big"), "--size: 'big' is not a size", "64K");
    assert_refused(PARSE(false, "--time=5"), "--time: '5' is not a time", "20ms");
    assert_refused(PARSE(false, "--size=1023"), "--size: 1023 is out of range", "1 KiB to 1 MiB");
    assert_refused(PARSE(false, "--period=1001"), "--period: 1001 is out of range", "1 to 1,000");
}

TEST(near_misses_and_abbreviations_get_a_suggestion)
{
    assert_refused(PARSE(false, "--szie=1M"), "unknown option --szie", "mean --size? ");
    assert_refused(PARSE(false, "--quie"), "unknown option --quie", "mean --quiet? ");
    assert_refused(PARSE(false, "--p", "1"), "unknown option --p", "mean --policy or --period? ");
    assert_refused(PARSE(false, "--version=1"), "--version takes no value", "tool --help");
    assert_string_equal(PARSE(false, "--nope").diag.remedy, "see tool --help");
    assert_string_equal(PARSE(false, "-o", "--szie").values.output, "--szie");
}

TEST(help_and_version_go_to_stdout)
{
    const int saved = dup(STDOUT_FILENO), capture = memfd_create("stdout", 0);
    char text[2048] = "";

    fflush(stdout);
    dup2(capture, STDOUT_FILENO);

    const int results[] = { PARSE(false, "-h").result, PARSE(false, "--version").result };

    fflush(stdout);
    dup2(saved, STDOUT_FILENO);
    assert_true(pread(capture, text, sizeof(text) - 1, 0) > 0);
    close(capture);
    close(saved);
    assert_int_equal(results[0], OPTIONS_ANSWERED);
    assert_int_equal(results[1], OPTIONS_ANSWERED);
    assert_contains(text, "usage: tool FILE\n");
    assert_contains(text, "-o, --output FILE");
    assert_contains(text, "where to write\n");
    assert_contains(text, "\ntool " PACT_VERSION "\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_type_is_stored_and_defaults_stay),
        cmocka_unit_test(operands_are_split_at_the_double_dash),
        cmocka_unit_test(mistakes_are_named_with_a_remedy),
        cmocka_unit_test(near_misses_and_abbreviations_get_a_suggestion),
        cmocka_unit_test(help_and_version_go_to_stdout),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
