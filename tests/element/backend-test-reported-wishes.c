/* What people have asked of other crop stages. */
#include "tests/support/compare.h"
#include "tests/support/stage.h"

GST_START_TEST (landmarks_on_the_shifted_template_give_the_pixels_there)
{
  static const double arcface[5][2] = { { 38.2946, 51.6963 },
                                        { 73.5318, 51.5014 },
                                        { 56.0252, 71.7366 },
                                        { 41.5493, 92.3655 },
                                        { 70.7299, 92.2041 } };
  TestRegion regions[] = { { 40, 20, 112, 112, .n_points = 5 },
                           { 40, 20, 112, 112, .n_points = 5 } };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("RGB", 200, 200, 1);
  g_autoptr (TestStage) stage =
      test_stage_new ("width=112 height=112 data-type=uint8 align=landmarks");
  const gint area = 112 * 112;
  g_autofree double *expected = g_new (double, (gsize) 3 * area);

  for (gint i = 0; i < 5; i++) {
    for (gint axis = 0; axis < 2; axis++) {
      regions[0].points[i][axis] = (float) (arcface[i][axis] / 112);
      regions[1].points[i][axis] = 0.3F;
    }
  }
  for (gint i = 0; i < 3 * area; i++) {
    const gint x = 40 + i % 112, y = 20 + i % area / 112, channel = i / area;

    expected[i] = frame->data[y * 600 + x * 3 + channel];
  }
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, regions, 2);

  test_crops_expect (crops, expected, (gsize) 3 * area, 0);
  fail_unless_equals_int (gst_crops_get_info (crops)->count, 1);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "skipped-invalid"), 1);
}
GST_END_TEST;

GST_START_TEST (each_of_many_overlapping_crops_equals_its_own_run)
{
  const gsize each = (gsize) 3 * 256 * 192, dims[] = { 20, 3, 256, 192 };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("RGB", 640, 640, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=192 height=256 normalize=imagenet");
  TestRegion regions[20];

  for (gint i = 0; i < 20; i++)
    regions[i] = (TestRegion) TEST_BOX (11 * i, 200 - 7 * i, 100 + 13 * i, 400 - 9 * i);
  g_autoptr (GstBuffer) out =
      test_stage_push (stage, test_stage_buffer (stage, frame, regions, 20));
  g_autoptr (GstCrops) crops = gst_crops_from_buffer (out, NULL);
  g_autofree double *values = test_crops_values (crops);

  fail_unless (memcmp (gst_crops_get_info (crops)->dims, dims, sizeof dims) == 0);
  fail_unless (gst_buffer_memcmp (out, 0, frame->data, frame->info.size) == 0);
  for (gsize i = 0; i < 20; i++) {
    g_autoptr (GstCrops) alone = test_stage_crop (stage, frame, &regions[i], 1);

    test_crops_expect (alone, values + i * each, each, 1e-5);
  }
}
GST_END_TEST;

/* tests/peers holds the same case against Pillow itself. */
GST_START_TEST (a_box_shrinks_by_pillows_formula)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("RGB", 320, 240, 1);
  g_autoptr (TestStage) stage = test_stage_new (
      "width=64 height=64 convention=pil-resize interpolation=%s", __i__ ? "bicubic" : "bilinear");

  test_stage_check (stage, frame, &(TestRegion) TEST_BOX (10, 20, 300, 200), 1);
}
GST_END_TEST;

GST_START_TEST (corners_run_clockwise_from_the_crops_top_left)
{
  const TestRegion region = {
    0, 0, 3, 2, .n_points = 4, .points = { { 0, 1 }, { 0, 0 }, { 1, 0 }, { 1, 1 } }
  };
  g_autoptr (TestFrame) frame = test_frame_new_gray (3, 2, (const guint8[]){ 1, 2, 3, 4, 5, 6 });
  g_autoptr (TestStage) stage = test_stage_new ("width=2 height=3 normalize=none align=corners");
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, &region, 1);

  TEST_EXPECT (crops, 0.01, 4, 1, 5, 2, 6, 3);
}
GST_END_TEST;

GST_START_TEST (unwanted_objects_are_skipped_but_stay_on_the_frame)
{
  const TestRegion regions[] = { { 0, 0, 40, 80, .label = "person" },
                                 { 50, 0, 6, 12, .label = "person" },
                                 { 60, 0, 40, 80, .label = "car" } };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 128, 96, 1);
  g_autoptr (TestStage) stage =
      test_stage_new ("width=8 height=8 labels=person min-width=16 min-height=16");
  g_autoptr (GstBuffer) out = test_stage_push (stage, test_stage_buffer (stage, frame, regions, 3));
  g_autoptr (GstCrops) crops = gst_crops_from_buffer (out, NULL);

  test_crops_check (crops, &stage->settings, frame, regions, 1, "the large person");
  fail_unless_equals_int (gst_buffer_get_n_meta (out, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
                          3);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "skipped-filtered"), 2);
}
GST_END_TEST;

GST_START_TEST (a_margin_grows_the_box_on_each_side)
{
  const TestRegion regions[] = { TEST_BOX (20, 20, 40, 20), TEST_BOX (0, 0, 40, 20) };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 128, 96, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 margin=0.1");
  g_autoptr (GstCrops) clipped = test_stage_crop (stage, frame, regions, 2);

  test_crops_expect_row (clipped, 0, 0, 16, 18, 48, 24);
  test_crops_expect_row (clipped, 1, 1, 0, 0, 44, 22);
  test_stage_set (stage, "edge=fill");
  g_autoptr (GstCrops) filled = test_stage_crop (stage, frame, regions, 2);
  test_crops_expect_row (filled, 1, 1, -4, -2, 48, 24);
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  tcase_add_test (tests, landmarks_on_the_shifted_template_give_the_pixels_there);
  tcase_add_test (tests, each_of_many_overlapping_crops_equals_its_own_run);
  tcase_add_loop_test (tests, a_box_shrinks_by_pillows_formula, 0, 2);
  tcase_add_test (tests, corners_run_clockwise_from_the_crops_top_left);
  tcase_add_test (tests, unwanted_objects_are_skipped_but_stay_on_the_frame);
  tcase_add_test (tests, a_margin_grows_the_box_on_each_side);
}

int
main (void)
{
  return test_main ("reported_wishes", add_tests);
}
