#include "ops/geometry/place.h"

#include <string.h>

#include "ops/geometry/align.h"
#include "ops/geometry/fit.h"
#include "ops/geometry/taps.h"

/* One axis of a box. */
typedef struct {
  double begin, size;
} Interval;

/* Output i of the picture is centred on first + i * step, in sample centres. */
typedef struct {
  double first, step;
} Line;

gboolean
ccr_convention_has (CcrConvention convention, CcrInterpolation interpolation)
{
  switch (convention) {
  case CCR_CV2_RESIZE:
    return interpolation != CCR_BICUBIC_UINT8;
  case CCR_PIL_RESIZE:
    return interpolation != CCR_BILINEAR_UINT8;
  case CCR_CROP_AND_RESIZE:
    return interpolation == CCR_BILINEAR || interpolation == CCR_NEAREST;
  default:
    return interpolation == CCR_BILINEAR;
  }
}

static gboolean
takes_whole_pixels (const CcrSampling *sampling)
{
  return sampling->convention == CCR_CV2_RESIZE || sampling->convention == CCR_PIL_RESIZE;
}

static gboolean
is_in_range (Interval interval)
{
  return fabs (interval.size) <= CCR_MAX_BOX_SIDE && fabs (interval.begin) <= 2 * CCR_MAX_BOX_SIDE;
}

/* Half to even. What would round to nothing keeps the pixel that holds its centre. */
static Interval
round_edges (Interval interval)
{
  const double begin = (double) llrint (interval.begin);
  const double end = (double) llrint (interval.begin + interval.size);

  return end > begin ? (Interval){ begin, end - begin }
                     : (Interval){ floor (interval.begin + interval.size / 2), 1 };
}

static Interval
clip_edges (Interval interval, double limit)
{
  const double begin = MAX (interval.begin, 0), end = interval.begin + interval.size;

  return begin == interval.begin && end <= limit ? interval
                                                 : (Interval){ begin, MIN (end, limit) - begin };
}

static CcrFilter
choose_filter (const CcrSampling *sampling, const Interval box[2], const CcrResizing to[2])
{
  static const CcrFilter filters[][6] = {
    [CCR_CV2_RESIZE] = { CCR_FILTER_LINEAR, CCR_FILTER_CV2_NEAREST, CCR_FILTER_CUBIC,
                         CCR_FILTER_CV2_AREA, CCR_FILTER_CV2_UINT8 },
    [CCR_PIL_RESIZE] = { CCR_FILTER_PIL_LINEAR, CCR_FILTER_PIL_NEAREST, CCR_FILTER_PIL_CUBIC,
                         CCR_FILTER_PIL_BOX, [CCR_BICUBIC_UINT8] = CCR_FILTER_PIL_CUBIC },
    [CCR_CROP_AND_RESIZE] = { CCR_FILTER_TF_LINEAR, CCR_FILTER_TF_NEAREST },
    [CCR_ROI_ALIGN] = { CCR_FILTER_ROI_ALIGN },
    [CCR_ROI_ALIGN_LEGACY] = { CCR_FILTER_ROI_ALIGN },
    [CCR_WARP_AFFINE] = { CCR_FILTER_LINEAR },
    [CCR_WARP_AFFINE_UDP] = { CCR_FILTER_LINEAR },
  };
  const CcrFilter filter = filters[sampling->convention][sampling->interpolation];

  if (filter == CCR_FILTER_CV2_AREA && (box[0].size < to[0].resized || box[1].size < to[1].resized))
    return CCR_FILTER_CV2_AREA_GROW;
  /* With nothing to antialias, Pillow's triangle is the plain one. */
  if (filter == CCR_FILTER_PIL_LINEAR && box[0].size <= to[0].resized &&
      box[1].size <= to[1].resized)
    return CCR_FILTER_LINEAR;
  return filter;
}

/* The first and the last output lie on the interval's ends, and a lone one midway. */
static Line
line_between_ends (Interval ends, gint length)
{
  return length > 1 ? (Line){ ends.begin, ends.size / (length - 1) }
                    : (Line){ ends.begin + ends.size / 2, ends.size };
}

/* Where the convention puts the outputs of a box that is resized to `length`. */
static Line
find_line (CcrConvention convention, Interval box, gint length, gint size)
{
  switch (convention) {
  case CCR_CROP_AND_RESIZE:
    return line_between_ends (
        (Interval){ box.begin * (size - 1) / size, box.size * (size - 1) / size }, length);
  case CCR_WARP_AFFINE_UDP:
    return line_between_ends (box, length);
  case CCR_WARP_AFFINE:
    return (Line){ box.begin, box.size / length };
  case CCR_ROI_ALIGN_LEGACY:
    return (Line){ box.begin + MAX (box.size, 1) / length / 2, MAX (box.size, 1) / length };
  default:
    return (Line){ box.begin + box.size / length / 2 - 0.5, box.size / length };
  }
}

