/* From a region to a window: margin, expand, edge, round, fit. */
#pragma once

#include "ops/geometry/stretch.h"

/* Whether the convention's library has this interpolation. */
gboolean ccr_convention_has (CcrConvention convention, CcrInterpolation interpolation);

/* FALSE if the outline cannot be cropped: empty, not finite, wholly outside, beyond
 * CCR_MAX_BOX_SIDE, or without the points that its alignment needs. */
gboolean ccr_place (const CcrGeometry *geometry, const CcrSource *source, const CcrOutline *outline,
                    CcrWindow *window, CcrPlacement *placement);

/* For a caller with many boxes, which tries ccr_stretch_place() on each first. */
CcrStretch ccr_stretch_new (const CcrGeometry *geometry, const CcrSource *source);

/* The window of a box as it is, in a source of width × height samples, stretched over the whole
 * crop. With crop-and-resize a negative side mirrors. FALSE if the convention cannot sample it. */
gboolean ccr_window_init (CcrWindow *window, const CcrSampling *sampling, const CcrBox *box,
                          gint width, gint height);
