// The library's functions. They keep no state and allocate nothing.
//
// A layer's output is cut into strips, and no strip's arithmetic depends on which others are made
// with it. So threads can share the strips out in any way, and get the same bits.
#include "direct.h"
#include "quantized.h"
#include "spectral.h"

int64_t panel_width(void) { return PANEL; }

// What this CPU and its operating system can run: 0, AVX2 (1), AVX-512 (2), or also VNNI (3).
int64_t cpu_level(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return 0;
    if (!__builtin_cpu_supports("avx512f")) return 1;
    return __builtin_cpu_supports("avx512vnni") ? 3 : 2;
#else
    return 0;
#endif
}

int64_t strip_count(const Layer *layer, int64_t out_rows) {
    if (layer->method == SPECTRAL) return spectral_strips(layer, out_rows);
    return divide_up(out_rows, layer->method == DIRECT ? DIRECT_STRIP : QUANTIZED_STRIP);
}

// The floats of scratch memory that `convolve` needs.
int64_t scratch_size(const Layer *layer) {
    if (layer->method == SPECTRAL) return spectral_scratch(layer);
    return layer->method == DIRECT ? direct_scratch(layer) : quantized_scratch(layer);
}

// Make the strips from `first` up to `end`.
void convolve(const Layer *layer, const Call *call, int64_t first, int64_t end, float *scratch) {
    const int64_t most = layer->method == SPECTRAL ? spectral_batch(layer)
                         : layer->method == DIRECT ? DIRECT_BATCH : 1;
    // The batches are of even size, since a small one reads all of the weights for little work.
    for (int64_t batches = divide_up(end - first, most); batches > 0; batches--) {
        const int64_t strips = (end - first) / batches;
        if (layer->method == SPECTRAL) spectral(layer, call, first, strips, scratch);
        else if (layer->method == DIRECT) direct(layer, call, first, strips, scratch);
        else quantized(layer, call, first, scratch);
        first += strips;
    }
}

// Add each channel's values to sums[0], and their squares to sums[1].
void sum_rows(const float *x, int64_t rows, int64_t width, double *sums) {
    for (int64_t r = 0; r < rows; r += DIRECT_STRIP)
        measure(x + r * width, smaller(DIRECT_STRIP, rows - r), width, width, sums);
}
