// The direct convolution in 8 bits. It needs no calibration: each strip of rows is measured as it
// comes, and gets a centre for each channel and one step for all.
//
//     x = centre[input] + step * (byte - 128)        weight = steps[output] * integer
//
// The panels are product.h's, with four consecutive inputs' integers in the place of each float.
#pragma once
#include "direct.h"

#define QUANTIZED_STRIP 192  // rows

// Add to each lane the products of its four unsigned bytes in x and four signed bytes in weights.
INLINE ints add_products(ints sums, words x, words weights) {
#ifdef __AVX512VNNI__
    // With the intrinsic, GCC copies every sum to another register and back.
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(x), "v"(weights));
#else  // the same integers, slowly, so that any CPU can test them
    UNROLLED for (int bit = 0; bit < 32; bit += 8)
        sums += (ints)(x >> bit & 255) * ((ints)(weights << (24 - bit)) >> 24);
#endif
    return sums;
}

// As multiply_block, and then out = sum * gain + offset. The shape counts words of four bytes.
INLINE void multiply_bytes(int panels, Rows shape, const uint8_t *x, const float *weights,
                           const float *gain, const float *offset, float *out, int64_t out_stride) {
    const int64_t panel_size = shape.taps * shape.depth * PANEL;
    ints sums[BLOCK_ROWS][2 * PANELS];
    UNROLLED for (int r = 0; r < BLOCK_ROWS; r++)
        UNROLLED for (int v = 0; v < 2 * panels; v++) sums[r][v] = (ints){0};
    for (int64_t tap = 0; tap < shape.taps; tap++) {
        const uint8_t *run = x + 4 * tap * shape.tap_stride, *end = run + 4 * shape.depth;
        for (; run < end; run += 4, weights += PANEL) {
            words w[2 * PANELS];
            UNROLLED for (int v = 0; v < 2 * panels; v++)
                w[v] = (words)load(weights + v / 2 * panel_size + v % 2 * LANES);
            UNROLLED for (int r = 0; r < BLOCK_ROWS; r++) {
                uint32_t four;
                memcpy(&four, run + 4 * r * shape.stride, sizeof four);
                UNROLLED for (int v = 0; v < 2 * panels; v++)
                    sums[r][v] = add_products(sums[r][v], four + (words){0}, w[v]);
            }
        }
    }
    UNROLLED for (int r = 0; r < BLOCK_ROWS; r++) {
        UNROLLED for (int v = 0; v < 2 * panels; v++) {
            floats sum = __builtin_convertvector(sums[r][v], floats);
            store(out + r * out_stride + v * LANES,
                  sum * load(gain + v * LANES) + load(offset + v * LANES));
        }
    }
}

// Write each channel's centre, and return the step with which the widest channel just fits.
static float find_range(const float *x, int64_t rows, int64_t stride, int64_t width,
                        float *centre) {
    float step = 1e-20f;
    for (int64_t c = 0; c < width; c += LANES) {
        floats low = load(x + c), high = low;
        for (int64_t r = 1; r < rows; r++) {
            floats v = load(x + r * stride + c);
            low = choose(v < low, v, low);
            high = choose(v > high, v, high);
        }
        store(centre + c, (low + high) / 2);
        floats needed = (high - low) / 254;
        for (int lane = 0; lane < LANES; lane++) step = needed[lane] > step ? needed[lane] : step;
    }
    return step;
}

static int64_t quantized_scratch(const Layer *layer) {
    const int64_t rows = reach(layer, QUANTIZED_STRIP), stride = layer->padded_inputs + LINE;
    return (rows + 1) * stride + rows * stride / 4 +
           (QUANTIZED_STRIP + 2) * (layer->padded_outputs + LINE);
}

static void quantized(const Layer *layer, const Call *call, int64_t strip, float *scratch) {
    const int64_t inputs = layer->padded_inputs, outputs = layer->padded_outputs;
    const int64_t start = strip * QUANTIZED_STRIP;
    const int64_t wanted = smaller(QUANTIZED_STRIP, call->out_rows - start);
    const int64_t rows = divide_up(wanted, BLOCK_ROWS) * BLOCK_ROWS, in_rows = reach(layer, rows);
    const int64_t in_stride = inputs + LINE, out_stride = outputs + LINE;
    float *seen = scratch, *centre = seen + in_rows * in_stride;
    float *gain = centre + in_stride, *offset = gain + out_stride, *result = offset + out_stride;
    uint8_t *seen_bytes = (uint8_t *)(result + rows * out_stride);

    for (int64_t r = 0; r < in_rows; r++)
        activate(layer, call, start + r - layer->left, seen + r * in_stride);
    const float step = find_range(seen, in_rows, in_stride, inputs, centre), per_step = 1 / step;
    for (int64_t r = 0; r < in_rows; r++) {
        for (int64_t c = 0; c < inputs; c += LANES) {
            floats distance = load(seen + r * in_stride + c) - load(centre + c);
            words bits = (words)(distance * per_step + (ROUNDER + 128));
            bytes rounded = __builtin_convertvector(bits, bytes);
            memcpy(seen_bytes + r * in_stride + c, &rounded, sizeof rounded);
        }
    }

    // The centres go through the float weights, and so add no error.
    for (int64_t o = 0; o < outputs; o++) {
        gain[o] = step * layer->steps[o];
        offset[o] = -128 * gain[o] * layer->integer_sums[o];
    }
    for (int64_t c = 0; c < inputs; c++) {
        const float *tap_sums = layer->tap_sums + c * outputs;
        for (int64_t o = 0; o < outputs; o += LANES)
            store(offset + o, load(offset + o) + centre[c] * load(tap_sums + o));
    }

    const int64_t word_stride = in_stride / 4;
    const Rows shape = {rows, word_stride, layer->taps, layer->dilation * word_stride, inputs / 4};
    for (int64_t o = 0; o < outputs; o += PANELS * PANEL) {
        const float *weights = (const float *)layer->weights + o * shape.taps * shape.depth;
        for (int64_t r = 0; r < rows; r += BLOCK_ROWS) {
            const uint8_t *from = seen_bytes + r * in_stride;
            float *to = result + r * out_stride + o;
            if (o + PANELS * PANEL <= outputs)
                multiply_bytes(PANELS, shape, from, weights, gain + o, offset + o, to, out_stride);
            else
                multiply_bytes(1, shape, from, weights, gain + o, offset + o, to, out_stride);
        }
    }
    for (int64_t r = 0; r < rows; r += DIRECT_STRIP)  // few enough to be measured from the cache
        finish_rows(layer, call, strip, start + r, 1, DIRECT_STRIP, result + r * out_stride,
                    out_stride);
}
