/* common/numa/id_list.h - sets of CPUs or nodes, in the kernel's two notations. */
#ifndef COMMON_NUMA_ID_LIST_H
#define COMMON_NUMA_ID_LIST_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    ID_LIMIT = 65536 /* every id is below this */
};

/* Returns an empty array of int32_t. */
GArray *id_list_new(void);

/*
 * Appends the ids of a list such as "0-2,33" in the order written, each once. Blank text is the
 * empty list. Returns 0, or -EINVAL with `ids` unchanged, also for a list that spells out more
 * than ID_LIMIT ids.
 */
int id_list_parse(const char *text, GArray *ids);

/* The same for a hexadecimal mask such as "000f,c0000000"; ids come in rising order. */
int id_list_parse_mask(const char *text, GArray *ids);

bool id_list_contains(const GArray *ids, int32_t id);

/* Puts the ids in rising order and drops repeats. */
void id_list_sort(GArray *ids);

/* Returns the ids as a JSON array. */
json_t *id_list_to_json(const GArray *ids);

#endif
