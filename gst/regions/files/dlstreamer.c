/* What DL Streamer's gvametaconvert writes: a JSON record for each frame, with its stream time. */
#include <math.h>

#include "gst/regions/box.h"
#include "gst/regions/files/formats.h"
#include "gst/regions/files/records.h"

/* A value as a table's cell would hold it, so that the same checks serve. */
typedef struct {
  char text[2 * CCR_MAX_LABEL_BYTES];
} Cell;

/* NULL if the object or its member is missing or null. */
static JsonNode *
member (JsonObject *object, const char *key)
{
  JsonNode *node = object != NULL ? json_object_get_member (object, key) : NULL;

  if (object != NULL && node == NULL) {
    JsonObjectIter iter;
    JsonNode *value;
    const char *name;
    json_object_iter_init_ordered (&iter, object);
    while (node == NULL && json_object_iter_next_ordered (&iter, &name, &value))
      node = g_ascii_strcasecmp (name, key) == 0 ? value : NULL;
  }
  return node != NULL && !JSON_NODE_HOLDS_NULL (node) ? node : NULL;
}

static JsonObject *
object_in (JsonObject *object, const char *key)
{
  JsonNode *node = member (object, key);

  return node != NULL && JSON_NODE_HOLDS_OBJECT (node) ? json_node_get_object (node) : NULL;
}

static Cell
cell_in (JsonObject *object, const char *key)
{
  JsonNode *node = member (object, key);
  const GType type = node != NULL ? json_node_get_value_type (node) : G_TYPE_NONE;
  Cell cell = { "" };

  if (type == G_TYPE_STRING)
    g_strlcpy (cell.text, json_node_get_string (node), sizeof cell.text);
  else if (type == G_TYPE_INT64)
    g_snprintf (cell.text, sizeof cell.text, "%" G_GINT64_FORMAT, json_node_get_int (node));
  else if (type == G_TYPE_DOUBLE)
    g_ascii_dtostr (cell.text, sizeof cell.text, json_node_get_double (node));
  else if (node != NULL)
    g_strlcpy (cell.text, json_node_type_name (node), sizeof cell.text);
  g_strstrip (cell.text);
  return cell;
}

/* Sets `found` to whether all the keys are there. */
static gboolean
read_numbers (CcrReader *reader, JsonObject *object, const char *const *keys, double *values,
              gboolean *found, GError **error)
{
  *found = TRUE;
  for (gsize i = 0; keys[i] != NULL; i++) {
    JsonNode *node = member (object, keys[i]);
    const GType type = node != NULL ? json_node_get_value_type (node) : G_TYPE_NONE;
    if (node == NULL)
      *found = FALSE;
    else if (type == G_TYPE_DOUBLE || type == G_TYPE_INT64)
      values[i] = json_node_get_double (node);
    else if (!ccr_reader_number (reader, cell_in (object, keys[i]).text, keys[i], &values[i],
                                 error))
      return FALSE;
  }
  return TRUE;
}

/* An object has its box twice: in whole pixels of `size`, and in fractions. Those are finer, but a
 * tracker may have moved the pixels alone. `size` is 0 where it is not known. */
static gboolean
read_box (CcrReader *reader, JsonObject *object, const double size[2], CcrRow *row, GError **error)
{
  static const char *const pixel_keys[] = { "x", "y", "w", "h", NULL };
  static const char *const edge_keys[] = { "x_min", "y_min", "x_max", "y_max", NULL };
  JsonObject *edges = object_in (object_in (object, "detection"), "bounding_box");
  gboolean has_pixels, has_edges;
  double p[4] = { 0 }, e[4] = { 0 };

  if (!read_numbers (reader, object, pixel_keys, p, &has_pixels, error) ||
      !read_numbers (reader, edges, edge_keys, e, &has_edges, error))
    return FALSE;
  if (!has_pixels && !has_edges)
    return ccr_lines_fail (reader->lines, error,
                           "an object has neither x, y, w and h nor detection.bounding_box");

  const double width = size[0], height = size[1];
  const CcrBox pixels = { p[0], p[1], p[2], p[3] };
  const CcrBox fractions = { e[0], e[1], e[2] - e[0], e[3] - e[1] };
  const CcrBox fine = { fractions.x * width, fractions.y * height, fractions.w * width,
                        fractions.h * height };

  if (has_edges && (!has_pixels || ccr_boxes_agree (&fine, &pixels, (gint) width, (gint) height))) {
    row->region.box = fractions;
  } else if (width > 0) {
    row->region.box = (CcrBox){ p[0] / width, p[1] / height, p[2] / width, p[3] / height };
  } else {
    row->region.box = pixels;
    row->units = CCR_IN_PIXELS;
  }
  return TRUE;
}

