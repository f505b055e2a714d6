#include <errno.h>

#include "common/memory/cgroup.h"
#include "tests/unit/common/fake_root.h"

#define V2_MOUNT "30 20 0:26 / /cg rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

enum {
    PID = 42
};

static void put_proc(const char *root, const char *memberships, const char *mounts)
{
    put_file(root, "proc/42/cgroup", memberships);
    put_file(root, "proc/self/mountinfo", mounts);
}

static void assert_found(const char *root, uint32_t version, const char *path, const char *place)
{
    g_autofree char *directory = g_strconcat(root, place, NULL);
    struct cgroup cgroup;
    struct diag diag = { 0 };

    assert_int_equal(cgroup_find(&cgroup, root, PID, &diag), 0);
    assert_int_equal(cgroup.version, version);
    assert_string_equal(cgroup.path, path);
    assert_string_equal(cgroup.directory, directory);
    cgroup_release(&cgroup);
}

static void assert_not_found(const char *root, const char *cause)
{
    struct cgroup cgroup;
    struct diag diag = { 0 };

    assert_int_equal(cgroup_find(&cgroup, root, PID, &diag), -ENOENT);
    assert_contains(diag.cause, cause);
    assert_null(cgroup.path);
}

ROOT_TEST(v2_gives_the_nearest_cgroup_with_the_controller)
{
    put_proc(root, "0::/user/job:1/step\n", "20 1 8:1 / / rw - ext4 /dev/sda rw\n" V2_MOUNT);
    put_file(root, "cg/user/job:1/step/cgroup.procs", "42\n");
    assert_not_found(root, "cgroup /user/job:1/step (v2)");
    put_file(root, "cg/memory.stat", "");
    assert_found(root, 2, "/", "/cg");
    put_file(root, "cg/user/memory.stat", "");
    assert_found(root, 2, "/user", "/cg/user");
    put_file(root, "cg/user/job:1/step/memory.stat", "");
    assert_found(root, 2, "/user/job:1/step", "/cg/user/job:1/step");
}

ROOT_TEST(a_hybrid_uses_the_hierarchy_that_has_memory)
{
    const char *mounts = "31 20 0:27 / /v1/both rw - cgroup cgroup rw,cpu,memory\n"
                         "32 20 0:28 / /v1/named rw - cgroup cgroup rw,name=memory\n" V2_MOUNT;

    put_file(root, "v1/both/a/memory.stat", "");
    put_file(root, "v1/named/a/memory.stat", "");
    put_file(root, "cg/b/memory.stat", "");
    put_proc(root, "5:name=memory:/c\n4:cpu,memory:/a\n0::/b\n", mounts);
    assert_found(root, 1, "/a", "/v1/both/a");
    put_proc(root, "4:cpu:/a\n0::/b\n", mounts);
    assert_found(root, 2, "/b", "/cg/b");
}

ROOT_TEST(a_container_mounts_only_its_own_subtree)
{
    const char *mounts = "31 20 0:27 /docker/ab /cg rw - cgroup cgroup rw,memory\n";

    put_file(root, "cg/memory.stat", "");
    put_file(root, "cg/c/memory.stat", "");
    put_proc(root, "4:memory:/docker/ab\n", mounts);
    assert_found(root, 1, "/docker/ab", "/cg");
    put_proc(root, "4:memory:/docker/ab/c\n", mounts);
    assert_found(root, 1, "/docker/ab/c", "/cg/c");
    put_proc(root, "4:memory:/docker/abc\n", mounts);
    assert_not_found(root, "/docker/abc");
}

ROOT_TEST(a_later_mount_hides_an_earlier_one)
{
    put_proc(root, "0::/a\n", V2_MOUNT "31 30 0:26 /a /cg rw - cgroup2 cgroup2 rw\n");
    put_file(root, "cg/memory.stat", "");
    put_file(root, "cg/a/memory.stat", "");
    assert_found(root, 2, "/a", "/cg");
}

ROOT_TEST(mountinfo_is_escaped_but_the_cgroup_path_is_not)
{
    put_proc(root, "0::/a\\x2db/c d\n",
             "30 20 0:26 /a\\134x2db /my\\040-\\040cg rw - cgroup2 none rw\n");
    put_file(root, "my - cg/c d/memory.stat", "");
    assert_found(root, 2, "/a\\x2db/c d", "/my - cg/c d");
}

ROOT_TEST(no_other_cgroup_stands_in_for_one_out_of_reach)
{
    put_file(root, "cg/memory.stat", "");
    put_file(root, "outside/memory.stat", "");
    assert_not_found(root, "proc/42/cgroup");
    put_proc(root, "0::/../outside\n", V2_MOUNT);
    assert_not_found(root, "/../outside");
    put_proc(root, "0::/gone (deleted)\n", V2_MOUNT);
    assert_not_found(root, "/gone");
    put_proc(root, "3:cpu:/\n", V2_MOUNT);
    assert_not_found(root, "process 42 is in no memory cgroup");
}

ROOT_TEST(processes_include_descendants_once)
{
    g_autofree char *directory = g_build_filename(root, "job", NULL);
    g_autoptr(GArray) pids = g_array_new(FALSE, FALSE, sizeof(int32_t));

    put_file(root, "cgroup.procs", "1\n");
    put_file(root, "job/cgroup.procs", "42\n0\n7\n");
    put_file(root, "job/empty/deep/cgroup.procs", "4194303\n42\n");
    cgroup_processes(&(struct cgroup){ .directory = directory }, pids);
    assert_ids(pids, "7 42 4194303");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        root_test(v2_gives_the_nearest_cgroup_with_the_controller),
        root_test(a_hybrid_uses_the_hierarchy_that_has_memory),
        root_test(a_container_mounts_only_its_own_subtree),
        root_test(a_later_mount_hides_an_earlier_one),
        root_test(mountinfo_is_escaped_but_the_cgroup_path_is_not),
        root_test(no_other_cgroup_stands_in_for_one_out_of_reach),
        root_test(processes_include_descendants_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
