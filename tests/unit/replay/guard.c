/* The guard, over real children and a kernel that only counts its calls. */
#include "replay/move/guard.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/unit/unit.h"

static struct spaces spaces;
static struct guard *guard;
static uint32_t child, nr_calls;

static int64_t count_call(void *context G_GNUC_UNUSED, struct task task G_GNUC_UNUSED,
                          size_t count G_GNUC_UNUSED, const uint64_t *addresses G_GNUC_UNUSED,
                          const int32_t *nodes G_GNUC_UNUSED, int32_t *status)
{
    nr_calls++;
    *status = 0;
    return 0;
}

static void observe(enum observation_kind kind)
{
    spaces_observe(&spaces,
                   &(struct observation){ kind, .pid = child, .tid = child, .program = "" });
    guard_observe(guard, &spaces, child);
}

static bool gets_through(uint32_t space, uint32_t tid)
{
    const struct kernel kernel = guard_kernel(guard);
    const uint32_t before = nr_calls;
    int32_t node;
    const int64_t result = kernel.move_pages(kernel.context, (struct task){ space, tid }, 1,
                                             &(uint64_t){ 0 }, NULL, &node);

    assert_int_equal(result, nr_calls > before ? 0 : -ESRCH);
    return result == 0;
}

static int begin(void **unused G_GNUC_UNUSED)
{
    const pid_t pid = fork();

    if (pid == 0) {
        sleep(600);
        _exit(0);
    }
    assert_true(pid > 0);
    child = (uint32_t)pid;
    spaces_init(&spaces, false);
    guard = guard_new((struct kernel){ count_call, NULL });
    observe(OBSERVED_EXEC);
    return 0;
}

static int end(void **unused G_GNUC_UNUSED)
{
    kill((pid_t)child, SIGKILL);
    waitpid((pid_t)child, NULL, 0);
    guard_free(guard);
    spaces_release(&spaces);
    return 0;
}

/* The child is not reaped, so its pid still names a process, as a reused one would. */
TEST(an_exit_that_was_never_reported_stops_the_calls)
{
    siginfo_t info;

    if (syscall(SYS_pidfd_open, 0, 0) < 0 && errno != EINVAL)
        skip();
    assert_true(gets_through(0, child));
    kill((pid_t)child, SIGKILL);
    assert_int_equal(waitid(P_PID, child, &info, WEXITED | WNOWAIT), 0);
    assert_false(gets_through(0, child));
}

TEST(a_space_that_has_ended_does_not_get_the_next_one_of_its_pid)
{
    observe(OBSERVED_EXIT);
    assert_false(gets_through(0, child));
    observe(OBSERVED_EXEC);
    assert_false(gets_through(0, child));
    assert_true(gets_through(1, child));
}

TEST(a_thread_id_that_has_gone_to_another_process_is_refused)
{
    assert_false(gets_through(0, (uint32_t)getpid()));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(an_exit_that_was_never_reported_stops_the_calls, begin,
                                        end),
        cmocka_unit_test_setup_teardown(a_space_that_has_ended_does_not_get_the_next_one_of_its_pid,
                                        begin, end),
        cmocka_unit_test_setup_teardown(a_thread_id_that_has_gone_to_another_process_is_refused,
                                        begin, end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
