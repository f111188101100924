// What Python hands over. library.py mirrors both structures, and every size is checked there.
#pragma once
#include <stdint.h>

enum { DIRECT, SPECTRAL, QUANTIZED };

typedef struct {
    int64_t method;
    int64_t inputs, outputs;                // channels
    int64_t padded_inputs, padded_outputs;  // the lengths of the arrays below
    int64_t taps, dilation, left;           // `left` rows of zeros come before the input
    int64_t points;                         // SPECTRAL: the size of the DFT
    double slope;                           // of the leaky ReLU, unless there is a Snake
    const float *snake;                     // NULL, or two rows: alpha / pi and 1 / alpha
    const float *bias;
    const void *weights;                    // in panels: see product.h
    const float *steps;                     // QUANTIZED: one unit of each output's weights
    const float *integer_sums;              // QUANTIZED: each output's integer weights, summed
    const float *tap_sums;                  // QUANTIZED: [input][output], summed over the taps
} Layer;

// out = convolution(activation(x * scale + shift)) + bias + add[0] + add[1]
typedef struct {
    const float *x;
    int64_t rows;
    const float *scale, *shift;  // padded
    const float *add[2];         // NULL where there are fewer
    int64_t add_stride[2];       // 0 repeats one row
    float *out;
    int64_t out_rows;
    double *sums;                // NULL, or [strip][2][outputs]: values and their squares
} Call;
