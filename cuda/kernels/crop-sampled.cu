/* Crops from a convolution that is computed only where their taps read, and never stored. */
#include <cuda_pipeline.h>

#include "cuda/kernels/output.cuh"

/* The wide kernel is a matrix product. A block gathers the patches under two by two taps of CELLS
 * cells into shared memory, DEPTH values at a time, and multiplies them by FILTERS filters. A
 * thread holds one cell's four taps for CCR_FILTER_PADDING filters, so it can activate and blend
 * them. */
constexpr int CELLS = 16, POSITIONS = 4 * CELLS, FILTERS = 64, DEPTH = 3 * 18;
constexpr int EACH = CCR_FILTER_PADDING, THREADS = CELLS * FILTERS / EACH;

/* Groups of up to this many filters would leave that product idle, and get a thread for each cell.
 */
constexpr int NARROW = 4;

CCR_DEVICE void
taps_of_cell (const Batch<> &batch, const CcrConvShape &shape, const Cell &cell, CcrTaps &x,
              CcrTaps &y)
{
  x = y = ccr_taps_outside (0);
  if (cell.row < batch.args.count) {
    const CcrWindow &window = batch.window (cell.row);
    ccr_cell_taps (&window, cell.x, cell.y, shape.out[2], shape.out[1], &x, &y);
  }
}

/* The input under one position of the output. */
struct Patch {
  const CcrConvShape &shape;
  int x, y;

  /* False in the padding. */
  __device__ __forceinline__ bool locate (uint32_t point, int &in_x, int &in_y) const
  {
    const int row = point / (uint32_t) shape.kernel[2], column = point - row * shape.kernel[2];

    in_x = x * shape.stride[2] - shape.pad_before[2] + column * shape.dilation[2];
    in_y = y * shape.stride[1] - shape.pad_before[1] + row * shape.dilation[1];
    return x != CCR_OUTSIDE && y != CCR_OUTSIDE && (uint32_t) in_x < (uint32_t) shape.in[2] &&
           (uint32_t) in_y < (uint32_t) shape.in[1];
  }

  template <int PACKING>
  __device__ __forceinline__ Pixel pixel (const CcrCropArgs &args, int point) const
  {
    int in_x, in_y;

    if (!locate (point, in_x, in_y))
      return {};
    Pixel value = read_pixel<PACKING> (args.pixels, in_x, in_y);
    if (args.levels.gray)
      value.c[0] = luma (value);
#pragma unroll
    for (int c = 0; c < 3; c++)
      value.c[c] = fmaf (value.c[c], args.levels.gain[c], args.levels.least[c]);
    return value;
  }

  __device__ __forceinline__ float value (const CcrMap &map, int point, int channel) const
  {
    const CcrStrides strides = ccr_map_strides (&map);
    int in_x, in_y;

    if (!locate (point, in_x, in_y))
      return 0.0f;
    const size_t at = channel * strides.channel + in_y * strides.row + in_x * strides.column;
    return map.type == CCR_FLOAT16 ? (float) __ldg ((const __half *) map.data + at)
                                   : __ldg ((const float *) map.data + at);
  }
};

/* Values `first` to `first + depth` of this thread's patch, which another thread shares. */
CCR_DEVICE void
gather_patch (const CcrCropArgs &args, const Patch &patch, int group, int first, int depth,
              float (*patches)[POSITIONS])
{
  const int position = threadIdx.x % POSITIONS, share = threadIdx.x / POSITIONS;
  const uint32_t inputs = patch.shape.in_channels / patch.shape.groups;
  constexpr int SHARES = THREADS / POSITIONS;

  if (args.pixels.width == 0) {
#pragma unroll 4
    for (int k = share; k < depth; k += SHARES)
      patches[k][position] =
          patch.value (args.map, (first + k) / inputs, group * inputs + (first + k) % inputs);
    return;
  }

  with_pixel_packing (args.pixels, [&] (auto packing) {
    const int first_point = first / inputs, points = depth / inputs;
#pragma unroll 3
    for (int point = share; point < points; point += SHARES) {
      const Pixel pixel = patch.pixel<decltype (packing)::value> (args, first_point + point);
#pragma unroll
      for (int c = 0; c < 3; c++)
        if (c < inputs)
          patches[point * inputs + c][position] = pixel.c[c];
    }
  });
}

