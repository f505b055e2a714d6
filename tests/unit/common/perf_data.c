/* Recordings made to order, for what no public file shows. */
#include "tests/unit/common/imported.h"

#include <sys/mman.h>
#include <zstd.h>

#include "common/input/perf/order.h"

#define WORDS(...) (const uint64_t[]){ __VA_ARGS__ }, sizeof((const uint64_t[]){ __VA_ARGS__ })
#define PAIR(low, high) ((uint64_t)(high) << 32 | (uint32_t)(low))
#define FIELDS (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)

enum {
    LOADS = 1,
    STORES,
    FAULTS,
    CYCLES,
    DUMMY,
    AUX
};

static void add(GByteArray *file, uint32_t type, uint16_t misc, const void *body, size_t size)
{
    const struct perf_event_header header = { type, misc, (uint16_t)(sizeof(header) + size) };

    g_byte_array_append(file, (const uint8_t *)&header, sizeof(header));
    g_byte_array_append(file, body, (guint)size);
}

static void declare(GByteArray *file, uint64_t id, struct perf_event_attr attr)
{
    struct {
        struct perf_event_attr attr;
        uint64_t id;
    } body = { attr, id };

    body.attr.size = sizeof(attr);
    body.attr.sample_type = attr.sample_type ? attr.sample_type : FIELDS;
    body.attr.sample_period = 100 * id;
    body.attr.sample_id_all = 1;
    add(file, 64, 0, &body, sizeof(body));
}

static GByteArray *empty_pipe(void)
{
    return g_byte_array_append(g_byte_array_new(), (const uint8_t *)"PERFILE2\x10\0\0\0\0\0\0", 16);
}

static struct perf_event_attr precise(uint64_t config, uint64_t threshold)
{
    return (struct perf_event_attr){
        .type = PERF_TYPE_RAW, .config = config, .config1 = threshold, .precise_ip = 2
    };
}

static GByteArray *new_pipe(void)
{
    GByteArray *file = empty_pipe();

    declare(file, AUX, precise(0x8203, 0));
    declare(file, FAULTS, (struct perf_event_attr){ PERF_TYPE_SOFTWARE, .config = 2 });
    declare(file, STORES, precise(0x2cd, 0));
    declare(file, LOADS, precise(0x1cd, 30));
    declare(file, CYCLES, (struct perf_event_attr){ PERF_TYPE_HARDWARE, .config = 0 });
    declare(file, DUMMY, (struct perf_event_attr){ PERF_TYPE_SOFTWARE, .config = 9, .mmap = 1 });
    return file;
}

static void add_sample(GByteArray *file, uint64_t id, uint64_t time, uint64_t address)
{
    add(file, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, WORDS(id, PAIR(7, 7), time, address));
}

static struct imported parse(const GByteArray *file)
{
    return import(&perf_data_reader, file->data, file->len);
}

TEST(each_event_with_addresses_is_a_stream)
{
    g_autoptr(GByteArray) file = new_pipe();

    for (uint64_t id = LOADS; id <= AUX; id++)
        add_sample(file, id, id, id == CYCLES ? 0 : 0x1000 * id);

    IMPORTED all = parse(file);
    const struct stream *streams = all.info.streams;

    assert_column(&all, COLUMN_ADDRESS, "1000 2000 3000");
    assert_column(&all, COLUMN_STREAM, "0 1 2");
    assert_column(&all, COLUMN_PERIOD, "100 200 300");
    assert_int_equal(all.info.nr_streams, 3);
    assert_string_equal(streams[0].unit, "loads");
    assert_int_equal(streams[0].threshold, 30);
    assert_string_equal(streams[1].unit, "stores");
    assert_int_equal(streams[1].role, ROLE_ACCESS);
    assert_int_equal(streams[2].role, ROLE_FIRST_TOUCH);
    assert_warned(&all, "cycles (1) are left out");
    assert_int_equal(all.diag.warnings->len, 1);
}

