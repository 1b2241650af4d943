/* Seeded random frames, boxes and settings against the reference. A case's number is its seed;
 * CCR_TEST_SEED adds to them all. */
#include <math.h>

#include "tests/support/compare.h"
#include "tests/support/stage.h"

#define PICK(rand, ...) pick (rand, (const char *const[]){ __VA_ARGS__, NULL })

static const char *
pick (GRand *rand, const char *const *choices)
{
  return choices[g_rand_int_range (rand, 0, (gint32) g_strv_length ((GStrv) choices))];
}

static GRand *
rand_for (guint32 kind, gint number)
{
  const char *shift = g_getenv ("CCR_TEST_SEED");
  const guint32 seed[] = { kind, number + (shift ? g_ascii_strtoull (shift, NULL, 10) : 0) };

  return g_rand_new_with_seed_array (seed, 2);
}

static gint
log_uniform (GRand *rand, gint least, gint most)
{
  return (gint) (least * pow ((most + 1.0) / least, g_rand_double (rand)));
}

static TestFrame *
random_frame (GRand *rand, gint width, gint height)
{
  const gboolean common = g_rand_int_range (rand, 0, 3) == 0;
  const char *format = common ? "NV12" : test_formats[g_rand_int_range (rand, 0, TEST_N_FORMATS)];
  const GstVideoFormatInfo *info =
      gst_video_format_get_info (gst_video_format_from_string (format));
  const guint sample_bytes = info->bits > 8 ? 2 : 1;
  const char *colorimetry = PICK (rand, "bt601", "bt709", "bt2020", "1:4:0:0");
  TestPadding padding = { 0 };

  if (g_rand_boolean (rand)) {
    padding.row_bytes = sample_bytes * g_rand_int_range (rand, 0, 40);
    padding.plane_bytes = sample_bytes * g_rand_int_range (rand, 0, 40);
  }
  TestFrame *frame = test_frame_new (
      format, width, height, GST_VIDEO_FORMAT_INFO_IS_YUV (info) ? colorimetry : NULL, &padding);
  test_frame_fill_noise (frame, g_rand_int (rand));
  return frame;
}

static const char *
random_sampling (GRand *rand)
{
  return PICK (rand, "", "", "", "interpolation=nearest", "interpolation=bicubic",
               "interpolation=area", "convention=pil-resize", "convention=pil-resize",
               "convention=pil-resize interpolation=nearest",
               "convention=pil-resize interpolation=bicubic",
               "convention=pil-resize interpolation=area", "convention=crop-and-resize",
               "convention=crop-and-resize interpolation=nearest", "convention=roi-align",
               "convention=roi-align sampling-ratio=1", "convention=roi-align sampling-ratio=2",
               "convention=roi-align-legacy", "convention=roi-align-legacy sampling-ratio=5",
               "align=rotation", "align=rotation interpolation=nearest",
               "align=rotation interpolation=bicubic", "align=rotation-upright",
               "convention=warp-affine", "convention=warp-affine-udp");
}

static TestStage *
random_stage (GRand *rand, gint width, gint height, const char *more)
{
  const char *sampling = random_sampling (rand);
  const char *layout = PICK (rand, "nchw", "nhwc"), *batch = PICK (rand, "1", "1", "3", "8");
  const char *color = PICK (rand, "rgb", "rgb", "bgr", "gray");
  const char *values =
      PICK (rand, "normalize=none", "normalize=symmetric", "mean=0.4 std=0.2", "data-type=float16",
            "data-type=float16 mean=0.45 std=0.22", "data-type=uint8");

  return test_stage_new ("width=%d height=%d %s layout=%s batch-size=%s color=%s %s %s", width,
                         height, sampling, layout, batch, color, values, more);
}

