/* What host code hands the kernels. Each launcher queues one kernel and returns at once. */
#pragma once

#include <cuda_runtime_api.h>

#include "cuda/kernels/tiling.h"
#include "ops/jobs.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A grid's limit along z. */
#define CCR_MAX_LAUNCH_ROWS 65535

/* How four neighbouring pixels lie in memory. All but the last need aligned rows. */
typedef enum {
  CCR_SEMIPLANAR_8,
  CCR_SEMIPLANAR_16,
  CCR_SUBSAMPLED_8,
  CCR_SUBSAMPLED_16,
  CCR_PLANAR_8,
  CCR_PACKED_422,
  CCR_PACKED_24,
  CCR_PACKED_32,
  CCR_SCATTERED,
} CcrPacking;

/* A frame, as kernels read it. A sample is not converted to float: shifted up to bit 23 it already
 * is one, 2^-149 times its bits, and `matrix` makes up for that. The multiply-add that converts the
 * colour then also clips it, to 0..1, at no cost. */
typedef struct {
  const uint8_t *data[3]; /* each component's first sample; in memory order where that matters */
  uint32_t stride_bytes[2], step_bytes[2]; /* of the first component, and of the other two */
  uint32_t x_shift, y_shift;               /* of the other two */
  int32_t width, height;
  int32_t n_planes; /* to prefetch */
  int32_t packing;  /* CcrPacking */
  uint32_t sample_bytes, sample_mask, sample_shift;
  uint32_t offset_bytes[3]; /* in a packed pixel */
  float matrix[3][4];       /* to the crop's channels, 0..1 */
  /* For CCR_SEMIPLANAR_8, where the outer channels each take one chroma sample, a and b: the
   * matrix's gains from a to channels 0 and 1, and from b to 1 and 2; and where two pairs lie. */
  float chroma_gains[4];
  uint32_t chroma_bytes[4];
  /* Described as it is shown, a frame that is stored otherwise is CCR_SCATTERED, with steps that
   * may wrap around to go backwards, from these offsets. */
  uint32_t origin_bytes[2];
  uint32_t x_phase, y_phase; /* pixels of the first chroma sample that are not shown */
} CcrPixels;

/* From a resampled pixel to the crop's value. */
typedef struct {
  float gain[3];                       /* from a converted pixel to level / std */
  float scaled_fill[3];                /* fill / std */
  float normalized_fill[3];            /* (fill - mean) / std */
  float least[3], most[3];             /* levels 0 and 255, normalised */
  float least_above[3], most_above[3]; /* the same, less `normalized_fill` */
  float std[3], per_level[3];          /* the second is 1 / std */
  float unit;                          /* the level of a converted pixel of 1 */
  int32_t gray;
} CcrLevels;

typedef struct {
  CcrPixels pixels; /* or */
  CcrMap map;
  CcrLevels levels;
  float fill[3]; /* in levels, or as a map's value */
  const float *map_bias;
  CcrActivation map_activation;
  CcrMap out;
  int32_t count;
} CcrCropArgs;

/* The room for a number of windows that each have a rest, in CcrTiled. */
#define CCR_TILED_ROOM(count)                                                                      \
  ((count) * (sizeof (CcrTiled) + sizeof (CcrWindowRest)) / sizeof (CcrTiled) + 1)

/* What the two upright kernels take. A launch costs more with every kilobyte of it, so each kernel
 * comes in four sizes, which take only its start. */
typedef struct {
  CcrCropArgs args;
  CcrTiling tiling;
  CcrTiled windows[CCR_TILED_ROOM (CCR_MAX_TILED)]; /* `count` of them, and then their rests */
} CcrTiledBatch;

#define CCR_N_TILED_SIZES 4
#define CCR_TILED_CAPACITY(size)                                                                   \
  ((size) == 0   ? 32                                                                              \
   : (size) == 1 ? CCR_TILED_ROOM (32)                                                             \
   : (size) == 2 ? CCR_MAX_TILED                                                                   \
                 : CCR_TILED_ROOM (CCR_MAX_TILED))

typedef struct {
  int multiprocessors;
  int shared_bytes;  /* the most that a block may ask for */
  int cache_bytes;   /* of the second level */
  bool starts_early; /* a kernel, before the one ahead has ended */
  cudaFunction_t upright[CCR_N_TILED_SIZES], pil_cubic[CCR_N_TILED_SIZES];
} CcrGpu;

typedef struct {
  CcrCropArgs args;
  const CcrWindow *windows; /* on the host */
  void *scratch;            /* room for them at the device */
  CcrGpu gpu;
  cudaStream_t stream;
} CcrCropLaunch;

/* A CcrSampledJob, less its crop. */
typedef struct {
  CcrConvShape shape;
  const float *weights, *bias;
  CcrActivation activation;
} CcrLayerArgs;

/* Describes the current GPU and loads every kernel, so that no frame waits for that. */
cudaError_t ccr_load_kernels (int device_id, CcrGpu *gpu);

/* From a frame as it is shown: OpenCV's 8-bit bilinear, and warped. */
cudaError_t ccr_launch_crop_cv2_uint8 (const CcrCropLaunch *launch);
cudaError_t ccr_launch_crop_warped (const CcrCropLaunch *launch);

/* From a map: any, and those for which one whole channel at a time is faster. */
cudaError_t ccr_launch_crop_map (const CcrCropLaunch *launch);
cudaError_t ccr_launch_crop_planes (const CcrCropLaunch *launch);
bool ccr_suits_crop_planes (const CcrCropLaunch *launch);

cudaError_t ccr_launch_crop_sampled (const CcrCropLaunch *launch, const CcrLayerArgs *layer);

cudaError_t ccr_launch_gather (const CcrGatherJob *job, cudaStream_t stream);

/* Copies a convolution's input into the middle of its padding. */
cudaError_t ccr_launch_pad (void *to, const void *from, const CcrConvShape *shape,
                            cudaStream_t stream);

/* Adds the bias to a convolution's output, and applies the activation. */
cudaError_t ccr_launch_epilogue (const CcrConvShape *shape, const CcrConvJob *job,
                                 cudaStream_t stream);

#ifdef __cplusplus
}
#endif
