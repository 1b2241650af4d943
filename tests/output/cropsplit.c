#include <math.h>

#include "tests/output/consumer.h"
#include "tests/support/compare.h"

static const TestRegion two_boxes[] = { TEST_BOX (3, 5, 7, 6), TEST_BOX (40, 20, 7, 6) };

static const char *const kinds[] = {
  "normalize=imagenet",
  "normalize=imagenet color=bgr layout=nhwc",
  "normalize=openai-clip data-type=float16 color=bgr",
  "normalize=symmetric data-type=float16 layout=nhwc",
  "data-type=uint8 batch-size=4",
  "data-type=uint8 color=bgr layout=nhwc",
  "color=gray mean=0.4 std=0.2",
  "color=gray data-type=uint8 layout=nhwc",
};

/* Boxes of the crops' own size, so that a picture is a copy of its box. */
GST_START_TEST (every_kind_of_tensor_gives_the_frames_pixels_back)
{
  g_autofree char *properties = g_strconcat ("width=7 height=6 ", kinds[__i__], NULL);
  g_autoptr (TestConsumer) split = test_consumer_new (properties, "cropsplit");
  ck_assert_int_eq (test_consumer_push (split, two_boxes, 2), GST_FLOW_OK);
  ck_assert_int_eq (gst_harness_buffers_received (split->harness), 2);

  const gboolean gray = strstr (properties, "gray") != NULL;
  for (int row = 0; row < 2; row++) {
    GstVideoFrame picture;
    test_consumer_pull (split, &picture);
    ck_assert_str_eq (GST_VIDEO_INFO_NAME (&picture.info), gray ? "GRAY8" : "RGB");
    ck_assert (picture.info.width == 7 && picture.info.height == 6 && picture.info.fps_n == 0);
    for (int i = 0; i < 7 * 6; i++) {
      const gint x = i % 7, y = i / 7;
      double rgb[3];
      test_frame_rgb (split->frame, (gint) two_boxes[row].x + x, (gint) two_boxes[row].y + y, rgb);
      if (gray)
        rgb[0] = 0.299 * rgb[0] + 0.587 * rgb[1] + 0.114 * rgb[2];
      for (int c = 0; c < (gray ? 1 : 3); c++)
        ck_assert_msg (fabs (test_picture_pixel (&picture, x, y)[c] - rgb[c]) <= 0.51,
                       "%s: crop %d, pixel %d, channel %d", properties, row, i, c);
    }
    gst_video_frame_unmap (&picture);
  }
}
GST_END_TEST

GST_START_TEST (values_past_the_levels_saturate)
{
  g_autoptr (TestConsumer) split =
      test_consumer_new ("width=2 height=1 color=gray conv-kernel=-9,9,0", "cropsplit");
  test_frame_fill (split->frame, 0, 0, 0);
  test_frame_set (split->frame, 4, 4, 200, 200, 200);
  test_consumer_push (split, &(TestRegion) TEST_BOX (4, 4, 2, 1), 1);

  GstVideoFrame picture;
  test_consumer_pull (split, &picture);
  ck_assert_int_eq (*test_picture_pixel (&picture, 0, 0), 255); /* 1800 */
  ck_assert_int_eq (*test_picture_pixel (&picture, 1, 0), 0);   /* -1800 */
  gst_video_frame_unmap (&picture);
}
GST_END_TEST

GST_START_TEST (a_picture_has_its_frames_time_and_its_rows_details)
{
  g_autoptr (TestConsumer) split = test_consumer_new ("width=7 height=6", "cropsplit");
  const TestRegion regions[] = {
    TEST_BOX (99, 99, 7, 6),
    TEST_BOX (3, 5, 7, 6),
    { .x = 8, .y = 2, .w = 14, .h = 6, .label = "cat\xff", .confidence = 0.5, .track = 9 },
  };
  test_consumer_push (split, NULL, 0);
  test_consumer_push (split, regions, 3);

  static const char *const expected[] = {
    "GstCropsRowMeta, frame=(guint64)1, row=(uint)0, region=(uint)1, box=(double)<3,5,7,6>,"
    " transform=(double)<1,0,3,0,1,5,0,0,1>",
    "GstCropsRowMeta, frame=(guint64)1, row=(uint)1, region=(uint)2, box=(double)<8,2,14,6>,"
    " transform=(double)<2,0,8,0,1,2,0,0,1>, label=\"cat\\357\\277\\275\", confidence=0.5,"
    " track=(gint64)9",
  };
  for (int row = 0; row < 2; row++) {
    g_autoptr (GstBuffer) picture = gst_harness_pull (split->harness);
    g_autoptr (GstStructure) wanted = gst_structure_new_from_string (expected[row]);
    const GstStructure *details =
        gst_custom_meta_get_structure (gst_buffer_get_custom_meta (picture, "GstCropsRowMeta"));
    g_autofree char *text = gst_structure_to_string (details);
    ck_assert_msg (gst_structure_is_equal (details, wanted), "%s", text);
    ck_assert_uint_eq (GST_BUFFER_PTS (picture), 40 * GST_MSECOND);
    ck_assert (gst_crops_from_buffer (picture, NULL) == NULL);
  }
}
GST_END_TEST

