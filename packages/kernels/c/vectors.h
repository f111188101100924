// Vectors of LANES numbers, in the notation that GCC and Clang share. The other files are written
// once over this width, and the compiler's flags choose the instructions.
#pragma once
#include <stdint.h>
#include <string.h>

typedef float floats __attribute__((vector_size(4 * LANES)));
typedef int32_t ints __attribute__((vector_size(4 * LANES)));
typedef uint32_t words __attribute__((vector_size(4 * LANES)));
typedef uint8_t bytes __attribute__((vector_size(LANES)));

#define INLINE static inline __attribute__((always_inline))
// Once a loop is unrolled, the small arrays that it indexes can live in registers.
#define UNROLLED _Pragma("GCC unroll 32")

// A cache line, in floats. Rows are spaced one further apart than their length, because addresses
// that differ by a power of two compete for the same few places in the cache.
#define LINE 16
// Adding this to a small float rounds it, and leaves that integer in the sum's lowest bits.
#define ROUNDER 0x1.8p23f

INLINE floats load(const float *from) {
    floats value;
    memcpy(&value, from, sizeof value);
    return value;
}

INLINE void store(float *to, floats value) { memcpy(to, &value, sizeof value); }

INLINE floats choose(ints where, floats yes, floats no) {
    return (floats)((where & (ints)yes) | (~where & (ints)no));
}

INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
INLINE int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }
INLINE int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }
