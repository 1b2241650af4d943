/* Many bilinear crops from a small map of many channels, as in two-stage detectors. Their short
 * rows would fetch each cache line many times over, so a block holds one whole channel in shared
 * memory and makes that channel of every crop. */
#include <cuda_pipeline.h>

#include "cuda/kernels/output.cuh"
#include "cuda/kernels/prefetch.cuh"

constexpr int THREADS = 1024, UNROLL = 6;

/* As many as a launch can carry. */
using PlanesBatch = Batch<384>;

/* Samples `offset` and the next along its axis; all fill where `offset` is negative. */
struct alignas (8) Step {
  int offset;
  float fraction;
};

template <CcrFilter FILTER>
CCR_DEVICE void
find_axis_steps (const CcrWindow &from, int axis, int count, int size, int spacing, Step *steps)
{
  CcrWindow window = axis_with_filter (from, axis, FILTER);

  if (FILTER == CCR_FILTER_ROI_ALIGN)
    window.axes[0].samples = 1;
  for (int i = 0; i < count; i++) {
    const Pair pair = as_neighbours (pair_of (ccr_axis_short_taps (&window, 0, i, size), 0, 0), 0);

    steps[i] = { has_weight (pair) ? pair.index[0] * spacing : INT32_MIN / 2, pair.weight[1] };
  }
}

/* For each crop, its columns' steps and then its rows'. */
CCR_DEVICE void
find_steps (const PlanesBatch &batch, Step *steps)
{
  const CcrMap &map = batch.args.map, &out = batch.args.out;

  for (int n = threadIdx.x; n < 2 * batch.args.count; n += THREADS) {
    const CcrWindow &window = batch.window (n / 2);
    const int axis = n % 2, count = axis ? out.height : out.width;
    const int size = axis ? map.height : map.width, spacing = axis ? map.width : 1;
    Step *to = steps + n / 2 * (out.width + out.height) + axis * out.width;

    if (window.filter == CCR_FILTER_ROI_ALIGN)
      find_axis_steps<CCR_FILTER_ROI_ALIGN> (window, axis, count, size, spacing, to);
    else
      find_axis_steps<CCR_FILTER_TF_LINEAR> (window, axis, count, size, spacing, to);
  }
}

CCR_DEVICE float
blend (float a, float b, float fraction)
{
  return fmaf (fraction, b, fmaf (-fraction, a, a));
}

/* A thread keeps one cell, and takes every few crops. */
template <class Out>
CCR_DEVICE void
blend_plane (const CcrCropArgs &args, const float *plane, const Step *steps, Out *to, float fill)
{
  const uint32_t width = args.out.width, each = width + args.out.height;
  const uint32_t cells = width * args.out.height, at_once = THREADS / cells;
  const uint32_t first = threadIdx.x / cells, cell = threadIdx.x % cells;
  const size_t crop_values = (size_t) cells * args.out.channels;
  const Step *across = steps + cell % width;
  const Step *down = steps + width + cell / width;
  int row = first;

  if (first >= at_once)
    return;
  to += first * crop_values + cell;
  /* Several at once, as shared memory answers slowly and a store orders the loads after it. */
  while (row < args.count) {
    float values[UNROLL];

#pragma unroll
    for (int i = 0; i < UNROLL; i++) {
      const uint32_t at = min (row + i * (int) at_once, args.count - 1) * each;
      const Step x = across[at], y = down[at];
      const float *upper = plane + max (x.offset + y.offset, 0), *lower = upper + args.map.width;
      const float top = blend (upper[0], upper[1], x.fraction);
      const float bottom = blend (lower[0], lower[1], x.fraction);

      values[i] = x.offset + y.offset < 0 ? fill : blend (top, bottom, y.fraction);
    }
#pragma unroll
    for (int i = 0; i < UNROLL; i++) {
      if (row < args.count) {
        *to = cast<Out> (values[i]);
        row += at_once;
        to += at_once * crop_values;
      }
    }
  }
  for (; row < args.out.batch; row += at_once, to += at_once * crop_values)
    *to = cast<Out> (0.0f);
}

