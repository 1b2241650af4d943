/* What roiencode writes: a line of JSON for each frame, with its regions and their results. */
#include "gst/regions/files/formats/formats.h"
#include "gst/regions/files/json.h"

/* Leaves room for the ids that a frame has already. */
#define MAX_ID 1000000000

typedef struct {
  char *source; /* of the first line, or NULL */
  gboolean has_lines, has_wanted_lines;
  gint64 highest_frame;
  GHashTable *rewritten; /* from a frame that came out of order to its last line's first row */
  GHashTable *ids;       /* of the line in hand */
} File;

static CcrFit
fits (const CcrReader *reader, const CcrSample *row)
{
  return CCR_FIT_IF (
      ccr_json_starts_with (reader, "version") &&
      (ccr_json_starts_with (reader, "regions") || ccr_json_starts_with (reader, "pts")));
}

static void
check_version (CcrReader *reader, JsonNode *line)
{
  const gint64 version = ccr_json_count (reader, line, "version", G_MAXINT);

  if (version > CCR_JSONL_VERSION)
    ccr_refuse (reader,
                "this is version %d of roiencode's lines, and this release reads version %d; "
                "install a later one",
                (int) version, CCR_JSONL_VERSION);
  else if (version < 1)
    ccr_refuse (reader,
                "the line has no \"version\", so it is not roiencode's; set another format");
}

/* Whether the line is of the video. */
static gboolean
is_wanted (CcrReader *reader, File *file, const char *source)
{
  if (!file->has_lines)
    file->source = g_strdup (source);
  file->has_lines = TRUE;
  if (reader->source != NULL)
    return g_strcmp0 (source != NULL ? source : "", reader->source) == 0;
  return g_strcmp0 (source, file->source) == 0 ||
         ccr_refuse (reader,
                     "the line is of source \"%s\", but the first is of \"%s\"; set source to the "
                     "one that this video shows",
                     ccr_excerpt (source ? source : "").text,
                     ccr_excerpt (file->source ? file->source : "").text);
}

static void
read_region (CcrReader *reader, File *file, JsonNode *region, gint64 frame, const gint size[2])
{
  CcrDetections *detections = reader->detections;
  CcrRow row = ccr_start_row (reader, frame, CCR_IN_PIXELS);
  JsonNode *points = ccr_json_typed (reader, region, "points", JSON_NODE_ARRAY);
  JsonNode *angle = ccr_json_member (region, "angle");
  const char *label = ccr_json_string (reader, region, "label");
  CcrRowDetails details = { (gint) ccr_json_count (reader, region, "id", MAX_ID),
                            (gint) ccr_json_count (reader, region, "parent", MAX_ID), size[0],
                            size[1], .first_result = detections->results->len };
  double v[4];

  ccr_json_reals (reader, ccr_json_member (region, "box"), "a region's \"box\"", v, 4);
  row.box = (CcrBox){ v[0], v[1], v[2], v[3] };
  row.angle = angle != NULL ? ccr_json_real (reader, angle, "angle") : 0;
  row.label = label != NULL ? ccr_read_label (reader, label) : 0;
  row.confidence = ccr_json_real (reader, ccr_json_member (region, "confidence"), "confidence");
  row.track = ccr_read_track (reader, ccr_json_text (region, "track"));
  for (guint i = 0; i < ccr_json_length (points); i++) {
    ccr_json_reals (reader, ccr_json_element (points, i), "a region's point", v, 2);
    ccr_add_point (reader, &row, v[0], v[1]);
  }
  ccr_results_read (reader, ccr_json_typed (reader, region, "results", JSON_NODE_OBJECT));
  details.n_results = detections->results->len - details.first_result;

  if (details.id >= 0 && !g_hash_table_add (file->ids, GINT_TO_POINTER (details.id)))
    ccr_refuse (reader, "two regions have the id %d; give each its own", details.id);
  row.details = g_array_append_val (detections->details, details)->len;
  ccr_add_row (reader, &row);
}

