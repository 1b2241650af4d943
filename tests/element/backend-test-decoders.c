/* Software decoders take the pinned memory on offer. The CPU back end pretends to be a device. */
#include <glib/gstdio.h>
#include <gst/app/app.h>
#include <stdlib.h>

#include "tests/endurance/pretend.h"
#include "tests/support/compare.h"
#include "tests/support/stage.h"

#define N_FRAMES 20

/* Each encoder, and the decoder that decodebin should choose for it. */
static const char *const codecs[][2] = { { "vp8enc", "vp8dec" }, { "openh264enc", "avdec_h264" } };
static const TestRegion region = { 500, 250, 140, 110, .confidence = 0.5 };

/* Returns the name of a new MOT file with the region on every frame. */
static char *
write_detections (void)
{
  g_autoptr (GString) text = g_string_new (NULL);
  char *path = NULL;

  for (gint i = 1; i <= N_FRAMES; i++)
    g_string_append_printf (text, "%d,-1,500,250,140,110,0.5,-1,-1,-1\n", i);
  fail_unless (g_close (g_file_open_tmp ("detections-XXXXXX.txt", &path, NULL), NULL));
  fail_unless (g_file_set_contents (path, text->str, -1, NULL));
  return path;
}

static gboolean
contains (GstElement *pipeline, const char *factory)
{
  g_autoptr (GstIterator) found =
      gst_bin_iterate_all_by_element_factory_name (GST_BIN (pipeline), factory);
  g_auto (GValue) element = G_VALUE_INIT;

  return gst_iterator_next (found, &element) == GST_ITERATOR_OK;
}

static void
check_sample (GstSample *sample, const char *decoder)
{
  GstBuffer *buffer = gst_sample_get_buffer (sample);
  g_autoptr (GstCrops) crops = gst_crops_from_buffer (buffer, NULL);
  g_autoptr (TestFrame) frame = test_frame_new ("I420", 640, 360, NULL, NULL);
  RefSettings settings;

  fail_unless (gst_buffer_n_memory (buffer) == 1 &&
                   gst_memory_is_type (gst_buffer_peek_memory (buffer, 0), "GstCropsPinnedMemory"),
               "a frame of %s is not pinned", decoder);

  /* Read in the default layout, as by a sink that knows no GstVideoMeta. */
  fail_unless (gst_video_info_from_caps (&frame->info, gst_sample_get_caps (sample)));
  gst_buffer_extract (buffer, 0, frame->data, (gsize) 640 * 360 * 3 / 2);
  ref_settings_init (&settings);
  settings.width = settings.height = 32;
  test_crops_check (crops, &settings, frame, &region, 1, decoder);
}

GST_START_TEST (decoded_frames_arrive_in_pinned_memory)
{
  if (!test_backend ()->has_device_memory)
    pretend_to_be_a_device (test_backend ());

  g_autofree char *path = write_detections ();
  g_autofree char *line = g_strdup_printf (
      "videotestsrc num-buffers=%d ! video/x-raw,format=I420,width=640,height=360 ! %s "
      "! decodebin force-sw-decoders=true ! roiattach location=\"%s\" ! queue "
      "! cudacropresize backend=%s width=32 height=32 ! appsink name=sink sync=false",
      N_FRAMES, codecs[__i__][0], path, test_backend_name ());
  g_autoptr (GstElement) pipeline = gst_parse_launch (line, NULL);
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  for (gint i = 0; i < N_FRAMES; i++) {
    g_autoptr (GstSample) sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 60 * GST_SECOND);

    fail_unless (sample != NULL, "frame %d did not arrive", i);
    check_sample (sample, codecs[__i__][1]);
  }
  fail_unless (contains (pipeline, codecs[__i__][1]));
  gst_element_set_state (pipeline, GST_STATE_NULL);
  g_remove (path);
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  gint n_added = 0;

  for (gint i = 0; i < (gint) G_N_ELEMENTS (codecs); i++) {
    g_autoptr (GstElementFactory) encoder = gst_element_factory_find (codecs[i][0]);
    g_autoptr (GstElementFactory) decoder = gst_element_factory_find (codecs[i][1]);

    if (encoder == NULL || decoder == NULL) {
      g_print ("skipped: needs %s and %s\n", codecs[i][0], codecs[i][1]);
      continue;
    }
    tcase_add_loop_test (tests, decoded_frames_arrive_in_pinned_memory, i, i + 1);
    n_added++;
  }
  if (n_added == 0)
    exit (77);
}

int
main (void)
{
  return test_main ("decoders", add_tests);
}
