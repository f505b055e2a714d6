/* analyze/output/text/replay.h - a replayed run's predicted and measured fast share, in words. */
#ifndef ANALYZE_OUTPUT_TEXT_REPLAY_H
#define ANALYZE_OUTPUT_TEXT_REPLAY_H

#include <jansson.h>
#include <stdio.h>

/* Prints nothing unless `replay` is an object. */
void text_print_replay(const json_t *replay, FILE *out);

#endif
