#include "gst/regions/meta/roi.h"

#include <string.h>

#include "gst/regions/fields.h"
#include "gst/regions/meta/box.h"
#include "gst/regions/meta/params.h"

static inline double
real_of (const GValue *value)
{
  if (value == NULL)
    return NAN;
  switch (G_VALUE_TYPE (value)) {
  case G_TYPE_DOUBLE:
    return value->data[0].v_double; /* the getter would be a fifth of reading a box */
  case G_TYPE_FLOAT:
    return g_value_get_float (value);
  case G_TYPE_INT:
    return g_value_get_int (value);
  default:
    return NAN;
  }
}

/* -1 for anything but a whole number from 0 up. */
static gint64
count_of (const GValue *value)
{
  if (value == NULL)
    return -1;
  switch (G_VALUE_TYPE (value)) {
  case G_TYPE_INT:
    return MAX (g_value_get_int (value), -1);
  case G_TYPE_UINT:
    return g_value_get_uint (value);
  case G_TYPE_INT64:
    return MAX (g_value_get_int64 (value), -1);
  case G_TYPE_UINT64:
    return (gint64) (g_value_get_uint64 (value) & G_MAXINT64);
  default:
    return -1;
  }
}

/* The snap undoes the error of dividing by the size, which would otherwise settle rounding ties. */
static double
edge_of (double fraction, gint size)
{
  return ccr_snap_edge (fraction * size);
}

/* Puts the exact box, whose edges are fractions of the frame, in place of one that it agrees with.
 */
static void
refine_box (CcrBox *box, CcrPoint near, CcrPoint far, gint width, gint height)
{
  const double x = edge_of (near.x, width), y = edge_of (near.y, height);
  const CcrBox exact = { x, y, edge_of (far.x, width) - x, edge_of (far.y, height) - y };

  if (ccr_box_is_finite (&exact) && ccr_boxes_agree (&exact, box, width, height))
    *box = exact;
}

static void
read_detection (CcrRegion *region, const GstStructure *detection, gint width, gint height)
{
  enum {
    X_MIN,
    X_MAX,
    Y_MIN,
    Y_MAX,
    CONFIDENCE,
    LABEL_ID,
    ANGLE,
    ROTATION,
    N_FIELDS
  };
  static const char *const names[N_FIELDS] = { "x_min",      "x_max",    "y_min", "y_max",
                                               "confidence", "label_id", "angle", "rotation" };
  const GValue *values[N_FIELDS];

  ccr_fields_find (detection, names, N_FIELDS, values);
  refine_box (&region->box, (CcrPoint){ real_of (values[X_MIN]), real_of (values[Y_MIN]) },
              (CcrPoint){ real_of (values[X_MAX]), real_of (values[Y_MAX]) }, width, height);
  region->class_index = (gint) MIN (count_of (values[LABEL_ID]), G_MAXINT);
  region->confidence = real_of (values[CONFIDENCE]);
  if (values[ANGLE] != NULL || values[ROTATION] != NULL)
    region->angle = real_of (values[ANGLE] != NULL ? values[ANGLE] : values[ROTATION]);
}

static void
read_object_id (CcrRegion *region, const GstStructure *object_id)
{
  static const char *const name = "id";
  const GValue *id;

  ccr_fields_find (object_id, &name, 1, &id);
  region->track = count_of (id);
}

static gsize
floats_per_point (const GValue *dims)
{
  const guint rank = dims && GST_VALUE_HOLDS_ARRAY (dims) ? gst_value_array_get_size (dims) : 0;

  return rank >= 2 && count_of (gst_value_array_get_value (dims, rank - 1)) == 3 ? 3 : 2;
}

/* DL Streamer names a second model's result after its layer, and says in `format` what it holds. */
static gboolean
holds_points (const GstStructure *param)
{
  static const char *const name = "format";
  const GValue *value;

  ccr_fields_find (param, &name, 1, &value);
  const char *format = value && G_VALUE_HOLDS_STRING (value) ? g_value_get_string (value) : NULL;
  return g_strcmp0 (format, "landmark_points") == 0 || g_strcmp0 (format, "keypoints") == 0;
}

static void
read_keypoints (CcrRegionList *list, CcrRegion *region, const GstStructure *keypoints)
{
  enum {
    DIMS,
    DATA,
    PRECISION,
    N_FIELDS
  };
  static const char *const names[N_FIELDS] = { "dims", "data_buffer", "precision" };
  const GValue *values[N_FIELDS];

  ccr_fields_find (keypoints, names, N_FIELDS, values);
  if (values[DATA] == NULL || !G_VALUE_HOLDS_VARIANT (values[DATA]))
    return;
  if (values[PRECISION] != NULL && count_of (values[PRECISION]) != CCR_PRECISION_FLOAT32)
    return;
  GVariant *data = g_value_get_variant (values[DATA]);
  if (data == NULL || !g_variant_is_of_type (data, G_VARIANT_TYPE_BYTESTRING))
    return;

  const guint8 *bytes = g_variant_get_data (data);
  const gsize step_bytes = floats_per_point (values[DIMS]) * sizeof (float);
  const gsize n_points = g_variant_get_size (data) / step_bytes;
  if (n_points > CCR_MAX_POINTS)
    return;

  region->first_point = list->points->len;
  region->n_points = (guint) n_points;
  g_array_set_size (list->points, region->first_point + region->n_points);
  for (guint i = 0; i < region->n_points; i++) {
    float fraction[2];
    memcpy (fraction, bytes + i * step_bytes, sizeof fraction);
    g_array_index (list->points, CcrPoint, region->first_point + i) =
        (CcrPoint){ region->box.x + fraction[0] * region->box.w,
                    region->box.y + fraction[1] * region->box.h };
  }
}

