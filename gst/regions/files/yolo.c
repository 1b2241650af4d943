/* Ultralytics' labels: a file VIDEO_FRAME.txt for each frame with detections, and in it a row
 * `class shape [confidence] [track]` for each. All coordinates are fractions of the frame. */
#include <math.h>
#include <string.h>

#include "gst/regions/files/cells.h"
#include "gst/regions/files/formats.h"
#include "gst/regions/files/sniff.h"
#include "ops/error.h"

#define CLASSES_FILE "classes.txt"
#define MAX_FILES 10000000
#define MAX_FRAME_DIGITS 15

typedef struct {
  CcrReader *reader;
  gboolean pose;
  GArray *classes; /* of GQuark, by class number */
  /* What the rows with one number after the shape have there. */
  gboolean lone_above_one, lone_with_decimals;
} Labels;

static gboolean
read_class (const Labels *labels, const char *text, CcrRegion *region, GError **error)
{
  const CcrNumber number = ccr_number_parse (text);

  if (!number.valid || !ccr_is_whole (number.value) || number.value < 0 ||
      number.value >= labels->classes->len)
    return ccr_reader_label (labels->reader, text, region, error);
  region->label = g_array_index (labels->classes, GQuark, (guint) number.value);
  return TRUE;
}

static gboolean
read_pair (CcrReader *reader, const CcrCells *cells, guint first, const char *x, const char *y,
           CcrPoint *pair, GError **error)
{
  return ccr_reader_fraction (reader, ccr_cell (cells, first), x, &pair->x, error) &&
         ccr_reader_fraction (reader, ccr_cell (cells, first + 1), y, &pair->y, error);
}

static gboolean
read_box (CcrReader *reader, const CcrCells *cells, CcrBox *box, GError **error)
{
  CcrPoint centre, size;

  if (!read_pair (reader, cells, 1, "centre x", "centre y", &centre, error) ||
      !read_pair (reader, cells, 3, "width", "height", &size, error))
    return FALSE;
  *box = (CcrBox){ centre.x - size.x / 2, centre.y - size.y / 2, size.x, size.y };
  return TRUE;
}

static gboolean
read_points (CcrReader *reader, const CcrCells *cells, guint first, guint step, guint end,
             CcrRow *row, GError **error)
{
  for (guint cell = first; cell < end; cell += step) {
    CcrPoint point;
    if (!read_pair (reader, cells, cell, "a point's x", "a point's y", &point, error) ||
        !ccr_reader_add_point (reader, row, point, error))
      return FALSE;
  }
  return TRUE;
}

/* The diagonals of a rectangle share their middle, which a polygon's or a pose's numbers do not. */
static gboolean
is_oriented_box (const CcrCells *cells)
{
  double v[8];

  if (cells->cells->len < 9 || cells->cells->len > 11)
    return FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (v); i++)
    v[i] = ccr_number_parse (ccr_cell (cells, i + 1)).value;
  return fabs (v[0] + v[4] - v[2] - v[6]) < 3e-3 && fabs (v[1] + v[5] - v[3] - v[7]) < 3e-3;
}

/* Sets `end` to the cell after the shape. */
static gboolean
read_shape (const Labels *labels, const CcrCells *cells, CcrRow *row, guint *end, GError **error)
{
  CcrReader *reader = labels->reader;
  const guint n = cells->cells->len;

  if (n < 5)
    return ccr_lines_fail (reader->lines, error,
                           "the row has %u of YOLO's columns: class, centre x, centre y, width, "
                           "height",
                           n);
  if (labels->pose || n <= 7) {
    *end = n - (n - 5) % 3;
    return read_box (reader, cells, &row->region.box, error) &&
           read_points (reader, cells, 5, 3, *end, row, error);
  }
  if (!is_oriented_box (cells))
    return ccr_lines_fail (reader->lines, error,
                           "these %u numbers are neither a box nor an oriented box; for keypoints "
                           "set format=yolo-pose (outlines are not read)",
                           n);
  *end = 9;
  row->units = CCR_IN_CORNER_FRACTIONS;
  return read_points (reader, cells, 1, 2, *end, row, error);
}

