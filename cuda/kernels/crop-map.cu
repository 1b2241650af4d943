/* Crops from a map. A thread finds one cell's taps once, and applies them to many channels.
 * Channels are the grid's slow axis, so that all boxes read a slice of the map while it is cached.
 */

#include "cuda/kernels/output.cuh"

constexpr int THREADS = 128, RUN = 8;

/* Adds two by two taps of `count` channels, at most RUN, to their sums. */
template <class T>
CCR_DEVICE void
add_map_taps (const CcrCropArgs &args, int channel, const T *first, const CcrStrides &strides,
              int count, bool adjacent, const Pair &x, const Pair &y, float (&sums)[RUN])
{
#pragma unroll 2
  for (int tap = 0; tap < 4; tap++) {
    const T *from = first + ((tap / 2 ? y.index[1] : y.index[0]) * strides.row +
                             (tap % 2 ? x.index[1] : x.index[0]) * strides.column);
    const float weight =
        (tap % 2 ? x.weight[1] : x.weight[0]) * (tap / 2 ? y.weight[1] : y.weight[0]);
    Run<T, RUN> run;

    if (adjacent) {
      run = *(const Run<T, RUN> *) from;
    } else {
#pragma unroll
      for (int i = 0; i < RUN; i++, from += strides.channel)
        run.values[i] = i < count ? *from : T (0.0f);
    }
#pragma unroll
    for (int i = 0; i < RUN; i++) {
      float value = run.values[i];

      if (args.map_bias != nullptr)
        value = ccr_activate (&args.map_activation,
                              value + args.map_bias[channel + min (i, count - 1)]);
      sums[i] = fmaf (weight, value, sums[i]);
    }
  }
}

/* The common case, kept lean: channels first in and out, two taps an axis, nothing outside. */
template <class T, class Out, class Finish>
CCR_DEVICE void
blend_planes (const T *from, int width, uint32_t plane, Out *to, uint32_t cells, int begin, int end,
              const Pair &across, const Pair &down, Finish finish)
{
  const Pair x = as_neighbours (across, 0);
  const T *upper = from + (down.index[0] * width + x.index[0]);
  const T *lower = from + (down.index[1] * width + x.index[0]);
  const float weights[4] = { x.weight[0] * down.weight[0], x.weight[1] * down.weight[0],
                             x.weight[0] * down.weight[1], x.weight[1] * down.weight[1] };

#pragma unroll 1
  for (int channel = begin; channel < end; channel += RUN) {
    T taps[RUN][4];

#pragma unroll
    for (int i = 0; i < RUN; i++, upper += plane, lower += plane)
      taps[i][0] = upper[0], taps[i][1] = upper[1], taps[i][2] = lower[0], taps[i][3] = lower[1];
#pragma unroll
    for (int i = 0; i < RUN; i++, to += cells) {
      float sum = 0.0f;
#pragma unroll
      for (int tap = 0; tap < 4; tap++)
        sum = fmaf (weights[tap], finish (channel + i, taps[i][tap]), sum);
      *to = cast<Out> (sum);
    }
  }
}

CCR_DEVICE bool
ends_are_inside (const CcrTaps &taps)
{
  return ccr_tap (&taps, 0).index != CCR_OUTSIDE &&
         ccr_tap (&taps, taps.count - 1).index != CCR_OUTSIDE;
}

template <class T>
static __global__ void
__launch_bounds__ (THREADS, 6) crop_map (const __grid_constant__ Batch<> batch, int channels_each)
{
  const CcrCropArgs &args = batch.args;
  const CcrMap &map = args.map;
  const Cell cell (args.out, blockIdx.x * THREADS + threadIdx.x);
  const int begin = blockIdx.y * channels_each, end = min (begin + channels_each, map.channels);
  const CcrStrides strides = ccr_map_strides (&map);
  const T *image = (const T *) map.data;
  CcrTaps x = ccr_taps_outside (map.width), y = x;

  let_next_kernel_start ();
  if (cell.row >= args.out.batch)
    return;
  if (cell.row < args.count) {
    const CcrWindow &window = batch.window (cell.row);

    ccr_cell_taps (&window, cell.x, cell.y, map.width, map.height, &x, &y);
    image += window.mapping == CCR_UPRIGHT ? window.image * strides.image : 0;
  }
  await_earlier_kernels ();

  if (x.count <= 2 && y.count <= 2 && map.layout == CCR_NCHW && args.out.layout == CCR_NCHW &&
      map.width > 1 && (end - begin) % RUN == 0) {
    const Pair across = pair_of (x, 0, 0), down = pair_of (y, 0, 0);
    const uint32_t cells = args.out.width * args.out.height;

    const auto blend = [&] (auto finish) {
      with_crop (args.out, cell.row, [&] (auto *crop) {
        blend_planes (image + begin * strides.channel, map.width, strides.channel,
                      crop + (size_t) begin * cells + cell.index, cells, begin, end, across, down,
                      finish);
      });
    };
    const bool inside = ends_are_inside (x) && ends_are_inside (y);

    if (inside && args.map_bias == nullptr)
      return blend ([] (int, float value) { return value; });
    if (inside && args.map_activation.kind == CCR_CLIP)
      return blend ([&] (int channel, float value) {
        const CcrActivation clips = { CCR_CLIP, args.map_activation.min, args.map_activation.max,
                                      0 };
        return ccr_activate (&clips, value + __ldg (args.map_bias + channel));
      });
  }

  const Survey in_x = survey (x), in_y = survey (y);
  const float outside = cell.row < args.count ? outside_either (in_x.outside, in_y.outside) : 0.0f;
  const bool adjacent =
      map.layout == CCR_NHWC && map.channels % RUN == 0 && (uintptr_t) map.data % 16 == 0;
#pragma unroll 1
  for (int channel = begin; channel < end; channel += RUN) {
    float sums[RUN] = {};

#pragma unroll 1
    for (int j = in_y.begin; j < in_y.end; j += 2) {
      const Pair down = pair_of (y, j, 0);
#pragma unroll 1
      for (int i = in_x.begin; i < in_x.end; i += 2)
        add_map_taps (args, channel, image + channel * strides.channel, strides, end - channel,
                      adjacent, pair_of (x, i, 0), down, sums);
    }
    store_channels (args, cell, channel, end - channel, sums, outside);
  }
}

cudaError_t
ccr_launch_crop_map (const CcrCropLaunch *launch)
{
  const CcrMap &map = launch->args.map, &out = launch->args.out;
  const int blocks = (out.batch * out.height * out.width - 1) / THREADS + 1;
  int channels_each = 64;

  while (channels_each > RUN && (int64_t) blocks * divide_up (map.channels, channels_each) <
                                    8 * launch->gpu.multiprocessors)
    channels_each /= 2;
  while (divide_up (map.channels, channels_each) > CCR_MAX_LAUNCH_ROWS)
    channels_each *= 2;
  return launch_batch (map.type == CCR_FLOAT16 ? crop_map<__half> : crop_map<float>, *launch,
                       launch->windows, dim3 (blocks, divide_up (map.channels, channels_each)),
                       THREADS, 0, channels_each);
}

cudaError_t
load_crop_map ()
{
  return load (crop_map<float>, crop_map<__half>);
}
