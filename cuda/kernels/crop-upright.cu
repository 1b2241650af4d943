/* Upright crops with up to four taps an axis, of any filter and anywhere.
 *
 * A block makes a tile of one crop, some rows at a time, in two passes. The first converts and
 * blends the source rows for each, at the source's width, into shared memory. The second blends
 * along x; a thread keeps the taps of two neighbouring columns in registers, and stores them
 * together. Each pass walks memory in order, and neither knows the other's format. A box that
 * shrinks a lot skips most columns, so it gathers its taps instead. */
#include "cuda/kernels/output.cuh"
#include "cuda/kernels/prefetch.cuh"

constexpr int MAX_COLUMNS = 256, MAX_ROWS = 32, MAX_THREADS = 256, MAX_FLOATS = 8192;
constexpr int BLOCKS_WANTED = 4; /* for each multiprocessor */
constexpr int MAX_SHRINK = 4;

/* These hold two taps to 56 registers, so that five blocks of a 224-wide crop fit, and four to 64.
 */
#define BOUND_THREADS(pairs) (pairs == 1 ? 288 : MAX_THREADS)
#if __CUDA_ARCH__ == 750
#define BOUND_BLOCKS 3
#else
#define BOUND_BLOCKS 4
#endif

struct Tiling {
  int columns, rows; /* of a block */
  int floats;        /* of shared memory for blended rows */
  int halved_from;   /* crops from this one on have tiles of half the rows, and two z each */
};

/* PAIRS is 1 for two taps and 2 for four. */
template <int PAIRS> struct AllTaps {
  Pair pairs[PAIRS];
};

template <int PAIRS>
CCR_DEVICE AllTaps<PAIRS>
split (const CcrTaps &taps, int fallback)
{
  AllTaps<PAIRS> all;

#pragma unroll
  for (int p = 0; p < PAIRS; p++)
    all.pairs[p] = pair_of (taps, 2 * p, fallback);
  return all;
}

template <int PAIRS>
static __device__ __noinline__ AllTaps<PAIRS>
taps_of_any_filter (const CcrWindow *window, int axis, int i, int size, int fallback)
{
  return split<PAIRS> (ccr_axis_taps (window, axis, i, size), fallback);
}

static __device__ __noinline__ CcrSpan
span_of_any_filter (const CcrWindow *window, int axis, int first, int last, int size)
{
  return ccr_axis_span (window, axis, first, last, size);
}

template <int PAIRS>
CCR_DEVICE AllTaps<PAIRS>
taps_of (const CcrWindow &window, int axis, int i, int size, int fallback)
{
  if (window.filter != CCR_FILTER_LINEAR)
    return taps_of_any_filter<PAIRS> (&window, axis, i, size, fallback);

  const CcrWindow linear = axis_with_filter<CCR_FILTER_LINEAR> (window, axis);
  return split<PAIRS> (ccr_axis_taps (&linear, 0, i, size), fallback);
}

CCR_DEVICE CcrSpan
span_of (const CcrWindow &window, int axis, int first, int last, int size)
{
  if (window.filter != CCR_FILTER_LINEAR)
    return span_of_any_filter (&window, axis, first, last, size);

  const CcrWindow linear = axis_with_filter<CCR_FILTER_LINEAR> (window, axis);
  return ccr_axis_span (&linear, 0, first, last, size);
}

/* Leaves what above_fill() would, in lines[row][column][channel]. */
template <int PACKING, int PAIRS>
CCR_DEVICE void
blend_rows (const CcrCropArgs &args, const AllTaps<PAIRS> *rows, int n_rows, const Quads &quads,
            float *lines)
{
  const CcrLevels &levels = args.levels;

#pragma unroll 1
  for (int item = threadIdx.y * blockDim.x + threadIdx.x; item < n_rows * quads.count;
       item += blockDim.x * blockDim.y) {
    const int r = quads.row_of (item), x = quads.origin + 4 * (item - r * quads.count);
    float v[12] = {};

#pragma unroll 1
    for (int p = 0; p < PAIRS; p++) {
      const Pair taps = rows[r].pairs[p];
      if (PAIRS > 1 && !has_weight (taps))
        continue;

      const Quad a = read_quad<PACKING> (args.pixels, x, taps.index[0]);
      const Quad b = read_quad<PACKING> (args.pixels, x, taps.index[1]);
#pragma unroll
      for (int i = 0; i < 12; i++) {
        const int c = i % 3;
        const float base = -(taps.weight[0] + taps.weight[1]) * levels.scaled_fill[c];

        v[i] = fmaf (
            taps.weight[0] * levels.gain[c], a.c[c][i / 3],
            fmaf (taps.weight[1] * levels.gain[c], b.c[c][i / 3], PAIRS > 1 ? v[i] + base : base));
      }
    }
    store_run (lines + 12 * item, v);
  }
}