TEST(what_was_already_running_is_there_from_the_start)
{
    const uint64_t anon = 0x6e6f6e612f2f; /* "//anon" */
    g_autoptr(GByteArray) file = new_pipe();

    add(file, PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL,
        WORDS(PAIR(-1, 0), 0xc0008000, 0x1000, 0, 'k', 0, 0, 0));
    add(file, PERF_RECORD_FORK, 0, WORDS(PAIR(7, 1), PAIR(7, 1), 0, 0, 0, 0));
    add(file, PERF_RECORD_FORK, 0, WORDS(PAIR(7, 7), PAIR(8, 7), 0, 0, 0, 0));
    add(file, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER,
        WORDS(PAIR(7, 7), 0x1000, 0x2000, 0, 0, 0, 0, PAIR(PROT_READ, MAP_PRIVATE), anon, 0, 0, 0));
    add(file, PERF_RECORD_EXIT, 0, WORDS(PAIR(9, 7), PAIR(9, 7), 530, PAIR(9, 9), 530, DUMMY));
    add(file, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC,
        WORDS(PAIR(9, 9), 'x', PAIR(9, 9), 520, DUMMY));
    add(file, PERF_RECORD_FORK, 0, WORDS(PAIR(9, 7), PAIR(9, 7), 510, PAIR(7, 7), 510, DUMMY));
    add_sample(file, LOADS, 500, 0x1000);

    IMPORTED all = parse(file);
    const uint64_t expected[][3] = {
        { OBSERVED_FORK, 500, 8 }, { OBSERVED_MAP, 500, 7 },  { OBSERVED_FORK, 510, 9 },
        { OBSERVED_EXEC, 520, 9 }, { OBSERVED_EXIT, 530, 9 },
    };

    assert_int_equal(all.observations->len, G_N_ELEMENTS(expected));
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++) {
        assert_int_equal(observation_at(&all, i)->kind, expected[i][0]);
        assert_int_equal(observation_at(&all, i)->time, expected[i][1]);
        assert_int_equal(observation_at(&all, i)->tid, expected[i][2]);
    }
    assert_int_equal(observation_at(&all, 1)->mapping.end, 0x3000);
}

TEST(loss_is_counted_once)
{
    g_autoptr(GByteArray) file = new_pipe();

    add_sample(file, LOADS, 10, 0x1000);
    add_sample(file, STORES, 11, 0x1000);
    add(file, PERF_RECORD_LOST, 0, WORDS(STORES, 12, PAIR(7, 7), 20, STORES));
    add(file, PERF_RECORD_THROTTLE, 0, WORDS(21, LOADS, LOADS, PAIR(7, 7), 21, LOADS));

    IMPORTED from_the_ring = parse(file);

    assert_int_equal(observation_at(&from_the_ring, 0)->loss.count, 12);
    assert_int_equal(observation_at(&from_the_ring, 0)->loss.stream, 1);
    assert_int_equal(
        json_integer_value(json_object_get(observation_at(&from_the_ring, 1)->values, "throttles")),
        1);
    add(file, PERF_RECORD_LOST_SAMPLES, 0, WORDS(9, 0, 0, LOADS));
    add(file, PERF_RECORD_LOST_SAMPLES, 0, WORDS(3, 0, 0, DUMMY));
    add(file, PERF_RECORD_LOST_SAMPLES, 1U << 15, WORDS(1000, 0, 0, LOADS));

    IMPORTED totals = parse(file);

    assert_int_equal(totals.observations->len, 3);
    assert_int_equal(observation_at(&totals, 0)->loss.count, 9);
    assert_int_equal(observation_at(&totals, 0)->loss.stream, 0);
    assert_int_equal(observation_at(&totals, 1)->loss.count, 3);
    assert_true(observation_at(&totals, 1)->loss.stream == LOSS_OF_OBSERVATIONS);
}

TEST(finds_the_weight_behind_fields_of_any_length)
{
    g_autoptr(GByteArray) file = empty_pipe();
    struct perf_event_attr attr = precise(0x1cd, 3);

    attr.sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN |
                       PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT_STRUCT;
    attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
    attr.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | 1U << 19;
    declare(file, LOADS, attr);
    for (uint64_t i = 0; i < 2; i++)
        add(file, PERF_RECORD_SAMPLE, 0,
            WORDS(0x2000 - i, /* counts */ 2, 5, 5, 5, 5, /* chain */ 1, 5,
                  /* branches */ 1, 5, 5, 5, 5, 5, PAIR(300 + i, 5)));

    IMPORTED all = parse(file);

    assert_column(&all, COLUMN_LATENCY, "300 301");
    assert_column(&all, COLUMN_TIME, "0 1");
    assert_false(all.info.columns & COLUMN_BIT(COLUMN_TIME));
}

enum {
    NR_CPUS = 4,
    PER_CPU = 3000,
    NR_ROUNDS = 5,
    NR_SAMPLES = NR_CPUS * PER_CPU * NR_ROUNDS
};

/* Sample n has the time n and the address 8n. The first is written last, far out of its round. */
static void add_rounds(GByteArray *file)
{
    for (uint64_t round = 0; round < NR_ROUNDS; round++) {
        for (uint64_t i = 0; i < NR_CPUS * PER_CPU; i++) {
            const uint64_t n = 2 + (round * PER_CPU + i % PER_CPU) * NR_CPUS + i / PER_CPU;

            add_sample(file, LOADS, n, 8 * n);
        }
        add(file, 68, 0, "", 0);
    }
    add_sample(file, LOADS, 1, 8);
}

