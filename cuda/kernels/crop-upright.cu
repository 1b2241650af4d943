/* Upright crops from a frame, with any filter but Pillow's bicubic.
 *
 * A block makes a strip of sixteen lines of a crop, or a stretch of them, in two passes. The first
 * converts and blends the stored rows for each line, at the source's width, into shared memory. The
 * second blends along the lines. Each walks memory in order, and neither knows the other's format.
 * Where the frame is turned on its side, the lines are the crop's columns, and only the stores
 * differ. Getting ready is a third of the work, so a block may make two strips. */
#include "cuda/kernels/tile.cuh"

constexpr int LINES = CCR_STRIP_LINES, LANES = THREADS / LINES;

struct Room { /* in shared memory */
  float4 *samples;
  Pair *along;       /* [pair][output] */
  Pair *down;        /* [pair][line] */
  ushort2 *gathered; /* for CCR_READS_TAPS, the stored columns of each pair in `along` */
};

/* Samples are [quad][eight lines][sample][four lines][channel]. A spare vector after each quad puts
 * neighbours in different banks. These two give bytes. */
CCR_DEVICE uint32_t
sample_offset (uint32_t index)
{
  return index * 6 * 16 + index / 4 * (CCR_QUAD_VECTORS - 24) * 16;
}

CCR_DEVICE uint32_t
group_offset (uint32_t group)
{
  return group * 3 * 16 + group / 2 * 18 * 16;
}

/* A pair of taps along the lines, as the second pass wants it. A gathered quad has two pairs that
 * are about eight apart, so that threads read neighbouring outputs, in few lines of the cache. */
CCR_DEVICE Pair
place_pair (const CcrTiled &tiled, const Room &room, int number, const Pair &pair)
{
  int a = pair.index[0], b = pair.index[1];

  if (const int later = number >> 3 & 1; tiled.reading == CCR_READS_TAPS) {
    a = tiled.size[0] & 15 ? number : (number & ~15) + ((number + later) & 7) * 2 + later;
    room.gathered[a] = make_ushort2 (pair.index[0], pair.index[1]);
    a *= 2, b = a + 1;
  }
  /* With the even sample first, threads that load together meet in no bank. */
  const int odd = a & 1;
  return { { (int) sample_offset (odd ? b : a), (int) sample_offset (odd ? a : b) },
           { odd ? pair.weight[1] : pair.weight[0], odd ? pair.weight[0] : pair.weight[1] } };
}

/* A thread that stores two neighbours finds them half a table apart. */
CCR_DEVICE int
place_of_two (int i, int size)
{
  return (i + (i & 1) * size) >> 1;
}

/* Shifted stores need a group's four lines to start alike in their sectors, as lines 16 apart do.
 * Where that would take more strips, the last ones only start alike in a pair. */
CCR_DEVICE int
lines_apart (const CcrTiled &tiled, const CcrTiling &tiling, const Tile &tile)
{
  return !tiled.shifts ? 1 : tile.first[1] < ((tiling.outputs[1] + 15) & ~63) ? 16 : 2;
}

/* The line that the strips make in the i-th place. It may be past the last. */
CCR_DEVICE int
line_at (int i, int apart)
{
  return (i & (-4 * apart)) + (i & 3) * apart + (i >> 2 & (apart - 1));
}

/* Fills output i's slots in `along` (a = 0) or in `down`. Returns stored samples that hold its
 * taps. `filter` and `has_rest` are the window's. */
