#include "gst/cropper/frame.h"

#include "gst/cropper/memory/pinned.h"
#include "gst/cropper/memory/readers.h"

/* GST_CUDA_MEMORY_TYPE_NAME, which a build without GStreamer's CUDA library must know too. */
#define CUDA_MEMORY_TYPE "gst.cuda.memory"

static void
take_known_parts (GstVideoInfo *info, const GstVideoColorimetry *known)
{
  /* A name such as bt601 speaks of YUV; its range must not stretch RGB. */
  const gboolean applies =
      !GST_VIDEO_INFO_IS_RGB (info) || known->matrix == GST_VIDEO_COLOR_MATRIX_RGB;

  if (applies && known->range != GST_VIDEO_COLOR_RANGE_UNKNOWN)
    info->colorimetry.range = known->range;
  if (known->matrix > GST_VIDEO_COLOR_MATRIX_RGB)
    info->colorimetry.matrix = known->matrix;
}

gboolean
ccr_video_info_from_caps (GstVideoInfo *info, const GstCaps *caps,
                          const GstVideoColorimetry *override)
{
  const char *text = gst_structure_get_string (gst_caps_get_structure (caps, 0), "colorimetry");
  GstVideoColorimetry *chosen = &info->colorimetry, stated;

  if (!gst_video_info_from_caps (info, caps))
    return FALSE;
  if (text != NULL && gst_video_colorimetry_from_string (&stated, text))
    take_known_parts (info, &stated);
  take_known_parts (info, override);

  if (chosen->range != GST_VIDEO_COLOR_RANGE_0_255 && chosen->range != GST_VIDEO_COLOR_RANGE_16_235)
    chosen->range =
        GST_VIDEO_INFO_IS_YUV (info) ? GST_VIDEO_COLOR_RANGE_16_235 : GST_VIDEO_COLOR_RANGE_0_255;
  if (chosen->matrix <= GST_VIDEO_COLOR_MATRIX_RGB ||
      chosen->matrix > GST_VIDEO_COLOR_MATRIX_BT2020)
    chosen->matrix =
        info->height > 576 ? GST_VIDEO_COLOR_MATRIX_BT709 : GST_VIDEO_COLOR_MATRIX_BT601;
  return TRUE;
}

static void
init_matrix (CcrFrame *frame, const GstVideoInfo *info)
{
  const GstVideoColorimetry *colorimetry = &info->colorimetry;
  const gboolean yuv = GST_VIDEO_INFO_IS_YUV (info), gray = GST_VIDEO_INFO_IS_GRAY (info);
  double mix[3][3] = { { 1, 0, 0 }, { gray, !gray, 0 }, { gray, 0, !gray } };
  gint offsets[GST_VIDEO_MAX_COMPONENTS], scales[GST_VIDEO_MAX_COMPONENTS];
  double kr, kb;

  if (yuv && gst_video_color_matrix_get_Kr_Kb (colorimetry->matrix, &kr, &kb)) {
    const double kg = 1 - kr - kb;

    mix[1][0] = mix[2][0] = 1;
    mix[0][2] = 2 * (1 - kr);
    mix[2][1] = 2 * (1 - kb);
    mix[1][1] = -kb * mix[2][1] / kg;
    mix[1][2] = -kr * mix[0][2] / kg;
    mix[2][2] = 0;
  }

  gst_video_color_range_offsets (colorimetry->range, info->finfo, offsets, scales);
  for (gint row = 0; row < 3; row++) {
    double constant = 0;

    for (gint c = 0; c < (gray ? 1 : 3); c++) {
      const double gain = mix[row][c] * 255 / scales[c];

      frame->to_rgb[row][c] = (float) (gain / (1 << info->finfo->shift[c]));
      constant -= gain * offsets[c];
    }
    frame->to_rgb[row][3] = (float) constant;
  }
  frame->clips = yuv || colorimetry->range != GST_VIDEO_COLOR_RANGE_0_255;
}

