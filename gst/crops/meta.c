#include "gst/crops/crops-private.h"

#include "gst/crops/description.h"
#include "gst/regions/fields.h"

/* GStreamer would look it up by name each time, under a lock that all streams share. */
static const GstMetaInfo *_Atomic meta_info;
static GstMetaFreeFunction free_custom_meta;

static void
free_meta (GstMeta *meta, GstBuffer *buffer)
{
  GValue *values[4];
  const guint count = ccr_fields_list (gst_custom_meta_get_structure ((GstCustomMeta *) meta),
                                       values, G_N_ELEMENTS (values));

  for (guint i = 0; i < count; i++)
    if (G_VALUE_TYPE (values[i]) == GST_TYPE_STRUCTURE && values[i]->data[0].v_pointer != NULL &&
        !(values[i]->data[1].v_uint & G_VALUE_NOCOPY_CONTENTS))
      ccr_description_free (g_steal_pointer (&values[i]->data[0].v_pointer));
  free_custom_meta (meta, buffer);
}

static gpointer
register_meta (gpointer unused)
{
  /* Without tags or a transform of its own, it is copied through every element that keeps any. */
  static const gchar *tags[] = { NULL };
  GstMetaInfo *info =
      (GstMetaInfo *) gst_meta_register_custom (GST_CROPS_META_NAME, tags, NULL, NULL, NULL);

  ccr_description_init ();
  /* A custom meta is registered without a function for its end, but has a place for one. */
  if (info != NULL) {
    free_custom_meta = info->free_func;
    info->free_func = free_meta;
  }
  return info;
}

void
ccr_crops_meta_register (void)
{
  static GOnce once = G_ONCE_INIT;

  meta_info = g_once (&once, register_meta, NULL);
}

GstStructure *
ccr_crops_meta_structure (GstMeta *meta)
{
  return meta ? gst_custom_meta_get_structure ((GstCustomMeta *) meta) : NULL;
}

GType
ccr_crops_meta_api (void)
{
  return meta_info->api;
}

GstCrops *
gst_crops_from_buffer (GstBuffer *buffer, const gchar *tensor_id)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  const GstMetaInfo *info = meta_info ?: gst_meta_get_info (GST_CROPS_META_NAME);
  const GstStructure *all =
      info ? ccr_crops_meta_structure (gst_buffer_get_meta (buffer, info->api)) : NULL;
  GValue *value = all && tensor_id ? (GValue *) gst_structure_get_value (all, tensor_id) : NULL;
  if (all != NULL && tensor_id == NULL)
    ccr_fields_list (all, &value, 1);
  if (value == NULL || G_VALUE_TYPE (value) != GST_TYPE_STRUCTURE)
    return NULL;

  const GValue *crops = gst_structure_get_value (value->data[0].v_pointer, "crops");
  return crops && G_VALUE_TYPE (crops) == GST_TYPE_CROPS ? gst_crops_ref (crops->data[0].v_pointer)
                                                         : NULL;
}

void
ccr_crops_meta_add (GstBuffer *buffer, GstStructure *all, GstCrops *crops)
{
  GValue value = { GST_TYPE_STRUCTURE, { { .v_pointer = ccr_description_new (crops) } } };

  if (all == NULL)
    all = ccr_crops_meta_structure (gst_buffer_add_meta (buffer, meta_info, NULL));
  gst_structure_take_value (all, gst_crops_get_info (crops)->tensor_id, &value);
}
