/* Reads a frame's covered tiles across the bus, from page-locked memory. */
#include "cuda/kernels/batch.cuh"

constexpr int THREADS = 128, ROWS = 4;

struct GatherArgs {
  CcrGatherPlane planes[3];
  int first_band, n_bands;
  uint64_t bands[CCR_MAX_BANDS];
};

/* A thread moves the same 16 bytes of ROWS rows, all in flight at once. z is the plane. */
static __global__ void
__launch_bounds__ (THREADS) gather (const __grid_constant__ GatherArgs args)
{
  const CcrGatherPlane &plane = args.planes[blockIdx.z];
  const int at = (blockIdx.x * THREADS + threadIdx.x) * 16;
  const int band = blockIdx.y * ROWS / plane.band_rows;
  const int first = args.first_band * plane.band_rows + blockIdx.y * ROWS;
  uint4 pieces[ROWS];

  let_next_kernel_start ();
  if (band >= args.n_bands || at >= plane.row_bytes ||
      !(args.bands[band] >> (at / plane.tile_bytes) & 1))
    return;
#pragma unroll
  for (int r = 0; r < ROWS; r++)
    if (first + r < plane.rows)
      pieces[r] = __ldcs (
          (const uint4 *) (plane.from + (size_t) (first + r) * plane.from_stride_bytes + at));
#pragma unroll
  for (int r = 0; r < ROWS; r++)
    if (first + r < plane.rows)
      *(uint4 *) (plane.to + (size_t) (first + r) * plane.to_stride_bytes + at) = pieces[r];
}

cudaError_t
ccr_launch_gather (const CcrGatherJob *job, cudaStream_t stream)
{
  GatherArgs args;
  void *arguments[] = { &args };
  dim3 grid (1, 1, job->n_planes);

  args.first_band = job->first_band;
  args.n_bands = job->n_bands;
  memcpy (args.bands, job->coverage->bands + job->first_band, job->n_bands * sizeof (uint64_t));
  for (int p = 0; p < job->n_planes; p++) {
    args.planes[p] = job->planes[p];
    grid.x = max (grid.x, divide_up (job->planes[p].row_bytes, 16 * THREADS));
    grid.y = max (grid.y, job->n_bands * job->planes[p].band_rows / ROWS);
  }
  return cudaLaunchKernel ((const void *) gather, grid, THREADS, arguments, 0, stream);
}

cudaError_t
load_gather ()
{
  return load (gather);
}
