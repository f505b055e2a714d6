/* analyze/output/page/answer.h - what a report comes to, in a few sentences. */
#ifndef ANALYZE_OUTPUT_PAGE_ANSWER_H
#define ANALYZE_OUTPUT_PAGE_ANSWER_H

#include <glib.h>
#include <jansson.h>

enum {
    NR_ANSWERS = 4
};

/* All plain text. */
struct answer {
    GString *question, *headline, *detail;
};

/* The hot set, the best policy, the smallest fast tier, and how far to trust them. */
void answers_give(struct answer answers[NR_ANSWERS], const json_t *report);
void answers_release(struct answer answers[NR_ANSWERS]);

#endif
