/* Which regions are cropped, and what their rows say. */
#include "tests/support/compare.h"
#include "tests/support/stage.h"

static const TestRegion crowd[] = {
  { 0, 0, 20, 40, .label = "person", .confidence = 0.9, .track = 7 },
  { 10, 0, 16, 16, .label = "car", .confidence = 0.5, .track = 8 },
  { 20, 0, 15.5, 40, .label = "traffic light", .confidence = 0.25 },
  TEST_BOX (30, 0, 20, 15.5),
  { 40, 0, 20, 40, .label = "persons", .confidence = 0.75, .track = 9 },
};

/* The regions that the next frame's rows are of, as "0 2 3". */
static void
expect_rows (TestStage *stage, const TestRegion *regions, guint count, const char *expected)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, regions, count);
  g_autoptr (GString) rows = g_string_new (NULL);

  for (guint i = 0; i < gst_crops_get_info (crops)->count; i++)
    g_string_append_printf (rows, "%s%u", i > 0 ? " " : "", gst_crops_get_row (crops, i)->region);
  fail_unless (g_str_equal (rows->str, expected), "%s, frame %d: rows \"%s\", not \"%s\"",
               stage->properties->str, (gint) stage->n_pushed - 1, rows->str, expected);
}

GST_START_TEST (rows_carry_label_confidence_and_track)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8");

  test_stage_check (stage, frame, crowd, G_N_ELEMENTS (crowd));
}
GST_END_TEST;

static const char *const filters[][2] = {
  { "labels=person", "0" },
  { "labels=car,persons", "1 4" },
  { "labels=dog", "" },
  { "min-confidence=0.5", "0 1 3 4" },
  { "min-confidence=1", "3" },
  { "min-width=16", "0 1 3 4" },
  { "min-height=16", "0 1 2 4" },
  { "min-width=16 margin=0.5", "0 1 3 4" },
  { "labels=person,car min-confidence=0.6 min-height=20", "0" },
};

GST_START_TEST (filters_choose_regions_and_count_the_rest)
{
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 %s", filters[__i__][0]);
  const guint kept = (strlen (filters[__i__][1]) + 1) / 2;

  expect_rows (stage, crowd, G_N_ELEMENTS (crowd), filters[__i__][1]);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "frames"), 1);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "crops"), kept);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "skipped-filtered"), 5 - kept);
}
GST_END_TEST;

GST_START_TEST (filters_change_between_frames)
{
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 labels=car");

  expect_rows (stage, crowd, 5, "1");
  g_object_set (stage->element, "labels", "traffic light,person", NULL);
  expect_rows (stage, crowd, 5, "0 2");
  g_object_set (stage->element, "labels", NULL, NULL);
  test_stage_set (stage, "min-confidence=0.6");
  expect_rows (stage, crowd, 5, "0 3 4");
  test_stage_set (stage, "min-confidence=0 min-width=16 min-height=17");
  expect_rows (stage, crowd, 5, "0 4");
}
GST_END_TEST;

GST_START_TEST (the_regions_property_replaces_the_buffers_regions)
{
  const TestRegion fixed[] = { TEST_BOX (1, 2, 30, 20), TEST_BOX (-3.5, 10.25, 12, 50) };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage =
      test_stage_new ("width=8 height=8 regions=1,2,30,20:-3.5,10.25,12,50");
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, crowd, 5);

  test_crops_check (crops, &stage->settings, frame, fixed, 2, "regions");
  g_object_set (stage->element, "regions", NULL, NULL);
  test_stage_check (stage, frame, crowd, 5);
}
GST_END_TEST;

GST_START_TEST (regions_frame_follows_the_frames_size)
{
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 regions=frame");

  for (gint side = 20; side < 100; side += 33) {
    g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", side, side + 5, 1);
    g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, NULL, 0);

    test_crops_check (crops, &stage->settings, frame, &(TestRegion) TEST_BOX (0, 0, side, side + 5),
                      1, "regions=frame");
  }
}
GST_END_TEST;

GST_START_TEST (past_max_crops_the_most_confident_are_kept_in_order_with_one_warning)
{
  const TestRegion regions[] = {
    { 0, 0, 8, 8, .confidence = 0.2 },  { 8, 0, 8, 8, .confidence = 0.6 },
    { 16, 0, 8, 8, .confidence = 0.1 }, { 24, 0, 8, 8, .confidence = 0.9 },
    { 32, 0, 8, 8, .confidence = 0.6 }, { 99, 0, 8, 8, .confidence = 1 }
  };
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 max-crops=2");

  expect_rows (stage, regions, 6, "1 3");
  expect_rows (stage, regions, 6, "1 3");
  fail_unless_equals_uint64 (test_element_stat (stage->element, "skipped-overflow"), 6);

  g_autofree char *warning = test_bus_pop (stage->bus, GST_MESSAGE_WARNING);
  fail_unless (warning != NULL && strstr (warning, "max-crops") != NULL);
  fail_unless (test_bus_pop (stage->bus, GST_MESSAGE_WARNING) == NULL);
}
GST_END_TEST;

