/* record/check.h - what a machine can record, and the remedy for what it cannot. */
#ifndef RECORD_CHECK_H
#define RECORD_CHECK_H

#include <glib.h>
#include <stdbool.h>

/*
 * Appends a line for each subject, and a "fix:" line after each shortcoming that has a remedy.
 * `root` goes before /proc and /sys. Returns whether any source delivers samples.
 */
bool check_machine(const char *root, GString *report);

#endif
