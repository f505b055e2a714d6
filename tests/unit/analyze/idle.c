/* Which idle scan answers a question, and whether the answer is exact. */
#include "analyze/idle/idle.h"

#include "common/base/units.h"
#include "tests/unit/common/trace_file.h"

/* Windows in seconds, and the idle bytes of one mapping of 1000. */
static void add_scan(struct draft *draft, uint64_t second, const char *windows, const char *idle,
                     bool flushed, int estimated)
{
    json_auto_t *seconds = json_loads(windows, 0, NULL);
    json_t *windows_ns = json_array(), *window;
    size_t i;

    json_array_foreach (seconds, i, window)
        json_array_append_new(windows_ns, json_integer(json_integer_value(window) * 1000000000));

    json_auto_t *values = json_pack("{sssbsos[[iiiiio]]}", "method", "page-idle", "tlb_flushed",
                                    flushed, "windows_ns", windows_ns, "mappings", 7, 4096, 4096,
                                    1000, estimated, json_loads(idle, 0, NULL));

    trace_write_observation(draft->writer,
                            &(struct observation){ .kind = OBSERVED_IDLE,
                                                   .time = START_TSC + second * NS_PER_S,
                                                   .values = values });
}

/* `expected` is the bound, the bytes, the window and the time of the scan. */
static void assert_answer(uint64_t seconds, bool flushed, int estimated, const char *expected)
{
    struct draft draft;
    struct input input;
    json_auto_t *idle = NULL;

    draft_start(&draft, TRACE_HEADER);
    add_scan(&draft, 10, "[2,4,10]", "[900,700,300]", flushed, estimated);
    add_scan(&draft, 12, "[2,6]", "[800]", flushed, estimated);
    assert_int_equal(trace_writer_flush(draft.writer), 0);

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", draft.output.fd);

    assert_int_equal(input_open(&input, path, &draft.diag), 0);
    assert_int_equal(idle_measure(&idle, &input, seconds * NS_PER_S, &draft.diag), 0);
    input_close(&input);
    g_byte_array_unref(draft_finish(&draft));
    diag_clear(&draft.diag);

    g_autofree char *found =
        g_strdup_printf("%s %g %g %g", json_string_value(json_object_get(idle, "bound")),
                        json_number_value(json_object_get(idle, "idle_bytes")),
                        json_number_value(json_object_get(idle, "window_s")),
                        json_number_value(json_object_get(idle, "at_s")));

    assert_string_equal(found, expected);
}

TEST(the_last_window_that_fits_is_exact)
{
    assert_answer(2, true, 0, "exact 800 2 12");
    assert_answer(4, true, 0, "exact 700 4 10");
    assert_answer(6, true, 0, "exact 0 6 12");
    assert_answer(0, true, 0, "exact 300 10 10");
}

TEST(another_window_gives_a_bound)
{
    assert_answer(3, true, 0, "lower 700 4 10");
    assert_answer(60, true, 0, "upper 300 10 10");
}

TEST(stale_tlbs_and_shared_pages_are_never_exact)
{
    assert_answer(4, false, 0, "upper 700 4 10");
    assert_answer(3, false, 0, "estimate 700 4 10");
    assert_answer(4, true, 100, "estimate 700 4 10");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_window_that_fits_is_exact),
        cmocka_unit_test(another_window_gives_a_bound),
        cmocka_unit_test(stale_tlbs_and_shared_pages_are_never_exact),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
