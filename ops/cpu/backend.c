/* The CPU back end's table. */
#include <stdlib.h>

#include "ops/backend.h"
#include "ops/cpu/half.h"
#include "ops/taps.h"

static float
load (const void *data, CcrDataType type, size_t i)
{
  return type == CCR_FLOAT16 ? ccr_half_to_float (((const uint16_t *) data)[i])
                             : ((const float *) data)[i];
}

static float
clip_level (float value)
{
  return value < 0.0F ? 0.0F : value > 255.0F ? 255.0F : value;
}

static void
store (void *data, CcrDataType type, size_t i, float value)
{
  if (type == CCR_FLOAT32)
    ((float *) data)[i] = value;
  else if (type == CCR_FLOAT16)
    ((uint16_t *) data)[i] = ccr_float_to_half (value);
  else
    ((uint8_t *) data)[i] = value > 0.0F ? (uint8_t) lrintf (clip_level (value)) : 0;
}

static float
frame_level (const CcrFrame *frame, CcrColor color, int32_t c, int32_t x, int32_t y)
{
  float samples[3], rgb[3];

  for (int i = 0; i < 3; i++) {
    const CcrComponent *part = &frame->components[i];
    const CcrPlane *plane = &frame->planes[part->plane];
    const uint8_t *at = plane->data + (ptrdiff_t) (y >> part->y_shift) * plane->stride_bytes +
                        part->offset_bytes + (ptrdiff_t) (x >> part->x_shift) * part->step_bytes;
    samples[i] =
        (float) ((frame->sample_bytes == 2 ? at[0] | at[1] << 8 : at[0]) & frame->sample_mask);
  }
  for (int i = 0; i < 3; i++) {
    const float *m = frame->to_rgb[i];
    rgb[i] = clip_level (m[0] * samples[0] + m[1] * samples[1] + m[2] * samples[2] + m[3]);
  }
  if (color == CCR_GRAY)
    return CCR_LUMA_R * rgb[0] + CCR_LUMA_G * rgb[1] + CCR_LUMA_B * rgb[2];
  return rgb[color == CCR_BGR ? 2 - c : c];
}

static float
source_at (const CcrCropJob *job, int32_t image, int32_t c, int32_t x, int32_t y)
{
  if (job->frame)
    return frame_level (job->frame, job->normalization.color, c, x, y);

  const CcrStrides s = ccr_map_strides (&job->map);
  return load (job->map.data, job->map.type,
               image * s.image + c * s.channel + y * s.row + x * s.column);
}

static float
convolved_at (const CcrSampledJob *job, int32_t c, int32_t x, int32_t y)
{
  const CcrConvShape *s = &job->shape;
  const CcrNormalization *n = &job->crop.normalization;
  const int32_t filters = s->out_channels / s->groups, inputs = s->in_channels / s->groups;
  const int32_t group = c / filters;
  const size_t padded = ccr_padded_filters (s);
  const float *w =
      job->weights + padded * group * s->kernel[1] * s->kernel[2] * inputs + c % filters;
  float sum = job->bias[c];

  for (int32_t j = 0; j < s->kernel[1]; j++)
    for (int32_t i = 0; i < s->kernel[2]; i++)
      for (int32_t k = 0; k < inputs; k++, w += padded) {
        const int32_t v = y * s->stride[1] - s->pad_before[1] + j * s->dilation[1];
        const int32_t u = x * s->stride[2] - s->pad_before[2] + i * s->dilation[2];
        if (u < 0 || v < 0 || u >= s->in[2] || v >= s->in[1])
          continue;
        const float value = source_at (&job->crop, 0, group * inputs + k, u, v);
        sum += *w * (job->crop.frame ? (value - n->mean[k]) / n->std[k] : value);
      }
  return ccr_activate (&job->activation, sum);
}

static float
resample (const CcrCropJob *job, const CcrSampledJob *sampled, const CcrWindow *window,
          const CcrTaps *xs, const CcrTaps *ys, int32_t c)
{
  const bool pixels = job->frame && !sampled;
  const int32_t image = window->mapping == CCR_UPRIGHT ? window->image : 0;
  const float fill = job->fill[job->out.channels == 3 ? c : 0];
  double sum = 0;
  bool inside = false;

  for (int32_t j = 0; j < ys->count; j++) {
    const CcrTap y = ccr_tap (ys, j);
    double row = 0;
    for (int32_t i = 0; i < xs->count; i++) {
      const CcrTap x = ccr_tap (xs, i);
      const bool outside = x.index == CCR_OUTSIDE || y.index == CCR_OUTSIDE;
      inside |= !outside;
      row += (double) x.weight * (outside   ? fill
                                  : sampled ? convolved_at (sampled, c, x.index, y.index)
                                            : source_at (job, image, c, x.index, y.index));
    }
    sum += y.weight *
           (pixels && window->filter == CCR_FILTER_PIL_CUBIC ? clip_level ((float) row) : row);
  }
  const float value = inside ? (float) sum : fill;
  return pixels ? (clip_level (value) - job->normalization.mean[c]) / job->normalization.std[c]
                : value;
}

