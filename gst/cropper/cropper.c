#include "gst/cropper/cropper.h"

#include "gst/batch/maker.h"
#include "gst/cropper/frame.h"
#include "gst/cropper/memory/allocation.h"
#include "gst/cropper/memory/pinned.h"
#include "gst/cropper/memory/readers.h"
#include "gst/cropper/tensor-meta.h"
#include "gst/crops/crops-private.h"
#include "gst/regions/meta/anchor.h"
#include "gst/regions/meta/meta.h"

GST_DEBUG_CATEGORY (ccr_cropper_debug);
#define GST_CAT_DEFAULT ccr_cropper_debug

struct CcrCropper {
  GstElement *element;
  const CcrSettings *settings;
  CcrBatchMaker *maker;
  GstAllocator *pinned;        /* NULL on the CPU */
  CcrCompany company;          /* on a GPU */
  GstMiniObject *stream_owner; /* of the stream that the plan has borrowed */
  GQuark tensor_id;
  const char *logged_path, *logged_kernel;

  /* Of the current caps. */
  GstVideoInfo video;
  gboolean at_device;

  /* Of the last frame, and nearly always of the next. */
  CcrDirection direction;
  CcrFrame format;
};

static gboolean
open_backend (CcrCropper *cropper, const CcrBackend *backend, GError **error)
{
  cropper->maker = ccr_batch_maker_new (backend, cropper->settings, error);
  return cropper->maker != NULL;
}

static gboolean
choose_backend (CcrCropper *cropper, GError **error)
{
  const CcrBackendChoice choice = cropper->settings->backend;
  g_autoptr (GError) cause = NULL;

  if (choice != CCR_BACKEND_CPU && open_backend (cropper, ccr_cuda_backend (), &cause)) {
    GST_INFO_OBJECT (cropper->element, "Back end: CUDA, on GPU %d, as backend=%s",
                     cropper->maker->context->device->id,
                     ccr_properties_nick (ccr_cropper_properties, "backend", choice));
    return TRUE;
  }
  if (choice == CCR_BACKEND_CUDA) {
    g_propagate_prefixed_error (error, g_steal_pointer (&cause), "backend=cuda cannot start: ");
    return FALSE;
  }
  if (!open_backend (cropper, ccr_cpu_backend (), error))
    return FALSE;
  GST_INFO_OBJECT (cropper->element, "Back end: the CPU, as %s",
                   cause ? cause->message : "backend=cpu");
  if (cause != NULL)
    GST_ELEMENT_INFO (cropper->element, RESOURCE, NOT_FOUND,
                      ("Cropping on the CPU, without CUDA: %s", cause->message),
                      ("Cropping on the CPU, without CUDA: %s", cause->message));
  return TRUE;
}

CcrCropper *
ccr_cropper_new (GstElement *element, const CcrSettings *settings, GError **error)
{
  g_autofree CcrCropper *cropper = g_new0 (CcrCropper, 1);

  cropper->element = element;
  cropper->settings = settings;
  cropper->direction = settings->direction;
  cropper->tensor_id = g_quark_from_static_string (settings->tensor_id);
  if (!choose_backend (cropper, error))
    return NULL;
  if (cropper->maker->context->backend->has_device_memory)
    cropper->pinned = ccr_pinned_allocator_new (cropper->maker->context);
  return g_steal_pointer (&cropper);
}

void
ccr_cropper_free (CcrCropper *cropper)
{
  if (cropper->pinned != NULL) {
    ccr_pinned_allocator_close (cropper->pinned);
    gst_object_unref (cropper->pinned);
  }
  ccr_batch_maker_free (cropper->maker);
  gst_clear_mini_object (&cropper->stream_owner);
  ccr_readers_join (&cropper->company, NULL);
  g_free (cropper);
}

GstStructure *
ccr_cropper_stats (CcrCropper *cropper)
{
  return ccr_batch_maker_stats (cropper ? cropper->maker : NULL);
}

void
ccr_cropper_propose_allocation (CcrCropper *cropper, GstQuery *query)
{
  ccr_allocation_propose (query, cropper->pinned);
}

/* Does the start-up work for frames that are shown so. */
static gboolean
prepare_view (CcrCropper *cropper, const CcrView *view, GError **error)
{
  const GstVideoInfo *video = &cropper->video;
  const gint par[2] = { video->par_n, video->par_d };
  const double pixel_aspect =
      par[0] > 0 && par[1] > 0 ? (double) par[view->turn.transposes] / par[!view->turn.transposes]
                               : 1;

  ccr_frame_init (&cropper->format, video, view);
  return ccr_batch_maker_prepare (cropper->maker, &cropper->format,
                                  cropper->at_device ? CCR_FRAME_DEVICE : CCR_FRAME_PAGEABLE, view,
                                  pixel_aspect, error);
}

