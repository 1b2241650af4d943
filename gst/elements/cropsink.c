/* Saves each frame's crops in a folder, as .npy files with an index:
 *
 *   gst-launch-1.0 videotestsrc num-buffers=30 ! cudacropresize regions=40,40,120,160 \
 *     ! cropsink location=out
 */
#include <gst/base/gstbasesink.h>

#include "gst/elements/elements.h"
#include "gst/output/folder.h"

G_DECLARE_FINAL_TYPE (GstCropSink, gst_crop_sink, GST, CROP_SINK, GstBaseSink)

struct _GstCropSink {
  GstBaseSink parent;
  char *location; /* under the object's lock */
  _Atomic gboolean overwrite;
  const char *_Atomic tensor_id;
  CcrFolder *folder;
};

G_DEFINE_TYPE (GstCropSink, gst_crop_sink, GST_TYPE_BASE_SINK)
GST_ELEMENT_REGISTER_DEFINE (cropsink, "cropsink", GST_RANK_NONE, gst_crop_sink_get_type ())

enum {
  PROP_LOCATION = 1,
  PROP_OVERWRITE,
  PROP_TENSOR_ID
};

static GstStaticPadTemplate sink_template =
    GST_STATIC_PAD_TEMPLATE ("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS_ANY);

static gboolean
open_folder (GstCropSink *self)
{
  g_autofree char *location = NULL;
  g_object_get (self, "location", &location, NULL);
  if (location == NULL || *location == '\0') {
    GST_ELEMENT_ERROR (self, RESOURCE, NOT_FOUND,
                       ("location is not set; set it to the folder for the crops"), (NULL));
    return FALSE;
  }

  g_autoptr (GError) error = NULL;
  self->folder = ccr_folder_open (location, self->overwrite, &error);
  if (self->folder == NULL)
    ccr_consumer_post_error (GST_ELEMENT (self), error);
  return self->folder != NULL;
}

/* The base class's start() comes a state sooner, which would fix `location` in READY already. */
static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstCropSink *self = GST_CROP_SINK (element);
  const gboolean starting = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
  if (starting && !open_folder (self))
    return GST_STATE_CHANGE_FAILURE;

  const GstStateChangeReturn result =
      GST_ELEMENT_CLASS (gst_crop_sink_parent_class)->change_state (element, transition);
  if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
      (starting && result == GST_STATE_CHANGE_FAILURE))
    g_clear_pointer (&self->folder, ccr_folder_close);
  return result;
}

static GstFlowReturn
render (GstBaseSink *sink, GstBuffer *buffer)
{
  GstCropSink *self = GST_CROP_SINK (sink);
  g_autoptr (CcrHostCrops) host = ccr_host_crops_read (GST_ELEMENT (self), buffer, self->tensor_id);
  if (host == NULL)
    return GST_FLOW_ERROR;

  g_autoptr (GError) error = NULL;
  if (!ccr_folder_add (self->folder, host, GST_BUFFER_PTS (buffer), &error)) {
    ccr_consumer_post_error (GST_ELEMENT (self), error);
    return GST_FLOW_ERROR;
  }
  return GST_FLOW_OK;
}

static gboolean
handle_event (GstBaseSink *sink, GstEvent *event)
{
  GstCropSink *self = GST_CROP_SINK (sink);
  g_autoptr (GError) error = NULL;
  if (GST_EVENT_TYPE (event) == GST_EVENT_EOS && !ccr_folder_finish (self->folder, &error)) {
    ccr_consumer_post_error (GST_ELEMENT (self), error);
    gst_event_unref (event);
    return FALSE;
  }
  return GST_BASE_SINK_CLASS (gst_crop_sink_parent_class)->event (sink, event);
}

static gboolean
propose_allocation (GstBaseSink *sink, GstQuery *query)
{
  return ccr_consumer_propose_allocation (query);
}

static void
set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  GstCropSink *self = GST_CROP_SINK (object);
  switch (id) {
  case PROP_LOCATION:
    GST_OBJECT_LOCK (self);
    g_free (self->location);
    self->location = g_value_dup_string (value);
    GST_OBJECT_UNLOCK (self);
    break;
  case PROP_OVERWRITE:
    self->overwrite = g_value_get_boolean (value);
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
  GstCropSink *self = GST_CROP_SINK (object);
  switch (id) {
  case PROP_LOCATION:
    GST_OBJECT_LOCK (self);
    g_value_set_string (value, self->location);
    GST_OBJECT_UNLOCK (self);
    break;
  case PROP_OVERWRITE:
    g_value_set_boolean (value, self->overwrite);
    break;
  case PROP_TENSOR_ID:
    g_value_set_string (value, self->tensor_id);
    break;
  default:
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
  }
}

static void
finalize (GObject *object)
{
  g_free (GST_CROP_SINK (object)->location);
  G_OBJECT_CLASS (gst_crop_sink_parent_class)->finalize (object);
}

static void
gst_crop_sink_class_init (GstCropSinkClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  object_class->set_property = set_property;
  object_class->get_property = get_property;
  object_class->finalize = finalize;

  const GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY;
  g_object_class_install_property (object_class, PROP_LOCATION,
                                   g_param_spec_string ("location", "Location",
                                                        "The folder to write, made if need be",
                                                        NULL, flags));
  g_object_class_install_property (
      object_class, PROP_OVERWRITE,
      g_param_spec_boolean ("overwrite", "Overwrite",
                            "Replace an earlier run in the folder; other files stay", FALSE,
                            flags));
  g_object_class_install_property (object_class, PROP_TENSOR_ID, ccr_consumer_tensor_id_spec ());

  GstElementClass *element_class = GST_ELEMENT_CLASS (klass);
  element_class->change_state = change_state;
  gst_element_class_add_static_pad_template (element_class, &sink_template);
  gst_element_class_set_static_metadata (element_class, "Crop sink", "Sink/File",
                                         "Saves each frame's crops as .npy files with an index",
                                         CCR_AUTHOR);

  GstBaseSinkClass *sink_class = GST_BASE_SINK_CLASS (klass);
  sink_class->render = render;
  sink_class->event = handle_event;
  sink_class->propose_allocation = propose_allocation;
}

static void
gst_crop_sink_init (GstCropSink *self)
{
  gst_base_sink_set_sync (GST_BASE_SINK (self), FALSE);
  /* The last sample would keep a decoder's surface. */
  gst_base_sink_set_last_sample_enabled (GST_BASE_SINK (self), FALSE);
}