CCR_DEVICE CcrSpan
tabulate (const CcrTiled &tiled, const CcrTiling &tiling, const Room &room, int a, int i,
          int output, int filter, bool has_rest)
{
  const CcrWindow window = axis_of (tiled, tiling, a, filter, has_rest);
  const CcrShownAxis &axis = tiling.shown[a];
  const int size = a ? LINES : tiled.size[0];
  const auto put = [&] (int row, Pair pair) {
    pair.index[0] = stored_index (axis, pair.index[0]);
    pair.index[1] = stored_index (axis, pair.index[1]);
    if (a == 1)
      room.down[row + i] = pair;
    else
      room.along[row + (tiling.stores_twos || tiled.shifts ? place_of_two (i, size) : i)] =
          place_pair (tiled, room, row + i, pair);
  };

  if (filter == CCR_FILTER_LINEAR) {
    const Pair pair = linear_pair (window, output, axis.size);
    return put (0, pair), stored_span (axis, { pair.index[0], pair.index[1] });
  }

  const CcrSpan shown = ccr_axis_span (&window, 0, output, output, axis.size);
  const CcrTaps taps = ccr_axis_taps (&window, 0, output, axis.size);
#pragma unroll 1
  for (int p = 0; p < tiled.depths[a]; p++) {
    Pair pair;
#pragma unroll
    for (int j = 0; j < 2; j++) {
      const bool exists = 2 * p + j < taps.count;
      const CcrTap tap = ccr_tap (&taps, exists ? 2 * p + j : 0);

      pair.index[j] = max (tap.index, shown.first);
      pair.weight[j] = exists && tap.index != CCR_OUTSIDE ? tap.weight : 0.0f;
    }
    put (p * size, pair);
  }
  return stored_span (axis, shown);
}

/* The first pass over the strip from line `top` on, with read (quad, stored row, which of a pair).
 * A warp takes eight quads of a group of four lines at a time. PAIRS is 0 for any number. */
template <int PAIRS, class Read>
CCR_DEVICE void
blend_lines (const CcrLevels &levels, const Room &room, int top, int pairs, int last_quad,
             Read read)
{
  const uint32_t line = threadIdx.x / 8 % LINES;
  const uint32_t lane = threadIdx.x / (8 * LINES) * 8 + threadIdx.x % 8;
  const Pair *taps = room.down + top + line, first = *taps;
  float *to =
      (float *) ((char *) (room.samples + lane * CCR_QUAD_VECTORS) + group_offset (line / 4)) +
      line % 4;
  float inside = first.weight[0] + first.weight[1];

#pragma unroll 1
  for (int p = 1; PAIRS == 0 && p < pairs; p++)
    inside += taps[p * LINES].weight[0] + taps[p * LINES].weight[1];
  take_turn ();
#pragma unroll 1
  for (int q = lane; q <= last_quad; q += LANES, to += 4 * LANES * CCR_QUAD_VECTORS) {
    float sums[12];
    int p = 0;

#pragma unroll
    for (int i = 0; i < 12; i++)
      sums[i] = -inside * levels.scaled_fill[i % 3];
#pragma unroll 1
    do {
      const Pair pair = PAIRS == 1 ? first : taps[p * LINES];
#pragma unroll
      for (int k = 0; k < 2; k++) {
        const Quad quad = read (q, pair.index[k], k);
#pragma unroll
        for (int i = 0; i < 12; i++)
          sums[i] = fmaf (pair.weight[k] * levels.gain[i % 3], quad.c[i % 3][i / 3], sums[i]);
      }
    } while (PAIRS == 0 && ++p < pairs);
#pragma unroll
    for (int i = 0; i < 12; i++)
      to[sample_offset (i / 3) / 4 + i % 3 * 4] = sums[i];
  }
}

template <int PACKING, int PAIRS>
CCR_DEVICE void
gather_lines (const CcrCropArgs &args, const CcrTiled &tiled, const Room &room, int top)
{
  const auto read = [&] (int q, int y, int) {
    const ushort2 a = room.gathered[2 * q], b = room.gathered[2 * q + 1];
    return gather_quad<PACKING> (args.pixels, { a.x, a.y, b.x, b.y }, y);
  };

  blend_lines<PAIRS> (args.levels, room, top, tiled.depths[1], tiled.quads - 1, read);
}

CCR_DEVICE void
read_lines (const CcrCropArgs &args, const CcrTiled &tiled, const Room &room, CcrSpan span)
{
  const int origin = span.first & ~3, last = (span.last - origin) >> 2, pairs = tiled.depths[1];

  if (tiled.reading == CCR_READS_TAPS)
    return with_pixel_packing (
        args.pixels, [&] (auto packing) { gather_lines<packing.value, 0> (args, tiled, room, 0); });
  with_quad_packing (args.pixels, span.last, [&] (auto packing) {
    const auto read = [&] (int q, int y, int) {
      return read_quad<packing.value> (args.pixels, origin + 4 * q, y);
    };

    if (packing.value != CCR_SCATTERED && pairs == 1)
      blend_lines<1> (args.levels, room, 0, 1, last, read);
    else
      blend_lines<0> (args.levels, room, 0, pairs, last, read);
  });
}

