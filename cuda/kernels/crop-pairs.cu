/* Upright crops with two taps an axis, which is the main job.
 *
 * A block makes some rows of one crop in two passes. The first converts and blends two source rows
 * for each, at the source's width, into shared memory. The second blends along x and stores
 * neighbours together. Each pass reads and writes memory in order, and neither knows the other's
 * format. A box that shrinks a lot skips most columns, so it gathers its taps instead. */
#include <stdlib.h>

#include "cuda/kernels/output.cuh"

constexpr int MAX_COLUMNS = 256, MAX_ROWS = 32, MAX_THREADS = 256;
constexpr int MAX_SHRINK = 4;
constexpr int MANY = 320;

struct Tiling {
  int columns, rows; /* of a block */
  int floats;        /* of shared memory for blended rows */
};

struct alignas (16) Taps {
  int index[2];
  float weight[2];
};

struct Tile {
  int x, y, columns, rows;
};

CCR_DEVICE Taps
taps_of (const CcrWindow &window, int axis, int i, int size, int fallback)
{
  const Pair pair = pair_of (ccr_axis_short_taps (&window, axis, i, size), 0, fallback);
  return { { pair.index[0], pair.index[1] }, { pair.weight[0], pair.weight[1] } };
}

/* The same blend from neighbours j and j + 1, which both lie in the quads from `origin` on. */
CCR_DEVICE Taps
as_neighbours (Taps taps, int origin)
{
  const int j = taps.index[0] - origin;
  const float both = taps.weight[0] + taps.weight[1];

  if (taps.index[1] != taps.index[0])
    return { { j, 0 }, { taps.weight[0], taps.weight[1] } };
  return j > 0 ? Taps{ { j - 1, 0 }, { 0.0f, both } } : Taps{ { 0, 0 }, { both, 0.0f } };
}

/* Leaves (level - fill) / std in lines[row][channel][column]. */
template <int PACKING>
CCR_DEVICE void
blend_rows (const CcrCropArgs &args, const Taps *rows, int n_rows, const Quads &quads, float *lines)
{
  const CcrLevels &levels = args.levels;
  const int threads = blockDim.x * blockDim.y;

  for (int item = threadIdx.y * blockDim.x + threadIdx.x; item < n_rows * quads.count;
       item += threads) {
    const int r = quads.row_of (item), q = item - r * quads.count;
    const Taps taps = rows[r];
    const Quad a = read_quad<PACKING> (args.pixels, quads.origin + 4 * q, taps.index[0]);
    const Quad b = read_quad<PACKING> (args.pixels, quads.origin + 4 * q, taps.index[1]);
    float v[3][4];

#pragma unroll
    for (int c = 0; c < 3; c++) {
      const float gain = args.pixels.unit * levels.inverse_std[c];
      const float base =
          -(taps.weight[0] + taps.weight[1]) * (levels.fill[c] * levels.inverse_std[c]);
#pragma unroll
      for (int i = 0; i < 4; i++)
        v[c][i] =
            fmaf (taps.weight[0] * gain, a.c[c][i], fmaf (taps.weight[1] * gain, b.c[c][i], base));
    }
    if (levels.gray) {
#pragma unroll
      for (int i = 0; i < 4; i++)
        v[0][i] = luma (v[0][i], v[1][i], v[2][i]);
    }
#pragma unroll
    for (int c = 0; c < 3; c++)
      store_run (lines + 4 * ((3 * r + c) * quads.count + q), v[c]);
  }
}

CCR_DEVICE float
normalized_fill (const CcrLevels &levels, int c)
{
  const float3 all = make_float3 ((levels.fill[0] - levels.mean[0]) * levels.inverse_std[0],
                                  (levels.fill[1] - levels.mean[1]) * levels.inverse_std[1],
                                  (levels.fill[2] - levels.mean[2]) * levels.inverse_std[2]);
  return c == 0 ? all.x : c == 1 ? all.y : all.z;
}

/* A thread keeps the taps of N neighbouring values in registers and walks down the rows. PLANES is
 * 3 where the channels lie apart and so share their taps; else INTERLEAVED of them make a pixel. */
