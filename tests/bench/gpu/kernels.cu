#include <cuda_fp16.h>

#include "tests/bench/gpu/kernels.h"

constexpr int THREADS = 256, EACH = 4;

static __global__ void
move (uint4 *to, size_t written, const uint4 *from, size_t read)
{
  const size_t first = (size_t) blockIdx.x * THREADS * EACH + threadIdx.x;
  uint32_t word = (uint32_t) first * 2654435761u;

  for (size_t i = first; i < first + THREADS * EACH; i += THREADS)
    if (i < read)
      word ^= from[i].x ^ from[i].y ^ from[i].z ^ from[i].w;
  for (size_t i = first; i < first + THREADS * EACH; i += THREADS)
    if (i < written || (word == 1 && i < read))
      to[i < written ? i : 0] = make_uint4 (word, ~word, word + i, word - i);
}

void
launch_floor (void *to, size_t written, const void *from, size_t read, cudaStream_t stream)
{
  const size_t most = written > read ? written : read;

  move<<<most / 16 / THREADS / EACH + 1, THREADS, 0, stream>>> ((uint4 *) to, written / 16,
                                                                (const uint4 *) from, read / 16);
}

static __global__ void
noise (uint32_t *to, size_t count, int floats)
{
  const size_t i = (size_t) blockIdx.x * THREADS + threadIdx.x;
  uint32_t word = (uint32_t) i;

  for (int round = 0; round < 3; round++)
    word = (word ^ word >> 15) * 2654435761u + 12345;
  word ^= word >> 16;
  if (i < count)
    to[i] = floats ? __float_as_uint (word / 4294967296.0f) : word;
}

void
launch_noise (void *to, size_t bytes, int floats, cudaStream_t stream)
{
  noise<<<bytes / 4 / THREADS + 1, THREADS, 0, stream>>> ((uint32_t *) to, bytes / 4, floats);
}

static __global__ void
normalize (uint2 *to, const uint32_t *from, int quads, float3 gain, float3 offset)
{
  const int quad = blockIdx.x * THREADS + threadIdx.x;
  const float gains[3] = { gain.x, gain.y, gain.z }, offsets[3] = { offset.x, offset.y, offset.z };

  if (quad >= quads)
    return;
  from += 3 * ((size_t) blockIdx.y * quads + quad);
  const uint32_t words[3] = { from[0], from[1], from[2] };
  for (int c = 0; c < 3; c++) {
    alignas (8) __half values[4];
    for (int i = 0; i < 4; i++)
      values[i] = (words[(3 * i + c) / 4] >> 8 * ((3 * i + c) % 4) & 255) * gains[c] + offsets[c];
    to[((size_t) blockIdx.y * 3 + c) * quads + quad] = *(uint2 *) values;
  }
}

void
launch_normalize (void *to, const uint8_t *from, int images, int pixels, const float mean[3],
                  const float std[3], cudaStream_t stream)
{
  normalize<<<dim3 ((pixels / 4 - 1) / THREADS + 1, images), THREADS, 0, stream>>> (
      (uint2 *) to, (const uint32_t *) from, pixels / 4,
      make_float3 (1 / std[0], 1 / std[1], 1 / std[2]),
      make_float3 (-mean[0] / std[0], -mean[1] / std[1], -mean[2] / std[2]));
}
