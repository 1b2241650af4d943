#include "gst/regions/files/reader.h"

#include <math.h>
#include <string.h>

/* SSD's least confident boxes stray several frames away. */
#define MAX_FRACTION 10

CcrReader *
ccr_reader_new (void)
{
  CcrReader *reader = g_new0 (CcrReader, 1);

  reader->detections = g_new0 (CcrDetections, 1);
  reader->detections->rows = g_array_new (FALSE, FALSE, sizeof (CcrRow));
  reader->detections->points = g_array_new (FALSE, FALSE, sizeof (CcrPoint));
  reader->detections->warnings = g_ptr_array_new_with_free_func (g_free);
  reader->labels = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  reader->lowest_frame = G_MAXINT64;
  return reader;
}

void
ccr_reader_free (CcrReader *reader)
{
  g_clear_pointer (&reader->detections, ccr_detections_free);
  g_clear_pointer (&reader->lines, ccr_lines_free);
  g_hash_table_unref (reader->labels);
  for (int mark = 0; mark < CCR_N_MARKS; mark++)
    g_clear_error (&reader->doubt[mark]);
  g_free (reader);
}

gboolean
ccr_reader_open (CcrReader *reader, const char *path, GError **error)
{
  g_clear_pointer (&reader->lines, ccr_lines_free);
  reader->lines = ccr_lines_open (path, error);
  return reader->lines != NULL;
}

static gboolean
refuse (const CcrReader *reader, const char *what, const char *text, const char *cause,
        GError **error)
{
  return ccr_lines_fail (reader->lines, error, "%s is \"%s\", %s", what, ccr_excerpt (text).text,
                         cause);
}

gboolean
ccr_reader_number (CcrReader *reader, const char *text, const char *what, double *value,
                   GError **error)
{
  const CcrNumber number = ccr_number_parse (text);

  *value = number.value;
  if (!number.valid)
    return refuse (reader, what, text, "not a number", error);
  if (!number.ambiguous)
    reader->mark_is_certain[number.mark] = TRUE;
  else if (reader->doubt[number.mark] == NULL)
    refuse (reader, what, text,
            "which may have decimals or thousands; save the file with decimal points and no "
            "thousands separators",
            &reader->doubt[number.mark]);
  return TRUE;
}

gboolean
ccr_reader_check_marks (CcrReader *reader, GError **error)
{
  const gboolean points = reader->mark_is_certain[CCR_MARK_POINT];
  const gboolean commas = reader->mark_is_certain[CCR_MARK_COMMA];
  GError **doubt = NULL;

  if (reader->doubt[CCR_MARK_COMMA] != NULL && (points || !commas))
    doubt = &reader->doubt[CCR_MARK_COMMA];
  else if (reader->doubt[CCR_MARK_POINT] != NULL && commas)
    doubt = &reader->doubt[CCR_MARK_POINT];
  if (doubt != NULL)
    g_propagate_error (error, g_steal_pointer (doubt));
  return doubt == NULL;
}

gboolean
ccr_reader_fraction (CcrReader *reader, const char *text, const char *what, double *value,
                     GError **error)
{
  if (!ccr_reader_number (reader, text, what, value, error))
    return FALSE;
  if (isfinite (*value) && fabs (*value) > MAX_FRACTION)
    return refuse (reader, what, text,
                   "not a fraction of the frame; for pixels, use a CSV file with a header", error);
  return TRUE;
}

static gboolean
read_whole (CcrReader *reader, const char *text, const char *what, gint64 *whole, GError **error)
{
  double value;

  if (!ccr_reader_number (reader, text, what, &value, error))
    return FALSE;
  if (!ccr_is_whole (value))
    return refuse (reader, what, text, "not a whole number of up to 15 digits", error);
  *whole = (gint64) value;
  return TRUE;
}

gboolean
ccr_reader_frame (CcrReader *reader, const char *text, gint64 *frame, GError **error)
{
  if (!read_whole (reader, text, "frame", frame, error))
    return FALSE;
  if (*frame < 0)
    return refuse (reader, "frame", text, "but frames count from 0 or 1", error);
  reader->lowest_frame = MIN (reader->lowest_frame, *frame);
  return TRUE;
}

