#include "gst/regions/files/sniff.h"

#include <math.h>
#include <string.h>

#include "gst/regions/files/columns.h"

#define MAX_TITLE_LINES 100
#define SAMPLE_ROWS 200
#define ADD_A_HEADER "add a header such as frame,x,y,w,h"

/* What the first rows of a table without a header look like. Counts are of rows. */
typedef struct {
  guint n_rows, n_columns;
  guint like_yolo, like_ssd, like_ssd_in_pixels, heights_like_scores;
  gboolean has_decimals;
} Sample;

static gboolean
starts_json (const char *line)
{
  const char *start = line + strspn (line, " \t");
  const char *inner = *start == '[' ? start + 1 + strspn (start + 1, " \t") : start;

  return *inner == '{' || (*start == '[' && (*inner == '\0' || *inner == ']'));
}

/* Blanks come last, since names may hold spaces. */
static gboolean
find_header_separator (CcrCells *cells, const char *line, char *separator)
{
  for (const char *candidate = "\t;|, "; *candidate != '\0'; candidate++) {
    ccr_cells_split (cells, ccr_header_of (line), *candidate);
    g_autoptr (CcrColumns) columns = ccr_columns_new (cells);
    if (columns->missing == NULL) {
      *separator = *candidate;
      return TRUE;
    }
  }
  return FALSE;
}

/* Commas come last, since they are also decimal marks. */
static gboolean
find_data_separator (CcrCells *cells, const char *line, char *separator)
{
  if (ccr_is_comment (line))
    return FALSE;
  for (const char *candidate = "\t;| ,"; *candidate != '\0'; candidate++) {
    if (ccr_cells_split (cells, line, *candidate) && ccr_cells_are_data (cells)) {
      *separator = *candidate;
      return TRUE;
    }
  }
  return FALSE;
}

static gboolean
all_within (const double *values, guint count, double low, double high)
{
  for (guint i = 0; i < count; i++) {
    if (!(values[i] >= low && values[i] <= high))
      return FALSE;
  }
  return TRUE;
}

static void
add_to_sample (Sample *sample, const CcrCells *cells)
{
  const guint n = cells->cells->len;
  double v[7];

  for (guint i = 0; i < MAX (n, G_N_ELEMENTS (v)); i++) {
    const CcrNumber number = ccr_number_parse (ccr_cell (cells, i));
    sample->has_decimals |= number.valid && number.mark != CCR_MARK_NONE;
    if (i < G_N_ELEMENTS (v))
      v[i] = number.valid ? number.value : NAN;
  }
  if (sample->n_rows++ == 0)
    sample->n_columns = n;

  const gboolean class_and_score =
      n == 7 && ccr_is_whole (v[1]) && v[1] >= 0 && all_within (&v[2], 1, 0, 1);
  sample->like_yolo += all_within (&v[1], 4, -0.5, 1.5) && (n == 5 || !ccr_is_whole (v[1]));
  sample->like_ssd += class_and_score && all_within (&v[3], 4, -1, 1.5);
  sample->like_ssd_in_pixels += class_and_score && !ccr_is_whole (v[2]) && v[6] > 1.5;
  sample->heights_like_scores += v[5] > 0 && v[5] < 1;
}

static gboolean
mostly (const Sample *sample, guint count)
{
  return count > sample->n_rows / 2;
}

/* Returns why the format cannot be told, or NULL. */
static const char *
judge (const Sample *sample, char separator, CcrFormat *format)
{
  *format = CCR_FORMAT_MOT;
  if (mostly (sample, sample->like_yolo)) {
    *format = CCR_FORMAT_YOLO;
  } else if (mostly (sample, sample->like_ssd)) {
    *format = CCR_FORMAT_SSD;
    if (!sample->has_decimals)
      return "these seven numbers may be MOT's or SSD's; set format to mot or ssd";
  } else if (sample->n_columns < 6) {
    return "too few columns for MOT, and not YOLO's fractions; " ADD_A_HEADER;
  } else if (mostly (sample, sample->like_ssd_in_pixels)) {
    return "this looks like SSD's rows, but in pixels; add the header "
           "frame,class,score,left,top,right,bottom, or set format=mot";
  } else if (mostly (sample, sample->heights_like_scores)) {
    return "the sixth column is below 1, so hardly MOT's height in pixels; " ADD_A_HEADER
           ", or set format";
  } else if (separator == ',' && sample->n_columns > 10 && !sample->has_decimals) {
    return "commas seem to separate both columns and decimals; save the file with decimal points, "
           "or set format=mot";
  }
  return NULL;
}

/* `cells` holds the first row. */
static gboolean
guess_format (CcrLines *lines, CcrCells *cells, CcrDialect *dialect, GError **error)
{
  const guint64 start = ccr_lines_number (lines);
  Sample sample = { 0 };

  while (cells->cells->len > 0 && sample.n_rows < SAMPLE_ROWS) {
    add_to_sample (&sample, cells);
    if (!ccr_cells_read (cells, lines, dialect->separator, error))
      return FALSE;
  }
  const char *doubt = judge (&sample, dialect->separator, &dialect->format);
  return doubt == NULL || ccr_lines_fail_at (lines, start, error, "%s", doubt);
}

/* The last line of text before the current one. */
typedef struct {
  GString *text;
  guint64 number;
} Title;