/* Gray blends as three channels with equal constants, which are mixed last. */
enum Order {
  PLANAR,      /* two columns a store */
  INTERLEAVED, /* likewise */
  SINGLY,      /* gray, or rows of odd length */
};

/* A thread's two columns. */
template <int PAIRS> struct Columns {
  int x;
  AllTaps<PAIRS>
      taps[2];      /* when blending, index[0] is an offset in a line, and its neighbour is next */
  bool second_pair; /* whether any column of the block needs it */
};

template <Order ORDER, int PAIRS, class T>
CCR_DEVICE void
blend_columns (const CcrCropArgs &args, T *crop, const Columns<PAIRS> &columns, int y, int n_rows,
               const float *lines, int line_floats)
{
  const CcrLevels &levels = args.levels;
  const uint32_t width = args.out.width, plane = width * args.out.height;
  const uint32_t spread = ORDER == INTERLEAVED ? 3 : 1, step = ORDER == INTERLEAVED ? 2 : plane;
  uint32_t at = ((y + threadIdx.y) * width + columns.x) * spread;
  T *to = crop + at;

  lines += threadIdx.y * line_floats;
#pragma unroll(ORDER == PLANAR && PAIRS == 1 ? 2 : 1)
  for (int r = threadIdx.y; r < n_rows; r += blockDim.y) {
    float v[6];

#pragma unroll
    for (int i = 0; i < 6; i++)
      v[i] = ORDER == SINGLY ? 0.0f : levels.normalized_fill[i % 3];
#pragma unroll
    for (int p = 0; p < PAIRS; p++) {
      if (p > 0 && !columns.second_pair)
        break;
#pragma unroll
      for (int i = 0; i < 6; i++) {
        const Pair &taps = columns.taps[i / 3].pairs[p];
        const float *from = lines + taps.index[0] + i % 3;
        v[i] = fmaf (taps.weight[0], from[0], fmaf (taps.weight[1], from[3], v[i]));
      }
    }

    if (ORDER == SINGLY) {
#pragma unroll
      for (int i = 0; i < 2; i++) {
        const float *c = v + 3 * i;
        if (columns.x + i < width)
          store_pixel (args, crop, at + i,
                       { { levels.gray ? luma (c[0], c[1], c[2]) : c[0], c[1], c[2] } });
      }
    } else {
#pragma unroll
      for (int i = 0; i < 6 && PAIRS > 1; i++)
        v[i] = clip (levels, i % 3, v[i]);
#pragma unroll
      for (int k = 0; k < 3; k++)
        store_run (to + (size_t) k * step,
                   { v[ORDER == PLANAR ? k : 2 * k], v[ORDER == PLANAR ? k + 3 : 2 * k + 1] });
    }
    lines += blockDim.y * line_floats;
    at += blockDim.y * width * spread;
    to += blockDim.y * width * spread;
  }
}

/* The thread's second column is a block's width further on, so that a load's samples lie close. */
template <int PACKING, int PAIRS, class T>
CCR_DEVICE void
gather_tile (const CcrCropArgs &args, T *crop, const Columns<PAIRS> &columns, int y, int n_rows,
             const AllTaps<PAIRS> *rows)
{
  PixelWriter<T> writer (args, crop, (y + threadIdx.y) * args.out.width + columns.x);

#pragma unroll 1
  for (int r = threadIdx.y; r < n_rows; r += blockDim.y) {
    Pixel sums[2] = {};
    float inside[2] = {};

#pragma unroll 1
    for (int p = 0; p < PAIRS * PAIRS; p++) {
#pragma unroll
      for (int i = 0; i < 2; i++) {
        const AllTaps<PAIRS> &across = columns.taps[i];
        add_taps<PACKING> (args.pixels, p % 2 ? across.pairs[PAIRS - 1] : across.pairs[0],
                           rows[r].pairs[p / 2], sums[i], inside[i]);
      }
    }
#pragma unroll
    for (int i = 0; i < 2; i++) {
      if (columns.x + i * (int) blockDim.x < args.out.width)
        writer.template store<(PAIRS > 1)> (above_fill (args, sums[i], inside[i]));
      writer.advance (i == 0 ? blockDim.x : blockDim.y * args.out.width - blockDim.x);
    }
  }
}