static void
change_geometry (GRand *rand, TestStage *stage)
{
  const gboolean one_fill = stage->settings.color == REF_GRAY || stage->settings.kernel_width > 0;
  const gint side = MAX (stage->settings.width, stage->settings.height);

  test_stage_set (stage, "shorter-side=0 fit=%s",
                  PICK (rand, "stretch", "stretch", "letterbox", "letterbox-corner", "expand",
                        "center-crop", "center-crop", "text-line"));
  if (stage->settings.fit == REF_CENTER_CROP && g_rand_int_range (rand, 0, 3) > 0)
    test_stage_set (stage, "shorter-side=%d", g_rand_int_range (rand, 1, 2 * side + 1));
  test_stage_set (stage, "edge=%s", PICK (rand, "auto", "clip", "fill"));
  test_stage_set (stage, "margin=%s", PICK (rand, "0", "0", "0.125", "0.37"));
  test_stage_set (stage, "fill=%s", PICK (rand, "0", "mean", one_fill ? "2" : "255,3,114"));
}

static void
check_random_boxes (GRand *rand, TestStage *stage, const TestFrame *frame, guint count,
                    double shortest, double longest)
{
  g_autofree TestRegion *regions = g_new (TestRegion, count);

  for (guint i = 0; i < count; i++) {
    regions[i] =
        test_region_random (rand, frame->info.width, frame->info.height, shortest, longest);
    regions[i].angle = g_rand_double_range (rand, -4, 4);
  }
  test_stage_check (stage, frame, regions, count);
}

static void
check_small_stream (GRand *rand, const char *more)
{
  const gint width = log_uniform (rand, 1, 48), height = log_uniform (rand, 1, 48);
  g_autoptr (TestStage) stage = random_stage (rand, width, height, more);

  for (gint i = 0; i < 3; i++) {
    const gint frame_width = log_uniform (rand, 2, 200), frame_height = log_uniform (rand, 2, 200);
    g_autoptr (TestFrame) frame = random_frame (rand, frame_width, frame_height);

    change_geometry (rand, stage);
    check_random_boxes (rand, stage, frame, log_uniform (rand, 1, 12), 0.3, 250);
  }
}

GST_START_TEST (any_settings_match_the_reference)
{
  g_autoptr (GRand) rand = rand_for (0, __i__);

  check_small_stream (rand, "");
}
GST_END_TEST;

GST_START_TEST (any_settings_with_pillows_rounding_match_the_reference)
{
  g_autoptr (GRand) rand = rand_for (8, __i__);

  check_small_stream (rand, "align=none convention=pil-resize interpolation=bicubic-uint8");
}
GST_END_TEST;

GST_START_TEST (any_settings_with_a_conv_kernel_match_the_reference)
{
  g_autoptr (GRand) rand = rand_for (1, __i__);
  g_autoptr (GString) more = g_string_new (__i__ % 4 ? "conv-method=sampled" : "conv-method=whole");
  const gint width = 1 + 2 * g_rand_int_range (rand, 0, 3);
  const gint height = 1 + 2 * g_rand_int_range (rand, 0, 3);

  for (gint i = 0; i < width * height; i++)
    g_string_append_printf (more, "%s%de-2",
                            i == 0      ? " conv-kernel="
                            : i % width ? ","
                                        : ":",
                            g_rand_int_range (rand, -40, 60));
  check_small_stream (rand, more->str);
}
GST_END_TEST;

/* Kernels choose their path by the crop's width, the number of boxes and the scale. */
GST_START_TEST (wide_and_tall_crops_match_the_reference)
{
  static const gint sizes[][2] = { { 257, 5 }, { 320, 9 },  { 513, 3 },  { 1024, 2 },
                                   { 3, 300 }, { 128, 33 }, { 224, 17 }, { 1, 257 } };
  const gint *size = sizes[__i__ % G_N_ELEMENTS (sizes)];
  g_autoptr (GRand) rand = rand_for (2, __i__);
  g_autoptr (TestStage) stage = random_stage (rand, size[0], size[1], "");
  g_autoptr (TestFrame) frame = random_frame (rand, 2501, 141);

  if (g_rand_boolean (rand))
    change_geometry (rand, stage);
  check_random_boxes (rand, stage, frame, 5, 1, 3000);
}
GST_END_TEST;

