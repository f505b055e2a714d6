/* common/base/units.h - sizes, times and counts as people type and read them. */
#ifndef COMMON_BASE_UNITS_H
#define COMMON_BASE_UNITS_H

#include <stdbool.h>
#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define HUGE_PAGE_SIZE (2 * MIB)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

#define SIZE_HINT "write a size such as 4096, 64K, 512M or 1.5G"
#define TIME_HINT "write a time with its unit, such as 500us, 20ms or 1.5s"

/* Each parser takes the whole text, and is false for anything else or a value past 2^63. */
bool parse_count(const char *text, uint64_t *count); /* decimal or 0x */
bool parse_size(const char *text, uint64_t *bytes);  /* a count, or with K, M, G or T */
bool parse_time(const char *text, uint64_t *ns);     /* with ns, us, ms, s, min or h */
bool parse_real(const char *text, double *value);    /* finite and not negative */
bool parse_percent(const char *text, double *share); /* "25%" gives 0.25 */

/* Returned by value, so that format_size(n).text can be passed straight to printf. */
struct formatted {
    char text[32];
};

struct formatted format_count(uint64_t count); /* 1,234,567 */
struct formatted format_size(uint64_t bytes);  /* 12.5 MiB */
struct formatted format_time(uint64_t ns);     /* 1.25 s */
struct formatted format_percent(double share); /* 12.5%, or "unknown" for NAN */

#endif