/* Words above each column are a header, and must not be skipped as a title: the rows below it
 * would then be read in another order than it says. */
static gboolean
is_header (const Title *title, const CcrCells *row, char separator)
{
  g_autoptr (CcrCells) names = ccr_cells_new ();

  ccr_cells_split (names, ccr_header_of (title->text->str), separator);
  if (names->cells->len != row->cells->len)
    return FALSE;

  g_autoptr (CcrColumns) columns = ccr_columns_new (names);
  return separator != CCR_BLANKS || columns->n_known >= 2;
}

/* Nor is a first row that is cut short a title: its reader must get to refuse it. */
static gboolean
is_broken_row (const Title *title, char separator)
{
  g_autoptr (CcrCells) cells = ccr_cells_new ();

  ccr_cells_split (cells, title->text->str, separator);
  return ccr_number_parse (ccr_cell (cells, 0)).valid &&
         ccr_number_parse (ccr_cell (cells, 1)).valid;
}

/* `cells` holds the first row of data, and no usable header came before it. */
static gboolean
start_at_row (CcrLines *lines, CcrCells *cells, CcrFormat format, const Title *title,
              CcrDialect *dialect, guint64 *start, GError **error)
{
  if (format == CCR_FORMAT_AUTO && is_header (title, cells, dialect->separator))
    format = CCR_FORMAT_CSV;
  if (title->number != 0 && (format == CCR_FORMAT_CSV || is_broken_row (title, dialect->separator)))
    *start = title->number;
  dialect->format = format;
  return format != CCR_FORMAT_AUTO || guess_format (lines, cells, dialect, error);
}

/* Finds the line that starts the content. Sets no format if there is none. */
static gboolean
find_start (CcrLines *lines, CcrFormat format, Title *title, CcrDialect *dialect, guint64 *start,
            GError **error)
{
  const gboolean may_be_json = format == CCR_FORMAT_AUTO || format == CCR_FORMAT_DLSTREAMER;
  const gboolean may_be_csv = format == CCR_FORMAT_AUTO || format == CCR_FORMAT_CSV;
  g_autoptr (CcrCells) cells = ccr_cells_new ();
  char *line;

  for (guint n_titles = 0; n_titles < MAX_TITLE_LINES;) {
    if (!ccr_lines_next (lines, &line, error))
      return FALSE;
    if (line == NULL)
      break;
    if (line[strspn (line, " \t,;|\"")] == '\0')
      continue;

    *start = ccr_lines_number (lines);
    if (may_be_json && starts_json (line)) {
      dialect->format = CCR_FORMAT_DLSTREAMER;
      break;
    }
    if (may_be_csv && find_header_separator (cells, line, &dialect->separator)) {
      dialect->format = CCR_FORMAT_CSV;
      break;
    }
    if (format != CCR_FORMAT_DLSTREAMER && find_data_separator (cells, line, &dialect->separator))
      return start_at_row (lines, cells, format, title, dialect, start, error);

    dialect->empty &= ccr_is_comment (line);
    g_string_assign (title->text, line);
    title->number = *start;
    n_titles++;
  }
  return TRUE;
}

static gboolean
at_end (CcrLines *lines)
{
  char *line;

  return ccr_lines_next (lines, &line, NULL) && line == NULL;
}

/* A table that is too long is refused before any of it is held in memory. */
static gboolean
check_length (CcrLines *lines, GError **error)
{
  char *line;

  for (guint n_rows = 0; ccr_lines_next (lines, &line, error);) {
    if (line == NULL)
      return TRUE;
    if (line[0] != '\0' && ++n_rows > CCR_MAX_ROWS)
      return ccr_lines_fail (lines, error,
                             "more than the limit of %d rows; split the file and the video",
                             CCR_MAX_ROWS);
  }
  return FALSE;
}

gboolean
ccr_sniff (CcrReader *reader, const char *path, CcrFormat format, CcrDialect *dialect,
           GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  Title title = { text, 0 };
  guint64 start = 0;
  char *line;

  *dialect = (CcrDialect){ .format = CCR_FORMAT_AUTO, .separator = CCR_BLANKS, .empty = TRUE };
  if (!ccr_reader_open (reader, path, error) ||
      !find_start (reader->lines, format, &title, dialect, &start, error))
    return FALSE;

  if (dialect->format == CCR_FORMAT_AUTO) {
    if (!dialect->empty || !at_end (reader->lines))
      return ccr_lines_fail_at (
          reader->lines, title.number, error, "found no detections up to \"%s\"; expected %s",
          ccr_excerpt (text->str).text,
          format == CCR_FORMAT_DLSTREAMER
              ? "a JSON object on each line"
              : "rows of numbers, a header such as frame,x,y,w,h, or DL Streamer's JSON");
    dialect->format = format != CCR_FORMAT_AUTO ? format : CCR_FORMAT_MOT;
    return TRUE;
  }

  dialect->empty = FALSE;
  if (dialect->format != CCR_FORMAT_DLSTREAMER && !check_length (reader->lines, error))
    return FALSE;
  if (!ccr_reader_open (reader, path, error))
    return FALSE;
  for (guint64 skipped = 1; skipped < start; skipped++) {
    if (!ccr_lines_next (reader->lines, &line, error))
      return FALSE;
  }
  return TRUE;
}
