/*
 * Idle scans of a stand-in for the kernel's files. It keeps the rules of idle page tracking: a
 * write sets bits, an access clears one, and the tail of a huge page never has one.
 */
#include "record/idle/idle.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/units.h"
#include "tests/unit/common/fake_root.h"

#define BITMAP "sys/kernel/mm/page_idle/bitmap"
#define PRESENT_AND_OWN (UINT64_C(1) << 63 | UINT64_C(1) << 56)
#define COMPOUND_TAIL (UINT64_C(1) << 16)

enum {
    FIRST_PAGE = 0x10000,
    NR_WORDS = 32,
    HUGE_FRAME = 1024 /* two huge pages start here; the frames below are single */
};

static struct scene {
    const char *root;
    struct spaces spaces;
    struct idle idle;
    uint64_t bits[NR_WORDS];
    uint64_t nr_scans;
} scene;

static int open_file(const char *name)
{
    g_autofree char *path = g_build_filename(scene.root, name, NULL);

    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        put_file(scene.root, name, "");
    return open(path, O_RDWR);
}

static void put_words(const char *name, uint64_t first, size_t count, uint64_t value, uint64_t step)
{
    const int fd = open_file(name);

    for (uint64_t at = first; at < first + count; at++, value += step)
        assert_int_equal(pwrite(fd, &value, sizeof(value), (off_t)(at * sizeof(value))), 8);
    close(fd);
}

static void add_process(uint32_t pid, uint64_t first_frame, size_t nr_pages)
{
    g_autofree char *maps = g_strdup_printf("proc/%u/maps", pid);
    g_autofree char *pagemap = g_strdup_printf("proc/%u/pagemap", pid);
    g_autofree char *line =
        g_strdup_printf("%x000-%zx000 rw-p 00000000 00:00 0\n", FIRST_PAGE, FIRST_PAGE + nr_pages);

    put_file(scene.root, maps, line);
    put_words(pagemap, FIRST_PAGE, nr_pages, PRESENT_AND_OWN | first_frame, 1);
    spaces_get(&scene.spaces, pid);
}

static void boot(const char *root, uint64_t own_entry)
{
    scene = (struct scene){ .root = root };
    spaces_init(&scene.spaces, false);
    put_words("proc/self/pagemap", (uintptr_t)&root / BASE_PAGE_SIZE - 16, 32, own_entry, 0);
    put_words("proc/kpageflags", HUGE_FRAME + 1, 511, COMPOUND_TAIL, 0);
    put_words("proc/kpageflags", HUGE_FRAME + 513, 511, COMPOUND_TAIL, 0);
    put_words(BITMAP, 0, NR_WORDS, 0, 0);
    put_file(root, "proc/self/clear_refs", "");
    assert_int_equal(idle_open(&scene.idle, root, NULL, &(struct diag){ 0 }), 0);
}

static void shut_down(void)
{
    idle_close(&scene.idle);
    spaces_release(&scene.spaces);
}

static void touch(uint64_t first, uint64_t count)
{
    for (uint64_t frame = first; frame < first + count; frame++)
        scene.bits[frame / 64] &= ~(UINT64_C(1) << frame % 64);
}

static void rest(void *unused G_GNUC_UNUSED)
{
}

/* Scans are a nanosecond apart. `expected` is the windows, and the mappings from `resident` on. */
static void assert_scan(const char *expected)
{
    const int bitmap = open_file(BITMAP);
    uint64_t written[NR_WORDS];

    assert_int_equal(pwrite(bitmap, scene.bits, sizeof(scene.bits), 0), sizeof(scene.bits));

    json_auto_t *values =
        idle_scan(&scene.idle, &scene.spaces, ++scene.nr_scans, (struct pause){ rest, NULL });
    json_auto_t *found = json_pack("[O?]", json_object_get(values, "windows_ns"));
    json_t *mapping;
    size_t i;

    assert_int_equal(pread(bitmap, written, sizeof(written), 0), sizeof(written));
    close(bitmap);
    for (size_t word = 0; word < NR_WORDS; word++)
        scene.bits[word] |= written[word];
    touch(HUGE_FRAME + 1, 511);
    touch(HUGE_FRAME + 513, 511);
    json_array_foreach (json_object_get(values, "mappings"), i, mapping)
        for (size_t field = 3; field < json_array_size(mapping); field++)
            json_array_append(found, json_array_get(mapping, field));

    g_autofree char *text = json_dumps(found, JSON_COMPACT);

    assert_string_equal(text, expected);
}

ROOT_TEST(each_page_has_its_own_age)
{
    boot(root, PRESENT_AND_OWN | 1);
    add_process(7, 60, 100);
    assert_scan("[null]");
    assert_int_equal(scene.bits[0], UINT64_C(0xf) << 60); /* no one else's frames */
    touch(60, 50);
    assert_scan("[[1],409600,0,[204800]]");
    touch(110, 40);
    assert_scan("[[1,2],409600,0,[245760,40960]]");
    shut_down();
}

ROOT_TEST(a_huge_page_goes_by_its_head)
{
    boot(root, PRESENT_AND_OWN | 1);
    add_process(7, HUGE_FRAME, 1024);
    assert_scan("[null]");
    touch(HUGE_FRAME + 512, 1);
    assert_scan("[[1],4194304,0,[2097152]]");
    shut_down();
}

ROOT_TEST(a_shared_frame_counts_once_and_a_new_one_is_not_idle)
{
    boot(root, PRESENT_AND_OWN | 1);
    add_process(7, 100, 10);
    assert_scan("[null]");
    add_process(8, 100, 11);
    scene.bits[1] = UINT64_MAX; /* as another tool might leave them */
    assert_scan("[[1],40960,0,[40960],4096,0,[]]");
    shut_down();
}

static void assert_cleared_with(const char *expected)
{
    g_autofree char *path = g_build_filename(scene.root, "proc/7/clear_refs", NULL);
    g_autofree char *text = NULL;

    assert_true(g_file_get_contents(path, &text, NULL, NULL));
    assert_string_equal(text, expected);
    put_file(scene.root, "proc/7/clear_refs", "");
}

ROOT_TEST(without_frames_counts_are_cleared_ever_more_rarely_and_soft_dirty_bits_never)
{
    boot(root, PRESENT_AND_OWN | UINT64_C(1) << 55);
    add_process(7, 0, 100);
    put_file(root, "proc/7/clear_refs", "");
    put_file(root, "proc/7/smaps",
             "10000000-10064000 rw-p 00000000 00:00 0\nRss: 400 kB\nPss: 200 kB\n"
             "Pss_Dirty: 4 kB\nReferenced: 100 kB\nAnonymous: 400 kB\n");
    assert_scan("[null]");
    assert_cleared_with("1");
    assert_scan("[[1],204800,204800,[153600]]");
    assert_cleared_with("1");
    assert_scan("[[1],204800,204800,[153600]]");
    assert_cleared_with("");
    assert_scan("[[2],204800,204800,[153600]]");
    assert_cleared_with("1");
    shut_down();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        root_test(each_page_has_its_own_age),
        root_test(a_huge_page_goes_by_its_head),
        root_test(a_shared_frame_counts_once_and_a_new_one_is_not_idle),
        root_test(without_frames_counts_are_cleared_ever_more_rarely_and_soft_dirty_bits_never),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
