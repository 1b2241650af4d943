/* Faults that people have reported of other crop stages. The expected values are worked by hand. */
#include <math.h>

#include "tests/support/compare.h"
#include "tests/support/stage.h"

/* Crops a gray picture, and returns its levels. */
static GstCrops *
crop_gray (const char *properties, gint width, gint height, const guint8 *levels)
{
  g_autoptr (TestFrame) frame = test_frame_new_gray (width, height, levels);
  g_autoptr (TestStage) stage =
      test_stage_new ("color=gray normalize=none regions=frame %s", properties);

  return test_stage_crop (stage, frame, NULL, 0);
}

static void
expect_flat (GstCrops *crops, const double rgb[3])
{
  const GstCropsInfo *info = gst_crops_get_info (crops);
  const gsize area = (gsize) info->width * info->height;
  g_autofree double *expected = g_new (double, 3 * area);

  for (gsize i = 0; i < 3 * area; i++)
    expected[i] = rgb[i / area];
  test_crops_expect (crops, expected, 3 * area, 0.01);
}

GST_START_TEST (a_box_off_the_frame_does_not_stop_the_stream)
{
  const TestRegion regions[] = { TEST_BOX (50, 40, 30, 30), TEST_BOX (100, 100, 8, 8),
                                 TEST_BOX (0, 0, 8, 8) };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 edge=clip");
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, regions, 3);

  fail_unless_equals_int (gst_crops_get_info (crops)->count, 2);
  test_crops_expect_row (crops, 0, 0, 50, 40, 14, 8);
  test_crops_expect_row (crops, 1, 2, 0, 0, 8, 8);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "skipped-invalid"), 1);
  test_stage_check (stage, frame, regions, 3);
}
GST_END_TEST;

GST_START_TEST (a_negative_x_shortens_the_box_and_empty_boxes_use_no_slot)
{
  const TestRegion regions[] = { TEST_BOX (5, 5, 0, 8), TEST_BOX (NAN, 0, 8, 8),
                                 TEST_BOX (0, 0, INFINITY, 8), TEST_BOX (-10, 8, 30, 16) };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 max-crops=1");
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, regions, 4);

  fail_unless_equals_int (gst_crops_get_info (crops)->dims[0], 1);
  test_crops_expect_row (crops, 0, 3, 0, 8, 20, 16);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "skipped-invalid"), 3);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "skipped-overflow"), 0);
}
GST_END_TEST;

GST_START_TEST (a_negative_x_that_wrapped_in_a_plain_roi_is_read_as_negative)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8");
  GstBuffer *buffer = test_stage_buffer (stage, frame, NULL, 0);

  gst_buffer_add_video_region_of_interest_meta (buffer, "a", (guint) -10, 8, 30, 16);
  gst_buffer_add_video_region_of_interest_meta (buffer, "b", G_MAXINT, 0, G_MAXINT, 8);
  gst_buffer_add_video_region_of_interest_meta (buffer, "c", 60, 40, G_MAXINT, G_MAXINT);
  g_autoptr (GstCrops) crops = test_stage_push_for_crops (stage, buffer);

  fail_unless_equals_int (gst_crops_get_info (crops)->count, 2);
  test_crops_expect_row (crops, 0, 0, 0, 8, 20, 16);
  test_crops_expect_row (crops, 1, 2, 60, 40, 4, 8);
}
GST_END_TEST;

GST_START_TEST (one_pixel_grows_224_times)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("RGB", 16, 16, 1);
  g_autoptr (TestStage) stage = test_stage_new ("normalize=none");

  test_frame_set (frame, 5, 7, 10, 20, 30);
  g_autoptr (GstCrops) crops =
      test_stage_crop (stage, frame, &(TestRegion) TEST_BOX (5, 7, 1, 1), 1);
  expect_flat (crops, (const double[]){ 10, 20, 30 });
}
GST_END_TEST;

GST_START_TEST (a_flat_frame_stays_flat_when_antialiased_240_times_smaller)
{
  static const char *const modes[] = { "convention=pil-resize",
                                       "convention=pil-resize interpolation=bicubic",
                                       "interpolation=area", "convention=roi-align" };
  g_autoptr (TestFrame) frame = test_frame_new ("RGB", 1920, 1080, NULL, NULL);
  g_autoptr (TestStage) stage =
      test_stage_new ("width=8 height=8 normalize=none regions=frame %s", modes[__i__]);

  test_frame_fill (frame, 10, 131, 253);
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, NULL, 0);
  expect_flat (crops, (const double[]){ 10, 131, 253 });
}
GST_END_TEST;

