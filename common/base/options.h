/* common/base/options.h - command lines, parsed and explained from one table. */
#ifndef COMMON_BASE_OPTIONS_H
#define COMMON_BASE_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/diag.h"

enum option_type {
    OPTION_FLAG,  /* bool */
    OPTION_TEXT,  /* const char * */
    OPTION_LIST,  /* char *, to be freed; repeated uses are joined with commas */
    OPTION_COUNT, /* uint64_t, as are the next two */
    OPTION_SIZE,
    OPTION_TIME,
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): tables read best in this order */
struct option_spec {
    const char *name;
    const char *value_name; /* NULL for a flag */
    enum option_type type;
    size_t offset; /* of the field that takes the value */
    const char *help;
    uint64_t min, max; /* of a number */
    char letter;
    const char *words;         /* the values to complete, separated by spaces */
    char *(*list_words)(void); /* or a function that allocates them */
};

struct program_spec {
    const char *name;
    const char *synopsis;
    const char *summary;
    const char *examples;
    const struct option_spec *options; /* ends in a NULL name */
    bool options_first;                /* the first operand starts a command: parse no further */
    const char *exit_status;           /* for the man page */
};

struct operands {
    char **before; /* the words before "--"; owned, though the strings are argv's */
    char **after;  /* the words after it, within argv; NULL without one */
};

enum {
    OPTIONS_ANSWERED = 1
};

/*
 * Stores each option in `values`, which holds the defaults. Returns 0, OPTIONS_ANSWERED after
 * printing --help or the like, or -errno with diag filled. Free operands->before in any case.
 * Abbreviations are refused, so that a new option cannot break an old command line.
 */
int options_parse(const struct program_spec *program, char **argv, void *values,
                  struct operands *operands, struct diag *diag);

#endif
