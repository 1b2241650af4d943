#include "gst/regions/meta/params.h"

#include <math.h>

#include "gst/regions/fields.h"

static void
set_double (GstStructure *param, CcrField field, double number)
{
  ccr_fields_take (param, field, &(GValue){ G_TYPE_DOUBLE, .data[0].v_double = number });
}

static void
set_int (GstStructure *param, CcrField field, gint number)
{
  ccr_fields_take (param, field, &(GValue){ G_TYPE_INT, .data[0].v_int = number });
}

/* A structure refuses text that is not UTF-8. */
static void
set_text (GstStructure *param, CcrField field, const char *text)
{
  GValue value = { .g_type = G_TYPE_STRING };

  g_value_take_string (&value, g_utf8_make_valid (text, -1));
  ccr_fields_take (param, field, &value);
}

/* Takes the bytes. */
static void
set_tensor (GstStructure *param, GBytes *bytes, gint precision, const gsize *dims, guint rank)
{
  GValue shape = G_VALUE_INIT, data = { .g_type = G_TYPE_VARIANT };

  gst_value_array_init (&shape, rank);
  for (guint d = 0; d < rank; d++)
    gst_value_array_append_and_take_value (
        &shape, &(GValue){ G_TYPE_UINT, .data[0].v_uint = (guint) dims[d] });
  ccr_fields_take (param, CCR_FIELD_DIMS, &shape);
  g_value_take_variant (&data, g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
  g_bytes_unref (bytes);
  ccr_fields_take (param, CCR_FIELD_DATA_BUFFER, &data);
  set_int (param, CCR_FIELD_PRECISION, precision);
}

/* Each point is a pair of doubles, and they lie `step_bytes` apart. */
static void
set_points (GstStructure *param, const CcrBox *box, gconstpointer points, guint count,
            gsize step_bytes)
{
  const gsize dims[] = { count, 2 };
  float *fractions = g_new (float, dims[0] * dims[1]);

  for (gsize i = 0; i < count; i++) {
    const double *point = G_STRUCT_MEMBER_P (points, i * step_bytes);

    fractions[2 * i] = (float) ((point[0] - box->x) / box->w);
    fractions[2 * i + 1] = (float) ((point[1] - box->y) / box->h);
  }
  set_tensor (param, g_bytes_new_take (fractions, dims[0] * dims[1] * sizeof (float)),
              CCR_PRECISION_FLOAT32, dims, 2);
}

GstStructure *
ccr_param_detection (const CcrRegion *region, gint width, gint height)
{
  GstStructure *param = gst_structure_new_empty ("detection");
  const CcrBox *box = &region->box;

  set_double (param, CCR_FIELD_X_MIN, box->x / width);
  set_double (param, CCR_FIELD_X_MAX, (box->x + box->w) / width);
  set_double (param, CCR_FIELD_Y_MIN, box->y / height);
  set_double (param, CCR_FIELD_Y_MAX, (box->y + box->h) / height);
  if (!isnan (region->confidence))
    set_double (param, CCR_FIELD_CONFIDENCE, region->confidence);
  if (region->class_index >= 0)
    set_int (param, CCR_FIELD_LABEL_ID, region->class_index);
  if (region->angle != 0)
    set_double (param, CCR_FIELD_ANGLE, region->angle);
  return param;
}

GstStructure *
ccr_param_object_id (gint64 track)
{
  GstStructure *param = gst_structure_new_empty ("object_id");

  if (track <= G_MAXINT)
    set_int (param, CCR_FIELD_ID, (gint) track);
  else
    ccr_fields_take (param, CCR_FIELD_ID, &(GValue){ G_TYPE_INT64, .data[0].v_int64 = track });
  return param;
}

GstStructure *
ccr_param_keypoints (const CcrRegionList *list, const CcrRegion *region)
{
  GstStructure *param = gst_structure_new_empty ("keypoints");

  set_points (param, &region->box, ccr_region_points (list, region), region->n_points,
              sizeof (CcrPoint));
  return param;
}

/* A structure's name starts with a letter and has few other signs, and three are taken. */
static GstStructure *
new_named_after (const char *name)
{
  static const char *const taken[] = { "detection", "object_id", "keypoints", NULL };
  const gboolean usable = g_ascii_isalpha (*name) && !g_strv_contains (taken, name);
  g_autofree char *plain = g_strconcat (usable ? "" : "result_", name, NULL);

  for (char *c = plain; *c != '\0'; c++)
    *c = g_ascii_isalnum (*c) || strchr ("/-.:+", *c) != NULL ? *c : '_';
  return gst_structure_new_empty (plain);
}

static void
set_output (GstStructure *param, const GstCropsResult *result, const GstCropsOutput *output)
{
  const gboolean whole = output->type == GST_CROPS_VALUE_INT64;
  gsize dims[1 + G_N_ELEMENTS (output->dims)] = { 1 };

  memcpy (dims + 1, output->dims, sizeof output->dims);
  set_text (param, CCR_FIELD_LAYER_NAME, output->name);
  set_tensor (param,
              g_bytes_new_with_free_func (output->data, ccr_output_bytes (output),
                                          (GDestroyNotify) ccr_result_unref,
                                          ccr_result_ref (result)),
              whole ? CCR_PRECISION_INT64 : CCR_PRECISION_FLOAT32, dims, 1 + output->rank);
}

/* Several attributes make one label. */
static char *
join_labels (const GstCropsResult *result)
{
  GString *joined = g_string_new (NULL);

  for (guint i = 0; i < result->n_top; i++) {
    g_string_append (joined, i > 0 ? " " : "");
    if (result->top[i].label != NULL)
      g_string_append (joined, result->top[i].label);
    else
      g_string_append_printf (joined, "%d", result->top[i].index);
  }
  return g_string_free (joined, FALSE);
}

GstStructure *
ccr_param_result (const CcrRegion *region, const GstCropsResult *result)
{
  GstStructure *param = new_named_after (result->name);
  g_autofree char *joined = result->n_top && result->class_index < 0 ? join_labels (result) : NULL;
  const char *label = result->label ? result->label : result->text ? result->text : joined;

  set_text (param, CCR_FIELD_MODEL_NAME, result->name);
  if (label != NULL)
    set_text (param, CCR_FIELD_LABEL, label);
  if (result->class_index >= 0)
    set_int (param, CCR_FIELD_LABEL_ID, result->class_index);
  if (!isnan (result->confidence))
    set_double (param, CCR_FIELD_CONFIDENCE, result->confidence);

  if (result->n_points > 0) {
    set_text (param, CCR_FIELD_FORMAT, "keypoints");
    set_points (param, &region->box, result->points, result->n_points, sizeof (GstCropsPoint));
  } else if (result->n_embedding > 0) {
    const GstCropsOutput embedding = ccr_result_embedding (result);

    set_text (param, CCR_FIELD_FORMAT, "cosine_distance");
    set_output (param, result, &embedding);
  } else if (result->n_outputs > 0) {
    set_output (param, result, &result->outputs[0]);
  }
  return param;
}
