/* Turns each frame into a contact sheet of its crops, de-normalised: what the model sees.
 *
 *   gst-launch-1.0 videotestsrc ! cudacropresize regions=0,0,160,120:160,120,160,120 \
 *     ! cropmosaic ! videoconvert ! autovideosink
 */
#include <gst/base/gstbasetransform.h>

#include "gst/elements/elements.h"
#include "gst/output/sheet.h"

#define DEFAULT_WIDTH 1280
#define DEFAULT_HEIGHT 720
#define MAX_SIDE 16384

G_DECLARE_FINAL_TYPE (GstCropMosaic, gst_crop_mosaic, GST, CROP_MOSAIC, GstBaseTransform)

struct _GstCropMosaic {
  GstBaseTransform parent;
  _Atomic gint width, height;
  const char *_Atomic tensor_id;
  GstVideoInfo sheet_info;
};

G_DEFINE_TYPE (GstCropMosaic, gst_crop_mosaic, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (cropmosaic, "cropmosaic", GST_RANK_NONE, gst_crop_mosaic_get_type ())

enum {
  PROP_WIDTH = 1,
  PROP_HEIGHT,
  PROP_TENSOR_ID
};

static GstStaticPadTemplate sink_template = GST_STATIC_PAD_TEMPLATE (
    "sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS (CCR_CONSUMER_CAPS));
static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE (
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS (GST_VIDEO_CAPS_MAKE ("RGB")));

/* The two sides share only their frame rate. */
static GstCaps *
transform_caps (GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, GstCaps *filter)
{
  GstCropMosaic *self = GST_CROP_MOSAIC (base);
  g_autoptr (GstCaps) result = gst_caps_new_empty ();
  for (guint i = 0; i < gst_caps_get_size (caps); i++) {
    GstCaps *other =
        direction == GST_PAD_SRC
            ? gst_static_pad_template_get_caps (&sink_template)
            : gst_caps_new_simple ("video/x-raw", "format", G_TYPE_STRING, "RGB", "width",
                                   G_TYPE_INT, self->width, "height", G_TYPE_INT, self->height,
                                   "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
    other = gst_caps_make_writable (other);
    const GValue *rate = gst_structure_get_value (gst_caps_get_structure (caps, i), "framerate");
    if (rate != NULL)
      gst_caps_set_value (other, "framerate", rate);
    result = gst_caps_merge (result, other);
  }
  return filter == NULL ? g_steal_pointer (&result)
                        : gst_caps_intersect_full (filter, result, GST_CAPS_INTERSECT_FIRST);
}

static gboolean
set_caps (GstBaseTransform *base, GstCaps *frame_caps, GstCaps *sheet_caps)
{
  return gst_video_info_from_caps (&GST_CROP_MOSAIC (base)->sheet_info, sheet_caps);
}

static gboolean
transform_size (GstBaseTransform *base, GstPadDirection direction, GstCaps *caps, gsize size,
                GstCaps *other_caps, gsize *other_size)
{
  *other_size = GST_VIDEO_INFO_SIZE (&GST_CROP_MOSAIC (base)->sheet_info);
  return direction == GST_PAD_SINK;
}

static gboolean
propose_allocation (GstBaseTransform *base, GstQuery *decide_query, GstQuery *query)
{
  return ccr_consumer_propose_allocation (query);
}

/* The frame's metadata and its field flags say nothing of the sheet. */
static gboolean
copy_metadata (GstBaseTransform *base, GstBuffer *frame, GstBuffer *sheet)
{
  return gst_buffer_copy_into (sheet, frame, GST_BUFFER_COPY_TIMESTAMPS, 0, (gsize) -1);
}

static GstFlowReturn
transform (GstBaseTransform *base, GstBuffer *frame, GstBuffer *output)
{
  GstCropMosaic *self = GST_CROP_MOSAIC (base);
  g_autoptr (CcrHostCrops) host = ccr_host_crops_read (GST_ELEMENT (self), frame, self->tensor_id);
  if (host == NULL)
    return GST_FLOW_ERROR;

  GstVideoFrame sheet;
  if (!gst_video_frame_map (&sheet, &self->sheet_info, output, GST_MAP_WRITE)) {
    GST_ELEMENT_ERROR (self, RESOURCE, WRITE,
                       ("The next element's buffers cannot be written; put videoconvert before it"),
                       (NULL));
    return GST_FLOW_ERROR;
  }
  ccr_sheet_draw (host, &sheet);
  gst_video_frame_unmap (&sheet);
  return GST_FLOW_OK;
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstCropMosaic *self = GST_CROP_MOSAIC (object);
  switch (id) {
  case PROP_WIDTH:
    self->width = g_value_get_int (value);
    break;
  case PROP_HEIGHT:
    self->height = g_value_get_int (value);
    break;
  case PROP_TENSOR_ID:
    self->tensor_id = g_intern_string (g_value_get_string (value));
    break;
  default:
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
}

static void
get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  GstCropMosaic *self = GST_CROP_MOSAIC (object);
  switch (id) {
  case PROP_WIDTH:
    g_value_set_int (value, self->width);
    break;
  case PROP_HEIGHT:
    g_value_set_int (value, self->height);
    break;
  case PROP_TENSOR_ID:
    g_value_set_string (value, self->tensor_id);
    break;
  default:
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
}

static void
gst_crop_mosaic_class_init (GstCropMosaicClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;

  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY;
  g_object_class_install_property (
      object_class, PROP_WIDTH,
      g_param_spec_int ("width", "Width", "Width of the sheet", 1, MAX_SIDE, DEFAULT_WIDTH, flags));
  g_object_class_install_property (object_class, PROP_HEIGHT,
                                   g_param_spec_int ("height", "Height", "Height of the sheet", 1,
                                                     MAX_SIDE, DEFAULT_HEIGHT, flags));
  g_object_class_install_property (object_class, PROP_TENSOR_ID, ccr_consumer_tensor_id_spec ());

  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  gst_element_class_add_static_pad_template (element_class, &sink_template);
  gst_element_class_add_static_pad_template (element_class, &src_template);
  gst_element_class_set_static_metadata (element_class, "Crop mosaic", "Filter/Video",
                                         "Shows each frame's crops on a contact sheet", CCR_AUTHOR);

  GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS (klass);
  transform_class->transform_caps = transform_caps;
  transform_class->set_caps = set_caps;
  transform_class->transform_size = transform_size;
  transform_class->propose_allocation = propose_allocation;
  transform_class->copy_metadata = copy_metadata;
  transform_class->transform = transform;
}

static void
gst_crop_mosaic_init (GstCropMosaic *self)
{
  self->width = DEFAULT_WIDTH;
  self->height = DEFAULT_HEIGHT;
}
