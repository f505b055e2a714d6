#include "common/input/perf_data/header.h"

#include <errno.h>

#define MAGIC "PERFILE2"
#define SWAPPED_MAGIC "2ELIFREP"
#define OLD_MAGIC "PERFFILE"

enum {
    MAGIC_BYTES = 8,
    PIPE_HEADER_BYTES = 16,
    SECTION_BYTES = 16,
    FEATURE_WORDS = 4,
    FEATURE_EVENT_DESC = 12,
    FEATURE_DIR_FORMAT = 24,
    UPDATE_OF_NAME = 2,
    AUXTRACE_ARM_SPE = 4
};

static bool starts_with(struct file_bytes file, const char *magic)
{
    return file.size >= MAGIC_BYTES && memcmp(file.data, magic, MAGIC_BYTES) == 0;
}

bool perf_header_has_magic(struct file_bytes file)
{
    return starts_with(file, MAGIC) || starts_with(file, SWAPPED_MAGIC) ||
           starts_with(file, OLD_MAGIC);
}

static size_t bytes_left(struct cursor cursor)
{
    return (size_t)(cursor.end - cursor.at);
}

/* Reads an offset and a size. Returns what the file has of that part; overrun if not all. */
static struct cursor take_section(struct cursor *cursor, struct file_bytes file)
{
    const uint64_t offset = take64(cursor), size = take64(cursor);
    const size_t start = MIN(offset, file.size);
    const size_t present = MIN(size, file.size - start);

    return (struct cursor){ file.data + start, file.data + start + present,
                            cursor->overrun || present < size };
}

static void set_name(struct declared_event *event, const uint8_t *name, size_t size)
{
    if (event && name && size && *name)
        g_snprintf(event->tally.name, sizeof(event->tally.name), "%.*s",
                   (int)MIN(size, sizeof(event->tally.name)), (const char *)name);
}

static void read_names(struct declared_events *events, struct cursor cursor)
{
    const uint32_t count = take32(&cursor), attr_size = take32(&cursor);

    for (uint32_t i = 0; i < MIN(count, events->all->len); i++) {
        take(&cursor, attr_size, 1);

        const uint32_t nr_ids = take32(&cursor), size = take32(&cursor);
        const uint8_t *name = take(&cursor, size, 1);
        struct cursor ids = cursor;

        take(&cursor, nr_ids, sizeof(uint64_t));
        if (cursor.overrun)
            return;
        set_name(nr_ids ? declared_find(events, take64(&ids)) : events->all->pdata[i], name, size);
    }
}

/* A table after the data has a section for each bit that is set. */
static void read_features(struct file_bytes file, struct cursor bits, struct perf_header *header)
{
    struct cursor table = { header->data.data + header->data.size, file.data + file.size, false };

    for (uint32_t word = 0; word < FEATURE_WORDS; word++) {
        for (uint64_t set = take64(&bits); set; set &= set - 1) {
            const uint32_t feature = 64 * word + (uint32_t)__builtin_ctzll(set);
            const struct cursor section = take_section(&table, file);

            header->cut = header->cut || section.overrun;
            if (feature == FEATURE_EVENT_DESC && !section.overrun)
                read_names(&header->events, section);
            if (feature == FEATURE_DIR_FORMAT)
                header->heads_directory = true;
        }
    }
}

static void read_file_form(struct file_bytes file, struct cursor cursor, struct perf_header *header)
{
    const uint64_t entry_size = take64(&cursor);
    struct cursor attrs = take_section(&cursor, file);
    const struct cursor data = take_section(&cursor, file);

    take(&cursor, 1, SECTION_BYTES); /* event types, which nothing writes any more */
    if (cursor.overrun || attrs.overrun || entry_size < PERF_ATTR_SIZE_VER0 + SECTION_BYTES)
        return;
    /* The lists of ids do not overlap, so together they are no longer than the file. */
    for (size_t id_bytes = 0; id_bytes <= file.size && bytes_left(attrs) >= entry_size &&
                              header->events.all->len <= MAX_PERF_EVENTS;) {
        const size_t size = entry_size - SECTION_BYTES;
        const struct file_bytes attr = { take(&attrs, size, 1), size };
        const struct cursor ids = take_section(&attrs, file);

        declared_add(&header->events, attr, ids);
        id_bytes += bytes_left(ids);
    }
    /* perf fills in the size of the data, and adds the features, only when it ends in order. */
    header->cut = data.overrun || bytes_left(data) == 0;
    header->data =
        (struct file_bytes){ data.at, header->cut ? (size_t)(file.data + file.size - data.at)
                                                  : bytes_left(data) };
    if (!header->cut)
        read_features(file, cursor, header);
}

static void read_attr_record(struct declared_events *events, struct cursor body)
{
    struct cursor fields = body;

    take32(&fields); /* type */

    const uint32_t declared = take32(&fields);
    const size_t size = declared ? declared : PERF_ATTR_SIZE_VER0;
    const uint8_t *attr = take(&body, size, 1);

    if (attr && size >= PERF_ATTR_SIZE_VER0 && events->all->len <= MAX_PERF_EVENTS)
        declared_add(events, (struct file_bytes){ attr, size }, body);
}

/* A pipe cannot be sought, so its header comes as records. perf never compresses these. */
static void read_header_records(struct perf_header *header, bool is_pipe)
{
    struct perf_records records;
    struct perf_record record;

    perf_records_init(&records, header->data);
    while (perf_records_next_stored(&records, &record) &&
           (is_pipe || record.header.type != PERF_RECORD_SAMPLE)) {
        const uint32_t type = record.header.type;
        struct cursor *body = &record.body;

        if (type == RECORD_ATTR && is_pipe) {
            read_attr_record(&header->events, *body);
        } else if (type == RECORD_FEATURE && take64(body) == FEATURE_EVENT_DESC) {
            read_names(&header->events, *body);
        } else if (type == RECORD_EVENT_UPDATE && take64(body) == UPDATE_OF_NAME) {
            struct declared_event *event = declared_find(&header->events, take64(body));

            set_name(event, body->at, bytes_left(*body));
        } else if (type == RECORD_AUXTRACE_INFO && take32(body) == AUXTRACE_ARM_SPE) {
            header->has_spe = true;
        }
    }
    perf_records_release(&records);
}

int perf_header_read(struct file_bytes file, struct perf_header *header, struct diag *diag)
{
    struct cursor cursor = { file.data + MAGIC_BYTES, file.data + file.size, false };
    const uint64_t size = take64(&cursor);

    *header = (struct perf_header){ 0 };
    declared_init(&header->events);
    if (!starts_with(file, MAGIC))
        return diag_set(diag, -ENOTSUP,
                        "give it as text: perf script -i FILE " PERF_SCRIPT_FIELDS " > samples.txt",
                        "the perf.data is %s",
                        starts_with(file, OLD_MAGIC) ? "in perf's first format"
                                                     : "from a big-endian machine");
    if (size == PIPE_HEADER_BYTES)
        header->data = (struct file_bytes){ cursor.at, bytes_left(cursor) };
    else
        read_file_form(file, cursor, header);
    read_header_records(header, size == PIPE_HEADER_BYTES);
    if (header->events.all->len > MAX_PERF_EVENTS)
        return diag_set(diag, -E2BIG, "record fewer events",
                        "the perf.data declares more than %d events", MAX_PERF_EVENTS);
    if (header->events.all->len == 0)
        return diag_set(diag, -EINVAL, "copy the file again, or record it again",
                        "the perf.data's header is cut or damaged: it declares no event");
    return 0;
}
