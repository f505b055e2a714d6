/*
 * feed_rings TRACE COUNT RATE NODES MIB - record made-up PEBS samples with the whole recorder.
 *
 * A thread plays the kernel of an Ice Lake server: it writes records in the layout that the
 * recorder asked for, into the ring of every CPU. It offers RATE samples a second and drops those
 * that find their ring full; with a RATE of 0 it waits for room instead. The workload is a real
 * process with MIB resident, which sleeps. With NODES above 1 the recorder takes the machine for
 * one with as many, and asks the real kernel for every sample's node. Prints counts and CPU times
 * as JSON.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "common/numa/topology.h"
#include "common/perf/channel.h"
#include "record/session.h"
#include "tests/unit/record/fake_kernel.h"

#define MEMORY_START UINT64_C(0x550000000000) /* free under the sanitizers too */

enum {
    BATCH = 256,
    NR_INSTRUCTIONS = 500,
    NR_RECIPES = 1 << 20, /* far more than a chunk, so that compression finds no repeats */
    LOAD_FIELDS = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
                  PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC,
    OPTIONAL_FIELDS = PERF_SAMPLE_PERIOD | PERF_SAMPLE_DATA_PAGE_SIZE
};

struct recipe {
    uint64_t address;
    uint32_t ip;
    uint16_t latency;
    uint8_t is_remote, jitter;
};

static struct {
    GPtrArray *channels; /* of loads */
    int bell, ready[2];
    int32_t pid;
    uint64_t count, rate, nr_nodes, mib;
    struct recipe *recipes;
    uint64_t time; /* of the last record */
    uint64_t dropped, cpu_ns, elapsed_ns;
} feeder;

/* NOLINTBEGIN(misc-*): the linker's names */
int __real_channel_open(struct channel *channel, int32_t tid, size_t ring_bytes, int epoll,
                        struct diag *why);
int __wrap_channel_open(struct channel *channel, int32_t tid, size_t ring_bytes, int epoll,
                        struct diag *why);
size_t __wrap_topology_memory_nodes(const struct topology *topology);

size_t __wrap_topology_memory_nodes(const struct topology *topology G_GNUC_UNUSED)
{
    return feeder.nr_nodes;
}

/* Swaps the kernel's ring for one of the same size that the feeder may write to. */
int __wrap_channel_open(struct channel *channel, int32_t tid, size_t ring_bytes, int epoll,
                        struct diag *why)
{
    const int err = __real_channel_open(channel, tid, ring_bytes, epoll, why);

    if (err || tid != feeder.pid || channel->request.stream != 0)
        return err;
    g_assert_cmphex(channel->request.attr.sample_type & ~(uint64_t)OPTIONAL_FIELDS, ==,
                    LOAD_FIELDS);
    g_assert_true(mmap(channel->ring.control, (size_t)getpagesize() + ring_bytes,
                       PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                       0) != MAP_FAILED);
    epoll_ctl(epoll, EPOLL_CTL_ADD, feeder.bell,
              &(struct epoll_event){ .events = EPOLLIN | EPOLLET });
    g_ptr_array_add(feeder.channels, channel);
    return 0;
}
/* NOLINTEND(misc-*) */

/* Nine in ten go to a tenth of the memory; instructions are skewed too. */
static void make_recipes(void)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);

    feeder.recipes = g_new(struct recipe, NR_RECIPES);
    for (size_t i = 0; i < NR_RECIPES; i++) {
        const double bytes = (double)(feeder.mib * MIB) * (g_rand_double(chance) < 0.9 ? 0.1 : 1);
        const double rank = g_rand_double(chance) * g_rand_double(chance) * NR_INSTRUCTIONS;
        const bool is_remote = g_rand_double(chance) < 0.3;

        feeder.recipes[i] = (struct recipe){
            MEMORY_START + (uint64_t)(g_rand_double(chance) * bytes) / 8 * 8,
            (uint32_t)(uintptr_t)session_record + 7 * (uint32_t)rank,
            (uint16_t)(g_rand_int_range(chance, 200, 500) * (1 + is_remote)),
            is_remote,
            (uint8_t)g_rand_int(chance),
        };
    }
}

static uint64_t room_in(const struct ring *ring)
{
    return ring->size - (ring->control->data_head -
                         __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE));
}

/* Wakes the recorder as the kernel does, for every quarter of a ring. */
static void put_record(const struct channel *channel, const struct recipe *recipe, uint64_t time)
{
    const struct ring *ring = &channel->ring;
    const struct perf_event_attr *attr = &channel->request.attr;
    const uint64_t level = recipe->is_remote ? PERF_MEM_LVL_REM_RAM1 : PERF_MEM_LVL_LOC_RAM;
    const uint64_t head = ring->control->data_head;
    uint64_t words[9] = { 0, recipe->ip, (uint64_t)feeder.pid << 32 | (uint32_t)feeder.pid, time,
                          recipe->address };
    size_t count = 5;

    if (attr->sample_type & PERF_SAMPLE_PERIOD)
        words[count++] = attr->sample_period;
    words[count++] = recipe->latency;
    words[count++] = PERF_MEM_S(OP, LOAD) | (level | PERF_MEM_LVL_HIT) << PERF_MEM_LVL_SHIFT;
    if (attr->sample_type & PERF_SAMPLE_DATA_PAGE_SIZE)
        words[count++] = BASE_PAGE_SIZE;

    const size_t size = count * sizeof(words[0]);

    words[0] = PERF_RECORD_SAMPLE | (uint64_t)PERF_RECORD_MISC_USER << 32 | (uint64_t)size << 48;
    while (!feeder.rate && room_in(ring) < size)
        g_usleep(100);
    if (room_in(ring) < size) {
        feeder.dropped++;
        return;
    }
    for (size_t i = 0; i < count; i++)
        *(uint64_t *)(ring->data + ((head + 8 * i) & (ring->size - 1))) = words[i];
    __atomic_store_n(&ring->control->data_head, head + size, __ATOMIC_RELEASE);
    if ((head ^ (head + size)) >= ring->size / 4)
        eventfd_write(feeder.bell, 1);
}