gboolean
ccr_cropper_set_caps (CcrCropper *cropper, GstCaps *caps, GError **error)
{
  GstVideoInfo *video = &cropper->video;

  cropper->at_device =
      gst_caps_features_contains (gst_caps_get_features (caps, 0), CCR_CUDA_MEMORY_FEATURE);
  if (!ccr_video_info_from_caps (video, caps, &cropper->settings->colorimetry))
    return ccr_fail (error, CCR_ERROR_INVALID, "the caps do not describe a frame that can exist");
  if (video->interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
    return ccr_fail (error, CCR_ERROR_INVALID,
                     "interlace-mode=alternate gives single fields; deinterlace before detecting");

  /* Tags and crop metadata come later, and are likeliest to stay as they were. */
  const CcrView view = { .whole = { video->width, video->height },
                         .size = { video->width, video->height },
                         .turn = cropper->maker->view.turn };
  return prepare_view (cropper, &view, error);
}

GstBuffer *
ccr_cropper_copy_buffer (CcrCropper *cropper, GstBuffer *buffer)
{
  return ccr_regions_copy_buffer (buffer, &cropper->video);
}

void
ccr_cropper_follow (CcrCropper *cropper, GstEvent *event)
{
  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP ||
      GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START)
    ccr_tracks_clear (cropper->maker->tracks);
  if (GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START && cropper->pinned != NULL)
    ccr_readers_join (&cropper->company, event);
  ccr_direction_follow (&cropper->direction, event);
}

const CcrView *
ccr_cropper_look (CcrCropper *cropper, const CcrSurvey *survey, GError **error)
{
  const CcrTurn turn = ccr_direction_turn (&cropper->direction, cropper->element->sinkpads->data);
  const gboolean is_cut = ccr_survey_find (survey, GST_VIDEO_CROP_META_API_TYPE) != NULL;
  CcrView view;

  return ccr_view_init (&view, is_cut ? survey->buffer : NULL, &cropper->video, turn, error) &&
                 (ccr_view_equals (&view, &cropper->maker->view) ||
                  prepare_view (cropper, &view, error))
             ? &cropper->maker->view
             : NULL;
}

/* A reference to them, in shown pixels. */
static CcrRegionList *
collect_regions (CcrCropper *cropper, const CcrSurvey *survey, const CcrSnapshot *snapshot)
{
  GstBuffer *buffer = survey->buffer;
  const CcrView *view = &cropper->maker->view;
  CcrRegionList *own = cropper->maker->regions;
  /* A gap may have no pixels, but videorate's repeated frames are flagged so too. */
  const gboolean has_pixels = !GST_BUFFER_FLAG_IS_SET (buffer, GST_BUFFER_FLAG_GAP) ||
                              ccr_frame_fits_caps (buffer, &cropper->video, NULL);

  if (has_pixels && !snapshot->whole_frame && snapshot->boxes == NULL) {
    g_autoptr (CcrRegionList) stored = ccr_regions_get (survey, view->whole[0], view->whole[1]);

    if (!ccr_view_moves (view))
      return g_steal_pointer (&stored);
    ccr_view_show_regions (view, ccr_region_list_assign (own, stored));
    return ccr_region_list_ref (own);
  }

  ccr_region_list_clear (own);
  if (has_pixels && snapshot->whole_frame)
    ccr_region_list_add (own, &(CcrBox){ 0, 0, ccr_view_side (view, 0), ccr_view_side (view, 1) });
  else
    for (guint i = 0; has_pixels && i < snapshot->boxes->len; i++)
      ccr_region_list_add (own, &g_array_index (snapshot->boxes, CcrBox, i));
  return ccr_region_list_ref (own);
}

static void
select_regions (CcrCropper *cropper, const CcrRegionList *regions, const CcrSnapshot *snapshot)
{
  const guint excess = ccr_batch_maker_select (cropper->maker, regions, snapshot);
  const guint most = cropper->settings->max_crops;

  if (excess > 0 && cropper->maker->tallies[CCR_SKIPPED_OVERFLOW] == excess)
    GST_ELEMENT_WARNING (cropper->element, STREAM, FAILED,
                         ("A frame has %u regions, more than max-crops=%u; the most confident are "
                          "kept, here and from now on",
                          most + excess, most),
                         (NULL));
}