void
ccr_frame_init (CcrFrame *frame, const GstVideoInfo *info, const CcrView *view)
{
  const GstVideoFormatInfo *format = info->finfo;
  const guint8 hidden[2] = { view->origin[0] % (1 << format->w_sub[1]),
                             view->origin[1] % (1 << format->h_sub[1]) };

  *frame = (CcrFrame){ .width = hidden[0] + view->size[0],
                       .height = hidden[1] + view->size[1],
                       .sample_bytes = format->depth[0] > 8 ? 2 : 1,
                       .sample_mask = ((1 << format->depth[0]) - 1) << format->shift[0],
                       .hidden = { hidden[0], hidden[1] },
                       .turn = view->turn };
  /* Alpha, the fourth component, is never read. */
  for (guint i = 0; i < 3; i++) {
    const guint c = MIN (i, format->n_components - 1);
    const gint samples = GST_VIDEO_FORMAT_INFO_SCALE_WIDTH (format, c, frame->width);
    /* For P010 and its kin, GStreamer's table counts V's offset in samples. */
    const guint offset = GST_ROUND_UP_N (format->poffset[c], (guint) frame->sample_bytes);
    CcrPlane *plane = &frame->planes[format->plane[c]];

    frame->components[i] = (CcrComponent){ format->plane[c], offset, format->pixel_stride[c],
                                           format->w_sub[c], format->h_sub[c] };
    frame->n_planes = MAX (frame->n_planes, (gint) format->plane[c] + 1);
    plane->row_bytes = MAX (plane->row_bytes, samples * format->pixel_stride[c]);
    plane->rows = GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT (format, c, frame->height);
  }
  init_matrix (frame, info);
}

/* GStreamer trusts a buffer's offsets and strides; a kernel that did could end the process's use
 * of the GPU. */
static gboolean
lies_within (const CcrPlane *plane, const GstMapInfo *map)
{
  const gint64 first = (gint64) ((guintptr) plane->data - (guintptr) map->data);
  const gint64 last = first + (gint64) (plane->rows - 1) * plane->stride_bytes;

  return MIN (first, last) >= 0 && MAX (first, last) + plane->row_bytes <= (gint64) map->size;
}

gboolean
ccr_frame_fits_caps (GstBuffer *buffer, const GstVideoInfo *info, GError **error)
{
  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);

  if (gst_buffer_get_size (buffer) < (meta ? 1 : info->size))
    return ccr_fail (error, CCR_ERROR_INVALID, "a buffer has %zu bytes, but its caps need %zu",
                     gst_buffer_get_size (buffer), info->size);
  if (meta != NULL && (meta->format != GST_VIDEO_INFO_FORMAT (info) ||
                       meta->n_planes != GST_VIDEO_INFO_N_PLANES (info) ||
                       meta->width < (guint) info->width || meta->height < (guint) info->height))
    return ccr_fail (error, CCR_ERROR_INVALID, "a buffer is %s %ux%u, but its caps say %s %dx%d",
                     gst_video_format_to_string (meta->format), meta->width, meta->height,
                     GST_VIDEO_INFO_NAME (info), info->width, info->height);
  return TRUE;
}

/* Memory with no stream may be reused unmapped, unless its pool is GStreamer's or ours. */
static gboolean
guard (const CcrMappedFrame *mapped, GstMemory *memory)
{
  if (mapped->place != CCR_FRAME_PINNED &&
      (mapped->place != CCR_FRAME_DEVICE || !(mapped->cuda.stream || mapped->cuda.is_pooled)))
    return FALSE;
  /* Beside our map, only a producer that has kept its own lets a writer in; and needs no other. */
  if (gst_memory_lock (memory, GST_LOCK_FLAG_WRITE)) {
    gst_memory_unlock (memory, GST_LOCK_FLAG_WRITE);
    return FALSE;
  }
  return ccr_readers_guard (memory->allocator);
}

static const char *
describe_path (const CcrMappedFrame *mapped, gboolean is_cuda, const CcrContext *context)
{
  if (!context->backend->has_device_memory)
    return is_cuda ? "downloaded, which is slow, as the CPU crops them" : "read where they lie";
  switch (mapped->place) {
  case CCR_FRAME_DEVICE:
    return !mapped->is_guarded   ? "read on the GPU and waited for, as their memory has no stream"
           : mapped->cuda.stream ? "read on the GPU, on their own stream"
                                 : "read on the GPU, on the element's stream";
  case CCR_FRAME_FOREIGN:
    return "copied on the GPU and waited for, which is slow, as they lie in another CUDA context";
  case CCR_FRAME_PINNED:
    return mapped->is_guarded ? "uploaded straight from the pinned pool"
                              : "uploaded from the pinned pool and waited for, as they are still "
                                "mapped for writing, or lie in several memories";
  default:
    return is_cuda
               ? "downloaded and uploaded again, which is slow, as this build lacks "
                 "GStreamer's CUDA library"
               : "copied to pinned memory and then uploaded, which is slow, as upstream did not "
                 "take the pinned pool: it is behind a tee, or has memory of its own";
  }
}

