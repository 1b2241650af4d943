/* Detection files that others made. A case whose decoder or encoder is absent is left out. */
#include "tests/regions/files.h"
#include "tests/support/backend.h"

#define N_FRAMES 795
#define N_ROWS 4359

/* The boxes of each frame, read without the product's code. */
typedef struct {
  GArray *boxes[N_FRAMES];
} Truth;

static Truth *
truth_new (const char *path)
{
  Truth *truth = g_new (Truth, 1);
  g_autofree char *text = NULL;

  ck_assert (g_file_get_contents (path, &text, NULL, NULL));
  for (guint i = 0; i < N_FRAMES; i++)
    truth->boxes[i] = g_array_new (FALSE, FALSE, sizeof (CcrBox));

  g_auto (GStrv) lines = g_strsplit (g_strchomp (text), "\n", -1);
  for (char **line = lines; *line != NULL; line++) {
    g_auto (GStrv) cells = g_strsplit (*line, ",", -1);
    const CcrBox box = { g_ascii_strtod (cells[2], NULL), g_ascii_strtod (cells[3], NULL),
                         g_ascii_strtod (cells[4], NULL), g_ascii_strtod (cells[5], NULL) };
    g_array_append_val (truth->boxes[g_ascii_strtoull (cells[0], NULL, 10) - 1], box);
  }
  return truth;
}

static void
truth_free (Truth *truth)
{
  for (guint i = 0; i < N_FRAMES; i++)
    g_array_unref (truth->boxes[i]);
  g_free (truth);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Truth, truth_free)

static guint
check_frame (const Truth *truth, guint frame, GstBuffer *buffer, gint width, gint height)
{
  g_autoptr (CcrRegionList) list = test_regions_of (buffer, width, height);

  g_assert_cmpuint (frame, <, N_FRAMES);
  g_assert_cmpuint (list->regions->len, ==, truth->boxes[frame]->len);
  for (guint i = 0; i < list->regions->len; i++) {
    const CcrBox *a = &g_array_index (list->regions, CcrRegion, i).box;
    const CcrBox *b = &g_array_index (truth->boxes[frame], CcrBox, i);
    g_assert_cmpfloat (fabs (a->x - b->x) + fabs (a->y - b->y) + fabs (a->w - b->w) +
                           fabs (a->h - b->h),
                       <, 6 / 131072.0);
  }
  return list->regions->len;
}

/* Plays the video whole, counting its frames. Then seeks into the last third of a few frames, and
 * knows each frame that follows by when it ended the first time. The second pass drops half. */
static void
check_video (const char *video, gint width, gint height)
{
  g_autofree char *path = test_data_path ("clips/pets09.det.txt");
  g_autoptr (Truth) truth = truth_new (path);
  GstElement *pipeline =
      test_pipeline_new ("filesrc location=\"%s\" ! decodebin ! identity name=dropper ! roiattach "
                         "location=\"%s\" ! appsink name=sink sync=false max-buffers=2",
                         video, path);
  g_autoptr (GstElement) dropper = gst_bin_get_by_name (GST_BIN (pipeline), "dropper");
  GstClockTime starts[N_FRAMES];
  guint n_frames = 0, n_rows = 0;

  for (GstBuffer *buffer; (buffer = test_pipeline_pull (pipeline)) != NULL; n_frames++) {
    n_rows += check_frame (truth, n_frames, buffer, width, height);
    starts[n_frames] = GST_BUFFER_PTS (buffer);
    gst_buffer_unref (buffer);
  }
  ck_assert_uint_eq (n_frames, N_FRAMES);
  ck_assert_uint_eq (n_rows, N_ROWS);

  for (guint i = 0; i < 6; i++) {
    guint frame = 700 - i * 263 % 700;
    g_object_set (dropper, "drop-probability", i < 3 ? 0.0 : 0.5, NULL);
    ck_assert (gst_element_seek_simple (pipeline, GST_FORMAT_TIME,
                                        GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_ACCURATE,
                                        (gint64) ((starts[frame] + 3 * starts[frame + 1]) / 4)));
    for (guint pulled = 0; pulled < 8; pulled++) {
      g_autoptr (GstBuffer) buffer = test_pipeline_pull (pipeline);
      ck_assert (buffer != NULL);
      for (frame = 0; frame + 1 < N_FRAMES && starts[frame + 1] <= GST_BUFFER_PTS (buffer);)
        frame++;
      check_frame (truth, frame, buffer, width, height);
    }
  }
  test_pipeline_free (pipeline);
}

GST_START_TEST (rows_land_on_their_frames_of_the_clip)
{
  g_autofree char *video = test_data_path ("clips/pets09.avi");

  check_video (video, 768, 576);
}
GST_END_TEST

