#include "common/input/csv/order.h"

#include <errno.h>

static int too_many_rows(const struct csv_decoder *decoder, struct diag *diag)
{
    const struct csv_header *header = &decoder->table.header;
    const size_t key = header->position[decoder->time_column] + 1;
    g_autofree char *separator = header->separator == '\t'
                                     ? g_strdup("\"$(printf '\\t')\"")
                                     : g_strdup_printf("'%c'", header->separator);
    g_autofree char *remedy = g_strdup_printf(
        "sort it first: (head -n %zu FILE; tail -n +%zu FILE | LC_ALL=C sort -s -t %s -k %zu,%zun) "
        "> sorted.csv",
        header->body.line - 1, header->body.line, separator, key, key);

    return diag_set(diag, -E2BIG, remedy,
                    "the %zu rows are not in time order, and at most %d are sorted in memory",
                    decoder->nr_rows, CSV_MAX_UNSORTED_ROWS);
}

static int compare_times(const void *left, const void *right)
{
    const struct csv_timed_row *a = left;
    const struct csv_timed_row *b = right;

    return (a->time > b->time) - (a->time < b->time);
}

int csv_order_rows(struct csv_decoder *decoder, GArray **order, struct diag *diag)
{
    if (decoder->nr_rows > CSV_MAX_UNSORTED_ROWS)
        return too_many_rows(decoder, diag);

    g_autoptr(GArray) rows =
        g_array_sized_new(FALSE, FALSE, sizeof(struct csv_timed_row), (guint)decoder->nr_rows);
    struct sample sample;
    int status;

    while ((status = csv_decoder_next(decoder, &sample, diag)) > 0) {
        const struct csv_timed_row row = { sample.value[COLUMN_TIME], decoder->table.rows->place };

        g_array_append_val(rows, row);
    }
    if (status < 0)
        return status;
    g_array_sort(rows, compare_times); /* stable */
    *order = g_steal_pointer(&rows);
    return 0;
}