GST_START_TEST (the_crops_that_max_crops_keeps_are_of_their_own_boxes)
{
  const TestRegion regions[] = { { 0, 0, 8, 8, .confidence = 0.2 },
                                 { 8, 9, 20, 30, .confidence = 0.6 } };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 max-crops=1");
  g_autoptr (GstCrops) kept = test_stage_crop (stage, frame, regions, 2);
  g_autoptr (GstCrops) alone = test_stage_crop (stage, frame, &regions[1], 1);
  g_autofree double *expected = test_crops_values (alone);

  test_crops_expect (kept, expected, (gsize) 3 * 8 * 8, 0);
}
GST_END_TEST;

GST_START_TEST (track_interval_counts_from_each_tracks_first_frame)
{
  static const char *const rows[] = { "0", "1 2", "2", "0 2", "1 2", "2", "0 2" };
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 track-interval=3");

  /* Region 2 has no track, so it is cropped whenever it is there. */
  for (guint i = 0; i < G_N_ELEMENTS (rows); i++)
    expect_rows (stage, crowd, i == 0 ? 1 : 3, rows[i]);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "skipped-filtered"), 8);
}
GST_END_TEST;

GST_START_TEST (frames_without_a_track_count_towards_its_interval)
{
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 track-interval=3");

  expect_rows (stage, crowd, 1, "0");
  expect_rows (stage, crowd, 0, "");
  expect_rows (stage, crowd, 1, "");
  expect_rows (stage, crowd, 1, "0");
}
GST_END_TEST;

GST_START_TEST (a_track_that_was_not_cropped_keeps_its_turn)
{
  TestRegion outside = crowd[0], doubtful = crowd[0];
  g_autoptr (TestStage) stage =
      test_stage_new ("width=8 height=8 track-interval=100 max-crops=1 min-confidence=0.3");

  outside.x = 500;
  doubtful.confidence = 0.1;
  expect_rows (stage, &outside, 1, "");
  expect_rows (stage, &doubtful, 1, "");
  expect_rows (stage, crowd, 2, "0");
  expect_rows (stage, crowd, 2, "1");
  expect_rows (stage, crowd, 2, "");
}
GST_END_TEST;

GST_START_TEST (a_flush_forgets_the_tracks)
{
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8 track-interval=100");
  GstSegment segment;

  expect_rows (stage, crowd, 1, "0");
  expect_rows (stage, crowd, 1, "");
  gst_segment_init (&segment, GST_FORMAT_TIME);
  fail_unless (gst_harness_push_event (stage->harness, gst_event_new_flush_start ()));
  fail_unless (gst_harness_push_event (stage->harness, gst_event_new_flush_stop (TRUE)));
  fail_unless (gst_harness_push_event (stage->harness, gst_event_new_segment (&segment)));
  expect_rows (stage, crowd, 1, "0");
}
GST_END_TEST;

/* With an interval that never passes, only a bound on the memory can make a track new again. */
GST_START_TEST (the_memory_of_tracks_is_bounded)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=1 height=1 track-interval=1000000");
  g_autofree TestRegion *regions = g_new (TestRegion, 1000);

  expect_rows (stage, crowd, 1, "0");
  for (gint i = 0; i < 150; i++) {
    for (gint k = 0; k < 1000; k++)
      regions[k] = (TestRegion){ 0, 0, 8, 8, .track = 100 + 1000 * i + k };
    g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, regions, 1000);

    fail_unless_equals_int (gst_crops_get_info (crops)->count, 1000);
  }
  expect_rows (stage, crowd, 1, "0");
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  tcase_add_test (tests, rows_carry_label_confidence_and_track);
  tcase_add_loop_test (tests, filters_choose_regions_and_count_the_rest, 0, G_N_ELEMENTS (filters));
  tcase_add_test (tests, filters_change_between_frames);
  tcase_add_test (tests, the_regions_property_replaces_the_buffers_regions);
  tcase_add_test (tests, regions_frame_follows_the_frames_size);
  tcase_add_test (tests, past_max_crops_the_most_confident_are_kept_in_order_with_one_warning);
  tcase_add_test (tests, the_crops_that_max_crops_keeps_are_of_their_own_boxes);
  tcase_add_test (tests, track_interval_counts_from_each_tracks_first_frame);
  tcase_add_test (tests, frames_without_a_track_count_towards_its_interval);
  tcase_add_test (tests, a_track_that_was_not_cropped_keeps_its_turn);
  tcase_add_test (tests, a_flush_forgets_the_tracks);
  tcase_add_test (tests, the_memory_of_tracks_is_bounded);
}

int
main (void)
{
  return test_main ("selection", add_tests);
}
