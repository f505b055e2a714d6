/* common/base/usage.h - a program's option table as help, a man page and bash completion. */
#ifndef COMMON_BASE_USAGE_H
#define COMMON_BASE_USAGE_H

#include "common/base/options.h"

/* Each writes to stdout. */
void usage_print_help(const struct program_spec *program);
void usage_print_man_page(const struct program_spec *program);
void usage_print_completion(const struct program_spec *program);

/* Returns "--a --b ...", to be freed. */
char *usage_flags(const struct program_spec *program);

#endif
