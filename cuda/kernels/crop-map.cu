/* Crops from a map. A thread finds one cell's taps once, and applies them to many channels.
 * Channels are the grid's slow axis, so that all boxes read a slice of the map while it is cached.
 */
#include <stdlib.h>

#include "cuda/kernels/output.cuh"

constexpr int THREADS = 128, RUN = 8;

/* Adds two by two taps of RUN channels, of which `count` exist, to their sums. */
template <class T, bool ADJACENT>
CCR_DEVICE void
add_map_taps (const T *first, const CcrStrides &strides, int count, const Pair &x, const Pair &y,
              float (&sums)[RUN])
{
#pragma unroll
  for (int tap = 0; tap < 4; tap++) {
    const T *from = first + (y.index[tap / 2] * strides.row + x.index[tap % 2] * strides.column);
    const float weight = x.weight[tap % 2] * y.weight[tap / 2];
    Run<T, RUN> run;

    if (ADJACENT)
      run = *(const Run<T, RUN> *) from;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
      if (!ADJACENT)
        run.values[i] = i < count ? __ldg (from + i * strides.channel) : T (0.0f);
      sums[i] = fmaf (weight, (float) run.values[i], sums[i]);
    }
  }
}

/* ADJACENT: a run of channels is one aligned piece of memory. */
template <class T, bool ADJACENT>
static __global__ void
__launch_bounds__ (THREADS) crop_map (const __grid_constant__ Batch<> batch, int channels_each)
{
  const CcrCropArgs &args = batch.args;
  const CcrMap &map = args.map;
  const Cell cell (args.out, blockIdx.x * THREADS + threadIdx.x);
  const int begin = blockIdx.y * channels_each, end = min (begin + channels_each, map.channels);
  const CcrStrides strides = ccr_map_strides (&map);
  const T *image = (const T *) map.data;
  CcrTaps x = ccr_taps_outside (map.width), y = x;
  float outside = 0.0f;

  if (cell.row >= args.out.batch)
    return;
  if (cell.row < args.count) {
    const CcrWindow window = batch.window (cell.row);

    ccr_cell_taps (&window, cell.x, cell.y, map.width, map.height, &x, &y);
    outside = outside_either (survey (x).outside, survey (y).outside);
    image += window.mapping == CCR_UPRIGHT ? window.image * strides.image : 0;
  }

  const Pair first_x = pair_of (x, 0, 0), first_y = pair_of (y, 0, 0);
  if (x.count <= 2 && y.count <= 2) {
    const bool reads = first_x.outside < 1.0f && first_y.outside < 1.0f;

    for (int channel = begin; channel < end; channel += RUN) {
      float sums[RUN] = {};

      if (reads && end - channel >= RUN)
        add_map_taps<T, ADJACENT> (image + channel * strides.channel, strides, RUN, first_x,
                                   first_y, sums);
      else if (reads)
        add_map_taps<T, false> (image + channel * strides.channel, strides, end - channel, first_x,
                                first_y, sums);
      store_channels (args, cell, channel, end - channel, sums, outside);
    }
    return;
  }

  for (int channel = begin; channel < end; channel += RUN) {
    float sums[RUN] = {};

    for (int j = 0; j < y.count; j += 2) {
      const Pair down = pair_of (y, j, CCR_OUTSIDE);
      for (int i = 0; i < x.count && down.index[0] != CCR_OUTSIDE; i += 2) {
        const Pair across = pair_of (x, i, CCR_OUTSIDE);
        if (across.index[0] != CCR_OUTSIDE)
          add_map_taps<T, ADJACENT> (image + channel * strides.channel, strides, end - channel,
                                     across, down, sums);
      }
    }
    store_channels (args, cell, channel, end - channel, sums, outside);
  }
}

static auto
kernel_for (bool half, bool adjacent)
{
  if (half)
    return adjacent ? crop_map<__half, true> : crop_map<__half, false>;
  return adjacent ? crop_map<float, true> : crop_map<float, false>;
}

cudaError_t
ccr_launch_crop_map (const CcrCropLaunch *launch)
{
  const CcrMap &map = launch->args.map, &out = launch->args.out;
  const int blocks = (out.batch * out.height * out.width - 1) / THREADS + 1;
  const bool adjacent =
      map.layout == CCR_NHWC && map.channels % RUN == 0 && (uintptr_t) map.data % 16 == 0;
  int channels_each = getenv ("TUNE_CHANNELS") ? atoi (getenv ("TUNE_CHANNELS")) : 32;

  while (channels_each > RUN &&
         (int64_t) blocks * divide_up (map.channels, channels_each) < 8 * launch->multiprocessors)
    channels_each /= 2;
  while (divide_up (map.channels, channels_each) > CCR_MAX_LAUNCH_ROWS)
    channels_each *= 2;
  return launch_batch (kernel_for (map.type == CCR_FLOAT16, adjacent), *launch,
                       dim3 (blocks, divide_up (map.channels, channels_each)), THREADS, 0,
                       channels_each);
}

cudaError_t
load_crop_map ()
{
  return load (kernel_for (false, false), kernel_for (false, true), kernel_for (true, false),
               kernel_for (true, true));
}
