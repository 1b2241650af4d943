/* Runs the element inside a program, and reads its crops from an appsink.
 *
 *   cc embed.c -o embed $(pkg-config --cflags --libs gstreamer-crops-1.0 gstreamer-app-1.0)
 *   ./embed VIDEO DETECTIONS
 *
 * It prints a line for each crop: the frame, the box, and the crop's mean level.
 */
#include <gst/app/gstappsink.h>
#include <gst/crops/crops.h>

static const char description[] = "filesrc name=video ! decodebin ! roiattach name=detections"
                                  " ! cudacropresize width=64 height=128 data-type=uint8"
                                  " ! appsink name=sink sync=false max-buffers=4";

static gboolean
print_crops (guint frame, GstBuffer *buffer)
{
  g_autoptr (GstCrops) crops = gst_crops_from_buffer (buffer, NULL);
  const GstCropsInfo *info = gst_crops_get_info (crops);
  if (info->count == 0)
    return TRUE;

  /* A model on the GPU would call gst_crops_acquire_device() instead, and download nothing. */
  GstMemory *memory = gst_crops_get_memory (crops);
  GstMapInfo map;
  if (!gst_memory_map (memory, &map, GST_MAP_READ)) {
    g_printerr ("the crops could not be downloaded\n");
    return FALSE;
  }

  const gsize crop_bytes = (gsize) info->channels * info->height * info->width;
  for (guint row = 0; row < info->count; row++) {
    double sum = 0;
    for (gsize i = 0; i < crop_bytes; i++)
      sum += map.data[row * crop_bytes + i];
    const double *box = gst_crops_get_row (crops, row)->box;
    g_print ("frame %u box %g,%g,%g,%g mean %.2f\n", frame, box[0], box[1], box[2], box[3],
             sum / (double) crop_bytes);
  }
  gst_memory_unmap (memory, &map);
  return TRUE;
}

static gboolean
report_error (GstElement *pipeline)
{
  g_autoptr (GstBus) bus = gst_element_get_bus (pipeline);
  g_autoptr (GstMessage) message = NULL;
  /* A filtered pop frees messages under the bus's lock, and hangs if that posts another. */
  while ((message = gst_bus_pop (bus)) != NULL && GST_MESSAGE_TYPE (message) != GST_MESSAGE_ERROR)
    gst_message_unref (message);
  if (message == NULL)
    return FALSE;
  g_autoptr (GError) error = NULL;
  gst_message_parse_error (message, &error, NULL);
  g_printerr ("%s: %s\n", GST_MESSAGE_SRC_NAME (message), error->message);
  return TRUE;
}

/* Not every error ends the stream, so no wait for a sample is endless. */
static gboolean
read_to_the_end (GstElement *pipeline)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), "sink");
  for (guint frame = 0; !gst_app_sink_is_eos (GST_APP_SINK (sink));) {
    if (report_error (pipeline))
      return FALSE;
    g_autoptr (GstSample) sample =
        gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 100 * GST_MSECOND);
    if (sample != NULL && !print_crops (frame++, gst_sample_get_buffer (sample)))
      return FALSE;
  }
  return !report_error (pipeline);
}

static void
set_location (GstElement *pipeline, const char *name, const char *path)
{
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), name);
  g_object_set (element, "location", path, NULL);
}

int
main (int argc, char **argv)
{
  gst_init (&argc, &argv);
  if (argc != 3) {
    g_printerr ("usage: %s VIDEO DETECTIONS\n", argv[0]);
    return 2;
  }

  g_autoptr (GError) error = NULL;
  GstElement *floating =
      gst_parse_launch_full (description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (floating == NULL) {
    g_printerr ("%s\n", error->message);
    return 1;
  }
  g_autoptr (GstElement) pipeline = gst_object_ref_sink (floating);
  set_location (pipeline, "video", argv[1]);
  set_location (pipeline, "detections", argv[2]);

  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  const gboolean done = read_to_the_end (pipeline);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  return done ? 0 : 1;
}
