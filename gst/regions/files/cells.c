#include "gst/regions/files/cells.h"

#include <string.h>

#include "gst/regions/files/detections.h"
#include "gst/regions/files/number.h"

CcrCells *
ccr_cells_new (void)
{
  CcrCells *cells = g_new0 (CcrCells, 1);

  cells->cells = g_ptr_array_new ();
  cells->text = g_string_new (NULL);
  return cells;
}

void
ccr_cells_free (CcrCells *cells)
{
  g_ptr_array_unref (cells->cells);
  g_string_free (cells->text, TRUE);
  g_free (cells);
}

static gboolean
is_blank (char c)
{
  return c == ' ' || c == '\t';
}

static gboolean
separates (char c, char separator)
{
  return separator == CCR_BLANKS ? is_blank (c) : c == separator;
}

static const char *
skip_padding (const char *in, char separator)
{
  while (is_blank (*in) && (separator == CCR_BLANKS || *in != separator))
    in++;
  return in;
}

/* `in` is after the opening quote. Returns the place after the closing one, or NULL. */
static const char *
copy_quoted (const char *in, char **out)
{
  for (; *in != '\0'; in++) {
    if (*in == '"' && *++in != '"')
      return in;
    *(*out)++ = *in;
  }
  return NULL;
}

/* NumPy and Python print rows between brackets. */
static void
strip_brackets (CcrCells *cells)
{
  char **first = (char **) &cells->cells->pdata[0];
  char *last = cells->cells->pdata[cells->cells->len - 1];

  *first += strspn (*first, "[ ");
  for (gsize end = strlen (last); end > 0 && strchr ("], ", last[end - 1]) != NULL; end--)
    last[end - 1] = '\0';
  if (**first == '\0')
    g_ptr_array_remove_index (cells->cells, 0);
}

static void
drop_empty_end (CcrCells *cells)
{
  while (cells->cells->len > 0 && *ccr_cell (cells, cells->cells->len - 1) == '\0')
    g_ptr_array_set_size (cells->cells, (gint) cells->cells->len - 1);
}

static gboolean
is_bracketed (const char *line)
{
  const char *close = line[0] == '[' ? strchr (line, ']') : NULL;

  return close != NULL && close[strspn (close, "], \t")] == '\0';
}

gboolean
ccr_cells_split (CcrCells *cells, const char *line, char separator)
{
  char *out = g_string_set_size (cells->text, strlen (line))->str;
  const char *in = line = skip_padding (line, separator);

  g_ptr_array_set_size (cells->cells, 0);
  do {
    char *cell = out;
    in = skip_padding (in, separator);
    if (*in == '"' && (in = copy_quoted (in + 1, &out)) == NULL)
      return FALSE;
    while (*in != '\0' && !separates (*in, separator))
      *out++ = *in++;
    while (out > cell && is_blank (out[-1]))
      out--;
    *out++ = '\0';
    while (is_blank (*cell))
      cell++;
    g_ptr_array_add (cells->cells, cell);
  } while (*in++ != '\0' && cells->cells->len <= CCR_MAX_COLUMNS);

  cells->n_written = cells->cells->len;
  drop_empty_end (cells);
  if (is_bracketed (line)) {
    strip_brackets (cells);
    drop_empty_end (cells);
  }
  return TRUE;
}

gboolean
ccr_cells_are_data (const CcrCells *cells)
{
  guint n_numbers = 0;

  for (guint i = 0; i < cells->cells->len; i++)
    n_numbers += ccr_number_parse (ccr_cell (cells, i)).valid;
  return n_numbers >= 4 && n_numbers > cells->cells->len / 2;
}

gboolean
ccr_is_comment (const char *line)
{
  line += strspn (line, " \t");
  return line[0] == '#' || g_str_has_prefix (line, "//") || g_str_has_prefix (line, "```");
}

static guint
count_quotes (const char *line)
{
  guint count = 0;

  for (; *line != '\0'; line++)
    count += *line == '"';
  return count;
}

/* Joins lines until the quotes pair up, and splits once, so that the cost stays linear. */
static gboolean
split_several_lines (CcrCells *cells, CcrLines *lines, const char *first, char separator,
                     GError **error)
{
  const guint64 start = ccr_lines_number (lines);
  g_autoptr (GString) row = g_string_new (first);
  char *line;

  do {
    if (!ccr_lines_next (lines, &line, error))
      return FALSE;
    if (line != NULL)
      g_string_append (g_string_append_c (row, '\n'), line);
  } while (line != NULL && count_quotes (line) % 2 == 0 && row->len <= CCR_MAX_LINE_BYTES);

  if (line == NULL || row->len > CCR_MAX_LINE_BYTES ||
      !ccr_cells_split (cells, row->str, separator))
    return ccr_lines_fail_at (lines, start, error, "a cell opens a quote (\") that is not closed");
  return TRUE;
}

gboolean
ccr_cells_read (CcrCells *cells, CcrLines *lines, char separator, GError **error)
{
  char *line;

  do {
    g_ptr_array_set_size (cells->cells, 0);
    if (!ccr_lines_next (lines, &line, error))
      return FALSE;
    if (line == NULL)
      return TRUE;

    const gboolean closed = ccr_cells_split (cells, line, separator);
    /* A row may start with a spreadsheet's #N/A, or with a label such as #1. */
    if (ccr_is_comment (line) && (line[1] == ' ' || !closed || !ccr_cells_are_data (cells)))
      g_ptr_array_set_size (cells->cells, 0);
    else if (!closed && !split_several_lines (cells, lines, line, separator, error))
      return FALSE;
    if (cells->n_written > CCR_MAX_COLUMNS)
      return ccr_lines_fail (lines, error, "the row has more than the limit of %d columns",
                             CCR_MAX_COLUMNS);
  } while (cells->cells->len == 0);
  return TRUE;
}
