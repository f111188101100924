// The convolution through short DFTs. With 11 taps and 32 points, it needs 2.1 multiplications
// where the direct way needs 11.
//
// A tile is `points` rows of input, a dilation apart, and gives `points - taps + 1` rows of output.
// Two tiles are transformed at once, as the real and the imaginary part of one signal. Mixing the
// channels at one frequency is then a complex matrix product, which three real ones can do:
//
//     (a + ib)(c + id) = [(a + b) c - b (c + d)] + i [(a + b) c + a (d - c)]
//
// Each real product is a plane, with one row for each tile. The weights are real, so frequency -f,
// conjugated, takes the same planes as f. Frequencies 0 and points / 2 need one plane each, and
// come first. packing.py puts the weights in the same order.
#pragma once
#include "fourier.h"
#include "product.h"
#include "rows.h"

#define SPECTRAL_STRIP BLOCK_ROWS  // tiles

INLINE int64_t plane_count(const Layer *layer) { return layer->points / 2 * 3 - 1; }
INLINE int64_t tile_outputs(const Layer *layer) { return layer->points - layer->taps + 1; }
INLINE int64_t widest(const Layer *layer) {
    return larger(layer->padded_inputs, layer->padded_outputs);
}

// The strips that share one pass over the weights. A narrow layer's weights are cheap to read
// again, and with fewer strips its planes stay in the cache.
INLINE int64_t spectral_batch(const Layer *layer) { return widest(layer) <= 64 ? 4 : 8; }

// A tile's first row. With a dilation of d, each d tiles interleave to cover a run of rows.
INLINE int64_t tile_start(const Layer *layer, int64_t tile) {
    const int64_t d = layer->dilation;
    return tile / d * d * tile_outputs(layer) + tile % d;
}

static int64_t spectral_strips(const Layer *layer, int64_t rows) {
    const int64_t d = layer->dilation;
    return divide_up(divide_up(rows, d * tile_outputs(layer)) * d, SPECTRAL_STRIP);
}

static int64_t spectral_scratch(const Layer *layer) {
    const int64_t plane_size = spectral_batch(layer) * SPECTRAL_STRIP * widest(layer) + LINE;
    return 2 * layer->points * (widest(layer) + LINE) + (plane_count(layer) + 1) * plane_size;
}

// Where a pair of tiles is: as 2 * points rows of signal, and as two rows of each plane.
typedef struct {
    float *signal;
    int64_t stride;
    float *planes;
    int64_t plane_size, width;
} Pair;

// These two transform one vector of channels, from `c` on.
INLINE void to_planes(int points, const Pair *pair, int64_t c) {
    const int64_t stride = pair->stride, next = pair->plane_size, second = pair->width;
    float *signal = pair->signal + c, *plane = pair->planes + c;
    Complex z[MOST_POINTS];
    fft(points, signal, signal + points * stride, stride, z);
    UNROLLED for (int f = 0; f <= points / 2; f += points / 2, plane += next) {
        store(plane, z[f].re);
        store(plane + second, z[f].im);
    }
    UNROLLED for (int f = 1; f < points / 2; f++, plane += 3 * next) {
        const Complex up = z[f], down = z[points - f];
        store(plane, up.re + up.im);
        store(plane + second, down.re - down.im);
        store(plane + next, up.re);
        store(plane + next + second, down.re);
        store(plane + 2 * next, up.im);
        store(plane + 2 * next + second, -down.im);
    }
}

INLINE void from_planes(int points, const Pair *pair, int64_t c) {
    const int64_t stride = pair->stride, next = pair->plane_size, second = pair->width;
    float *signal = pair->signal + c, *plane = pair->planes + c;
    floats re[MOST_POINTS], im[MOST_POINTS];
    UNROLLED for (int f = 0; f <= points / 2; f += points / 2, plane += next) {
        re[f] = load(plane);
        im[f] = load(plane + second);
    }
    UNROLLED for (int f = 1; f < points / 2; f++, plane += 3 * next) {
        const floats up = load(plane), down = load(plane + second);
        re[f] = up - load(plane + 2 * next);
        im[f] = up + load(plane + next);
        re[points - f] = down - load(plane + 2 * next + second);
        im[points - f] = -down - load(plane + next + second);
    }
    // Swapping the two parts, before and after, makes the transform its own inverse.
    Complex z[MOST_POINTS];
    fft(points, (const float *)im, (const float *)re, LANES, z);
    UNROLLED for (int r = 0; r < points; r++) {
        store(signal + r * stride, z[r].im);
        store(signal + (points + r) * stride, z[r].re);
    }
}

