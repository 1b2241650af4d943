/* Start-up: what the GPU offers, and every kernel loaded. */
#include "cuda/kernels/batch.cuh"

static __global__ void
nothing ()
{
}

cudaError_t
ccr_load_kernels (int device_id, CcrGpu *gpu)
{
  cudaFuncAttributes attributes;
  cudaError_t result;

  if ((result = cudaDeviceGetAttribute (&gpu->multiprocessors, cudaDevAttrMultiProcessorCount,
                                        device_id)) ||
      (result = cudaDeviceGetAttribute (&gpu->shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                        device_id)) ||
      (result = cudaDeviceGetAttribute (&gpu->cache_bytes, cudaDevAttrL2CacheSize, device_id)) ||
      (result = cudaFuncGetAttributes (&attributes, nothing)))
    return result;
  /* It is the code that must know how to wait, and a new GPU may be running an old one's. */
  gpu->starts_early = attributes.ptxVersion >= 90;

  for (auto part : { load_crop_upright, load_crop_pil_cubic, load_crop_planes })
    if ((result = part (gpu)))
      return result;
  for (auto part : { load_crop_cv2_uint8, load_crop_warped, load_crop_map, load_crop_sampled,
                     load_elementwise, load_gather })
    if ((result = part ()))
      return result;
  return cudaSuccess;
}
