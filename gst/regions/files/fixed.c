/* Tables without a header, whose columns come in a fixed order: MOT's and SSD's. */
#include "gst/regions/files/cells.h"
#include "gst/regions/files/formats.h"

typedef gboolean (*ReadRow) (CcrReader *reader, const CcrCells *cells, GError **error);

/* frame, track, left, top, width, height[, confidence[, class[, visibility]]], or with three world
 * coordinates in place of the last two. */
static gboolean
read_mot_row (CcrReader *reader, const CcrCells *cells, GError **error)
{
  const guint n = cells->cells->len;
  CcrRow row = ccr_reader_start_row (reader, CCR_IN_PIXELS);
  CcrRegion *region = &row.region;

  if (n < 6)
    return ccr_lines_fail (
        reader->lines, error,
        "the row has %u of MOT's columns, which start with frame, id, left, top, "
        "width, height",
        n);

  const gboolean has_class = (n == 8 || n == 9) && ccr_cell (cells, 7)[0] != '-';
  return ccr_reader_frame (reader, ccr_cell (cells, 0), &row.when, error) &&
         ccr_reader_track (reader, ccr_cell (cells, 1), region, error) &&
         ccr_reader_number (reader, ccr_cell (cells, 2), "left", &region->box.x, error) &&
         ccr_reader_number (reader, ccr_cell (cells, 3), "top", &region->box.y, error) &&
         ccr_reader_number (reader, ccr_cell (cells, 4), "width", &region->box.w, error) &&
         ccr_reader_number (reader, ccr_cell (cells, 5), "height", &region->box.h, error) &&
         ccr_reader_confidence (reader, ccr_cell (cells, 6), region, error) &&
         ccr_reader_label (reader, has_class ? ccr_cell (cells, 7) : "", region, error) &&
         ccr_reader_add_row (reader, &row, error);
}

/* frame, class, confidence, left, top, right, bottom. */
static gboolean
read_ssd_row (CcrReader *reader, const CcrCells *cells, GError **error)
{
  CcrRow row = ccr_reader_start_row (reader, CCR_IN_FRACTIONS);
  CcrRegion *region = &row.region;
  CcrBox *box = &region->box;

  if (cells->cells->len != 7)
    return ccr_lines_fail (reader->lines, error,
                           "the row has %u columns, not SSD's seven: frame, class, score, left, "
                           "top, right, bottom",
                           cells->cells->len);
  /* The network's output has a fixed length. It ends with a frame of -1, or is padded with 0. */
  if (ccr_number_parse (ccr_cell (cells, 0)).value == -1)
    return TRUE;

  if (!ccr_reader_frame (reader, ccr_cell (cells, 0), &row.when, error) ||
      !ccr_reader_label (reader, ccr_cell (cells, 1), region, error) ||
      !ccr_reader_confidence (reader, ccr_cell (cells, 2), region, error) ||
      !ccr_reader_fraction (reader, ccr_cell (cells, 3), "left", &box->x, error) ||
      !ccr_reader_fraction (reader, ccr_cell (cells, 4), "top", &box->y, error) ||
      !ccr_reader_fraction (reader, ccr_cell (cells, 5), "right", &box->w, error) ||
      !ccr_reader_fraction (reader, ccr_cell (cells, 6), "bottom", &box->h, error))
    return FALSE;
  if (region->confidence == 0 && box->w == 0 && box->h == 0)
    return TRUE;
  box->w -= box->x;
  box->h -= box->y;
  return ccr_reader_add_row (reader, &row, error);
}

static gboolean
read_rows (CcrReader *reader, char separator, ReadRow read_row, GError **error)
{
  g_autoptr (CcrCells) cells = ccr_cells_new ();
  guint n_first = 0, n_first_written = 0;

  while (ccr_cells_read (cells, reader->lines, separator, error)) {
    if (cells->cells->len == 0)
      return TRUE;
    if (!read_row (reader, cells, error))
      return FALSE;

    /* With no header to go by, only this shows that a lost or split cell has moved the others. */
    if (n_first == 0) {
      n_first = cells->cells->len;
      n_first_written = cells->n_written;
    }
    if (cells->cells->len > n_first_written || cells->n_written < n_first)
      return ccr_lines_fail (reader->lines, error,
                             "the row has %u columns but the first has %u; give all rows the same",
                             cells->cells->len, n_first);
  }
  return FALSE;
}

gboolean
ccr_read_mot (CcrReader *reader, char separator, GError **error)
{
  return read_rows (reader, separator, read_mot_row, error);
}

gboolean
ccr_read_ssd (CcrReader *reader, char separator, GError **error)
{
  return read_rows (reader, separator, read_ssd_row, error);
}
