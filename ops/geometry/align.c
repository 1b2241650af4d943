#include "ops/geometry/align.h"

#include <string.h>

#include "ops/geometry/fit.h"

/* In square pixels: points closer together than this have no shape. */
#define MIN_SPREAD 1e-12

typedef struct {
  double m[3][3];
} Matrix;

/* In radians: more than float32 adds to a right angle. */
#define TIE_SLACK 1e-5

/* An object with its own axes. */
typedef struct {
  Matrix to_frame; /* from the unit square, in pixel edges */
  double w, h;     /* its shape */
  double pixel_aspect;
} Patch;

void
ccr_arcface_landmarks (gint crop_width, gint crop_height, CcrPoint landmarks[5])
{
  static const CcrPoint in_112[5] = { { 38.2946, 51.6963 },
                                      { 73.5318, 51.5014 },
                                      { 56.0252, 71.7366 },
                                      { 41.5493, 92.3655 },
                                      { 70.7299, 92.2041 } };
  /* The older crop of 96 × 112 is the square one, less 8 columns on each side. */
  const gboolean narrow = crop_width * 112 == crop_height * 96;
  const gint side = narrow ? crop_height : MIN (crop_width, crop_height);
  const gboolean by_128 = side % 128 == 0 && side % 112 != 0;
  const double scale = side / (by_128 ? 128.0 : 112.0);

  for (gint i = 0; i < 5; i++)
    landmarks[i] = (CcrPoint){ (in_112[i].x + (by_128 ? 8 : 0)) * scale + (crop_width - side) / 2.0,
                               in_112[i].y * scale + (crop_height - side) / 2.0 };
}

/* Applies `second` after `first`. */
static Matrix
then (Matrix first, Matrix second)
{
  Matrix product = { { { 0 } } };

  for (gint r = 0; r < 3; r++)
    for (gint c = 0; c < 3; c++)
      for (gint k = 0; k < 3; k++)
        product.m[r][c] += second.m[r][k] * first.m[k][c];
  return product;
}

static Matrix
scale_and_shift (double sx, double sy, double dx, double dy)
{
  return (Matrix){ { { sx, 0, dx }, { 0, sy, dy }, { 0, 0, 1 } } };
}

static Matrix
turn_and_shift (double cosine, double sine, double dx, double dy)
{
  return (Matrix){ { { cosine, -sine, dx }, { sine, cosine, dy }, { 0, 0, 1 } } };
}

/* FALSE unless the unit square's image is bounded, and so is the hull of its corners. */
static gboolean
find_hull (const Matrix *matrix, CcrBox *hull)
{
  double lo[2] = { INFINITY, INFINITY }, hi[2] = { -INFINITY, -INFINITY };

  for (gint corner = 0; corner < 4; corner++) {
    const double u = corner & 1, v = corner >= 2;
    const double w = matrix->m[2][0] * u + matrix->m[2][1] * v + matrix->m[2][2];
    const double scale = w == 1 ? 1 : 1 / w;

    for (gint a = 0; a < 2; a++) {
      const double at = (matrix->m[a][0] * u + matrix->m[a][1] * v + matrix->m[a][2]) * scale;
      if (!(w > 1e-6 && fabs (at) <= 2 * CCR_MAX_BOX_SIDE))
        return FALSE;
      lo[a] = MIN (lo[a], at);
      hi[a] = MAX (hi[a], at);
    }
  }
  *hull = (CcrBox){ lo[0], lo[1], hi[0] - lo[0], hi[1] - lo[1] };
  return hull->w <= CCR_MAX_BOX_SIDE && hull->h <= CCR_MAX_BOX_SIDE;
}

/* The same rectangle, by the turn that has the crop's shape and is nearest to upright. Of two that
 * are as near it takes the clockwise one, so that a column of text reads downwards. */
