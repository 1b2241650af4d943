#include "gst/python/native/arrays.h"

#include <string.h>
#include <unistd.h>

#include "gst/cropper/frame.h"

#define LEGACY_STREAM GINT_TO_POINTER (1)

G_STATIC_ASSERT (sizeof (CcrArrayLayout) == 56 && offsetof (CcrArrayCall, waits) == 35);

struct CcrArrayCropper {
  CcrRecipe *recipe;
  CcrSettings settings; /* the recipe's, but for the device */
  CcrBatchMaker *maker;
  pid_t process;
  GError *error;

  /* Of the last frame. */
  CcrArrayLayout layout;
  CcrFrame frame;
};

CcrArrayCropper *
ccr_array_cropper_new (CcrRecipe *recipe, gint device_id, GError **error)
{
  g_autofree CcrArrayCropper *cropper = g_new0 (CcrArrayCropper, 1);

  cropper->settings = *recipe->settings;
  cropper->settings.device.device_id = device_id;
  cropper->maker = ccr_batch_maker_new (device_id < 0 ? ccr_cpu_backend () : ccr_cuda_backend (),
                                        &cropper->settings, error);
  if (cropper->maker == NULL)
    return NULL;
  cropper->recipe = ccr_recipe_ref (recipe);
  cropper->process = getpid ();
  return g_steal_pointer (&cropper);
}

void
ccr_array_cropper_free (CcrArrayCropper *cropper)
{
  if (cropper->process != getpid ())
    return;
  ccr_batch_maker_free (cropper->maker);
  ccr_recipe_unref (cropper->recipe);
  g_clear_error (&cropper->error);
  g_free (cropper);
}

static CcrFramePlace
place_of (const CcrArrayLayout *layout)
{
  return layout->at_device ? CCR_FRAME_DEVICE : CCR_FRAME_PAGEABLE;
}

static gboolean
prepare (CcrArrayCropper *cropper, const CcrArrayLayout *layout, GError **error)
{
  const gint stored[2] = { layout->width, layout->height };
  const gint shown[2] = { stored[layout->turn.transposes], stored[!layout->turn.transposes] };
  g_autoptr (GstCaps) caps =
      gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, layout->format, "width",
                           G_TYPE_INT, stored[0], "height", G_TYPE_INT, stored[1], NULL);
  GstVideoInfo video;

  cropper->layout = (CcrArrayLayout){ 0 };
  if (!ccr_video_info_from_caps (&video, caps, &cropper->settings.colorimetry))
    return ccr_fail (error, CCR_ERROR_INVALID, "no frame is %s %dx%d", layout->format, stored[0],
                     stored[1]);
  ccr_frame_init (&cropper->frame, &video,
                  &(CcrView){ .size = { stored[0], stored[1] }, .turn = layout->turn });

  /* The turn only finds a pixel's address. To the caller the array is the picture, so rows are not
   * turned back. */
  const CcrView view = { .whole = { shown[0], shown[1] }, .size = { shown[0], shown[1] } };
  if (!ccr_batch_maker_prepare (cropper->maker, &cropper->frame, place_of (layout), &view, 1,
                                error))
    return FALSE;
  cropper->layout = *layout;
  return TRUE;
}

static void
list_regions (CcrRegionList *list, const CcrArrayCall *call, const double *numbers)
{
  const double *angles = numbers + (gsize) 4 * call->count;
  const double *points = call->has_angles ? angles + call->count : angles;

  for (guint i = 0; i < call->count; i++) {
    const double *n = numbers + (gsize) 4 * i;
    const CcrBox box = { n[0], n[1], call->has_corners ? n[2] - n[0] : n[2],
                         call->has_corners ? n[3] - n[1] : n[3] };
    CcrRegion *region = ccr_region_list_add (list, &box);

    if (call->has_angles)
      region->angle = angles[i];
    if (call->n_points > 0)
      ccr_region_set_points (list, region, (const CcrPoint *) points + (gsize) i * call->n_points,
                             call->n_points);
  }
}

static const char *
explain (const CcrBatchMaker *maker, const CcrArrayCall *call, const CcrBox *box)
{
  if (!isfinite (box->x + box->y + box->w + box->h))
    return "is not finite";
  if (box->w <= 0 || box->h <= 0)
    return call->has_corners
               ? "is empty as x1, y1, x2, y2 (for x, y, w, h, set box_format=\"xywh\")"
               : "is empty";
  if (box->x >= maker->view.size[0] || box->y >= maker->view.size[1] || box->x + box->w <= 0 ||
      box->y + box->h <= 0)
    return "lies outside";
  return maker->settings->align == CCR_ALIGN_NONE
             ? "is too large"
             : "is too large, or has an angle or points that do not fit align";
}

