/* Rotated and aligned crops. A block makes one tile of one crop, and a thread one column of it. */
#include "cuda/kernels/output.cuh"

constexpr int TILE = 32, MAX_THREAD_ROWS = 4;

/* Whether the tile shows only the picture, and every bilinear tap on this axis is in the frame. */
CCR_DEVICE bool
stays_inside (const CcrWindow &window, int a, int size)
{
  const int first[2] = { (int) blockIdx.x * TILE - window.offset[0],
                         (int) blockIdx.y * TILE - window.offset[1] };
  const CcrFixed *m = window.affine[a], corner = m[0] * first[0] + m[1] * first[1] + m[2], zero = 0;

  return first[a] >= 0 && corner + (min (m[0], zero) + min (m[1], zero)) * (TILE - 1) >= 0 &&
         ccr_fixed_floor (corner + (max (m[0], zero) + max (m[1], zero)) * (TILE - 1)) < size - 1;
}

/* The two by two pixels from (x, y) on, blended. */
template <int PACKING>
CCR_DEVICE Pixel
blend_square (const CcrPixels &p, int x, int y, float s, float t)
{
  const uint8_t *luma = p.data[0] + (y * p.stride_bytes[0] + x);
  const uint8_t *chroma = p.data[1] + ((y >> p.y_shift) * p.stride_bytes[1] + (x & ~1));
  const uint32_t right = (x & 1) * 2;
  const uint32_t below = (((y + 1) >> p.y_shift) - (y >> p.y_shift)) * p.stride_bytes[1];
  Pixel sum = {};

#pragma unroll
  for (int tap = 0; tap < 4; tap++) {
    const int i = tap % 2, j = tap / 2;
    /* Addresses are a quarter of the work, and the common format's follow from the first. */
    const Pixel pixel = PACKING == CCR_SEMIPLANAR_8
                            ? read_semiplanar (p, luma + j * p.stride_bytes[0] + i,
                                               chroma + (j * below + i * right))
                            : read_pixel<PACKING> (p, x + i, y + j);
#pragma unroll
    for (int c = 0; c < 3; c++)
      sum.c[c] = fmaf ((i ? s : 1.0f - s) * (j ? t : 1.0f - t), pixel.c[c], sum.c[c]);
  }
  return sum;
}

CCR_DEVICE void
prefetch_column (const CcrPixels &p, const CcrWindow &window, int x, int first, int end)
{
  /* Neighbours share their cache lines, so a warp's threads take different rows. */
  const int y = first + threadIdx.x % (TILE / MAX_THREAD_ROWS) * MAX_THREAD_ROWS;
  CcrFixed position[2];

  if (y >= end || !ccr_warp_position (&window, x, y, position))
    return;
  for (int below = 0; below < 2; below++) {
    const int column = ccr_fixed_floor (position[0]), row = ccr_fixed_floor (position[1]) + below;

    for (int plane = 0; plane < p.n_planes; plane++) {
      const int other = plane > 0;
      prefetch_to_l2 (p.data[plane] + (row >> other * p.y_shift) * p.stride_bytes[other] +
                      (column >> other * p.x_shift) * p.step_bytes[other]);
    }
  }
}

/* Most tiles: affine, bilinear, and with no edge to look out for. */
template <int PACKING, class T>
CCR_DEVICE void
warp_inside (const CcrCropArgs &args, const CcrWindow &window, T *crop, int x, int y, int end)
{
  const CcrFixed steps[2] = { (int) blockDim.y * window.affine[0][1],
                              (int) blockDim.y * window.affine[1][1] };
  CcrFixed position[2];

  PixelWriter<T> writer (args, crop, y * args.out.width + x);

  ccr_warp_position (&window, x, y, position);
#pragma unroll 1
  for (; y < end; y += blockDim.y, position[0] += steps[0], position[1] += steps[1]) {
    const Pixel sum = blend_square<PACKING> (
        args.pixels, ccr_fixed_floor (position[0]), ccr_fixed_floor (position[1]),
        ccr_fixed_fraction (position[0]), ccr_fixed_fraction (position[1]));

    writer.template store<false> (above_fill (args, sum, 1.0f));
    writer.advance (blockDim.y * args.out.width);
  }
}