static Cell
label_of (JsonObject *object)
{
  JsonObject *detection = object_in (object, "detection");
  Cell label = cell_in (detection, "label");

  if (label.text[0] == '\0')
    label = cell_in (object, "roi_type");
  return label.text[0] != '\0' ? label : cell_in (detection, "label_id");
}

static gboolean
read_object (CcrReader *reader, JsonNode *node, gint64 time_ns, const double size[2],
             GError **error)
{
  CcrRow row = ccr_reader_start_row (reader, CCR_IN_FRACTIONS);

  if (!JSON_NODE_HOLDS_OBJECT (node))
    return ccr_lines_fail (reader->lines, error, "\"objects\" holds something that is no object");

  JsonObject *object = json_node_get_object (node);
  const Cell confidence = cell_in (object_in (object, "detection"), "confidence");
  row.when = time_ns;
  return read_box (reader, object, size, &row, error) &&
         ccr_reader_confidence (reader, confidence.text, &row.region, error) &&
         ccr_reader_track (reader, cell_in (object, "id").text, &row.region, error) &&
         ccr_reader_label (reader, label_of (object).text, &row.region, error) &&
         ccr_reader_add_row (reader, &row, error);
}

static gboolean
read_time (CcrReader *reader, JsonObject *record, gint64 *time_ns, GError **error)
{
  static const char *const keys[] = { "timestamp", NULL };
  gboolean found;
  double value = 0;

  if (!read_numbers (reader, record, keys, &value, &found, error))
    return FALSE;
  if (!found)
    return ccr_lines_fail (reader->lines, error,
                           "the record has no \"timestamp\"; expected what DL Streamer's "
                           "gvametaconvert writes");
  if (!(value >= 0 && value < 0x1p62 && value == floor (value)))
    return ccr_lines_fail (reader->lines, error, "timestamp is \"%s\", not a count of nanoseconds",
                           ccr_excerpt (cell_in (record, keys[0]).text).text);
  *time_ns = (gint64) value;
  return TRUE;
}

static gboolean
read_size (CcrReader *reader, JsonObject *record, double size[2], GError **error)
{
  static const char *const keys[] = { "width", "height", NULL };
  gboolean found;

  if (!read_numbers (reader, object_in (record, "resolution"), keys, size, &found, error))
    return FALSE;
  if (!found)
    size[0] = size[1] = 0;
  else if (!(size[0] >= 1 && size[0] <= G_MAXINT && size[1] >= 1 && size[1] <= G_MAXINT))
    return ccr_lines_fail (reader->lines, error, "the resolution is %g by %g, not a frame's size",
                           size[0], size[1]);
  return TRUE;
}

static gboolean
read_record (JsonObject *record, gpointer data, GError **error)
{
  CcrReader *reader = data;
  JsonNode *objects = member (record, "objects");
  double size[2] = { 0 };
  gint64 time_ns = 0;

  if (!read_time (reader, record, &time_ns, error) || !read_size (reader, record, size, error))
    return FALSE;
  if (objects == NULL)
    return TRUE;
  if (!JSON_NODE_HOLDS_ARRAY (objects))
    return ccr_lines_fail (reader->lines, error, "\"objects\" is not an array");

  JsonArray *array = json_node_get_array (objects);
  for (guint i = 0; i < json_array_get_length (array); i++) {
    if (!read_object (reader, json_array_get_element (array, i), time_ns, size, error))
      return FALSE;
  }
  return TRUE;
}

gboolean
ccr_read_dlstreamer (CcrReader *reader, GError **error)
{
  return ccr_records_foreach (reader->lines, read_record, reader, error);
}