/* Names the first box that has no row. */
static void
refuse_box (const CcrBatchMaker *maker, const CcrArrayCall *call, const double *numbers,
            GError **error)
{
  guint i = 0;

  while (i < maker->count && maker->rows.packed[i].region == i)
    i++;

  const double *n = numbers + (gsize) 4 * i;
  ccr_fail (
      error, CCR_ERROR_INVALID,
      "box %u, [%g, %g, %g, %g], of a frame %d wide and %d high, %s; to leave such boxes out, "
      "set invalid=\"skip\"",
      i, n[0], n[1], n[2], n[3], maker->view.size[0], maker->view.size[1],
      explain (maker, call, &g_array_index (maker->regions->regions, CcrRegion, i).box));
}

static CcrTensor *
submit (CcrArrayCropper *cropper, const CcrArrayCall *call, GError **error)
{
  const CcrArrayLayout *layout = &cropper->layout;
  CcrBatchMaker *maker = cropper->maker;
  const CcrRequest request = ccr_batch_maker_request (maker, cropper->recipe->snapshot,
                                                      &cropper->frame, place_of (layout));
  g_autoptr (CcrFence) frame_read = NULL;

  for (gint p = 0; p < cropper->frame.n_planes; p++) {
    cropper->frame.planes[p].data = call->data + layout->offset_bytes[p];
    cropper->frame.planes[p].stride_bytes = layout->stride_bytes[p];
  }

  g_autoptr (CcrTensor) batch = ccr_plan_submit (maker->plan, &request, &frame_read, error);
  const gboolean queued =
      batch != NULL && (!cropper->settings.prefetch || ccr_tensor_prefetch (batch, error));
  if (call->waits && frame_read != NULL && !ccr_fence_finish (frame_read, queued ? error : NULL))
    return NULL;
  return queued ? g_steal_pointer (&batch) : NULL;
}

CcrBatchMaker *
ccr_array_begin (const CcrArrayCall *call, const CcrArrayLayout *layout)
{
  CcrArrayCropper *cropper = call->cropper;
  GError **error = &cropper->error;

  g_clear_error (error);
  if (!ccr_plan_use_stream (cropper->maker->plan, call->stream, error) ||
      (memcmp (layout, &cropper->layout, sizeof *layout) != 0 && !prepare (cropper, layout, error)))
    return NULL;
  ccr_region_list_clear (cropper->maker->regions);
  return cropper->maker;
}

GstCrops *
ccr_array_end (const CcrArrayCall *call, const double *numbers)
{
  CcrArrayCropper *cropper = call->cropper;
  CcrBatchMaker *maker = cropper->maker;
  const guint count = maker->regions->regions->len;
  GError **error = &cropper->error;

  if (ccr_batch_maker_select (maker, maker->regions, cropper->recipe->snapshot) > 0) {
    ccr_fail (error, CCR_ERROR_INVALID, "%u boxes are more than max_crops=%u; give fewer at a time",
              count, cropper->settings.max_crops);
    return NULL;
  }
  if (maker->count < count && !call->skips) {
    refuse_box (maker, call, numbers, error);
    return NULL;
  }
  if (maker->count == 0)
    return ccr_batch_maker_finish (maker, NULL);

  g_autoptr (CcrTensor) batch = submit (cropper, call, error);
  return batch ? ccr_batch_maker_finish (maker, batch) : NULL;
}

GstCrops *
ccr_array_crop (const CcrArrayCall *call, const CcrArrayLayout *layout, const double *numbers)
{
  CcrBatchMaker *maker = ccr_array_begin (call, layout);
  if (maker == NULL)
    return NULL;

  list_regions (maker->regions, call, numbers);
  return ccr_array_end (call, numbers);
}

GError *
ccr_array_cropper_take_error (CcrArrayCropper *cropper)
{
  return g_steal_pointer (&cropper->error);
}

gboolean
ccr_array_download (gint device_id, const void *from, void *to, gsize bytes, GError **error)
{
  g_autoptr (CcrDevice) device = ccr_device_get (ccr_cuda_backend (), device_id, error);
  if (device == NULL)
    return FALSE;

  CCR_ENTER (device);
  return device->backend->copy (&(CcrCopy){ to, from, bytes, bytes, bytes, 1 }, LEGACY_STREAM,
                                error) &&
         device->backend->stream_finish (LEGACY_STREAM, error);
}
