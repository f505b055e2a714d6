/* record/x86/alu.h - integer arithmetic and conditions, as the processor computes them. */
#ifndef RECORD_X86_ALU_H
#define RECORD_X86_ALU_H

#include "record/x86/instruction.h"

/* Bits outside `known` are 0 in `value`. */
struct partial {
    uint64_t value;
    uint64_t known;
};

enum verdict {
    VERDICT_NO,
    VERDICT_YES,
    VERDICT_UNKNOWN
};

/*
 * Computes a two-operand effect; only the low `bits` of the operands and the result count.
 * Stores the flags that it can tell, or leaves *flags alone.
 */
uint64_t alu_compute(enum effect effect, uint64_t left, uint64_t right, unsigned bits,
                     struct partial *flags);

/* Whether an instruction's condition holds. */
enum verdict alu_test(unsigned condition, struct partial flags);

static inline uint64_t low_bits(unsigned bits)
{
    return bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
}

static inline uint64_t sign_extend(uint64_t value, unsigned bits)
{
    const uint64_t sign = UINT64_C(1) << (bits - 1);

    return ((value & low_bits(bits)) ^ sign) - sign;
}

#endif