static void
read_regions (CcrReader *reader, File *file, JsonNode *regions, gint64 frame, const gint size[2])
{
  const GArray *all = reader->detections->details;
  const guint first = all->len;

  g_hash_table_remove_all (file->ids);
  for (guint i = 0; i < ccr_json_length (regions) && reader->text.error == NULL; i++)
    read_region (reader, file, ccr_json_element (regions, i), frame, size);
  for (guint i = first; i < all->len; i++) {
    const CcrRowDetails *details = &g_array_index (all, CcrRowDetails, i);
    const gint parent = details->parent;

    if (parent >= 0 &&
        (parent == details->id || !g_hash_table_contains (file->ids, GINT_TO_POINTER (parent))))
      ccr_refuse (reader, "parent is %d, which is no other region's id; set it to null", parent);
  }
}

static void
read_line (CcrReader *reader, JsonNode *line, const char *section, gpointer data)
{
  File *file = data;

  check_version (reader, line);
  if (!is_wanted (reader, file, ccr_json_string (reader, line, "source")))
    return;
  file->has_wanted_lines = TRUE;

  JsonNode *regions = ccr_json_typed (reader, line, "regions", JSON_NODE_ARRAY);
  const gint64 frame = ccr_json_count (reader, line, "frame", (gint64) 1 << 53);
  const gint size[2] = { (gint) ccr_json_count (reader, line, "width", G_MAXINT),
                         (gint) ccr_json_count (reader, line, "height", G_MAXINT) };
  if (regions == NULL)
    ccr_refuse (reader, "the line has no \"regions\"; a frame without any has []");
  if (frame < 0) {
    if (ccr_json_length (regions) > 0)
      ccr_warn (reader, " has regions whose \"frame\" is null, which are left out");
    return;
  }
  if (frame <= file->highest_frame)
    g_hash_table_insert (file->rewritten, GSIZE_TO_POINTER (frame),
                         GUINT_TO_POINTER (reader->detections->rows->len));
  file->highest_frame = MAX (file->highest_frame, frame);
  read_regions (reader, file, regions, frame, size);
}

/* A seek, a loop or videorate shows a picture again, which must not double its regions. */
static void
keep_last_lines (CcrReader *reader, GHashTable *rewritten)
{
  CcrDetections *detections = reader->detections;
  guint n_kept = 0;

  for (guint i = 0; i < detections->rows->len; i++) {
    const CcrRow row = *ccr_row_at (detections, i);

    if (i >= GPOINTER_TO_UINT (g_hash_table_lookup (rewritten, GSIZE_TO_POINTER (row.when))))
      *ccr_row_at (detections, n_kept++) = row;
  }
  if (n_kept < detections->rows->len)
    ccr_warn (reader, " has several lines for a frame, of which the last counts; if they are of "
                      "several videos, give each roiencode its own source");
  g_array_set_size (detections->rows, n_kept);
}

/* A writer that is killed, or is still running, leaves such a line. */
static void
forgive_cut_last_line (CcrReader *reader)
{
  CcrText *text = &reader->text;
  const char *end = strchrnul (text->at, '\n');

  if (text->error != NULL && g_str_has_suffix (text->error->message, CCR_JSON_CUT_SHORT) &&
      text->stream == NULL && end[strspn (end, "\n")] == '\0') {
    g_clear_error (&text->error);
    ccr_warn (reader, " ends in a line that is cut short, which is left out");
  }
}

static void
read_file (CcrReader *reader)
{
  g_autoptr (GHashTable) rewritten = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) ids = g_hash_table_new (NULL, NULL);
  File file = { .highest_frame = -1, .rewritten = rewritten, .ids = ids };

  ccr_json_read (reader, FALSE, read_line, &file);
  forgive_cut_last_line (reader);
  keep_last_lines (reader, rewritten);
  reader->text.line = 0;
  if (reader->source != NULL && file.has_lines && !file.has_wanted_lines)
    ccr_refuse (reader, "no line is of source \"%s\"; the first is of \"%s\"",
                ccr_excerpt (reader->source).text,
                ccr_excerpt (file.source ? file.source : "").text);
  g_free (file.source);
}

const CcrFileFormat ccr_jsonl = { CCR_SYNTAX_JSON, 0, fits, read_file, .marker = "\"box\"" };