/* GStreamer would map CUDA memory once for each plane. */
static gboolean
map_planes (CcrMappedFrame *mapped, GstBuffer *buffer, const GstVideoInfo *info,
            GstMapFlags at_device)
{
  GstVideoFrame *video = &mapped->video;

  if (!at_device)
    return gst_video_frame_map (video, (GstVideoInfo *) info, buffer,
                                GST_MAP_READ | GST_VIDEO_FRAME_MAP_FLAG_NO_REF);

  const GstVideoMeta *meta = gst_buffer_get_video_meta (buffer);
  video->buffer = buffer;
  video->meta = NULL;
  if (!gst_memory_map (gst_buffer_peek_memory (buffer, 0), video->map, GST_MAP_READ | at_device))
    return FALSE;
  for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES (info); p++) {
    video->data[p] = video->map[0].data + (meta ? meta->offset : info->offset)[p];
    video->info.stride[p] = (meta ? meta->stride : info->stride)[p];
  }
  return TRUE;
}

gboolean
ccr_frame_map (CcrMappedFrame *mapped, GstBuffer *buffer, const GstVideoInfo *info,
               const CcrView *view, const CcrFrame *format, CcrContext *context, GError **error)
{
  if (!ccr_frame_fits_caps (buffer, info, error))
    return FALSE;

  GstMemory *memory = gst_buffer_n_memory (buffer) == 1 ? gst_buffer_peek_memory (buffer, 0) : NULL;
  const gboolean is_cuda = memory != NULL && gst_memory_is_type (memory, CUDA_MEMORY_TYPE);
  const GstMapFlags at_device =
      is_cuda && context->backend->has_device_memory ? ccr_cuda_memory_map_flag () : 0;
  if (!map_planes (mapped, buffer, info, at_device))
    return ccr_fail (error, CCR_ERROR_INVALID, "a buffer cannot be mapped for reading");

  mapped->frame = *format;
  mapped->cuda = at_device ? ccr_cuda_memory_claim (memory, context->device) : (CcrCudaMemory){ 0 };
  mapped->place = !at_device               ? CCR_FRAME_PINNED
                  : mapped->cuda.is_native ? CCR_FRAME_DEVICE
                                           : CCR_FRAME_FOREIGN;
  for (gint c = 0; c < 3; c++) {
    const CcrComponent *part = &format->components[c];
    const gint p = part->plane;
    const gssize column = (view->origin[0] - format->hidden[0]) >> part->x_shift;
    const gssize row = (view->origin[1] - format->hidden[1]) >> part->y_shift;
    const GstMapInfo *map = &mapped->video.map[mapped->video.meta ? p : 0];
    CcrPlane *plane = &mapped->frame.planes[p];

    plane->stride_bytes = GST_VIDEO_FRAME_PLANE_STRIDE (&mapped->video, p);
    plane->data = (const guint8 *) GST_VIDEO_FRAME_PLANE_DATA (&mapped->video, p) +
                  row * plane->stride_bytes + column * part->step_bytes;
    if (!lies_within (plane, map)) {
      const gint stride_bytes = plane->stride_bytes;

      ccr_frame_unmap (mapped);
      return ccr_fail (error, CCR_ERROR_INVALID,
                       "plane %d of a buffer, with a stride of %d, does not fit in its memory", p,
                       stride_bytes);
    }
    if (!at_device && !ccr_pinned_memory_is_locked (map->memory))
      mapped->place = CCR_FRAME_PAGEABLE;
  }
  if (is_cuda && !at_device)
    context->counters[CCR_BYTES_DOWNLOADED] += memory->size;
  mapped->is_guarded = memory != NULL && guard (mapped, memory);
  mapped->path = describe_path (mapped, is_cuda, context);
  return TRUE;
}

void
ccr_frame_unmap (CcrMappedFrame *mapped)
{
  if (mapped->place == CCR_FRAME_DEVICE || mapped->place == CCR_FRAME_FOREIGN)
    gst_memory_unmap (mapped->video.map[0].memory, mapped->video.map);
  else
    gst_video_frame_unmap (&mapped->video);
}