template <int N, int PLANES, int INTERLEAVED, class T>
CCR_DEVICE void
blend_columns (const CcrCropArgs &args, T *crop, const Tile &tile, const Taps *columns,
               const float *lines, int pitch)
{
  const uint32_t row_values = args.out.width * INTERLEAVED;
  const uint32_t plane_values = args.out.width * args.out.height;

  for (int first = N * threadIdx.x; first < tile.columns * INTERLEAVED; first += N * blockDim.x) {
    const float *from[N];
    float left[N], right[N], base[N][PLANES];

#pragma unroll
    for (int i = 0; i < N; i++) {
      const int column = (uint32_t) (first + i) / INTERLEAVED, c = first + i - column * INTERLEAVED;
      const Taps taps = columns[column];

      from[i] = lines + (3 * threadIdx.y + c) * pitch + taps.index[0];
      left[i] = taps.weight[0];
      right[i] = taps.weight[1];
#pragma unroll
      for (int p = 0; p < PLANES; p++)
        base[i][p] = normalized_fill (args.levels, c + p);
    }

    T *to = crop + ((tile.y + threadIdx.y) * row_values + tile.x * INTERLEAVED + first);
#pragma unroll 2
    for (int r = threadIdx.y; r < tile.rows; r += blockDim.y, to += blockDim.y * row_values) {
      float values[PLANES][N];

#pragma unroll
      for (int i = 0; i < N; i++) {
#pragma unroll
        for (int p = 0; p < PLANES; p++)
          values[p][i] = fmaf (left[i], from[i][p * pitch],
                               fmaf (right[i], from[i][p * pitch + 1], base[i][p]));
        from[i] += 3 * blockDim.y * pitch;
      }
#pragma unroll
      for (int p = 0; p < PLANES; p++)
        store_run (to + p * plane_values, values[p]);
    }
  }
}

template <int N, class T>
CCR_DEVICE void
blend_columns_in_layout (const CcrCropArgs &args, T *crop, const Tile &tile, const Taps *columns,
                         const float *lines, int pitch)
{
  if (args.levels.gray)
    blend_columns<N, 1, 1> (args, crop, tile, columns, lines, pitch);
  else if (args.out.layout == CCR_NCHW)
    blend_columns<N, 3, 1> (args, crop, tile, columns, lines, pitch);
  else
    blend_columns<N, 1, 3> (args, crop, tile, columns, lines, pitch);
}

template <int PACKING>
CCR_DEVICE void
gather_tile (const CcrCropArgs &args, const Tile &tile, const Taps *columns, const Taps *rows)
{
  for (int x = threadIdx.x; x < tile.columns; x += blockDim.x) {
    const Taps across = columns[x];

#pragma unroll 2
    for (int y = threadIdx.y; y < tile.rows; y += blockDim.y) {
      const Taps down = rows[y];
      Pixel sum = {};
      float inside = 0.0f;

      add_taps<PACKING> (
          args.pixels,
          { { across.index[0], across.index[1] }, { across.weight[0], across.weight[1] } },
          { { down.index[0], down.index[1] }, { down.weight[0], down.weight[1] } }, sum, inside);
      with_crop (args.out, blockIdx.z, [&] (auto *crop) {
        store_pixel (args, crop, tile.x + x, tile.y + y, above_fill (args, sum, inside));
      });
    }
  }
}

CCR_INLINE bool
stores_in_twos (const CcrMap &out)
{
  return out.width % 2 == 0 && (uintptr_t) out.data % 8 == 0;
}