static gboolean
read_row (Labels *labels, const CcrCells *cells, gint64 frame, GError **error)
{
  CcrReader *reader = labels->reader;
  CcrRow row = ccr_reader_start_row (reader, CCR_IN_FRACTIONS);
  CcrRegion *region = &row.region;
  guint end = 0;

  row.when = frame;
  if (!read_class (labels, ccr_cell (cells, 0), region, error) ||
      !read_shape (labels, cells, &row, &end, error) ||
      !ccr_reader_confidence (reader, ccr_cell (cells, end), region, error) ||
      !ccr_reader_track (reader, ccr_cell (cells, end + 1), region, error))
    return FALSE;
  if (!isnan (region->confidence)) {
    labels->lone_above_one |= region->track < 0 && region->confidence > 1;
    labels->lone_with_decimals |= region->track >= 0 || !ccr_is_whole (region->confidence);
  }
  return ccr_reader_add_row (reader, &row, error);
}

/* Ultralytics may save a confidence, a track or both, so only all rows together tell which a lone
 * number is. */
static void
settle_lone_numbers (const Labels *labels)
{
  GArray *rows = labels->reader->detections->rows;

  if (!labels->lone_above_one || labels->lone_with_decimals)
    return;
  for (guint i = 0; i < rows->len; i++) {
    CcrRegion *region = &g_array_index (rows, CcrRow, i).region;
    if (region->confidence >= 0)
      region->track = (gint64) region->confidence;
    region->confidence = NAN;
  }
}

static gboolean
read_file (Labels *labels, const char *path, gint64 frame, GError **error)
{
  g_autoptr (CcrCells) cells = ccr_cells_new ();
  CcrReader *reader = labels->reader;
  CcrDialect dialect;

  reader->lowest_frame = MIN (reader->lowest_frame, frame);
  if (!ccr_sniff (reader, path, CCR_FORMAT_YOLO, &dialect, error))
    return FALSE;
  while (ccr_cells_read (cells, reader->lines, dialect.separator, error)) {
    if (cells->cells->len == 0)
      return TRUE;
    if (!read_row (labels, cells, frame, error))
      return FALSE;
  }
  return FALSE;
}

static gboolean
read_classes (Labels *labels, const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename (folder, CLASSES_FILE, NULL);
  CcrReader *reader = labels->reader;
  char *line;

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;
  if (!ccr_reader_open (reader, path, error))
    return FALSE;
  while (ccr_lines_next (reader->lines, &line, error)) {
    CcrRegion named = { 0 };
    if (line == NULL || labels->classes->len == CCR_MAX_LABELS)
      return TRUE;
    if (!ccr_reader_label (reader, g_strstrip (line), &named, error))
      return FALSE;
    if (named.label != 0)
      g_array_append_val (labels->classes, named.label);
  }
  return FALSE;
}

/* The number before a name's extension, or -1. `stem_bytes` is the length of what comes before. */
static gint64
frame_in_name (const char *name, gsize *stem_bytes)
{
  const char *dot = strrchr (name, '.');
  const char *end = dot != NULL ? dot : name + strlen (name), *start = end;

  while (start > name && g_ascii_isdigit (start[-1]) && end - start < MAX_FRAME_DIGITS)
    start--;
  *stem_bytes = (gsize) (start - name);
  return start < end ? g_ascii_strtoll (start, NULL, 10) : -1;
}

static gboolean
is_label_file (const char *name)
{
  const char *dot = strrchr (name, '.');
  gsize stem_bytes;

  return name[0] != '.' && dot != NULL && g_ascii_strcasecmp (dot, ".txt") == 0 &&
         frame_in_name (name, &stem_bytes) >= 0;
}