/* One output of four lines, normalised. */
CCR_DEVICE Quad
blend_along (const CcrLevels &levels, const char *samples, const Pair *taps, int outputs, int pairs)
{
  Quad sums;
  const auto add_pair = [&] (const Pair pair, bool is_first) {
    const Quad quads[2] = { *(const Quad *) (samples + pair.index[0]),
                            *(const Quad *) (samples + pair.index[1]) };
#pragma unroll
    for (int i = 0; i < 24; i++) {
      const int k = i / 12, c = i / 4 % 3, r = i % 4;
      sums.c[c][r] = fmaf (pair.weight[k], quads[k].c[c][r],
                           is_first && k == 0 ? levels.normalized_fill[c] : sums.c[c][r]);
    }
  };

  add_pair (*taps, true);
#pragma unroll 1
  for (int p = 1; p < pairs; p++)
    add_pair (*(taps += outputs), false);
  return sums;
}

/* Gray was blended as three channels with equal constants. */
CCR_DEVICE void
mix_and_clip (const CcrLevels &levels, Quad &quad)
{
  for (int r = 0; r < 4 && levels.gray; r++)
    quad.c[0][r] = luma (quad.get (r));
#pragma unroll
  for (int i = 0; i < 12; i++)
    quad.c[i / 4][i % 4] = clip (levels, i / 4, quad.c[i / 4][i % 4]);
}

enum Way { /* of storing */
  TWOS,    /* two neighbours in a row at once */
  SINGLY,  /* two outputs that are a warp apart */
  SWAPPED, /* likewise, but the lines are columns, and so four neighbours at once */
  SHIFTED, /* two neighbours, from the start of a sector, in one channel at a time */
};

/* Waits for the block, or for the other warp of a group of lines. That claims all of a block's 16
 * barriers, for which other GPUs would run fewer blocks. */
CCR_DEVICE void
meet (bool all)
{
#if __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
  if (!all)
    return __barrier_sync_count (threadIdx.x / 32 % 4 + 1, 64);
#endif
  __syncthreads ();
}

/* The second pass. A thread takes two outputs of a group of lines at a time. A warp takes a run of
 * outputs in the group that it read, or where lines are columns, a short run in all groups.
 * PLAIN is from one pair of taps, to NCHW in colour. */
template <Way WAY, bool PLAIN = false, class T>
CCR_DEVICE void
write_lines (const CcrCropArgs &args, const CcrTiled &tiled, const CcrTiling &tiling,
             const Tile &tile, const Room &room, int top, int origin, T *crop)
{
  constexpr uint32_t RUN = WAY == SWAPPED ? 8 : 32;
  const int group = threadIdx.x / RUN % 4, lines = tile.count[1] - top - 4 * group;
  const int width = args.out.width, line = tile.first[1] + top + 4 * group, size = tiled.size[0];
  const int end = lines <= 0 ? 0 : WAY == TWOS ? tile.count[0] >> 1 : tile.count[0];
  const int run = threadIdx.x / (4 * RUN) * (WAY == TWOS ? RUN : 2 * RUN);
  const char *samples = (const char *) room.samples + group_offset (group) - sample_offset (origin);

#pragma unroll 1
  for (int i = run + threadIdx.x % RUN; i < end; i += THREADS / (WAY == TWOS ? 4 : 2)) {
    const int other = WAY == TWOS ? i + size / 2 : min (i + (int) RUN, size - 1);
    Quad sums[2];

#pragma unroll
    for (int n = 0; n < 2; n++)
      sums[n] = blend_along (args.levels, samples, room.along + (n ? other : i), size,
                             PLAIN ? 1 : tiled.depths[0]);
    if (!PLAIN && (args.levels.gray || tiled.filter == CCR_FILTER_CUBIC))
      mix_and_clip (args.levels, sums[0]), mix_and_clip (args.levels, sums[1]);

    const auto value = [&] (int c, int r, int n) { return sums[n].c[c][r]; };
    if (WAY == TWOS)
      store_cells<4, 2> (args.out, PLAIN ? CCR_NCHW : args.out.layout, crop,
                         line * width + tile.first[0] + 2 * i, lines, value);
    else if (WAY == SINGLY)
      store_apart<PLAIN> (args, crop, line * width + tile.first[0] + i, width, lines,
                          i + (int) RUN < end, value);
#pragma unroll
    for (int n = 0; WAY == SWAPPED && n < 2 && i + n * (int) RUN < end; n++)
      if (const int cell = (tile.first[0] + i + n * RUN) * width + line; PLAIN)
        store_cells<1, 4> (args.out, CCR_NCHW, crop, cell, 1,
                           [&] (int c, int, int r) { return value (c, r, n); });
      else
        store_across<1> (args, tiling, crop, cell, lines, 1, &sums[n]);
  }
}

