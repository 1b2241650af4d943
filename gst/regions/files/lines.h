/* A text file, line by line, in bounded memory: UTF-8 or UTF-16, with any kind of line end. */
#pragma once

#include <glib.h>

typedef struct CcrLines CcrLines;

CcrLines *ccr_lines_open (const char *path, GError **error);
void ccr_lines_free (CcrLines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrLines, ccr_lines_free)

/* Sets `line` to the next line without its end, or to NULL after the last. It may be changed in
 * place, and is valid until the next call. Its bytes need not be valid UTF-8. */
gboolean ccr_lines_next (CcrLines *lines, char **line, GError **error);

/* The number of the last line read, from 1. */
guint64 ccr_lines_number (const CcrLines *lines);

/* The path, as valid UTF-8. */
const char *ccr_lines_name (const CcrLines *lines);

/* Sets `error` to "NAME line N: ..." and returns FALSE. */
gboolean ccr_lines_fail_at (const CcrLines *lines, guint64 number, GError **error,
                            const char *format, ...) G_GNUC_PRINTF (4, 5);
#define ccr_lines_fail(lines, error, ...)                                                          \
  ccr_lines_fail_at (lines, ccr_lines_number (lines), error, __VA_ARGS__)

/* The start of a file's text as valid UTF-8 without control characters, to quote in a message. */
typedef struct {
  char text[64];
} CcrExcerpt;
CcrExcerpt ccr_excerpt (const char *text);
