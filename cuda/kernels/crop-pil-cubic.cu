/* Upright crops from a frame with Pillow's bicubic, which filters along x first and clips.
 *
 * Neighbouring outputs share most of their many taps. So a thread takes a band of them, and each
 * sample that it reads serves them all. Along x it makes four columns of two source rows, from the
 * frame into shared memory; along y, four columns of two of the crop's rows. */
#include "cuda/kernels/tile.cuh"

/* A band has a weight for each of its outputs at each stored index from `first` to `last`. */
struct Bands {
  CcrSpan spans[2]; /* of the whole tile, along the shown x and y */
  CcrSpan columns[CCR_CUBIC_COLUMNS / 4], rows[CCR_CUBIC_ROWS / 2];
  float inside[CCR_CUBIC_COLUMNS]; /* of a column's weight */
};

/* Output i's part of its band, along x (a = 0) or y. All threads of a warp call it. */
CCR_DEVICE void
tabulate (const CcrTiled &tiled, const CcrTiling &tiling, const Tile &tile, Bands &bands,
          float4 *table, int a, int i)
{
  const CcrWindow window = axis_of (tiled, tiling, a, CCR_FILTER_PIL_CUBIC, tiled.rest_bytes);
  const CcrShownAxis &axis = tiling.shown[a];
  const int first = a ? tile.first[1] : tile.first[0],
            last = (a ? tile.count[1] : tile.count[0]) - 1;
  const CcrSpan span =
      stored_span (axis, ccr_axis_span (&window, 0, first, first + last, axis.size));
  CcrTaps taps = ccr_axis_taps (&window, 0, first + min (i, last), axis.size);
  const CcrSpan shown = { max (taps.first, 0), min (taps.first + taps.count, axis.size) - 1 };
  const int shift = a ? 1 : 2, width = 1 << shift;
  CcrSpan band =
      shown.first <= shown.last ? stored_span (axis, shown) : CcrSpan{ span.last, span.first };

  for (int lanes = 1; lanes < width; lanes *= 2) {
    band.first = min (band.first, __shfl_xor_sync (~0u, band.first, lanes));
    band.last = max (band.last, __shfl_xor_sync (~0u, band.last, lanes));
  }
  if (i > (last | (width - 1)))
    return;
  if (a == 0)
    band = { band.first & ~3, band.last < band.first ? -1 : band.last | 3 };
  if (i == 0)
    bands.spans[a] = span;
  if (i % width == 0)
    (a ? bands.rows : bands.columns)[i >> shift] = band;

  float *weights = (float *) (table + (i >> shift) * tiled.depths[a]) + (i & (width - 1));
  float sum = 0.0f, inside = 0.0f;
#pragma unroll 1
  for (int j = 0; j <= band.last - band.first; j++)
    weights[j * width] = 0.0f;
  /* Normalising here saves taps.h from working out each weight once more. */
  taps.gain = 1.0f, taps.shape = CCR_TAPS_PIL_CUBIC;
#pragma unroll 2
  for (int k = 0; k < taps.count; k++) {
    const float weight = ccr_tap_weight (&taps, k);

    sum += weight;
    if ((uint32_t) (taps.first + k) < axis.size) {
      weights[(stored_index (axis, taps.first + k) - band.first) * width] = weight;
      inside += weight;
    }
  }
  const float gain = 1.0f / sum;
#pragma unroll 2
  for (int j = shown.first; j <= shown.last; j++)
    weights[(stored_index (axis, j) - band.first) * width] *= gain;
  if (a == 0)
    bands.inside[i] = inside * gain;
}

CCR_DEVICE void
end_passes (const CcrCropArgs &args, const CcrTiled &tiled, Quad (&quads)[2])
{
  const auto end_all = [&] (bool rounds) {
#pragma unroll
    for (int i = 0; i < 24; i++) {
      float &value = quads[i / 12].c[i / 4 % 3][i % 4];
      value = end_pass (args, rounds, i / 4 % 3, value);
    }
  };

  tiled.rounds ? end_all (true) : end_all (false);
}

/* Adds a band to four columns of two rows. read (u, v) gives four samples of row v from u on. */
template <class Read>
CCR_DEVICE void
add_band (Quad (&sums)[2], CcrSpan band, const float4 *weights, int v, int next_v, Read read)
{
#pragma unroll 1
  for (int u = band.first; u <= band.last; u += 4, weights += 4) {
    const Quad quads[2] = { read (u, v), read (u, next_v) };
#pragma unroll
    for (int j = 0; j < 4; j++) {
      const auto weight = ((const Run<float, 4> *) weights)[j];
#pragma unroll
      for (int i = 0; i < 24; i++) {
        float &sum = sums[i / 12].c[i / 4 % 3][i % 4];
        sum = fmaf (weight.values[i % 4], quads[i / 12].c[i / 4 % 3][j], sum);
      }
    }
  }
}

/* Calls body (four columns, two rows) for each such piece that is the thread's. */
template <class Body>
CCR_DEVICE void
deal_out (int columns, int rows, Body body)
{
  const int groups = (columns + 3) >> 2;
  const float per_group = __fdividef (1.0f, groups);

#pragma unroll 1
  for (int item = threadIdx.x; item < groups * ((rows + 1) >> 1); item += THREADS) {
    const int pair = (int) ((item + 0.5f) * per_group);
    body (item - pair * groups, pair);
  }
}

