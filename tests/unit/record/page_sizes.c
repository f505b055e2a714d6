#include "record/sources/page_sizes.h"

#include <sys/mman.h>
#include <unistd.h>

#include "common/base/units.h"
#include "tests/unit/unit.h"

static uint64_t own_page_size(const void *address)
{
    const uint32_t pid = (uint32_t)getpid();
    struct page_sizes *sizes = page_sizes_new("");
    struct spaces spaces;

    if (!sizes)
        skip();
    spaces_init(&spaces, false);
    spaces_observe(&spaces, &(struct observation){
                                .kind = OBSERVED_EXEC, .pid = pid, .tid = pid, .program = "test" });
    spaces_observe(&spaces, &(struct observation){
                                .kind = OBSERVED_MAP,
                                .pid = pid,
                                .tid = pid,
                                .mapping = { .start = (uintptr_t)address & ~(2 * MIB - 1),
                                             .end = ((uintptr_t)address | (2 * MIB - 1)) + 1,
                                             .name = "",
                                             .protection = PROT_READ } });

    const uint64_t size = page_sizes_find(sizes, spaces_find(&spaces, pid), (uintptr_t)address);

    spaces_release(&spaces);
    page_sizes_free(sizes);
    return size;
}

/* Returns 2 MiB, aligned and untouched, with the given advice. */
static uint8_t *advised_memory(int advice)
{
    uint8_t *memory =
        mmap(NULL, 4 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    assert_ptr_not_equal(memory, MAP_FAILED);
    memory += -(uintptr_t)memory % (2 * MIB);
    madvise(memory, 2 * MIB, advice);
    return memory;
}

static uint64_t own_huge_kib(void)
{
    g_autofree char *text = NULL;

    assert_true(g_file_get_contents("/proc/self/smaps_rollup", &text, NULL, NULL));
    return g_ascii_strtoull(strstr(text, "AnonHugePages:") + strlen("AnonHugePages:"), NULL, 10);
}

TEST(a_base_page_has_its_size_only_once_it_is_resident)
{
    uint8_t *memory = advised_memory(MADV_NOHUGEPAGE);

    assert_int_equal(own_page_size(memory + 5), 0);
    memory[0] = 1;
    assert_int_equal(own_page_size(memory + 5), 4096);
}

TEST(a_transparent_huge_page_is_huge_until_it_is_split)
{
    uint8_t *memory = advised_memory(MADV_HUGEPAGE);
    const uint64_t before = own_huge_kib();

    *(volatile uint8_t *)memory = 1;
    if (own_huge_kib() != before + 2048)
        skip();
    assert_int_equal(own_page_size(memory + MIB + 5), 2 * MIB);
    assert_int_equal(munmap(memory, 4096), 0);
    assert_int_equal(own_page_size(memory + MIB + 5), 4096);
}

TEST(a_hugetlb_page_has_the_size_of_its_pool)
{
    uint8_t *memory = mmap(NULL, 2 * MIB, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | 21 << MAP_HUGE_SHIFT, -1, 0);

    if (memory == MAP_FAILED)
        skip();
    memory[0] = 1;
    assert_int_equal(own_page_size(memory + MIB + 5), 2 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_base_page_has_its_size_only_once_it_is_resident),
        cmocka_unit_test(a_transparent_huge_page_is_huge_until_it_is_split),
        cmocka_unit_test(a_hugetlb_page_has_the_size_of_its_pool),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