static void assert_all_rounds(const GByteArray *file)
{
    IMPORTED all = parse(file);

    assert_int_equal(all.samples.count, NR_SAMPLES + 1);
    for (size_t i = 0; i < all.samples.count; i++)
        assert_int_equal(all.samples.column[COLUMN_ADDRESS][i], 8 * (i + 1));
    assert_false(all.info.truncated);
}

TEST(orders_across_cpus_and_rounds)
{
    g_autoptr(GByteArray) file = new_pipe();

    add_rounds(file);
    assert_all_rounds(file);
}

TEST(records_span_compressed_records_of_both_kinds)
{
    g_autoptr(GByteArray) file = new_pipe();
    g_autoptr(GByteArray) plain = g_byte_array_new();

    add_rounds(plain);

    g_autofree uint8_t *packed = g_malloc(plain->len);
    const size_t size = ZSTD_compress(packed, plain->len, plain->data, plain->len, 1);

    for (size_t at = 0, n = 0; at < size; at += 1001, n++) {
        struct {
            uint64_t size;
            uint8_t data[1008];
        } piece = { .size = MIN(1001, size - at) };

        memcpy(piece.data, packed + at, piece.size);
        if (n % 2)
            add(file, 81, 0, piece.data, piece.size);
        else
            add(file, 83, 0, &piece, sizeof(piece));
    }
    assert_all_rounds(file);
}

struct supplier {
    uint64_t supplied, count;
    uint64_t (*time_of)(uint64_t n);
};

static bool supply(void *context, struct perf_event *event)
{
    struct supplier *supplier = context;

    *event = (struct perf_event){ .kind = EVENT_SAMPLE };
    event->sample.sample.value[COLUMN_TIME] = supplier->time_of(supplier->supplied);
    return supplier->supplied++ < supplier->count;
}

static uint64_t backwards_in_rounds(uint64_t n)
{
    return n ^ 8191;
}

TEST(holds_only_a_few_rounds_at_once)
{
    struct supplier supplier = { 0, 64 * 8192, backwards_in_rounds };
    struct batch batch = { 0 };
    struct event_order order;
    struct perf_event event;
    uint64_t delivered = 0;

    order_init(&order);
    while (supply(&supplier, &event))
        order_note(&order, &event);
    order_seal(&order, true);
    supplier.supplied = 0;
    while (order_read(&order, supply, &supplier, ALL_COLUMNS, &batch, NULL) > 0) {
        assert_in_range(supplier.supplied - delivered, 0, 3 * 8192);
        for (size_t i = 0; i < batch.samples.count; i++)
            assert_int_equal(batch.samples.column[COLUMN_TIME][i], delivered++);
        batch.samples.count = 0;
    }
    assert_int_equal(delivered, supplier.count);
    samples_release(&batch.samples);
    order_release(&order);
}

TEST(skips_attached_data_and_damaged_records)
{
    g_autoptr(GByteArray) file = new_pipe();

    add(file, 71, 0, WORDS(40, 0, 0, 0, 0));
    add_sample(file, LOADS, 1, 0xbad); /* 40 bytes of AUX data */
    add_sample(file, 99, 2, 0xbad);
    add(file, PERF_RECORD_SAMPLE, 0, WORDS(LOADS, PAIR(7, 7), 3));
    add_sample(file, LOADS, 4, 0x1000);

    IMPORTED all = parse(file);

    assert_column(&all, COLUMN_ADDRESS, "1000");
    assert_warned(&all, "damaged records of the perf.data (2)");
    assert_true(all.info.truncated);
}

TEST(names_what_only_perf_can_read)
{
    g_autoptr(GByteArray) file = new_pipe();

    add(file, 70, 0, WORDS(4));

    IMPORTED spe = parse(file);
    IMPORTED swapped = import_text(&perf_data_reader, "2ELIFREP");

    assert_contains(spe.diag.remedy, "perf script -i FILE --itrace=M");
    assert_contains(swapped.diag.cause, "big-endian");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_event_with_addresses_is_a_stream),
        cmocka_unit_test(what_was_already_running_is_there_from_the_start),
        cmocka_unit_test(loss_is_counted_once),
        cmocka_unit_test(finds_the_weight_behind_fields_of_any_length),
        cmocka_unit_test(orders_across_cpus_and_rounds),
        cmocka_unit_test(records_span_compressed_records_of_both_kinds),
        cmocka_unit_test(holds_only_a_few_rounds_at_once),
        cmocka_unit_test(skips_attached_data_and_damaged_records),
        cmocka_unit_test(names_what_only_perf_can_read),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
