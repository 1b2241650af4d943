/* Batches whose boxes all lie inside the frame, for which the GPU has a kernel of its own. */
#include "tests/support/compare.h"
#include "tests/support/stage.h"

static const char *const conventions[] = {
  "convention=cv2-resize",
  "convention=pil-resize",
  "convention=crop-and-resize",
  "convention=roi-align sampling-ratio=1",
};

/* Seeded boxes of up to w × h, `clear` pixels from the edge. The first two are that large, and in
 * opposite corners. */
static void
check_boxes (TestStage *stage, const TestFrame *frame, guint count, gint w, gint h, gint clear)
{
  const gint width = frame->info.width - 2 * clear, height = frame->info.height - 2 * clear;
  g_autoptr (GRand) rand = g_rand_new_with_seed (count + w);
  g_autofree TestRegion *boxes = g_new0 (TestRegion, count);

  for (guint i = 0; i < count; i++) {
    TestRegion *box = &boxes[i];

    box->w = i < 2 ? w : g_rand_int_range (rand, 8, 8 * w + 1) / 8.0;
    box->h = i < 2 ? h : g_rand_int_range (rand, 8, 8 * h + 1) / 8.0;
    box->x = clear + floor ((i < 2 ? i : g_rand_double (rand)) * 8 * (width - box->w)) / 8;
    box->y = clear + floor ((i < 2 ? i : g_rand_double (rand)) * 8 * (height - box->h)) / 8;
  }
  test_stage_check (stage, frame, boxes, count);
}

GST_START_TEST (every_format_matches_in_every_bilinear_convention)
{
  for (guint i = 0; i < G_N_ELEMENTS (conventions); i++) {
    g_autoptr (TestStage) stage = test_stage_new ("width=44 height=21 %s", conventions[i]);

    for (gint width = 125; width <= 128; width += 3) {
      g_autoptr (TestFrame) frame = test_frame_new_noise (test_formats[__i__], width, 61, __i__);

      check_boxes (stage, frame, 12, 88, 42, i == 3);
    }
  }
}
GST_END_TEST;

GST_START_TEST (every_type_layout_and_size_of_crop_matches)
{
  static const gint sizes[][2] = { { 2, 8 },    { 62, 9 },   { 128, 15 }, { 130, 16 },
                                   { 224, 33 }, { 256, 10 }, { 258, 8 },  { 16, 7 } };
  static const char *const types[] = { "float32 normalize=imagenet", "float16 normalize=imagenet",
                                       "uint8" };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 640, 120, __i__);

  for (guint i = 0; i < G_N_ELEMENTS (sizes); i++) {
    g_autoptr (TestStage) stage =
        test_stage_new ("width=%d height=%d data-type=%s layout=%s color=%s %s", sizes[i][0],
                        sizes[i][1], types[__i__ % 3], __i__ / 3 % 2 ? "nhwc" : "nchw",
                        i % 2 ? "bgr" : "rgb", conventions[__i__ / 6]);

    check_boxes (stage, frame, 7, MIN (2 * sizes[i][0], 470), 2 * sizes[i][1], 0);
  }
}
GST_END_TEST;

GST_START_TEST (letterboxes_are_filled)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("I420", 200, 100, __i__);
  g_autoptr (TestStage) stage =
      test_stage_new ("width=48 height=37 normalize=imagenet fill=114,3,250 fit=%s %s",
                      __i__ % 2 ? "letterbox" : "letterbox-corner", conventions[__i__ / 2]);

  check_boxes (stage, frame, 30, 60, 45, 1);
}
GST_END_TEST;

GST_START_TEST (any_number_of_boxes_keep_their_order_before_the_zero_rows)
{
  static const guint counts[] = { 1, 32, 33, 256, 257, 1000 };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 320, 200, __i__);
  g_autoptr (TestStage) stage =
      test_stage_new ("width=6 height=50 batch-size=5 %s", conventions[__i__]);

  for (guint i = 0; i < G_N_ELEMENTS (counts); i++)
    check_boxes (stage, frame, counts[i], 12, 100, 0);
}
GST_END_TEST;

GST_START_TEST (long_steps_and_long_crops_keep_their_precision_at_4k)
{
  /* The crop's size and the box's, on both sides of each of the kernel's limits. */
  static const gint cases[][4] = { { 32, 16, 480, 240 }, { 32, 16, 481, 240 }, { 32, 16, 480, 241 },
                                   { 256, 8, 485, 9 },   { 256, 8, 486, 9 },   { 2, 4096, 3, 2157 },
                                   { 2, 4097, 3, 2157 } };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 3840, 2160, 1);

  for (guint i = 0; i < G_N_ELEMENTS (cases); i++) {
    g_autoptr (TestStage) stage = test_stage_new ("width=%d height=%d", cases[i][0], cases[i][1]);

    check_boxes (stage, frame, 4, cases[i][2], cases[i][3], 0);
  }
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, every_format_matches_in_every_bilinear_convention, 0, TEST_N_FORMATS);
  tcase_add_loop_test (tests, every_type_layout_and_size_of_crop_matches, 0, 3 * 2 * 2);
  tcase_add_loop_test (tests, letterboxes_are_filled, 0, 2 * G_N_ELEMENTS (conventions));
  tcase_add_loop_test (tests, any_number_of_boxes_keep_their_order_before_the_zero_rows, 0, 2);
  tcase_add_test (tests, long_steps_and_long_crops_keep_their_precision_at_4k);
}

int
main (void)
{
  return test_main ("inside", add_tests);
}