GST_START_TEST (a_frame_without_detections_passes_with_no_crops)
{
  static const guint counts[2][3] = { { 2, 0, 1 }, { 0, 2, 1 } };
  const TestRegion regions[] = { TEST_BOX (1, 2, 20, 30), TEST_BOX (30, 5, 9, 9) };
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8");
  gboolean ended = FALSE;

  for (guint i = 0; i < 3; i++) {
    g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, i);
    g_autoptr (GstBuffer) out =
        test_stage_push (stage, test_stage_buffer (stage, frame, regions, counts[__i__][i]));
    g_autoptr (GstCrops) crops = gst_crops_from_buffer (out, NULL);

    fail_unless_equals_uint64 (GST_BUFFER_PTS (out), 40 * GST_MSECOND * i);
    test_crops_check (crops, &stage->settings, frame, regions, counts[__i__][i], "2, 0 and 1");
  }
  fail_unless (gst_harness_push_event (stage->harness, gst_event_new_eos ()));
  while (gst_harness_events_in_queue (stage->harness) > 0) {
    g_autoptr (GstEvent) event = gst_harness_pull_event (stage->harness);

    ended = GST_EVENT_TYPE (event) == GST_EVENT_EOS;
  }
  fail_unless (ended);
}
GST_END_TEST;

GST_START_TEST (more_boxes_than_the_batch_size_pad_to_its_next_multiple)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 batch-size=4 normalize=imagenet");
  TestRegion regions[12];

  for (gint i = 0; i < 12; i++)
    regions[i] = (TestRegion) TEST_BOX (4 * i, i, 10, 20);
  /* Leaves a block of twelve full rows to be reused. */
  test_stage_check (stage, frame, regions, 12);
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, regions, 9);

  fail_unless_equals_int (gst_crops_get_info (crops)->count, 9);
  fail_unless_equals_int (gst_crops_get_info (crops)->dims[0], 12);
  fail_unless (gst_crops_get_row (crops, 9) == NULL);
  test_crops_check (crops, &stage->settings, frame, regions, 9, "batch-size=4");
}
GST_END_TEST;

GST_START_TEST (pillow_antialiases_and_opencv_does_not)
{
  static const guint8 row[] = { 0, 0, 0, 240, 0, 0, 0, 0 };
  g_autoptr (GstCrops) pillow = crop_gray ("width=2 height=1 convention=pil-resize", 8, 1, row);
  g_autoptr (GstCrops) cubic =
      crop_gray ("width=2 height=1 convention=pil-resize interpolation=bicubic", 8, 1, row);
  g_autoptr (GstCrops) opencv = crop_gray ("width=2 height=1", 8, 1, row);
  g_autoptr (GstCrops) area = crop_gray ("width=2 height=1 interpolation=area", 8, 1, row);

  TEST_EXPECT (pillow, 0.5, 43, 26);
  TEST_EXPECT (cubic, 0.5, 47, 25);
  TEST_EXPECT (opencv, 0.01, 0, 0);
  TEST_EXPECT (area, 0.01, 60, 0);
}
GST_END_TEST;

GST_START_TEST (upscaling_uses_half_pixel_centres)
{
  g_autoptr (GstCrops) crops = crop_gray ("width=4 height=1", 2, 1, (const guint8[]){ 0, 100 });

  TEST_EXPECT (crops, 0.01, 0, 25, 75, 100);
}
GST_END_TEST;

GST_START_TEST (opencv_nearest_keeps_its_float64_rounding)
{
  guint8 ramp[68];

  for (guint i = 0; i < 68; i++)
    ramp[i] = (guint8) i;
  g_autoptr (GstCrops) crops = crop_gray ("width=96 height=1 interpolation=nearest", 68, 1, ramp);
  g_autofree double *values = test_crops_values (crops);

  /* 72 * 68 / 96 is exactly 51. */
  fail_unless (fabs (values[72] - 50) < 0.01);
}
GST_END_TEST;