/* `filter` is the window's; the compiler does much with knowing the common one. */
template <int PACKING>
CCR_DEVICE Pixel
warp_pixel (const CcrCropArgs &args, const CcrWindow &window, CcrFilter filter, int x, int y)
{
  const CcrPixels &pixels = args.pixels;
  CcrFixed position[2];
  Pixel sum = {};
  float inside = 0.0f;

  if (!ccr_warp_position (&window, x, y, position))
    return sum;

  const CcrTaps across = ccr_warp_taps (&window, filter, position[0], pixels.width);
  const CcrTaps down = ccr_warp_taps (&window, filter, position[1], pixels.height);
  const int nearest_x = ccr_clamp (across.first, 0, pixels.width - 1);
  const int nearest_y = ccr_clamp (down.first, 0, pixels.height - 1);
  const int pairs = filter == CCR_FILTER_CUBIC ? 4 : 1;
#pragma unroll 1
  for (int p = 0; p < pairs; p++)
    add_taps<PACKING> (pixels, pair_of (across, p % 2 * 2, nearest_x),
                       pair_of (down, p / 2 * 2, nearest_y), sum, inside);
  return above_fill (args, sum, inside);
}

template <class AnyBatch>
static __global__ void
__launch_bounds__ (TILE *MAX_THREAD_ROWS, 8) crop_warped (const __grid_constant__ AnyBatch batch)
{
  const CcrCropArgs &args = batch.args;
  const int x = blockIdx.x * TILE + threadIdx.x, first = blockIdx.y * TILE + threadIdx.y;
  const int end = min ((int) (blockIdx.y + 1) * TILE, args.out.height);

  let_next_kernel_start ();
  if (zeroed_padding (args, blockIdx.z))
    return;

  if (x >= args.out.width)
    return;

  const CcrWindow &window = batch.window (blockIdx.z);
  const CcrFilter filter = (CcrFilter) window.filter;
  const bool inside =
      window.mapping == CCR_AFFINE && filter == CCR_FILTER_LINEAR &&
      x < window.offset[0] + window.length[0] && end <= window.offset[1] + window.length[1] &&
      stays_inside (window, 0, args.pixels.width) && stays_inside (window, 1, args.pixels.height);

  /* With few blocks, nothing hides a thread's waiting for each of its pixels in turn. */
  if (inside && blockDim.y == MAX_THREAD_ROWS)
    prefetch_column (args.pixels, window, x, first, end);
  await_earlier_kernels ();

  with_pixel_packing (args.pixels, [&] (auto packing) {
    constexpr int PACKING = packing.value;

    if (inside)
      return with_crop (args.out, blockIdx.z, [&] (auto *crop) {
        warp_inside<PACKING> (args, window, crop, x, first, end);
      });
#pragma unroll 1
    for (int y = first; y < end; y += (int) blockDim.y) {
      const Pixel above = filter == CCR_FILTER_LINEAR
                              ? warp_pixel<PACKING> (args, window, CCR_FILTER_LINEAR, x, y)
                              : warp_pixel<PACKING> (args, window, filter, x, y);
      with_crop (args.out, blockIdx.z,
                 [&] (auto *crop) { store_pixel (args, crop, y * args.out.width + x, above); });
    }
  });
}

cudaError_t
ccr_launch_crop_warped (const CcrCropLaunch *launch)
{
  const CcrMap &out = launch->args.out;
  const dim3 grid (divide_up (out.width, TILE), divide_up (out.height, TILE), out.batch);
  /* Fewer threads set up less, once there are blocks enough to fill the GPU. */
  const bool plenty = (int64_t) grid.x * grid.y * grid.z > 32 * launch->gpu.multiprocessors;

  const dim3 block (TILE, plenty ? 2 : MAX_THREAD_ROWS);

  if (wants_many (*launch))
    return launch_batch (crop_warped<ManyBatch>, *launch, grid, block, 0);
  return launch_batch (crop_warped<Batch<>>, *launch, grid, block, 0);
}

cudaError_t
load_crop_warped ()
{
  return load (crop_warped<Batch<>>, crop_warped<ManyBatch>);
}
