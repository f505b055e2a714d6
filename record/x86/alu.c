#include "record/x86/alu.h"

enum {
    RESULT_FLAGS = FLAG_ZERO | FLAG_SIGN | FLAG_PARITY,
    ARITHMETIC_FLAGS = RESULT_FLAGS | FLAG_CARRY | FLAG_OVERFLOW
};

static uint64_t result_flags(uint64_t result, unsigned bits)
{
    return ((result & low_bits(bits)) ? 0U : FLAG_ZERO) |
           (result >> (bits - 1) & 1 ? FLAG_SIGN : 0U) |
           (__builtin_parityll(result & 0xff) ? 0U : FLAG_PARITY);
}

/* Addition, subtraction and logic, on operands of `bits` bits. */
static uint64_t calculate(enum effect effect, uint64_t a, uint64_t b, unsigned bits,
                          struct partial *flags)
{
    const uint64_t sign = UINT64_C(1) << (bits - 1);
    uint64_t result;
    bool carry = false;
    bool overflow = false;

    switch (effect) {
    case EFFECT_ADD:
        result = (a + b) & low_bits(bits);
        carry = result < a;
        overflow = (a ^ result) & (b ^ result) & sign;
        break;
    case EFFECT_SUBTRACT:
        result = a - b;
        carry = a < b;
        overflow = (a ^ b) & (a ^ result) & sign;
        break;
    case EFFECT_AND:
        result = a & b;
        break;
    case EFFECT_OR:
        result = a | b;
        break;
    default:
        result = a ^ b;
    }
    flags->value =
        result_flags(result, bits) | (carry ? FLAG_CARRY : 0U) | (overflow ? FLAG_OVERFLOW : 0U);
    flags->known = ARITHMETIC_FLAGS;
    return result;
}

static uint64_t shift(enum effect effect, uint64_t value, uint64_t distance, unsigned bits,
                      struct partial *flags)
{
    const unsigned count = (unsigned)distance & (bits == 64 ? 63U : 31U);
    const unsigned turn = count % bits;
    uint64_t result;

    switch (effect) {
    case EFFECT_ROTATE_LEFT:
        return turn ? value << turn | value >> (bits - turn) : value;
    case EFFECT_ROTATE_RIGHT:
        return turn ? value >> turn | value << (bits - turn) : value;
    case EFFECT_SHIFT_LEFT:
        result = value << count;
        break;
    case EFFECT_SHIFT_RIGHT:
        result = value >> count;
        break;
    default:
        result = (uint64_t)((int64_t)sign_extend(value, bits) >> count);
    }
    if (count)
        *flags = (struct partial){ result_flags(result, bits), RESULT_FLAGS };
    return result;
}

uint64_t alu_compute(enum effect effect, uint64_t left, uint64_t right, unsigned bits,
                     struct partial *flags)
{
    const uint64_t a = left & low_bits(bits);
    const uint64_t b = right & low_bits(bits);

    switch (effect) {
    case EFFECT_MULTIPLY:
        return a * b;
    case EFFECT_SHIFT_LEFT:
    case EFFECT_SHIFT_RIGHT:
    case EFFECT_SHIFT_SIGNED:
    case EFFECT_ROTATE_LEFT:
    case EFFECT_ROTATE_RIGHT:
        return shift(effect, a, b, bits, flags);
    default:
        return calculate(effect, a, b, bits, flags);
    }
}

enum verdict alu_test(unsigned condition, struct partial flags)
{
    /* Conditions come in pairs, the odd one negated. The last two are the signed comparisons. */
    static const uint16_t any_of[] = {
        FLAG_OVERFLOW, FLAG_CARRY,  FLAG_ZERO, FLAG_CARRY | FLAG_ZERO,
        FLAG_SIGN,     FLAG_PARITY, 0,         FLAG_ZERO,
    };
    const unsigned pair = condition / 2U;

    if (condition == CONDITION_OTHER)
        return VERDICT_UNKNOWN;

    const bool is_signed = pair >= 6;
    const uint64_t needed = any_of[pair] | (is_signed ? FLAG_SIGN | FLAG_OVERFLOW : 0U);
    const bool is_less = !(flags.value & FLAG_SIGN) != !(flags.value & FLAG_OVERFLOW);
    const bool holds = (flags.value & any_of[pair]) || (is_signed && is_less);

    if (needed & ~flags.known)
        return VERDICT_UNKNOWN;
    return holds != (condition & 1) ? VERDICT_YES : VERDICT_NO;
}