GST_START_TEST (each_convention_aligns_a_patch_in_its_own_way)
{
  guint8 levels[25];

  for (guint i = 0; i < 25; i++)
    levels[i] = (guint8) i;
  g_autoptr (GstCrops) roi =
      crop_gray ("width=4 height=4 regions=1,1,2,2 convention=roi-align", 5, 5, levels);
  g_autoptr (GstCrops) opencv = crop_gray ("width=4 height=4 regions=1,1,2,2", 5, 5, levels);
  g_autoptr (GstCrops) tf = crop_gray (
      "width=4 height=4 regions=1.25,1.25,1.25,1.25 convention=crop-and-resize", 5, 5, levels);

  TEST_EXPECT (roi, 0.01, 4.5, 5, 5.5, 6);
  TEST_EXPECT (opencv, 0.01, 6, 6.25, 6.75, 7);
  TEST_EXPECT (tf, 0.01, 6, 6.333, 6.667, 7);
}
GST_END_TEST;

GST_START_TEST (an_odd_origin_in_nv12_keeps_each_pixels_own_chroma)
{
  g_autoptr (TestFrame) frame = test_frame_new ("NV12", 4 + __i__, 2 + __i__, "bt601", NULL);
  g_autoptr (TestStage) stage = test_stage_new ("width=2 height=2 normalize=none");

  test_frame_fill (frame, 128, 240, 110);
  test_frame_set (frame, 0, 0, 128, 90, 240);
  g_autoptr (GstCrops) crops =
      test_stage_crop (stage, frame, &(TestRegion) TEST_BOX (1, 0, 2, 2), 1);

  TEST_EXPECT (crops, 1, 255, 102, 255, 102, 54, 101, 54, 101, 54, 255, 54, 255);
  test_stage_check (stage, frame, &(TestRegion) TEST_BOX (0, 0, 5, 3), 1);
}
GST_END_TEST;

GST_START_TEST (colour_is_clipped_before_it_is_averaged)
{
  g_autoptr (TestFrame) frame = test_frame_new ("Y444", 2, 1, "bt601", NULL);
  g_autoptr (TestStage) stage = test_stage_new ("width=1 height=1 normalize=none regions=frame");

  test_frame_set (frame, 0, 0, 235, 90, 240);
  test_frame_set (frame, 1, 0, 16, 90, 240);
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, NULL, 0);

  TEST_EXPECT (crops, 1, 217, 89, 89);
}
GST_END_TEST;

GST_START_TEST (padded_rows_do_not_tear_the_picture)
{
  const TestPadding paddings[] = { { 0, 0 }, { 48, __i__ ? 40 : 0 } };
  g_autoptr (TestStage) stage = test_stage_new ("width=7 height=4 regions=frame");
  g_autoptr (GstCrops) tight = NULL;

  for (guint i = 0; i < 2; i++) {
    g_autoptr (TestFrame) frame = test_frame_new (__i__ ? "NV12" : "RGB", 5, 3, NULL, &paddings[i]);

    for (gint k = 0; k < 15; k++)
      test_frame_set (frame, k % 5, k / 5, 30 + 11 * k, 160 - 5 * k, 90 + 4 * k);
    g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, NULL, 0);
    g_autofree double *values = test_crops_values (crops);

    if (tight == NULL)
      tight = gst_crops_ref (crops);
    else
      test_crops_expect (tight, values, (gsize) 3 * 7 * 4, 0);
  }
}
GST_END_TEST;

GST_START_TEST (matrix_and_range_follow_the_caps_unless_overridden)
{
  static const struct {
    const char *caps, *properties;
    double rgb[3];
  } cases[] = {
    { "bt709", "", { 255, 1, 0 } },
    { "1:3:5:1", "", { 239, 15, 15 } },
    { "bt601", "", { 234, 0, 2 } },
    { "bt709", "colorimetry=bt601", { 234, 0, 2 } },
    { "bt601", "colorimetry=1:3:5:1", { 239, 15, 15 } },
  };
  g_autoptr (TestFrame) frame = test_frame_new ("NV12", 4, 4, cases[__i__].caps, NULL);
  g_autoptr (TestStage) stage =
      test_stage_new ("width=1 height=1 normalize=none regions=frame %s", cases[__i__].properties);

  test_frame_fill (frame, 63, 102, 240);
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, NULL, 0);
  test_crops_expect (crops, cases[__i__].rgb, 3, 1);
}
GST_END_TEST;

