#include "common/input/csv/decode.h"

#include <errno.h>

/* Times come last, the preferred one first. */
enum field {
    FIELD_ADDRESS,
    FIELD_IP,
    FIELD_PID,
    FIELD_TID,
    FIELD_CPU,
    FIELD_PERIOD,
    FIELD_LATENCY,
    FIELD_TIME_NS,
    FIELD_TIME_S,
    FIELD_TIME,
    /* Read only where all three are there, as in what --dump samples writes. */
    FIELD_DATA_SOURCE,
    FIELD_OPERATION,
    FIELD_UNIT,
    NR_FIELDS
};

static const struct csv_column names[NR_FIELDS] = {
    [FIELD_ADDRESS] = { .name = "address", .alias = "addr" },
    [FIELD_IP] = { .name = "ip" },
    [FIELD_PID] = { .name = "pid" },
    [FIELD_TID] = { .name = "tid" },
    [FIELD_CPU] = { .name = "cpu" },
    [FIELD_PERIOD] = { .name = "period" },
    [FIELD_LATENCY] = { .name = "latency" },
    [FIELD_TIME_NS] = { .name = "time_ns" },
    [FIELD_TIME_S] = { .name = "time_s" },
    [FIELD_TIME] = { .name = "time" },
    [FIELD_DATA_SOURCE] = { .name = "data_source" },
    [FIELD_OPERATION] = { .name = "operation" },
    [FIELD_UNIT] = { .name = "period_unit" },
};

static const struct {
    enum column column;
    enum csv_kind kind;
    bool may_be_empty;
} fields[NR_FIELDS] = {
    [FIELD_ADDRESS] = { COLUMN_ADDRESS, CSV_KIND_ADDRESS, false },
    [FIELD_IP] = { COLUMN_IP, CSV_KIND_ADDRESS, true },
    [FIELD_PID] = { COLUMN_PID, CSV_KIND_ID, false },
    [FIELD_TID] = { COLUMN_TID, CSV_KIND_ID, true },
    [FIELD_CPU] = { COLUMN_CPU, CSV_KIND_ID, true },
    [FIELD_PERIOD] = { COLUMN_PERIOD, CSV_KIND_COUNT, false },
    [FIELD_LATENCY] = { COLUMN_LATENCY, CSV_KIND_COUNT, true },
    [FIELD_TIME_NS] = { COLUMN_TIME, CSV_KIND_NANOSECONDS, false },
    [FIELD_TIME_S] = { COLUMN_TIME, CSV_KIND_SECONDS, false },
    [FIELD_TIME] = { COLUMN_TIME, CSV_KIND_TIME, false },
    [FIELD_DATA_SOURCE] = { COLUMN_DATA_SOURCE, CSV_KIND_ADDRESS, true },
};

const char *const csv_units[NR_CSV_UNITS] = {
    "nanoseconds", "misses", "loads", "ops", "events", "samples", "stores", "cycles", "faults",
};

const struct csv_schema csv_sample_schema = { .columns = names, .nr_columns = NR_FIELDS };

static int read_number(struct csv_decoder *decoder, size_t field, struct csv_number *number,
                       struct diag *diag)
{
    return csv_cell_number(&decoder->table, field, fields[field].kind, &decoder->notation, number,
                           diag);
}

/* perf writes -1, signed or not. */
static bool is_unknown_cpu(const char *cell)
{
    struct csv_number number;

    return csv_number_parse(cell, CSV_MARK_UNKNOWN, &number) == CSV_NUMBER_OK &&
           !number.fractional && number.whole == (number.negative ? 1 : UINT32_MAX);
}

