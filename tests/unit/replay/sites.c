/* Matching by allocation site. */
#include "tests/unit/replay/scene.h"

#define TWO_SITES                                                                                  \
    "page-size 4K\ncapacity 1M\n"                                                                  \
    "region a size=1M order=0 site=p+0xa\nregion b size=1M order=1 site=p+0xb\n"                   \
    "region c size=1M order=2 site=p+0xb site-order=1\nstep wall=0"

enum {
    SIZE = 1 << 20
};

/* Maps the Nth region of the process, and allocates `bytes` of it. */
static void allocate(struct scene *scene, uint64_t n, uint64_t bytes, const char *site)
{
    const struct allocation allocation = { (n + 1) * 4 * SIZE, bytes, 1,
                                           .site = g_intern_string(site) };

    scene_map(scene, PID, allocation.address, SIZE, "");
    scene_observe(scene, OBSERVED_ALLOCATE, PID, (struct observation){ .allocation = allocation });
}

static void expect(const struct scene *scene, uint32_t region, enum match_quality quality,
                   uint32_t live)
{
    assert_int_equal(scene->matcher.matches[region].quality, quality);
    if (quality != MATCH_NONE)
        assert_int_equal(scene->matcher.matches[region].region, live);
}

static void sites_overrule_the_order_of_birth(void **unused G_GNUC_UNUSED)
{
    struct scene scene;

    scene_init(&scene, TWO_SITES);
    allocate(&scene, 0, SIZE, "p+0xb");
    expect(&scene, 0, MATCH_NONE, 0);
    expect(&scene, 1, MATCH_EXACT, 0);
    allocate(&scene, 1, SIZE, "p+0xb");
    allocate(&scene, 2, SIZE, "p+0xa");
    expect(&scene, 0, MATCH_EXACT, 2);
    expect(&scene, 1, MATCH_EXACT, 0);
    expect(&scene, 2, MATCH_EXACT, 1);
    scene_release(&scene);
}

static void a_rebuilt_program_is_only_similar(void **unused G_GNUC_UNUSED)
{
    struct scene scene;

    scene_init(&scene, TWO_SITES);
    allocate(&scene, 0, SIZE, "p+0x1a");
    expect(&scene, 0, MATCH_SIMILAR, 0);
    scene_release(&scene);
}

static void a_pool_does_not_take_the_site_of_its_first_block(void **unused G_GNUC_UNUSED)
{
    struct scene scene;

    scene_init(&scene, TWO_SITES);
    allocate(&scene, 0, SIZE / 4, "p+0xb");
    expect(&scene, 0, MATCH_EXACT, 0);
    expect(&scene, 1, MATCH_NONE, 0);
    scene_release(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sites_overrule_the_order_of_birth),
        cmocka_unit_test(a_rebuilt_program_is_only_similar),
        cmocka_unit_test(a_pool_does_not_take_the_site_of_its_first_block),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