template <class AnyBatch, int PAIRS>
static __global__ void
__launch_bounds__ (BOUND_THREADS (PAIRS), BOUND_BLOCKS)
    crop_upright (const __grid_constant__ AnyBatch batch, const Tiling tiling)
{
  __shared__ AllTaps<PAIRS> rows[MAX_ROWS];

  extern __shared__ float4 blended[];
  const CcrCropArgs &args = batch.args;
  const CcrPixels &pixels = args.pixels;

  let_next_kernel_start ();
  const int beyond = (int) blockIdx.z - tiling.halved_from;
  const int row = beyond < 0 ? blockIdx.z : tiling.halved_from + beyond / 2;
  if (zeroed_padding (args, row))
    return;

  const CcrWindow &window = batch.window (row);
  const int tall = beyond < 0 ? tiling.rows : tiling.rows / 2;
  const int x = blockIdx.x * tiling.columns;
  const int y = (beyond < 0 ? blockIdx.y : beyond % 2 * gridDim.y + blockIdx.y) * tall;
  const int n_rows = min (tall, args.out.height - y);
  if (n_rows <= 0)
    return;

  const CcrSpan span = span_of (window, 0, x, x + tiling.columns - 1, pixels.width);
  const Quads quads (span.first, span.last);
  const int line_floats = 12 * quads.count;
  const bool gathers =
      4 * quads.count > MAX_SHRINK * tiling.columns + 8 || line_floats > tiling.floats;

  /* Asking for all of the tile's source now makes it wait for memory only once. */
  const CcrSpan read_rows = span_of (window, 1, y, y + n_rows - 1, pixels.height);
  const bool dense = !gathers && read_rows.last - read_rows.first < 2 * PAIRS * n_rows + 8 &&
                     (span.last | 3) < pixels.width && pixels.packing != CCR_SCATTERED;
  if (dense)
    prefetch_to_l2<32> (pixels, span, read_rows);

#pragma unroll 1
  for (int r = threadIdx.y * blockDim.x + threadIdx.x; r < n_rows; r += blockDim.x * blockDim.y)
    rows[r] = taps_of<PAIRS> (window, 1, y + r, pixels.height, read_rows.first);

  Columns<PAIRS> columns;
  columns.x = x + (gathers ? 1 : 2) * threadIdx.x;
  columns.second_pair = false;
#pragma unroll
  for (int i = 0; i < 2; i++) {
    columns.taps[i] = taps_of<PAIRS> (window, 0, columns.x + i * (gathers ? blockDim.x : 1),
                                      pixels.width, span.first);
    columns.second_pair |= has_weight (columns.taps[i].pairs[PAIRS - 1]);
  }
  await_earlier_kernels ();
  /* A short tile reads nearly all of it at once anyway. */
  if (dense && n_rows > 16)
    prefetch_to_l1<MAX_THREADS> (pixels, span, read_rows);
  columns.second_pair = __syncthreads_or (columns.second_pair);

  if (gathers)
    return with_pixel_packing (pixels, [&] (auto packing) {
      with_crop (args.out, row, [&] (auto *crop) {
        gather_tile<packing.value> (args, crop, columns, y, n_rows, rows);
      });
    });

#pragma unroll
  for (int i = 0; i < 2 * PAIRS; i++) {
    Pair &taps = columns.taps[i % 2].pairs[i / 2];
    const Pair pair = as_neighbours (taps, quads.origin);
    taps = { { 3 * (pair.index[0] - quads.origin), 0 }, { pair.weight[0], pair.weight[1] } };
  }

  float *lines = (float *) blended;
  const int most_rows = (int) __fdividef (tiling.floats + 0.5f, line_floats);
  const int passes = (int) __fdividef (n_rows + most_rows - 0.5f, most_rows);
  const int even_rows = (int) __fdividef (n_rows + passes - 0.5f, passes);
  const int pass_rows = min ((even_rows + 1) & ~1, most_rows);
#pragma unroll 1
  for (int done = 0; done < n_rows; done += pass_rows) {
    const int count = min (pass_rows, n_rows - done);

    if (done > 0)
      __syncthreads ();
    with_quad_packing (pixels, span.last, [&] (auto packing) {
      blend_rows<packing.value> (args, rows + done, count, quads, lines);
    });
    await_prefetches ();
    __syncthreads ();
    if (columns.x >= args.out.width)
      continue;
    with_crop (args.out, row, [&] (auto *crop) {
      if (args.out.width % 2 != 0 || args.levels.gray || (uintptr_t) args.out.data % 8 != 0)
        blend_columns<SINGLY> (args, crop, columns, y + done, count, lines, line_floats);
      else if (args.out.layout == CCR_NCHW)
        blend_columns<PLANAR> (args, crop, columns, y + done, count, lines, line_floats);
      else
        blend_columns<INTERLEAVED> (args, crop, columns, y + done, count, lines, line_floats);
    });
  }
}

