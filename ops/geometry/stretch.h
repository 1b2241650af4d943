/* What ccr_place() gives, in a fraction of the instructions, for the default: whole pixels of the
 * frame itself, stretched over the crop. */
#pragma once

#include "ops/geometry/geometry.h"

/* For x and y at once. */
typedef double CcrReals __attribute__ ((vector_size (16)));
typedef guint64 CcrWholes __attribute__ ((vector_size (16)));

/* What all boxes have in common. */
typedef struct {
  CcrReals crop, margin;
  CcrReals limit; /* no box is within it where the geometry is another */
  CcrWindow window;
  gboolean filter_varies;
  guint8 filters[2][2]; /* by whether an axis grows, and whether one shrinks */
} CcrStretch;

/* Adding this rounds half to even, and leaves the whole number in the last bits. */
#define CCR_ROUNDER ((CcrReals){ 0x1.8p52, 0x1.8p52 })

static inline CcrWholes
ccr_nearest (CcrReals reals)
{
  return (CcrWholes) (reals + CCR_ROUNDER) - (CcrWholes) CCR_ROUNDER;
}

/* FALSE leaves the box to ccr_place(): it must be clipped, or may be invalid. */
static inline gboolean
ccr_stretch_place (const CcrStretch *stretch, const CcrBox *box, CcrWindow *window,
                   CcrPlacement *placement)
{
  const CcrReals sides = { box->w, box->h }, margin = sides * stretch->margin;
  const CcrReals near = (CcrReals){ box->x, box->y } - margin, far = near + (sides + 2 * margin);
  const CcrReals begin = (near + CCR_ROUNDER) - CCR_ROUNDER;
  const CcrReals size = ((far + CCR_ROUNDER) - CCR_ROUNDER) - begin;
  /* Unlike comparisons, signs need no instruction for each axis. `size` holds any NaN. */
  const CcrWholes signs = (CcrWholes) sides | (CcrWholes) near | (CcrWholes) (stretch->limit - far);
  if ((gint64) (signs[0] | signs[1]) < 0 || !(size[0] > 0 && size[1] > 0))
    return FALSE;

  const CcrReals step = size / stretch->crop, origin = (begin + step / 2 - 0.5) + 0.5 - step / 2;
  const CcrWholes stride = ccr_nearest (step * 0x1p32), lo = ccr_nearest (near),
                  hi = ccr_nearest (far) - 1;
  const CcrWholes start = (lo << 32) + (stride >> 1) - CCR_FIXED_ONE / 2; /* ccr_start_at_edge() */
  *placement = (CcrPlacement){ { begin[0], begin[1], size[0], size[1] },
                               { step[0], 0, origin[0], 0, step[1], origin[1], 0, 0, 1 } };
  *window = stretch->window;
#pragma GCC unroll 2
  for (gint a = 0; a < 2; a++) {
    window->axes[a].start = (CcrFixed) start[a];
    window->axes[a].step = (CcrFixed) stride[a];
    window->axes[a].lo = (gint32) lo[a];
    window->axes[a].hi = (gint32) hi[a];
  }
  if (stretch->filter_varies)
    window->filter = stretch->filters[size[0] < stretch->crop[0] || size[1] < stretch->crop[1]]
                                     [size[0] > stretch->crop[0] || size[1] > stretch->crop[1]];
  return TRUE;
}
