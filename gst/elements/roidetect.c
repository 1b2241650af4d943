/* roidetect runs a detector on each frame, and gives the frame a region for each object.
 *
 *   gst-launch-1.0 filesrc location=street.mp4 ! decodebin ! roidetect model=yolox.onnx \
 *     ! roitrack ! roiencode ! filesink location=street.jsonl
 */
#include "gst/cropper/cropper.h"
#include "gst/cropper/frame.h"
#include "gst/cropper/memory/sharing.h"
#include "gst/cropper/parse.h"
#include "gst/elements/elements.h"
#include "gst/infer/detector.h"
#include "gst/regions/meta/meta.h"
#include "gst/regions/skipped.h"
#include "ops/model/detectors/tiling.h"

G_DECLARE_FINAL_TYPE (GstRoiDetect, gst_roi_detect, GST, ROI_DETECT, GstCropsInfer)

struct _GstRoiDetect {
  GstCropsInfer parent;
  CcrDetectorParams params;
  gint family, tile_size;
  guint interval;
  double tile_overlap;
  char *within;
  GstContext *cuda_context;
  CcrLabels labels; /* from start to stop */

  /* The sink pad's thread's. The first four are NULL until the model's input has a size. */
  CcrDetector *detector;
  CcrSettings *settings;
  CcrSnapshot *snapshot;
  CcrCropper *cropper;
  gint shown[2]; /* the frames' size that those, and the tiles, are for */
  guint64 n_frames;

  /* The source pad's thread's. */
  CcrRegionList *regions;
};

G_DEFINE_TYPE (GstRoiDetect, gst_roi_detect, gst_crops_infer_get_type ())
GST_ELEMENT_REGISTER_DEFINE (roidetect, "roidetect", GST_RANK_NONE, gst_roi_detect_get_type ())

GST_DEBUG_CATEGORY_STATIC (category);

#define FIELD(name) offsetof (GstRoiDetect, name)

static const CcrFamily *const families[] = { NULL,
                                             &ccr_yolo_family,
                                             &ccr_yolov5_family,
                                             &ccr_yolox_family,
                                             &ccr_detr_family,
                                             &ccr_rt_detr_family,
                                             &ccr_yunet_family };

/* clang-format off */
static const CcrProperty properties[] = {
  CCR_INFER_PROPERTIES,
  { "family", "Family", "How the model wants its pictures, and what its outputs mean",
    FIELD (family), .enum_name = "GstRoiDetectFamily",
    CCR_CHOICES ({ 0, "By the model's metadata and shapes", "auto" },
                 { 1, "Ultralytics YOLO 8 and later", "yolo" },
                 { 2, "YOLOv5", "yolov5" },
                 { 3, "YOLOX", "yolox" },
                 { 4, "DETR", "detr" },
                 { 5, "RT-DETR", "rt-detr" },
                 { 6, "YuNet, for faces", "yunet" }) },
  { "width", "Width", "Of the input of a model that takes any; 0 is the family's usual one",
    FIELD (params.width), .type = G_TYPE_INT, .max = CCR_MAX_CROP_SIDE },
  { "height", "Height", "Of the input of a model that takes any; 0 is the family's usual one",
    FIELD (params.height), .type = G_TYPE_INT, .max = CCR_MAX_CROP_SIDE },
  { "labels", "Labels", "Find only these classes: names or numbers, separated by commas",
    FIELD (params.wanted), .type = G_TYPE_STRING },
  { "min-confidence", "Minimum confidence", "Give no box whose confidence is lower",
    FIELD (params.min_confidence), .type = G_TYPE_DOUBLE, .max = 1, .number = 0.25 },
  { "iou-threshold", "IoU threshold", "Of two boxes of a class that overlap more, one is dropped",
    FIELD (params.iou_threshold), .type = G_TYPE_DOUBLE, .max = 1, .number = 0.45 },
  { "max-detections", "Maximum detections", "Beyond this many a frame, the most confident are kept",
    FIELD (params.max_detections), .type = G_TYPE_UINT, .min = 1, .max = 10000, .number = 300 },
  { "interval", "Interval", "Detect on one frame in this many; roitrack carries the boxes between",
    FIELD (interval), .type = G_TYPE_UINT, .min = 1, .max = G_MAXINT, .number = 1 },
  { "tile-size", "Tile size", "Also look at square tiles of this many pixels; 0 is none",
    FIELD (tile_size), .type = G_TYPE_INT, .max = CCR_MAX_FRAME_SIDE },
  { "tile-overlap", "Tile overlap", "The fraction of a tile that the next one covers too",
    FIELD (tile_overlap), .type = G_TYPE_DOUBLE, .max = 0.9, .number = 0.2 },
  { "within", "Within", "Look inside the regions with these labels, and not at the frame",
    FIELD (within), .type = G_TYPE_STRING },
  { NULL },
};
/* clang-format on */

