#include "common/input/csv/number.h"

#include <glib.h>

enum {
    MAX_DIGITS = 80,
    MAX_EXPONENT = 999
};

/* The value is 0.DIGITS times ten to the power of `point`. */
struct digits {
    uint8_t digit[MAX_DIGITS];
    int32_t count;
    int32_t point;
};

static bool append_digit(uint64_t *value, uint64_t base, uint64_t digit)
{
    return g_uint64_checked_mul(value, *value, base) && g_uint64_checked_add(value, *value, digit);
}

static enum csv_number_status parse_plain(const char *text, uint64_t base,
                                          struct csv_number *number)
{
    for (; g_ascii_isxdigit(*text); text++, number->nr_digits++) {
        const uint64_t code = (uint8_t)*text;

        if (!append_digit(&number->whole, base, code % 16 + code / 64 * 9))
            return CSV_NUMBER_TOO_LARGE;
    }
    return *text || !number->nr_digits ? CSV_NUMBER_MALFORMED : CSV_NUMBER_OK;
}

static bool is_all_digits(const char *text)
{
    while (*text >= '0' && *text <= '9')
        text++;
    return !*text;
}

/* One to three digits, a mark and three more: either a fraction or a group. */
static bool is_ambiguous(const char *text)
{
    const size_t lead = strspn(text, G_CSET_DIGITS);

    return lead >= 1 && lead <= 3 && text[0] != '0' && (text[lead] == '.' || text[lead] == ',') &&
           strspn(text + lead + 1, G_CSET_DIGITS) == 3 && !text[lead + 4];
}

/* The last point or comma is the decimal mark, unless it repeats and so groups digits. */
static enum csv_mark implied_mark(const char *text)
{
    const char *last = NULL;

    for (const char *at = text; *at; at++) {
        if (*at == '.' || *at == ',')
            last = at;
    }
    if (!last)
        return CSV_MARK_UNKNOWN;

    const bool repeats = strchr(text, *last) != last;

    return (*last == '.') != repeats ? CSV_MARK_POINT : CSV_MARK_COMMA;
}

/* Returns the bytes of the group separator at `text`, or 0. */
static size_t group_separator(const char *text, char decimal)
{
    static const char *const wide[] = { "\u00a0", "\u2009", "\u202f", "\u2019" };

    if (*text && *text != decimal && strchr(".,' _", *text))
        return 1;
    for (size_t i = 0; i < G_N_ELEMENTS(wide); i++) {
        if (g_str_has_prefix(text, wide[i]))
            return strlen(wide[i]);
    }
    return 0;
}

/* Returns how many digits it took. */
static int32_t take_digits(const char **text, struct digits *digits)
{
    const int32_t before = digits->count;

    for (; g_ascii_isdigit(**text) && digits->count < MAX_DIGITS; ++*text)
        digits->digit[digits->count++] = (uint8_t)(**text - '0');
    return digits->count - before;
}

/* Groups are threes, or in the Indian style twos with a final three. */
static bool take_whole_part(const char **text, char decimal, struct digits *digits)
{
    const int32_t lead = take_digits(text, digits);
    const char *separator = *text;
    const size_t size = group_separator(separator, decimal);
    int32_t inner = 0;
    int32_t last = 0;

    if (!size)
        return true;
    while (strncmp(*text, separator, size) == 0) {
        if (inner && last != inner)
            return false;
        inner = last;
        *text += size;
        last = take_digits(text, digits);
        if (last != 2 && last != 3)
            return false;
    }
    return last == 3 && lead >= 1 && lead <= (inner == 2 ? 2 : 3) && digits->digit[0] != 0;
}

static uint64_t digit_at(const struct digits *digits, int32_t index)
{
    return index >= 0 && index < digits->count ? digits->digit[index] : 0;
}

static enum csv_number_status evaluate(const struct digits *digits, struct csv_number *number)
{
    uint64_t billionths = 0;

    for (int32_t i = 0; i < digits->point; i++) {
        if (!append_digit(&number->whole, 10, digit_at(digits, i)))
            return CSV_NUMBER_TOO_LARGE;
    }
    for (int32_t i = 0; i < 9; i++)
        billionths = 10 * billionths + digit_at(digits, digits->point + i);
    billionths += digit_at(digits, digits->point + 9) >= 5;
    if (!g_uint64_checked_add(&number->whole, number->whole, billionths / CSV_BILLION))
        return CSV_NUMBER_TOO_LARGE;
    number->billionths = (uint32_t)(billionths % CSV_BILLION);

    for (int32_t i = MAX(digits->point, 0); i < digits->count; i++)
        number->fractional = number->fractional || digits->digit[i];
    number->abbreviated = digits->point > digits->count && number->whole;
    number->nr_digits = (uint32_t)digits->count;
    return CSV_NUMBER_OK;
}

static enum csv_number_status parse_decimal(const char *text, char decimal,
                                            struct csv_number *number)
{
    struct digits digits = { 0 };
    gint64 exponent = 0;

    if (!take_whole_part(&text, decimal, &digits))
        return CSV_NUMBER_MALFORMED;
    digits.point = digits.count;
    if (*text == decimal) {
        text++;
        take_digits(&text, &digits);
    }
    number->scientific = *text == 'e' || *text == 'E';
    if (!digits.count || (*text && !number->scientific))
        return CSV_NUMBER_MALFORMED;
    if (number->scientific &&
        !g_ascii_string_to_signed(text + 1, 10, -MAX_EXPONENT, MAX_EXPONENT, &exponent, NULL))
        return CSV_NUMBER_MALFORMED;
    digits.point += (int32_t)exponent;
    return evaluate(&digits, number);
}

enum csv_number_status csv_number_parse(const char *text, enum csv_mark mark,
                                        struct csv_number *number)
{
    *number = (struct csv_number){ .negative = *text == '-' };
    text += *text == '-' || *text == '+';
    if (text[0] == '0' && (text[1] == 'x' || text[1] == 'X'))
        return parse_plain(text + 2, 16, number);
    if (is_all_digits(text))
        return parse_plain(text, 10, number);
    if (!is_ambiguous(text))
        mark = number->mark = implied_mark(text);
    else if (mark == CSV_MARK_UNKNOWN)
        return CSV_NUMBER_AMBIGUOUS;
    return parse_decimal(text, mark == CSV_MARK_COMMA ? ',' : '.', number);
}
