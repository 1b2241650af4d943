#include "gst/crop-stage/parse.h"

#include <string.h>

#include "ops/error.h"

#define MAX_QUOTED_BYTES 40

static gboolean
parse_number (const char *text, gsize length, GArray *numbers, GError **error)
{
  char *end;
  const double number = g_ascii_strtod (text, &end);
  const gboolean converted = end > text;

  while (g_ascii_isspace (*end))
    end++;
  if (!converted || end != text + length) {
    g_autofree char *quoted = g_utf8_make_valid (text, (gssize) MIN (length, MAX_QUOTED_BYTES));
    return ccr_fail (error, CCR_ERROR_INVALID,
                     "\"%s\" is not a number; separate numbers with \",\" and rows with \":\"",
                     quoted);
  }
  g_array_append_val (numbers, number);
  return TRUE;
}

GArray *
ccr_parse_rows (const char *text, guint *columns, GError **error)
{
  g_autoptr (GArray) numbers = g_array_new (FALSE, FALSE, sizeof (double));

  if (strnlen (text, CCR_MAX_PROPERTY_BYTES + 1) > CCR_MAX_PROPERTY_BYTES) {
    ccr_fail (error, CCR_ERROR_INVALID, "the text is longer than %d bytes", CCR_MAX_PROPERTY_BYTES);
    return NULL;
  }
  for (guint rows = 0, row_start = 0;; text++) {
    const gsize length = strcspn (text, ",:");

    if (!parse_number (text, length, numbers, error))
      return NULL;
    text += length;
    if (*text == ',')
      continue;

    if (rows++ == 0)
      *columns = numbers->len;
    if (numbers->len - row_start != *columns) {
      ccr_fail (error, CCR_ERROR_INVALID, "row %u has %u numbers, but the first has %u", rows,
                numbers->len - row_start, *columns);
      return NULL;
    }
    if (*text == '\0')
      return g_steal_pointer (&numbers);
    row_start = numbers->len;
  }
}