GST_START_TEST (any_number_of_boxes_matches_the_reference)
{
  static const guint counts[] = { 1, 1100, 40, 300 };
  g_autoptr (GRand) rand = rand_for (3, __i__);
  const gint width = log_uniform (rand, 3, 16), height = log_uniform (rand, 3, 9);
  g_autoptr (TestStage) stage = random_stage (rand, width, height, "max-crops=1100");

  for (guint i = 0; i < G_N_ELEMENTS (counts); i++) {
    g_autoptr (TestFrame) frame = random_frame (rand, 641, 359);

    check_random_boxes (rand, stage, frame, counts[i], 2, 24);
    change_geometry (rand, stage);
  }
}
GST_END_TEST;

/* On a large GPU, all of the smaller batch gets tall tiles, and the first boxes of the larger. */
GST_START_TEST (batches_that_fill_a_gpu_match_the_reference)
{
  g_autoptr (GRand) rand = rand_for (8, __i__);
  g_autoptr (TestStage) stage = test_stage_new ("width=16 height=%d data-type=%s", 225 + 9 * __i__,
                                                PICK (rand, "float16", "float32", "uint8"));
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 640, 360, __i__);

  check_random_boxes (rand, stage, frame, 60, 2, 45);
  change_geometry (rand, stage);
  check_random_boxes (rand, stage, frame, 200, 2, 400);
}
GST_END_TEST;

/* Only what the boxes cover goes to a GPU, so a tap that is missed reads an earlier frame. */
GST_START_TEST (a_few_boxes_on_a_large_frame_show_nothing_of_the_frame_before)
{
  g_autoptr (GRand) rand = rand_for (4, __i__);
  g_autoptr (TestStage) stage = random_stage (
      rand, 16, 12,
      __i__ % 3 ? "" : "conv-kernel=1,0,0,0,0,0,1:0,0,0,1,0,0,0:1,0,0,0,0,0,0 conv-method=sampled");
  g_autoptr (TestFrame) frame = random_frame (rand, 1283, 719);

  for (gint i = 0; i < 4; i++) {
    test_frame_fill_noise (frame, g_rand_int (rand));
    check_random_boxes (rand, stage, frame, i == 2 ? 30 : 3, 2, 90);
    change_geometry (rand, stage);
  }
}
GST_END_TEST;

static void
make_absurd (GRand *rand, TestRegion *region)
{
  static const double absurd[] = { NAN,    INFINITY, -INFINITY, 1e300, -1e300, 0x1p31, -0x1p31,
                                   0x1p32, 1e6,      -1e6,      0,     -0.0,   -1,     0x1p-16 };
  double *fields[] = { &region->x, &region->y, &region->w, &region->h };
  double *field = fields[g_rand_int_range (rand, 0, 4)];

  *field = absurd[g_rand_int_range (rand, 0, G_N_ELEMENTS (absurd))];
}

GST_START_TEST (absurd_boxes_are_skipped_or_cropped_and_spoil_no_others)
{
  g_autoptr (GRand) rand = rand_for (5, __i__);
  g_autoptr (TestStage) stage = random_stage (rand, 7, 5, "");
  g_autoptr (TestFrame) frame = random_frame (rand, 64, 32);
  TestRegion regions[40];

  change_geometry (rand, stage);
  for (guint i = 0; i < G_N_ELEMENTS (regions); i++) {
    regions[i] = test_region_random (rand, 64, 32, 1, 40);
    if (i % 4 != 0)
      make_absurd (rand, &regions[i]);
  }
  test_stage_check (stage, frame, regions, G_N_ELEMENTS (regions));
  fail_unless_equals_uint64 (test_element_stat (stage->element, "crops") +
                                 test_element_stat (stage->element, "skipped-invalid"),
                             G_N_ELEMENTS (regions));
}
GST_END_TEST;

