#include "common/space/spaces.h"

#include <sys/mman.h>

#include "tests/unit/unit.h"

#define SCOPED_SPACES __attribute__((cleanup(spaces_release))) struct spaces

static void start(struct spaces *spaces, uint32_t parent, uint32_t pid, uint32_t tid)
{
    spaces_observe(
        spaces, &(struct observation){ OBSERVED_FORK, .pid = pid, .tid = tid, .parent = parent });
}

static void exec(struct spaces *spaces, uint32_t pid, const char *program)
{
    spaces_observe(spaces, &(struct observation){ OBSERVED_EXEC, .pid = pid, .tid = pid,
                                                  .program = g_intern_string(program) });
}

static void leave(struct spaces *spaces, uint32_t pid, uint32_t tid)
{
    spaces_observe(spaces,
                   &(struct observation){ OBSERVED_EXIT, .time = 9, .pid = pid, .tid = tid });
}

static void map(struct spaces *spaces, uint32_t pid, uint32_t tid, uint64_t address)
{
    const struct mapping mapping = { .start = address,
                                     .end = address + BASE_PAGE_SIZE,
                                     .name = g_intern_string(""),
                                     .protection = PROT_READ };

    spaces_observe(
        spaces, &(struct observation){ OBSERVED_MAP, .pid = pid, .tid = tid, .mapping = mapping });
}

static const struct region *region_at(const struct spaces *spaces, uint32_t pid, uint64_t address)
{
    const struct extent *extent = regions_find(&spaces_find(spaces, pid)->regions, address);

    return extent ? extent->region : NULL;
}

/* Compares the live spaces with text such as "10=0 11=0.0". */
static void assert_live(const struct spaces *spaces, const char *expected)
{
    g_autoptr(GList) live = spaces_live(spaces);
    g_autoptr(GString) text = g_string_new(NULL);

    for (const GList *entry = live; entry; entry = entry->next) {
        const struct space *space = entry->data;

        g_string_append_printf(text, "%s%u=%s", entry->prev ? " " : "", space->pid, space->lineage);
    }
    assert_string_equal(text->str, expected);
}

TEST(lineage_counts_children_and_execs_but_not_threads)
{
    SCOPED_SPACES spaces;

    spaces_init(&spaces, false);
    exec(&spaces, 10, "sh");
    start(&spaces, 10, 11, 11);
    start(&spaces, 10, 10, 12);
    start(&spaces, 10, 13, 13);
    exec(&spaces, 13, "make");
    start(&spaces, 13, 14, 14);
    assert_live(&spaces, "10=0 11=0.0 13=0.1+1 14=0.1.0");
    exec(&spaces, 13, "cc");
    start(&spaces, 13, 15, 15);
    map(&spaces, 99, 99, 0x1000);
    assert_live(&spaces, "10=0 11=0.0 14=0.1.0 13=0.1+2 15=0.1.1 99=1");
}

TEST(a_child_starts_with_a_copy_of_its_parents_memory)
{
    SCOPED_SPACES spaces;

    spaces_init(&spaces, false);
    exec(&spaces, 10, "sh");
    map(&spaces, 10, 10, 0x1000);
    start(&spaces, 10, 11, 11);
    map(&spaces, 10, 10, 0x5000);
    map(&spaces, 11, 11, 0x9000);
    assert_string_equal(spaces_find(&spaces, 11)->program, "sh");
    assert_int_equal(spaces_find(&spaces, 11)->parent_pid, 10);
    assert_int_equal(spaces_find(&spaces, 11)->family, spaces_find(&spaces, 10)->id);
    assert_null(region_at(&spaces, 11, 0x5000));
    assert_null(region_at(&spaces, 10, 0x9000));
    leave(&spaces, 10, 10);
    assert_int_equal(region_at(&spaces, 11, 0x1000)->live_bytes, BASE_PAGE_SIZE);
    assert_int_equal(region_at(&spaces, 11, 0x9000)->identity.order, 1);
}

TEST(exec_starts_with_nothing)
{
    SCOPED_SPACES spaces;

    spaces_init(&spaces, false);
    map(&spaces, 10, 10, 0x1000);
    start(&spaces, 10, 11, 11);
    exec(&spaces, 11, "sort");

    const struct space *space = spaces_find(&spaces, 11);

    assert_string_equal(space->program, "sort");
    assert_int_equal(space->family, space->id);
    assert_int_equal(space->parent_pid, 0);
    assert_int_equal(space->regions.all->len, 0);
}

