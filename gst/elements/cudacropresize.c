/* cudacropresize: crops, resizes and normalises every region of a frame, and attaches the batch as
 * GstCropsMeta. The frame passes through untouched.
 *
 *   gst-launch-1.0 filesrc location=street.mp4 ! decodebin ! roiattach location=street.txt \
 *     ! cudacropresize width=128 height=256 normalize=imagenet ! cropsink location=out */
#include <gst/base/gstbasetransform.h>

#include "gst/cropper/cropper.h"
#include "gst/cropper/frame.h"
#include "gst/cropper/memory/sharing.h"
#include "gst/crops/crops-private.h"
#include "gst/elements/elements.h"

G_DECLARE_FINAL_TYPE (GstCudaCropResize, gst_cuda_crop_resize, GST, CUDA_CROP_RESIZE,
                      GstBaseTransform)

struct _GstCudaCropResize {
  GstBaseTransform parent;
  GstCaps *refused;    /* of the streaming thread, */
  CcrSnapshot *in_use; /* as is this */
  GstContext *cuda_context;

  /* Guards all below. Nothing is posted under it, as a bus handler may read or set a property. */
  GMutex lock;
  CcrProperties properties;
  GstStructure *last_stats;

  /* From start to stop, when the streaming thread needs no lock for the first two. */
  CcrSettings *settings;
  CcrCropper *cropper;
  CcrSnapshot *_Atomic snapshot;
};

G_DEFINE_TYPE (GstCudaCropResize, gst_cuda_crop_resize, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE (cudacropresize, "cudacropresize", GST_RANK_NONE,
                             gst_cuda_crop_resize_get_type ())

static void
post_doubt (GstCudaCropResize *self, const char *doubt)
{
  if (doubt != NULL)
    GST_ELEMENT_WARNING (self, RESOURCE, SETTINGS, ("%s", doubt), (NULL));
}

static gboolean
change_property (GstCudaCropResize *self, const CcrProperty *property, const GValue *value,
                 const char **doubt, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_auto (GValue) previous = G_VALUE_INIT;

  if (self->settings != NULL && !property->live)
    return ccr_fail (error, CCR_ERROR_INVALID, "%s changes only in the NULL and READY states",
                     property->name);

  ccr_property_get (property, &self->properties, g_value_init (&previous, G_VALUE_TYPE (value)));
  ccr_property_set (property, &self->properties, value);
  if (self->settings == NULL)
    return TRUE;

  CcrSnapshot *snapshot = ccr_snapshot_new (&self->properties, self->settings, error);
  if (snapshot == NULL) {
    ccr_property_set (property, &self->properties, &previous);
    return FALSE;
  }
  if (ccr_snapshot_doubt (self->snapshot) == NULL)
    *doubt = ccr_snapshot_doubt (snapshot);
  ccr_snapshot_unref (self->snapshot);
  self->snapshot = snapshot;
  return TRUE;
}

static void
set_property (GstElement *object, const CcrProperty *property, const GValue *value)
{
  g_autoptr (GError) error = NULL;
  const char *doubt = NULL;

  if (!change_property (GST_CUDA_CROP_RESIZE (object), property, value, &doubt, &error))
    GST_ELEMENT_WARNING (object, RESOURCE, SETTINGS, ("%s; keeping the last value", error->message),
                         (NULL));
  post_doubt (GST_CUDA_CROP_RESIZE (object), doubt);
}

static void
get_property (GstElement *element, const CcrProperty *property, GValue *value)
{
  GstCudaCropResize *self = GST_CUDA_CROP_RESIZE (element);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  ccr_property_get (property, &self->properties, value);
}

static GstStructure *
get_stats (GstElement *element)
{
  GstCudaCropResize *self = GST_CUDA_CROP_RESIZE (element);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  return self->cropper ? ccr_cropper_stats (self->cropper) : gst_structure_copy (self->last_stats);
}

static void
set_context (GstElement *element, GstContext *context)
{
  GstCudaCropResize *self = GST_CUDA_CROP_RESIZE (element);

  GST_ELEMENT_CLASS (gst_cuda_crop_resize_parent_class)->set_context (element, context);
  ccr_sharing_offer (element, &self->cuda_context, context,
                     g_atomic_int_get (&self->properties.cuda_device_id));
}

static GstStateChangeReturn
change_state (GstElement *element, GstStateChange transition)
{
  GstCudaCropResize *self = GST_CUDA_CROP_RESIZE (element);

  ccr_sharing_change_state (element, &self->cuda_context, transition,
                            g_atomic_int_get (&self->properties.cuda_device_id));
  return GST_ELEMENT_CLASS (gst_cuda_crop_resize_parent_class)->change_state (element, transition);
}

static gboolean
query (GstBaseTransform *base, GstPadDirection direction, GstQuery *query)
{
  return ccr_sharing_answer (GST_ELEMENT (base), &GST_CUDA_CROP_RESIZE (base)->cuda_context,
                             query) ||
         GST_BASE_TRANSFORM_CLASS (gst_cuda_crop_resize_parent_class)
             ->query (base, direction, query);
}

static gboolean
freeze_settings (GstCudaCropResize *self, const char *doubts[2], GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  g_autoptr (CcrSettings) settings = ccr_settings_new (&self->properties, error);

  self->snapshot = settings ? ccr_snapshot_new (&self->properties, settings, error) : NULL;
  if (settings == NULL || self->snapshot == NULL)
    return FALSE;
  if (settings->device.device_id < 0)
    settings->device.device_id = ccr_sharing_device (GST_ELEMENT (self), &self->cuda_context);
  doubts[0] = ccr_settings_doubt (&self->properties, settings);
  doubts[1] = ccr_snapshot_doubt (self->snapshot);
  self->settings = g_steal_pointer (&settings);
  return TRUE;
}

static gboolean
stop (GstBaseTransform *base)
{
  GstCudaCropResize *self = GST_CUDA_CROP_RESIZE (base);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->cropper != NULL) {
    gst_structure_free (self->last_stats);
    self->last_stats = ccr_cropper_stats (self->cropper);
  }
  gst_clear_caps (&self->refused);
  g_clear_pointer (&self->cropper, ccr_cropper_free);
  g_clear_pointer (&self->in_use, ccr_snapshot_unref);
  if (self->snapshot != NULL)
    ccr_snapshot_unref (self->snapshot);
  self->snapshot = NULL;
  g_clear_pointer (&self->settings, ccr_settings_free);
  return TRUE;
}

