/* Traces that are cut, damaged, or written by a later version. */
#include <errno.h>
#include <zstd.h>

#include "common/trace/block.h"
#include "tests/unit/common/trace_file.h"

enum {
    NR_CHUNKS = 3,
    CHUNK_SAMPLES = 20,
    ALL_CHUNKS = (1 << NR_CHUNKS) - 1
};

/* Chunk i lies from edges[i] to edges[i + 1], and its events happen in the i-th microsecond. */
static GByteArray *write_chunks(size_t edges[NR_CHUNKS + 1])
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    struct draft draft;

    draft_start(&draft, TRACE_HEADER);
    edges[0] = trace_writer_size(draft.writer);
    for (uint64_t chunk = 0; chunk < NR_CHUNKS; chunk++) {
        const uint64_t time = START_TSC + 1000 * chunk;

        trace_write_observation(draft.writer, &(struct observation){ OBSERVED_EXIT, .time = time });
        for (uint64_t i = 0; i < CHUNK_SAMPLES; i++)
            trace_write_sample(draft.writer,
                               &(struct sample){ { [COLUMN_TIME] = time + i,
                                                   [COLUMN_ADDRESS] = g_rand_int(random),
                                                   [COLUMN_PERIOD] = 1 } });
        trace_writer_flush(draft.writer);
        edges[chunk + 1] = trace_writer_size(draft.writer);
    }
    return draft_finish(&draft);
}

struct outcome {
    int error;
    uint32_t nr_events[NR_CHUNKS];
    bool truncated;
    char said[2048]; /* the cause of the error, then the warnings */
};

static void count_event(struct outcome *outcome, uint64_t time)
{
    assert_true(time / 1000 < NR_CHUNKS);
    outcome->nr_events[time / 1000]++;
}

static int count_samples(void *outcome, const struct samples *samples, size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        count_event(outcome, samples->column[COLUMN_TIME][i]);
    return 0;
}

static int count_observation(void *outcome, const struct observation *observation)
{
    count_event(outcome, observation->time);
    return 0;
}

static struct outcome read_bytes(const uint8_t *bytes, size_t size, uint32_t columns)
{
    const struct event_visitor visitor = { count_samples, count_observation };
    struct outcome outcome = { 0 };
    struct input_info info;
    struct diag diag = { 0 };

    outcome.error = walk_bytes(bytes, size, columns, &visitor, &outcome, &info, &diag);
    outcome.truncated = info.truncated;
    g_strlcpy(outcome.said, diag.cause, sizeof(outcome.said));
    for (guint i = 0; diag.warnings && i < diag.warnings->len; i++)
        g_strlcat(outcome.said, diag.warnings->pdata[i], sizeof(outcome.said));
    diag_clear(&diag);
    return outcome;
}

/* Checks that exactly the chunks in the mask `kept` are read, whole, and that a warning says why.
 */
static void assert_partial(struct outcome outcome, uint32_t kept, const char *warning)
{
    assert_int_equal(outcome.error, 0);
    for (size_t i = 0; i < NR_CHUNKS; i++)
        assert_int_equal(outcome.nr_events[i], kept >> i & 1 ? CHUNK_SAMPLES + 1 : 0);
    assert_true(outcome.truncated);
    assert_contains(outcome.said, warning);
}

TEST(a_cut_at_any_byte_leaves_the_whole_chunks)
{
    size_t edges[NR_CHUNKS + 1];
    g_autoptr(GByteArray) bytes = write_chunks(edges);

    for (size_t size = 1; size < bytes->len; size++) {
        uint32_t kept = 0;

        for (size_t i = 0; i < NR_CHUNKS; i++)
            kept |= (uint32_t)(edges[i + 1] <= size) << i;
        assert_partial(read_bytes(bytes->data, size, ALL_COLUMNS), kept, "truncated");
    }
    assert_false(read_bytes(bytes->data, bytes->len, ALL_COLUMNS).truncated);
}

