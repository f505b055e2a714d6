#include "common/perf/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/perf/open.h"

static struct perf_group *tap_at(const struct channel *channel, guint index)
{
    return &g_array_index(channel->taps, struct perf_group, index);
}

struct channel *channel_new(const struct event_request *request, uint32_t cpu, bool at_exec)
{
    struct channel *channel = g_new(struct channel, 1);
    struct perf_event_attr *attr = &channel->request.attr;

    *channel = (struct channel){
        .request = *request,
        .cpu = cpu,
        .taps = g_array_new(FALSE, FALSE, sizeof(struct perf_group)),
        .records = g_byte_array_new(),
    };
    attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    if (!at_exec)
        attr->sample_type |= PERF_SAMPLE_IDENTIFIER;
    attr->sample_id_all = attr->inherit = attr->watermark = 1;
    attr->disabled = at_exec || request->dormant;
    attr->enable_on_exec = at_exec && !request->dormant;
    attr->use_clockid = !request->batched;
    attr->clockid = request->batched ? 0 : PACT_CLOCK;
    attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | READ_FORMAT_LOST;
    return channel;
}

void channel_free(void *data)
{
    struct channel *channel = data;

    while (channel->taps->len)
        channel_close_last(channel);
    g_array_unref(channel->taps);
    g_byte_array_unref(channel->records);
    g_free(channel);
}

static int connect_ring(struct channel *channel, int fd, size_t ring_bytes, int epoll,
                        struct diag *diag)
{
    if (channel->ring.control)
        return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, tap_at(channel, 0)->event) < 0
                   ? diag_errno(diag, NULL, "cannot share a sample buffer between threads")
                   : 0;

    const int err = ring_map(&channel->ring, fd, ring_bytes);

    if (err == -EPERM || err == -ENOMEM)
        return -ENOBUFS;
    if (err)
        return diag_set(diag, err, NULL, "cannot map a sample buffer: %s", g_strerror(-err));
    /* Edge-triggered, since an event whose task has left stays ready for ever. */
    if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN | EPOLLET }))
        return diag_errno(diag, NULL, "cannot watch a sample buffer");
    return 0;
}

int channel_open(struct channel *channel, int32_t tid, size_t ring_bytes, int epoll,
                 struct diag *diag)
{
    struct perf_event_attr *attr = &channel->request.attr;
    const uint64_t auxiliary = channel->request.auxiliary;
    struct perf_group tap;

    attr->wakeup_watermark = (uint32_t)(ring_bytes / 4);

    int err = perf_group_open(&tap, attr, auxiliary, tid, (int32_t)channel->cpu);

    if (err == -EINVAL && !channel->taps->len) {
        /* Before Linux 6.0, only the ring reports loss. */
        attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
        err = perf_group_open(&tap, attr, auxiliary, tid, (int32_t)channel->cpu);
    }
    if (err)
        return err == -ESRCH ? err : perf_explain("", attr, tid, err, diag);
    g_array_append_val(channel->taps, tap);
    err = connect_ring(channel, tap.event, ring_bytes, epoll, diag);
    if (err)
        channel_close_last(channel);
    return err;
}

void channel_close_last(struct channel *channel)
{
    if (channel->taps->len == 1)
        ring_unmap(&channel->ring);
    perf_group_close(tap_at(channel, channel->taps->len - 1));
    g_array_set_size(channel->taps, channel->taps->len - 1);
}

/* A pinned event that has lost its counter adds nothing. */
static void add_counts(const struct perf_group *tap, struct channel_counts *sum)
{
    uint64_t values[3] = { 0 }; /* the count, the running time, the loss */

    if (read(tap->event, values, sizeof(values)) > 0) {
        sum->running_ns += values[1];
        sum->lost += values[2];
    }
}

void channel_prune(struct channel *channel)
{
    for (guint i = channel->taps->len; i-- > 1;) {
        struct pollfd state = { .fd = tap_at(channel, i)->event };

        if (poll(&state, 1, 0) == 1 && state.revents & POLLHUP) {
            add_counts(tap_at(channel, i), &channel->closed);
            perf_group_close(tap_at(channel, i));
            g_array_remove_index_fast(channel->taps, i);
        }
    }
}

void channel_switch(struct channel *channel, bool on)
{
    channel->request.attr.disabled = !on;
    for (guint i = 0; i < channel->taps->len; i++)
        perf_group_switch(tap_at(channel, i), on);
}

struct channel_counts channel_count(const struct channel *channel)
{
    struct channel_counts sum = channel->closed;

    for (guint i = 0; i < channel->taps->len; i++)
        add_counts(tap_at(channel, i), &sum);
    return sum;
}
