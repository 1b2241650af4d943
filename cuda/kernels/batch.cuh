/* How a batch's windows reach a kernel, and how kernels are launched and loaded. */
#pragma once

#include <initializer_list>
#include <string.h>

#include "cuda/kernels/launch.h"
#include "ops/taps.h"

#define CCR_DEVICE static __device__ __forceinline__

/* Windows travel as kernel arguments, which needs no copy before the launch, but a launch costs
 * more with every kilobyte of them. A batch that SPILLS reads more than its capacity from a table.
 */
template <int CAPACITY = 48, bool SPILLS = true> struct Batch {
  static constexpr int capacity = CAPACITY;
  CcrCropArgs args;
  const CcrWindow *table;
  CcrWindow windows[CAPACITY];

  __device__ __forceinline__ const CcrWindow &window (int row) const
  {
    return SPILLS && table != nullptr ? table[row] : windows[row];
  }
};

/* For kernels that are so short that a copy before them would show. */
using ManyBatch = Batch<256, false>;

static inline bool
wants_many (const CcrCropLaunch &launch)
{
  return launch.args.count > Batch<>::capacity && launch.args.count <= ManyBatch::capacity;
}

/* From Hopper on, a kernel of a batch may start before the one ahead of it has ended, and work out
 * its taps meanwhile. Every block must wait before it reads a source or writes a crop. */
CCR_DEVICE void
let_next_kernel_start ()
{
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

CCR_DEVICE void
await_earlier_kernels ()
{
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

CCR_DEVICE void
prefetch_to_l2 (const void *address)
{
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

template <class AnyBatch, class... Rest>
static cudaError_t
launch_batch (void (*kernel) (AnyBatch, Rest...), const CcrCropLaunch &launch, dim3 grid,
              dim3 block, size_t shared_bytes, const Rest &...rest)
{
  const size_t bytes = launch.args.count * sizeof (CcrWindow);
  AnyBatch batch;
  void *arguments[] = { &batch, (void *) &rest... };
  cudaLaunchAttribute early = {};
  const cudaLaunchConfig_t config = { grid,          block,  shared_bytes,
                                      launch.stream, &early, launch.gpu.starts_early ? 1u : 0u };

  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  batch.args = launch.args;
  batch.table = launch.args.count > AnyBatch::capacity ? launch.scratch : nullptr;
  if (batch.table == nullptr)
    memcpy (batch.windows, launch.windows, bytes);
  /* A copy from pageable memory has read it by the time it returns. */
  else if (cudaError_t result = cudaMemcpyAsync (launch.scratch, launch.windows, bytes,
                                                 cudaMemcpyHostToDevice, launch.stream))
    return result;
  return cudaLaunchKernelExC (&config, (const void *) kernel, arguments);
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
cudaError_t load_crop_upright (), load_crop_filtered (), load_crop_warped (), load_crop_map (),
    load_crop_sampled (), load_elementwise (), load_gather (), load_crop_planes (int shared_bytes);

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

/* Taps k and k + 1, which weigh nothing past the last. Where neither is inside, both indices are
 * `fallback`. */
CCR_DEVICE Pair
pair_of (const CcrTaps &taps, int k, int fallback)
{
  const CcrTap a = k == 0 || k < taps.count ? ccr_tap (&taps, k) : CcrTap{ CCR_OUTSIDE, 0.0f };
  const CcrTap b = k + 1 < taps.count ? ccr_tap (&taps, k + 1) : CcrTap{ a.index, 0.0f };
  const bool has_a = a.index != CCR_OUTSIDE, has_b = b.index != CCR_OUTSIDE;
  const int first = has_a ? a.index : has_b ? b.index : fallback;

  return { { first, has_b ? b.index : first },
           { has_a ? a.weight : 0.0f, has_b ? b.weight : 0.0f },
           (has_a ? 0.0f : a.weight) + (has_b ? 0.0f : b.weight) };
}

/* The same blend from samples j and j + 1, of a source that has at least two from `first` on. */
CCR_DEVICE Pair
as_neighbours (const Pair &pair, int first)
{
  const int j = pair.index[0];
  const float both = pair.weight[0] + pair.weight[1];

  if (pair.index[1] != j)
    return pair;
  return j > first ? Pair{ { j - 1, j }, { 0.0f, both } } : Pair{ { j, j + 1 }, { both, 0.0f } };
}
