/* A detached writer, whose output is a pipe that nobody reads until the test does. */
#include <errno.h>
#include <fcntl.h>

#include "common/base/units.h"
#include "tests/unit/common/trace_file.h"

struct jam {
    struct draft draft;
    int reader;
    uint64_t nr_samples, nr_observations; /* written */
};

struct found {
    uint64_t nr_samples, nr_observations;
    struct input_info info;
};

static uint64_t address_of(uint64_t number)
{
    return (number + 1) * UINT64_C(0x9e3779b97f4a7c15) >> 17;
}

static void jam_start(struct jam *jam, struct backlog_limits limits)
{
    json_auto_t *header = json_loads(TRACE_HEADER, 0, NULL);
    int ends[2];

    assert_int_equal(pipe(ends), 0);
    fcntl(ends[1], F_SETPIPE_SZ, 4096);
    *jam = (struct jam){ .draft.output = { ends[1], .path = g_strdup("pipe") }, .reader = ends[0] };
    jam->draft.writer = trace_writer_new(&jam->draft.output, header, &jam->draft.diag);
    assert_true(trace_writer_detach(jam->draft.writer, limits));
}

static uint64_t next_time(const struct jam *jam)
{
    return START_TSC + jam->nr_samples + jam->nr_observations;
}

static void write_sample(struct jam *jam)
{
    const struct sample sample = { { [COLUMN_TIME] = next_time(jam),
                                     [COLUMN_ADDRESS] = address_of(jam->nr_samples),
                                     [COLUMN_PERIOD] = 1 } };

    trace_write_sample(jam->draft.writer, &sample);
    jam->nr_samples++;
}

static void write_mapping(struct jam *jam)
{
    const uint64_t start = address_of(jam->nr_observations);
    const struct observation seen = { .kind = OBSERVED_MAP,
                                      .time = next_time(jam),
                                      .mapping = { start, start + 1, .name = "" } };

    trace_write_observation(jam->draft.writer, &seen);
    jam->nr_observations++;
}

static int check_samples(void *context, const struct samples *samples, size_t from, size_t to)
{
    struct found *found = context;

    for (size_t i = from; i < to; i++)
        assert_int_equal(samples->column[COLUMN_ADDRESS][i], address_of(found->nr_samples++));
    return 0;
}

static int check_mapping(void *context, const struct observation *seen)
{
    struct found *found = context;

    assert_int_equal(seen->mapping.start, address_of(found->nr_observations++));
    return 0;
}

static void *read_all(void *context)
{
    const struct jam *jam = context;
    GByteArray *bytes = g_byte_array_new();
    uint8_t buffer[4096];

    for (ssize_t size; (size = read(jam->reader, buffer, sizeof(buffer))) > 0;)
        g_byte_array_append(bytes, buffer, (guint)size);
    return bytes;
}

static struct found jam_clear(struct jam *jam, int expected)
{
    GThread *thread = g_thread_new("reader", read_all, jam);
    struct found found = { 0 };
    struct diag diag = { 0 };

    assert_int_equal(trace_writer_finish(jam->draft.writer), expected);
    trace_writer_free(jam->draft.writer);
    output_close(&jam->draft.output);

    g_autoptr(GByteArray) bytes = g_thread_join(thread);

    close(jam->reader);
    assert_int_equal(walk_bytes(bytes->data, bytes->len, ALL_COLUMNS,
                                &(struct event_visitor){ check_samples, check_mapping }, &found,
                                &found.info, &diag),
                     0);
    diag_clear(&diag);
    return found;
}

TEST(a_blocked_output_ends_the_room_for_samples_and_keeps_all_that_was_taken)
{
    struct jam jam;

    jam_start(&jam, (struct backlog_limits){ 20 * MIB, 40 * MIB });
    while (trace_writer_has_room(jam.draft.writer) && jam.nr_samples < 1000000)
        write_sample(&jam);
    /* A chunk is 65,536 samples of 14 columns, or 7 MiB. */
    assert_int_equal(jam.nr_samples, 3 * 65536);
    for (int i = 0; i < 100; i++) {
        write_mapping(&jam);
        assert_int_equal(trace_writer_flush(jam.draft.writer), 0);
    }

    const struct found found = jam_clear(&jam, 0);

    assert_int_equal(found.nr_samples, jam.nr_samples);
    assert_int_equal(found.nr_observations, 100);
    assert_false(found.info.truncated);
}

TEST(observations_past_their_limit_end_the_trace_with_an_error)
{
    uint64_t nr_accepted = 0;
    struct jam jam;

    jam_start(&jam, (struct backlog_limits){ MIB, 4 * MIB });
    while (!trace_writer_error(jam.draft.writer) && jam.nr_observations < 200000) {
        nr_accepted = jam.nr_observations;
        for (int i = 0; i < 5000; i++)
            write_mapping(&jam);
        trace_writer_flush(jam.draft.writer);
    }

    const struct found found = jam_clear(&jam, -ENOBUFS);

    assert_contains(jam.draft.diag.cause, "the recording ends early");
    assert_in_range(nr_accepted, 5000, 4 * MIB / 70); /* each takes more than 70 bytes */
    assert_int_equal(found.nr_observations, nr_accepted);
    assert_true(found.info.truncated);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blocked_output_ends_the_room_for_samples_and_keeps_all_that_was_taken),
        cmocka_unit_test(observations_past_their_limit_end_the_trace_with_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
