/* tests/unit/common/imported.h - everything that a reader makes of some bytes. */
#ifndef TESTS_UNIT_COMMON_IMPORTED_H
#define TESTS_UNIT_COMMON_IMPORTED_H

#include "tests/unit/unit.h"

#include <inttypes.h>

#include "common/events/observation.h"
#include "common/input/reader.h"

struct imported {
    int status;
    struct input_info info;
    struct samples samples;
    GArray *observations;
    struct diag diag;
};

static inline void imported_clear(struct imported *imported)
{
    samples_release(&imported->samples);
    g_clear_pointer(&imported->observations, g_array_unref);
    diag_clear(&imported->diag);
}

#define IMPORTED __attribute__((cleanup(imported_clear))) struct imported

static inline const struct observation *observation_at(const struct imported *all, guint index)
{
    assert_true(index < all->observations->len);
    return &g_array_index(all->observations, struct observation, index);
}

/* Checks what reader.h promises of every batch. */
static inline void add_batch(struct imported *all, const struct batch *batch)
{
    const uint64_t *times = all->samples.column[COLUMN_TIME];
    uint64_t sampled = all->samples.count ? times[all->samples.count - 1] : 0;
    uint64_t observed =
        all->observations->len ? observation_at(all, all->observations->len - 1)->time : 0;

    sampled = MAX(sampled, observed);
    observed = sampled;
    for (guint i = 0; i < batch->observations->len; i++) {
        const struct observation *seen = &g_array_index(batch->observations, struct observation, i);

        assert_true(seen->time >= observed);
        observed = seen->time;
        g_array_append_vals(all->observations, seen, 1);
    }
    for (size_t i = 0; i < batch->samples.count; i++) {
        struct sample sample;

        for (size_t c = 0; c < NR_COLUMNS; c++)
            sample.value[c] = batch->samples.column[c][i];
        assert_true(sample.value[COLUMN_TIME] >= sampled);
        assert_true(sample.value[COLUMN_STREAM] < all->info.nr_streams);
        assert_true(sample.value[COLUMN_PERIOD] > 0);
        sampled = sample.value[COLUMN_TIME];
        samples_append(&all->samples, &sample);
    }
}

/*
 * Reads a copy of exactly `size` bytes, so that a sanitizer sees any overrun. The events are
 * those of a pass that follows an abandoned one. The status is 1 for bytes of another format.
 */
static inline struct imported import(const struct reader_ops *ops, const void *data, size_t size)
{
    g_autofree uint8_t *copy = g_memdup2(data, MAX(size, 1));
    const struct file_bytes file = { copy, size };
    struct imported all = { .observations = g_array_new(FALSE, FALSE, sizeof(struct observation)) };
    struct batch batch = { .observations = g_array_copy(all.observations) };
    void *state = NULL;

    g_array_set_clear_func(all.observations, observation_clear);
    all.status = ops->recognises(file) ? ops->open(file, &all.info, &state, &all.diag) : 1;
    if (all.status == 0) {
        ops->read(state, ALL_COLUMNS, &batch, &all.diag);
        ops->rewind(state);
        do {
            batch.samples.count = 0;
            g_array_set_size(batch.observations, 0);
            all.status = ops->read(state, ALL_COLUMNS, &batch, &all.diag);
            if (all.status > 0)
                add_batch(&all, &batch);
        } while (all.status > 0);
        ops->close(state);
    }
    if (all.status < 0)
        assert_true(all.diag.cause[0] && all.diag.remedy[0]);
    samples_release(&batch.samples);
    g_array_unref(batch.observations);
    return all;
}

static inline struct imported import_text(const struct reader_ops *ops, const char *text)
{
    return import(ops, text, strlen(text));
}

/* `expected` lists the column's values, in hexadecimal for addresses and the data source. */
static inline void assert_column(const struct imported *all, enum column column,
                                 const char *expected)
{
    const bool hex =
        column == COLUMN_ADDRESS || column == COLUMN_IP || column == COLUMN_DATA_SOURCE;
    g_autoptr(GString) values = g_string_new(all->diag.cause);

    for (size_t i = 0; i < all->samples.count; i++)
        g_string_append_printf(values, hex ? "%s%" PRIx64 : "%s%" PRIu64, i ? " " : "",
                               all->samples.column[column][i]);
    assert_string_equal(values->str, expected);
}

static inline void assert_warned(const struct imported *all, const char *part)
{
    for (guint i = 0; all->diag.warnings && i < all->diag.warnings->len; i++)
        if (strstr(all->diag.warnings->pdata[i], part))
            return;
    fail_msg("no warning has \"%s\"", part);
}

/* Overwrites and cuts at random. Whatever comes of it must keep the promises checked above. */
static inline void import_corrupted(const struct reader_ops *ops, const void *data, size_t size,
                                    uint32_t rounds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)size);
    const uint8_t *original = data;

    for (uint32_t round = 0; round < rounds; round++) {
        g_autofree uint8_t *bytes = g_memdup2(data, size);
        const gint32 end = (gint32)(round % 3 ? size : MIN(size, 600));

        for (gint32 n = g_rand_int_range(random, 1, 9); n > 0; n--) {
            const uint8_t choices[] = { 0, 0xff, (uint8_t)g_rand_int(random),
                                        original[g_rand_int_range(random, 0, (gint32)size)] };

            bytes[g_rand_int_range(random, 0, end)] = choices[g_rand_int_range(random, 0, 4)];
        }

        IMPORTED all = import(ops, bytes,
                              round % 4 ? size : (size_t)g_rand_int_range(random, 1, (gint32)size));

        assert_true(all.status != 0 || all.info.nr_streams > 0);
    }
}

#endif
