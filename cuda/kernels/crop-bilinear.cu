/* The main job: upright bilinear crops in colour, up to 256 wide, with no tap off the frame.
 *
 * A block makes eight rows of one crop, in two passes. The first converts and blends the source
 * rows for each, at the source's width, into shared memory. There a sample's eight rows lie side by
 * side, so that the second pass, which blends along x, gets four of them with each load. */
#include "cuda/kernels/output.cuh"
#include "cuda/kernels/prefetch.cuh"

constexpr int ROWS = 8, THREADS = 128, LANES = THREADS / ROWS;
constexpr size_t MAX_SHARED_BYTES = 48 << 10;

/* Shared memory is [quad][pixel][channel][half of the rows] of float4, with a spare one after each
 * quad, which puts neighbouring quads in different banks. */
constexpr int PIXEL_VECTORS = 6, QUAD_VECTORS = 4 * PIXEL_VECTORS + 1;

/* For each multiprocessor. One more would spill registers. */
constexpr int BLOCKS = 8;

template <int CAPACITY, bool SPILLS> using RampBatch = Batch<CAPACITY, SPILLS, CcrRamps>;

/* Only so many blocks run at once. */
struct Waves {
  int first_later; /* the first crop whose blocks wait for others to end */
  int end_fetched; /* from it to this one, sources are fetched at the start */
};

struct Place {
  int sample;
  float fraction;
};

/* Outputs in the letterbox's padding get the place of the picture's last. */
CCR_DEVICE Place
place_of (const CcrRamp &ramp, int i)
{
  const uint32_t steps = min ((uint32_t) (i - ramp.offset), ramp.length - 1u);
  const int64_t u = (int64_t) ((uint64_t) steps * ramp.step) + ramp.start;

  return { ramp.first + (int) (u >> CCR_RAMP_BITS),
           (float) ((uint32_t) u % CCR_RAMP_ONE) * (1.0f / CCR_RAMP_ONE) };
}

CCR_DEVICE CcrSpan
span_of (const CcrRamp &ramp)
{
  return { ramp.first, ramp.last };
}

/* What the rows from y on read. Of rows that begin in the padding, it may miss some. */
template <bool ANTIALIASES>
CCR_DEVICE CcrSpan
span_of_rows (const CcrRamp &down, int y)
{
  return { max (place_of (down, y).sample - ANTIALIASES, down.first),
           min (place_of (down, y + ROWS - 1).sample + 1 + ANTIALIASES, down.last) };
}

template <int COUNT> struct Taps {
  int index[COUNT];
  float weight[COUNT];
  float inside; /* their sum: 1, or 0 in the padding */
};

/* Two taps interpolate, and four are Pillow's triangle over a step of up to 2. Tap k is the sample
 * that leaves k when divided by COUNT, so that neighbouring threads read different banks. */
template <int COUNT>
CCR_DEVICE Taps<COUNT>
taps_of (const CcrRamp &ramp, int i)
{
  const Place place = place_of (ramp, i);
  const float slope = __fdividef (CCR_RAMP_ONE, ramp.step);
  constexpr int BEFORE = COUNT / 2 - 1;
  Taps<COUNT> taps;
  float sum = 0.0f;

  taps.inside = (uint32_t) (i - ramp.offset) < ramp.length;
#pragma unroll
  for (int k = 0; k < COUNT; k++) {
    const int away = ((k + BEFORE - place.sample) & (COUNT - 1)) - BEFORE;

    taps.index[k] = ccr_clamp (place.sample + away, ramp.first, ramp.last);
    if (COUNT == 2)
      taps.weight[k] = away ? place.fraction : 1.0f - place.fraction;
    else if (taps.index[k] == place.sample + away)
      taps.weight[k] = __saturatef (1.0f - fabsf (away - place.fraction) * slope);
    else
      taps.weight[k] = 0.0f;
    sum += taps.weight[k];
  }
#pragma unroll
  for (int k = 0; k < COUNT; k++)
    taps.weight[k] *= COUNT == 2 ? taps.inside : __fdividef (taps.inside, sum);
  return taps;
}

/* Calls body (Constant<taps of each output>). */
template <bool ANTIALIASES, class Body>
CCR_DEVICE void
with_tap_count (const CcrRamp &ramp, Body body)
{
  if (ANTIALIASES && ramp.step > CCR_RAMP_ONE)
    body (Constant<4>{});
  else
    body (Constant<2>{});
}