static __global__ void
__launch_bounds__ (THREADS, 4)
    sample_wide (const __grid_constant__ Batch<> batch, const __grid_constant__ CcrLayerArgs layer)
{
  __shared__ alignas (16) float patches[DEPTH][POSITIONS], filters[DEPTH][FILTERS];
  __shared__ alignas (16) float tap_weights[POSITIONS], outside[CELLS];
  const CcrCropArgs &args = batch.args;
  const CcrConvShape &shape = layer.shape;
  const int padded = ccr_padded_filters (&shape), tiles = divide_up (padded, FILTERS);
  const int group = blockIdx.y / tiles, first_filter = blockIdx.y % tiles * FILTERS;
  const int in_group = shape.out_channels / shape.groups;
  const int volume = shape.kernel[1] * shape.kernel[2] * (shape.in_channels / shape.groups);
  const float *weights = layer.weights + (size_t) group * volume * padded + first_filter;

  /* A thread gathers for one position, and multiplies for one cell. */
  const int position = threadIdx.x % POSITIONS, slot = threadIdx.x % CELLS;
  const int filter = threadIdx.x / CELLS * EACH, left = in_group - first_filter - filter;
  const int channel = group * in_group + first_filter + filter;
  const Cell gathered (args.out, blockIdx.x * CELLS + position / 4);
  CcrTaps x, y;
  float sums[EACH] = {};

  taps_of_cell (batch, shape, gathered, x, y);
  await_earlier_kernels ();
  const Survey in_x = survey (x), in_y = survey (y);
  if (threadIdx.x < POSITIONS && position % 4 == 0)
    outside[position / 4] =
        gathered.row < args.count ? outside_either (in_x.outside, in_y.outside) : 0.0f;

  for (int i = in_x.begin, j = in_y.begin; __syncthreads_or (j < in_y.end);) {
    const int kx = i + position % 2, ky = j + position / 2 % 2;
    const bool exists = kx < in_x.end && ky < in_y.end;
    const CcrTap none = { CCR_OUTSIDE, 0.0f };
    const CcrTap across = exists ? ccr_tap (&x, kx) : none, down = exists ? ccr_tap (&y, ky) : none;
    const Patch patch = { shape, across.index, down.index };
    float products[4][EACH] = {};

    if (threadIdx.x < POSITIONS)
      tap_weights[position] = min (patch.x, patch.y) < 0 ? 0.0f : across.weight * down.weight;

    for (int first = 0; first < volume; first += DEPTH) {
      const int depth = min (DEPTH, volume - first);

      if (first > 0)
        __syncthreads ();
      for (int item = threadIdx.x; item < depth * (FILTERS / 4); item += THREADS) {
        const int k = item / (FILTERS / 4), f = item % (FILTERS / 4) * 4;
        if (first_filter + f < padded)
          __pipeline_memcpy_async (&filters[k][f], weights + (size_t) (first + k) * padded + f,
                                   sizeof (float4));
      }
      __pipeline_commit ();
      gather_patch (args, patch, group, first, depth, patches);
      __pipeline_wait_prior (0);
      __syncthreads ();

      if (left <= 0)
        continue;
#pragma unroll 6
      for (int k = 0; k < depth; k++) {
        const Run<float, 4> taps = *(const Run<float, 4> *) &patches[k][4 * slot];
        const Run<float, EACH> mine = *(const Run<float, EACH> *) &filters[k][filter];
#pragma unroll
        for (int n = 0; n < 4 * EACH; n++)
          products[n / EACH][n % EACH] += taps.values[n / EACH] * mine.values[n % EACH];
      }
    }

#pragma unroll
    for (int f = 0; f < EACH; f++) {
      const float bias = f < left ? __ldg (layer.bias + channel + f) : 0.0f;
#pragma unroll
      for (int tap = 0; tap < 4; tap++)
        sums[f] +=
            tap_weights[4 * slot + tap] * ccr_activate (&layer.activation, products[tap][f] + bias);
    }

    i += 2;
    if (i >= in_x.end)
      i = in_x.begin, j += 2;
  }

  const Cell cell (args.out, blockIdx.x * CELLS + slot);
  if (cell.row < args.out.batch && left > 0)
    store_channels (args, cell, channel, left, sums, outside[slot]);
}

