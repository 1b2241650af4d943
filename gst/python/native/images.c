#include "gst/python/native/images.h"

#include "gst/batch/maker.h"
#include "gst/cropper/frame.h"
#include "gst/python/native/recipe.h"

struct CcrImager {
  char *colorimetry, *device_id;
  gboolean keeps_to_cpu;

  /* Of the last frame. */
  GstCaps *caps;
  GstVideoInfo video;
  CcrFrame format;
  CcrRecipe *recipe;
  CcrBatchMaker *maker;
};

CcrImager *
ccr_imager_new (GstElement *cropper)
{
  CcrImager *imager = g_new0 (CcrImager, 1);
  gint device_id = -1, backend = CCR_BACKEND_AUTO;

  if (cropper != NULL)
    g_object_get (cropper, "colorimetry", &imager->colorimetry, "cuda-device-id", &device_id,
                  "backend", &backend, NULL);
  imager->device_id = g_strdup_printf ("%d", device_id);
  imager->keeps_to_cpu = backend == CCR_BACKEND_CPU;
  return imager;
}

static void
forget_size (CcrImager *imager)
{
  g_clear_pointer (&imager->maker, ccr_batch_maker_free);
  g_clear_pointer (&imager->recipe, ccr_recipe_unref);
}

void
ccr_imager_free (CcrImager *imager)
{
  forget_size (imager);
  gst_clear_caps (&imager->caps);
  g_free (imager->colorimetry);
  g_free (imager->device_id);
  g_free (imager);
}

static gboolean
set_caps (CcrImager *imager, GstCaps *caps, GError **error)
{
  static GstStaticCaps known = GST_STATIC_CAPS (CCR_FRAME_CAPS);
  g_autoptr (GstCaps) readable = gst_static_caps_get (&known);

  forget_size (imager);
  gst_clear_caps (&imager->caps);
  if (caps == NULL || !gst_caps_can_intersect (caps, readable) ||
      !gst_video_info_from_caps (&imager->video, caps))
    return ccr_fail (error, CCR_ERROR_INVALID,
                     "the frames are not raw video that cudacropresize reads, so there is no "
                     "image; end the line before they are encoded");
  imager->caps = gst_caps_ref (caps);
  return TRUE;
}

static gboolean
prepare (CcrImager *imager, const CcrView *view, GError **error)
{
  g_autofree char *width = g_strdup_printf ("%d", ccr_view_side (view, 0));
  g_autofree char *height = g_strdup_printf ("%d", ccr_view_side (view, 1));
  const char *const words[] = { "width",
                                width,
                                "height",
                                height,
                                "data-type",
                                "uint8",
                                "layout",
                                "nhwc",
                                "cuda-device-id",
                                imager->device_id,
                                "colorimetry",
                                imager->colorimetry ?: "",
                                NULL };

  forget_size (imager);
  imager->recipe = ccr_recipe_new (words, error);
  if (imager->recipe == NULL)
    return FALSE;

  const CcrSettings *settings = imager->recipe->settings;
  if (!imager->keeps_to_cpu &&
      gst_caps_features_contains (gst_caps_get_features (imager->caps, 0), CCR_CUDA_MEMORY_FEATURE))
    imager->maker = ccr_batch_maker_new (ccr_cuda_backend (), settings, NULL);
  /* As the element does, it downloads the frames that it cannot read where they are. */
  if (imager->maker == NULL)
    imager->maker = ccr_batch_maker_new (ccr_cpu_backend (), settings, error);
  ccr_video_info_from_caps (&imager->video, imager->caps, &settings->colorimetry);
  ccr_frame_init (&imager->format, &imager->video, view);
  return imager->maker != NULL &&
         ccr_batch_maker_prepare (imager->maker, &imager->format, CCR_FRAME_DEVICE, view, 1, error);
}

static GstCrops *
convert (CcrImager *imager, const CcrMappedFrame *mapped, GError **error)
{
  CcrBatchMaker *maker = imager->maker;
  const CcrSnapshot *snapshot = imager->recipe->snapshot;
  g_autoptr (CcrFence) frame_read = NULL;

  ccr_region_list_clear (maker->regions);
  ccr_region_list_add (maker->regions, &(CcrBox){ 0, 0, ccr_view_side (&maker->view, 0),
                                                  ccr_view_side (&maker->view, 1) });
  ccr_batch_maker_select (maker, maker->regions, snapshot);
  if (!ccr_plan_use_stream (maker->plan, mapped->cuda.stream, error))
    return NULL;

  const CcrRequest request =
      ccr_batch_maker_request (maker, snapshot, &mapped->frame, mapped->place);
  g_autoptr (CcrTensor) batch = ccr_plan_submit (maker->plan, &request, &frame_read, error);
  /* The frame's stream may not outlive it. */
  const gboolean left_stream = ccr_plan_use_stream (maker->plan, NULL, batch ? error : NULL);
  const gboolean read =
      frame_read == NULL || ccr_fence_finish (frame_read, left_stream ? error : NULL);
  return batch != NULL && left_stream && read ? ccr_batch_maker_finish (maker, batch) : NULL;
}

GstCrops *
ccr_imager_show (CcrImager *imager, GstCaps *caps, GstBuffer *buffer, CcrTurn turn, CcrView *view,
                 GError **error)
{
  CcrMappedFrame mapped;

  if ((caps == NULL || caps != imager->caps) && !set_caps (imager, caps, error))
    return NULL;
  if (GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) &&
      !ccr_frame_fits_caps (buffer, &imager->video, NULL))
    return NULL;
  if (!ccr_view_init (view, buffer, &imager->video, turn, error) ||
      ((imager->maker == NULL || !ccr_view_equals (view, &imager->maker->view)) &&
       !prepare (imager, view, error)) ||
      !ccr_frame_map (&mapped, buffer, &imager->video, view, &imager->format,
                      imager->maker->context, error))
    return NULL;

  GstCrops *image = convert (imager, &mapped, error);
  ccr_frame_unmap (&mapped);
  return image;
}

GstCrops *
ccr_imager_show_sample (CcrImager *imager, GstSample *sample, GError **error)
{
  CcrView view;

  return ccr_imager_show (imager, gst_sample_get_caps (sample), gst_sample_get_buffer (sample),
                          (CcrTurn){ 0 }, &view, error);
}

const GstVideoInfo *
ccr_imager_video (const CcrImager *imager)
{
  return &imager->video;
}