/* Leaves what above_fill() would. A warp takes eight quads of four rows. */
template <int COUNT>
CCR_DEVICE void
blend_rows (const CcrCropArgs &args, const CcrRamp &down, int y, CcrSpan span, float4 *blended)
{
  const CcrLevels &levels = args.levels;
  const uint32_t row = threadIdx.x / 8 % ROWS;
  const uint32_t lane = threadIdx.x / (8 * ROWS) * 8 + threadIdx.x % 8;
  const Taps<COUNT> taps = taps_of<COUNT> (down, y + row);
  float *to = (float *) (blended + lane * QUAD_VECTORS) + row;

  with_quad_packing (args.pixels, span.last, [&] (auto packing) {
#pragma unroll 1
    for (int x = (span.first & ~3) + 4 * lane; x <= span.last; x += 4 * LANES) {
      float v[12];

#pragma unroll
      for (int i = 0; i < 12; i++)
        v[i] = -taps.inside * levels.scaled_fill[i % 3];
#pragma unroll 1
      for (int pair = 0; pair < COUNT / 2; pair++) {
#pragma unroll
        for (int k = 0; k < 2; k++) {
          const float weight = pair ? taps.weight[COUNT - 2 + k] : taps.weight[k];
          const Quad quad = read_quad<packing.value> (
              args.pixels, x, pair ? taps.index[COUNT - 2 + k] : taps.index[k]);
#pragma unroll
          for (int i = 0; i < 12; i++)
            v[i] = fmaf (weight * levels.gain[i % 3], quad.c[i % 3][i / 3], v[i]);
        }
      }
#pragma unroll
      for (int i = 0; i < 12; i++)
        to[i * ROWS] = v[i];
      to += 4 * LANES * QUAD_VECTORS;
    }
  });
}

/* Four rows of one channel of one column. `from` is that of the frame's first column. */
template <int COUNT>
CCR_DEVICE void
blend_column (const float4 *from, const Taps<COUNT> &taps, float fill, float (&rows)[4])
{
#pragma unroll
  for (int k = 0; k < COUNT; k++) {
    const float4 vector = from[taps.index[k] * PIXEL_VECTORS + (taps.index[k] >> 2)];
    const float samples[4] = { vector.x, vector.y, vector.z, vector.w };
#pragma unroll
    for (int r = 0; r < 4; r++)
      rows[r] = fmaf (taps.weight[k], samples[r], k > 0 ? rows[r] : fill);
  }
}

/* Makes columns x and x + 1 of four rows from y on. */
template <CcrLayout LAYOUT, int COUNT, class T>
CCR_DEVICE void
write_cells (const CcrCropArgs &args, T *crop, const Taps<COUNT> (&taps)[2], int x, int y,
             const float4 *from)
{
  const uint32_t width = args.out.width, plane = width * args.out.height;
  float v[6][4]; /* as a row interleaves them */

#pragma unroll
  for (int c = 0; c < 3; c++) {
#pragma unroll
    for (int i = 0; i < 2; i++)
      blend_column (from + 2 * c, taps[i], args.levels.normalized_fill[c], v[3 * i + c]);

    T *to = crop + (y * width + x + c * plane);
#pragma unroll
    for (int r = 0; r < 4 && LAYOUT == CCR_NCHW; r++)
      stream_two (to + r * width, v[c][r], v[3 + c][r]);
  }

  /* These stores share their sectors, so they must follow each other closely. */
#pragma unroll
  for (int r = 0; r < 4 && LAYOUT == CCR_NHWC; r++) {
    T *to = crop + 3 * ((y + r) * width + x);
#pragma unroll
    for (int i = 0; i < 6; i += 2)
      store_run (to + i, { v[i][r], v[i + 1][r] });
  }
}

/* A thread takes two columns, and of a narrow crop only half the rows. */
template <CcrLayout LAYOUT, int COUNT, class T>
CCR_DEVICE void
blend_columns (const CcrCropArgs &args, T *crop, const CcrRamp &across, int y, const float4 *from)
{
  const bool narrow = args.out.width <= THREADS;
  const int first = narrow ? threadIdx.x / (THREADS / 2) : 0, last = narrow ? first : 1;
  const int x = 2 * threadIdx.x - first * THREADS;

  if (x >= args.out.width)
    return;

  const Taps<COUNT> taps[2] = { taps_of<COUNT> (across, x), taps_of<COUNT> (across, x + 1) };
#pragma unroll 1
  for (int half = first; half <= last; half++)
    write_cells<LAYOUT> (args, crop, taps, x, y + 4 * half, from + half);
}