/* Queues the crops. `*must_wait` is what the frame cannot be pushed before, or NULL. */
static CcrTensor *
submit (CcrCropper *cropper, const CcrMappedFrame *mapped, const CcrSnapshot *snapshot,
        CcrFence **must_wait, GError **error)
{
  const guint n_croppers = ccr_readers_count (&cropper->company);
  const gboolean shares =
      n_croppers > 1 && (mapped->is_guarded || mapped->place == CCR_FRAME_PAGEABLE);
  g_autoptr (CcrReaders) readers =
      mapped->is_guarded || shares
          ? ccr_readers_lock (gst_buffer_peek_memory (mapped->video.buffer, 0))
          : NULL;
  CcrRequest request =
      ccr_batch_maker_request (cropper->maker, snapshot, &mapped->frame, mapped->place);

  request.upload = shares ? &readers->upload : NULL;
  if (!ccr_plan_use_stream (cropper->maker->plan, mapped->cuda.stream, error))
    return NULL;
  gst_mini_object_replace (&cropper->stream_owner, mapped->cuda.stream_owner);

  CcrTensor *batch = ccr_plan_submit (cropper->maker->plan, &request, must_wait, error);
  if (shares && readers->upload.n_users >= n_croppers)
    ccr_upload_clear (&readers->upload);
  if (mapped->is_guarded && *must_wait != NULL) {
    ccr_fences_add (&readers->fences, *must_wait);
    g_clear_pointer (must_wait, ccr_fence_unref);
  }
  return batch;
}

static void
log_change (CcrCropper *cropper, const char **logged, const char *subject, const char *now)
{
  if (*logged != now)
    GST_INFO_OBJECT (cropper->element, "%s %s", subject, now);
  *logged = now;
}

static GstCrops *
crop_frame (CcrCropper *cropper, GstBuffer *buffer, const CcrSnapshot *snapshot, GError **error)
{
  g_autoptr (CcrFence) must_wait = NULL;
  CcrMappedFrame mapped;

  if (!ccr_frame_map (&mapped, buffer, &cropper->video, &cropper->maker->view, &cropper->format,
                      cropper->maker->context, error))
    return NULL;
  log_change (cropper, &cropper->logged_path, "Frames are", mapped.path);

  g_autoptr (CcrTensor) batch = submit (cropper, &mapped, snapshot, &must_wait, error);
  const gboolean queued =
      batch != NULL && (!cropper->settings->prefetch || ccr_tensor_prefetch (batch, error));

  /* What the device reads is the buffer's own memory, which stays where it is. */
  ccr_frame_unmap (&mapped);
  if (queued)
    log_change (cropper, &cropper->logged_kernel, "Kernel:", cropper->maker->context->kernel);

  g_autoptr (GstCrops) crops = queued ? ccr_batch_maker_finish (cropper->maker, batch) : NULL;
  return must_wait == NULL || ccr_fence_finish (must_wait, queued ? error : NULL)
             ? g_steal_pointer (&crops)
             : NULL;
}

GstCrops *
ccr_cropper_crop (CcrCropper *cropper, const CcrSurvey *survey, const CcrSnapshot *snapshot,
                  GError **error)
{
  GstBuffer *buffer = survey->buffer;
  g_autoptr (CcrRegionList) regions = collect_regions (cropper, survey, snapshot);

  select_regions (cropper, regions, snapshot);
  GST_LOG_OBJECT (cropper->element, "Frame at %" GST_TIME_FORMAT ": %u regions, %u crops",
                  GST_TIME_ARGS (GST_BUFFER_PTS (buffer)), regions->regions->len,
                  cropper->maker->count);
  return cropper->maker->count > 0 ? crop_frame (cropper, buffer, snapshot, error)
                                   : ccr_batch_maker_finish (cropper->maker, NULL);
}

gboolean
ccr_cropper_process (CcrCropper *cropper, GstBuffer *buffer, const CcrSnapshot *snapshot,
                     GError **error)
{
  const char *tensor_id = cropper->settings->tensor_id;

  ccr_regions_prefetch (buffer);
  const CcrSurvey survey = ccr_survey (buffer);
  GstStructure *attached =
      ccr_crops_meta_structure (ccr_survey_find (&survey, ccr_crops_meta_api ()));
  if (attached != NULL && gst_structure_has_field_typed (attached, tensor_id, GST_TYPE_STRUCTURE))
    return ccr_fail (error, CCR_ERROR_INVALID,
                     "the buffer already has crops with tensor-id=%s; give each element its own",
                     tensor_id);

  g_autoptr (GstCrops) crops = ccr_cropper_look (cropper, &survey, error)
                                   ? ccr_cropper_crop (cropper, &survey, snapshot, error)
                                   : NULL;
  if (crops == NULL)
    return FALSE;
  ccr_crops_meta_add (buffer, attached, crops);
  ccr_tensor_meta_add (buffer, cropper->tensor_id, crops);
  ccr_anchor_add (&survey, tensor_id, snapshot->selection.track_interval,
                  ccr_tracks_resting (cropper->maker->tracks));
  return TRUE;
}
