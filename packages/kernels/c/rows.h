// The work on single rows, before and after the convolution itself.
#pragma once
#include "layer.h"
#include "vectors.h"

// sin(pi * x) squared. The polynomial's relative error is 2e-8 even near zero, where Snake divides
// by a tiny alpha and `1 - cos` would have no digits left.
INLINE floats sine_squared(floats x) {
    floats fraction = x - ((x + ROUNDER) - ROUNDER);
    floats q = fraction * fraction;
    floats sum = q * -3.33568332f + 13.0367701f;
    sum = sum * q - 30.0984748f;
    sum = sum * q + 42.72692f;
    sum = sum * q - 32.4696621f;
    sum = sum * q + 9.86960426f;
    return sum * q;
}

// Write what the convolution sees at row `t` of the input. Outside the input, that is zeros.
INLINE void activate(const Layer *layer, const Call *call, int64_t t, float *to) {
    const int64_t width = layer->padded_inputs;
    if (t < 0 || t >= call->rows) {
        memset(to, 0, width * sizeof *to);
        return;
    }
    const float *from = call->x + t * layer->inputs;
    if (layer->inputs < width) {  // a whole vector would reach past the row's end
        memcpy(to, from, layer->inputs * sizeof *to);
        memset(to + layer->inputs, 0, (width - layer->inputs) * sizeof *to);
        from = to;
    }
    const float *scale = call->scale, *shift = call->shift, *snake = layer->snake;
    const float slope = (float)layer->slope;
    if (snake) {
        for (int64_t c = 0; c < width; c += LANES) {
            floats v = load(from + c) * load(scale + c) + load(shift + c);
            store(to + c, v + sine_squared(v * load(snake + c)) * load(snake + width + c));
        }
    } else {
        for (int64_t c = 0; c < width; c += LANES) {
            floats v = load(from + c) * load(scale + c) + load(shift + c);
            store(to + c, choose(v < 0, v * slope, v));
        }
    }
}

// Write row `t` of the output, from the convolution's own result.
INLINE void finish(const Layer *layer, const Call *call, int64_t t, const float *from) {
    const int64_t width = layer->outputs;
    const float *bias = layer->bias;
    const float *first = call->add[0] ? call->add[0] + t * call->add_stride[0] : NULL;
    const float *second = call->add[1] ? call->add[1] + t * call->add_stride[1] : NULL;
    float *to = call->out + t * width;
    int64_t c = 0;
    for (; c + LANES <= width; c += LANES) {
        floats v = load(from + c) + load(bias + c);
        if (first) v += load(first + c);
        if (second) v += load(second + c);
        store(to + c, v);
    }
    for (; c < width; c++)
        to[c] = from[c] + bias[c] + (first ? first[c] : 0) + (second ? second[c] : 0);
}

// Add a few rows' values to sums[0], and their squares to sums[1]. Floats sum only the distances
// from the first row, so that a large mean does not swallow a small variance.
static void measure(const float *x, int64_t rows, int64_t stride, int64_t width, double *sums) {
    int64_t c = 0;
    for (; c + LANES <= width; c += LANES) {
        floats origin = load(x + c), sum = {0}, squares = {0};
        for (int64_t r = 1; r < rows; r++) {
            floats distance = load(x + r * stride + c) - origin;
            sum += distance;
            squares += distance * distance;
        }
        for (int lane = 0; lane < LANES; lane++) {
            double start = origin[lane], total = start * rows + sum[lane];
            sums[c + lane] += total;
            sums[width + c + lane] += squares[lane] + start * (total + sum[lane]);
        }
    }
    for (; c < width; c++) {
        for (int64_t r = 0; r < rows; r++) {
            double value = x[r * stride + c];
            sums[c] += value;
            sums[width + c] += value * value;
        }
    }
}

// Write `count` rows of the output, `step` apart from row `t`, and add them to their strip's sums.
static void finish_rows(const Layer *restrict layer, const Call *restrict call, int64_t strip,
                        int64_t t, int64_t step, int64_t count, const float *from, int64_t stride) {
    if (t >= call->out_rows) return;
    count = smaller(count, divide_up(call->out_rows - t, step));
    for (int64_t r = 0; r < count; r++) finish(layer, call, t + r * step, from + r * stride);
    const int64_t width = layer->outputs;
    if (call->sums)
        measure(call->out + t * width, count, step * width, width, call->sums + strip * 2 * width);
}