static void
crop_cells (const CcrCropJob *job, const CcrSampledJob *sampled, int32_t width, int32_t height)
{
  const CcrMap *out = &job->out;
  const CcrStrides s = ccr_map_strides (out);
  const size_t image_bytes = s.image * ccr_data_type_bytes (out->type);

  for (int32_t n = 0; n < job->count; n++)
    for (int32_t y = 0; y < out->height; y++)
      for (int32_t x = 0; x < out->width; x++) {
        CcrTaps xs, ys;
        ccr_cell_taps (&job->windows[n], x, y, width, height, &xs, &ys);
        for (int32_t c = 0; c < out->channels; c++)
          store (out->data, out->type, n * s.image + c * s.channel + y * s.row + x * s.column,
                 resample (job, sampled, &job->windows[n], &xs, &ys, c));
      }
  memset ((uint8_t *) out->data + job->count * image_bytes, 0,
          (out->batch - job->count) * image_bytes);
}

static gboolean
crop (CcrDevice *device, const CcrCropJob *job, GError **error)
{
  crop_cells (job, NULL, job->frame ? job->frame->width : job->map.width,
              job->frame ? job->frame->height : job->map.height);
  return TRUE;
}

static gboolean
crop_sampled (CcrDevice *device, const CcrSampledJob *job, GError **error)
{
  crop_cells (&job->crop, job, job->shape.out[2], job->shape.out[1]);
  return TRUE;
}

static gboolean
to_float16 (CcrDevice *device, void *to, const float *from, gsize count, GError **error)
{
  for (gsize i = 0; i < count; i++)
    store (to, CCR_FLOAT16, i, from[i]);
  return TRUE;
}

static CcrKernel *
conv_new (CcrDevice *device, const CcrConvShape *shape, gsize scratch_limit_bytes,
          gsize *scratch_bytes, GError **error)
{
  *scratch_bytes = 0;
  return g_memdup2 (shape, sizeof *shape);
}

static size_t
element (CcrLayout layout, size_t n, size_t c, size_t channels, size_t at, const int32_t size[3])
{
  const size_t volume = (size_t) size[0] * size[1] * size[2];
  return layout == CCR_NCHW ? (n * channels + c) * volume + at : (n * volume + at) * channels + c;
}

static float
correlate (const CcrConvShape *s, const CcrConvJob *job, int32_t n, int32_t c, const int32_t at[3])
{
  const int32_t inputs = s->in_channels / s->groups;
  const int32_t first = c / (s->out_channels / s->groups) * inputs;
  float sum = 0.0F;
  size_t tap = 0;

  for (int32_t d = 0; d < s->kernel[0]; d++)
    for (int32_t h = 0; h < s->kernel[1]; h++)
      for (int32_t w = 0; w < s->kernel[2]; w++, tap++) {
        const int32_t k[3] = { d, h, w };
        size_t place = 0;
        bool inside = true;
        for (int a = 0; a < 3; a++) {
          const int32_t u = at[a] * s->stride[a] - s->pad_before[a] + k[a] * s->dilation[a];
          inside &= u >= 0 && u < s->in[a];
          place = place * s->in[a] + u;
        }
        for (int32_t i = 0; inside && i < inputs; i++)
          sum += load (job->x, s->type,
                       element (s->layout, n, first + i, s->in_channels, place, s->in)) *
                 load (job->weights, s->type, element (s->layout, c, i, inputs, tap, s->kernel));
      }
  return sum;
}

static gboolean
conv_run (CcrDevice *device, CcrKernel *kernel, const CcrConvJob *job, GError **error)
{
  const CcrConvShape *s = (const CcrConvShape *) kernel;
  const size_t volume = (size_t) s->out[0] * s->out[1] * s->out[2];

  for (int32_t n = 0; n < s->batch; n++)
    for (int32_t c = 0; c < s->out_channels; c++)
      for (size_t p = 0; p < volume; p++) {
        const int32_t at[3] = { (int32_t) (p / s->out[2] / s->out[1]),
                                (int32_t) (p / s->out[2] % s->out[1]), (int32_t) (p % s->out[2]) };
        const size_t i = element (s->layout, n, c, s->out_channels, p, s->out);
        float value = job->alpha * correlate (s, job, n, c, at) + (job->bias ? job->bias[c] : 0.0F);
        if (job->beta != 0.0F)
          value += job->beta * load (job->y, s->type, i);
        store (job->y, s->type, i, ccr_activate (&job->activation, value));
      }
  return TRUE;
}

static void
conv_free (CcrDevice *device, CcrKernel *kernel)
{
  g_free (kernel);
}

static CcrDevice *
open_device (const CcrDeviceParams *params, GError **error)
{
  return g_memdup2 (params, sizeof *params);
}

static void
close_device (CcrDevice *device)
{
  g_free (device);
}

static void *
alloc (CcrDevice *device, CcrPlace place, gsize bytes, GError **error)
{
  void *data = NULL;

  if (posix_memalign (&data, 256, MAX (bytes, 1)) == 0)
    return data;
  ccr_fail (error, CCR_ERROR_NO_MEMORY, "out of memory: could not allocate %zu bytes", bytes);
  return NULL;
}

static void
free_data (CcrDevice *device, CcrPlace place, void *data)
{
  free (data);
}

CcrBackend *
ccr_cpu_backend (void)
{
  static CcrBackend backend = {
    .name = "cpu",
    .open = open_device,
    .close = close_device,
    .alloc = alloc,
    .free = free_data,
    .crop = crop,
    .crop_sampled = crop_sampled,
    .to_float16 = to_float16,
    .conv_new = conv_new,
    .conv_run = conv_run,
    .conv_free = conv_free,
    .sampled_tap_cost = 1.0,
  };
  return &backend;
}