/* Each thread takes the pieces that it fetched. */
CCR_DEVICE void
activate_pieces (const CcrCropArgs &args, int channel, Run<float, 4> *plane, int pieces)
{
  const float bias = args.map_bias[channel];

  for (int i = threadIdx.x; i < pieces; i += THREADS) {
    Run<float, 4> piece = plane[i];

    for (float &value : piece.values)
      value = ccr_activate (&args.map_activation, value + bias);
    plane[i] = piece;
  }
}

static __global__ void
__launch_bounds__ (THREADS, 1) crop_planes (const __grid_constant__ PlanesBatch batch)
{
  extern __shared__ uint4 plane[];
  const CcrCropArgs &args = batch.args;
  const int pieces = args.map.width * args.map.height * sizeof (float) / sizeof (uint4);
  Step *steps = (Step *) (plane + pieces);

  let_next_kernel_start ();
  await_earlier_kernels ();
  for (int channel = blockIdx.x; channel < args.map.channels; channel += gridDim.x) {
    const uint4 *from = (const uint4 *) args.map.data + (size_t) channel * pieces;

    for (int i = threadIdx.x; i < pieces; i += THREADS)
      __pipeline_memcpy_async (plane + i, from + i, sizeof (uint4));
    __pipeline_commit ();
    if (channel == blockIdx.x)
      find_steps (batch, steps);
    __pipeline_wait_prior (0);
    if (args.map_bias != nullptr)
      activate_pieces (args, channel, (Run<float, 4> *) plane, pieces);
    __syncthreads ();

    if (channel + gridDim.x < args.map.channels)
      for (int i = 4 * threadIdx.x; i < pieces; i += 4 * THREADS)
        prefetch_to_l2 (from + (size_t) gridDim.x * pieces + i);
    with_crop (args.out, 0, [&] (auto *crops) {
      blend_plane (args, (const float *) plane, steps,
                   crops + (size_t) channel * args.out.width * args.out.height,
                   args.fill[min (channel, 2)]);
    });
    __syncthreads ();
  }
}

static size_t
plane_bytes (const CcrMap &map)
{
  return sizeof (float) * map.width * map.height;
}

static size_t
shared_bytes (const CcrCropArgs &args)
{
  return plane_bytes (args.map) + sizeof (Step) * args.count * (args.out.width + args.out.height);
}

bool
ccr_suits_crop_planes (const CcrCropLaunch *launch)
{
  const CcrCropArgs &args = launch->args;
  const CcrMap &map = args.map, &out = args.out;
  const int64_t cells = (int64_t) out.width * out.height;

  if (map.layout != CCR_NCHW || out.layout != CCR_NCHW || map.batch > 1 ||
      map.type != CCR_FLOAT32 || map.width < 2 || map.height < 2 || cells > THREADS ||
      2 * map.channels < launch->gpu.multiprocessors ||
      2 * cells * args.count < map.width * map.height ||
      ((uintptr_t) map.data | plane_bytes (map)) % sizeof (uint4) != 0 ||
      shared_bytes (args) > (size_t) launch->gpu.shared_bytes)
    return false;

  /* These never blend a sample with the fill. */
  for (const CcrWindow *w = launch->windows; w < launch->windows + args.count; w++)
    if (w->mapping != CCR_UPRIGHT ||
        w->filter != CCR_FILTER_TF_LINEAR &&
            (w->filter != CCR_FILTER_ROI_ALIGN || w->axes[0].samples > 1 || w->axes[1].samples > 1))
      return false;
  return true;
}

cudaError_t
ccr_launch_crop_planes (const CcrCropLaunch *launch)
{
  const CcrMap &map = launch->args.map;

  return launch_batch (crop_planes, *launch, launch->windows,
                       min (map.channels, launch->gpu.multiprocessors), THREADS,
                       shared_bytes (launch->args));
}

cudaError_t
load_crop_planes (CcrGpu *gpu)
{
  return load_with_shared (gpu->shared_bytes, crop_planes);
}
