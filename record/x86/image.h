/* record/x86/image.h - a private copy of machine code, and where its functions lie. */
#ifndef RECORD_X86_IMAGE_H
#define RECORD_X86_IMAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The code at file offsets [start, end). */
struct code_span {
    uint64_t start;
    uint64_t end;
    const uint8_t *bytes; /* those at `start`; owned by the image */
};

struct code_image;

/* Returns NULL unless `fd` is an x86-64 ELF executable or shared object with all its code. */
struct code_image *code_image_from_file(int fd);
struct code_image *code_image_from_memory(const uint8_t *bytes, size_t size);
void code_image_free(struct code_image *image);

/* Finds the executable segment around `offset`. */
bool code_image_segment(const struct code_image *image, uint64_t offset, struct code_span *segment);

/* Finds the function around `offset`, if the unwind table has one that lies within a segment. */
bool code_image_function(const struct code_image *image, uint64_t offset,
                         struct code_span *function);

/* The part [start, end) of a span, which must contain it. */
static inline struct code_span code_span_part(const struct code_span *span, uint64_t start,
                                              uint64_t end)
{
    return (struct code_span){ start, end, span->bytes + (start - span->start) };
}

#endif
