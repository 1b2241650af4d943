#include "ops/crop.h"

CcrShape
ccr_map_shape (const CcrMap *map)
{
  const gsize n = map->batch, c = map->channels, h = map->height, w = map->width;

  return map->layout == CCR_NCHW ? (CcrShape){ 4, { n, c, h, w } }
                                 : (CcrShape){ 4, { n, h, w, c } };
}

gsize
ccr_crop_scratch_bytes (CcrContext *context, gint count)
{
  return context->backend->crop_scratch_bytes ? context->backend->crop_scratch_bytes (count) : 0;
}

static gboolean
check_windows (const CcrCropJob *job, guint images, GError **error)
{
  const gint width = job->out.width, height = job->out.height, mapping = job->windows[0].mapping;

  for (gint i = 0, count = job->count; i < count; i++) {
    const CcrWindow *window = &job->windows[i];
    const gboolean suits = mapping == CCR_UPRIGHT && window->is_stretched
                               ? window->length[0] == width && window->length[1] == height
                               : window->offset[0] + window->length[0] <= width &&
                                     window->offset[1] + window->length[1] <= height;

    if (window->mapping != mapping || !suits)
      return ccr_fail (error, CCR_ERROR_INVALID, "window %d was made for another crop", i);
    if (mapping == CCR_UPRIGHT && (guint) window->image >= images)
      return ccr_fail (error, CCR_ERROR_INVALID, "box %d names image %d of a batch of %u", i,
                       window->image, images);
  }
  return TRUE;
}

static gboolean
check (const CcrCropJob *job, GError **error)
{
  const CcrMap *out = &job->out;
  const gint channels =
      job->frame ? ccr_color_channels (job->normalization.color) : job->map.channels;

  if (job->count < 1 || job->count > out->batch)
    return ccr_fail (error, CCR_ERROR_INVALID, "%d crops do not fit a batch of %d", job->count,
                     out->batch);
  if (out->channels != channels)
    return ccr_fail (error, CCR_ERROR_INVALID, "the source has %d channels, but the crops have %d",
                     channels, out->channels);
  if (job->frame == NULL && job->map.type == CCR_UINT8)
    return ccr_fail (error, CCR_ERROR_INVALID, "a map must be float32 or float16");
  if (job->frame == NULL && job->windows[0].filter == CCR_FILTER_CV2_UINT8)
    return ccr_fail (error, CCR_ERROR_INVALID, "a map has no whole levels to round to");

  return check_windows (job, job->frame ? 1 : job->map.batch, error);
}

gboolean
ccr_crop_forward (CcrContext *context, const CcrCropJob *job, GError **error)
{
  CCR_ENTER (context->device);
  return check (job, error) && context->backend->crop (context, job, error);
}