template <int CAPACITY>
static __global__ void
__launch_bounds__ (MAX_THREADS, 5)
    crop_pairs (const __grid_constant__ Batch<CAPACITY> batch, const Tiling tiling)
{
  __shared__ Taps columns[MAX_COLUMNS], rows[MAX_ROWS];
  extern __shared__ float4 blended[];
  const CcrCropArgs &args = batch.args;
  const CcrPixels &pixels = args.pixels;

  if (zeroed_padding (args))
    return;

  const CcrWindow window = batch.window (blockIdx.z);
  const int x = blockIdx.x * tiling.columns, y = blockIdx.y * tiling.rows;
  const Tile tile = { x, y, min (tiling.columns, args.out.width - x),
                      min (tiling.rows, args.out.height - y) };
  const CcrSpan span = ccr_axis_span (&window, 0, x, x + tile.columns - 1, pixels.width);
  const Quads quads (span.first, span.last);
  const int pitch = 4 * quads.count;
  const bool gathers = pitch > MAX_SHRINK * tile.columns + 8 || 3 * pitch > tiling.floats;
  const int thread = threadIdx.y * blockDim.x + threadIdx.x, threads = blockDim.x * blockDim.y;

  for (int i = thread; i < tile.rows; i += threads)
    rows[i] = taps_of (window, 1, y + i, pixels.height,
                       ccr_axis_span (&window, 1, 0, 0, pixels.height).first);
  for (int i = threads - 1 - thread; i < tile.columns; i += threads) {
    const Taps taps = taps_of (window, 0, x + i, pixels.width, span.first);
    columns[i] = gathers ? taps : as_neighbours (taps, quads.origin);
  }
  __syncthreads ();

  if (gathers)
    return with_pixel_packing (
        pixels, [&] (auto packing) { gather_tile<packing.value> (args, tile, columns, rows); });

  float *lines = (float *) blended;
  const int most_rows =
      3 * pitch * tile.rows <= tiling.floats ? tile.rows : tiling.floats / (3 * pitch);
  for (int done = 0;;) {
    const Tile part = { x, y + done, tile.columns, min (most_rows, tile.rows - done) };

    with_quad_packing (pixels, span.last, [&] (auto packing) {
      blend_rows<packing.value> (args, rows + done, part.rows, quads, lines);
    });
    __syncthreads ();
    with_crop (args.out, blockIdx.z, [&] (auto *crop) {
      if (stores_in_twos (args.out))
        blend_columns_in_layout<2> (args, crop, part, columns, lines, pitch);
      else
        blend_columns_in_layout<1> (args, crop, part, columns, lines, pitch);
    });
    done += part.rows;
    if (done == tile.rows)
      return;
    __syncthreads ();
  }
}

static int
tune (const char *name, int fallback)
{
  const char *text = getenv (name);
  return text ? atoi (text) : fallback;
}

cudaError_t
ccr_launch_crop_pairs (const CcrCropLaunch *launch)
{
  const CcrMap &out = launch->args.out;
  const int across = divide_up (out.width, MAX_COLUMNS);
  Tiling tiling = { divide_up (divide_up (out.width, across), 2) * 2, tune ("TUNE_ROWS", 16), 0 };

  /* Shorter tiles where tall ones would leave multiprocessors idle. */
  while (tiling.rows > 2 && (int64_t) across * divide_up (out.height, tiling.rows) * out.batch <
                                2 * launch->multiprocessors)
    tiling.rows /= 2;

  CcrFixed widest = 0;
  for (int i = 0; i < launch->args.count; i++)
    widest = max (widest, (CcrFixed) llabs (launch->windows[i].axes[0].step));
  const int pitch =
      ccr_fixed_floor (min (widest, MAX_SHRINK * CCR_FIXED_ONE) * tiling.columns) + 12;
  tiling.floats = min (3 * pitch * tiling.rows, tune ("TUNE_FLOATS", 8192));

  const int lanes = divide_up (tiling.columns, 2);
  const dim3 block (lanes, ccr_clamp (tune ("TUNE_THREADS", MAX_THREADS) / lanes, 1, tiling.rows));
  const dim3 grid (divide_up (out.width, tiling.columns), divide_up (out.height, tiling.rows),
                   out.batch);
  const size_t shared_bytes = tiling.floats * sizeof (float);
  if (launch->args.count > FEW && launch->args.count <= MANY && !tune ("TUNE_TABLE", 0))
    return launch_batch (crop_pairs<MANY>, *launch, grid, block, shared_bytes, tiling);
  return launch_batch (crop_pairs<FEW>, *launch, grid, block, shared_bytes, tiling);
}

cudaError_t
load_crop_pairs ()
{
  return load (crop_pairs<FEW>, crop_pairs<MANY>);
}