CCR_DEVICE void
filter_across (const CcrCropArgs &args, const CcrTiled &tiled, const CcrTiling &tiling,
               const Tile &tile, const Bands &bands, const float4 *table, float4 *rows)
{
  const CcrPixels &pixels = args.pixels;
  const CcrSpan ys = bands.spans[1];

  deal_out (tile.count[0], ys.last - ys.first + 1, [&] (int group, int pair) CCR_INLINED {
    const CcrSpan band = bands.columns[group];
    const int v = ys.first + 2 * pair;
    Quad sums[2] = {};
    const auto add = [&] (auto read) {
      add_band (sums, band, table + group * tiled.depths[0], v, min (v + 1, ys.last), read);
    };

    if (tiling.transposes)
      with_pixel_packing (pixels, [&] (auto packing) {
        add ([&] (int u, int v) {
          Quad quad;
#pragma unroll
          for (int j = 0; j < 4; j++)
            quad.set (j, read_pixel<packing.value> (pixels, v, min (u + j, pixels.height - 1)));
          return quad;
        });
      });
    else
      with_quad_packing (pixels, bands.spans[0].last, [&] (auto packing) {
        add ([&] (int u, int v) { return read_quad<packing.value> (pixels, u, v); });
      });

#pragma unroll
    for (int i = 0; i < 8; i++)
      sums[i / 4].set (i % 4,
                       above_fill (args, sums[i / 4].get (i % 4), bands.inside[4 * group + i % 4]));
    end_passes (args, tiled, sums);
    for (int r = 0; r < 2; r++)
      ((Quad *) (rows + (2 * pair + r) * ccr_row_vectors (&tiled)))[group] = sums[r];
  });
}

CCR_DEVICE void
filter_down (const CcrCropArgs &args, const CcrTiled &tiled, const CcrTiling &tiling,
             const Tile &tile, const Bands &bands, const float4 *table, const float4 *rows)
{
  const int row_vectors = ccr_row_vectors (&tiled);

  deal_out (tile.count[0], tile.count[1], [&] (int group, int pair) CCR_INLINED {
    const CcrSpan band = bands.rows[pair];
    const float2 *weights = (const float2 *) (table + pair * tiled.depths[1]);
    const float4 *from = rows + (band.first - bands.spans[1].first) * row_vectors + 3 * group;
    Quad sums[2] = {};

#pragma unroll 1
    for (int v = band.first; v <= band.last; v++, from += row_vectors) {
      const float2 weight = *weights++;
      const Quad row = *(const Quad *) from;
#pragma unroll
      for (int i = 0; i < 24; i++) {
        float &sum = sums[i / 4 % 2].c[i / 8][i % 4];
        sum = fmaf (i / 4 % 2 ? weight.y : weight.x, row.c[i / 8][i % 4], sum);
      }
    }
    end_passes (args, tiled, sums);
#pragma unroll
    for (int i = 0; i < 24; i++)
      sums[i / 12].c[i / 4 % 3][i % 4] += args.levels.normalized_fill[i / 4 % 3];
    with_crop (args.out, tiled.row, [&] (auto *crop) {
      store_across<2> (args, tiling, crop,
                       (tile.first[1] + 2 * pair) * args.out.width + tile.first[0] + 4 * group,
                       tile.count[0] - 4 * group, tile.count[1] - 2 * pair, sums);
    });
  });
}

CCR_DEVICE void
make_tile (const CcrCropArgs &args, const CcrTiled *windows, const CcrTiled &tiled,
           const CcrTiling &tiling, const Tile &tile)
{
  extern __shared__ float4 across[];
  __shared__ Bands bands;
  static_assert (sizeof bands <= CCR_TILE_STATIC_BYTES);
  float4 *down = across + tiled.size[0] / 4 * tiled.depths[0];
  float4 *rows = down + tiled.size[1] / 2 * tiled.depths[1];
  const int a = threadIdx.x >= CCR_CUBIC_COLUMNS, i = threadIdx.x - a * CCR_CUBIC_COLUMNS;

  if ((i & ~31) < tiled.size[a])
    tabulate (tiled, tiling, tile, bands, a ? down : across, a, i);
  __syncthreads ();

  fetch_source (args, windows, tiled, tiling,
                [&] (int a) { return bands.spans[a ^ tiling.transposes]; });
  take_turn ();
  filter_across (args, tiled, tiling, tile, bands, across, rows);
  __syncthreads ();

  filter_down (args, tiled, tiling, tile, bands, down, rows);
}

template <int SIZE>
static __global__ void
__launch_bounds__ (THREADS, CCR_CUBIC_BLOCKS)
    crop_pil_cubic (const __grid_constant__ TiledBatch<SIZE> batch)
{
  const auto place = [&] (const CcrTiled &tiled, uint32_t part) {
    const uint32_t along = (batch.tiling.outputs[0] - 1u) / tiled.size[0] + 1;
    return make_int2 (part % along, part / along);
  };

  with_tile<make_tile> (batch, false, place);
}

cudaError_t
load_crop_pil_cubic (CcrGpu *gpu)
{
  return load_tiled (*gpu, gpu->pil_cubic, crop_pil_cubic<0>, crop_pil_cubic<1>, crop_pil_cubic<2>,
                     crop_pil_cubic<3>);
}
