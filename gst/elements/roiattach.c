/* roiattach puts a file's detections on the frames of a video, as standard metadata.
 *
 *   gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! roiattach location=det.txt \
 *     ! cudacropresize ! cropsink location=out
 */
#include <gst/base/gstbasetransform.h>

#include "gst/elements/elements.h"
#include "gst/regions/direction.h"
#include "gst/regions/files/detections.h"
#include "gst/regions/meta/meta.h"
#include "gst/regions/numbering/timeline.h"
#include "gst/regions/view.h"
#include "ops/error.h"

#define GST_CAT_DEFAULT ccr_numbering_debug

#define GST_TYPE_ROI_ATTACH (gst_roi_attach_get_type ())
G_DECLARE_FINAL_TYPE (GstRoiAttach, gst_roi_attach, GST, ROI_ATTACH, GstBaseTransform)

struct _GstRoiAttach {
  GstBaseTransform parent;

  /* Properties, under the object lock. */
  char *location, *source;
  CcrFormat format;
  gint first_frame;
  guint frame_step;
  gboolean count_frames;
  GstVideoOrientationMethod video_direction;

  /* The streaming thread's. */
  char *name; /* of the file, for messages */
  CcrDetections *detections;
  CcrRegionList *regions; /* of the frame in hand */
  GstVideoInfo info;
  CcrDirection direction;
  CcrView view; /* of the frame in hand */
  CcrTimeline *timeline;
  guint step;
  gboolean saw_frame, matched, warned_unmatched, warned_doubt, warned_turn;
};

/* clang-format off */
static const CcrProperty properties[] = {
  { "location", "Location", "The detections: a file, a folder of files, or a pipe",
    offsetof (GstRoiAttach, location), .type = G_TYPE_STRING },
  { "format", "Format", "What the file holds", offsetof (GstRoiAttach, format),
    .type = G_TYPE_ENUM, .enum_type = ccr_format_get_type },
  { "first-frame", "First frame",
    "The file's number for the video's first frame (-1: the format's own)",
    offsetof (GstRoiAttach, first_frame),
    .type = G_TYPE_INT, .min = -1, .max = G_MAXINT, .number = -1 },
  { "count-frames", "Count frames", "Number the frames as they arrive, not by their timestamps",
    offsetof (GstRoiAttach, count_frames), .type = G_TYPE_BOOLEAN },
  { "frame-step", "Frame step",
    "The file numbers every nth picture, as Ultralytics' vid_stride does",
    offsetof (GstRoiAttach, frame_step), .type = G_TYPE_UINT, .min = 1, .max = G_MAXINT, .number = 1 },
  { "source", "Source", "Read only roiencode's lines of this source", offsetof (GstRoiAttach, source),
    .type = G_TYPE_STRING },
  { CCR_DIRECTION_PROPERTY, .offset = offsetof (GstRoiAttach, video_direction) },
  { NULL },
};
/* clang-format on */