static gboolean
start (GstBaseTransform *base)
{
  GstCudaCropResize *self = GST_CUDA_CROP_RESIZE (base);
  g_autoptr (GError) error = NULL;
  const char *doubts[2] = { NULL, NULL };
  CcrCropper *cropper = freeze_settings (self, doubts, &error)
                            ? ccr_cropper_new (GST_ELEMENT (self), self->settings, &error)
                            : NULL;

  if (cropper == NULL) {
    stop (base);
    ccr_element_post_error (self, error, FALSE);
    return FALSE;
  }
  post_doubt (self, doubts[0]);
  post_doubt (self, doubts[1]);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  self->cropper = cropper;
  return TRUE;
}

static gboolean
set_caps (GstBaseTransform *base, GstCaps *caps, GstCaps *same)
{
  GstCudaCropResize *self = GST_CUDA_CROP_RESIZE (base);
  g_autoptr (GError) error = NULL;

  /* Caps that are refused come again with each buffer, but their error is posted once. */
  if (self->refused != NULL && gst_caps_is_equal (self->refused, caps))
    return FALSE;
  gst_clear_caps (&self->refused);
  if (ccr_cropper_set_caps (self->cropper, caps, &error))
    return TRUE;
  self->refused = gst_caps_ref (caps);
  ccr_element_post_error (self, error, TRUE);
  return FALSE;
}