GST_START_TEST (a_frame_without_crops_is_a_gap_even_if_it_is_the_first)
{
  g_autoptr (TestConsumer) split = test_consumer_new ("width=7 height=6", "cropsplit");
  test_consumer_push (split, NULL, 0);
  test_consumer_push (split, two_boxes, 1);
  test_consumer_push (split, NULL, 0);

  const GstEventType order[] = { GST_EVENT_STREAM_START, GST_EVENT_CAPS, GST_EVENT_SEGMENT,
                                 GST_EVENT_GAP, GST_EVENT_GAP };
  ck_assert_int_eq (gst_harness_events_received (split->harness), G_N_ELEMENTS (order));
  ck_assert_int_eq (gst_harness_buffers_received (split->harness), 1);
  for (guint i = 0; i < G_N_ELEMENTS (order); i++) {
    g_autoptr (GstEvent) event = gst_harness_pull_event (split->harness);
    ck_assert_int_eq (GST_EVENT_TYPE (event), order[i]);
    if (order[i] == GST_EVENT_GAP) {
      GstClockTime time;
      gst_event_parse_gap (event, &time, NULL);
      ck_assert_uint_eq (time, i == 3 ? 0 : 80 * GST_MSECOND);
    }
  }
}
GST_END_TEST

GST_START_TEST (crops_of_another_size_bring_new_caps)
{
  g_autoptr (TestConsumer) split = test_consumer_new ("width=7 height=6", "cropsplit");
  test_consumer_push (split, two_boxes, 1);
  gst_buffer_unref (gst_harness_pull (split->harness));
  test_stage_free (split->stage);
  split->stage = test_stage_new ("width=3 height=9 color=gray");
  test_consumer_push (split, two_boxes, 1);

  GstVideoFrame picture;
  test_consumer_pull (split, &picture);
  ck_assert (picture.info.width == 3 && picture.info.height == 9);
  ck_assert_uint_eq (gst_buffer_get_size (picture.buffer), 36);
  gst_video_frame_unmap (&picture);
}
GST_END_TEST

GST_START_TEST (a_peer_that_refuses_the_pictures_is_told_what_they_are)
{
  g_autoptr (TestConsumer) split = test_consumer_new ("width=7 height=6", "cropsplit");
  gst_harness_set_sink_caps_str (split->harness, "video/x-raw,format=GRAY8");
  ck_assert_int_eq (test_consumer_push (split, two_boxes, 2), GST_FLOW_NOT_NEGOTIATED);
  test_consumer_expect_error (split, "RGB of 7×6");
}
GST_END_TEST

GST_START_TEST (missing_crops_are_an_error)
{
  test_consumer_check_missing_crops ("cropsplit");
}
GST_END_TEST

GST_START_TEST (two_frames_of_two_boxes_are_four_pngs_of_the_tensor_in_order)
{
  g_autoptr (TestStage) stage = test_stage_new ("width=10 height=9 normalize=imagenet");
  GstHarness *png = gst_harness_new_parse ("cropsplit ! pngenc ! pngdec");
  gst_harness_set_src_caps_str (png, "video/x-raw,format=RGB,width=64,height=48,framerate=25/1");
  static const double mean[] = { 0.485, 0.456, 0.406 }, std[] = { 0.229, 0.224, 0.225 };

  for (guint32 seed = 0; seed < 2; seed++) {
    g_autoptr (TestFrame) frame = test_frame_new_noise ("RGB", 64, 48, seed);
    GstBuffer *buffer = test_stage_push (stage, test_stage_buffer (stage, frame, two_boxes, 2));
    g_autoptr (GstCrops) crops = gst_crops_from_buffer (buffer, NULL);
    g_autofree double *values = test_crops_values (crops);
    ck_assert_int_eq (gst_harness_push (png, buffer), GST_FLOW_OK);
    ck_assert_int_eq (gst_harness_buffers_in_queue (png), 2);

    for (gsize row = 0; row < 2; row++) {
      g_autoptr (GstBuffer) decoded = gst_harness_pull (png);
      guint8 pixels[9][32];
      ck_assert_uint_eq (gst_buffer_extract (decoded, 0, pixels, sizeof pixels), sizeof pixels);
      for (gsize i = 0; i < 270; i++) {
        const gsize c = i / 90, y = i / 10 % 9, x = i % 10;
        const double level = (values[row * 270 + i] * std[c] + mean[c]) * 255;
        ck_assert_msg (fabs (pixels[y][x * 3 + c] - level) <= 0.5001, "value %zu", i);
      }
    }
  }
  gst_harness_teardown (png);
}
GST_END_TEST

static void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, every_kind_of_tensor_gives_the_frames_pixels_back, 0,
                       G_N_ELEMENTS (kinds));
  tcase_add_test (tests, values_past_the_levels_saturate);
  tcase_add_test (tests, a_picture_has_its_frames_time_and_its_rows_details);
  tcase_add_test (tests, a_frame_without_crops_is_a_gap_even_if_it_is_the_first);
  tcase_add_test (tests, crops_of_another_size_bring_new_caps);
  tcase_add_test (tests, a_peer_that_refuses_the_pictures_is_told_what_they_are);
  tcase_add_test (tests, missing_crops_are_an_error);
  tcase_add_test (tests, two_frames_of_two_boxes_are_four_pngs_of_the_tensor_in_order);
}

int
main (void)
{
  return test_main ("cropsplit", add_tests);
}
