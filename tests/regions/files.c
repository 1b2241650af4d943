#include "tests/regions/files.h"

static void
append_frames (GString *text, const CcrDetections *detections)
{
  for (guint i = 0; i < detections->rows->len;) {
    const gint64 when = g_array_index (detections->rows, CcrRow, i).when;
    g_autoptr (CcrRegionList) list = ccr_region_list_new ();

    ccr_detections_get (detections, when, 0, 200, 100, list);
    g_autofree char *regions = test_describe (list);
    g_string_append_printf (text, "%" G_GINT64_FORMAT ": %s\n", when - detections->first_frame,
                            regions);
    g_assert_cmpuint (list->regions->len, >, 0);
    i += list->regions->len;
  }
}

char *
test_read (const char *path, CcrFormat format)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CcrDetections) detections =
      ccr_detections_read (path, (CcrReadParams){ format, .first_frame = -1 }, &error);
  g_autofree char *folder = g_strconcat (test_files_folder (), "/", NULL);
  GString *text = g_string_new (NULL);

  if (detections == NULL) {
    g_string_printf (text, "error: %s", error->message);
  } else {
    append_frames (text, detections);
    for (guint i = 0; i < detections->warnings->len; i++)
      g_string_append_printf (text, "warning: %s\n", (char *) detections->warnings->pdata[i]);
  }
  g_string_replace (text, folder, "", 0);
  return g_string_free (text, FALSE);
}