template <class AnyBatch, bool ANTIALIASES>
static __global__ void
__launch_bounds__ (THREADS, BLOCKS)
    crop_bilinear (const __grid_constant__ AnyBatch batch, const Waves waves)
{
  extern __shared__ float4 blended[];
  const CcrCropArgs &args = batch.args;
  const int row = blockIdx.z;
  /* The last block repeats rows of the one before, rather than look out for the end. */
  const int y = min (blockIdx.y * ROWS, args.out.height - ROWS);

  let_next_kernel_start ();
  if (zeroed_padding (args, row))
    return;

  const CcrRamp across = batch.window (row).axes[0], down = batch.window (row).axes[1];
  if (row < waves.first_later || row >= waves.end_fetched)
    prefetch_to_l2<64> (args.pixels, span_of (across), span_of_rows<ANTIALIASES> (down, y));
  await_earlier_kernels ();

  /* Memory is quicker to read in one burst than between the writes that follow. */
  const int later = waves.first_later + row * gridDim.y + blockIdx.y;
  if (later < waves.end_fetched) {
    const CcrRamp *axes = batch.window (later).axes;
    prefetch_to_l2<64> (args.pixels, span_of (axes[0]), span_of (axes[1]));
  }

  with_tap_count<ANTIALIASES> (down, [&] (auto count) {
    blend_rows<count.value> (args, down, y, span_of (across), blended);
  });
  __syncthreads ();

  const float4 *from = blended - across.first / 4 * QUAD_VECTORS;
  with_tap_count<ANTIALIASES> (across, [&] (auto count) {
    with_crop (args.out, row, [&] (auto *crop) {
      if (args.out.layout == CCR_NCHW)
        blend_columns<CCR_NCHW, count.value> (args, crop, across, y, from);
      else
        blend_columns<CCR_NHWC, count.value> (args, crop, across, y, from);
    });
  });
}

static size_t
shared_bytes (const CcrRampList &list)
{
  return (size_t) ((list.widest + 2) / 4 + 1) * QUAD_VECTORS * sizeof (float4);
}

bool
ccr_suits_crop_bilinear (const CcrCropLaunch *launch)
{
  const CcrMap &out = launch->args.out;

  return !launch->args.levels.gray && out.width % 2 == 0 && out.width <= 2 * THREADS &&
         out.height >= ROWS && (uintptr_t) out.data % 8 == 0;
}

bool
ccr_fits_crop_bilinear (const CcrRampList *list)
{
  return shared_bytes (*list) <= MAX_SHARED_BYTES;
}

template <class AnyBatch>
static cudaError_t
launch_bilinear (const CcrCropLaunch &launch, const CcrRampList &list)
{
  const CcrMap &out = launch.args.out;
  const dim3 grid (1, divide_up (out.height, ROWS), out.batch);
  const int first_later = divide_up (BLOCKS * launch.gpu.multiprocessors, grid.y);
  const Waves waves = { first_later,
                        min (list.n_cached, first_later + first_later * (int) grid.y) };

  return launch_batch (list.antialiases ? crop_bilinear<AnyBatch, true>
                                        : crop_bilinear<AnyBatch, false>,
                       launch, list.ramps, grid, THREADS, shared_bytes (list), waves);
}

using FewRamps = RampBatch<32, false>;
using ManyRamps = RampBatch<256, false>;
using AnyRamps = RampBatch<1, true>;

cudaError_t
ccr_launch_crop_bilinear (const CcrCropLaunch *launch, const CcrRampList *list)
{
  if (launch->args.count <= FewRamps::capacity)
    return launch_bilinear<FewRamps> (*launch, *list);
  if (launch->args.count <= ManyRamps::capacity)
    return launch_bilinear<ManyRamps> (*launch, *list);
  return launch_bilinear<AnyRamps> (*launch, *list);
}

cudaError_t
load_crop_bilinear ()
{
  return load (crop_bilinear<FewRamps, false>, crop_bilinear<FewRamps, true>,
               crop_bilinear<ManyRamps, false>, crop_bilinear<ManyRamps, true>,
               crop_bilinear<AnyRamps, false>, crop_bilinear<AnyRamps, true>);
}