template <class AnyBatch, int PAIRS>
static cudaError_t
launch_upright (const CcrCropLaunch &launch)
{
  const CcrMap &out = launch.args.out;
  const int lanes = divide_up (divide_up (out.width, divide_up (out.width, MAX_COLUMNS)), 2);
  const int across = divide_up (out.width, 2 * lanes);

  /* Tall tiles, unless that would leave multiprocessors short of blocks. */
  const int wanted = BLOCKS_WANTED * launch.gpu.multiprocessors / (across * out.batch);
  const int down = max (divide_up (out.height, MAX_ROWS), wanted);
  Tiling tiling = { 2 * lanes, divide_up (divide_up (out.height, down), 2) * 2, 0, out.batch };

  CcrFixed widest = 0;
  for (int i = 0; i < launch.args.count; i++) {
    const CcrWindow &window = launch.windows[i];
    const int samples = window.filter == CCR_FILTER_ROI_ALIGN ? window.axes[0].samples : 1;
    widest = max (widest, (CcrFixed) llabs (window.axes[0].step) * samples);
  }
  const int pixels = ccr_fixed_floor (min (widest, MAX_SHRINK * CCR_FIXED_ONE) * tiling.columns);
  tiling.floats = min (3 * (pixels + 16) * tiling.rows, MAX_FLOATS);

  /* The last blocks are shorter, so that the multiprocessors finish together. */
  dim3 grid (across, divide_up (out.height, tiling.rows), out.batch);
  const int last = 2 * launch.gpu.multiprocessors / (grid.x * grid.y);
  if (out.batch == launch.args.count && out.batch > 3 * last &&
      out.batch + last <= CCR_MAX_LAUNCH_ROWS) {
    tiling.halved_from -= last;
    grid.z += last;
  }
  return launch_batch (crop_upright<AnyBatch, PAIRS>, launch, launch.windows, grid,
                       dim3 (lanes, ccr_clamp (MAX_THREADS / lanes, 1, tiling.rows)),
                       tiling.floats * sizeof (float), tiling);
}

using FewBatch = Batch<32, false>;

cudaError_t
ccr_launch_crop_two_taps (const CcrCropLaunch *launch)
{
  if (launch->args.count <= FewBatch::capacity)
    return launch_upright<FewBatch, 1> (*launch);
  if (wants_many (*launch))
    return launch_upright<ManyBatch, 1> (*launch);
  return launch_upright<Batch<>, 1> (*launch);
}

cudaError_t
ccr_launch_crop_four_taps (const CcrCropLaunch *launch)
{
  return launch_upright<Batch<>, 2> (*launch);
}

cudaError_t
load_crop_upright ()
{
  return load (crop_upright<FewBatch, 1>, crop_upright<ManyBatch, 1>, crop_upright<Batch<>, 1>,
               crop_upright<Batch<>, 2>);
}
