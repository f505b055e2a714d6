#include "common/perf/feed.h"

#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/units.h"
#include "common/clock/clock.h"
#include "common/numa/id_list.h"
#include "common/perf/clock.h"
#include "common/perf/open.h"
#include "common/perf/ring.h"

#define MIN_RING_BYTES (16 * KIB)

/* One event on one CPU. */
struct channel {
    struct event_request request;
    uint32_t cpu;
    struct perf_group group;
    struct ring ring;
    GByteArray *records;   /* taken from the ring, not yet handed over */
    size_t at;             /* of the next record in them */
    uint64_t time;         /* of that record */
    uint64_t clock_offset; /* from its records' times to ours */
    uint64_t reported_loss;
};

struct counts {
    uint64_t value, running_ns, lost;
};

struct feed {
    GPtrArray *channels;
    int epoll;
    uint64_t delivered; /* the time of the last event handed over */
};

static void channel_free(void *data)
{
    struct channel *channel = data;

    ring_unmap(&channel->ring);
    perf_group_close(&channel->group);
    g_byte_array_unref(channel->records);
    g_free(channel);
}

/* All zero for a pinned event that has lost its counter. */
static struct counts read_counts(const struct channel *channel)
{
    struct counts counts = { 0 };

    return read(channel->group.event, &counts, sizeof(counts)) > 0 ? counts : (struct counts){ 0 };
}

/* Returns -ENOBUFS if the ring is too large. */
static int open_channel(struct feed *feed, const struct event_request *request, size_t ring_bytes,
                        int32_t pid, int32_t cpu, struct diag *diag)
{
    struct channel *channel = g_new0(struct channel, 1);
    struct perf_event_attr *attr = &channel->request.attr;

    channel->request = *request;
    channel->cpu = (uint32_t)cpu;
    channel->records = g_byte_array_new();
    g_ptr_array_add(feed->channels, channel);
    attr->sample_type |= PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr->sample_id_all = attr->inherit = attr->disabled = attr->enable_on_exec = 1;
    attr->use_clockid = !request->batched;
    attr->clockid = request->batched ? 0 : PACT_CLOCK;
    attr->watermark = 1;
    attr->wakeup_watermark = (uint32_t)(ring_bytes / 4);
    attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | READ_FORMAT_LOST;

    int err = perf_group_open(&channel->group, attr, request->auxiliary, pid, cpu);

    if (err) {
        /* Before Linux 6.0, only the ring reports loss. */
        attr->read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
        err = perf_group_open(&channel->group, attr, request->auxiliary, pid, cpu);
    }
    if (err)
        return perf_explain("", attr, pid, err, diag);
    err = ring_map(&channel->ring, channel->group.event, ring_bytes);
    if (err == -EPERM || err == -ENOMEM)
        return -ENOBUFS;
    if (err)
        return diag_set(diag, err, NULL, "cannot map a sample buffer: %s", g_strerror(-err));
    /* Edge-triggered, since an event whose task has left stays ready for ever. */
    if (epoll_ctl(feed->epoll, EPOLL_CTL_ADD, channel->group.event,
                  &(struct epoll_event){ .events = EPOLLIN | EPOLLET }) < 0)
        return diag_errno(diag, NULL, "cannot watch a sample buffer");
    return 0;
}

static int online_cpus(GArray *cpus, struct diag *diag)
{
    static const char path[] = "/sys/devices/system/cpu/online";
    g_autofree char *list = NULL;

    if (!g_file_get_contents(path, &list, NULL, NULL) || id_list_parse(g_strstrip(list), cpus) < 0)
        return diag_set(diag, -ENOENT, "mount sysfs on /sys", "cannot read %s", path);
    return 0;
}

static bool runs_on(const struct event_request *request, int32_t cpu)
{
    return !request->cpus || id_list_contains(request->cpus, cpu);
}

static int open_channels(struct feed *feed, const struct event_request *requests,
                         size_t nr_requests, int32_t pid, struct diag *diag)
{
    g_autoptr(GArray) cpus = g_array_new(FALSE, FALSE, sizeof(int32_t));
    int err = online_cpus(cpus, diag);

    for (uint32_t halvings = 0; !err && halvings < 10; halvings++) {
        for (size_t r = 0; r < nr_requests; r++)
            for (guint c = 0; c < cpus->len && !err; c++)
                if (runs_on(&requests[r], g_array_index(cpus, int32_t, c)))
                    err = open_channel(feed, &requests[r],
                                       MAX(requests[r].ring_bytes >> halvings, MIN_RING_BYTES), pid,
                                       g_array_index(cpus, int32_t, c), diag);
        if (err != -ENOBUFS)
            return err;
        g_ptr_array_set_size(feed->channels, 0);
        err = 0;
    }
    return err ? err
               : diag_set(diag, -ENOBUFS, "raise ulimit -l or kernel.perf_event_mlock_kb",
                          "the smallest sample buffers exceed the locked-memory limit");
}

int feed_open(struct feed **feed, const struct event_request *requests, size_t nr_requests,
              int32_t pid, struct diag *diag)
{
    *feed = g_new0(struct feed, 1);
    (*feed)->channels = g_ptr_array_new_with_free_func(channel_free);
    (*feed)->epoll = epoll_create1(EPOLL_CLOEXEC);

    const int err = open_channels(*feed, requests, nr_requests, pid, diag);

    if (err)
        g_clear_pointer(feed, feed_close);
    return err;
}

