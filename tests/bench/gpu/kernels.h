/* Kernels that only the benchmark needs. */
#pragma once

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Writes and reads this many bytes, in order, and does nothing else. */
void launch_floor (void *to, size_t written, const void *from, size_t read, cudaStream_t stream);

/* Fills with noise: any bytes, or float32 in 0..1. */
void launch_noise (void *to, size_t bytes, int floats, cudaStream_t stream);

/* Interleaved 8-bit RGB to planar float16 in one pass, which NPP itself would need several for. */
void launch_normalize (void *to, const uint8_t *from, int images, int pixels, const float mean[3],
                       const float std[3], cudaStream_t stream);

#ifdef __cplusplus
}
#endif
