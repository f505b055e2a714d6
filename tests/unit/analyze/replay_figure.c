#include "tests/unit/unit.h"

#include "analyze/output/figures/gnuplot.h"
#include "analyze/output/figures/kinds.h"

static const char subject_text[] =
    "{\"reports\": ["
    "{\"replay\": {\"policy\": \"topk\", \"predicted_fast_share\": 0.8, \"measured_fast_share\": "
    "0.75, \"measured_fast_share_ci\": [0.7, 0.79], \"rescaled_fast_share\": 0.9}},"
    "{\"replay\": null},"
    "{\"replay\": {\"policy\": \"lru\", \"predicted_fast_share\": 0.4, \"measured_fast_share\": "
    "null}},"
    "{\"replay\": {\"policy\": \"topk\", \"predicted_fast_share\": 0.3, \"measured_fast_share\": "
    "0.35, \"measured_fast_share_ci\": [0.25, 0.5], \"rescaled_fast_share\": null}}]}";

TEST(only_measured_replays_are_drawn_by_policy)
{
    json_auto_t *subject = json_loads(subject_text, 0, NULL);
    struct figure *figure = figure_new(&replay_figure, 0, subject);
    g_autoptr(GBytes) image = NULL;
    struct diag diag = { 0 };
    gsize size;

    assert_null(figure->skipped);
    assert_string_equal(figure->data->str,
                        "# topk\n# predicted measured measured_low measured_high rescaled\n"
                        "0.8 0.75 0.7 0.79 0.9\n0.3 0.35 0.25 0.5 NaN\n");
    assert_int_equal(gnuplot_draw(figure, "svg", "single", &image, &diag), 0);

    const char *bytes = g_bytes_get_data(image, &size);
    g_autofree char *svg = g_strndup(bytes, size);

    assert_contains(svg, ">topk<");
    assert_contains(svg, ">rescaled<");
    figure_free(figure);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_measured_replays_are_drawn_by_policy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
