/*
 * for_peers oracle|perf INPUT - print an input's samples in a peer's own format.
 *
 * `oracle` is libCacheSim's oracleGeneral, of 4 KiB pages and without next accesses. `perf` is a
 * perf.data as perf record would leave it: in rounds, and within each one CPU after another.
 */
#include <linux/perf_event.h>
#include <stdio.h>

#include "common/input/input.h"

enum {
    ROUND_SAMPLES = 8192,
    RECORD_FINISHED_ROUND = 68
};

struct __attribute__((packed)) oracle_request {
    uint32_t seconds;
    uint64_t object;
    uint32_t size;
    int64_t next_access;
};

struct sample_record {
    struct perf_event_header header;
    uint64_t ip;
    uint32_t pid, tid;
    uint64_t time, address, cpu, period, latency, data_source;
};

struct section {
    uint64_t offset, size;
};

struct file_head {
    char magic[8];
    uint64_t header_size, attr_size;
    struct section attrs, data, event_types;
    uint64_t features[4];
    struct perf_event_attr attr;
    struct section ids;
};

static int print_requests(void *context G_GNUC_UNUSED, const struct samples *samples, size_t from,
                          size_t to)
{
    for (size_t i = from; i < to; i++) {
        const uint64_t address = samples->column[COLUMN_ADDRESS][i];
        const struct oracle_request request = {
            (uint32_t)(samples->column[COLUMN_TIME][i] / 1000000000), address >> 12, 1, -1
        };

        if (address_is_usable(address))
            fwrite(&request, sizeof(request), 1, stdout);
    }
    return 0;
}

static void print_record(const struct samples *samples, size_t i)
{
    uint64_t *const *column = samples->column;
    const struct sample_record record = {
        .header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, sizeof(record) },
        .ip = column[COLUMN_IP][i],
        .pid = (uint32_t)column[COLUMN_PID][i],
        .tid = (uint32_t)column[COLUMN_TID][i],
        .time = column[COLUMN_TIME][i] + 1,
        .address = column[COLUMN_ADDRESS][i],
        .cpu = column[COLUMN_CPU][i],
        .period = column[COLUMN_PERIOD][i],
        .latency = column[COLUMN_LATENCY][i],
        .data_source = column[COLUMN_DATA_SOURCE][i],
    };

    fwrite(&record, sizeof(record), 1, stdout);
}

static int print_rounds(void *context G_GNUC_UNUSED, const struct samples *samples, size_t from,
                        size_t to)
{
    const struct perf_event_header finished = { RECORD_FINISHED_ROUND, 0, sizeof(finished) };

    for (; from < to; from += ROUND_SAMPLES) {
        for (uint64_t parity = 0; parity < 2; parity++)
            for (size_t i = from; i < MIN(from + ROUND_SAMPLES, to); i++)
                if (samples->column[COLUMN_CPU][i] % 2 == parity)
                    print_record(samples, i);
        fwrite(&finished, sizeof(finished), 1, stdout);
    }
    return 0;
}

static void print_head(uint64_t file_size)
{
    const uint64_t header_size = offsetof(struct file_head, attr);
    const struct file_head head = {
        .magic = { 'P', 'E', 'R', 'F', 'I', 'L', 'E', '2' },
        .header_size = header_size,
        .attr_size = sizeof(head) - header_size,
        .attrs = { header_size, sizeof(head) - header_size },
        .data = { sizeof(head), file_size - sizeof(head) },
        .attr = { .type = PERF_TYPE_HARDWARE,
                  .size = sizeof(head.attr),
                  .config = PERF_COUNT_HW_CACHE_MISSES,
                  .sample_period = 1,
                  .sample_id_all = 1,
                  .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                 PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD |
                                 PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC },
    };

    fseek(stdout, 0, SEEK_SET);
    fwrite(&head, sizeof(head), 1, stdout);
}

int main(int argc, char **argv)
{
    struct diag diag = { 0 };
    struct input input;

    if (argc != 3) {
        fputs("usage: for_peers oracle|perf INPUT > FILE\n", stderr);
        return 2;
    }

    const bool is_perf = strcmp(argv[1], "perf") == 0;
    const struct event_visitor visitor = { .samples = is_perf ? print_rounds : print_requests };
    int err = input_open(&input, argv[2], &diag);

    if (is_perf)
        print_head(sizeof(struct file_head));
    if (!err)
        err = input_walk(&input, ALL_COLUMNS, &visitor, NULL, &diag);
    if (is_perf)
        print_head((uint64_t)ftell(stdout));
    diag_print(&diag);
    input_close(&input);
    return err || fflush(stdout) != 0;
}