static int read_all_but_time(struct csv_decoder *decoder, struct sample *sample, struct diag *diag)
{
    *sample = (struct sample){ .value[COLUMN_PERIOD] = 1 };
    for (size_t field = 0; field < FIELD_TIME_NS; field++) {
        const char *cell = csv_table_cell(&decoder->table, field);
        struct csv_number number;

        if (!cell || (!*cell && fields[field].may_be_empty) ||
            (field == FIELD_CPU && is_unknown_cpu(cell)))
            continue;
        if (read_number(decoder, field, &number, diag) < 0)
            return -EINVAL;
        sample->value[fields[field].column] = number.whole;
        decoder->filled |= COLUMN_BIT(fields[field].column);
    }
    if (!sample->value[COLUMN_PERIOD])
        return csv_table_refuse(&decoder->table, FIELD_PERIOD, "gives the sample no weight",
                                "make it at least 1, or remove the column to weigh samples equally",
                                diag);
    return 0;
}

static int read_kind(struct csv_decoder *decoder, struct sample *sample, struct diag *diag)
{
    const struct csv_table *table = &decoder->table;
    const char *operation = csv_table_cell(table, FIELD_OPERATION);
    uint64_t *stream = &sample->value[COLUMN_STREAM];
    struct csv_number source = { 0 };

    while (*stream < NR_CSV_UNITS &&
           g_ascii_strcasecmp(csv_table_cell(table, FIELD_UNIT), csv_units[*stream]) != 0)
        ++*stream;
    if (*stream == NR_CSV_UNITS)
        return csv_table_refuse(table, FIELD_UNIT, "is not a unit",
                                "write misses, loads or stores, or remove the column", diag);
    if (*csv_table_cell(table, FIELD_DATA_SOURCE)) {
        if (read_number(decoder, FIELD_DATA_SOURCE, &source, diag) < 0)
            return -EINVAL;
        decoder->filled |= COLUMN_BIT(COLUMN_DATA_SOURCE);
    }
    sample->value[COLUMN_DATA_SOURCE] = source.whole;
    sample->value[COLUMN_OPERATION] = g_ascii_strcasecmp(operation, "store") == 0 ? OPERATION_STORE
                                      : g_ascii_strcasecmp(operation, "load") == 0
                                          ? OPERATION_LOAD
                                          : OPERATION_UNKNOWN;
    return 0;
}

static bool to_nanoseconds(const struct csv_number *time, bool in_seconds, uint64_t *nanoseconds)
{
    return g_uint64_checked_mul(nanoseconds, time->whole, in_seconds ? CSV_BILLION : 1) &&
           g_uint64_checked_add(nanoseconds, *nanoseconds, time->billionths);
}

static bool means(const struct csv_number *time, size_t field, uint64_t nanoseconds)
{
    uint64_t value;

    return (to_nanoseconds(time, true, &value) && value == nanoseconds) ||
           (field == FIELD_TIME && !time->fractional && time->whole == nanoseconds);
}

static int check_other_times(struct csv_decoder *decoder, uint64_t nanoseconds, struct diag *diag)
{
    const struct csv_table *table = &decoder->table;

    for (size_t field = decoder->time_column + 1; field <= FIELD_TIME; field++) {
        struct csv_number other;

        if (!csv_table_has(table, field) ||
            (read_number(decoder, field, &other, diag) == 0 && means(&other, field, nanoseconds)))
            continue;

        g_autofree char *fault =
            g_strdup_printf("conflicts with %s \"%.60s\"", names[decoder->time_column].name,
                            csv_table_cell(table, decoder->time_column));

        return csv_table_refuse(table, field, fault, "remove or rename one of the two columns",
                                diag);
    }
    return 0;
}

/* The first fraction in a `time` column turns its unit to seconds. */
static int read_time(struct csv_decoder *decoder, uint64_t *nanoseconds, struct diag *diag)
{
    const size_t field = decoder->time_column;
    struct csv_number time;

    if (read_number(decoder, field, &time, diag) < 0)
        return -EINVAL;
    decoder->in_seconds = decoder->in_seconds || time.fractional;
    if (!to_nanoseconds(&time, decoder->in_seconds, nanoseconds))
        return csv_table_refuse(
            &decoder->table, field,
            field == FIELD_TIME ? "is too large for seconds, which a fraction in the column implies"
                                : "is too large for seconds",
            "write whole nanoseconds and name the column time_ns", diag);
    return check_other_times(decoder, *nanoseconds, diag);
}

