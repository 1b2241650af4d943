#include "gst/crops/crops-private.h"

#include <string.h>

#include "gst/crops/nicks.h"

typedef struct {
  gint64 region, track;
  gdouble confidence, box[4], transform[9];
} PackedRow;

G_STATIC_ASSERT (sizeof (PackedRow) == 128);

static gpointer
register_meta (gpointer unused)
{
  /* Without tags or a transform of its own, it is copied through every element that keeps any. */
  static const gchar *tags[] = { NULL };

  return (gpointer) gst_meta_register_custom (GST_CROPS_META_NAME, tags, NULL, NULL, NULL);
}

void
ccr_crops_meta_register (void)
{
  static GOnce once = G_ONCE_INIT;

  (void) g_once (&once, register_meta, NULL);
}

static const GstStructure *
find (GstBuffer *buffer, const char *tensor_id)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, GST_CROPS_META_NAME);
  const GstStructure *all = meta ? gst_custom_meta_get_structure (meta) : NULL;

  if (all == NULL || gst_structure_n_fields (all) == 0)
    return NULL;

  const GValue *value =
      gst_structure_get_value (all, tensor_id ? tensor_id : gst_structure_nth_field_name (all, 0));
  return value && GST_VALUE_HOLDS_STRUCTURE (value) ? gst_value_get_structure (value) : NULL;
}

gboolean
ccr_crops_meta_has (GstBuffer *buffer, const char *tensor_id)
{
  return find (buffer, tensor_id) != NULL;
}

GstCrops *
gst_crops_from_buffer (GstBuffer *buffer, const gchar *tensor_id)
{
  g_return_val_if_fail (GST_IS_BUFFER (buffer), NULL);

  const GstStructure *fields = find (buffer, tensor_id);
  const GValue *value = fields ? gst_structure_get_value (fields, "crops") : NULL;
  return value && G_VALUE_HOLDS (value, GST_TYPE_CROPS) ? g_value_dup_boxed (value) : NULL;
}

static void
take_boxed (GstStructure *structure, const char *field, GType type, gpointer boxed)
{
  GValue value = G_VALUE_INIT;

  g_value_init (&value, type);
  g_value_take_boxed (&value, boxed);
  gst_structure_take_value (structure, field, &value);
}

/* Packed, because a structure for each row would cost more than cropping it. */
static void
describe_rows (GstStructure *fields, GstCrops *crops, guint count)
{
  PackedRow *packed = g_new (PackedRow, count);
  gboolean labelled = FALSE;

  for (guint i = 0; i < count; i++) {
    const GstCropsRow *row = gst_crops_get_row (crops, i);

    packed[i] = (PackedRow){ row->region, row->track, row->confidence, { 0 }, { 0 } };
    memcpy (packed[i].box, row->box, sizeof row->box);
    memcpy (packed[i].transform, row->transform, sizeof row->transform);
    labelled |= row->label != NULL;
  }
  take_boxed (fields, "rows", G_TYPE_BYTES, g_bytes_new_take (packed, count * sizeof *packed));
  if (!labelled)
    return;

  gchar **labels = g_new0 (gchar *, count + 1);
  for (guint i = 0; i < count; i++) {
    const gchar *label = gst_crops_get_row (crops, i)->label;
    labels[i] = g_strdup (label ? label : "");
  }
  take_boxed (fields, "labels", G_TYPE_STRV, labels);
}

static GstStructure *
describe (GstCrops *crops)
{
  const GstCropsInfo *info = gst_crops_get_info (crops);
  const CcrNicks nicks = ccr_crops_nicks (info);
  /* clang-format off */
  GstStructure *fields = gst_structure_new ("crops",
      "crops", GST_TYPE_CROPS, crops,
      "count", G_TYPE_UINT, info->count,
      "channels", G_TYPE_UINT, info->channels,
      "height", G_TYPE_UINT, info->height,
      "width", G_TYPE_UINT, info->width,
      "data-type", G_TYPE_STRING, nicks.data_type,
      "layout", G_TYPE_STRING, nicks.layout,
      "color", G_TYPE_STRING, nicks.color,
      "features", G_TYPE_BOOLEAN, info->features,
      "frame-width", G_TYPE_UINT, info->frame_width,
      "frame-height", G_TYPE_UINT, info->frame_height, NULL);
  /* clang-format on */

  take_boxed (fields, "mean", G_TYPE_BYTES, g_bytes_new (info->mean, sizeof info->mean));
  take_boxed (fields, "std", G_TYPE_BYTES, g_bytes_new (info->std, sizeof info->std));
  if (info->count > 0) {
    gst_structure_set (fields, "batch", G_TYPE_UINT, (guint) info->dims[0], "tensor",
                       GST_TYPE_BUFFER, ccr_crops_get_buffer (crops), NULL);
    describe_rows (fields, crops, info->count);
  }
  return fields;
}

void
ccr_crops_meta_add (GstBuffer *buffer, GstCrops *crops)
{
  GstCustomMeta *meta = gst_buffer_get_custom_meta (buffer, GST_CROPS_META_NAME);

  if (meta == NULL)
    meta = gst_buffer_add_custom_meta (buffer, GST_CROPS_META_NAME);
  take_boxed (gst_custom_meta_get_structure (meta), gst_crops_get_info (crops)->tensor_id,
              GST_TYPE_STRUCTURE, describe (crops));
}
