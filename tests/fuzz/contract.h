/* tests/fuzz/contract.h - hold a reader to what common/input/reader.h promises. */
#ifndef TESTS_FUZZ_CONTRACT_H
#define TESTS_FUZZ_CONTRACT_H

#include "common/events/observation.h"
#include "tests/fuzz/fuzz.h"

/* A few bytes can stand for millions of samples, and more of them show nothing new. */
enum {
    ENOUGH_SAMPLES = 20000
};

struct pass {
    uint64_t nr_samples, nr_observations;
    uint64_t address_sum;
    uint64_t sample_time, observation_time;
    int result;
};

static inline void check_batch(const struct input_info *info, const struct batch *batch,
                               struct pass *pass)
{
    uint64_t *const *column = batch->samples.column;

    for (size_t i = 0; i < batch->samples.count; i++) {
        g_assert(column[COLUMN_TIME][i] >= pass->sample_time);
        g_assert(column[COLUMN_STREAM][i] < info->nr_streams);
        g_assert(column[COLUMN_PERIOD][i] > 0);
        pass->sample_time = column[COLUMN_TIME][i];
        pass->address_sum += column[COLUMN_ADDRESS][i];
    }
    for (guint i = 0; i < batch->observations->len; i++) {
        const struct observation *seen = &g_array_index(batch->observations, struct observation, i);

        g_assert(seen->time >= pass->observation_time);
        g_assert(seen->kind != OBSERVED_MAP || seen->mapping.start < seen->mapping.end);
        g_assert(seen->kind != OBSERVED_LOSS || seen->loss.stream < (int32_t)info->nr_streams);
        pass->observation_time = seen->time;
    }
    pass->nr_samples += batch->samples.count;
    pass->nr_observations += batch->observations->len;
}

static inline struct pass make_pass(const struct reader_ops *ops, void *state,
                                    const struct input_info *info, struct diag *diag)
{
    struct batch batch = { .observations = g_array_new(FALSE, FALSE, sizeof(struct observation)) };
    struct pass pass = { 0 };

    g_array_set_clear_func(batch.observations, observation_clear);
    ops->rewind(state);
    while (pass.nr_samples < ENOUGH_SAMPLES &&
           (pass.result = ops->read(state, ALL_COLUMNS, &batch, diag)) > 0) {
        check_batch(info, &batch, &pass);
        ops->position(state);
        batch.samples.count = 0;
        g_array_set_size(batch.observations, 0);
    }
    samples_release(&batch.samples);
    g_array_unref(batch.observations);
    return pass;
}

/* The bytes are read where they lie, since the sanitizer cannot guard a mapped file's end. */
static inline void check_reader(const struct reader_ops *ops, const uint8_t *data, size_t size)
{
    const struct file_bytes file = { data, size };
    struct input_info info = { 0 };
    struct diag diag = { 0 };
    void *state;

    if (!size || !ops->recognises(file))
        return;
    if (ops->open(file, &info, &state, &diag) == 0) {
        const struct pass first = make_pass(ops, state, &info, &diag);
        const struct pass second = make_pass(ops, state, &info, &diag);

        g_assert(first.result == second.result && first.nr_samples == second.nr_samples &&
                 first.nr_observations == second.nr_observations &&
                 first.address_sum == second.address_sum);
        g_assert(!info.truncated || diag.warnings);
        if (first.result < 0)
            check_refusal(&diag);
        ops->close(state);
    } else {
        check_refusal(&diag);
    }
    json_decref(info.header);
    diag_clear(&diag);
}

#endif