int csv_decoder_next(struct csv_decoder *decoder, struct sample *sample, struct diag *diag)
{
    int status = csv_table_next(&decoder->table, diag);

    if (status <= 0)
        return status;
    status = read_all_but_time(decoder, sample, diag);
    if (status == 0 && (decoder->columns & COLUMN_BIT(COLUMN_STREAM)))
        status = read_kind(decoder, sample, diag);
    if (status == 0 && decoder->time_column != CSV_ABSENT)
        status = read_time(decoder, &sample->value[COLUMN_TIME], diag);
    return status < 0 ? status : 1;
}

/* Returns 0, -errno, or 1 if the unit changed on the way and the rows must be checked again. */
static int check_rows(struct csv_decoder *decoder, struct hold *hold, struct diag *diag)
{
    const bool in_seconds = decoder->in_seconds;
    uint64_t latest = 0;
    struct sample sample;
    int status;

    decoder->nr_rows = 0;
    decoder->in_order = true;
    while ((status = csv_decoder_next(decoder, &sample, diag)) > 0 &&
           decoder->in_seconds == in_seconds) {
        decoder->in_order = decoder->in_order && sample.value[COLUMN_TIME] >= latest;
        latest = sample.value[COLUMN_TIME];
        decoder->nr_rows++;
        hold_near(hold, decoder->table.rows->next.offset);
    }
    hold_nothing(hold);
    csv_table_seek(&decoder->table, decoder->table.header.body);
    return status;
}

/* Their values are unknown, and not 0. */
static void forget_empty_columns(struct csv_decoder *decoder)
{
    for (size_t field = 0; field < NR_FIELDS; field++)
        if (fields[field].may_be_empty)
            decoder->columns &= decoder->filled | ~COLUMN_BIT(fields[field].column);
}

static void warn_of_ignored_time(const struct csv_table *table, struct diag *diag)
{
    for (char *const *heading = table->headings; *heading; heading++) {
        if (g_ascii_strncasecmp(*heading, "time", 4) == 0)
            diag_warn(diag,
                      "the column \"%.60s\" is ignored, so the samples have no times; they are "
                      "read from time_ns, time_s or time",
                      *heading);
    }
}

int csv_decoder_open(struct csv_decoder *decoder, struct file_bytes file, struct hold *hold,
                     struct diag *diag)
{
    *decoder = (struct csv_decoder){ .time_column = CSV_ABSENT };

    int status = csv_table_open(&decoder->table, file, csv_sample_schema, diag);

    if (status < 0)
        return status;
    for (size_t field = 0; field <= FIELD_TIME; field++) {
        if (!csv_table_has(&decoder->table, field))
            continue;
        decoder->columns |= COLUMN_BIT(fields[field].column);
        if (fields[field].column == COLUMN_TIME)
            decoder->time_column = MIN(decoder->time_column, field);
    }
    if (csv_table_has(&decoder->table, FIELD_UNIT) &&
        csv_table_has(&decoder->table, FIELD_OPERATION) &&
        csv_table_has(&decoder->table, FIELD_DATA_SOURCE))
        decoder->columns |= COLUMN_BIT(COLUMN_STREAM) | COLUMN_BIT(COLUMN_OPERATION) |
                            COLUMN_BIT(COLUMN_DATA_SOURCE);
    decoder->in_seconds = decoder->time_column == FIELD_TIME_S;
    do {
        status = check_rows(decoder, hold, diag);
    } while (status > 0);
    forget_empty_columns(decoder);

    if (status < 0)
        csv_decoder_close(decoder);
    else if (decoder->time_column == CSV_ABSENT)
        warn_of_ignored_time(&decoder->table, diag);
    return status;
}

void csv_decoder_close(struct csv_decoder *decoder)
{
    csv_table_close(&decoder->table);
}
