/* Asks for parts of a frame before they are read. */
#pragma once

#include <cuda_pipeline.h>

#include "cuda/kernels/batch.cuh"

CCR_DEVICE void
prefetch_to_l2 (const void *address)
{
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* Deals a rectangle of the frame out to the block's threads, in pieces of BYTES. */
template <int BYTES, class Visit>
CCR_DEVICE void
visit_pieces (const CcrPixels &p, CcrSpan x, CcrSpan y, Visit visit)
{
  constexpr uint32_t TEAM = 256 / BYTES;
  const uint32_t thread = threadIdx.y * blockDim.x + threadIdx.x;
  const int team = thread / TEAM, teams = blockDim.x * blockDim.y / TEAM;

  if (team >= teams)
    return;
#pragma unroll
  for (int plane = 0; plane < 3; plane++) {
    const int other = plane > 0, x_shift = other ? p.x_shift : 0, y_shift = other ? p.y_shift : 0;
    const int first = (x.first >> x_shift) * p.step_bytes[other] / BYTES * BYTES;
    const int last = (x.last >> x_shift) * p.step_bytes[other];

    if (plane >= p.n_planes)
      return;
#pragma unroll 1
    for (int at = first + thread % TEAM * BYTES; at <= last; at += TEAM * BYTES)
#pragma unroll 1
      for (int row = (y.first >> y_shift) + team; row <= y.last >> y_shift; row += teams)
        visit (p.data[plane] + (row * p.stride_bytes[other] + at));
  }
}

template <int BYTES>
CCR_DEVICE void
prefetch_to_l2 (const CcrPixels &p, CcrSpan x, CcrSpan y)
{
  visit_pieces<BYTES> (p, x, y, [] (const uint8_t *piece) { prefetch_to_l2 (piece); });
}

/* Only a copy to shared memory fills the first-level cache without being waited for. The block has
 * at most THREADS, and calls await_prefetches() before it ends. */
template <int THREADS>
CCR_DEVICE void
prefetch_to_l1 (const CcrPixels &p, CcrSpan x, CcrSpan y)
{
#if __CUDA_ARCH__ >= 800
  constexpr int SLOTS = 4 * THREADS;
  __shared__ uint32_t ignored[SLOTS];
  int slot = threadIdx.y * blockDim.x + threadIdx.x;

  visit_pieces<32> (p, x, y, [&] (const uint8_t *sector) {
    if (slot < SLOTS)
      __pipeline_memcpy_async (ignored + slot, (const void *) ((uintptr_t) sector & ~(uintptr_t) 3),
                               4);
    slot += THREADS;
  });
#endif
}

CCR_DEVICE void
await_prefetches ()
{
  __pipeline_commit ();
  __pipeline_wait_prior (0);
}
