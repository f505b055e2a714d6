/* record/names/source_lines.h - source files and lines, from a file's DWARF. */
#ifndef RECORD_NAMES_SOURCE_LINES_H
#define RECORD_NAMES_SOURCE_LINES_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

/* The file lasts as long as the Dwarf. */
struct source_line {
    const char *file; /* NULL if unknown */
    uint32_t line;
};

struct source_lines;

/* With a NULL `dwarf`, every answer is unknown. Addresses are the DWARF's own. */
struct source_lines *source_lines_new(Dwarf *dwarf);
void source_lines_free(struct source_lines *lines);

struct source_line source_of_code(struct source_lines *lines, uint64_t address);

/* True for a header of an installed library, or of any compiler's C++ library. */
bool source_is_system_header(struct source_line source);

/* Like source_of_code, but steps out of what was inlined from system headers, such as std::vector.
 */
struct source_line source_of_call(struct source_lines *lines, uint64_t address);

/* For a variable that starts at the address. The first call reads all declarations. */
struct source_line source_of_variable(struct source_lines *lines, uint64_t address);

#endif
