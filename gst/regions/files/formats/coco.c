/* COCO's JSON: an object with images, annotations and categories, in any order; or an array of
 * results, which are annotations alone. */
#include "gst/regions/files/formats/formats.h"
#include "gst/regions/files/json.h"

#define whole(reader, object, key) ccr_read_whole (reader, ccr_json_text (object, key), key)
#define has_sections(reader)                                                                       \
  (ccr_json_starts_with (reader, "images") || ccr_json_starts_with (reader, "annotations"))

static CcrFit
fits (const CcrReader *reader, const CcrSample *row)
{
  return CCR_FIT_IF (!ccr_json_starts_with (reader, "objects") &&
                     (has_sections (reader) || ccr_json_starts_with (reader, "image_id")));
}

/* `frames` maps the id of each image to its frame. */
static void
read_image (CcrReader *reader, JsonNode *image, GHashTable *frames)
{
  const gint64 id = whole (reader, image, "id");
  gint64 frame = reader->images ? ccr_add_image (reader, ccr_json_text (image, "file_name"),
                                                 ccr_json_text (image, "width"),
                                                 ccr_json_text (image, "height"))
                                : ccr_frame_of_name (reader, ccr_json_text (image, "file_name"));

  if (frame < 0) {
    const gboolean numbered = ccr_json_member (image, "frame_id") != NULL;
    frame = ccr_read_frame (reader, ccr_json_text (image, numbered ? "frame_id" : "id"));
    if (!numbered)
      ccr_warn (reader, ": the images' names have no numbers, so their ids are taken as frames");
  }
  if (!g_hash_table_insert (frames, GSIZE_TO_POINTER (id), GSIZE_TO_POINTER (frame)))
    ccr_refuse (reader, "two images have the id %" G_GINT64_FORMAT, id);
  if (g_hash_table_size (frames) > CCR_MAX_IMAGES)
    ccr_refuse (reader, "more than the limit of %d images", CCR_MAX_IMAGES);
}

static void
read_annotation (CcrReader *reader, JsonNode *annotation, gint64 when)
{
  CcrRow row = ccr_start_row (reader, when, CCR_IN_PIXELS);
  JsonNode *box = ccr_json_member (annotation, "bbox");
  JsonNode *points = ccr_json_member (annotation, "keypoints");
  JsonNode *cvat = ccr_json_member (annotation, "attributes");
  JsonNode *rotation = ccr_json_member (cvat, "rotation");
  double v[4] = { 0 };

  for (guint i = 0; i < ccr_json_length (points); i++) {
    v[i % 3] = ccr_json_number (reader, ccr_json_element (points, i), "a keypoint");
    if (i % 3 != 2)
      continue;
    if (v[0] == 0 && v[1] == 0 && v[2] == 0) /* not marked */
      v[0] = v[1] = NAN;
    ccr_add_point (reader, &row, v[0], v[1]);
    ccr_box_include (&row.box, v[0], v[1]);
  }
  if (ccr_json_length (points) % 3 != 0)
    ccr_refuse (reader, "\"keypoints\" does not have three numbers for each point");

  if (ccr_json_length (box) == 4) {
    for (guint i = 0; i < 4; i++)
      v[i] = ccr_json_number (reader, ccr_json_element (box, i), "a value of \"bbox\"");
    row.box = (CcrBox){ v[0], v[1], v[2], v[3] };
  } else if (ccr_json_length (box) != 0 || row.n_points == 0) {
    ccr_refuse (reader, "an annotation has no \"bbox\" of four numbers; COCO's masks and "
                        "captions are not read, so export the boxes");
  }
  row.angle = rotation != NULL ? ccr_json_number (reader, rotation, "rotation") * G_PI / 180 : 0;
  row.confidence = ccr_read_confidence (reader, ccr_json_text (annotation, "score"));
  row.label = ccr_read_label (reader, ccr_json_text (annotation, "category_id"));
  row.track = ccr_read_track (reader, ccr_json_text (annotation, "track_id"));
  if (row.track < 0)
    row.track = ccr_read_track (reader, ccr_json_text (annotation, "instance_id"));
  if (row.track < 0)
    row.track = ccr_read_track (reader, ccr_json_text (cvat, "track_id"));
  ccr_add_row (reader, &row);
}

static void
read_member (CcrReader *reader, JsonNode *record, const char *section, gpointer frames)
{
  if (g_ascii_strcasecmp (section, "images") == 0)
    read_image (reader, record, frames);
  else if (g_ascii_strcasecmp (section, "annotations") == 0)
    read_annotation (reader, record, whole (reader, record, "image_id"));
  else if (g_ascii_strcasecmp (section, "categories") == 0)
    ccr_name_class (reader, whole (reader, record, "id"), ccr_json_text (record, "name"));
}

/* Ultralytics gives the image's name as its id. */
static void
read_result (CcrReader *reader, JsonNode *record, const char *section, gpointer data)
{
  const CcrJsonCell id = ccr_json_cell (ccr_json_member (record, "image_id"));
  const gint64 frame = !reader->images && ccr_number_parse (id.text).valid
                           ? -1
                           : ccr_frame_of_name (reader, id.text);

  read_annotation (reader, record, frame >= 0 ? frame : ccr_read_frame (reader, id.text));
}

static void
read_file (CcrReader *reader)
{
  g_autoptr (GHashTable) frames = g_hash_table_new (NULL, NULL);
  const gboolean sections = has_sections (reader);

  ccr_json_read (reader, sections, sections ? read_member : read_result, frames);
  reader->text.line = 0;
  for (guint i = 0; sections && i < reader->detections->rows->len; i++) {
    CcrRow *row = ccr_row_at (reader->detections, i);
    gpointer frame = NULL;
    if (!g_hash_table_lookup_extended (frames, GSIZE_TO_POINTER (row->when), NULL, &frame))
      ccr_refuse (reader, "an annotation is of image %.0f, which is not listed",
                  (double) row->when);
    row->when = (gint64) GPOINTER_TO_SIZE (frame);
  }
}

const CcrFileFormat ccr_coco = { CCR_SYNTAX_JSON,     -1, fits, read_file, ccr_settle_units,
                                 .marker = "\"bbox\"" };
