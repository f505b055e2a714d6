#include "analyze/policies/parts/recency.h"

#include "common/base/speed.h"

enum {
    USES_PER_PAGE = 8, /* a longer log is closed up less often */
    WORDS_AHEAD = 12,  /* few of the old uses are still last ones */
    LARGEST_ROOM = INT32_MAX - 63
};

void recency_init(struct recency *recency, const struct tiering *tiering)
{
    const uint64_t most = MIN(tiering->capacity, tiering_nr_pages(tiering));
    const uint64_t wanted = MIN(USES_PER_PAGE * most, most + tiering_nr_pages(tiering) * 2ULL);
    const uint32_t room = (uint32_t)MIN(wanted / 64 * 64 + 1024, LARGEST_ROOM);

    *recency = (struct recency){
        .tier = tiering->tier,
        .position = tiering_page_array(tiering, sizeof(uint32_t)),
        .log = g_new(uint32_t, room),
        .is_last = g_new0(uint64_t, room / 64),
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

    for (uint32_t i = 0; i < NR_SUPERSEDED; i++) {
        recency_strike(recency, recency->superseded[i]);
        recency->superseded[i] = 0;
    }
    for (uint32_t word = 0; word < recency->room / 64; word++) {
        for (uint64_t bits = recency->is_last[word]; bits; bits &= bits - 1)
            log[end++] = log[64 * word + (uint32_t)__builtin_ctzll(bits)];
        recency->is_last[word] = 0;
    }
    for (uint32_t at = 1; at < end; at++) {
        recency->position[log[at]] = at;
        recency->is_last[at / 64] |= UINT64_C(1) << at % 64;
    }
    recency->oldest_word = recency->fetched_word = 0;
    recency->end = end;
}

/* The oldest pages are about to be demoted. */
static void prefetch_oldest(struct recency *recency)
{
    const uint32_t end = MIN(recency->oldest_word + WORDS_AHEAD + 1, recency->end / 64);

    for (; recency->fetched_word < end; recency->fetched_word++) {
        const uint32_t *pages = &recency->log[64 * (size_t)recency->fetched_word];

        for (uint64_t bits = recency->is_last[recency->fetched_word]; bits; bits &= bits - 1) {
            __builtin_prefetch(&recency->position[pages[__builtin_ctzll(bits)]]);
            __builtin_prefetch(&recency->tier[pages[__builtin_ctzll(bits)]]);
        }
    }
}

uint32_t recency_oldest(struct recency *recency)
{
    for (;;) {
        const uint64_t bits = recency->is_last[recency->oldest_word];

        if (bits) {
            const uint32_t at = 64 * recency->oldest_word + (uint32_t)__builtin_ctzll(bits);

            if (recency->position[recency->log[at]] == at)
                return recency->log[at];
            recency_strike(recency, at);
        } else if (recency->oldest_word < (recency->end - 1) / 64) {
            recency->oldest_word++;
            prefetch_oldest(recency);
        } else {
            return NO_INDEX;
        }
    }
}