static CcrOutline
turn_upright (const CcrOutline *outline, const CcrSampling *sampling)
{
  const CcrBox *box = &outline->box;
  const double agreement = (box->w - box->h) * (sampling->crop_width - sampling->crop_height);
  /* Every quarter turn fits a square; else every other one, from the first that fits. */
  const double stride = agreement == 0 ? 1 : 2, first = agreement < 0;
  const double quarters =
      first + stride * ceil (((outline->angle - TIE_SLACK) / G_PI_2 - first) / stride - 0.5);
  const double shift = (box->w - box->h) / 2;
  const CcrBox across = { box->x + shift, box->y - shift, box->h, box->w };

  return (CcrOutline){ .box = fmod (quarters, 2) == 0 ? *box : across,
                       .angle = outline->angle - quarters * G_PI_2 };
}

static void
patch_of_rotation (const CcrOutline *outline, Patch *patch)
{
  const CcrBox *box = &outline->box;

  patch->w = box->w;
  patch->h = box->h;
  patch->to_frame = then (scale_and_shift (box->w, box->h, -box->w / 2, -box->h / 2),
                          turn_and_shift (cos (outline->angle), sin (outline->angle),
                                          box->x + box->w / 2, box->y + box->h / 2));
}

static CcrPoint
centroid (const CcrPoint *points, guint n)
{
  CcrPoint sum = { 0, 0 };

  for (guint i = 0; i < n; i++)
    sum = (CcrPoint){ sum.x + points[i].x, sum.y + points[i].y };
  return (CcrPoint){ sum.x / n, sum.y / n };
}

/* The inverse of the least-squares similarity from the points to the template. */
static gboolean
patch_of_landmarks (const CcrGeometry *geometry, const CcrOutline *outline, Patch *patch)
{
  const guint n = geometry->n_landmarks;

  if (n < 2 || outline->n_points != n)
    return FALSE;

  const CcrPoint from = centroid (outline->points, n), to = centroid (geometry->landmarks, n);
  double spread = 0, dot = 0, cross = 0;
  for (guint i = 0; i < n; i++) {
    const CcrPoint p = { outline->points[i].x - from.x, outline->points[i].y - from.y };
    const CcrPoint q = { geometry->landmarks[i].x - to.x, geometry->landmarks[i].y - to.y };

    spread += p.x * p.x + p.y * p.y;
    dot += p.x * q.x + p.y * q.y;
    cross += p.x * q.y - p.y * q.x;
  }
  if (!(spread > MIN_SPREAD))
    return FALSE;

  const double gain = spread / (dot * dot + cross * cross);
  patch->w = geometry->sampling.crop_width;
  patch->h = geometry->sampling.crop_height;
  patch->pixel_aspect = 1;
  patch->to_frame = then (scale_and_shift (patch->w, patch->h, -to.x - 0.5, -to.y - 0.5),
                          turn_and_shift (dot * gain, -cross * gain, from.x + 0.5, from.y + 0.5));
  return TRUE;
}

static double
distance (CcrPoint a, CcrPoint b, double pixel_aspect)
{
  return hypot ((a.x - b.x) * pixel_aspect, a.y - b.y);
}

