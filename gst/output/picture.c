#include "gst/output/picture.h"

#include <math.h>
#include <string.h>

#include "ops/half.h"

/* The line between the tiles of a feature crop. */
#define RULE_LEVEL 64

/* One channel of one crop. Distances are in elements. */
typedef struct {
  gconstpointer tensor;
  GstCropsDataType type;
  gsize first, step;
  guint width, height;
} Plane;

static Plane
get_plane (const CcrHostCrops *host, guint row, guint channel)
{
  const GstCropsInfo *info = host->info;
  const gsize area = (gsize) info->width * info->height;
  const gboolean planar = info->layout == GST_CROPS_LAYOUT_NCHW;
  return (Plane){
    .tensor = host->map.data,
    .type = info->data_type,
    .first = row * area * info->channels + channel * (planar ? area : 1),
    .step = planar ? 1 : info->channels,
    .width = info->width,
    .height = info->height,
  };
}

static inline float
get_value (const Plane *plane, gsize position)
{
  const gsize at = plane->first + position * plane->step;
  if (plane->type == GST_CROPS_DATA_TYPE_FLOAT32)
    return ((const float *) plane->tensor)[at];
  if (plane->type == GST_CROPS_DATA_TYPE_FLOAT16)
    return ccr_half_to_float (((const guint16 *) plane->tensor)[at]);
  return ((const guint8 *) plane->tensor)[at];
}

/* level = value * scale + offset, rounded and saturated. NaN is black. */
static void
draw_plane (const Plane *plane, double scale, double offset, guint8 *pixels, gsize step_bytes,
            gsize stride_bytes)
{
  for (gsize y = 0; y < plane->height; y++)
    for (gsize x = 0; x < plane->width; x++) {
      const double level = get_value (plane, y * plane->width + x) * scale + offset + 0.5;
      pixels[y * stride_bytes + x * step_bytes] = level > 0 ? (guint8) MIN (level, 255) : 0;
    }
}

static void
draw_tile (const Plane *plane, guint8 *pixels, gsize stride_bytes)
{
  double least = 0, greatest = 0;
  for (gsize i = 0; i < (gsize) plane->width * plane->height; i++) {
    const double value = get_value (plane, i);
    if (isfinite (value)) {
      least = MIN (least, value);
      greatest = MAX (greatest, value);
    }
  }
  const double scale = greatest > least ? 255 / (greatest - least) : 0;
  draw_plane (plane, scale, -least * scale, pixels, 1, stride_bytes);
}

static guint
count_columns (const GstCropsInfo *info)
{
  return (guint) ceil (sqrt (info->channels));
}

CcrPictureShape
ccr_picture_shape (const GstCropsInfo *info)
{
  if (!info->features)
    return (CcrPictureShape){ info->width, info->height, info->channels };
  const guint columns = count_columns (info), rows = (info->channels + columns - 1) / columns;
  return (CcrPictureShape){ columns * (info->width + 1) - 1, rows * (info->height + 1) - 1, 1 };
}

static void
draw_features (const CcrHostCrops *host, guint row, guint8 *pixels, gsize stride_bytes)
{
  const GstCropsInfo *info = host->info;
  const CcrPictureShape shape = ccr_picture_shape (info);
  for (gsize y = 0; y < shape.height; y++)
    memset (pixels + y * stride_bytes, RULE_LEVEL, shape.width);

  const guint columns = count_columns (info);
  for (guint channel = 0; channel < info->channels; channel++) {
    const Plane plane = get_plane (host, row, channel);
    const gsize x = (gsize) (channel % columns) * (info->width + 1);
    const gsize y = (gsize) (channel / columns) * (info->height + 1);
    draw_tile (&plane, pixels + y * stride_bytes + x, stride_bytes);
  }
}

void
ccr_picture_draw (const CcrHostCrops *host, guint row, guint8 *pixels, gsize stride_bytes)
{
  const GstCropsInfo *info = host->info;
  if (info->features) {
    draw_features (host, row, pixels, stride_bytes);
    return;
  }
  for (guint channel = 0; channel < info->channels; channel++) {
    const Plane plane = get_plane (host, row, channel);
    const guint place = info->color == GST_CROPS_COLOR_BGR ? 2 - channel : channel;
    draw_plane (&plane, info->std[channel], info->mean[channel], pixels + place, info->channels,
                stride_bytes);
  }
}
