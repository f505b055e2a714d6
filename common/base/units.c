#include "common/base/units.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct unit {
    const char *name;
    uint64_t factor;
};

/* Each table runs from large to small and ends in a NULL name. */
static const struct unit size_units[] = {
    { "TiB", 1024 * GIB },
    { "TB", 1024 * GIB },
    { "T", 1024 * GIB },
    { "GiB", GIB },
    { "GB", GIB },
    { "G", GIB },
    { "MiB", MIB },
    { "MB", MIB },
    { "M", MIB },
    { "KiB", KIB },
    { "KB", KIB },
    { "K", KIB },
    { "B", 1 },
    { NULL, 0 },
};

static const struct unit time_units[] = {
    { "h", 3600 * NS_PER_S },
    { "min", 60 * NS_PER_S },
    { "s", NS_PER_S },
    { "ms", NS_PER_MS },
    { "us", 1000 },
    { "ns", 1 },
    { NULL, 0 },
};

bool parse_count(const char *text, uint64_t *count)
{
    const bool hex = g_ascii_strncasecmp(text, "0x", 2) == 0;

    return g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, 0, INT64_MAX, count,
                                      NULL);
}

/* Reads plain decimal digits, exactly up to 2^64. Returns what follows the number, or NULL. */
static const char *leading_number(const char *text, long double *value)
{
    const size_t length = strspn(text, G_CSET_DIGITS ".");
    g_autofree char *digits = g_strndup(text, length);
    char *end;

    *value = strtold(digits, &end);
    if (length == 0 || *end)
        return NULL;
    return text + length + strspn(text + length, " ");
}

static bool parse_with_unit(const char *text, const struct unit *units, uint64_t *result)
{
    long double value;
    const char *suffix = leading_number(text, &value);

    for (const struct unit *unit = units; suffix && unit->name; unit++) {
        if (g_ascii_strcasecmp(suffix, unit->name) != 0)
            continue;
        value = roundl(value * (long double)unit->factor);
        if (value > (long double)INT64_MAX)
            return false;
        *result = (uint64_t)value;
        return true;
    }
    return false;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    return parse_count(text, bytes) || parse_with_unit(text, size_units, bytes);
}

bool parse_time(const char *text, uint64_t *ns)
{
    return parse_with_unit(strcmp(text, "0") == 0 ? "0s" : text, time_units, ns);
}

bool parse_real(const char *text, double *value)
{
    char *end;

    *value = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(*value) && *value >= 0;
}

bool parse_percent(const char *text, double *share)
{
    long double value;
    const char *suffix = leading_number(text, &value);

    *share = (double)(value / 100);
    return suffix && strcmp(suffix, "%") == 0 && isfinite(*share);
}

struct formatted format_count(uint64_t count)
{
    struct formatted out = { 0 };
    char digits[24];
    const int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
    size_t used = 0;

    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            out.text[used++] = ',';
        out.text[used++] = digits[i];
    }
    return out;
}

static struct formatted format_with_unit(uint64_t amount, const struct unit *unit)
{
    struct formatted out;

    while (unit[1].name && amount < unit->factor)
        unit++;

    const double value = (double)amount / (double)unit->factor;

    snprintf(out.text, sizeof(out.text), value < 999.5 ? "%.3g %s" : "%.0f %s", value, unit->name);
    return out;
}

struct formatted format_size(uint64_t bytes)
{
    return format_with_unit(bytes, size_units);
}

struct formatted format_time(uint64_t ns)
{
    return format_with_unit(ns, &time_units[2]);
}

struct formatted format_percent(double share)
{
    struct formatted out = { "unknown" };

    if (!isnan(share))
        snprintf(out.text, sizeof(out.text), "%.1f%%", 100 * share);
    return out;
}