CCR_DEVICE void
multiply_add (float (&products)[NARROW], float value, const float *weights)
{
  const float4 w = __ldg ((const float4 *) weights);

  products[0] += value * w.x;
  products[1] += value * w.y;
  products[2] += value * w.z;
  products[3] += value * w.w;
}

CCR_DEVICE void
convolve_patch (const CcrCropArgs &args, const Patch &patch, int group, const float *weights,
                float (&products)[NARROW])
{
  const int area = patch.shape.kernel[1] * patch.shape.kernel[2];
  const int inputs = patch.shape.in_channels / patch.shape.groups;

  weights += (size_t) group * area * inputs * CCR_FILTER_PADDING;
  if (args.pixels.width == 0) {
    for (int point = 0; point < area; point++)
      for (int c = 0; c < inputs; c++, weights += CCR_FILTER_PADDING)
        multiply_add (products, patch.value (args.map, point, group * inputs + c), weights);
    return;
  }

  with_pixel_packing (args.pixels, [&] (auto packing) {
#pragma unroll 3
    for (int point = 0; point < area; point++) {
      const Pixel pixel = patch.pixel<decltype (packing)::value> (args, point);
#pragma unroll
      for (int c = 0; c < 3; c++)
        if (c < inputs)
          multiply_add (products, pixel.c[c], weights + (point * inputs + c) * CCR_FILTER_PADDING);
    }
  });
}

static __global__ void
__launch_bounds__ (THREADS) sample_narrow (const __grid_constant__ Batch<> batch,
                                           const __grid_constant__ CcrLayerArgs layer)
{
  const CcrCropArgs &args = batch.args;
  const Cell cell (args.out, blockIdx.x * THREADS + threadIdx.x);
  const int group = blockIdx.y, in_group = layer.shape.out_channels / layer.shape.groups;
  CcrTaps x, y;
  float sums[NARROW] = {};

  await_earlier_kernels ();
  if (cell.row >= args.out.batch)
    return;
  taps_of_cell (batch, layer.shape, cell, x, y);
  for (int j = 0; j < y.count; j++) {
    const CcrTap down = ccr_tap (&y, j);

    for (int i = 0; i < x.count && down.index != CCR_OUTSIDE; i++) {
      const CcrTap across = ccr_tap (&x, i);
      float products[NARROW] = {};

      if (across.index == CCR_OUTSIDE)
        continue;
      convolve_patch (args, { layer.shape, across.index, down.index }, group, layer.weights,
                      products);
#pragma unroll
      for (int f = 0; f < NARROW; f++)
        if (f < in_group)
          sums[f] +=
              across.weight * down.weight *
              ccr_activate (&layer.activation, products[f] + layer.bias[group * in_group + f]);
    }
  }
  store_channels (args, cell, group * in_group, in_group, sums,
                  cell.row < args.count ? outside_either (survey (x).outside, survey (y).outside)
                                        : 0.0f);
}

cudaError_t
ccr_launch_crop_sampled (const CcrCropLaunch *launch, const CcrLayerArgs *layer)
{
  const CcrMap &out = launch->args.out;
  const int last_cell = out.batch * out.height * out.width - 1, groups = layer->shape.groups;

  if (out.channels / groups <= NARROW)
    return launch_batch (sample_narrow, *launch, launch->windows,
                         dim3 (last_cell / THREADS + 1, groups), THREADS, 0, *layer);
  return launch_batch (
      sample_wide, *launch, launch->windows,
      dim3 (last_cell / CELLS + 1, groups * divide_up (out.channels / groups, FILTERS)), THREADS, 0,
      *layer);
}

cudaError_t
load_crop_sampled ()
{
  return load (sample_wide, sample_narrow);
}