void feed_wait(struct feed *feed, int fd, uint64_t deadline)
{
    struct pollfd watched[] = { { feed->epoll, POLLIN, 0 }, { fd, POLLIN, 0 } };
    struct epoll_event ready[64];
    const uint64_t now = clock_now();
    const struct timespec timeout = clock_span(deadline > now ? deadline - now : 0);

    if (ppoll(watched, G_N_ELEMENTS(watched), &timeout, NULL) > 0)
        epoll_wait(feed->epoll, ready, G_N_ELEMENTS(ready), 0);
}

void feed_collect(struct feed *feed)
{
    for (guint i = 0; i < feed->channels->len; i++) {
        struct channel *channel = feed->channels->pdata[i];

        ring_take(&channel->ring, channel->records);
    }
}

/* Reading a PEBS event makes the kernel move the CPU's batch into the rings. */
static void flush_batches(struct feed *feed)
{
    for (guint i = 0; i < feed->channels->len; i++) {
        struct channel *channel = feed->channels->pdata[i];

        if (channel->request.batched) {
            read_counts(channel);
            perf_clock_offset(channel->ring.control, &channel->clock_offset);
        }
    }
}

/* Notes the time of the channel's next record. False if there is none up to `until`. */
static bool has_record(struct channel *channel, uint64_t until)
{
    if (channel->at == channel->records->len)
        return false;
    channel->time = perf_record_time(&channel->request.attr, channel->records->data + channel->at) +
                    channel->clock_offset;
    return channel->time <= until;
}

static void deliver_record(struct feed *feed, struct channel *channel, feed_handler *handler,
                           void *context)
{
    const uint8_t *record = channel->records->data + channel->at;
    const struct perf_event_header *header = (const struct perf_event_header *)record;
    struct perf_event event;

    perf_decode(&channel->request.attr, channel->request.stream, record, &event);
    channel->at += header->size;
    feed->delivered = MAX(feed->delivered, channel->time);
    if (event.kind == EVENT_SAMPLE) {
        event.sample.sample.value[COLUMN_TIME] = feed->delivered;
        event.sample.sample.value[COLUMN_CPU] = channel->cpu;
    } else if (event.kind == EVENT_OBSERVATION) {
        event.observation.time = feed->delivered;
        if (header->type == PERF_RECORD_LOST)
            channel->reported_loss += event.observation.loss.count;
    }
    handler(context, &event);
}

static int by_time(const void *a, const void *b)
{
    const struct channel *x = *(struct channel *const *)a, *y = *(struct channel *const *)b;

    return (x->time > y->time) - (x->time < y->time);
}

/* Restores a binary min-heap of channels whose root has changed. */
static void sift_down(void **heap, size_t count)
{
    for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
        void *parent = heap[at];

        child += child + 1 < count && by_time(&heap[child + 1], &heap[child]) < 0;
        if (by_time(&heap[child], &parent) >= 0)
            return;
        heap[at] = heap[child];
        heap[child] = parent;
    }
}

void feed_deliver(struct feed *feed, uint64_t until, feed_handler *handler, void *context)
{
    g_autoptr(GPtrArray) heap = g_ptr_array_new();

    flush_batches(feed);
    feed_collect(feed);
    for (guint i = 0; i < feed->channels->len; i++)
        if (has_record(feed->channels->pdata[i], until))
            g_ptr_array_add(heap, feed->channels->pdata[i]);
    g_ptr_array_sort(heap, by_time);
    while (heap->len) {
        struct channel *channel = heap->pdata[0];

        deliver_record(feed, channel, handler, context);
        if (!has_record(channel, until)) {
            g_byte_array_remove_range(channel->records, 0, (guint)channel->at);
            channel->at = 0;
            g_ptr_array_remove_index_fast(heap, 0);
        }
        sift_down(heap->pdata, heap->len);
    }
    feed->delivered = MAX(feed->delivered, until);
}

uint64_t feed_stop(struct feed *feed, feed_handler *handler, void *context)
{
    for (guint i = 0; i < feed->channels->len; i++)
        ioctl(((struct channel *)feed->channels->pdata[i])->group.event, PERF_EVENT_IOC_DISABLE, 0);
    feed_deliver(feed, clock_now(), handler, context);

    /* A ring reports its loss only with the next record, which may never have come. */
    for (guint i = 0; i < feed->channels->len; i++) {
        const struct channel *channel = feed->channels->pdata[i];
        const struct counts counts = read_counts(channel);
        struct perf_event event = { .kind = EVENT_OBSERVATION };

        if (counts.lost <= channel->reported_loss)
            continue;
        event.observation = (struct observation){
            .kind = OBSERVED_LOSS,
            .time = feed->delivered,
            .loss = { channel->request.stream, counts.lost - channel->reported_loss },
        };
        handler(context, &event);
    }
    return feed->delivered;
}

uint64_t feed_running_ns(const struct feed *feed, int32_t stream)
{
    uint64_t ns = 0;

    for (guint i = 0; i < feed->channels->len; i++) {
        const struct channel *channel = feed->channels->pdata[i];

        if (channel->request.stream == stream)
            ns += read_counts(channel).running_ns;
    }
    return ns;
}

void feed_close(struct feed *feed)
{
    if (!feed)
        return;
    g_ptr_array_unref(feed->channels);
    close(feed->epoll);
    g_free(feed);
}
