/* Fits a launch's tiles to the waves in which the GPU runs its blocks, and numbers them. */
#pragma once

#include <glib.h>

#include "cuda/kernels/launch.h"

/* What cutting has found of a batch's windows. */
typedef struct {
  gboolean is_cubic;
  gboolean may_be_tall; /* its usual tiles */
  gint n_early;         /* windows; with bicubic, the heavy ones */
  gint n_parts;
  float read_pixels;
} CcrCutWindows;

/* Whether the whole frame takes next to no time to fetch, and little of the cache. */
gboolean ccr_cuda_frame_is_quick (const CcrCropLaunch *launch);

/* Completes a batch in which each window's `end_part` is still its own number of parts. */
void ccr_cuda_schedule_tiles (const CcrCropLaunch *launch, const CcrCutWindows *cut,
                              CcrTiledBatch *batch);