/* The second pass where rows end inside a sector, which memory is slow to write in parts. Each
 * channel goes by itself from its first whole sector on, and a group's two warps take turns. */
template <class T>
CCR_DEVICE void
write_shifted (const CcrCropArgs &args, const CcrTiled &tiled, const CcrTiling &tiling,
               const Tile &tile, const Room &room, int top, int origin, T *crop)
{
  const int group = threadIdx.x / 32 % 4, apart = lines_apart (tiled, tiling, tile);
  const int line = line_at (tile.first[1] + top + 4 * group, apart), lines = args.out.height - line;
  const int width = args.out.width, size = tiled.size[0], count = tile.count[0];
  const char *samples = (const char *) room.samples + group_offset (group) - sample_offset (origin);
  const auto at = [&] (const Pair *taps) { return blend_along (args.levels, samples, taps, 0, 1); };
  T *row = step_on (crop, line * width + tile.first[0]);

#pragma unroll
  for (int c = 0; c < 3 && lines > 0; c++, row = step_on (row, width * args.out.height)) {
    const int lane = (threadIdx.x / 128 + c) % 2 * 32 + threadIdx.x % 32;
    const int head = -((uintptr_t) row / sizeof (T)) & (apart - 1);
    int x = head + 2 * lane;
    Pair *i = room.along + place_of_two (x, size), *j = room.along + place_of_two (x + 1, size);

#pragma unroll 1
    for (; x < count - 1; x += 128, i += 64, j += 64) {
      const Quad a = at (i), b = at (j);
      T *to = step_on (row, x);
      for (int r = 0; r < 4; r++, to = step_on (to, apart * width))
        store_pairs<true> (to, { a.c[c][r], b.c[c][r] }, r == 0 || r * apart < lines);
    }
    /* The second warp takes what is before that sector, and an odd last output. */
    x = lane == 63 ? count - 1 : lane - 32;
    if (lane == 63 ? (count - head) & 1 : x >= 0 && x < min (head, count)) {
      const Quad a = at (room.along + place_of_two (x, size));
      T *to = step_on (row, x);
      for (int r = 0; r < 4; r++, to = step_on (to, apart * width))
        store_one<true> (to, a.c[c][r], r == 0 || r * apart < lines);
    }
  }
}

/* A usual tile has no choices left to make, which would cost as much for each strip again. */
template <Way WAY, class T>
CCR_DEVICE void
make_strips (const CcrCropArgs &args, const CcrTiled &tiled, const CcrTiling &tiling,
             const Tile &tile, const Room &room, CcrSpan span, T *crop)
{
  const uint32_t origin = span.first & ~3, last = (span.last - origin) >> 2;
  const auto read = [&, ahead = Run<uint2, 2>{}] (int q, int y, int k) mutable {
    return read_along<LANES> (args.pixels, origin, q, last, y, ahead.values[k]);
  };
  const auto make = [&] (bool gathers) CCR_INLINED {
#pragma unroll 1
    for (int top = 0;; meet (WAY == SWAPPED)) {
      gathers ? gather_lines<CCR_SEMIPLANAR_8, 1> (args, tiled, room, top)
              : blend_lines<1> (args.levels, room, top, 1, last, read);
      meet (WAY == SWAPPED);
      if constexpr (WAY == SHIFTED)
        write_shifted (args, tiled, tiling, tile, room, top, gathers ? 0 : origin, crop);
      else
        write_lines<WAY, true> (args, tiled, tiling, tile, room, top, gathers ? 0 : origin, crop);
      if ((top += LINES) >= tile.count[1])
        return;
    }
  };

  tiled.reading == CCR_READS_TAPS ? make (true) : make (false);
}