static gboolean
propose_allocation (GstBaseTransform *base, GstQuery *decided, GstQuery *query)
{
  GstCudaCropResize *self = GST_CUDA_CROP_RESIZE (base);

  /* Most sinks leave the query unanswered, which is no reason to offer nothing. */
  GST_BASE_TRANSFORM_CLASS (gst_cuda_crop_resize_parent_class)
      ->propose_allocation (base, decided, query);

  /* Unlike a buffer, a query may still arrive while the element stops. */
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  if (self->cropper != NULL)
    ccr_cropper_propose_allocation (self->cropper, query);
  return TRUE;
}

static gboolean
sink_event (GstBaseTransform *base, GstEvent *event)
{
  GstCudaCropResize *self = GST_CUDA_CROP_RESIZE (base);

  if (GST_EVENT_IS_SERIALIZED (event))
    ccr_cropper_follow (self->cropper, event);
  return GST_BASE_TRANSFORM_CLASS (gst_cuda_crop_resize_parent_class)->sink_event (base, event);
}

static GstFlowReturn
prepare_output_buffer (GstBaseTransform *base, GstBuffer *input, GstBuffer **output)
{
  *output = gst_buffer_is_writable (input)
                ? input
                : ccr_cropper_copy_buffer (GST_CUDA_CROP_RESIZE (base)->cropper, input);
  return GST_FLOW_OK;
}

static const CcrSnapshot *
get_snapshot (GstCudaCropResize *self)
{
  if (self->in_use != self->snapshot) {
    g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

    g_clear_pointer (&self->in_use, ccr_snapshot_unref);
    self->in_use = ccr_snapshot_ref (self->snapshot);
  }
  return self->in_use;
}

static GstFlowReturn
transform_ip (GstBaseTransform *base, GstBuffer *buffer)
{
  GstCudaCropResize *self = GST_CUDA_CROP_RESIZE (base);
  g_autoptr (GError) error = NULL;

  if (ccr_cropper_process (self->cropper, buffer, get_snapshot (self), &error))
    return GST_FLOW_OK;
  ccr_element_post_error (self, error, TRUE);
  return GST_FLOW_ERROR;
}

static void
finalize (GObject *object)
{
  GstCudaCropResize *self = GST_CUDA_CROP_RESIZE (object);

  gst_context_replace (&self->cuda_context, NULL);
  gst_structure_free (self->last_stats);
  g_mutex_clear (&self->lock);
  G_OBJECT_CLASS (gst_cuda_crop_resize_parent_class)->finalize (object);
}

static void
gst_cuda_crop_resize_class_init (GstCudaCropResizeClass *klass)
{
  static const CcrElementInfo info = {
    "cudacropresize",
    "Crop and resize regions",
    "Filter/Analyzer/Video",
    "Attaches every region, cropped, resized and normalised, as one tensor",
    &ccr_cropper_debug,
    .pads = { { "sink", CCR_FRAME_CAPS }, { "src", CCR_FRAME_CAPS } },
    .properties = ccr_cropper_properties,
    .properties_offset = offsetof (GstCudaCropResize, properties),
    .set = set_property,
    .get = get_property,
    .stats = get_stats,
  };
  GstBaseTransformClass *base_class = GST_BASE_TRANSFORM_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = finalize;
  GST_ELEMENT_CLASS (klass)->set_context = set_context;
  GST_ELEMENT_CLASS (klass)->change_state = change_state;
  base_class->start = start;
  base_class->stop = stop;
  base_class->query = query;
  base_class->set_caps = set_caps;
  base_class->propose_allocation = propose_allocation;
  base_class->sink_event = sink_event;
  base_class->prepare_output_buffer = prepare_output_buffer;
  base_class->transform_ip = transform_ip;
  ccr_element_class_describe (klass, &info);
  ccr_crops_meta_register ();
}

static void
gst_cuda_crop_resize_init (GstCudaCropResize *self)
{
  g_mutex_init (&self->lock);
  self->last_stats = ccr_cropper_stats (NULL);
  gst_base_transform_set_in_place (GST_BASE_TRANSFORM (self), TRUE);
  gst_base_transform_set_gap_aware (GST_BASE_TRANSFORM (self), TRUE);
}