/* Samples that hold every tap of `length` outputs, for a filter that goes by their positions. */
static CcrSpan
find_reach (CcrFilter filter, Line line, gint length)
{
  const gboolean antialiases = filter == CCR_FILTER_PIL_LINEAR || filter == CCR_FILTER_PIL_CUBIC;
  const gboolean cubic = filter == CCR_FILTER_CUBIC || filter == CCR_FILTER_PIL_CUBIC;
  const double support = (cubic ? 2 : 1) * (antialiases ? MAX (line.step, 1) : 1);

  return (CcrSpan){ (gint32) floor (line.first - support),
                    (gint32) ceil (line.first + (length - 1) * line.step + support) };
}

/* The samples that an axis's taps are held to. Kernels take them as a measure of what is read, so
 * a centre crop has only those that it reaches, unless its filter counts from the box's edge. */
static CcrSpan
find_bounds (const CcrWindow *window, gint a, const CcrSampling *sampling, Interval box, Line line,
             gint size)
{
  const CcrFilter filter = window->filter;
  const gboolean by_position = filter == CCR_FILTER_LINEAR || filter >= CCR_FILTER_PIL_LINEAR;

  if (sampling->convention == CCR_CROP_AND_RESIZE)
    return (CcrSpan){ 0, size - 1 };
  if (!takes_whole_pixels (sampling))
    return find_reach (filter, line, window->length[a]);

  const CcrSpan whole = { (gint32) box.begin, (gint32) (box.begin + box.size) - 1 };
  if (window->axes[a].resized == window->length[a] || !by_position)
    return whole;

  const CcrSpan reach = find_reach (filter, line, window->length[a]);
  return (CcrSpan){ MAX (whole.first, reach.first), MIN (whole.last, reach.last) };
}

static Line
init_axis (CcrWindow *window, gint a, const CcrSampling *sampling, Interval box,
           CcrResizing resizing, gint size)
{
  CcrAxis *axis = &window->axes[a];
  Line line = find_line (sampling->convention, box, resizing.resized, size);

  line.first += resizing.cut * line.step;
  axis->resized = resizing.resized;
  axis->cut = resizing.cut;
  if (window->filter == CCR_FILTER_ROI_ALIGN) {
    axis->samples =
        sampling->sampling_ratio ? sampling->sampling_ratio : MAX (1, (gint) ceil (line.step));

    const double spacing = line.step / axis->samples;
    axis->start = ccr_to_fixed (line.first - (line.step - spacing) / 2);
    axis->step = ccr_to_fixed (spacing);
    return line;
  }

  const CcrSpan bounds = find_bounds (window, a, sampling, box, line, size);
  axis->lo = bounds.first;
  axis->hi = bounds.last;
  axis->step = ccr_to_fixed (line.step);
  axis->start = takes_whole_pixels (sampling) && resizing.cut == 0
                    ? ccr_start_at_edge ((gint32) box.begin, axis->step)
                    : ccr_to_fixed (line.first);
  return line;
}

/* `box` is in the source's samples, and `shape` is how wide and high it looks. */
static void
init_upright (CcrWindow *window, const CcrGeometry *geometry, const Interval box[2],
              const double shape[2], const gint size[2], Line lines[2])
{
  const gint crop[2] = { geometry->sampling.crop_width, geometry->sampling.crop_height };
  CcrResizing resizing[2];

  ccr_fit_picture (window, geometry, shape[0], shape[1], resizing);
  window->mapping = CCR_UPRIGHT;
  window->filter = choose_filter (&geometry->sampling, box, resizing);
  window->rounds = geometry->sampling.interpolation == CCR_BICUBIC_UINT8;
  window->is_stretched = takes_whole_pixels (&geometry->sampling);
#pragma GCC unroll 2
  for (gint a = 0; a < 2; a++) {
    const CcrAxis *axis = &window->axes[a];

    lines[a] = init_axis (window, a, &geometry->sampling, box[a], resizing[a], size[a]);
    window->is_stretched &=
        axis->resized == crop[a] && axis->lo >= G_MININT16 && axis->hi <= G_MAXINT16;
  }
}

gboolean
ccr_window_init (CcrWindow *window, const CcrSampling *sampling, const CcrBox *box, gint width,
                 gint height)
{
  Interval edges[2] = { { box->x, box->w }, { box->y, box->h } };
  const gboolean takes_any_size =
      sampling->convention == CCR_CROP_AND_RESIZE || sampling->convention == CCR_ROI_ALIGN_LEGACY;
  Line lines[2];

  if (!ccr_convention_has (sampling->convention, sampling->interpolation))
    return FALSE;
  for (gint a = 0; a < 2; a++) {
    if (!is_in_range (edges[a]) || (edges[a].size <= 0 && !takes_any_size))
      return FALSE;
    if (takes_whole_pixels (sampling))
      edges[a] = round_edges (edges[a]);
  }
  memset (window, 0, sizeof *window);
  init_upright (window, &(CcrGeometry){ .sampling = *sampling, .fit = CCR_FIT_STRETCH }, edges,
                (const double[]){ 1, 1 }, (const gint[]){ width, height }, lines);
  return TRUE;
}