static void
unprepare (GstRoiDetect *self)
{
  g_clear_pointer (&self->cropper, ccr_cropper_free);
  g_clear_pointer (&self->snapshot, ccr_snapshot_unref);
  g_clear_pointer (&self->settings, ccr_settings_free);
  g_clear_pointer (&self->detector, ccr_detector_unref);
}

static gboolean
make_cropper (GstRoiDetect *self, gint device_id, GError **error)
{
  CcrProperties crop = { 0 };

  ccr_properties_init (ccr_cropper_properties, &crop);
  ccr_detector_describe_input (self->detector, &crop);
  crop.regions = ccr_text_is_set (self->within) ? NULL : g_strdup ("frame");
  crop.labels = g_strdup (self->within);
  crop.video_direction = GST_VIDEO_ORIENTATION_AUTO;
  crop.backend = self->parent.properties.backend;
  crop.cuda_device_id = device_id;
  crop.max_crops = CCR_MAX_TILES + 1;
  crop.max_memory = G_MAXUINT64;
  self->settings = ccr_settings_new (&crop, error);
  self->snapshot = self->settings ? ccr_snapshot_new (&crop, self->settings, error) : NULL;
  self->cropper =
      self->snapshot ? ccr_cropper_new (GST_ELEMENT (self), self->settings, error) : NULL;
  ccr_properties_clear (ccr_cropper_properties, &crop);
  return self->cropper != NULL;
}

/* Loads the model, and makes what crops the frames for it. */
static gboolean
prepare (GstRoiDetect *self, double frame_aspect, GError **error)
{
  g_autoptr (CcrDevice) gpu =
      self->parent.properties.backend == CCR_BACKEND_CPU
          ? NULL
          : ccr_device_get (ccr_cuda_backend (),
                            ccr_sharing_device (GST_ELEMENT (self), &self->cuda_context), NULL);
  CcrDetector *detector =
      ccr_detector_new (&self->parent, &self->params, frame_aspect, gpu ? gpu->id : -1, error);

  unprepare (self);
  self->detector = detector;
  return detector != NULL && make_cropper (self, gpu ? gpu->id : -1, error);
}

static gboolean
follows_frames (const GstRoiDetect *self)
{
  return !ccr_text_is_set (self->within) && self->tile_size == 0 &&
         !ccr_detector_suits_any_frame (self->parent.file, &self->params);
}

static gboolean
start (GstCropsInfer *infer, GError **error)
{
  GstRoiDetect *self = GST_ROI_DETECT (infer);

  self->params.family = families[self->family];
  self->params.labels = &self->labels;
  self->params.has_tiles = self->tile_size > 0;
  self->regions = ccr_region_list_new ();
  self->shown[0] = self->shown[1] = 0;
  if (self->tile_size > 0 && ccr_text_is_set (self->within))
    return CCR_REFUSE (error, "tile-size and within are both set; choose one");
  return ccr_labels_read (&self->labels, infer->properties.labels_file, infer->file, error) &&
         (follows_frames (self) || prepare (self, 1, error));
}

static void
stop (GstCropsInfer *infer)
{
  GstRoiDetect *self = GST_ROI_DETECT (infer);

  unprepare (self);
  g_clear_pointer (&self->regions, ccr_region_list_unref);
  ccr_labels_clear (&self->labels);
}

static gboolean
tell_cropper (GstRoiDetect *self, GstEvent *event, GError **error)
{
  GstCaps *caps;

  ccr_cropper_follow (self->cropper, event);
  if (GST_EVENT_TYPE (event) != GST_EVENT_CAPS)
    return TRUE;
  gst_event_parse_caps (event, &caps);
  return ccr_cropper_set_caps (self->cropper, caps, error);
}

static gboolean
follow (GstCropsInfer *infer, GstEvent *event, GError **error)
{
  GstRoiDetect *self = GST_ROI_DETECT (infer);

  if (GST_EVENT_TYPE (event) == GST_EVENT_FLUSH_STOP ||
      GST_EVENT_TYPE (event) == GST_EVENT_STREAM_START)
    self->n_frames = 0;
  return self->cropper == NULL || tell_cropper (self, event, error);
}

static gboolean
collect_event (GstPad *pad, GstEvent **event, gpointer events)
{
  g_ptr_array_add (events, gst_event_ref (*event));
  return TRUE;
}

/* For a model whose input has the frames' shape. The new cropper has missed the stream's events. */
static gboolean
prepare_late (GstRoiDetect *self, gint width, gint height, GError **error)
{
  g_autoptr (GPtrArray) events = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_event_unref);
  gboolean done = prepare (self, (double) width / height, error);

  self->shown[0] = width;
  self->shown[1] = height;
  gst_pad_sticky_events_foreach (self->parent.sink_pad, collect_event, events);
  for (guint i = 0; i < events->len && done; i++)
    done = tell_cropper (self, events->pdata[i], error);
  gst_pad_push_event (self->parent.sink_pad, gst_event_new_reconfigure ());
  return done;
}