/* The stand-in's clock for batched samples is the real-time one. */
static uint64_t event_clock(void)
{
    const struct channel *channel = feeder.channels->pdata[0];

    return channel->request.batched ? clock_read(CLOCK_REALTIME) : clock_now();
}

static void put_batch(uint64_t first, uint64_t count)
{
    const uint64_t now = MAX(event_clock(), feeder.time);
    const uint64_t step = (now - feeder.time) / count;

    for (uint64_t i = 0; i < count; i++) {
        const struct recipe *recipe = &feeder.recipes[(first + i) % NR_RECIPES];

        put_record(feeder.channels->pdata[recipe->jitter % feeder.channels->len], recipe,
                   feeder.time + i * step + recipe->jitter * step / 256);
    }
    feeder.time = now;
}

static void *feed(void *unused G_GNUC_UNUSED)
{
    char byte;

    if (read(feeder.ready[0], &byte, 1) != 1)
        return NULL;

    const uint64_t start = clock_now();

    feeder.time = event_clock();
    for (uint64_t sent = 0; sent < feeder.count; sent += BATCH) {
        while (feeder.rate && clock_now() - start < sent * NS_PER_S / feeder.rate)
            g_usleep(50);
        put_batch(sent, MIN(feeder.count - sent, BATCH));
    }
    feeder.elapsed_ns = clock_now() - start;
    kill(feeder.pid, SIGKILL);
    feeder.cpu_ns = clock_spent();
    return NULL;
}

static int be_workload(void)
{
    if (mmap((void *)MEMORY_START, feeder.mib * MIB, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_POPULATE, -1, 0) == MAP_FAILED)
        return 1;
    putchar('\n');
    fflush(stdout);
    pause();
    return 0;
}

static int print_to_feeder(const void *unused G_GNUC_UNUSED)
{
    return dup2(feeder.ready[1], STDOUT_FILENO) < 0 ? -errno : 0;
}

static int record(const char *root, const char *path, char *mib)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    char *const command[] = { self, "workload", mib, NULL };
    const struct record_options options = { .output = path,
                                            .source = "pebs",
                                            .request = { .min_latency = 30, .no_stores = true },
                                            .snapshot_interval = NS_PER_S,
                                            .backlog = DEFAULT_BACKLOG,
                                            .cpu = UINT64_MAX,
                                            .root = root,
                                            .command = command };
    struct workload workload = { 0 };
    struct record_totals totals = { 0 };
    int err = workload_prepare(&workload, command, print_to_feeder, NULL, &diag);

    close(feeder.ready[1]);
    feeder.pid = workload.pid;

    GThread *thread = g_thread_new("feeder", feed, NULL);
    const uint64_t before = clock_read(CLOCK_PROCESS_CPUTIME_ID);

    if (!err)
        err = session_record(&options, &workload, &totals, diag_print, &diag);
    workload_finish(&workload);
    g_thread_join(thread);
    diag_print(&diag);

    json_auto_t *result =
        json_pack("{sIsIsIsIsIso}", "samples", (json_int_t)totals.samples, "dropped_at_ring",
                  (json_int_t)feeder.dropped, "lost", (json_int_t)totals.lost, "feeding_ns",
                  (json_int_t)feeder.elapsed_ns, "recorder_cpu_ns",
                  (json_int_t)(clock_read(CLOCK_PROCESS_CPUTIME_ID) - before - feeder.cpu_ns),
                  "by_activity", account_to_json(&totals.overhead.account));

    json_dumpf(result, stdout, 0);
    putchar('\n');
    return err != 0;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "workload") == 0 && parse_count(argv[2], &feeder.mib))
        return be_workload();
    if (argc != 6 || !parse_count(argv[2], &feeder.count) || !parse_count(argv[3], &feeder.rate) ||
        !parse_count(argv[4], &feeder.nr_nodes) || !parse_count(argv[5], &feeder.mib)) {
        fputs("usage: feed_rings TRACE COUNT RATE NODES MIB\n", stderr);
        return 2;
    }

    g_autofree char *root = g_dir_make_tmp("pact-feed-XXXXXX", NULL);

    feeder.channels = g_ptr_array_new();
    feeder.bell = eventfd(0, EFD_CLOEXEC);
    g_assert_true(root && pipe2(feeder.ready, O_CLOEXEC) == 0);
    make_recipes();
    boot(root, ICX);

    const int status = record(root, argv[1], argv[5]);

    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return status;
}