static gboolean
place_upright (const CcrGeometry *geometry, const CcrSource *source, const CcrBox *box,
               CcrWindow *window, CcrPlacement *placement)
{
  const CcrSampling *sampling = &geometry->sampling;
  const gboolean clips = geometry->edge == CCR_EDGE_AUTO ? sampling->convention == CCR_CV2_RESIZE
                                                         : geometry->edge == CCR_EDGE_CLIP;
  const gint frame[2] = { source->frame_width, source->frame_height };
  const gint size[2] = { source->width, source->height };
  const double stride[2] = { source->stride_x, source->stride_y };
  const CcrBox grown = ccr_grow_box (geometry, box, source->pixel_aspect);
  Interval edges[2] = { { grown.x, grown.w }, { grown.y, grown.h } };
  Line lines[2];

#pragma GCC unroll 2
  for (gint a = 0; a < 2; a++) {
    if (clips)
      edges[a] = clip_edges (edges[a], MIN (frame[a], size[a] * stride[a]));
    if (stride[a] != 1)
      edges[a] = (Interval){ edges[a].begin / stride[a], edges[a].size / stride[a] };
    if (!is_in_range (edges[a]) || edges[a].size <= 0)
      return FALSE;
    if (takes_whole_pixels (sampling))
      edges[a] = round_edges (edges[a]);
  }

  placement->box = (CcrBox){ edges[0].begin * stride[0], edges[1].begin * stride[1],
                             edges[0].size * stride[0], edges[1].size * stride[1] };
  const double shape[2] = { placement->box.w * source->pixel_aspect, placement->box.h };
  init_upright (window, geometry, edges, shape, size, lines);

  memset (placement->transform, 0, sizeof placement->transform);
  for (gsize a = 0; a < 2; a++) {
    const double origin = lines[a].first + 0.5 - (window->offset[a] + 0.5) * lines[a].step;

    placement->transform[4 * a] = lines[a].step * stride[a];
    placement->transform[3 * a + 2] = origin * stride[a];
  }
  placement->transform[8] = 1;
  return TRUE;
}

CcrStretch
ccr_stretch_new (const CcrGeometry *geometry, const CcrSource *source)
{
  const CcrSampling *sampling = &geometry->sampling;
  const gboolean applies = geometry->align == CCR_ALIGN_NONE && geometry->fit == CCR_FIT_STRETCH &&
                           takes_whole_pixels (sampling) && source->stride_x == 1 &&
                           source->stride_y == 1;
  CcrStretch stretch = { .crop = { sampling->crop_width, sampling->crop_height },
                         .limit = { applies ? MIN (source->width, source->frame_width) : 0,
                                    MIN (source->height, source->frame_height) },
                         .margin = { geometry->margin, geometry->margin },
                         .window = { .axes = { { .resized = sampling->crop_width },
                                               { .resized = sampling->crop_height } },
                                     .length = { sampling->crop_width, sampling->crop_height },
                                     .is_stretched = TRUE,
                                     .rounds = sampling->interpolation == CCR_BICUBIC_UINT8 } };

  for (gint grows = 0; grows < 2; grows++)
    for (gint shrinks = 0; shrinks < 2; shrinks++)
      stretch.filters[grows][shrinks] =
          choose_filter (sampling, (Interval[]){ { 0, 2 - grows }, { 0, 2 + shrinks } },
                         (CcrResizing[]){ { 2, 0 }, { 2, 0 } });
  stretch.window.filter = stretch.filters[0][0];
  stretch.filter_varies = stretch.filters[0][0] != stretch.filters[1][1];
  return stretch;
}

__attribute__ ((flatten)) gboolean
ccr_place (const CcrGeometry *geometry, const CcrSource *source, const CcrOutline *outline,
           CcrWindow *window, CcrPlacement *placement)
{
  const CcrBox *box = &outline->box;

  if (!(box->w > 0 && box->h > 0) || !isfinite (box->x + box->w) || !isfinite (box->y + box->h))
    return FALSE;
  /* A turned box may reach into the frame from outside it. */
  if (!ccr_align_takes_angle (geometry->align) && !ccr_box_meets_frame (box, source))
    return FALSE;

  memset (window, 0, sizeof *window);
  return geometry->align == CCR_ALIGN_NONE
             ? place_upright (geometry, source, box, window, placement)
             : ccr_place_aligned (geometry, source, outline, window, placement);
}