/* The frame is large, so that on a GPU most of it is never uploaded. */
GST_START_TEST (bilinear_uint8_stays_near_the_unrounded_levels_of_any_box)
{
  g_autoptr (GRand) rand = rand_for (7, __i__);
  const gint width = log_uniform (rand, 1, 70), height = log_uniform (rand, 1, 70);
  g_autoptr (TestStage) stage =
      test_stage_new ("width=%d height=%d normalize=none edge=fill fill=77", width, height);
  g_autoptr (TestFrame) frame = random_frame (rand, 1283, 719);
  TestRegion regions[6] = { TEST_BOX (1270, 700, 40, 30), TEST_BOX (-9, 400, 30, 20),
                            TEST_BOX (600, -7, 20, 30) };

  for (guint i = 3; i < G_N_ELEMENTS (regions); i++)
    regions[i] = test_region_random (rand, 1283, 719, 0.3, 90);
  make_absurd (rand, &regions[3]);
  if (__i__ % 2)
    change_geometry (rand, stage);
  test_stage_check_uint8_rounding (stage, frame, regions, G_N_ELEMENTS (regions));
}
GST_END_TEST;

GST_START_TEST (any_points_give_finite_crops_or_a_skip)
{
  static const float scales[] = { 1, 1, 1, 1e-7F, 1e3F, 1e9F, 1e37F };
  g_autoptr (GRand) rand = rand_for (6, __i__);
  const char *sampling = PICK (rand, "bilinear", "nearest", "bicubic edge=clip");
  g_autoptr (TestStage) stage = test_stage_new ("width=9 height=7 align=%s interpolation=%s",
                                                __i__ % 2 ? "corners" : "landmarks", sampling);
  g_autoptr (TestFrame) frame = random_frame (rand, 640, 320);
  TestRegion regions[100];

  for (guint i = 0; i < G_N_ELEMENTS (regions); i++) {
    regions[i] = test_region_random (rand, 640, 320, 1, 400);
    regions[i].n_points = __i__ % 2 ? 4 : 5;
    for (gint k = 0; k < 2 * TEST_MAX_POINTS; k++)
      regions[i].points[k / 2][k % 2] =
          (float) g_rand_double_range (rand, -1, 1) * scales[i % G_N_ELEMENTS (scales)];
  }
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, regions, G_N_ELEMENTS (regions));
  g_autofree double *values = test_crops_values (crops);
  const guint count = gst_crops_get_info (crops)->count;

  fail_unless_equals_uint64 (count + test_element_stat (stage->element, "skipped-invalid"), 100);
  for (guint i = 0; i < count * 3 * 9 * 7; i++)
    if (!(values[i] > -1e-4 && values[i] < 1 + 1e-4))
      fail ("value %u is %g", i, values[i]);
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, any_settings_match_the_reference, 0, 300);
  tcase_add_loop_test (tests, any_settings_with_pillows_rounding_match_the_reference, 0, 40);
  tcase_add_loop_test (tests, any_settings_with_a_conv_kernel_match_the_reference, 0, 40);
  tcase_add_loop_test (tests, wide_and_tall_crops_match_the_reference, 0, 96);
  tcase_add_loop_test (tests, any_number_of_boxes_matches_the_reference, 0, 24);
  tcase_add_loop_test (tests, batches_that_fill_a_gpu_match_the_reference, 0, 4);
  tcase_add_loop_test (tests, a_few_boxes_on_a_large_frame_show_nothing_of_the_frame_before, 0, 48);
  tcase_add_loop_test (tests, absurd_boxes_are_skipped_or_cropped_and_spoil_no_others, 0, 60);
  tcase_add_loop_test (tests, bilinear_uint8_stays_near_the_unrounded_levels_of_any_box, 0, 32);
  tcase_add_loop_test (tests, any_points_give_finite_crops_or_a_skip, 0, 12);
}

int
main (void)
{
  return test_main ("random", add_tests);
}
