#include "gst/regions/files/lines.h"

#include <errno.h>
#include <gio/gio.h>
#include <glib/gstdio.h>
#include <string.h>

#include "gst/regions/files/detections.h"
#include "ops/error.h"

#define CHUNK_BYTES 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct CcrLines {
  char *name;
  GInputStream *stream;
  GString *line;
  guint64 number, bytes_read;
  gboolean after_cr;
  gsize next, end; /* the unread part of the chunk, which a NUL follows */
  char chunk[CHUNK_BYTES + 1];
};

static gboolean
fail_too_large (const char *name, GError **error)
{
  return ccr_fail (error, CCR_ERROR_INVALID,
                   "%s: the file is larger than the limit of %u GiB; split it and the video", name,
                   (guint) (CCR_MAX_FILE_BYTES >> 30));
}

/* Opening a pipe or a device could block for ever, and neither can be read twice. */
static gboolean
check_file (const char *path, const char *name, GError **error)
{
  GStatBuf status;

  if (g_stat (path, &status) != 0)
    return ccr_fail (error, CCR_ERROR_UNAVAILABLE, "%s: %s", name, g_strerror (errno));
  if (!S_ISREG (status.st_mode))
    return ccr_fail (error, CCR_ERROR_UNAVAILABLE, "%s: not a regular file", name);
  if ((guint64) status.st_size > CCR_MAX_FILE_BYTES)
    return fail_too_large (name, error);
  return TRUE;
}

/* Windows writes UTF-16 for "Unicode text" and for PowerShell's `>`. */
static const char *
wide_encoding_of (const guint8 *start, gsize size)
{
  if (size < 2)
    return NULL;
  if ((start[0] == 0xff && start[1] == 0xfe) || (start[0] != 0 && start[1] == 0))
    return "UTF-16LE";
  if ((start[0] == 0xfe && start[1] == 0xff) || (start[0] == 0 && start[1] != 0))
    return "UTF-16BE";
  return NULL;
}

static GInputStream *
open_as_utf8 (const char *path, GError **error)
{
  g_autoptr (GFile) file = g_vfs_get_file_for_path (g_vfs_get_local (), path);
  g_autoptr (GFileInputStream) bytes = g_file_read (file, NULL, error);
  guint8 start[2];
  gsize size;

  if (bytes == NULL ||
      !g_input_stream_read_all (G_INPUT_STREAM (bytes), start, sizeof start, &size, NULL, error) ||
      !g_seekable_seek (G_SEEKABLE (bytes), 0, G_SEEK_SET, NULL, error))
    return NULL;

  const char *encoding = wide_encoding_of (start, size);
  if (encoding == NULL)
    return G_INPUT_STREAM (g_steal_pointer (&bytes));

  g_autoptr (GCharsetConverter) converter = g_charset_converter_new ("UTF-8", encoding, error);
  if (converter == NULL)
    return NULL;
  return g_converter_input_stream_new (G_INPUT_STREAM (bytes), G_CONVERTER (converter));
}

CcrLines *
ccr_lines_open (const char *path, GError **error)
{
  g_autofree char *name = g_filename_display_name (path);
  g_autoptr (GError) cause = NULL;

  if (!check_file (path, name, error))
    return NULL;
  GInputStream *stream = open_as_utf8 (path, &cause);
  if (stream == NULL) {
    ccr_fail (error, CCR_ERROR_UNAVAILABLE, "%s: %s", name, cause->message);
    return NULL;
  }

  CcrLines *lines = g_new0 (CcrLines, 1);
  lines->name = g_steal_pointer (&name);
  lines->stream = stream;
  lines->line = g_string_new (NULL);
  return lines;
}

void
ccr_lines_free (CcrLines *lines)
{
  g_free (lines->name);
  g_object_unref (lines->stream);
  g_string_free (lines->line, TRUE);
  g_free (lines);
}

static gboolean
read_chunk (CcrLines *lines, GError **error)
{
  g_autoptr (GError) cause = NULL;
  const gssize size = g_input_stream_read (lines->stream, lines->chunk, CHUNK_BYTES, NULL, &cause);

  if (size < 0)
    return ccr_lines_fail (lines, error, "cannot read on as text: %s", cause->message);
  lines->bytes_read += (guint64) size;
  if (lines->bytes_read > CCR_MAX_FILE_BYTES)
    return fail_too_large (lines->name, error);
  lines->next = 0;
  lines->end = (gsize) size;
  lines->chunk[size] = '\0';
  return TRUE;
}

/* Moves the chunk's part of the line into it, and says whether that was the last part. */
static gboolean
take_from_chunk (CcrLines *lines, gboolean *ended, GError **error)
{
  if (lines->after_cr && lines->chunk[lines->next] == '\n')
    lines->next++;

  const char *start = lines->chunk + lines->next;
  const gsize length = strcspn (start, "\r\n");
  if (lines->line->len + length > CCR_MAX_LINE_BYTES)
    return ccr_lines_fail (lines, error,
                           "the line is longer than the limit of %u MiB; put each row or record on "
                           "a line of its own",
                           CCR_MAX_LINE_BYTES >> 20);
  g_string_append_len (lines->line, start, (gssize) length);

  lines->next += length;
  lines->after_cr = start[length] == '\r';
  *ended = lines->next < lines->end;
  if (*ended && lines->chunk[lines->next++] == '\0')
    return ccr_lines_fail (lines, error, "found a NUL byte; save the detections as plain text");
  return TRUE;
}

gboolean
ccr_lines_next (CcrLines *lines, char **line, GError **error)
{
  gboolean ended = FALSE;

  *line = NULL;
  lines->number++;
  g_string_truncate (lines->line, 0);
  while (!ended) {
    if (lines->next == lines->end && !read_chunk (lines, error))
      return FALSE;
    if (lines->end == 0)
      break;
    if (!take_from_chunk (lines, &ended, error))
      return FALSE;
  }
  if (!ended && lines->line->len == 0) {
    lines->number--;
    return TRUE;
  }

  /* On any line, since joining files leaves their marks in the middle. */
  *line = lines->line->str;
  if (g_str_has_prefix (*line, BYTE_ORDER_MARK))
    *line += strlen (BYTE_ORDER_MARK);
  return TRUE;
}

guint64
ccr_lines_number (const CcrLines *lines)
{
  return lines->number;
}

const char *
ccr_lines_name (const CcrLines *lines)
{
  return lines->name;
}

gboolean
ccr_lines_fail_at (const CcrLines *lines, guint64 number, GError **error, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  g_autofree char *cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return ccr_fail (error, CCR_ERROR_INVALID, "%s line %" G_GUINT64_FORMAT ": %s", lines->name,
                   number, cause);
}

CcrExcerpt
ccr_excerpt (const char *text)
{
  CcrExcerpt excerpt = { "" };
  gsize length = 0;

  while (*text != '\0' && length < sizeof excerpt.text - sizeof "\U0001f600...") {
    const gunichar c = g_utf8_get_char_validated (text, -1);
    const gboolean valid = g_unichar_validate (c);
    length += (gsize) g_unichar_to_utf8 (valid && !g_unichar_iscntrl (c) ? c : '?',
                                         excerpt.text + length);
    text = valid ? g_utf8_next_char (text) : text + 1;
  }
  if (*text != '\0')
    g_strlcpy (excerpt.text + length, "...", sizeof excerpt.text - length);
  return excerpt;
}
