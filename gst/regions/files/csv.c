/* A table whose header names its columns. */
#include <math.h>
#include <string.h>

#include "gst/regions/files/columns.h"
#include "gst/regions/files/formats.h"

typedef struct {
  CcrReader *reader;
  const CcrCells *header, *row;
  CcrColumns *columns;
  CcrExcerpt *names; /* of each column, for messages */
} Table;

static const char *
cell_for (const Table *table, CcrRole role)
{
  return ccr_cell (table->row, table->columns->of[role]);
}

static gboolean
read_column (const Table *table, guint column, double *value, GError **error)
{
  return ccr_reader_number (table->reader, ccr_cell (table->row, column), table->names[column].text,
                            value, error);
}

static gboolean
check_header (const Table *table, GError **error)
{
  const CcrColumns *columns = table->columns;
  const CcrLines *lines = table->reader->lines;

  if (columns->missing != NULL)
    return ccr_lines_fail (lines, error,
                           "the header has no column for %s; name them as in frame,x,y,w,h, or set "
                           "format",
                           columns->missing);
  if (columns->twice[0] != CCR_NO_COLUMN)
    return ccr_lines_fail (
        lines, error, "columns %u and %u (\"%s\") mean the same; rename or remove one",
        columns->twice[0] + 1, columns->twice[1] + 1, table->names[columns->twice[1]].text);
  if (columns->unpaired != CCR_NO_COLUMN)
    return ccr_lines_fail (lines, error, "column \"%s\" has no partner; a point needs an x and a y",
                           table->names[columns->unpaired].text);
  if (columns->points->len > CCR_MAX_POINTS)
    return ccr_lines_fail (lines, error, "the header has more than the limit of %d points",
                           CCR_MAX_POINTS);
  return TRUE;
}

static gboolean
box_is_hull (const Table *table)
{
  return table->columns->of[CCR_COLUMN_LEFT] == CCR_NO_COLUMN &&
         table->columns->of[CCR_COLUMN_CENTRE_X] == CCR_NO_COLUMN;
}

static gboolean
read_axis (const Table *table, int axis, double *start, double *size, GError **error)
{
  const guint *of = table->columns->of + axis;
  const gboolean centred = of[CCR_COLUMN_LEFT] == CCR_NO_COLUMN;
  const gboolean has_far_edge = of[CCR_COLUMN_RIGHT] != CCR_NO_COLUMN;

  if (!read_column (table, of[centred ? CCR_COLUMN_CENTRE_X : CCR_COLUMN_LEFT], start, error) ||
      !read_column (table, of[has_far_edge ? CCR_COLUMN_RIGHT : CCR_COLUMN_WIDTH], size, error))
    return FALSE;
  if (has_far_edge)
    *size -= *start;
  if (centred)
    *start -= *size / 2;
  return TRUE;
}

static gboolean
has_all_points (const Table *table)
{
  const GArray *points = table->columns->points;

  for (guint i = 0; i < points->len; i++) {
    const guint *pair = g_array_index (points, CcrPointColumns, i).column;
    if (ccr_is_absent (ccr_cell (table->row, pair[0])) ||
        ccr_is_absent (ccr_cell (table->row, pair[1])))
      return FALSE;
  }
  return TRUE;
}

static gboolean
read_points (const Table *table, CcrRow *row, GError **error)
{
  const GArray *points = table->columns->points;
  CcrPoint low = { INFINITY, INFINITY }, high = { -INFINITY, -INFINITY };

  if (!box_is_hull (table) && !has_all_points (table))
    return TRUE;
  for (guint i = 0; i < points->len; i++) {
    const guint *pair = g_array_index (points, CcrPointColumns, i).column;
    CcrPoint point;
    if (!read_column (table, pair[0], &point.x, error) ||
        !read_column (table, pair[1], &point.y, error) ||
        !ccr_reader_add_point (table->reader, row, point, error))
      return FALSE;
    low = (CcrPoint){ MIN (low.x, point.x), MIN (low.y, point.y) };
    high = (CcrPoint){ MAX (high.x, point.x), MAX (high.y, point.y) };
  }
  if (box_is_hull (table))
    row->region.box = (CcrBox){ low.x, low.y, high.x - low.x, high.y - low.y };
  return TRUE;
}

static gboolean
read_angle (const Table *table, CcrRegion *region, GError **error)
{
  const guint column = table->columns->of[CCR_COLUMN_ANGLE];

  if (ccr_is_absent (ccr_cell (table->row, column)))
    return TRUE;
  if (!read_column (table, column, &region->angle, error))
    return FALSE;
  if (table->columns->degrees)
    region->angle *= G_PI / 180;
  else if (isfinite (region->angle) && fabs (region->angle) > 2 * G_PI + 0.02)
    return ccr_lines_fail (table->reader->lines, error,
                           "%s is \"%s\", more than a turn in radians; for degrees, name the "
                           "column angle_deg",
                           table->names[column].text,
                           ccr_excerpt (ccr_cell (table->row, column)).text);
  return TRUE;
}