typedef struct {
  gint64 frame;
  gsize stem_bytes;
  char *name;
} Entry;

static void
clear_entry (gpointer entry)
{
  g_free (((Entry *) entry)->name);
}

static gint
compare_entries (gconstpointer a, gconstpointer b)
{
  const Entry *first = a, *second = b;

  if (first->frame != second->frame)
    return first->frame < second->frame ? -1 : 1;
  return strcmp (first->name, second->name);
}

/* The folder's label files, by frame. */
static GArray *
list_files (const char *folder, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (GDir) dir = g_dir_open (folder, 0, &cause);
  g_autoptr (GArray) entries = g_array_new (FALSE, FALSE, sizeof (Entry));
  g_autofree char *shown = g_filename_display_name (folder);
  const char *name;

  if (dir == NULL) {
    ccr_fail (error, CCR_ERROR_UNAVAILABLE, "%s: %s", shown, cause->message);
    return NULL;
  }
  g_array_set_clear_func (entries, clear_entry);
  while ((name = g_dir_read_name (dir)) != NULL) {
    if (!is_label_file (name))
      continue;
    if (entries->len == MAX_FILES) {
      ccr_fail (error, CCR_ERROR_INVALID, "%s: more than the limit of %d files", shown, MAX_FILES);
      return NULL;
    }
    Entry entry = { .name = g_strdup (name) };
    entry.frame = frame_in_name (name, &entry.stem_bytes);
    g_array_append_val (entries, entry);
  }
  g_array_sort (entries, compare_entries);
  return g_steal_pointer (&entries);
}

static gboolean
check_one_video (const char *folder, const Entry *a, const Entry *b, GError **error)
{
  if (a->frame != b->frame && a->stem_bytes == b->stem_bytes &&
      strncmp (a->name, b->name, a->stem_bytes) == 0)
    return TRUE;

  g_autofree char *shown = g_filename_display_name (folder);
  return ccr_fail (error, CCR_ERROR_INVALID,
                   "%s: \"%s\" and \"%s\" are not two frames of one video; keep each video's files "
                   "in a folder of their own",
                   shown, ccr_excerpt (a->name).text, ccr_excerpt (b->name).text);
}

static gboolean
read_folder (Labels *labels, const char *given, GError **error)
{
  /* A run of Ultralytics keeps them in a folder below its own. */
  g_autofree char *below = g_build_filename (given, "labels", NULL);
  const char *folder = g_file_test (below, G_FILE_TEST_IS_DIR) ? below : given;
  g_autoptr (GArray) entries = list_files (folder, error);

  if (entries == NULL || !read_classes (labels, folder, error))
    return FALSE;
  for (guint i = 0; i < entries->len; i++) {
    const Entry *entry = &g_array_index (entries, Entry, i);
    g_autofree char *path = g_build_filename (folder, entry->name, NULL);
    if ((i > 0 && !check_one_video (folder, entry - 1, entry, error)) ||
        !read_file (labels, path, entry->frame, error))
      return FALSE;
  }
  return TRUE;
}

static gboolean
read_one_file (Labels *labels, const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *name = g_path_get_basename (path);
  gsize stem_bytes;
  const gint64 frame = frame_in_name (name, &stem_bytes);

  return read_classes (labels, folder, error) &&
         read_file (labels, path, frame >= 0 ? frame : 1, error);
}

gboolean
ccr_read_yolo (CcrReader *reader, const char *path, gboolean pose, GError **error)
{
  g_autoptr (GArray) classes = g_array_new (FALSE, FALSE, sizeof (GQuark));
  Labels labels = { .reader = reader, .pose = pose, .classes = classes };

  if (!(g_file_test (path, G_FILE_TEST_IS_DIR) ? read_folder : read_one_file) (&labels, path,
                                                                               error))
    return FALSE;
  settle_lone_numbers (&labels);
  return TRUE;
}
