/* A detection file, in the format that it looks like and in one chosen by its size. What is read
 * must also survive the way to a buffer's metadata and back. */
#include "gst/regions/files/detections.h"
#include "gst/regions/meta/meta.h"
#include "tests/fuzz/harness.h"

static void
attach_first_frame (const CcrDetections *detections)
{
  g_autoptr (CcrRegionList) written = ccr_region_list_new ();
  g_autoptr (CcrRegionList) read = ccr_region_list_new ();
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  ccr_detections_get (detections, g_array_index (detections->rows, CcrRow, 0).when, 0, 641, 479,
                      written);
  g_assert_cmpuint (written->regions->len, >, 0);
  ccr_regions_write (written, buffer, 641, 479);
  ccr_regions_read (read, buffer, 641, 479);
  g_assert_cmpuint (read->regions->len, ==, written->regions->len);
  g_assert_cmpuint (read->points->len, ==, written->points->len);
}

static void
read_as (const char *path, CcrFormat format)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CcrDetections) detections =
      ccr_detections_read (path, (CcrReadParams){ format, .first_frame = -1 }, &error);

  fuzz_check_outcome (detections, error);
  if (detections != NULL && detections->rows->len > 0)
    attach_first_frame (detections);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  const char *path = fuzz_write_file ("video_7.txt", data, size);

  if (!gst_is_initialized ()) {
    g_setenv ("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init (NULL, NULL);
  }
  read_as (path, CCR_FORMAT_AUTO);
  read_as (path, (CcrFormat) (1 + size % (CCR_N_FORMATS - 1)));
  return 0;
}
