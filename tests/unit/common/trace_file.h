/* tests/unit/common/trace_file.h - traces in memory: written, and read back as any input is. */
#ifndef TESTS_UNIT_COMMON_TRACE_FILE_H
#define TESTS_UNIT_COMMON_TRACE_FILE_H

#include <sys/mman.h>
#include <unistd.h>

#include "common/input/input.h"
#include "common/trace/writer.h"
#include "tests/unit/unit.h"

enum {
    START_TSC = 1000
};

/* Two streams; a tick is a nanosecond, counted from START_TSC. */
#define TRACE_HEADER                                                                               \
    "{\"source\":\"timer\",\"columns\":[0,1,6,99],\"tsc\":{\"hz\":1000000000,\"start\":1000},"     \
    "\"machine\":{\"page_size\":4096},\"streams\":["                                               \
    "{\"event\":\"a\",\"unit\":\"loads\",\"threshold\":30,\"role\":\"access\"},"                   \
    "{\"event\":\"b\",\"unit\":\"faults\",\"threshold\":0,\"role\":\"first-touch\"}]}"

struct draft {
    struct output output;
    struct diag diag;
    struct trace_writer *writer;
};

static inline void draft_start(struct draft *draft, const char *header_text)
{
    json_auto_t *header = json_loads(header_text, 0, NULL);

    *draft = (struct draft){ .output = { memfd_create("trace", 0), .path = g_strdup("trace") } };
    draft->writer = trace_writer_new(&draft->output, header, &draft->diag);
}

static inline GByteArray *draft_finish(struct draft *draft)
{
    GByteArray *bytes = g_byte_array_new();

    assert_int_equal(trace_writer_finish(draft->writer), 0);
    g_byte_array_set_size(bytes, (guint)trace_writer_size(draft->writer));
    assert_int_equal(lseek(draft->output.fd, 0, SEEK_END), bytes->len);
    assert_int_equal(pread(draft->output.fd, bytes->data, bytes->len, 0), bytes->len);
    trace_writer_free(draft->writer);
    output_close(&draft->output);
    return bytes;
}

/* Returns what opening, and then walking, returned. *info is left without its header. */
static inline int walk_bytes(const uint8_t *bytes, size_t size, uint32_t columns,
                             const struct event_visitor *visitor, void *context,
                             struct input_info *info, struct diag *diag)
{
    const int fd = memfd_create("trace", 0);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    struct input input;

    assert_int_equal(write(fd, bytes, size), size);

    int err = input_open(&input, path, diag);

    if (!err)
        err = input_walk(&input, columns, visitor, context, diag);
    *info = input.info;
    info->header = NULL;
    input_close(&input);
    close(fd);
    return err;
}

#endif
