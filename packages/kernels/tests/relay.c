// Runs the kernel for builds.py in a process of its own, which may be another CPU's.
//
// It reads a Layer, a Call, and then the array behind each pointer, as a size and bytes. It answers
// with `out` and `sums`. Each array is allocated to the byte, so that a sanitiser sees any overrun.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "../c/kernel.c"

enum { ARRAYS = 13, THREADS = 3 };

typedef struct {
    const Layer *layer;
    const Call *call;
    int64_t first, end;
} Share;

static void receive(void *to, size_t size) {
    if (fread(to, 1, size, stdin) != size) abort();
}

static void *make(void *argument) {
    const Share *share = argument;
    const size_t size = scratch_size(share->layer) * sizeof(float);
    float *scratch = memset(malloc(size), 0xff, size);  // NaNs show any use of what is not written
    convolve(share->layer, share->call, share->first, share->end, scratch);
    free(scratch);
    return NULL;
}

int main(void) {
    Layer layer;
    Call call;
    while (fread(&layer, sizeof layer, 1, stdin)) {
        receive(&call, sizeof call);
        void *fields[ARRAYS] = {
            &call.out,   &call.sums,   &call.x,        &call.scale,  &call.shift,
            &call.add[0], &call.add[1], &layer.snake,  &layer.bias,  &layer.weights,
            &layer.steps, &layer.integer_sums, &layer.tap_sums,
        };
        void *arrays[ARRAYS];
        int64_t sizes[ARRAYS];
        for (int i = 0; i < ARRAYS; i++) {
            receive(&sizes[i], sizeof sizes[i]);
            arrays[i] = sizes[i] ? malloc(sizes[i]) : NULL;
            if (sizes[i]) receive(arrays[i], sizes[i]);
            memcpy(fields[i], &arrays[i], sizeof arrays[i]);
        }

        const int64_t strips = strip_count(&layer, call.out_rows);
        pthread_t threads[THREADS];
        Share shares[THREADS];
        for (int i = 0; i < THREADS; i++) {
            shares[i] = (Share){&layer, &call, strips * i / THREADS, strips * (i + 1) / THREADS};
            if (pthread_create(&threads[i], NULL, make, &shares[i])) abort();
        }
        for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
        double *sums = calloc(2 * layer.outputs, sizeof *sums);
        sum_rows(call.out, call.out_rows, layer.outputs, sums);  // for the sanitisers to watch
        free(sums);

        for (int i = 0; i < 2; i++)
            if (sizes[i]) fwrite(arrays[i], 1, sizes[i], stdout);
        fflush(stdout);
        for (int i = 0; i < ARRAYS; i++) free(arrays[i]);
    }
    return 0;
}
