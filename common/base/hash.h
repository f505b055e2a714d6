/* common/base/hash.h - multipliers that scatter consecutive numbers as evenly as any can. */
#ifndef COMMON_BASE_HASH_H
#define COMMON_BASE_HASH_H

#include <stdint.h>

/* 2^64 and 2^32 over the golden ratio. A product's upper bits are the well mixed ones. */
#define GOLDEN_64 UINT64_C(0x9e3779b97f4a7c15)
#define GOLDEN_32 UINT32_C(0x9e3779b9)

#endif
