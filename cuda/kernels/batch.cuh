/* How a batch's windows reach a kernel, and how kernels are launched and loaded. */
#pragma once

#include <initializer_list>
#include <string.h>

#include "cuda/kernels/launch.h"
#include "ops/taps.h"

#define CCR_DEVICE static __device__ __forceinline__

/* Windows travel as kernel arguments, which needs no copy before the launch, while they fit.
 * A launch costs more with every kilobyte of them. */
constexpr int FEW = 48;

template <int CAPACITY = FEW> struct Batch {
  CcrCropArgs args;
  const CcrWindow *table; /* at the device, if they do not fit */
  CcrWindow windows[CAPACITY];

  __device__ __forceinline__ CcrWindow window (int row) const
  {
    if (table != nullptr)
      return table[row];
    return windows[row];
  }
};

template <int CAPACITY, class... Rest>
static cudaError_t
launch_batch (void (*kernel) (Batch<CAPACITY>, Rest...), const CcrCropLaunch &launch, dim3 grid,
              dim3 block, size_t shared_bytes, const Rest &...rest)
{
  const size_t bytes = launch.args.count * sizeof (CcrWindow);
  Batch<CAPACITY> batch;
  void *arguments[] = { &batch, (void *) &rest... };

  batch.args = launch.args;
  batch.table = launch.args.count > CAPACITY ? launch.scratch : nullptr;
  if (batch.table == nullptr)
    memcpy (batch.windows, launch.windows, bytes);
  /* A copy from pageable memory has read it by the time it returns. */
  else if (cudaError_t result = cudaMemcpyAsync (launch.scratch, launch.windows, bytes,
                                                 cudaMemcpyHostToDevice, launch.stream))
    return result;
  return cudaLaunchKernel ((const void *) kernel, grid, block, arguments, shared_bytes,
                           launch.stream);
}

template <class... Kernels>
static cudaError_t
load (Kernels... kernels)
{
  cudaFuncAttributes attributes;

  for (const void *kernel : { (const void *) kernels... })
    if (cudaError_t result = cudaFuncGetAttributes (&attributes, kernel))
      return result;
  return cudaSuccess;
}

/* Each file's share of ccr_load_kernels(). */
cudaError_t load_crop_pairs (), load_crop_filtered (), load_crop_warped (), load_crop_map (),
    load_crop_sampled (), load_gather ();

CCR_INLINE int
divide_up (int a, int b)
{
  return (a + b - 1) / b;
}

/* Two taps, ready to blend: `outside` is the weight that went to the fill, and both indices can be
 * read whatever their weights. */
struct Pair {
  int index[2];
  float weight[2];
  float outside;
};

/* Taps k and k + 1. Where neither is inside, both indices are `fallback`. */
CCR_DEVICE Pair
pair_of (const CcrTaps &taps, int k, int fallback)
{
  const CcrTap a = ccr_tap (&taps, k);
  const CcrTap b = k + 1 < taps.count ? ccr_tap (&taps, k + 1) : CcrTap{ a.index, 0.0f };
  const bool has_a = a.index != CCR_OUTSIDE, has_b = b.index != CCR_OUTSIDE;
  const int first = has_a ? a.index : has_b ? b.index : fallback;

  return { { first, has_b ? b.index : first },
           { has_a ? a.weight : 0.0f, has_b ? b.weight : 0.0f },
           (has_a ? 0.0f : a.weight) + (has_b ? 0.0f : b.weight) };
}
