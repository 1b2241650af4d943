#include "gst/regions/files/records.h"

#include <string.h>

#include "gst/regions/files/cells.h"
#include "gst/regions/files/detections.h"

/* json-glib parses whole documents, by recursion. So the records are cut apart here, and their size
 * and depth checked, before it sees them. */
typedef struct {
  CcrLines *lines;
  GString *text; /* of the open record */
  guint64 first_line;
  guint depth;
  CcrRecordFunc func;
  gpointer data;
} Scanner;

/* `c` is at the opening quote. Returns the closing one, or NULL. */
static const char *
end_of_string (const char *c)
{
  for (c++; *c != '"'; c++) {
    if (*c == '\\')
      c++;
    if (*c == '\0')
      return NULL;
  }
  return c;
}

static gboolean
fail_cut_short (const Scanner *scanner, GError **error)
{
  return ccr_lines_fail_at (scanner->lines, scanner->first_line, error,
                            "the JSON record is cut short; complete it or remove it");
}

/* Takes the line up to the record's end, and moves `line` past what it took. */
static gboolean
take (Scanner *scanner, const char **line, GError **error)
{
  const char *c = *line;

  do {
    if (*c == '"' && (c = end_of_string (c)) == NULL)
      return fail_cut_short (scanner, error);
    /* json-glib would take these for strings and comments, and so see other brackets than ours. */
    if (*c == '\'' || *c == '/' || *c == '#')
      return ccr_lines_fail (scanner->lines, error,
                             "\"%s\" is not JSON, which has double quotes and no comments",
                             ccr_excerpt (c).text);
    if ((*c == '{' || *c == '[') && ++scanner->depth > CCR_MAX_JSON_DEPTH)
      return ccr_lines_fail (scanner->lines, error,
                             "the JSON is nested deeper than the limit of %d", CCR_MAX_JSON_DEPTH);
    scanner->depth -= *c == '}' || *c == ']';
  } while (*++c != '\0' && scanner->depth > 0);

  g_string_append_c (g_string_append_len (scanner->text, *line, c - *line), '\n');
  *line = c;
  if (scanner->text->len > CCR_MAX_LINE_BYTES)
    return ccr_lines_fail_at (scanner->lines, scanner->first_line, error,
                              "the JSON record does not end within the limit of %u MiB",
                              CCR_MAX_LINE_BYTES >> 20);
  return TRUE;
}

static gboolean
parse (const Scanner *scanner, GError **error)
{
  g_autoptr (JsonParser) parser = json_parser_new ();
  g_autoptr (GError) cause = NULL;

  if (!json_parser_load_from_data (parser, scanner->text->str, (gssize) scanner->text->len,
                                   &cause)) {
    /* Its message starts with a place within the record, and may quote broken text. */
    const char *reason = strstr (cause->message, ": ");
    g_autofree char *valid = g_utf8_make_valid (reason != NULL ? reason + 2 : cause->message, -1);
    return ccr_lines_fail_at (scanner->lines, scanner->first_line, error, "not valid JSON: %s",
                              valid);
  }

  JsonNode *root = json_parser_get_root (parser);
  if (root == NULL || !JSON_NODE_HOLDS_OBJECT (root))
    return ccr_lines_fail_at (scanner->lines, scanner->first_line, error, "not a JSON object");
  return scanner->func (json_node_get_object (root), scanner->data, error);
}

static gboolean
scan_line (Scanner *scanner, const char *line, GError **error)
{
  while (*line != '\0') {
    if (scanner->depth == 0) {
      line += strspn (line, " \t,[]");
      if (*line == '\0' || ccr_is_comment (line))
        break;
      if (*line != '{')
        return ccr_lines_fail (scanner->lines, error, "\"%s\" is not a JSON object",
                               ccr_excerpt (line).text);
      scanner->first_line = ccr_lines_number (scanner->lines);
      g_string_truncate (scanner->text, 0);
    }
    if (!take (scanner, &line, error) || (scanner->depth == 0 && !parse (scanner, error)))
      return FALSE;
  }
  return TRUE;
}

gboolean
ccr_records_foreach (CcrLines *lines, CcrRecordFunc func, gpointer data, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  Scanner scanner = { .lines = lines, .text = text, .func = func, .data = data };
  char *line;

  while (ccr_lines_next (lines, &line, error)) {
    if (line == NULL)
      return scanner.depth == 0 || fail_cut_short (&scanner, error);
    if (!scan_line (&scanner, line, error))
      return FALSE;
  }
  return FALSE;
}
