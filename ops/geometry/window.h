/* A window says where one crop samples its source. Geometry makes it; taps.h reads it. */
#pragma once

#include "ops/types.h"

/* A source position with 32 fractional bits, in sample centres: exact to 1e-6 pixel at the far
 * corner of any frame, without the float64 that most GPUs are slow at. */
typedef int64_t CcrFixed;
#define CCR_FIXED_ONE ((CcrFixed) 1 << 32)

typedef enum {
  /* At most two taps. */
  CCR_FILTER_LINEAR,
  CCR_FILTER_NEAREST,
  CCR_FILTER_TF_LINEAR, /* a position off the source is fill, unblended */
  CCR_FILTER_TF_NEAREST,
  CCR_FILTER_CV2_NEAREST,
  CCR_FILTER_CV2_AREA_GROW,
  CCR_FILTER_PIL_NEAREST,
  CCR_FILTER_CV2_UINT8, /* on pixels, as ops/geometry/cv2-uint8.h has it; taps.h knows only its span
                         */
  /* Two taps for each sample of a cell. */
  CCR_FILTER_ROI_ALIGN,
  /* More. The two cubic ones overshoot. */
  CCR_FILTER_CV2_AREA,
  CCR_FILTER_PIL_BOX,
  CCR_FILTER_PIL_LINEAR,
  CCR_FILTER_CUBIC,
  CCR_FILTER_PIL_CUBIC, /* on pixels: along x first, clipped to 0..255, then along y */
} CcrFilter;

typedef enum {
  CCR_UPRIGHT,
  CCR_AFFINE,      /* with CCR_FILTER_LINEAR, _NEAREST or _CUBIC */
  CCR_PERSPECTIVE, /* likewise */
} CcrMapping;

/* Output i, counted from the start of the picture inside the crop, is centred on start + i * step.
 * For RoI align that is sample i instead, with `samples` of them to each output. */
typedef struct {
  CcrFixed start, step;
  union {
    int32_t lo; /* taps stay in lo..hi, which may reach past the source */
    int32_t samples;
  };
  int32_t hi;
  /* The box is resized to `resized` outputs, and the picture starts `cut` into them. But for a
   * centre crop, these are the picture's length and 0. `start` already allows for the cut. */
  int32_t resized, cut;
} CcrAxis;

typedef struct {
  union {
    CcrAxis axes[2];       /* x, y */
    CcrFixed affine[2][3]; /* x and y from (column, row, 1) */
    double perspective[8]; /* a 3×3 matrix in rows; its last element is 1 */
  };
  /* The part of the crop that holds the picture, for x and y. The rest is fill. */
  uint16_t offset[2], length[2];
  int32_t image;   /* when upright: which of a map's batch */
  uint8_t mapping; /* CcrMapping */
  uint8_t filter;  /* CcrFilter */
  union {
    uint8_t replicate; /* when not upright: repeat the source's border instead of filling */
    uint8_t
        is_stretched; /* when upright: lo..hi, which fit 16 bits, are resized to the whole crop */
  };
  uint8_t rounds; /* with CCR_FILTER_PIL_CUBIC: each pass ends with ccr_round_level() */
} CcrWindow;

/* An axis's `start` where the picture begins at the edge of sample `lo`. */
CCR_INLINE CcrFixed
ccr_start_at_edge (int32_t lo, CcrFixed step)
{
  return lo * CCR_FIXED_ONE + ((step - CCR_FIXED_ONE) >> 1);
}

/* Whether output i on axis a is the letterbox's padding. */
CCR_INLINE bool
ccr_is_padding (const CcrWindow *window, int32_t a, int32_t i)
{
  return (uint32_t) (i - window->offset[a]) >= window->length[a];
}

CCR_INLINE bool
ccr_shows_picture (const CcrWindow *window, int32_t column, int32_t row)
{
  return !ccr_is_padding (window, 0, column) && !ccr_is_padding (window, 1, row);
}