// The size must be a constant for a transform to unroll. Inlined into a loop, it would have its
// hundreds of addresses computed beforehand and kept in memory, which is slower.
#define FOR_EACH_SIZE(name, transform)                                                        \
    static __attribute__((noinline)) void name(int64_t points, const Pair *pair, int64_t c) { \
        if (points == 8) transform(8, pair, c);                                               \
        else if (points == 16) transform(16, pair, c);                                        \
        else transform(32, pair, c);                                                          \
    }
FOR_EACH_SIZE(forward, to_planes)
FOR_EACH_SIZE(inverse, from_planes)

// The input of the next tiles, and whatever the results of these ones meet.
static Wanted wanted_next(const Layer *layer, const Call *call, int64_t first_tile, int64_t tiles) {
    const int64_t start = smaller(tile_start(layer, first_tile), call->out_rows);
    const int64_t rows = tiles * tile_outputs(layer), at = start * layer->outputs;
    Wanted wanted = {.count = 0};
    wanted.next[wanted.count++] = call->x + smaller(start + rows, call->rows) * layer->inputs;
    wanted.next[wanted.count++] = call->out + at;
    for (int i = 0; i < 2; i++)
        if (call->add_stride[i] && call->add[i] != call->out)
            wanted.next[wanted.count++] = call->add[i] + at;
    const int64_t blocks = plane_count(layer) * (tiles / BLOCK_ROWS) *
                           divide_up(layer->padded_outputs, PANELS * PANEL);
    wanted.lines = divide_up(rows * smaller(layer->inputs, layer->outputs), blocks * LINE);
    return wanted;
}

static void spectral(const Layer *restrict layer, const Call *restrict call, int64_t first,
                     int64_t strips, float *scratch) {
    const int64_t points = layer->points, d = layer->dilation;
    const int64_t inputs = layer->padded_inputs, outputs = layer->padded_outputs;
    const int64_t first_tile = first * SPECTRAL_STRIP, tiles = strips * SPECTRAL_STRIP;
    const int64_t stride = widest(layer) + LINE, plane_size = tiles * widest(layer) + LINE;
    float *signal = scratch, *planes = signal + 2 * points * stride;

    for (int64_t tile = 0; tile < tiles; tile += 2) {
        for (int half = 0; half < 2; half++) {
            const int64_t start = tile_start(layer, first_tile + tile + half) - layer->left;
            for (int64_t r = 0; r < points; r++)
                activate(layer, call, start + r * d, signal + (half * points + r) * stride);
        }
        Pair pair = {signal, stride, planes + plane_size + tile * inputs, plane_size, inputs};
        for (int64_t c = 0; c < inputs; c += LANES) forward(points, &pair, c);
    }

    // Each product overwrites the plane before its own, which is finished and still in the cache.
    const Rows shape = {.rows = tiles, .stride = inputs, .taps = 1, .depth = inputs};
    Wanted wanted = wanted_next(layer, call, first_tile, tiles);
    for (int64_t p = 0; p < plane_count(layer); p++) {
        const float *weights = (const float *)layer->weights + p * inputs * outputs;
        multiply(shape, planes + (p + 1) * plane_size, weights, outputs, planes + p * plane_size,
                 outputs, &wanted);
    }

    for (int64_t tile = 0; tile < tiles; tile += 2) {
        Pair pair = {signal, stride, planes + tile * outputs, plane_size, outputs};
        for (int64_t c = 0; c < layer->outputs; c += LANES) inverse(points, &pair, c);
        for (int half = 0; half < 2; half++)
            finish_rows(layer, call, first + tile / SPECTRAL_STRIP,
                        tile_start(layer, first_tile + tile + half), d, tile_outputs(layer),
                        signal + half * points * stride, stride);
    }
}
