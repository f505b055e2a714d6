#include "analyze/policies/parts/recency.h"

#include "common/base/speed.h"

/* A longer log is closed up less often. */
enum {
    USES_PER_PAGE = 8,
    LARGEST_ROOM = INT32_MAX - 63
};

void recency_init(struct recency *recency, const struct tiering *tiering)
{
    const uint64_t most = MIN(tiering->capacity, tiering_nr_pages(tiering));
    const uint64_t wanted = MIN(USES_PER_PAGE * most, most + tiering_nr_pages(tiering) * 2ULL);
    const uint32_t room = (uint32_t)MIN(wanted / 64 * 64 + 1024, LARGEST_ROOM);

    *recency = (struct recency){
        .position = tiering_page_array(tiering, sizeof(uint32_t)),
        .log = g_new(uint32_t, room),
        .is_last = g_new0(uint64_t, room / 64),
        .oldest = 1,
        .end = 1,
        .room = room,
    };
}

void recency_release(struct recency *recency)
{
    g_free(recency->position);
    g_free(recency->log);
    g_free(recency->is_last);
}

void recency_close_up(struct recency *recency)
{
    uint32_t *log = recency->log, end = 1;

    for (uint32_t word = 0; word < recency->room / 64; word++) {
        for (uint64_t bits = recency->is_last[word]; bits; bits &= bits - 1)
            log[end++] = log[64 * word + (uint32_t)__builtin_ctzll(bits)];
        recency->is_last[word] = 0;
    }
    for (uint32_t at = 1; at < end; at++) {
        recency->position[log[at]] = at;
        recency->is_last[at / 64] |= UINT64_C(1) << at % 64;
    }
    recency->oldest = 1;
    recency->end = end;
}

uint32_t recency_oldest(struct recency *recency)
{
    for (uint32_t word = recency->oldest / 64; 64 * word < recency->end; word++) {
        const uint64_t bits = recency->is_last[word];

        if (!bits)
            continue;
        recency->oldest = 64 * word + (uint32_t)__builtin_ctzll(bits);
        if (recency->oldest + PREFETCH_AHEAD < recency->end)
            __builtin_prefetch(&recency->position[recency->log[recency->oldest + PREFETCH_AHEAD]]);
        return recency->log[recency->oldest];
    }
    recency->oldest = recency->end;
    return NO_INDEX;
}