/* Whether any of the cells that give the box passes the test. */
static gboolean
any_box_cell (const Table *table, gboolean (*test) (const char *))
{
  if (box_is_hull (table))
    return test (ccr_cell (table->row,
                           g_array_index (table->columns->points, CcrPointColumns, 0).column[0]));
  for (CcrRole role = CCR_COLUMN_LEFT; role <= CCR_COLUMN_HEIGHT; role++) {
    if (test (cell_for (table, role)))
      return TRUE;
  }
  return FALSE;
}

static gboolean
is_present (const char *text)
{
  return !ccr_is_absent (text);
}

static gboolean
is_number (const char *text)
{
  return ccr_number_parse (text).valid;
}

static gboolean
read_row (const Table *table, GError **error)
{
  CcrReader *reader = table->reader;
  CcrRow row = ccr_reader_start_row (reader, CCR_IN_PIXELS);
  CcrRegion *region = &row.region;

  if (table->row->cells->len > table->header->n_written)
    return ccr_lines_fail (reader->lines, error,
                           "the row has %u cells but the header has %u; put quotes round any cell "
                           "that holds the separator",
                           table->row->cells->len, table->header->n_written);
  if (!ccr_reader_frame (reader, cell_for (table, CCR_COLUMN_FRAME), &row.when, error))
    return FALSE;
  /* Some programs list the frames in which they found nothing. */
  if (!any_box_cell (table, is_present))
    return TRUE;

  if (!box_is_hull (table) && (!read_axis (table, 0, &region->box.x, &region->box.w, error) ||
                               !read_axis (table, 1, &region->box.y, &region->box.h, error)))
    return FALSE;
  return read_points (table, &row, error) && read_angle (table, region, error) &&
         ccr_reader_confidence (reader, cell_for (table, CCR_COLUMN_CONFIDENCE), region, error) &&
         ccr_reader_track (reader, cell_for (table, CCR_COLUMN_TRACK), region, error) &&
         ccr_reader_label (reader, cell_for (table, CCR_COLUMN_LABEL), region, error) &&
         ccr_reader_add_row (reader, &row, error);
}

/* Joining files leaves their headers among the rows. */
static gboolean
repeats_header (const Table *table)
{
  for (guint i = 0; i < table->header->cells->len; i++) {
    if (strcmp (ccr_cell (table->row, i), ccr_cell (table->header, i)) != 0)
      return FALSE;
  }
  return TRUE;
}

static gboolean
gives_units (const Table *table)
{
  return !is_number (cell_for (table, CCR_COLUMN_FRAME)) && !any_box_cell (table, is_number);
}

/* No detector finds only boxes of less than a pixel in the frame's corner. */
static gboolean
are_fractions (const GArray *rows)
{
  gboolean below_one = FALSE;

  for (guint i = 0; i < rows->len; i++) {
    const CcrBox *box = &g_array_index (rows, CcrRow, i).region.box;
    if (fabs (box->x) > 1.5 || fabs (box->y) > 1.5 || box->w > 1.5 || box->h > 1.5)
      return FALSE;
    below_one |= (box->w > 0 && box->w < 1) || (box->h > 0 && box->h < 1);
  }
  return below_one;
}

static void
settle_units (CcrReader *reader)
{
  GArray *rows = reader->detections->rows;

  if (!are_fractions (rows))
    return;
  for (guint i = 0; i < rows->len; i++)
    g_array_index (rows, CcrRow, i).units = CCR_IN_FRACTIONS;
  ccr_reader_warn (reader,
                   "%s: all boxes lie within about 0 to 1, so they are read as fractions "
                   "of the frame, not as pixels",
                   ccr_lines_name (reader->lines));
}

gboolean
ccr_read_csv (CcrReader *reader, char separator, GError **error)
{
  g_autoptr (CcrCells) header = ccr_cells_new ();
  g_autoptr (CcrCells) row = ccr_cells_new ();
  char *line;

  if (!ccr_lines_next (reader->lines, &line, error))
    return FALSE;
  if (!ccr_cells_split (header, ccr_header_of (line != NULL ? line : ""), separator))
    return ccr_lines_fail (reader->lines, error,
                           "a column's name opens a quote (\") that is not closed");
  if (header->n_written > CCR_MAX_COLUMNS)
    return ccr_lines_fail (reader->lines, error, "the header has more than the limit of %d columns",
                           CCR_MAX_COLUMNS);

  g_autoptr (CcrColumns) columns = ccr_columns_new (header);
  g_autofree CcrExcerpt *names = g_new (CcrExcerpt, header->cells->len);
  const Table table = { reader, header, row, columns, names };
  for (guint i = 0; i < header->cells->len; i++)
    names[i] = ccr_excerpt (ccr_cell (header, i));
  if (!check_header (&table, error))
    return FALSE;

  for (gboolean first = TRUE; ccr_cells_read (row, reader->lines, separator, error);
       first = FALSE) {
    if (row->cells->len == 0) {
      settle_units (reader);
      return TRUE;
    }
    if (first && gives_units (&table) && row->cells->len > 1)
      columns->degrees |= ccr_says_degrees (cell_for (&table, CCR_COLUMN_ANGLE));
    else if (!repeats_header (&table) && !read_row (&table, error))
      return FALSE;
  }
  return FALSE;
}
