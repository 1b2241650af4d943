/* Rotated and aligned crops. A block makes one tile of one crop. Where the tile's footprint in the
 * frame is small, as when faces are enlarged, it is converted once into shared memory. */
#include "cuda/kernels/output.cuh"

constexpr int TILE = 32, THREAD_ROWS = 4;
constexpr int FOOTPRINT_PIXELS = 2048;

/* Columns and rows of the frame, or beyond it, that hold every bilinear tap of an affine tile. */
CCR_DEVICE CcrSpan
footprint (const CcrWindow &window, int a)
{
  const CcrFixed *m = window.affine[a];
  const CcrFixed corner = m[0] * ((int) blockIdx.x * TILE - window.offset[0]) +
                          m[1] * ((int) blockIdx.y * TILE - window.offset[1]) + m[2];
  const CcrFixed zero = 0;

  return { ccr_fixed_floor (corner + (min (m[0], zero) + min (m[1], zero)) * (TILE - 1)),
           ccr_fixed_floor (corner + (max (m[0], zero) + max (m[1], zero)) * (TILE - 1)) + 1 };
}

/* Leaves level - fill in staged[channel][row][column]. */
template <int PACKING>
CCR_DEVICE void
stage (const CcrCropArgs &args, const Quads &quads, CcrSpan rows, float (*staged)[FOOTPRINT_PIXELS])
{
  for (int item = threadIdx.y * TILE + threadIdx.x;
       item < (rows.last - rows.first + 1) * quads.count; item += TILE * THREAD_ROWS) {
    const int r = quads.row_of (item), q = item - r * quads.count;
    const Quad quad = read_quad<PACKING> (args.pixels, quads.origin + 4 * q, rows.first + r);
    float v[3][4];

#pragma unroll
    for (int i = 0; i < 4; i++) {
      const Pixel above = above_fill (args, { { quad.c[0][i], quad.c[1][i], quad.c[2][i] } }, 1.0f);
#pragma unroll
      for (int c = 0; c < 3; c++)
        v[c][i] = above.c[c];
    }
#pragma unroll
    for (int c = 0; c < 3; c++)
      store_run (&staged[c][4 * item], v[c]);
  }
}

/* Calls sample (position) for each of this thread's pixels that shows the picture. */
template <class Sample>
CCR_DEVICE void
fill_tile (const CcrCropArgs &args, const CcrWindow &window, Sample sample)
{
  const int x = blockIdx.x * TILE + threadIdx.x;
  const int end = min ((int) (blockIdx.y + 1) * TILE, args.out.height);

  if (x >= args.out.width)
    return;
  with_crop (args.out, blockIdx.z, [&] (auto *crop) {
#pragma unroll 2
    for (int y = blockIdx.y * TILE + threadIdx.y; y < end; y += THREAD_ROWS) {
      CcrFixed position[2];
      const bool shown = ccr_warp_position (&window, x, y, position);

      store_pixel (args, crop, x, y, shown ? sample (position) : Pixel{});
    }
  });
}

template <int PACKING>
CCR_DEVICE Pixel
gather (const CcrCropArgs &args, const CcrWindow &window, const CcrFixed *position)
{
  const CcrPixels &pixels = args.pixels;
  const CcrTaps x = ccr_warp_taps (&window, (CcrFilter) window.filter, position[0], pixels.width);
  const CcrTaps y = ccr_warp_taps (&window, (CcrFilter) window.filter, position[1], pixels.height);
  const int nearest_x = ccr_clamp (x.first, 0, pixels.width - 1);
  const int nearest_y = ccr_clamp (y.first, 0, pixels.height - 1);
  Pixel sum = {};
  float inside = 0.0f;

#pragma unroll 1
  for (int j = 0; j < y.count; j += 2)
#pragma unroll 1
    for (int i = 0; i < x.count; i += 2)
      add_taps<PACKING> (pixels, pair_of (x, i, nearest_x), pair_of (y, j, nearest_y), sum, inside);
  return above_fill (args, sum, inside);
}

static __global__ void
__launch_bounds__ (TILE *THREAD_ROWS) crop_warped (const __grid_constant__ Batch<> batch)
{
  __shared__ alignas (16) float staged[3][FOOTPRINT_PIXELS];
  const CcrCropArgs &args = batch.args;
  const CcrPixels &pixels = args.pixels;

  if (zeroed_padding (args))
    return;

  CcrWindow window = batch.window (blockIdx.z);
  if (window.mapping == CCR_AFFINE && window.filter == CCR_FILTER_LINEAR) {
    const CcrSpan x = footprint (window, 0), y = footprint (window, 1);
    const Quads quads (x.first, x.last);
    const int pitch = 4 * quads.count;

    if (x.first >= 0 && y.first >= 0 && x.last < pixels.width && y.last < pixels.height &&
        pitch * (y.last - y.first + 1) <= FOOTPRINT_PIXELS) {
      with_quad_packing (pixels, x.last,
                         [&] (auto packing) { stage<packing.value> (args, quads, y, staged); });
      __syncthreads ();
      return fill_tile (args, window, [&] (const CcrFixed *position) {
        const float s = ccr_fixed_fraction (position[0]), t = ccr_fixed_fraction (position[1]);
        const int at = (ccr_fixed_floor (position[1]) - y.first) * pitch +
                       ccr_fixed_floor (position[0]) - quads.origin;
        Pixel above;
#pragma unroll
        for (int c = 0; c < 3; c++) {
          const float *upper = &staged[c][at], *lower = upper + pitch;
          above.c[c] = (1 - s) * (1 - t) * upper[0] + s * (1 - t) * upper[1] +
                       (1 - s) * t * lower[0] + s * t * lower[1];
        }
        return above;
      });
    }
  }
  with_pixel_packing (pixels, [&] (auto packing) {
    fill_tile (args, window, [&] (const CcrFixed *position) {
      return gather<decltype (packing)::value> (args, window, position);
    });
  });
}

cudaError_t
ccr_launch_crop_warped (const CcrCropLaunch *launch)
{
  const CcrMap &out = launch->args.out;

  return launch_batch (crop_warped, *launch,
                       dim3 (divide_up (out.width, TILE), divide_up (out.height, TILE), out.batch),
                       dim3 (TILE, THREAD_ROWS), 0);
}

cudaError_t
load_crop_warped ()
{
  return load (crop_warped);
}
