/* Real recordings, against what perf reports of them. */
#include "tests/unit/common/imported.h"

#include "common/base/units.h"
#include "common/input/perf_data/header.h"
#include "common/perf/decode.h"
#include "common/perf/ring.h"

static const char *const pebs_files[] = { "perf-mem/pebs-ivybridge-a",
                                          "perf-mem/pebs-weight-struct" };

static GBytes *load(const char *name, const char *suffix)
{
    g_autofree char *full_name = g_strconcat(name, suffix, NULL);
    g_autofree char *path = shared_data(full_name);
    char *data;
    size_t size;

    assert_true(g_file_get_contents(path, &data, &size, NULL));
    return g_bytes_new_take(data, size);
}

static struct file_bytes bytes_of(GBytes *bytes)
{
    return (struct file_bytes){ g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes) };
}

static struct imported parse(const struct reader_ops *ops, GBytes *bytes)
{
    return import(ops, bytes_of(bytes).data, bytes_of(bytes).size);
}

/* `script` is the output of perf script --ns -F pid,tid,time,addr,weight,data_src,ip. */
static void assert_agrees(const struct imported *all, const char *script)
{
    static const struct {
        enum column column;
        guint base;
    } groups[] = { { COLUMN_PID, 10 },     { COLUMN_TID, 10 },         { COLUMN_TIME, 10 },
                   { COLUMN_ADDRESS, 16 }, { COLUMN_DATA_SOURCE, 16 }, { COLUMN_LATENCY, 10 },
                   { COLUMN_IP, 16 } };
    g_autoptr(GRegex) pattern =
        g_regex_new("(\\d+)/(\\d+) +([\\d.]+): +(\\w+) +(\\w+) \\|.* (\\d+) +(\\w+)\n", 0, 0, NULL);
    g_autoptr(GString) text = g_string_new(script);
    g_autoptr(GMatchInfo) match = NULL;
    size_t i = 0;

    g_string_replace(text, ".", "", 0);
    assert_int_equal(all->samples.count, 14);
    for (g_regex_match(pattern, text->str, 0, &match);
         i < all->samples.count && g_match_info_matches(match);
         g_match_info_next(match, NULL), i++) {
        for (size_t g = 0; g < G_N_ELEMENTS(groups); g++) {
            g_autofree char *value = g_match_info_fetch(match, (gint)g + 1);

            assert_int_equal(all->samples.column[groups[g].column][i],
                             g_ascii_strtoull(value, NULL, groups[g].base));
        }
    }
    assert_int_equal(i, 14);
}

TEST(pebs_files_agree_with_perf_sample_by_sample)
{
    const uint64_t thresholds[] = { 3, 64 };

    for (size_t f = 0; f < G_N_ELEMENTS(pebs_files); f++) {
        g_autoptr(GBytes) data = load(pebs_files[f], ".data");
        g_autoptr(GBytes) script = load(pebs_files[f], ".script.txt");
        IMPORTED binary = parse(&perf_data_reader, data);
        IMPORTED text = parse(&perf_script_reader, script);

        assert_agrees(&binary, g_bytes_get_data(script, NULL));
        assert_agrees(&text, g_bytes_get_data(script, NULL));
        assert_int_equal(binary.info.nr_streams, 1);
        assert_contains(binary.info.streams[0].event, f ? "LOAD_LATENCY" : "cpu/mem-loads/pp");
        assert_string_equal(binary.info.streams[0].unit, "loads");
        assert_int_equal(binary.info.streams[0].threshold, thresholds[f]);
        assert_false(binary.info.truncated);
    }
}

/* Returns the names of all of perf-variants. */
static GPtrArray *variants(void)
{
    g_autofree char *path = shared_data("perf-variants");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; (name = g_dir_read_name(folder));)
        if (g_str_has_suffix(name, ".data"))
            g_ptr_array_add(names, g_build_filename("perf-variants", name, NULL));
    assert_true(names->len > 0);
    return names;
}

TEST(every_variant_gives_perfs_sample_count)
{
    g_autoptr(GPtrArray) names = variants();

    for (guint i = 0; i < names->len; i++) {
        g_autoptr(GBytes) data = load(names->pdata[i], "");
        g_autoptr(GBytes) figures = load(names->pdata[i], ".expected");
        const char *line = strstr(g_bytes_get_data(figures, NULL), "\nsamples ");
        const uint64_t count = g_ascii_strtoull(line + strlen("\nsamples "), NULL, 10);
        g_autofree char *refusal = g_strdup_printf("has %s samples", format_count(count).text);
        IMPORTED all = parse(&perf_data_reader, data);

        assert_false(all.info.truncated);
        if (g_str_has_suffix(names->pdata[i], "-addr.data")) {
            assert_int_equal(all.samples.count, count);
        } else {
            assert_contains(all.diag.cause, refusal);
            assert_contains(all.diag.remedy, "perf mem record");
        }
    }
}

