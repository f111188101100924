// Fast Fourier transforms of up to 32 points. Each lane of a vector is a signal of its own.
#pragma once
#include "vectors.h"

#define MOST_POINTS 32

typedef struct {
    floats re, im;
} Complex;

// cos(2 pi k / 32), over a quarter of a turn
static const float COSINES[9] = {
    1, 0.980785280f, 0.923879533f, 0.831469612f, 0.707106781f,
    0.555570233f, 0.382683432f, 0.195090322f, 0,
};

// Turn the transforms of the even and of the odd points, side by side in z, into that of all.
INLINE void merge_halves(int points, Complex *z) {
    UNROLLED for (int f = 0; f < points / 2; f++) {
        const int k = f * MOST_POINTS / points;
        const float cosine = k < 8 ? COSINES[k] : -COSINES[16 - k];
        const float sine = COSINES[k < 8 ? 8 - k : k - 8];
        const Complex even = z[f], odd = z[f + points / 2];
        Complex *sum = z + f, *difference = z + f + points / 2;
        if (k == 0) {
            *sum = (Complex){even.re + odd.re, even.im + odd.im};
            *difference = (Complex){even.re - odd.re, even.im - odd.im};
        } else if (k == 8) {
            *sum = (Complex){even.re + odd.im, even.im - odd.re};
            *difference = (Complex){even.re - odd.im, even.im + odd.re};
        } else {  // with the cosine factored out, each line is made of multiply-adds
            const floats re = odd.re + sine / cosine * odd.im, im = odd.im - sine / cosine * odd.re;
            *sum = (Complex){even.re + cosine * re, even.im + cosine * im};
            *difference = (Complex){even.re - cosine * re, even.im - cosine * im};
        }
    }
}

// fftN(re, im, stride, z) transforms the N points at re[i * stride] and im[i * stride] into z.
// It is a recursion, spelled out for each size so that it compiles to straight code.
INLINE void fft1(const float *re, const float *im, int64_t stride, Complex *z) {
    (void)stride;
    *z = (Complex){load(re), load(im)};
}

#define DEFINE_FFT(points, half)                                                            \
    INLINE void fft##points(const float *re, const float *im, int64_t stride, Complex *z) { \
        fft##half(re, im, 2 * stride, z);                                                   \
        fft##half(re + stride, im + stride, 2 * stride, z + half);                          \
        merge_halves(points, z);                                                            \
    }
DEFINE_FFT(2, 1)
DEFINE_FFT(4, 2)
DEFINE_FFT(8, 4)
DEFINE_FFT(16, 8)
DEFINE_FFT(32, 16)

INLINE void fft(int points, const float *re, const float *im, int64_t stride, Complex *z) {
    if (points == 8) fft8(re, im, stride, z);
    else if (points == 16) fft16(re, im, stride, z);
    else fft32(re, im, stride, z);
}