CcrBox
ccr_roi_box (const GstVideoRegionOfInterestMeta *roi)
{
  return (CcrBox){ (gint) roi->x, (gint) roi->y, (gint) roi->w, (gint) roi->h };
}

/* The parameters that a region is read from. Each may be NULL. */
typedef struct {
  const GstStructure *detection, *object_id, *points;
} Params;

static inline __attribute__ ((always_inline)) Params
find_params (const GstVideoRegionOfInterestMeta *roi)
{
  const GstStructure *landmarks = NULL;
  Params found = { NULL };

  for (const GList *param = roi->params; param != NULL; param = param->next) {
    const char *name = gst_structure_get_name (param->data);
    if (found.detection == NULL && strcmp (name, "detection") == 0)
      found.detection = param->data;
    else if (found.object_id == NULL && strcmp (name, "object_id") == 0)
      found.object_id = param->data;
    else if (found.points == NULL && strcmp (name, "keypoints") == 0)
      found.points = param->data;
    else if (landmarks == NULL && holds_points (param->data))
      landmarks = param->data;
  }
  found.points = found.points != NULL ? found.points : landmarks;
  return found;
}

void
ccr_roi_read (CcrRegionList *list, const GstVideoRegionOfInterestMeta *roi, gint width, gint height)
{
  const CcrBox box = ccr_roi_box (roi);
  CcrRegion *region = ccr_region_list_add (list, &box);
  const Params params = find_params (roi);

  region->label = ccr_label_or_none (roi->roi_type);
  region->standard_id = roi->id;
  region->parent = roi->parent_id;
  region->roi = (gint) list->regions->len - 1;
  region->roi_hint = roi;
  if (params.detection != NULL)
    read_detection (region, params.detection, width, height);
  if (params.object_id != NULL)
    read_object_id (region, params.object_id);
  if (params.points != NULL)
    read_keypoints (list, region, params.points);
}

guint64
ccr_rois_hash (const GstVideoRegionOfInterestMeta *const *rois, guint count, guint64 hash)
{
  for (guint i = 0; i < count; i++) {
    const GstVideoRegionOfInterestMeta *roi = rois[i];
    const Params params = find_params (roi);
    guint64 own = ccr_hash_mix (1, (guint64) roi->y << 32 | roi->x);

    own = ccr_hash_mix (own, (guint64) roi->h << 32 | roi->w);
    own = ccr_hash_mix (own, (guint64) (guint) roi->id << 32 | roi->roi_type);
    own = ccr_hash_mix (own, (guint) roi->parent_id);
    if (params.detection != NULL)
      ccr_fields_hash (params.detection, &own);
    if (params.object_id != NULL)
      ccr_fields_hash (params.object_id, &own);
    if (params.points != NULL)
      ccr_fields_hash (params.points, &own);
    hash = ccr_hash_mix (hash, own);
  }
  return hash;
}

static guint
pixel_of (double edge, gint size)
{
  return (guint) rint (ccr_clip_edge (edge, size));
}

static CcrBox
in_whole_pixels (const CcrBox *exact, gint width, gint height)
{
  const CcrBox box = ccr_box_is_finite (exact) ? *exact : (CcrBox){ 0 };
  const guint x = pixel_of (box.x, width), y = pixel_of (box.y, height);

  return (CcrBox){ x, y, pixel_of (box.x + MAX (box.w, 0), width) - x,
                   pixel_of (box.y + MAX (box.h, 0), height) - y };
}

GstVideoRegionOfInterestMeta *
ccr_roi_add (GstBuffer *buffer, GQuark label, const CcrBox *exact, gint width, gint height)
{
  const CcrBox box = in_whole_pixels (exact, width, height);

  return gst_buffer_add_video_region_of_interest_meta_id (
      buffer, label, (guint) box.x, (guint) box.y, (guint) box.w, (guint) box.h);
}

CcrBox
ccr_roi_box_as_read (const CcrBox *exact, gint width, gint height)
{
  CcrBox box = in_whole_pixels (exact, width, height);

  refine_box (&box, (CcrPoint){ exact->x / width, exact->y / height },
              (CcrPoint){ (exact->x + exact->w) / width, (exact->y + exact->h) / height }, width,
              height);
  return box;
}

void
ccr_roi_remove_param (GstVideoRegionOfInterestMeta *roi, const char *name)
{
  for (GList *param = roi->params; param != NULL; param = param->next) {
    if (ccr_names_equal (gst_structure_get_name (param->data), name)) {
      gst_structure_free (param->data);
      roi->params = g_list_delete_link (roi->params, param);
      return;
    }
  }
}

void
ccr_roi_set_param (GstVideoRegionOfInterestMeta *roi, GstStructure *param)
{
  ccr_roi_remove_param (roi, gst_structure_get_name (param));
  gst_video_region_of_interest_meta_add_param (roi, param);
}
