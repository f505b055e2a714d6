/* The follower on the real kernel, with a child that acts when it is told to. */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/target/follower.h"
#include "tests/unit/unit.h"

#define PLACE UINT64_C(0x200000000000)
#define PERIOD_NS UINT64_C(200000)
#define WORK_NS (100 * NS_PER_MS)

enum {
    NR_TOUCHES = 100,
    NR_FLEETING = 1000
};

static struct scene {
    struct follower follower;
    struct diag diag;
    pid_t child;
    int socket;
    uint64_t nr_touches, nr_maps, nr_forks;
    uint64_t weight_at[2]; /* by rung, of the child's second thread */
    bool maps_during_delivery;
} scene;

static uint8_t *map_at(uint64_t offset, size_t size)
{
    return mmap((void *)(PLACE + offset), size, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
}

static void touch_pages(void)
{
    volatile uint8_t *memory = map_at(0, MIB);

    for (size_t page = 0; page < NR_TOUCHES; page++)
        memory[page * BASE_PAGE_SIZE] = 1;
}

static void map_and_unmap(void)
{
    for (uint64_t i = 1; i <= NR_FLEETING; i++)
        munmap(map_at(GIB + i * MIB, BASE_PAGE_SIZE), BASE_PAGE_SIZE);
}

static void work(void)
{
    for (const uint64_t end = clock_spent() + WORK_NS; clock_spent() < end;)
        for (volatile uint32_t i = 0; i < 100000; i++)
            continue;
}

/* 't' passes the next orders to a new thread. */
static void *obey(void *socket)
{
    const int fd = GPOINTER_TO_INT(socket);
    pthread_t thread;
    char order;

    while (write(fd, "", 1) == 1 && read(fd, &order, 1) == 1) {
        if (order == 'f')
            touch_pages();
        if (order == 'm' && map_at(7 * MIB, 2 * MIB))
            map_at(4 * MIB, 3 * MIB);
        if (order == 'u')
            map_and_unmap();
        if (order == 'w')
            work();
        if (order == 't' && pthread_create(&thread, NULL, obey, socket) == 0)
            pthread_join(thread, NULL);
    }
    _exit(0);
}

static void await(void)
{
    char done;

    assert_int_equal(read(scene.socket, &done, 1), 1);
}

static void order(char what)
{
    assert_int_equal(write(scene.socket, &what, 1), 1);
    await();
}

static void on_sample(void *unused G_GNUC_UNUSED, struct perf_sample *sample)
{
    const uint64_t *value = sample->sample.value;

    scene.nr_touches += value[COLUMN_ADDRESS] - PLACE < MIB;
    if (value[COLUMN_TID] != value[COLUMN_PID])
        scene.weight_at[value[COLUMN_PERIOD] > PERIOD_NS] += value[COLUMN_PERIOD];
}

static void on_observation(void *unused G_GNUC_UNUSED, const struct observation *seen)
{
    scene.nr_forks += seen->kind == OBSERVED_FORK;
    if (seen->kind != OBSERVED_MAP || seen->mapping.start != PLACE)
        return;
    scene.nr_maps++;
    if (scene.maps_during_delivery)
        order('m');
}

static void add_child(void)
{
    const uint32_t pid = (uint32_t)scene.child;

    if (follower_add_thread(&scene.follower, pid, pid, &scene.diag) < 0) {
        print_message("%s\n", scene.diag.cause);
        skip();
    }
}

static void attach(const struct event_request *requests, size_t nr_requests)
{
    int sockets[2];

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets), 0);
    scene = (struct scene){ .child = fork(), .socket = sockets[0] };
    if (!scene.child) {
        close(sockets[0]);
        obey(GINT_TO_POINTER(sockets[1]));
    }
    close(sockets[1]);
    await();
    assert_int_equal(follower_open(&scene.follower, ATTACH_LATER, requests, nr_requests,
                                   (struct follower_sink){ on_sample, on_observation, NULL },
                                   &scene.diag),
                     0);
    follower_add_process(&scene.follower, (uint32_t)scene.child, "child");
    add_child();
    follower_scan_added(&scene.follower, (uint32_t)scene.child);
}

