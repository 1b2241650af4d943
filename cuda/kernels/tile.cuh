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

/* A window that has the tiles' axis `a` as its first. Knowing the filter and the rest, the compiler
 * finds taps in a third of the time. */
CCR_DEVICE CcrWindow
axis_of (const CcrTiled &tiled, const CcrTiling &tiling, int a, int filter, bool has_rest)
{
  const CcrWindowRest &rest = *(const CcrWindowRest *) ((const char *) &tiled + tiled.rest_bytes);
  const CcrFixed step = tiled.step[a];
  const int lo = tiled.lo[a], outputs = tiling.outputs[a];
  CcrWindow window;

  window.filter = filter;
  if (!has_rest) {
    window.axes[0] = { ccr_start_at_edge (lo, step), step, { lo }, tiled.hi[a], outputs, 0 };
    window.offset[0] = 0, window.length[0] = outputs;
  } else {
    window.axes[0] = {
      rest.start[a], step, { rest.lo[a] }, rest.hi[a], rest.resized[a], rest.cut[a]
    };
    window.offset[0] = rest.offset[a], window.length[0] = rest.length[a];
  }
  return window;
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

/* Asks for the block's share of the frame, or else for what its tile reads, which span_of (stored
 * axis) gives. It is the last two warps that do, which have the least to do after. */
template <class SpanOf>
CCR_DEVICE void
fetch_source (const CcrCropArgs &args, const CcrTiled *windows, const CcrTiled &tiled,
              const CcrTiling &tiling, SpanOf span_of)
{
  const CcrPixels &p = args.pixels;
  const int thread = threadIdx.x - (THREADS - 64), block = blockIdx.y * gridDim.x + blockIdx.x;

  if (block >= tiling.n_fetching || thread < 0)
    return;
  if (const int rows = tiling.fetched_rows, top = block * rows; rows > 0)
    return prefetch_to_l2<32> (p, { 0, p.width - 1 }, { top, min (top + rows, p.height) - 1 },
                               thread, 64);
  if (tiled.is_dense)
    prefetch_to_l2<4> (p, span_of (0), span_of (1), thread, 64);

  /* Memory is quicker to read in one burst than between the writes that follow. */
  if (const int later = tiling.first_later + block; later < args.count && windows[later].is_dense) {
    const auto whole = [&] (int a) {
      const CcrWindow axis =
          axis_of (windows[later], tiling, a, windows[later].filter, windows[later].rest_bytes);
      return stored_span (tiling.shown[a],
                          ccr_axis_span (&axis, 0, 0, tiling.outputs[a], tiling.shown[a].size));
    };
    prefetch_to_l2<4> (p, whole (0), whole (1), thread, 64);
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

/* Stores the first `count` of four neighbours, in each of the first `rows` of ROWS. */
template <int ROWS, class T>
CCR_DEVICE void
store_across (const CcrCropArgs &args, const CcrTiling &tiling, T *crop, int cell, int count,
              int rows, const Quad *quads)
{
  if (tiling.stores_fours)
    store_cells<ROWS, 4> (args.out, args.out.layout, crop, cell, rows,
                          [&] (int c, int r, int i) { return quads[r].c[c][i]; });
  else if (count >= 4 && !args.levels.gray && args.out.layout == CCR_NCHW)
    store_unaligned<ROWS> (args.out, crop, cell, rows, quads);
  else
#pragma unroll
    for (int r = 0; r < ROWS && r < rows; r++)
      store_apart (args, crop, cell + r * args.out.width, 1, count, false,
                   [&] (int c, int i, int) { return quads[r].c[c][i]; });
}

/* For a box that shrinks some hundredfold: a warp makes an output straight from the frame.
 * It `crosses` if the tile's axis 0 is the stored y. */
CCR_DEVICE Pixel
resample_unstaged (const CcrCropArgs &args, const CcrTiling &tiling, const CcrTiled &tiled, int x,
                   int y, bool crosses)
{
  CcrTaps across, down = {};
  double sums[3] = {};
  Pixel sum;

#pragma unroll 1
  for (int a = 0; a < 2; a++) {
    const CcrWindow axis = axis_of (tiled, tiling, a, tiled.filter, tiled.rest_bytes);

    across = down;
    down = ccr_axis_taps (&axis, 0, a ? y : x, tiling.shown[a].size);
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
        add_tap<CCR_SCATTERED> (args.pixels, crosses ? v : u, crosses ? u : v, tap.weight, sum,
                                inside);
    }
    sum = above_fill (args, sum, inside);
    for (int c = 0; c < 3; c++) {
      for (int lanes = 16; lanes > 0; lanes /= 2)
        sum.c[c] += __shfl_xor_sync (~0u, sum.c[c], lanes);
      sums[c] += line.weight * (tiled.filter == CCR_FILTER_PIL_CUBIC
                                    ? end_pass (args, tiled.rounds, c, sum.c[c])
                                    : sum.c[c]);
    }
  }
  for (int c = 0; c < 3; c++)
    sum.c[c] = end_pass (args, tiled.rounds, c, (float) sums[c]);
  return sum;
}

/* Calls MAKE unless the block has something else to do. place (tiled, part) gives the tile's number
 * along each axis. `swapped` says that axis 0 is the crop's y. */
template <auto MAKE, class AnyBatch, class Place>
CCR_DEVICE void
with_tile (const AnyBatch &batch, bool swapped, Place place)
{
  const CcrCropArgs &args = batch.args;
  const CcrTiling &tiling = batch.tiling;
  const int part = blockIdx.z * gridDim.y + blockIdx.y;

  if (const int beyond = part - tiling.n_parts; beyond >= 0) {
    if (const int row = args.count + beyond / CCR_PADDING_ROWS; row < args.out.batch)
      zero_crop (args, row, beyond % CCR_PADDING_ROWS * gridDim.x + blockIdx.x,
                 CCR_PADDING_ROWS * gridDim.x);
    return;
  }

  int found = tiling.index[part >> tiling.index_shift];
  while (part >= batch.windows[found].end_part)
    found++;

  const CcrTiled &tiled = batch.windows[found];
  const int2 number = place (tiled, part - tiled.first_part);
  const int u = number.x * tiled.size[0], v = number.y * tiled.size[1];
  const Tile tile = { { u, v },
                      { min (tiled.size[0], tiling.outputs[0] - u),
                        min (tiled.size[1], tiling.outputs[1] - v) } };
  if (tile.count[1] <= 0)
    return;
  if (tiled.reading != CCR_READS_UNSTAGED)
    return MAKE (args, batch.windows, tiled, tiling, tile);

  await_earlier_kernels ();
#pragma unroll 1
  for (int i = threadIdx.x / 32; i < 4 * tile.count[1] && i % 4 < tile.count[0];
       i += THREADS / 32) {
    const int x = swapped ? v + i / 4 : u + i % 4, y = swapped ? u + i % 4 : v + i / 4;
    const Pixel above =
        resample_unstaged (args, tiling, tiled, u + i % 4, v + i / 4, swapped != tiling.transposes);

    if (threadIdx.x % 32 == 0)
      with_crop (args.out, tiled.row,
                 [&] (auto *crop) { store_pixel (args, crop, y * args.out.width + x, above); });
  }
}
