#include <math.h>

#include "tests/output/consumer.h"

/* Paints pixel i of the frame with level i + 1, and returns a box on each of the first `count`. */
static TestRegion *
number_pixels (TestFrame *frame, guint count)
{
  TestRegion *regions = g_new (TestRegion, count);
  for (guint i = 0; i < count; i++) {
    const gint x = (gint) i % 64, y = (gint) i / 64;
    test_frame_set (frame, x, y, i + 1, 255, 0);
    regions[i] = (TestRegion) TEST_BOX (x, y, 1, 1);
  }
  return regions;
}

/* The red levels of the crops on the sheet, in the order in which a reader first meets them. */
static GByteArray *
read_numbers (TestConsumer *mosaic)
{
  GstVideoFrame sheet;
  test_consumer_pull (mosaic, &sheet);
  GByteArray *numbers = g_byte_array_new ();
  gboolean seen[256] = { TRUE };
  for (gint y = 0; y < sheet.info.height; y++)
    for (gint x = 0; x < sheet.info.width; x++) {
      const guint8 *pixel = test_picture_pixel (&sheet, x, y);
      if (!seen[*pixel])
        g_byte_array_append (numbers, pixel, 1);
      seen[*pixel] = TRUE;
    }
  gst_video_frame_unmap (&sheet);
  return numbers;
}

GST_START_TEST (every_crop_is_on_the_sheet_in_reading_order)
{
  static const char *const sheets[] = { "width=161 height=90", "width=9 height=70",
                                        "width=1 height=1", "width=13 height=11" };
  static const guint room[] = { 200, 200, 1, 143 };
  g_autofree char *element = g_strconcat ("cropmosaic ", sheets[__i__], NULL);
  g_autoptr (TestConsumer) mosaic = test_consumer_new ("width=3 height=7 batch-size=8", element);
  g_autofree TestRegion *regions = number_pixels (mosaic->frame, 200);

  static const guint counts[] = { 1, 2, 5, 17, 200, 0, 64 };
  for (guint i = 0; i < G_N_ELEMENTS (counts); i++) {
    ck_assert_int_eq (test_consumer_push (mosaic, regions, counts[i]), GST_FLOW_OK);
    g_autoptr (GByteArray) numbers = read_numbers (mosaic);
    ck_assert_int_eq (numbers->len, MIN (counts[i], room[__i__]));
    for (guint n = 0; n < numbers->len; n++)
      ck_assert_int_eq (numbers->data[n], n + 1);
  }
}
GST_END_TEST

/* Two crops of 4×6 fit a sheet of 26×20 at three times their size, 2 apart and 1 from the top. */
GST_START_TEST (enlarged_crops_keep_their_shape_and_their_own_pixels)
{
  g_autoptr (TestConsumer) mosaic =
      test_consumer_new ("width=4 height=6 normalize=imagenet color=bgr data-type=float16",
                         "cropmosaic width=26 height=20");
  const TestRegion boxes[] = { TEST_BOX (0, 9, 4, 6), TEST_BOX (30, 9, 4, 6) };
  test_consumer_push (mosaic, boxes, 2);

  GstVideoFrame sheet;
  test_consumer_pull (mosaic, &sheet);
  for (gint y = 0; y < 20; y++)
    for (gint x = 0; x < 26; x++) {
      double rgb[3] = { 0 };
      if (y >= 1 && y < 19 && x % 14 < 12)
        test_frame_rgb (mosaic->frame, x / 14 * 30 + x % 14 / 3, 9 + (y - 1) / 3, rgb);
      for (int c = 0; c < 3; c++)
        ck_assert_int_eq (test_picture_pixel (&sheet, x, y)[c], lround (rgb[c]));
    }
  gst_video_frame_unmap (&sheet);
}
GST_END_TEST

GST_START_TEST (a_reduced_gray_crop_is_averaged)
{
  g_autoptr (TestConsumer) mosaic =
      test_consumer_new ("width=2 height=2 color=gray", "cropmosaic width=1 height=1");
  test_frame_fill (mosaic->frame, 0, 0, 0);
  test_frame_set (mosaic->frame, 0, 1, 200, 200, 200);
  test_consumer_push (mosaic, &(TestRegion) TEST_BOX (0, 0, 2, 2), 1);

  GstVideoFrame sheet;
  test_consumer_pull (mosaic, &sheet);
  ck_assert (memcmp (test_picture_pixel (&sheet, 0, 0), (guint8[]){ 50, 50, 50 }, 3) == 0);
  gst_video_frame_unmap (&sheet);
}
GST_END_TEST

GST_START_TEST (the_sheet_has_the_frames_rate_and_time_but_none_of_its_metadata)
{
  g_autoptr (TestConsumer) mosaic = test_consumer_new ("width=4 height=4", "cropmosaic");
  test_consumer_push (mosaic, NULL, 0);
  gst_buffer_unref (gst_harness_pull (mosaic->harness));
  test_consumer_push (mosaic, &(TestRegion) TEST_BOX (0, 0, 9, 9), 1);

  GstVideoFrame sheet;
  test_consumer_pull (mosaic, &sheet);
  ck_assert_str_eq (GST_VIDEO_INFO_NAME (&sheet.info), "RGB");
  ck_assert (sheet.info.width == 1280 && sheet.info.height == 720 && sheet.info.fps_n == 25);
  ck_assert_uint_eq (GST_BUFFER_PTS (sheet.buffer), 40 * GST_MSECOND);
  ck_assert (gst_crops_from_buffer (sheet.buffer, NULL) == NULL);
  ck_assert (gst_buffer_get_video_region_of_interest_meta (sheet.buffer) == NULL);
  gst_video_frame_unmap (&sheet);
}
GST_END_TEST

GST_START_TEST (missing_crops_are_an_error)
{
  test_consumer_check_missing_crops ("cropmosaic");
}
GST_END_TEST

static void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, every_crop_is_on_the_sheet_in_reading_order, 0, 4);
  tcase_add_test (tests, enlarged_crops_keep_their_shape_and_their_own_pixels);
  tcase_add_test (tests, a_reduced_gray_crop_is_averaged);
  tcase_add_test (tests, the_sheet_has_the_frames_rate_and_time_but_none_of_its_metadata);
  tcase_add_test (tests, missing_crops_are_an_error);
}

int
main (void)
{
  return test_main ("cropmosaic", add_tests);
}
