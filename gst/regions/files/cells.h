/* The cells of one row of a table. */
#pragma once

#include "gst/regions/files/lines.h"

/* As a separator: any run of spaces and tabs. */
#define CCR_BLANKS ' '

typedef struct {
  GPtrArray *cells; /* trimmed and unquoted, in `text`; the empty ones at the end are left out */
  guint n_written;  /* how many there were with those */
  GString *text;
} CcrCells;

CcrCells *ccr_cells_new (void);
void ccr_cells_free (CcrCells *cells);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrCells, ccr_cells_free)

/* Splits one line. Stops after the first cell past CCR_MAX_COLUMNS. Returns FALSE if the line ends
 * within quotes. */
gboolean ccr_cells_split (CcrCells *cells, const char *line, char separator);

/* Splits the next row, which quotes may carry over several lines. Passes over blank rows and
 * comments. There are no cells after the last row. */
gboolean ccr_cells_read (CcrCells *cells, CcrLines *lines, char separator, GError **error);

/* "" past the last. */
static inline const char *
ccr_cell (const CcrCells *cells, guint index)
{
  return index < cells->cells->len ? cells->cells->pdata[index] : "";
}

/* Whether the cells are mostly numbers, and enough for a box: a row of data, not a title. */
gboolean ccr_cells_are_data (const CcrCells *cells);

/* Whether the line starts as a comment or as Markdown's code fence does. */
gboolean ccr_is_comment (const char *line);
