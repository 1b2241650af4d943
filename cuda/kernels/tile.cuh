/* What the upright kernels share. A block finds its tile, and tabulates the taps of the tile's
 * columns and rows, from taps.h. After that it knows no filter, edge, padding or mirror.
 *
 * Between the passes, samples are what above_fill() gives, so a tap off the frame simply has no
 * weight. They lie in shared memory in fours, so that one load and one weight serve four outputs.
 */
#pragma once

#include "cuda/kernels/output.cuh"
#include "cuda/kernels/prefetch.cuh"

constexpr int THREADS = CCR_TILE_THREADS;

/* The start of a CcrTiledBatch. */
template <int SIZE> struct TiledBatch {
  CcrCropArgs args;
  CcrTiling tiling;
  CcrTiled windows[CCR_TILED_CAPACITY (SIZE)];
};

/* By the tiles' axes. */
struct Tile {
  int first[2], count[2];
};

/* The window that a part belongs to. The first guess is right if all have as many. */
template <class AnyBatch>
CCR_DEVICE const CcrTiled &
find_window (const AnyBatch &batch, const CcrTiling &tiling, int part)
{
  int i = (int) (((uint32_t) part * tiling.windows_a_part + tiling.windows_a_part / 2) >> 16);

  for (int least = 0, most = batch.args.count - 1;;) {
    const CcrTiled &tiled = batch.windows[i];

    if (part >= tiled.first_part && part < tiled.end_part)
      return tiled;
    part < tiled.first_part ? most = i - 1 : least = i + 1;
    i += (int) ((int64_t) (part - tiled.first_part) * tiling.windows_a_part >> 16);
    i = ccr_clamp (i, least, most);
  }
}

CCR_DEVICE int
stored_index (const CcrShownAxis &axis, int shown)
{
  return axis.origin + axis.sign * shown;
}

CCR_DEVICE CcrSpan
stored_span (const CcrShownAxis &axis, CcrSpan shown)
{
  const int one = stored_index (axis, shown.first), other = stored_index (axis, shown.last);

  return { min (one, other), max (one, other) };
}

/* Asks for the block's share of the frame, or else for the columns and rows that its tile reads.
 * It is the last two warps that do, which have the least to do after. */
CCR_DEVICE void
fetch_source (const CcrPixels &pixels, const CcrTiling &tiling, const CcrSpan &xs,
              const CcrSpan &ys, bool is_dense)
{
  const int thread = threadIdx.x - (THREADS - 64);

  if (thread < 0)
    return;
  if (tiling.fetched_rows == 0) {
    if (is_dense)
      prefetch_to_l2<4> (pixels, xs, ys, thread, 64);
  } else if (const int top = (blockIdx.y * gridDim.x + blockIdx.x) * tiling.fetched_rows;
             top < pixels.height) {
    prefetch_to_l2<32> (pixels, { 0, pixels.width - 1 },
                        { top, min (top + tiling.fetched_rows, pixels.height) - 1 }, thread, 64);
  }
}

/* Ends one of Pillow's passes over a result of above_fill(): clips, and may round. */
CCR_DEVICE float
end_pass (const CcrCropArgs &args, bool rounds, int c, float above)
{
  const CcrLevels &levels = args.levels;
  const float clipped = fminf (fmaxf (above, levels.least_above[c]), levels.most_above[c]);

  if (!rounds)
    return clipped;
  return (ccr_round_level (fmaf (clipped, levels.std[c], args.fill[c])) - args.fill[c]) *
         levels.per_level[c];
}

/* Stores the first `count` of four normalised cells that lie `apart`. PLAIN is NCHW in colour. */
template <bool PLAIN = false, class T>
CCR_DEVICE void
store_singly (const CcrCropArgs &args, T *crop, int cell, int apart, int count, const Quad &quad)
{
  const CcrMap &out = args.out;
  const bool planar = PLAIN || out.layout == CCR_NCHW;
  const int spread = planar ? 1 : out.channels;
  T *channel = step_on (crop, cell * spread);

#pragma unroll
  for (int c = 0; c < 3 && (PLAIN || c == 0 || !args.levels.gray); c++) {
    T *to = channel;
#pragma unroll
    for (int i = 0; i < 4; i++, to = step_on (to, apart * spread))
      if (const T value = cast<T> (quad.c[c][i]); i < count)
        *to = value;
    channel = step_on (channel, planar ? out.width * out.height : 1);
  }
}