/* At 30000/1001 frames a second, no frame after the first starts on a whole millisecond. */
GST_START_TEST (rows_land_on_their_frames_of_h264_in_matroska)
{
  g_autofree char *video = test_data_path ("clips/pets09.avi");
  const char *copy = test_file ("copy.mkv", "");
  const char *command[] = { "ffmpeg",     "-v",       "error", "-y",      "-r",
                            "30000/1001", "-i",       video,   "-s",      "96x72",
                            "-sws_flags", "neighbor", "-c:v",  "libx264", "-preset",
                            "veryfast",   "-g",       "50",    copy,      NULL };
  gint status;

  ck_assert (g_spawn_sync (NULL, (char **) command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                           NULL, &status, NULL));
  ck_assert_int_eq (status, 0);
  check_video (copy, 96, 72);
}
GST_END_TEST

GST_START_TEST (rows_land_on_their_frames_of_jpeg_in_matroska)
{
  const char *video = test_file ("made.mkv", "");
  GstElement *writer =
      test_pipeline_new ("videotestsrc num-buffers=%d ! "
                         "video/x-raw,format=I420,width=64,height=48,framerate=30000/1001 ! "
                         "jpegenc ! matroskamux ! filesink location=\"%s\"",
                         N_FRAMES, video);
  g_autoptr (GstBus) bus = gst_element_get_bus (writer);

  gst_element_set_state (writer, GST_STATE_PLAYING);
  gst_message_unref (gst_bus_timed_pop_filtered (bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS));
  test_pipeline_free (writer);
  check_video (video, 64, 48);
}
GST_END_TEST

/* The expected boxes are the files' own numbers times the frame's size, to six digits. */
static const struct {
  const char *name;
  gint width, height;
  guint n_rows;
  gint64 when;
  const char *start;
} files[] = {
  { "clips/pets09.gt.txt", 768, 576, 4650, 1, "499.2,157.69,31.03,75.17 c1 t9; 258.03," },
  { "clips/classroom.faces.csv", 480, 270, 128, 1,
    "65.43,149.16,19,24.22 c0.883 (70.27,158.78) (79.43,158.61) (75.15,163.82) (72.24,168.56) "
    "(79.3,167.54); " },
  { "detections/dlstreamer.jsonl", 768, 432, 4, 2000000000,
    "524.339,326.246,55.8501,102.665 person c0.9258" },
  { "detections/yolo_000032.txt", 500, 281, 4, 32, "26,189,18,48.9999 0; 133,88.0001,64,35 12; " },
  { "detections", 500, 281, 4, 32, "26,189,18,48.9999 0; " },
};

GST_START_TEST (file_is_read_as_it_is)
{
  g_autofree char *path = test_data_path (files[__i__].name);
  g_autoptr (GError) error = NULL;
  g_autoptr (CcrDetections) detections =
      ccr_detections_read (path, (CcrReadParams){ CCR_FORMAT_AUTO, .first_frame = -1 }, &error);
  g_autoptr (CcrRegionList) list = ccr_region_list_new ();

  g_assert_no_error (error);
  ck_assert_uint_eq (detections->rows->len, files[__i__].n_rows);
  ccr_detections_get (detections, files[__i__].when, 0, files[__i__].width, files[__i__].height,
                      list);
  g_autofree char *text = test_describe (list);
  ck_assert_msg (g_str_has_prefix (text, files[__i__].start), "got %s", text);
}
GST_END_TEST

static gboolean
has_element (const char *name)
{
  return gst_registry_check_feature_version (gst_registry_get (), name, 1, 0, 0);
}

static void
add_tests (TCase *tests)
{
  g_autofree char *avi = test_data_path ("clips/pets09.avi");
  g_autofree char *ffmpeg = g_find_program_in_path ("ffmpeg");

  tcase_add_loop_test (tests, file_is_read_as_it_is, 0, G_N_ELEMENTS (files));
  if (has_element ("jpegenc") && has_element ("matroskamux"))
    tcase_add_test (tests, rows_land_on_their_frames_of_jpeg_in_matroska);
  else
    g_print ("left out: Matroska, which needs the good plugins\n");
  if (avi == NULL || !has_element ("avidemux") || !has_element ("avdec_h264")) {
    g_print ("left out: pets09.avi, which needs the good and libav plugins\n");
    return;
  }
  tcase_add_test (tests, rows_land_on_their_frames_of_the_clip);
  if (ffmpeg != NULL)
    tcase_add_test (tests, rows_land_on_their_frames_of_h264_in_matroska);
  else
    g_print ("left out: H.264, which needs ffmpeg\n");
}

int
main (void)
{
  g_autofree char *path = test_data_path ("clips/pets09.det.txt");

  if (path == NULL) {
    g_print ("skipped: CCR_TEST_DATA has no real data\n");
    return 77;
  }
  return test_run ("real-detections", add_tests);
}
