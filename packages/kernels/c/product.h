// The matrix product, where most of the time goes.
//
// Weights come in panels of PANEL output channels, as [panel][tap][input][PANEL], so that they are
// read in order. A block of BLOCK_ROWS rows by PANELS panels is summed in registers: 12 of them
// where the CPU has 16, and 24 where it has 32.
#pragma once
#include "vectors.h"

#define PANEL (2 * LANES)
#define BLOCK_ROWS 6

// The left side of a product. Row r is `taps` runs of `depth` numbers, which start at
// r * stride + tap * tap_stride. A convolution thus needs no copy of its input for each tap.
typedef struct {
    int64_t rows;  // a multiple of BLOCK_ROWS
    int64_t stride, taps, tap_stride, depth;
} Rows;

// Arrays that will be needed after the product. Memory is idle while it runs, so each block asks
// for a few more cache lines of each. Asking for an address past an array's end does no harm.
typedef struct {
    const float *next[4];
    int64_t count, lines;
} Wanted;

INLINE void fetch_some(Wanted *wanted) {
    for (int64_t i = 0; i < wanted->count; i++)
        for (int64_t line = 0; line < wanted->lines; line++, wanted->next[i] += LINE)
            __builtin_prefetch(wanted->next[i], 0, 2);
}

INLINE void multiply_block(int panels, Rows shape, const float *x, const float *weights,
                           const float *upcoming, float *out, int64_t out_stride) {
    const int64_t panel_size = shape.taps * shape.depth * PANEL;
    floats sums[BLOCK_ROWS][2 * PANELS];
    UNROLLED for (int r = 0; r < BLOCK_ROWS; r++)
        UNROLLED for (int v = 0; v < 2 * panels; v++) sums[r][v] = (floats){0};
    for (int64_t tap = 0; tap < shape.taps; tap++) {
        const float *run = x + tap * shape.tap_stride, *end = run + shape.depth;
        _Pragma("GCC unroll 4")
        for (; run < end; run++, weights += PANEL, upcoming += panels * PANEL / 4) {
            __builtin_prefetch(upcoming, 0, 2);
            floats w[2 * PANELS];
            UNROLLED for (int v = 0; v < 2 * panels; v++)
                w[v] = load(weights + v / 2 * panel_size + v % 2 * LANES);
            UNROLLED for (int r = 0; r < BLOCK_ROWS; r++)
                UNROLLED for (int v = 0; v < 2 * panels; v++)
                    sums[r][v] += run[r * shape.stride] * w[v];
        }
    }
    UNROLLED for (int r = 0; r < BLOCK_ROWS; r++)
        UNROLLED for (int v = 0; v < 2 * panels; v++)
            store(out + r * out_stride + v * LANES, sums[r][v]);
}

// out[rows][columns] = x * weights
static void multiply(Rows shape, const float *x, const float *weights, int64_t columns, float *out,
                     int64_t out_stride, Wanted *wanted) {
    const int64_t group_size = shape.taps * shape.depth * PANELS * PANEL;
    for (int64_t column = 0; column < columns; column += PANELS * PANEL, weights += group_size) {
        for (int64_t r = 0; r < shape.rows; r += BLOCK_ROWS) {
            fetch_some(wanted);
            // Each block fetches a quarter of the next panels, which come from slow memory.
            const float *upcoming = weights + group_size + r / BLOCK_ROWS % 4 * group_size / 4;
            const float *from = x + r * shape.stride;
            float *to = out + r * out_stride + column;
            if (column + PANELS * PANEL <= columns)
                multiply_block(PANELS, shape, from, weights, upcoming, to, out_stride);
            else
                multiply_block(1, shape, from, weights, upcoming, to, out_stride);
        }
    }
}