CCR_DEVICE void
make_tile (const CcrCropArgs &args, const CcrTiled *windows, const CcrTiled &tiled,
           const CcrTiling &tiling, const Tile &tile)
{
  extern __shared__ float4 samples[];
  __shared__ alignas (16) CcrSpan ends[2][2]; /* what the first and last output of each axis read */
  Pair *along = (Pair *) samples + tiled.quads * CCR_QUAD_VECTORS;
  Pair *down = along + tiled.depths[0] * tiled.size[0];
  const Room room = { samples, along, down, (ushort2 *) (down + tiled.depths[1] * tiled.size[1]) };
  const auto tabulate_all = [&] (int filter, bool has_rest) CCR_INLINED {
#pragma unroll 1
    for (int n = threadIdx.x - tiled.size[1]; n < tiled.size[0]; n += THREADS) {
      const int a = n < 0, i = a ? threadIdx.x : n, last = (a ? tile.count[1] : tile.count[0]) - 1;
      const int line = line_at (tile.first[1] + i, lines_apart (tiled, tiling, tile));
      const int output = a ? min (line, tiling.outputs[1] - 1) : tile.first[0] + min (i, last);
      const CcrSpan span = tabulate (tiled, tiling, room, a, i, output, filter, has_rest);
      if (i == 0)
        ends[a][0] = span;
      if (i == last)
        ends[a][1] = span;
    }
  };

  if (tiled.filter == CCR_FILTER_LINEAR)
    tiled.rest_bytes ? tabulate_all (CCR_FILTER_LINEAR, true)
                     : tabulate_all (CCR_FILTER_LINEAR, false);
  else if (tiled.filter == CCR_FILTER_PIL_LINEAR)
    tabulate_all (CCR_FILTER_PIL_LINEAR, tiled.rest_bytes);
  else
    tabulate_all (tiled.filter, tiled.rest_bytes);
  __syncthreads ();

  const auto span_of = [&] (int a) -> CcrSpan {
    return { min (ends[a][0].first, ends[a][1].first), max (ends[a][0].last, ends[a][1].last) };
  };
  const CcrSpan xs = span_of (0);

  fetch_source (args, windows, tiled, tiling, span_of);
  if (tiled.is_usual)
    return with_crop (args.out, tiled.row, [&] (auto *crop) CCR_INLINED {
      tiled.shifts         ? make_strips<SHIFTED> (args, tiled, tiling, tile, room, xs, crop)
      : tiling.stores_twos ? make_strips<TWOS> (args, tiled, tiling, tile, room, xs, crop)
      : tiling.transposes  ? make_strips<SWAPPED> (args, tiled, tiling, tile, room, xs, crop)
                           : make_strips<SINGLY> (args, tiled, tiling, tile, room, xs, crop);
    });

  const int origin = tiled.reading == CCR_READS_TAPS ? 0 : xs.first & ~3;
  read_lines (args, tiled, room, xs);
  meet (tiling.transposes);
  with_crop (args.out, tiled.row, [&] (auto *crop) CCR_INLINED {
    if (tiling.stores_twos && tiled.depths[0] == 1 && args.out.layout == CCR_NCHW)
      write_lines<TWOS, true> (args, tiled, tiling, tile, room, 0, origin, crop);
    else if (tiling.stores_twos)
      write_lines<TWOS> (args, tiled, tiling, tile, room, 0, origin, crop);
    else if (tiling.transposes)
      write_lines<SWAPPED> (args, tiled, tiling, tile, room, 0, origin, crop);
    else
      write_lines<SINGLY> (args, tiled, tiling, tile, room, 0, origin, crop);
  });
}

template <int SIZE>
static __global__ void
__launch_bounds__ (THREADS, CCR_TILE_BLOCKS)
    crop_upright (const __grid_constant__ TiledBatch<SIZE> batch)
{
  const auto place = [] (const CcrTiled &tiled, int part) {
    return tiled.size[1] > LINES ? make_int2 (part, blockIdx.x)
                                 : make_int2 (part >> 1, (part & 1) * gridDim.x + blockIdx.x);
  };

  with_tile<make_tile> (batch, batch.tiling.transposes, place);
}

cudaError_t
load_crop_upright (CcrGpu *gpu)
{
  return load_tiled (*gpu, gpu->upright, crop_upright<0>, crop_upright<1>, crop_upright<2>,
                     crop_upright<3>);
}
