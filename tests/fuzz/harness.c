#include "tests/fuzz/harness.h"

#include <glib/gstdio.h>
#include <stdlib.h>

static char *folder, *path;

static void
remove_file (void)
{
  g_remove (path);
  g_rmdir (folder);
}

int
LLVMFuzzerInitialize (int *argc, char ***argv)
{
  g_log_set_always_fatal (G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
  return 0;
}

const char *
fuzz_write_file (const char *name, const uint8_t *data, size_t size)
{
  g_autoptr (GError) error = NULL;

  if (path == NULL) {
    folder = g_dir_make_tmp ("cudacropresize-fuzz-XXXXXX", &error);
    g_assert_no_error (error);
    path = g_build_filename (folder, name, NULL);
    g_assert_true (atexit (remove_file) == 0);
  }
  /* GLib 2.74 does not shorten a file that it overwrites in place. */
  g_remove (path);
  g_file_set_contents_full (path, (const char *) data, (gssize) size, G_FILE_SET_CONTENTS_NONE,
                            0600, &error);
  g_assert_no_error (error);
  return path;
}

void
fuzz_check_outcome (gconstpointer result, const GError *error)
{
  g_assert_true ((result == NULL) == (error != NULL));
  if (error != NULL)
    g_assert_true (error->message[0] != '\0' && g_utf8_validate (error->message, -1, NULL));
}