/* Likewise for four neighbours in a row. */
template <class T>
CCR_DEVICE void
store_across (const CcrCropArgs &args, const CcrTiling &tiling, T *crop, int cell, int count,
              const Quad &quad)
{
  if (tiling.stores_fours)
    store_cells<1, 4> (args.out, args.out.layout, crop, cell, 1,
                       [&] (int c, int, int i) { return quad.c[c][i]; });
  else if (count < 4 || args.levels.gray || args.out.layout == CCR_NHWC)
    store_singly (args, crop, cell, 1, count, quad);
  else
    for (int c = 0; c < 3; c++)
      store_four (step_on (crop, cell + c * args.out.width * args.out.height), quad.c[c]);
}

/* For a box that shrinks some hundredfold: a warp makes an output straight from the frame. */
CCR_DEVICE Pixel
resample_unstaged (const CcrCropArgs &args, const CcrTiling &tiling, const CcrWindow &window, int x,
                   int y)
{
  CcrTaps across, down = {};
  double sums[3] = {};
  Pixel sum;

#pragma unroll 1
  for (int a = 0; a < 2; a++) {
    across = down;
    down = ccr_axis_taps (&window, a, a ? y : x, tiling.shown[a].size);
  }
#pragma unroll 1
  for (int j = 0; j < down.count; j++) {
    const CcrTap line = ccr_tap (&down, j);
    const int v = stored_index (tiling.shown[1], line.index);
    float inside = 0.0f;

    sum = {};
#pragma unroll 1
    for (int k = threadIdx.x % 32; k < across.count && line.index != CCR_OUTSIDE; k += 32) {
      const CcrTap tap = ccr_tap (&across, k);
      const int u = stored_index (tiling.shown[0], tap.index);

      if (tap.index != CCR_OUTSIDE)
        add_tap<CCR_SCATTERED> (args.pixels, tiling.transposes ? v : u, tiling.transposes ? u : v,
                                tap.weight, sum, inside);
    }
    sum = above_fill (args, sum, inside);
    for (int c = 0; c < 3; c++) {
      for (int lanes = 16; lanes > 0; lanes /= 2)
        sum.c[c] += __shfl_xor_sync (~0u, sum.c[c], lanes);
      sums[c] += line.weight * (window.filter == CCR_FILTER_PIL_CUBIC
                                    ? end_pass (args, window.rounds, c, sum.c[c])
                                    : sum.c[c]);
    }
  }
  for (int c = 0; c < 3; c++)
    sum.c[c] = end_pass (args, window.rounds, c, (float) sums[c]);
  return sum;
}

/* Calls MAKE unless the block has something else to do. place (tiled, part) gives the
 * tile's number along each axis. `swapped` says that axis 0 is the crop's y. */
template <auto MAKE, class AnyBatch, class Place>
CCR_DEVICE void
with_tile (const AnyBatch &batch, bool swapped, Place place)
{
  const CcrTiling &tiling = batch.tiling;
  const CcrCropArgs &args = batch.args;
  const int grid_row = blockIdx.z * gridDim.y + blockIdx.y, shift = tiling.strips_shift;
  const int later = max (grid_row - tiling.n_tall, 0), part = grid_row - later + (later >> shift);

  let_next_kernel_start ();
  if (const int beyond = grid_row - tiling.n_rows; beyond >= 0) {
    if (const int row = args.count + beyond / CCR_PADDING_ROWS; row < args.out.batch)
      zero_crop (args, row, beyond % CCR_PADDING_ROWS * gridDim.x + blockIdx.x,
                 CCR_PADDING_ROWS * gridDim.x);
    return;
  }

  const CcrTiled &tiled = find_window (batch, tiling, part);
  const int2 number = place (tiled, part - tiled.first_part);
  const int width = tiled.size[0], u = number.x * width;
  const int height = tiled.size[1] << (grid_row < tiling.n_tall ? shift : 0);
  const int v = ((number.y << shift) + (later & ((1 << shift) - 1))) * tiled.size[1];
  const Tile tile = { { u, v },
                      { min (width, tiling.outputs[0] - u), min (height, tiling.outputs[1] - v) } };
  if (tile.count[1] <= 0)
    return;
  if (tiled.reading != CCR_READS_UNSTAGED)
    return MAKE (args, tiled, tiling, tile);

  await_earlier_kernels ();
#pragma unroll 1
  for (int i = threadIdx.x / 32; i < 4 * tile.count[1] && i % 4 < tile.count[0];
       i += THREADS / 32) {
    const int x = swapped ? v + i / 4 : u + i % 4, y = swapped ? u + i % 4 : v + i / 4;
    const Pixel above = resample_unstaged (args, tiling, tiled.window, x, y);

    if (threadIdx.x % 32 == 0)
      with_crop (args.out, tiled.row,
                 [&] (auto *crop) { store_pixel (args, crop, y * args.out.width + x, above); });
  }
}
