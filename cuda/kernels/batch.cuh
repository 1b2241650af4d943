/* How a batch's windows reach a kernel, and how kernels are launched and loaded. */
#pragma once

#include <initializer_list>
#include <string.h>

#include "cuda/kernels/launch.h"
#include "ops/geometry/taps.h"

#define CCR_DEVICE static __device__ __forceinline__
/* For a long lambda. Called, it would find the kernel's arguments through memory. */
#define CCR_INLINED __attribute__ ((always_inline))

/* Windows travel as kernel arguments, which needs no copy before the launch, but a launch costs
 * more with every kilobyte of them. A batch that SPILLS reads more than its capacity from a table.
 */
template <int CAPACITY = 48, bool SPILLS = true, class Window = CcrWindow> struct Batch {
  static constexpr int capacity = CAPACITY;
  CcrCropArgs args;
  const Window *table;
  Window windows[CAPACITY];

  __device__ __forceinline__ const Window &window (int row) const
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

/* Both, in the order that keeps a third kernel from starting too. Its blocks would crowd into the
 * few multiprocessors that have room. */
CCR_DEVICE void
take_turn ()
{
  await_earlier_kernels ();
  let_next_kernel_start ();
}

template <class AnyBatch, class Window, class... Rest>
static cudaError_t
launch_batch (void (*kernel) (AnyBatch, Rest...), const CcrCropLaunch &launch,
              const Window *windows, dim3 grid, dim3 block, size_t shared_bytes,
              const Rest &...rest)
{
  const size_t bytes = launch.args.count * sizeof (Window);
  AnyBatch batch;
  void *arguments[] = { &batch, (void *) &rest... };
  cudaLaunchAttribute early = {};
  const cudaLaunchConfig_t config = { grid,          block,  shared_bytes,
                                      launch.stream, &early, launch.gpu.starts_early ? 1u : 0u };

  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  batch.args = launch.args;
  batch.table = launch.args.count > AnyBatch::capacity ? (const Window *) launch.scratch : nullptr;
  if (batch.table == nullptr)
    memcpy (batch.windows, windows, bytes);
  /* A copy from pageable memory has read it by the time it returns. */
  else if (cudaError_t result = cudaMemcpyAsync (launch.scratch, windows, bytes,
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

/* Also lets them ask for so much shared memory. */
template <class... Kernels>
static cudaError_t
load_with_shared (int bytes, Kernels... kernels)
{
  for (const void *kernel : { (const void *) kernels... })
    if (cudaError_t result =
            cudaFuncSetAttribute (kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes))
      return result;
  return cudaSuccess;
}

/* Also finds them, for the driver to launch. */
template <class... Kernels>
static cudaError_t
load_tiled (const CcrGpu &gpu, cudaFunction_t *functions, Kernels... kernels)
{
  for (const void *kernel : { (const void *) kernels... })
    if (cudaError_t result = cudaGetFuncBySymbol (functions++, kernel))
      return result;
  return load_with_shared (gpu.shared_bytes - CCR_TILE_STATIC_BYTES, kernels...);
}

/* Each file's share of ccr_load_kernels(). */
cudaError_t load_crop_cv2_uint8 (), load_crop_warped (), load_crop_map (), load_crop_sampled (),
    load_elementwise (), load_gather ();
cudaError_t load_crop_upright (CcrGpu *gpu), load_crop_pil_cubic (CcrGpu *gpu),
    load_crop_planes (CcrGpu *gpu);

CCR_INLINE int
divide_up (int a, int b)
{
  return (a + b - 1) / b;
}
