/* Upright crops from a frame, with any filter but Pillow's bicubic.
 *
 * A block makes a strip of sixteen lines of a crop, or a stretch of them, in two passes. The first
 * converts and blends the stored rows for each line, at the source's width, into shared memory. The
 * second blends along the lines. Each walks memory in order, and neither knows the other's format.
 * Where the frame is turned on its side, the lines are the crop's columns, and only the stores
 * differ. Getting ready is a third of the work, so a block may make two strips. */
#include "cuda/kernels/tile.cuh"

constexpr int LINES = CCR_STRIP_LINES;

struct Room { /* in shared memory */
  float4 *samples;
  Pair *along;       /* [pair][output] */
  ushort2 *gathered; /* for CCR_READS_TAPS, the stored columns of each pair in `along` */
  Pair *down;        /* [pair][line] */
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
place_pair (const CcrTiled &tiled, const Room &room, int number, int origin, const Pair &pair)
{
  int a = pair.index[0] - origin, b = pair.index[1] - origin;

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

/* Fills output i's slots in `along` (k = 0) or in `down`. `filter` is the window's. */
CCR_DEVICE void
tabulate (const CcrTiled &tiled, const CcrTiling &tiling, const Tile &tile, const Room &room,
          CcrSpan (&spans)[2], int k, int i, int filter)
{
  const CcrWindow window = axis_with_filter (tiled.window, k ^ tiling.transposes, filter);
  const CcrShownAxis &axis = tiling.shown[k ^ tiling.transposes];
  const int first = k ? tile.first[1] : tile.first[0], size = k ? LINES : tiled.size[0];
  const int last = first + (k ? tile.count[1] : tile.count[0]) - 1;
  const CcrSpan shown = ccr_axis_span (&window, 0, first, last, axis.size);
  const CcrSpan span = stored_span (axis, shown);
  const CcrTaps taps = ccr_axis_taps (&window, 0, min (first + i, last), axis.size);
  /* A thread that stores two neighbours finds them half a table apart. */
  int entry = k == 0 && tiling.stores_twos ? (i + (i & 1) * size) >> 1 : i;

  if (i == 0)
    spans[k] = span;
#pragma unroll 1
  for (int p = 0; p < (filter == CCR_FILTER_LINEAR ? 1 : tiled.depths[k]); p++, entry += size) {
    Pair pair;
#pragma unroll
    for (int j = 0; j < 2; j++) {
      const bool exists = filter == CCR_FILTER_LINEAR || 2 * p + j < taps.count;
      const CcrTap tap = ccr_tap (&taps, exists ? 2 * p + j : 0);

      pair.index[j] = stored_index (axis, max (tap.index, shown.first));
      pair.weight[j] = exists && tap.index != CCR_OUTSIDE ? tap.weight : 0.0f;
    }
    if (k == 1)
      room.down[entry] = pair;
    else
      room.along[entry] = place_pair (tiled, room, p * size + i, span.first & ~3, pair);
  }
}

/* The first pass over the strip from line `top` on, with read (quad, stored row). A warp takes
 * eight quads of a group of four lines at a time. PAIRS is 0 for any number. */
template <int PAIRS, class Read>
CCR_DEVICE void
blend_lines (const CcrLevels &levels, const Room &room, int top, int pairs, int last_quad,
             Read read)
{
  constexpr int LANES = THREADS / LINES;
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
  await_earlier_kernels ();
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
        const Quad quad = read (q, pair.index[k]);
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

template <bool USUAL>
CCR_DEVICE void
read_lines (const CcrCropArgs &args, const CcrTiled &tiled, const Room &room, int top, CcrSpan span)
{
  const CcrPixels &pixels = args.pixels;
  const int origin = span.first & ~3, last = (span.last - origin) >> 2, pairs = tiled.depths[1];
  const auto gather = [&] (auto packing) {
    blend_lines<USUAL> (args.levels, room, top, pairs, tiled.quads - 1, [&] (int q, int y) {
      const ushort2 a = room.gathered[2 * q], b = room.gathered[2 * q + 1];
      return gather_quad<packing.value> (pixels, { a.x, a.y, b.x, b.y }, y);
    });
  };
  const auto read_all = [&] (auto packing) {
    const auto read = [&] (int q, int y) {
      return read_quad<packing.value> (pixels, origin + 4 * q, y);
    };

    if (USUAL || (packing.value != CCR_SCATTERED && pairs == 1))
      blend_lines<1> (args.levels, room, top, 1, last, read);
    else
      blend_lines<0> (args.levels, room, top, pairs, last, read);
  };

  if (tiled.reading == CCR_READS_TAPS)
    USUAL ? gather (Constant<CCR_SEMIPLANAR_8>{}) : with_pixel_packing (pixels, gather);
  else
    USUAL ? read_all (Constant<CCR_SEMIPLANAR_8>{})
          : with_quad_packing (pixels, span.last, read_all);
}

/* One output of four lines, normalised. */
CCR_DEVICE Quad
blend_along (const CcrLevels &levels, const char *samples, const Pair *taps, int outputs, int pairs)
{
  Quad sums;
  const auto add_pair = [&] (const Pair pair, bool is_first) {
#pragma unroll
    for (int i = 0; i < 6; i++) {
      const int k = i / 3, c = i % 3;
      const float4 vector = ((const float4 *) (samples + pair.index[k]))[c];
      const float lines[4] = { vector.x, vector.y, vector.z, vector.w };
#pragma unroll
      for (int r = 0; r < 4; r++)
        sums.c[c][r] = fmaf (pair.weight[k], lines[r],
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
};

/* Waits for the other warp of a group of lines. That claims all of a block's 16 barriers, for which
 * other GPUs would run fewer blocks. */
CCR_DEVICE void
meet_in_group ()
{
#if __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
  __barrier_sync_count (threadIdx.x / 32 % 4 + 1, 64);
#else
  __syncthreads ();
#endif
}

/* The second pass. A thread takes two outputs of a group of lines at a time. A warp takes a run of
 * outputs in the group that it read, or where lines are columns, a short run in all groups.
 * PLAIN is from one pair of taps, to NCHW in colour. */
template <Way WAY, bool PLAIN = false, class T>
CCR_DEVICE void
write_lines (const CcrCropArgs &args, const CcrTiled &tiled, const CcrTiling &tiling,
             const Tile &tile, const Room &room, int top, T *crop)
{
  constexpr uint32_t RUN = WAY == SWAPPED ? 8 : 32;
  const int group = threadIdx.x / RUN % 4, lines = tile.count[1] - top - 4 * group;
  const int width = args.out.width, line = tile.first[1] + top + 4 * group, size = tiled.size[0];
  const int end = lines <= 0 ? 0 : WAY == TWOS ? tile.count[0] >> 1 : tile.count[0];
  const int run = threadIdx.x / (4 * RUN) * (WAY == TWOS ? RUN : 2 * RUN);
  const char *samples = (const char *) room.samples + group_offset (group);

#pragma unroll 1
  for (int i = run + threadIdx.x % RUN; i < end; i += THREADS / (WAY == TWOS ? 4 : 2)) {
    const int other = WAY == TWOS ? i + size / 2 : min (i + (int) RUN, size - 1);
    Quad sums[2];

#pragma unroll
    for (int n = 0; n < 2; n++)
      sums[n] = blend_along (args.levels, samples, room.along + (n ? other : i), size,
                             PLAIN ? 1 : tiled.depths[0]);
    if (!PLAIN && (args.levels.gray || tiled.window.filter == CCR_FILTER_CUBIC))
      mix_and_clip (args.levels, sums[0]), mix_and_clip (args.levels, sums[1]);
    if (WAY == TWOS)
      store_cells<4, 2> (args.out, PLAIN ? CCR_NCHW : args.out.layout, crop,
                         line * width + tile.first[0] + 2 * i, lines,
                         [&] (int c, int r, int n) { return sums[n].c[c][r]; });
#pragma unroll
    for (int n = 0; WAY != TWOS && n < 2 && i + n * (int) RUN < end; n++) {
      const int output = tile.first[0] + i + n * RUN;

      if (WAY == SWAPPED)
        store_across (args, tiling, crop, output * width + line, lines, sums[n]);
      else
        store_singly<PLAIN> (args, crop, line * width + output, width, lines, sums[n]);
    }
  }
}

/* A usual launch has no choices left to make, which would cost as much for each strip again. */
template <Way WAY, class T>
CCR_DEVICE void
make_strips (const CcrCropArgs &args, const CcrTiled &tiled, const CcrTiling &tiling,
             const Tile &tile, const Room &room, const CcrSpan &span, T *crop)
{
#pragma unroll 1
  for (int top = 0;; meet_in_group ()) {
    read_lines<true> (args, tiled, room, top, span);
    meet_in_group ();
    write_lines<WAY, true> (args, tiled, tiling, tile, room, top, crop);
    if ((top += LINES) >= tile.count[1])
      return;
  }
}

CCR_DEVICE void
make_tile (const CcrCropArgs &args, const CcrTiled &tiled, const CcrTiling &tiling,
           const Tile &tile)
{
  extern __shared__ float4 samples[];
  __shared__ CcrSpan spans[2];
  Pair *along = (Pair *) samples + tiled.quads * CCR_QUAD_VECTORS;
  Pair *gathered = along + tiled.depths[0] * tiled.size[0];
  const Room room = { samples, along, (ushort2 *) gathered, gathered + (tiled.quads + 1) / 2 };
  const int lines = (tile.count[1] + LINES - 1) & -LINES;

#pragma unroll 1
  for (int i = threadIdx.x - lines; i < tiled.size[0]; i += THREADS) {
    const int k = i < 0, output = k ? threadIdx.x : i;

    /* Knowing the filter, the compiler finds taps in a third of the time. */
    if (tiled.window.filter == CCR_FILTER_LINEAR)
      tabulate (tiled, tiling, tile, room, spans, k, output, CCR_FILTER_LINEAR);
    else if (tiled.window.filter == CCR_FILTER_PIL_LINEAR)
      tabulate (tiled, tiling, tile, room, spans, k, output, CCR_FILTER_PIL_LINEAR);
    else
      tabulate (tiled, tiling, tile, room, spans, k, output, tiled.window.filter);
  }
  __syncthreads ();

  fetch_source (args.pixels, tiling, spans[0], spans[1],
                spans[1].last - spans[1].first < 3 * lines * tiled.depths[1]);
  if (tiling.is_usual)
    return with_crop (args.out, tiled.row, [&] (auto *crop) CCR_INLINED {
      tiling.stores_twos ? make_strips<TWOS> (args, tiled, tiling, tile, room, spans[0], crop)
                         : make_strips<SINGLY> (args, tiled, tiling, tile, room, spans[0], crop);
    });

  read_lines<false> (args, tiled, room, 0, spans[0]);
  tiling.transposes ? __syncthreads () : meet_in_group ();
  with_crop (args.out, tiled.row, [&] (auto *crop) CCR_INLINED {
    if (tiling.stores_twos && tiled.depths[0] == 1 && args.out.layout == CCR_NCHW)
      write_lines<TWOS, true> (args, tiled, tiling, tile, room, 0, crop);
    else if (tiling.stores_twos)
      write_lines<TWOS> (args, tiled, tiling, tile, room, 0, crop);
    else if (tiling.transposes)
      write_lines<SWAPPED> (args, tiled, tiling, tile, room, 0, crop);
    else
      write_lines<SINGLY> (args, tiled, tiling, tile, room, 0, crop);
  });
}

template <int SIZE>
static __global__ void
__launch_bounds__ (THREADS, CCR_TILE_BLOCKS)
    crop_upright (const __grid_constant__ TiledBatch<SIZE> batch)
{
  const auto place = [] (const CcrTiled &, int part) { return make_int2 (part, blockIdx.x); };

  with_tile<make_tile> (batch, batch.tiling.transposes, place);
}

cudaError_t
load_crop_upright (CcrGpu *gpu)
{
  return load_tiled (*gpu, gpu->upright, crop_upright<0>, crop_upright<1>, crop_upright<2>);
}