TEST(a_space_lives_until_its_last_thread_leaves)
{
    SCOPED_SPACES spaces;

    spaces_init(&spaces, true);
    exec(&spaces, 10, "server");
    start(&spaces, 10, 10, 30);
    start(&spaces, 10, 10, 20);
    map(&spaces, 10, 20, 0x1000);

    const struct space *space = spaces_find(&spaces, 10);
    const struct region *region = region_at(&spaces, 10, 0x1000);

    assert_int_equal(region->identity.thread, 2);
    assert_int_equal(space_live_thread(space), 10);
    leave(&spaces, 10, 10);
    leave(&spaces, 10, 30);
    assert_int_equal(space_live_thread(space), 20);
    leave(&spaces, 10, 20);
    assert_live(&spaces, "");
    assert_false(space->live);
    assert_int_equal(region->live_bytes, 0);
    assert_int_equal(region->died, 9);
}

TEST(a_reused_pid_is_a_new_space_even_if_the_exit_was_lost)
{
    SCOPED_SPACES spaces;

    spaces_init(&spaces, false);
    start(&spaces, 10, 11, 11);
    map(&spaces, 11, 11, 0x1000);
    start(&spaces, 10, 11, 11);
    leave(&spaces, 12, 12);
    assert_live(&spaces, "10=0 11=0.1");
    assert_null(region_at(&spaces, 11, 0x1000));
    assert_null(spaces.all->pdata[1]);
}

TEST(the_size_counts_what_is_kept)
{
    for (int keep_dead = 0; keep_dead <= 1; keep_dead++) {
        SCOPED_SPACES spaces;

        spaces_init(&spaces, keep_dead);
        map(&spaces, 10, 10, 0x1000);
        map(&spaces, 10, 10, 0x5000);
        start(&spaces, 10, 11, 11);
        assert_int_equal(spaces.size, 2 * (SIZE_OF_SPACE + 4));
        leave(&spaces, 11, 11);
        assert_int_equal(spaces.size, SIZE_OF_SPACE + 4 + (keep_dead ? SIZE_OF_SPACE + 2 : 0));
    }
}

TEST(a_fork_that_would_pass_the_limit_is_refused_before_it_is_copied)
{
    const struct observation fork = { OBSERVED_FORK, .pid = 11, .tid = 11, .parent = 10 };
    struct diag diag = { 0 };
    SCOPED_SPACES spaces;

    spaces_init(&spaces, true);
    for (uint64_t i = 1; i <= 100; i++)
        map(&spaces, 10, 10, i * 0x2000);
    spaces.size = MAX_SPACES_SIZE - 200;
    assert_int_equal(spaces_check(&spaces, &fork, &diag), 0);
    spaces.size++;
    assert_int_equal(spaces_check(&spaces, NULL, &diag), 0);
    assert_true(spaces_check(&spaces, &fork, &diag) < 0);
    assert_contains(diag.cause, "5,000,000 regions");
}

TEST(work_that_outgrows_the_input_is_refused)
{
    struct diag diag = { 0 };
    SCOPED_SPACES spaces;

    spaces_init(&spaces, false);
    for (uint64_t i = 1; i <= 1000; i++)
        map(&spaces, 10, 10, i * 0x2000);
    /* That leaves 255,000 steps, and each of these forks takes about 2,700 more than it earns. */
    spaces.nr_steps += 30000000;
    for (int i = 0; i < 150; i++) {
        assert_true(i > 50 || spaces_check(&spaces, NULL, &diag) == 0);
        start(&spaces, 10, 11, 11);
    }
    assert_true(spaces_check(&spaces, NULL, &diag) < 0);
    assert_contains(diag.cause, "change too many mappings");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lineage_counts_children_and_execs_but_not_threads),
        cmocka_unit_test(a_child_starts_with_a_copy_of_its_parents_memory),
        cmocka_unit_test(exec_starts_with_nothing),
        cmocka_unit_test(the_size_counts_what_is_kept),
        cmocka_unit_test(a_fork_that_would_pass_the_limit_is_refused_before_it_is_copied),
        cmocka_unit_test(work_that_outgrows_the_input_is_refused),
        cmocka_unit_test(a_space_lives_until_its_last_thread_leaves),
        cmocka_unit_test(a_reused_pid_is_a_new_space_even_if_the_exit_was_lost),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
