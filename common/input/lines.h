/* common/input/lines.h - the lines of a text file that a program wrote. */
#ifndef COMMON_INPUT_LINES_H
#define COMMON_INPUT_LINES_H

#include "common/input/reader.h"

/* A format must show itself this early in a file. */
enum {
    HEAD_BYTES = 1024 * 1024
};

/* Not terminated by a NUL. */
struct span {
    const char *start, *end;
};

struct lines {
    struct span rest;
    size_t number; /* of the line last taken, from 1 */
    bool unended;  /* that line is the last, and no newline follows it */
};

static inline size_t span_length(struct span span)
{
    return (size_t)(span.end - span.start);
}

static inline bool span_starts_with(struct span span, const char *prefix)
{
    return span_length(span) >= strlen(prefix) && memcmp(span.start, prefix, strlen(prefix)) == 0;
}

/* Returns where `part` first occurs, or NULL. */
static inline const char *span_find(struct span span, const char *part)
{
    return memmem(span.start, span_length(span), part, strlen(part));
}

/* Starts after any byte-order mark. */
static inline struct lines lines_of(struct file_bytes file)
{
    static const char mark[] = "\xef\xbb\xbf";
    struct span text = { (const char *)file.data, (const char *)file.data + file.size };

    text.start += span_starts_with(text, mark) ? strlen(mark) : 0;
    return (struct lines){ .rest = text };
}

static inline struct lines lines_of_head(struct file_bytes file)
{
    return lines_of((struct file_bytes){ file.data, MIN(file.size, HEAD_BYTES) });
}

/* Takes the next line, without the white space at its end. False at the end of the file. */
static inline bool lines_next(struct lines *lines, struct span *line)
{
    if (lines->rest.start == lines->rest.end)
        return false;

    const char *newline = memchr(lines->rest.start, '\n', span_length(lines->rest));

    *line = (struct span){ lines->rest.start, newline ? newline : lines->rest.end };
    lines->rest.start = newline ? newline + 1 : lines->rest.end;
    lines->unended = !newline;
    lines->number++;
    while (line->end > line->start && g_ascii_isspace(line->end[-1]))
        line->end--;
    return true;
}

/* Returns the value of a character for which g_ascii_isxdigit holds. */
static inline uint64_t hex_digit(char digit)
{
    return (uint64_t)(digit & 0xf) + 9 * (uint64_t)(digit >> 6);
}

#endif