gboolean
ccr_reader_confidence (CcrReader *reader, const char *text, CcrRegion *region, GError **error)
{
  double value;

  if (ccr_is_absent (text))
    return TRUE;
  if (!ccr_reader_number (reader, text, "confidence", &value, error))
    return FALSE;
  /* MOT's placeholder. Other negative scores are real: DPM gives them. */
  if (value != -1)
    region->confidence = value;
  return TRUE;
}

gboolean
ccr_reader_track (CcrReader *reader, const char *text, CcrRegion *region, GError **error)
{
  gint64 track = -1;

  if (ccr_is_absent (text))
    return TRUE;
  if (!g_ascii_string_to_signed (text, 10, G_MININT64, G_MAXINT64, &track, NULL) &&
      !read_whole (reader, text, "track", &track, error))
    return FALSE;
  region->track = MAX (track, -1);
  return TRUE;
}

/* One spelling for one label, so that `labels` finds it: composed UTF-8, and 3 for class 3.0. */
static char *
canonical_label (const char *text)
{
  const CcrNumber number = ccr_number_parse (text);

  if (number.valid && number.mark != CCR_MARK_NONE && ccr_is_whole (number.value))
    return g_strdup_printf ("%" G_GINT64_FORMAT, (gint64) number.value);
  if (g_utf8_validate (text, -1, NULL))
    return g_utf8_normalize (text, -1, G_NORMALIZE_NFC);

  char *converted = g_convert (text, -1, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);
  return converted != NULL ? converted : g_utf8_make_valid (text, -1);
}

gboolean
ccr_reader_label (CcrReader *reader, const char *text, CcrRegion *region, GError **error)
{
  if (text[0] == '\0')
    return TRUE;
  region->label = GPOINTER_TO_UINT (g_hash_table_lookup (reader->labels, text));
  if (region->label != 0)
    return TRUE;

  if (strlen (text) > CCR_MAX_LABEL_BYTES)
    return refuse (reader, "label", text,
                   "longer than the limit of " G_STRINGIFY (CCR_MAX_LABEL_BYTES) " bytes", error);
  if (g_hash_table_size (reader->labels) == CCR_MAX_LABELS)
    return refuse (reader, "label", text,
                   "one more than the limit of " G_STRINGIFY (CCR_MAX_LABELS) " different labels",
                   error);

  g_autofree char *label = canonical_label (text);
  region->label = g_quark_from_string (label);
  g_hash_table_insert (reader->labels, g_strdup (text), GUINT_TO_POINTER (region->label));
  return TRUE;
}

CcrRow
ccr_reader_start_row (const CcrReader *reader, CcrUnits units)
{
  return (CcrRow){
    .units = units,
    .region = { .confidence = NAN, .track = -1, .first_point = reader->detections->points->len },
  };
}

gboolean
ccr_reader_add_point (CcrReader *reader, CcrRow *row, CcrPoint point, GError **error)
{
  if (row->region.n_points == CCR_MAX_POINTS)
    return ccr_lines_fail (reader->lines, error, "the row has more than the limit of %d points",
                           CCR_MAX_POINTS);
  if (reader->detections->points->len == CCR_MAX_FILE_POINTS)
    return ccr_lines_fail (reader->lines, error,
                           "more than the limit of %d points in all; split the file and the video",
                           CCR_MAX_FILE_POINTS);
  g_array_append_val (reader->detections->points, point);
  row->region.n_points++;
  return TRUE;
}

gboolean
ccr_reader_add_row (CcrReader *reader, const CcrRow *row, GError **error)
{
  if (reader->detections->rows->len == CCR_MAX_ROWS)
    return ccr_lines_fail (reader->lines, error,
                           "more than the limit of %d detections; split the file and the video",
                           CCR_MAX_ROWS);
  g_array_append_vals (reader->detections->rows, row, 1);
  return TRUE;
}

void
ccr_reader_warn (CcrReader *reader, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_ptr_array_add (reader->detections->warnings, g_strdup_vprintf (format, arguments));
  va_end (arguments);
}
