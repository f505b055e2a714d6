/* record/convert.h - write any input as a trace that holds the same events. */
#ifndef RECORD_CONVERT_H
#define RECORD_CONVERT_H

#include "record/options.h"
#include "record/totals.h"

/*
 * Converts options->from into options->output, which appears whole or not at all. Returns 0 with
 * the samples, loss, duration and bytes in `totals`, or -errno with diag filled.
 */
int convert_input(const struct record_options *options, struct record_totals *totals,
                  struct diag *diag);

#endif