/* Makes ready for a frame as it is shown. */
static gboolean
look (GstRoiDetect *self, const CcrPassenger *passenger, const CcrSurvey *frame, GError **error)
{
  const CcrView *view = self->cropper != NULL || prepare_late (self, passenger->video.width,
                                                               passenger->video.height, error)
                            ? ccr_cropper_look (self->cropper, frame, error)
                            : NULL;
  if (view == NULL)
    return FALSE;

  const gint width = ccr_view_side (view, 0), height = ccr_view_side (view, 1);
  if (width == self->shown[0] && height == self->shown[1])
    return TRUE;
  if (follows_frames (self))
    return prepare_late (self, width, height, error) &&
           ccr_cropper_look (self->cropper, frame, error) != NULL;
  if (self->tile_size > 0) {
    g_clear_pointer (&self->snapshot->boxes, g_array_unref);
    self->snapshot->whole_frame = FALSE;
    self->snapshot->boxes =
        ccr_tiling_lay (width, height, self->tile_size, self->tile_overlap, error);
    if (self->snapshot->boxes == NULL)
      return FALSE;
  }
  self->shown[0] = width;
  self->shown[1] = height;
  return TRUE;
}

static gboolean
submit (GstCropsInfer *infer, CcrPassenger *passenger, GError **error)
{
  GstRoiDetect *self = GST_ROI_DETECT (infer);

  if (self->n_frames++ % self->interval != 0)
    return TRUE;

  const CcrSurvey survey = ccr_survey (GST_BUFFER (passenger->object));
  return look (self, passenger, &survey, error) &&
         (passenger->crops = ccr_cropper_crop (self->cropper, &survey, self->snapshot, error)) !=
             NULL &&
         ccr_detector_submit (self->detector, infer, passenger, error);
}

static void
collect (GstCropsInfer *infer, const CcrPassenger *passenger, GstBuffer *frame)
{
  GstRoiDetect *self = GST_ROI_DETECT (infer);

  if (passenger->crops == NULL)
    ccr_frame_mark_skipped (frame);
  if (passenger->job == NULL)
    return;

  const GstCropsInfo *info = gst_crops_get_info (passenger->crops);
  ccr_regions_read (self->regions, frame, (gint) info->frame_width, (gint) info->frame_height);

  const guint n_invalid = ccr_detector_collect (passenger->reader, passenger, self->regions);
  ccr_regions_update (self->regions, frame, (gint) info->frame_width, (gint) info->frame_height);
  if (n_invalid > 0 && infer->counts[CCR_INFER_INVALID] == 0)
    GST_ELEMENT_WARNING (
        self, STREAM, FAILED,
        ("%s gave boxes that are not finite, which are dropped; stats counts them as invalid. "
         "Check family, and whether the model overflows in float16",
         infer->file->name),
        (NULL));
  infer->counts[CCR_INFER_INVALID] += n_invalid;
}

static gboolean
answer (GstCropsInfer *infer, GstQuery *query)
{
  GstRoiDetect *self = GST_ROI_DETECT (infer);

  if (GST_QUERY_TYPE (query) != GST_QUERY_ALLOCATION || self->cropper == NULL)
    return ccr_sharing_answer (GST_ELEMENT (self), &self->cuda_context, query);
  ccr_cropper_propose_allocation (self->cropper, query);
  return TRUE;
}

static void
set_context (GstElement *element, GstContext *context)
{
  GST_ELEMENT_CLASS (gst_roi_detect_parent_class)->set_context (element, context);
  ccr_sharing_offer (element, &GST_ROI_DETECT (element)->cuda_context, context, -1);
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  ccr_sharing_change_state (element, &GST_ROI_DETECT (element)->cuda_context, transition, -1);
  return GST_ELEMENT_CLASS (gst_roi_detect_parent_class)->change_state (element, transition);
}

static void
finalize (GObject *object)
{
  gst_context_replace (&GST_ROI_DETECT (object)->cuda_context, NULL);
  G_OBJECT_CLASS (gst_roi_detect_parent_class)->finalize (object);
}

static void
gst_roi_detect_class_init (GstRoiDetectClass *klass)
{
  static const CcrElementInfo info = {
    "roidetect",
    "Detect objects",
    "Filter/Analyzer/Video",
    "Runs an ONNX detector on each frame, and gives it a region for each object",
    &category,
    .pads = { { "sink", CCR_FRAME_CAPS }, { "src", CCR_FRAME_CAPS } },
    .properties = properties,
    .fixed_while_running = TRUE,
    .stats = ccr_infer_stats,
  };
  GstCropsInferClass *infer_class = (GstCropsInferClass *) klass;

  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->set_context = set_context;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  infer_class->start = start;
  infer_class->stop = stop;
  infer_class->follow = follow;
  infer_class->answer = answer;
  infer_class->submit = submit;
  infer_class->collect = collect;
  ccr_element_class_describe (klass, &info);
}

static void
gst_roi_detect_init (GstRoiDetect *self)
{
  self->parent.category = category;
}