/* Twice the signed area of a triangle. */
static double
area (CcrPoint a, CcrPoint b, CcrPoint c)
{
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/* The points run from the crop's top left to its top right, bottom right and bottom left. */
static gboolean
patch_of_corners (const CcrOutline *outline, Patch *patch)
{
  const CcrPoint *p = outline->points;

  if (outline->n_points != 4 || !(fabs (area (p[1], p[2], p[3])) > MIN_SPREAD))
    return FALSE;

  /* A corner's homogeneous weight goes as the triangle that the other three make. */
  const double right = area (p[0], p[2], p[3]) / area (p[1], p[2], p[3]);
  const double below = area (p[0], p[1], p[2]) / area (p[1], p[2], p[3]);
  patch->to_frame = (Matrix){ { { right * p[1].x - p[0].x, below * p[3].x - p[0].x, p[0].x },
                                { right * p[1].y - p[0].y, below * p[3].y - p[0].y, p[0].y },
                                { right - 1, below - 1, 1 } } };

  const double aspect = patch->pixel_aspect;
  patch->w = (distance (p[0], p[1], aspect) + distance (p[3], p[2], aspect)) / 2;
  patch->h = (distance (p[0], p[3], aspect) + distance (p[1], p[2], aspect)) / 2;
  patch->pixel_aspect = 1;
  return TRUE;
}

/* `to_frame` goes from the picture's pixel edges to the frame's. */
static void
init_warp (CcrWindow *window, const CcrGeometry *geometry, const CcrSource *source, Matrix to_frame)
{
  const Matrix to_source =
      then (then (scale_and_shift (1, 1, 0.5, 0.5), to_frame),
            scale_and_shift (1.0 / source->stride_x, 1.0 / source->stride_y, -0.5, -0.5));
  const CcrInterpolation interpolation = geometry->sampling.interpolation;

  window->mapping = geometry->align == CCR_ALIGN_CORNERS ? CCR_PERSPECTIVE : CCR_AFFINE;
  window->filter = interpolation == CCR_NEAREST   ? CCR_FILTER_NEAREST
                   : interpolation == CCR_BICUBIC ? CCR_FILTER_CUBIC
                                                  : CCR_FILTER_LINEAR;
  window->replicate = geometry->edge == CCR_EDGE_CLIP;
  if (window->mapping == CCR_PERSPECTIVE)
    for (gint i = 0; i < 8; i++)
      window->perspective[i] = to_source.m[i / 3][i % 3] / to_source.m[2][2];
  else
    for (gint i = 0; i < 6; i++)
      window->affine[i / 3][i % 3] = ccr_to_fixed (to_source.m[i / 3][i % 3]);
}

/* Inlined into ccr_place(), it takes 70% longer. */
__attribute__ ((flatten, noinline)) gboolean
ccr_place_aligned (const CcrGeometry *geometry, const CcrSource *source, const CcrOutline *outline,
                   CcrWindow *window, CcrPlacement *placement)
{
  Patch patch = { .pixel_aspect = source->pixel_aspect };
  const CcrOutline turned = geometry->align == CCR_ALIGN_ROTATION_UPRIGHT
                                ? turn_upright (outline, &geometry->sampling)
                                : *outline;
  CcrResizing to[2];
  CcrBox hull;

  if (ccr_align_takes_angle (geometry->align))
    patch_of_rotation (&turned, &patch);
  else if (geometry->align == CCR_ALIGN_LANDMARKS ? !patch_of_landmarks (geometry, outline, &patch)
                                                  : !patch_of_corners (outline, &patch))
    return FALSE;
  if (!find_hull (&patch.to_frame, &hull) || !ccr_box_meets_frame (&hull, source))
    return FALSE;

  const CcrBox part =
      ccr_grow_box (geometry, &(CcrBox){ 0, 0, patch.w, patch.h }, patch.pixel_aspect);
  const Matrix shown = then (
      scale_and_shift (part.w / patch.w, part.h / patch.h, part.x / patch.w, part.y / patch.h),
      patch.to_frame);
  if (!find_hull (&shown, &hull))
    return FALSE;

  ccr_fit_picture (window, geometry, part.w * patch.pixel_aspect, part.h, to);
  const Matrix picture = then (scale_and_shift (1.0 / to[0].resized, 1.0 / to[1].resized,
                                                (double) to[0].cut / to[0].resized,
                                                (double) to[1].cut / to[1].resized),
                               shown);
  init_warp (window, geometry, source, picture);

  const Matrix crop =
      then (scale_and_shift (1, 1, -window->offset[0], -window->offset[1]), picture);
  memcpy (placement->transform, crop.m, sizeof placement->transform);
  placement->box = ccr_align_takes_angle (geometry->align)
                       ? (CcrBox){ turned.box.x + part.x, turned.box.y + part.y, part.w, part.h }
                       : hull;
  return TRUE;
}
