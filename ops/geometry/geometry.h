/* What decides where a crop samples its source. */
#pragma once

#include "ops/error.h"
#include "ops/geometry/window.h"

typedef enum {
  CCR_CV2_RESIZE,
  CCR_PIL_RESIZE,
  CCR_CROP_AND_RESIZE,
  CCR_ROI_ALIGN,
  CCR_ROI_ALIGN_LEGACY,
  CCR_WARP_AFFINE,
  CCR_WARP_AFFINE_UDP,
} CcrConvention;

typedef enum {
  CCR_BILINEAR,
  CCR_NEAREST,
  CCR_BICUBIC,
  CCR_AREA,
  CCR_BILINEAR_UINT8, /* of upright crops from a frame */
  CCR_BICUBIC_UINT8,  /* likewise; the fill must be a whole level */
} CcrInterpolation;

typedef enum {
  CCR_FIT_STRETCH,
  CCR_FIT_LETTERBOX,
  CCR_FIT_LETTERBOX_CORNER,
  CCR_FIT_EXPAND,
  CCR_FIT_CENTER_CROP,
  CCR_FIT_TEXT_LINE,
  CCR_FIT_LETTERBOX_TRUNCATED, /* YOLOX's: at the corner, with its size rounded down; has no nick */
} CcrFit;

typedef enum {
  CCR_EDGE_AUTO,
  CCR_EDGE_CLIP,
  CCR_EDGE_FILL,
} CcrEdge;

typedef enum {
  CCR_ALIGN_NONE,
  CCR_ALIGN_ROTATION,
  CCR_ALIGN_LANDMARKS,
  CCR_ALIGN_CORNERS,
  CCR_ALIGN_ROTATION_UPRIGHT,
} CcrAlign;

#define CCR_MAX_SAMPLING_RATIO 64

/* How a source is resampled. */
typedef struct {
  CcrConvention convention;
  CcrInterpolation interpolation;
  gint sampling_ratio; /* for RoI align; 0 adapts to the box */
  gint crop_width, crop_height;
} CcrSampling;

/* What crops are cut from: the frame itself, or the map that convolving it yields. */
typedef struct {
  gint frame_width, frame_height;
  double pixel_aspect;     /* a pixel's width over its height */
  gint width, height;      /* of the map, or of the frame again */
  gint stride_x, stride_y; /* frame pixels to a sample */
} CcrSource;

typedef struct {
  CcrSampling sampling;
  CcrFit fit;
  gint
      shorter_side; /* of the resized box, for a centre crop; 0 is the least that covers the crop */
  CcrEdge edge;
  double margin; /* fraction of the box added on each side */
  CcrAlign align;
  const CcrPoint *landmarks; /* where they belong in the crop, in pixel centres */
  guint n_landmarks;
} CcrGeometry;

/* What a region says about its place, in frame pixels. Any values are safe. */
typedef struct {
  CcrBox box;
  double angle; /* clockwise radians about the centre */
  const CcrPoint *points;
  guint n_points;
} CcrOutline;

/* Where a crop came from. */
typedef struct {
  CcrBox box;          /* as used; for landmarks and corners, the upright hull of what is shown */
  double transform[9]; /* from crop to frame, in pixel edges, in rows */
} CcrPlacement;