G_DEFINE_TYPE (GstRoiAttach, gst_roi_attach, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (roiattach, "roiattach", GST_RANK_NONE, GST_TYPE_ROI_ATTACH)

static gboolean
start (GstBaseTransform *base)
{
  GstRoiAttach *self = GST_ROI_ATTACH (base);
  g_autoptr (GError) error = NULL;

  GST_OBJECT_LOCK (self);
  g_autofree char *location = g_strdup (self->location);
  g_autofree char *source = g_strdup (self->source);
  const CcrReadParams params = { self->format, self->first_frame, .source = source };
  const gboolean count_frames = self->count_frames;
  const GstVideoOrientationMethod video_direction = self->video_direction;
  self->step = self->frame_step;
  GST_OBJECT_UNLOCK (self);

  if (!ccr_direction_init (&self->direction, video_direction, &error)) {
    GST_ELEMENT_ERROR (self, LIBRARY, SETTINGS, ("%s", error->message), (NULL));
    return FALSE;
  }
  if (location == NULL || location[0] == '\0') {
    GST_ELEMENT_ERROR (self, RESOURCE, NOT_FOUND,
                       ("location is not set; set it to a file or a folder of detections"), (NULL));
    return FALSE;
  }
  self->detections = ccr_detections_read (location, params, &error);
  if (self->detections == NULL) {
    if (error->code == CCR_ERROR_UNAVAILABLE)
      GST_ELEMENT_ERROR (self, RESOURCE, OPEN_READ, ("%s", error->message), (NULL));
    else
      GST_ELEMENT_ERROR (self, RESOURCE, READ, ("%s", error->message), (NULL));
    return FALSE;
  }
  for (guint i = 0; i < self->detections->warnings->len; i++) {
    const char *warning = self->detections->warnings->pdata[i];
    GST_ELEMENT_WARNING (self, RESOURCE, READ, ("%s", warning), (NULL));
  }

  self->name = g_filename_display_name (location);
  self->regions = ccr_region_list_new ();
  self->timeline = ccr_timeline_new (base->sinkpad, base->srcpad, count_frames);
  GST_INFO_OBJECT (self, "%s has %u rows, and frames are matched %s", self->name,
                   self->detections->rows->len,
                   ccr_detections_are_timed (self->detections) ? "by its timestamps"
                   : count_frames                              ? "by counting, as count-frames asks"
                                                               : "by their pictures' numbers");
  self->saw_frame = self->matched = FALSE;
  self->warned_unmatched = self->warned_doubt = self->warned_turn = FALSE;
  return TRUE;
}

static gboolean
stop (GstBaseTransform *base)
{
  GstRoiAttach *self = GST_ROI_ATTACH (base);

  g_clear_pointer (&self->detections, ccr_detections_free);
  g_clear_pointer (&self->regions, ccr_region_list_unref);
  g_clear_pointer (&self->timeline, ccr_timeline_free);
  g_clear_pointer (&self->name, g_free);
  return TRUE;
}

static gboolean
set_caps (GstBaseTransform *base, GstCaps *in, GstCaps *out)
{
  return gst_video_info_from_caps (&GST_ROI_ATTACH (base)->info, in);
}

static void
warn_doubt (GstRoiAttach *self, const char *cause)
{
  if (!self->warned_doubt)
    GST_ELEMENT_WARNING (
        self, STREAM, FAILED,
        ("Cannot be sure which rows of %s belong to a frame: %s", self->name, cause), (NULL));
  self->warned_doubt = TRUE;
}

/* The file speaks of the picture as it is shown. */
static void
get_rows (GstRoiAttach *self, gint64 when, gint64 tolerance)
{
  const gboolean upright =
      ccr_detections_get (self->detections, when, tolerance, ccr_view_side (&self->view, 0),
                          ccr_view_side (&self->view, 1), self->regions);

  if (!upright && !self->warned_turn)
    GST_ELEMENT_WARNING (self, STREAM, FORMAT,
                         ("%s speaks of pictures that lie on their side, compared with this video; "
                          "set video-direction as it was set on roiencode",
                          self->name),
                         (NULL));
  self->warned_turn |= !upright;
  ccr_view_store_regions (&self->view, self->regions);
}

/* FALSE if a flush came first. */
static gboolean
find_by_number (GstRoiAttach *self, GstBuffer *frame)
{
  CcrFrameNumber picture;

  if (!ccr_timeline_number (self->timeline, frame, &self->info, &picture))
    return FALSE;
  if (picture.doubt != NULL)
    warn_doubt (self, picture.doubt);
  /* Ultralytics reads `vid_stride` pictures, and looks at the last of them. */
  if (picture.number >= 0 && picture.number % self->step == self->step - 1)
    get_rows (self, self->detections->first_frame + picture.number / self->step, 0);
  GST_LOG_OBJECT (
      self, "the frame at %" GST_TIME_FORMAT " is picture %" G_GINT64_FORMAT ", with %u rows",
      GST_TIME_ARGS (GST_BUFFER_PTS (frame)), picture.number, self->regions->regions->len);
  return TRUE;
}

static void
find_by_time (GstRoiAttach *self, GstBuffer *frame)
{
  /* Containers round timestamps, commonly to a millisecond. */
  const gint64 period = ccr_frame_period (&self->info);
  const gint64 tolerance_ns = period > 0 ? (period - 1) / 2 : (gint64) GST_MSECOND;
  gint64 time_ns;

  if (ccr_timeline_time (self->timeline, frame, &self->info, &time_ns))
    get_rows (self, time_ns, tolerance_ns);
  else
    warn_doubt (self, "the file has timestamps, but the frames have none");
  GST_LOG_OBJECT (self, "the frame at %" GST_TIME_FORMAT " has %u rows",
                  GST_TIME_ARGS (GST_BUFFER_PTS (frame)), self->regions->regions->len);
}

/* Not left to the base class, whose copy would lose detections in some releases, and which copies
 * even when there is nothing to add. */
static GstFlowReturn
prepare_output_buffer (GstBaseTransform *base, GstBuffer *in, GstBuffer **out)
{
  GstRoiAttach *self = GST_ROI_ATTACH (base);
  const CcrTurn turn = ccr_direction_turn (&self->direction, base->sinkpad);
  g_autoptr (GError) error = NULL;

  if (!ccr_view_init (&self->view, in, &self->info, turn, &error)) {
    ccr_element_post_error (self, error, TRUE);
    return GST_FLOW_ERROR;
  }
  ccr_region_list_clear (self->regions);
  if (ccr_detections_are_timed (self->detections))
    find_by_time (self, in);
  else if (!find_by_number (self, in))
    return GST_FLOW_FLUSHING;

  if (self->regions->regions->len == 0 || gst_buffer_is_writable (in))
    *out = in;
  else
    *out = ccr_regions_copy_buffer (in, &self->info);
  return GST_FLOW_OK;
}

static GstFlowReturn
transform_ip (GstBaseTransform *base, GstBuffer *buffer)
{
  GstRoiAttach *self = GST_ROI_ATTACH (base);

  self->saw_frame = TRUE;
  self->matched |= self->regions->regions->len > 0;
  ccr_regions_write (self->regions, buffer, self->view.whole[0], self->view.whole[1]);
  return GST_FLOW_OK;
}

static void
warn_if_unmatched (GstRoiAttach *self)
{
  const GArray *rows = self->detections->rows;

  if (!self->saw_frame || self->matched || self->warned_unmatched || rows->len == 0)
    return;
  self->warned_unmatched = TRUE;

  const gint64 first = g_array_index (rows, CcrRow, 0).when;
  const gint64 last = g_array_index (rows, CcrRow, rows->len - 1).when;
  g_autofree char *span =
      ccr_detections_are_timed (self->detections)
          ? g_strdup_printf ("timestamps run from %" GST_TIME_FORMAT " to %" GST_TIME_FORMAT
                             "; check that it belongs to this video",
                             GST_TIME_ARGS (first), GST_TIME_ARGS (last))
          : g_strdup_printf ("frames run from %" G_GINT64_FORMAT " to %" G_GINT64_FORMAT
                             "; check that it belongs to this video, or set first-frame",
                             first, last);
  GST_ELEMENT_WARNING (self, RESOURCE, READ,
                       ("No row of %s matched any frame. Its %s", self->name, span), (NULL));
}

static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstRoiAttach *self = GST_ROI_ATTACH (base);

  if (GST_EVENT_IS_SERIALIZED (event)) {
    ccr_timeline_follow (self->timeline, event);
    ccr_direction_follow (&self->direction, event);
  }
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS)
    warn_if_unmatched (self);
  return GST_BASE_TRANSFORM_CLASS (gst_roi_attach_parent_class)->sink_event (base, event);
}

static void
gst_roi_attach_init (GstRoiAttach *self)
{
}

static void
gst_roi_attach_class_init (GstRoiAttachClass *klass)
{
  static const CcrElementInfo info = {
    "roiattach",
    "Attach regions",
    "Filter/Video/Metadata",
    "Puts a file's detections on the frames of a video",
    &ccr_numbering_debug,
    .pads = { { "sink", CCR_ANY_VIDEO }, { "src", CCR_ANY_VIDEO } },
    .properties = properties,
  };
  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);

  transform_class->start = start;
  transform_class->stop = stop;
  transform_class->set_caps = set_caps;
  transform_class->sink_event = sink_event;
  transform_class->prepare_output_buffer = prepare_output_buffer;
  transform_class->transform_ip = transform_ip;
  ccr_element_class_describe (klass, &info);
}