TEST(a_changed_byte_costs_its_chunk_whichever_columns_are_read)
{
    size_t edges[NR_CHUNKS + 1];
    g_autoptr(GByteArray) bytes = write_chunks(edges);

    for (size_t i = 0; i < NR_CHUNKS; i++) {
        for (size_t at = edges[i]; at < edges[i + 1]; at++) {
            const uint32_t kept = ALL_CHUNKS ^ 1U << i;

            bytes->data[at] ^= 0x10;
            assert_partial(read_bytes(bytes->data, bytes->len, ALL_COLUMNS), kept, "damaged");
            assert_partial(read_bytes(bytes->data, bytes->len, 0), kept, "damaged");
            bytes->data[at] ^= 0x10;
        }
    }
}

TEST(missing_bytes_cost_only_their_chunk)
{
    size_t edges[NR_CHUNKS + 1];
    g_autoptr(GByteArray) bytes = write_chunks(edges);

    for (size_t end = edges[2]; end > edges[1]; end--) {
        g_byte_array_remove_index(bytes, (guint)end - 1);
        assert_partial(read_bytes(bytes->data, bytes->len, ALL_COLUMNS), 0x5, "damaged");
    }
}

TEST(a_damaged_header_is_refused)
{
    size_t edges[NR_CHUNKS + 1];
    g_autoptr(GByteArray) bytes = write_chunks(edges);

    for (size_t at = offsetof(struct block_head, version); at < edges[0]; at++) {
        bytes->data[at] ^= 0x10;

        const struct outcome outcome = read_bytes(bytes->data, bytes->len, ALL_COLUMNS);

        assert_int_equal(outcome.error, -EINVAL);
        assert_contains(outcome.said, "header is damaged");
        bytes->data[at] ^= 0x10;
    }
}

TEST(bytes_after_the_index_are_ignored_with_a_warning)
{
    size_t edges[NR_CHUNKS + 1];
    g_autoptr(GByteArray) bytes = write_chunks(edges);

    g_byte_array_append(bytes, (const uint8_t *)"extra", 5);

    const struct outcome outcome = read_bytes(bytes->data, bytes->len, ALL_COLUMNS);

    assert_false(outcome.truncated);
    assert_contains(outcome.said, "5 bytes follow");
}

/* A block with one part, as some other writer might make it. */
struct forged {
    uint8_t version, kind, flags;
    struct block_part part;
    const char *text;
};

static void append_forged(GByteArray *bytes, uint32_t sequence, struct forged forged)
{
    struct block block = {
        .head = { .version = forged.version ? forged.version : TRACE_VERSION,
                  .kind = forged.kind,
                  .flags = forged.flags,
                  .nr_parts = 1,
                  .sequence = sequence,
                  .first = START_TSC,
                  .last = START_TSC },
        .parts = { forged.part },
    };
    const char *text = forged.text ? forged.text : "";
    uint8_t frame[1024];

    block.parts[0].base = strlen(text);
    block.parts[0].stored = (uint32_t)ZSTD_compress(frame, sizeof(frame), text, strlen(text), 1);
    block_append(bytes, &block, frame);
}

static const struct forged HEADER = { .kind = BLOCK_HEADER,
                                      .part.id = PART_JSON,
                                      .text = TRACE_HEADER };

#define RECORDS(lines)                                                                             \
    ((struct forged){ .kind = BLOCK_CHUNK, .part.id = PART_JSON, .text = (lines) })
#define EXIT_RECORD "{\"kind\":\"exit\",\"time\":1000,\"pid\":1,\"tid\":1,\"new\":[]}\n"

/* Reads a header, the block, a chunk with one event, and an index. */
static struct outcome read_forged(struct forged header, struct forged block)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    append_forged(bytes, 0, header);
    append_forged(bytes, 1, block);
    append_forged(bytes, 2, RECORDS(EXIT_RECORD));
    append_forged(bytes, 3, (struct forged){ .kind = BLOCK_INDEX, .part.id = PART_JSON });
    return read_bytes(bytes->data, bytes->len, 0);
}

static void assert_skipped(struct forged block)
{
    const struct outcome outcome = read_forged(HEADER, block);

    assert_int_equal(outcome.error, 0);
    assert_int_equal(outcome.nr_events[0], 1);
    assert_false(outcome.truncated);
    assert_string_equal(outcome.said, "");
}

static void assert_too_new(struct outcome outcome, const char *cause)
{
    assert_int_equal(outcome.error, -ENOTSUP);
    assert_contains(outcome.said, cause);
}