GST_START_TEST (a_letterbox_pads_with_the_fill_and_reports_its_offset)
{
  const gint left = __i__ ? 0 : 20;
  g_autoptr (TestFrame) frame = test_frame_new ("RGB", 40, 60, NULL, NULL);
  g_autoptr (TestStage) stage =
      test_stage_new ("width=120 height=120 fill=114 regions=frame fit=%s",
                      __i__ ? "letterbox-corner" : "letterbox");
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, NULL, 0);
  const gsize count = (gsize) 3 * 120 * 120;
  g_autofree double *expected = g_new (double, count);
  const double transform[] = { 0.5, 0, -left / 2.0, 0, 0.5, 0, 0, 0, 1 };

  for (gint i = 0; i < (gint) count; i++)
    expected[i] = i % 120 >= left && i % 120 < left + 80 ? 1 : 0.4471;
  test_crops_expect (crops, expected, count, 1e-4);
  for (gint i = 0; i < 9; i++)
    fail_unless (fabs (gst_crops_get_row (crops, 0)->transform[i] - transform[i]) < 1e-9);
}
GST_END_TEST;

GST_START_TEST (each_channel_has_its_own_std)
{
  g_autoptr (TestFrame) white = test_frame_new ("RGB", 4, 4, NULL, NULL);
  g_autoptr (TestStage) stage = test_stage_new (
      "width=1 height=1 regions=frame normalize=imagenet color=%s", __i__ ? "bgr" : "rgb");
  g_autoptr (GstCrops) crops = test_stage_crop (stage, white, NULL, 0);

  TEST_EXPECT (crops, 1e-4, __i__ ? 2.64 : 2.2489, 2.4286, __i__ ? 2.2489 : 2.64);
}
GST_END_TEST;

GST_START_TEST (a_thousand_changes_of_frame_size_allocate_nothing)
{
  const TestRegion region = TEST_BOX (60, 40, 20, 20);
  g_autoptr (TestFrame) small = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestFrame) large = test_frame_new_noise ("NV12", 128, 96, 2);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8");
  guint64 warm = 0;

  for (gint i = 0; i < 2000; i++) {
    const TestFrame *frame = i % 2 ? large : small;
    g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, &region, 1);

    test_crops_expect_row (crops, 0, 0, 60, 40, i % 2 ? 20 : 4, i % 2 ? 20 : 8);
    test_crops_check (crops, &stage->settings, frame, &region, 1, "alternating sizes");
    if (i == 20)
      warm = test_element_stat (stage->element, "allocations");
  }
  fail_unless_equals_uint64 (test_element_stat (stage->element, "allocations"), warm);
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  tcase_add_test (tests, a_box_off_the_frame_does_not_stop_the_stream);
  tcase_add_test (tests, a_negative_x_shortens_the_box_and_empty_boxes_use_no_slot);
  tcase_add_test (tests, a_negative_x_that_wrapped_in_a_plain_roi_is_read_as_negative);
  tcase_add_test (tests, one_pixel_grows_224_times);
  tcase_add_loop_test (tests, a_flat_frame_stays_flat_when_antialiased_240_times_smaller, 0, 4);
  tcase_add_loop_test (tests, a_frame_without_detections_passes_with_no_crops, 0, 2);
  tcase_add_test (tests, more_boxes_than_the_batch_size_pad_to_its_next_multiple);
  tcase_add_test (tests, pillow_antialiases_and_opencv_does_not);
  tcase_add_test (tests, upscaling_uses_half_pixel_centres);
  tcase_add_test (tests, opencv_nearest_keeps_its_float64_rounding);
  tcase_add_test (tests, each_convention_aligns_a_patch_in_its_own_way);
  tcase_add_loop_test (tests, an_odd_origin_in_nv12_keeps_each_pixels_own_chroma, 0, 2);
  tcase_add_test (tests, colour_is_clipped_before_it_is_averaged);
  tcase_add_loop_test (tests, padded_rows_do_not_tear_the_picture, 0, 2);
  tcase_add_loop_test (tests, matrix_and_range_follow_the_caps_unless_overridden, 0, 5);
  tcase_add_loop_test (tests, a_letterbox_pads_with_the_fill_and_reports_its_offset, 0, 2);
  tcase_add_loop_test (tests, each_channel_has_its_own_std, 0, 2);
  tcase_add_test (tests, a_thousand_changes_of_frame_size_allocate_nothing);
}

int
main (void)
{
  return test_main ("reported_faults", add_tests);
}
