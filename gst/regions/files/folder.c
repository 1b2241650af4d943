/* Frames from the names of files, and the files of a folder. */
#include <errno.h>
#include <glob.h>
#include <unistd.h>

#include "gst/regions/files/formats/formats.h"
#include "ops/error.h"

#define MAX_FRAME_DIGITS 15
/* The text files that tools leave among those of the images. */
#define NOT_AN_IMAGES "/(classes|labels|train|val|valid|test|README[^/]*)\\.txt$"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (glob_t, globfree)

gint64
ccr_number_in_name (const char *name, gsize *stem_bytes)
{
  const char *dot = strrchr (name, '.');
  const char *end = dot != NULL && strchr (dot, '/') == NULL ? dot : name + strlen (name);
  const char *start = end;

  while (start > name && g_ascii_isdigit (start[-1]) && end - start < MAX_FRAME_DIGITS)
    start--;
  *stem_bytes = start - name;
  return start < end ? g_ascii_strtoll (start, NULL, 10) : -1;
}

gint64
ccr_add_image (CcrReader *reader, const char *name, const char *width, const char *height)
{
  GArray *all = reader->detections->images;
  gpointer known;

  if (g_hash_table_lookup_extended (reader->images, name, NULL, &known))
    return GPOINTER_TO_UINT (known);

  const CcrImage image = { g_strdup (name), ccr_number_parse (width).value,
                           ccr_number_parse (height).value };
  g_hash_table_insert (reader->images, image.name, GUINT_TO_POINTER (all->len));
  return g_array_append_val (all, image)->len - 1;
}

gint64
ccr_frame_of_name (CcrReader *reader, const char *name)
{
  if (reader->images != NULL)
    return ccr_add_image (reader, name, "", "");

  gsize stem_bytes, first_stem_bytes;
  const gint64 frame = ccr_number_in_name (name, &stem_bytes);

  if (reader->first_name == NULL) {
    reader->first_name = g_strdup (name);
    reader->named_as_cvat_does =
        g_regex_match_simple ("(^|/)frame_\\d{6}(\\.|$)", name, G_REGEX_RAW, 0);
  }
  if (MAX (ccr_number_in_name (reader->first_name, &first_stem_bytes), frame) >= 0 &&
      (stem_bytes != first_stem_bytes || strncmp (name, reader->first_name, stem_bytes) != 0))
    ccr_refuse (reader,
                "\"%s\" and \"%s\" are not two frames of one video; keep each video's "
                "detections apart, under names that end in the frame's number",
                ccr_excerpt (reader->first_name).text, ccr_excerpt (name).text);
  if (frame >= 0)
    reader->lowest_frame = MIN (reader->lowest_frame, frame);
  return frame;
}

gint64
ccr_frame_of_file (CcrReader *reader, gint64 first)
{
  /* The number of /dev/fd/63 is no frame's. */
  if (reader->file_frame < 0 && !g_str_has_prefix (reader->path, "/dev/fd/") &&
      !g_str_has_prefix (reader->path, "/proc/"))
    reader->file_frame = ccr_frame_of_name (reader, reader->path);
  if (reader->file_frame < 0) {
    ccr_warn (reader, " has no frame number in its name, so all its rows go on the first "
                      "frame; for a video, give a folder with a file for each frame");
    reader->file_frame = reader->lowest_frame = first;
  }
  return reader->file_frame;
}

void
ccr_folder_read (CcrReader *reader, const char *folder, void (*read_file) (CcrReader *))
{
  /* Where Ultralytics' runs, CVAT's exports and plain folders keep the files. */
  static const char *const places[] = { "labels", "labels/*", "obj_*_data", "" };
  g_autofree char *literal = g_regex_escape_string (folder, -1);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_auto (glob_t) found = { 0 };
  gsize stem_bytes;

  for (gsize i = 0; i < G_N_ELEMENTS (places) && found.gl_pathc == 0; i++) {
    g_autofree char *pattern = g_build_filename (
        literal, places[i], reader->images ? "*.[tT][xX][tT]" : "*[0-9].[tT][xX][tT]", NULL);
    glob (pattern, 0, NULL, &found);
  }
  if (found.gl_pathc == 0 && access (folder, R_OK) != 0)
    ccr_fail (&reader->text.error, CCR_ERROR_UNAVAILABLE, "%s: %s", reader->text.name,
              g_strerror (errno));
  if (found.gl_pathc > CCR_MAX_IMAGES)
    ccr_refuse (reader, "more than the limit of %d files", CCR_MAX_IMAGES);

  for (gsize i = 0; i < found.gl_pathc && reader->text.error == NULL; i++) {
    const char *path = found.gl_pathv[i], *name = strrchr (path, '/') + 1;
    if (reader->images == NULL &&
        !g_hash_table_add (seen, GSIZE_TO_POINTER (ccr_frame_of_name (reader, name))))
      ccr_refuse (reader, "\"%s\" is the second file for its frame", ccr_excerpt (name).text);
    if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
      ccr_refuse (reader, "\"%s\" is not a regular file", ccr_excerpt (name).text);
  }
  reader->in_folder = TRUE;
  for (gsize i = 0; i < found.gl_pathc && reader->text.error == NULL; i++) {
    reader->path = found.gl_pathv[i];
    reader->file_frame = reader->images ? -1 : ccr_number_in_name (reader->path, &stem_bytes);
    if (reader->images == NULL ||
        !g_regex_match_simple (NOT_AN_IMAGES, reader->path, G_REGEX_RAW, 0))
      read_file (reader);
  }
}