TEST(unknown_optional_things_are_skipped)
{
    assert_skipped((struct forged){ .kind = 9, .part = { .id = 99, .flags = FLAG_REQUIRED } });
    assert_skipped((struct forged){ .kind = BLOCK_CHUNK, .part = { .id = 99, .encoding = 9 } });
    assert_skipped(RECORDS("{\"kind\":\"new\",\"time\":1000}\n"));
}

TEST(unknown_required_things_are_refused)
{
    const struct forged block = { .kind = 9, .flags = FLAG_REQUIRED };
    const struct forged part = { .kind = BLOCK_CHUNK,
                                 .part = { .id = 99, .flags = FLAG_REQUIRED } };
    const struct forged encoding = { .kind = BLOCK_CHUNK,
                                     .part = { .id = COLUMN_IP, .encoding = 9 } };
    struct forged header = HEADER;

    assert_too_new(read_forged(HEADER, block), "unknown kind of block");
    assert_too_new(read_forged(HEADER, part), "unknown part 99");
    assert_too_new(read_forged(HEADER, encoding), "unknown encoding 9");
    assert_too_new(read_forged(HEADER, RECORDS("{\"kind\":\"new\",\"required\":true}\n")),
                   "unknown kind of record");
    header.part = part.part;
    assert_too_new(read_forged(header, RECORDS("")), "unknown part 99");
}

TEST(a_newer_version_is_refused_with_both_numbers)
{
    struct forged header = HEADER;

    header.version = 2;
    assert_too_new(read_forged(header, RECORDS("")), "version 2, and this pact reads up to 1");
}

TEST(a_chunk_with_an_impossible_record_is_left_out)
{
    static const char *const lines[] = {
        "not JSON\n",
        "{\"kind\":\"exit\",\"time\":1000}",
        "{\"kind\":\"exit\",\"time\":999}\n",
        "{\"kind\":\"exit\",\"time\":1001}\n",
        "{\"kind\":\"exec\",\"time\":1000}\n",
        "{\"kind\":\"end\",\"time\":1000,\"values\":5}\n",
        "{\"kind\":\"loss\",\"time\":1000,\"stream\":2,\"count\":1}\n",
        "{\"kind\":\"loss\",\"time\":1000,\"stream\":-2,\"count\":1}\n",
        "{\"kind\":\"loss\",\"time\":1000,\"stream\":0,\"count\":-1}\n",
        "{\"kind\":\"map\",\"time\":1000,\"mapping\":[4096,0,3,false,0,0,\"\"]}\n",
        "{\"kind\":\"scan\",\"time\":1000,\"mappings\":[],\"resident\":[1,1]}\n",
        "{\"kind\":\"scan\",\"time\":1000,\"mappings\":[],\"resident\":[1,1,3]}\n",
        "{\"kind\":\"scan\",\"time\":1000,\"mappings\":[],\"resident\":[-1,1,0]}\n",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *text = g_strconcat(EXIT_RECORD, lines[i], NULL);
        const struct outcome outcome = read_forged(HEADER, RECORDS(text));

        assert_int_equal(outcome.error, 0);
        assert_int_equal(outcome.nr_events[0], 1);
        assert_contains(outcome.said, "damaged");
    }
}

TEST(a_repeated_block_counts_once)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    append_forged(bytes, 0, HEADER);
    append_forged(bytes, 1, RECORDS(EXIT_RECORD));
    append_forged(bytes, 1, RECORDS(EXIT_RECORD));
    assert_int_equal(read_bytes(bytes->data, bytes->len, 0).nr_events[0], 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_at_any_byte_leaves_the_whole_chunks),
        cmocka_unit_test(a_changed_byte_costs_its_chunk_whichever_columns_are_read),
        cmocka_unit_test(missing_bytes_cost_only_their_chunk),
        cmocka_unit_test(a_damaged_header_is_refused),
        cmocka_unit_test(bytes_after_the_index_are_ignored_with_a_warning),
        cmocka_unit_test(unknown_optional_things_are_skipped),
        cmocka_unit_test(unknown_required_things_are_refused),
        cmocka_unit_test(a_newer_version_is_refused_with_both_numbers),
        cmocka_unit_test(a_chunk_with_an_impossible_record_is_left_out),
        cmocka_unit_test(a_repeated_block_counts_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