static int leave(void **unused G_GNUC_UNUSED)
{
    follower_close(&scene.follower);
    close(scene.socket);
    return waitpid(scene.child, NULL, 0) != scene.child;
}

static struct event_request software_event(uint64_t config, uint64_t period, uint32_t rung)
{
    return (struct event_request){
        .attr = { .type = PERF_TYPE_SOFTWARE, .config = config, .sample_period = period,
                  .sample_type = PERF_SAMPLE_ADDR, .exclude_kernel = 1, },
        .ring_bytes = 256 * KIB,
        .rung = rung,
        .dormant = rung > 0,
    };
}

/* Returns the sizes at birth of the planted regions, dead ones too, in MiB and in order. */
static char *planted_sizes(void)
{
    const GPtrArray *all = spaces_find(&scene.follower.spaces, (uint32_t)scene.child)->regions.all;
    GString *sizes = g_string_new(NULL);

    for (guint i = 0; i < all->len; i++) {
        const struct region *region = all->pdata[i];

        if (region->base - PLACE < GIB)
            g_string_append_printf(sizes, " %g", (double)region->identity.size / MIB);
    }
    return g_string_free(sizes, FALSE);
}

TEST(mappings_made_between_a_scans_stamp_and_its_reading_keep_their_own_sizes)
{
    attach(NULL, 0);
    order('f');
    scene.maps_during_delivery = true;
    follower_stop(&scene.follower);

    g_autofree char *sizes = planted_sizes();

    assert_string_equal(sizes, " 1 2 3");
}

TEST(dead_regions_are_forgotten_and_live_ones_are_not)
{
    attach(NULL, 0);
    follower_forget_history(&scene.follower);
    order('f');
    order('u');
    follower_stop(&scene.follower);

    const struct space *space = spaces_find(&scene.follower.spaces, (uint32_t)scene.child);

    assert_in_range(space->regions.all->len, 1, NR_FLEETING / 2);
    assert_int_equal(regions_find(&space->regions, PLACE)->mapping.end, PLACE + MIB);
}

TEST(a_thread_with_two_sets_of_events_counts_once)
{
    const struct event_request faults = software_event(PERF_COUNT_SW_PAGE_FAULTS, 1, 0);

    attach(&faults, 1);
    add_child();
    order('t');
    order('f');
    follower_stop(&scene.follower);
    assert_int_equal(scene.nr_touches, NR_TOUCHES);
    assert_int_equal(scene.nr_maps, 1);
    assert_int_equal(scene.nr_forks, 1);
    assert_int_equal(feed_owners(scene.follower.feed)->nr_doubled, 2);
}

TEST(a_change_of_rung_reaches_a_thread_that_inherited_its_events)
{
    const struct event_request ladder[] = {
        software_event(PERF_COUNT_SW_TASK_CLOCK, PERIOD_NS, 0),
        software_event(PERF_COUNT_SW_TASK_CLOCK, 4 * PERIOD_NS, 1),
    };

    attach(ladder, G_N_ELEMENTS(ladder));
    order('t');
    for (uint32_t turn = 0; turn < 3; turn++) {
        feed_select(scene.follower.feed, 0, turn % 2);
        order('w');
    }
    follower_stop(&scene.follower);
    assert_in_range(scene.weight_at[0], 2 * WORK_NS * 6 / 10, 2 * WORK_NS * 14 / 10);
    assert_in_range(scene.weight_at[1], WORK_NS * 6 / 10, WORK_NS * 16 / 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(
            mappings_made_between_a_scans_stamp_and_its_reading_keep_their_own_sizes, leave),
        cmocka_unit_test_teardown(dead_regions_are_forgotten_and_live_ones_are_not, leave),
        cmocka_unit_test_teardown(a_thread_with_two_sets_of_events_counts_once, leave),
        cmocka_unit_test_teardown(a_change_of_rung_reaches_a_thread_that_inherited_its_events,
                                  leave),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
