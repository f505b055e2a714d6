/* record/names/debug_file.h - find a program's separate debug file, on this machine only. */
#ifndef RECORD_NAMES_DEBUG_FILE_H
#define RECORD_NAMES_DEBUG_FILE_H

#include <elfutils/libdwfl.h>

/* In place of the standard callbacks, which would ask a debuginfod server. */
extern const Dwfl_Callbacks local_debug_files;

#endif