/* Writes as the kernel does. */
static void ring_put(struct ring *ring, uint8_t *data, const struct perf_record *record)
{
    for (size_t i = 0; i < record->header.size; i++)
        data[ring->control->data_head++ % ring->size] = record->bytes[i];
}

static bool has_sample(const struct imported *all, const struct sample *sample)
{
    for (size_t i = 0; i < all->samples.count; i++) {
        size_t c = 0;

        while (c < NR_COLUMNS && all->samples.column[c][i] == sample->value[c])
            c++;
        if (c == NR_COLUMNS)
            return true;
    }
    return false;
}

static bool has_mapping(const struct imported *all, const struct observation *map)
{
    for (guint i = all->observations->len; i-- > 0;) {
        const struct observation *seen = observation_at(all, i);

        if (seen->kind == OBSERVED_MAP && seen->time == map->time && seen->pid == map->pid &&
            seen->mapping.start == map->mapping.start && seen->mapping.end == map->mapping.end &&
            seen->mapping.name == map->mapping.name)
            return true;
    }
    return false;
}

/* Sends each record through a ring so that the wrap falls `before_wrap` bytes into it. */
static void feed_ring(const struct perf_header *header, size_t before_wrap,
                      const struct imported *all)
{
    const struct declared_event *loads = header->events.all->pdata[0];
    struct perf_event_mmap_page control = { 0 };
    uint8_t data[4096];
    struct ring ring = { &control, data, sizeof(data) };
    struct perf_records records;
    struct perf_record record;
    size_t nr_samples = 0, nr_mappings = 0;

    perf_records_init(&records, header->data);
    while (perf_records_next(&records, &record)) {
        g_autoptr(GByteArray) taken = g_byte_array_new();
        struct perf_event event;

        if (record.header.type != PERF_RECORD_SAMPLE && record.header.type != PERF_RECORD_MMAP2)
            continue;
        control.data_tail = (control.data_head / ring.size + 2) * ring.size - before_wrap;
        control.data_head = control.data_tail;
        ring_put(&ring, data, &record);
        ring_take(&ring, taken);
        assert_int_equal(control.data_tail, control.data_head);
        perf_decode(&loads->attr, 0, taken->data, &event);
        if (event.kind == EVENT_SAMPLE) {
            assert_true(has_sample(all, &event.sample.sample));
            nr_samples++;
        } else if (event.kind == EVENT_OBSERVATION && event.observation.time) {
            assert_true(has_mapping(all, &event.observation));
            nr_mappings++;
        }
    }
    perf_records_release(&records);
    assert_int_equal(nr_samples, all->samples.count);
    assert_true(nr_mappings > 0);
}

TEST(the_live_ring_gives_the_same_events_across_its_wrap)
{
    for (size_t f = 0; f < G_N_ELEMENTS(pebs_files); f++) {
        g_autoptr(GBytes) data = load(pebs_files[f], ".data");
        IMPORTED all = parse(&perf_data_reader, data);
        struct perf_header header;

        assert_int_equal(perf_header_read(bytes_of(data), &header, &all.diag), 0);
        for (size_t before_wrap = 0; before_wrap <= 80; before_wrap += 8)
            feed_ring(&header, before_wrap, &all);
        declared_release(&header.events);
    }
}

TEST(a_cut_file_gives_what_is_whole)
{
    g_autoptr(GBytes) data = load(pebs_files[0], ".data");
    const struct file_bytes file = bytes_of(data);
    IMPORTED whole = parse(&perf_data_reader, data);
    size_t nr_samples = 0;

    for (size_t size = 8; size < file.size; size += 13) {
        IMPORTED cut = import(&perf_data_reader, file.data, size);

        assert_in_range(cut.samples.count, nr_samples, nr_samples + 1);
        nr_samples = cut.samples.count;
        if (nr_samples == 0) {
            assert_contains(cut.diag.cause, "cut or damaged");
            continue;
        }
        assert_true(cut.info.truncated);
        assert_string_equal(cut.info.streams[0].unit, "loads");
        assert_memory_equal(cut.samples.column[COLUMN_ADDRESS],
                            whole.samples.column[COLUMN_ADDRESS], nr_samples * sizeof(uint64_t));
    }
    assert_int_equal(nr_samples, whole.samples.count);
}

TEST(survives_corruption)
{
    g_autoptr(GPtrArray) names = variants();

    g_ptr_array_add(names, g_strconcat(pebs_files[0], ".data", NULL));
    g_ptr_array_add(names, g_strconcat(pebs_files[1], ".data", NULL));
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(GBytes) data = load(names->pdata[i], "");
        const struct file_bytes file = bytes_of(data);

        import_corrupted(&perf_data_reader, file.data, file.size, file.size < 50000 ? 400 : 40);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pebs_files_agree_with_perf_sample_by_sample),
        cmocka_unit_test(every_variant_gives_perfs_sample_count),
        cmocka_unit_test(the_live_ring_gives_the_same_events_across_its_wrap),
        cmocka_unit_test(a_cut_file_gives_what_is_whole),
        cmocka_unit_test(survives_corruption),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
