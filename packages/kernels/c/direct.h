// The convolution as it is defined: one product over the taps and the input channels.
#pragma once
#include "product.h"
#include "rows.h"

#define DIRECT_STRIP 24  // rows
#define DIRECT_BATCH 8   // strips that share one pass over the weights

// The rows of input that `rows` of output depend on.
INLINE int64_t reach(const Layer *layer, int64_t rows) {
    return rows + (layer->taps - 1) * layer->dilation;
}

static int64_t direct_scratch(const Layer *layer) {
    const int64_t rows = DIRECT_BATCH * DIRECT_STRIP;
    return reach(layer, rows) * (layer->padded_inputs + LINE) +
           rows * (layer->padded_outputs + LINE);
}

static void direct(const Layer *layer, const Call *call, int64_t first, int64_t strips,
                   float *scratch) {
    const int64_t start = first * DIRECT_STRIP;
    const int64_t wanted = smaller(strips * DIRECT_STRIP, call->out_rows - start);
    const int64_t rows = divide_up(wanted, BLOCK_ROWS) * BLOCK_ROWS;
    const int64_t in_stride = layer->padded_inputs + LINE;
    const int64_t out_stride = layer->padded_outputs + LINE;
    float *seen = scratch, *result = seen + reach(layer, rows) * in_stride;

    for (int64_t r = 0; r < reach(layer, rows); r++)
        activate(layer, call, start + r - layer->left, seen + r * in_stride);
    Rows shape = {rows, in_stride, layer->taps, layer->dilation * in_stride, layer->padded_inputs};
    multiply(shape, seen, layer->weights, layer->padded_outputs, result, out_stride, &(Wanted){0});
    for (int64_t s = 0; s < strips; s++)
        finish_rows(layer, call, first + s, start + s * DIRECT_STRIP, 1, DIRECT_STRIP,
                    result + s * DIRECT_STRIP * out_stride, out_stride);
}
