/* Frames that are shown otherwise than they are stored: turned, mirrored, or cut by their crop
 * metadata. Each must give the crops of a frame that was turned and cut beforehand. */
#include "tests/support/compare.h"
#include "tests/support/stage.h"

#define N_DIRECTIONS 8
#define CROP "width=24 height=20 normalize=none"

/* The two rows are the stored x and y from the shown (x, y, width, height), in pixel edges, of the
 * part that is shown. */
static const struct {
  const char *nick, *tag;
  gint stored[2][4];
} directions[N_DIRECTIONS] = {
  { "identity", "rotate-0", { { 1, 0, 0, 0 }, { 0, 1, 0, 0 } } },
  { "90r", "rotate-90", { { 0, 1, 0, 0 }, { -1, 0, 1, 0 } } },
  { "180", "rotate-180", { { -1, 0, 1, 0 }, { 0, -1, 0, 1 } } },
  { "90l", "rotate-270", { { 0, -1, 0, 1 }, { 1, 0, 0, 0 } } },
  { "horiz", "flip-rotate-0", { { -1, 0, 1, 0 }, { 0, 1, 0, 0 } } },
  { "vert", "flip-rotate-180", { { 1, 0, 0, 0 }, { 0, -1, 0, 1 } } },
  { "ul-lr", "flip-rotate-270", { { 0, 1, 0, 0 }, { 1, 0, 0, 0 } } },
  { "ur-ll", "flip-rotate-90", { { 0, -1, 0, 1 }, { -1, 0, 1, 0 } } },
};

typedef struct {
  TestFrame *stored, *shown;
  gint direction;
  GstVideoRectangle visible;
} Scene;

static void
scene_clear (Scene *scene)
{
  test_frame_free (scene->stored);
  test_frame_free (scene->shown);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Scene, scene_clear)

static double
to_stored (const Scene *scene, gint axis, double x, double y)
{
  const gint *m = directions[scene->direction].stored[axis];

  return (axis == 0 ? scene->visible.x : scene->visible.y) + m[0] * x + m[1] * y +
         m[2] * scene->shown->info.width + m[3] * scene->shown->info.height;
}

/* The shown frame has the same samples, with none shared between pixels. */
static Scene
scene_of (const char *format, gint width, gint height, gint direction, GstVideoRectangle visible)
{
  Scene scene = { test_frame_new_noise (format, width, height, direction), NULL, direction,
                  visible };
  const GstVideoInfo *info = &scene.stored->info;
  const guint depth = GST_VIDEO_INFO_COMP_DEPTH (info, 0);
  const gboolean sideways = directions[direction].stored[0][0] == 0;
  g_autofree char *colorimetry = gst_video_colorimetry_to_string (&info->colorimetry);
  g_autofree char *full = !GST_VIDEO_INFO_IS_YUV (info) ? g_strdup (format)
                          : depth == 8                  ? g_strdup ("Y444")
                                                        : g_strdup_printf ("Y444_%uLE", depth);

  scene.shown = test_frame_new (full, sideways ? visible.h : visible.w,
                                sideways ? visible.w : visible.h, colorimetry, NULL);
  for (gint y = 0; y < scene.shown->info.height; y++) {
    for (gint x = 0; x < scene.shown->info.width; x++) {
      guint samples[3] = { 0 };

      for (guint c = 0; c < MIN (GST_VIDEO_INFO_N_COMPONENTS (info), 3); c++)
        samples[c] =
            test_frame_get (scene.stored, c, (gint) to_stored (&scene, 0, x + 0.5, y + 0.5),
                            (gint) to_stored (&scene, 1, x + 0.5, y + 0.5));
      test_frame_set (scene.shown, x, y, samples[0], samples[1], samples[2]);
    }
  }
  return scene;
}

static Scene
whole_scene (const char *format, gint width, gint height, gint direction)
{
  return scene_of (format, width, height, direction, (GstVideoRectangle){ 0, 0, width, height });
}

/* As a detector would see the same object in the stored frame. */
static TestRegion
stored_region (const Scene *scene, const TestRegion *shown)
{
  const gint (*m)[4] = directions[scene->direction].stored;
  TestRegion region = *shown;
  double near[2], size[2];

  for (gint a = 0; a < 2; a++) {
    const double one = to_stored (scene, a, shown->x, shown->y);
    const double other = to_stored (scene, a, shown->x + shown->w, shown->y + shown->h);
    /* Corners lie between pixels, and a landmark at (0, 0) is the first pixel's centre. */
    const double half = shown->n_points == 4 ? 0 : 0.5;

    near[a] = MIN (one, other);
    size[a] = fabs (one - other);
    for (guint k = 0; k < shown->n_points; k++) {
      const double at = to_stored (scene, a, shown->x + shown->points[k][0] * shown->w + half,
                                   shown->y + shown->points[k][1] * shown->h + half);
      region.points[k][a] = (float) ((at - half - near[a]) / size[a]);
    }
  }
  region.x = near[0];
  region.y = near[1];
  region.w = size[0];
  region.h = size[1];
  region.angle *= m[0][0] * m[1][1] - m[0][1] * m[1][0];
  return region;
}

/* As videocrop leaves a buffer where it may: with its pixels and its regions uncut. */
static GstBuffer *
stored_buffer (TestStage *stage, const Scene *scene, const TestRegion *regions, guint count)
{
  const GstVideoRectangle *visible = &scene->visible;
  GstVideoInfo info = scene->stored->info;
  GstBuffer *buffer = test_frame_to_buffer (scene->stored);

  for (guint i = 0; i < count; i++) {
    const TestRegion region = stored_region (scene, &regions[i]);
    test_region_attach (&region, buffer, info.width, info.height);
  }
  if (visible->w != info.width || visible->h != info.height) {
    g_autoptr (GstCaps) clock = gst_caps_new_empty_simple ("timestamp/x-ntp");

    /* More metas before it than a survey lists. */
    for (gint i = 0; visible->x % 2 && i < 20; i++)
      gst_buffer_add_reference_timestamp_meta (buffer, clock, i, 1);

    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

    *crop = (GstVideoCropMeta){ crop->meta, visible->x, visible->y, visible->w, visible->h };
    gst_buffer_add_video_meta (buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_INFO_FORMAT (&info),
                               info.width, info.height);
    info.width = visible->w;
    info.height = visible->h;
  }
  test_stage_negotiate (stage, &info);
  return buffer;
}

static void
map_point (const double *t, double x, double y, double to[2])
{
  for (gsize a = 0; a < 2; a++)
    to[a] = (t[3 * a] * x + t[3 * a + 1] * y + t[3 * a + 2]) / (t[6] * x + t[7] * y + t[8]);
}

static void
check_row (const Scene *scene, const GstCropsRow *row, const GstCropsRow *upright)
{
  const TestRegion box =
      stored_region (scene, &(TestRegion) TEST_BOX (upright->box[0], upright->box[1],
                                                    upright->box[2], upright->box[3]));
  const double expected[] = { box.x, box.y, box.w, box.h };

  for (gint i = 0; i < 4; i++) {
    double shown[2], stored[2];

    g_assert_cmpfloat_with_epsilon (row->box[i], expected[i], 1e-4);
    map_point (upright->transform, i % 2 * 24, i < 2 ? 0 : 20, shown);
    map_point (row->transform, i % 2 * 24, i < 2 ? 0 : 20, stored);
    for (gint a = 0; a < 2; a++)
      g_assert_cmpfloat_with_epsilon (stored[a], to_stored (scene, a, shown[0], shown[1]), 1e-4);
  }
}

static void
check_stage (TestStage *stage, const Scene *scene, const char *properties,
             const TestRegion *regions, guint count)
{
  g_autoptr (TestStage) plain = test_stage_new ("%s", properties);
  g_autoptr (GstCrops) upright = test_stage_crop (plain, scene->shown, regions, count);
  g_autoptr (GstCrops) crops =
      test_stage_push_for_crops (stage, stored_buffer (stage, scene, regions, count));
  g_autofree double *expected = test_crops_values (upright);
  const GstCropsInfo *info = gst_crops_get_info (crops);

  fail_unless (info->count > 0 && info->count == gst_crops_get_info (upright)->count);
  fail_unless_equals_int (info->frame_width, scene->stored->info.width);
  /* Rounding each source pixel to a whole level can fall either way, by how it was converted. */
  test_crops_expect (crops, expected, info->dims[0] * info->dims[1] * info->dims[2] * info->dims[3],
                     strstr (properties, "bilinear-uint8") ? 1 : 0.01);
  for (guint i = 0; i < info->count; i++)
    check_row (scene, gst_crops_get_row (crops, i), gst_crops_get_row (upright, i));
}

static void
check_scene (const Scene *scene, const char *properties, const TestRegion *regions, guint count)
{
  g_autoptr (TestStage) stage =
      test_stage_new ("%s video-direction=%s", properties, directions[scene->direction].nick);

  check_stage (stage, scene, properties, regions, count);
}

static const TestRegion boxes[] = {
  TEST_BOX (0, 0, 300, 300),          TEST_BOX (3, 5, 21, 17),
  TEST_BOX (30, 31, 70, 70),          TEST_BOX (-4, -7, 13, 12),
  TEST_BOX (10.5, 7.75, 8.5, 30.125),
};

GST_START_TEST (every_format_is_turned_every_way)
{
  for (gint d = 0; d < N_DIRECTIONS; d++) {
    g_auto (Scene) scene = whole_scene (test_formats[__i__], 66 + __i__ % 2, 45 + d % 3, d);

    check_scene (&scene, CROP, boxes, G_N_ELEMENTS (boxes));
  }
}
GST_END_TEST;

/* Tiles are taller in such a batch. */
GST_START_TEST (a_batch_that_fills_a_gpu_is_turned_every_way)
{
  g_auto (Scene) scene = whole_scene ("NV12", 200, 160, __i__);
  TestRegion many[120];

  for (guint i = 0; i < G_N_ELEMENTS (many); i++)
    many[i] = (TestRegion) TEST_BOX (i - 5.0, i * 7 % 100, 9 + i * 5 % 70, 6 + i * 3 % 60);
  check_scene (&scene, "width=224 height=20 normalize=none", many, G_N_ELEMENTS (many));
}
GST_END_TEST;

GST_START_TEST (crop_metadata_leaves_the_visible_part_of_every_format)
{
  for (gint d = 0; d < N_DIRECTIONS; d++) {
    const GstVideoRectangle visible = { 16 + (d + __i__) % 4, 8 + d / 2 % 4, 47 + d % 2, 41 };
    g_auto (Scene) scene =
        scene_of (test_formats[__i__], 80, 64, d < 4 ? 0 : (d + __i__) % 8, visible);

    check_scene (&scene, CROP, boxes, G_N_ELEMENTS (boxes));
  }
}
GST_END_TEST;

static const char *const modes[] = {
  "interpolation=nearest",
  "interpolation=bicubic edge=fill fill=9,80,200",
  "interpolation=area layout=nhwc",
  "interpolation=bilinear-uint8 edge=fill",
  "convention=pil-resize fit=letterbox color=gray",
  "convention=pil-resize interpolation=bicubic margin=0.25",
  "convention=crop-and-resize fit=letterbox-corner",
  "convention=roi-align",
  "convention=roi-align-legacy fit=expand",
  "min-width=10 min-height=15",
  "regions=frame",
  "regions=3,5,21,17:200,150,90,40",
  "conv-kernel=0.5,0.25,0:0,0,0.125:0.125,0,0 conv-method=sampled",
  "conv-kernel=0.5,0.25,0:0,0,0.125:0.125,0,0 conv-method=whole",
};

/* The frame has several tiles each way, of which only those under the boxes reach a GPU. */
GST_START_TEST (every_mode_sees_the_picture_as_it_is_shown)
{
  static const TestRegion apart[] = { TEST_BOX (3, 5, 21, 17), TEST_BOX (-4, 170, 13, 12),
                                      TEST_BOX (200.5, 7.75, 8.5, 130.125),
                                      TEST_BOX (150, 190, 240, 240) };
  g_autofree char *properties = g_strdup_printf (CROP " %s", modes[__i__]);

  for (gint d = 0; d < N_DIRECTIONS; d++) {
    g_auto (Scene) whole = whole_scene ("NV12", 331, 257, d);
    g_auto (Scene) part = scene_of ("I420", 400, 300, d, (GstVideoRectangle){ 33, 17, 330, 256 });

    check_scene (&whole, properties, apart, G_N_ELEMENTS (apart));
    check_scene (&part, properties, apart, G_N_ELEMENTS (apart));
  }
}
GST_END_TEST;

GST_START_TEST (angles_landmarks_and_corners_turn_with_the_picture)
{
  const TestRegion turned = { 8, 12, 32, 16, .angle = 0.4 };
  const TestRegion corners = {
    8, 4, 32, 16, .n_points = 4, .points = { { 0, 0.125F }, { 1, 0 }, { 0.875F, 1 }, { 0.25F, 1 } }
  };
  const TestRegion face = { 8,
                            4,
                            32,
                            32,
                            .n_points = 5,
                            .points = { { 0.25F, 0.375F },
                                        { 0.75F, 0.25F },
                                        { 0.5F, 0.5F },
                                        { 0.375F, 0.75F },
                                        { 0.75F, 0.625F } } };
  g_auto (Scene) scene = whole_scene ("NV12", 67, 45, __i__);

  check_scene (&scene, CROP " align=rotation", &turned, 1);
  check_scene (&scene, CROP " align=corners interpolation=bicubic", &corners, 1);
  check_scene (&scene, CROP " align=landmarks", &face, 1);
}
GST_END_TEST;

GST_START_TEST (wide_pixels_become_tall_ones_in_a_letterbox)
{
  g_auto (Scene) scene = whole_scene ("NV12", 67, 45, 1);

  scene.stored->info.par_n = scene.shown->info.par_d = 2;
  check_scene (&scene, CROP " fit=letterbox", boxes, G_N_ELEMENTS (boxes));
}
GST_END_TEST;

static void
send_tag (TestStage *stage, GstTagScope scope, const char *name, const char *value)
{
  GstTagList *tags = gst_tag_list_new (name, value, NULL);

  gst_tag_list_set_scope (tags, scope);
  fail_unless (gst_harness_push_event (stage->harness, gst_event_new_tag (tags)));
}

GST_START_TEST (auto_follows_the_tag_until_the_next_stream)
{
  g_autoptr (TestStage) stage = test_stage_new (CROP " video-direction=auto");
  g_auto (Scene) untagged = whole_scene ("NV12", 67, 45, 0);
  g_auto (Scene) global = whole_scene ("NV12", 67, 45, 2);

  check_stage (stage, &untagged, CROP, boxes, G_N_ELEMENTS (boxes));
  send_tag (stage, GST_TAG_SCOPE_GLOBAL, GST_TAG_IMAGE_ORIENTATION, directions[2].tag);
  check_stage (stage, &global, CROP, boxes, G_N_ELEMENTS (boxes));
  for (gint d = 0; d < N_DIRECTIONS; d++) {
    g_auto (Scene) scene = whole_scene ("NV12", 67, 45, d);

    send_tag (stage, GST_TAG_SCOPE_STREAM, GST_TAG_IMAGE_ORIENTATION, directions[d].tag);
    send_tag (stage, GST_TAG_SCOPE_STREAM, GST_TAG_VIDEO_CODEC, "says nothing of it");
    check_stage (stage, &scene, CROP, boxes, G_N_ELEMENTS (boxes));
  }
  fail_unless (gst_harness_push_event (stage->harness, gst_event_new_stream_start ("next")));
  check_stage (stage, &global, CROP, boxes, G_N_ELEMENTS (boxes));
  fail_if (test_bus_pop (stage->bus, GST_MESSAGE_WARNING));
}
GST_END_TEST;

GST_START_TEST (by_default_a_turning_tag_draws_one_warning_and_turns_nothing)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 67, 45, 1);
  g_autoptr (TestStage) stage = test_stage_new (CROP);

  test_stage_negotiate (stage, &frame->info);
  for (gint i = 0; i < 3; i++) {
    send_tag (stage, GST_TAG_SCOPE_STREAM, GST_TAG_IMAGE_ORIENTATION, directions[__i__].tag);
    test_stage_check (stage, frame, boxes, G_N_ELEMENTS (boxes));
  }
  g_autofree char *warning = test_bus_pop (stage->bus, GST_MESSAGE_WARNING);
  fail_unless (__i__ == 0 ? warning == NULL : warning && strstr (warning, "video-direction=auto"));
  fail_if (test_bus_pop (stage->bus, GST_MESSAGE_WARNING));
}
GST_END_TEST;

GST_START_TEST (a_custom_direction_is_refused)
{
  g_autofree char *error = test_element_refusal ("video-direction=custom");

  fail_unless (strstr (error, "video-direction") != NULL, "%s", error);
}
GST_END_TEST;

GST_START_TEST (the_visible_part_may_move_and_be_smaller_than_the_caps)
{
  g_autoptr (TestStage) stage = test_stage_new (CROP " regions=frame");

  for (gint i = 0; i < 6; i++) {
    const GstVideoRectangle visible = { 3 * i, 5 * i, 40 - 2 * i, 30 + i };
    g_auto (Scene) scene = scene_of ("NV12", 80, 64, 0, visible);
    GstBuffer *buffer = test_stage_buffer (stage, scene.stored, NULL, 0);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

    *crop = (GstVideoCropMeta){ crop->meta, visible.x, visible.y, visible.w, visible.h };
    g_autoptr (GstCrops) crops = test_stage_push_for_crops (stage, buffer);
    g_autoptr (TestStage) plain = test_stage_new (CROP " regions=frame");
    g_autoptr (GstCrops) cut = test_stage_crop (plain, scene.shown, NULL, 0);
    g_autofree double *expected = test_crops_values (cut);

    test_crops_expect (crops, expected, (gsize) 3 * 24 * 20, 0.01);
    test_crops_expect_row (crops, 0, 0, visible.x, visible.y, visible.w, visible.h);
  }
}
GST_END_TEST;

GST_START_TEST (crop_metadata_past_the_frame_is_an_error)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("regions=frame");
  GstBuffer *buffer = test_stage_buffer (stage, frame, NULL, 0);
  GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta (buffer);

  *crop = (GstVideoCropMeta){ crop->meta, __i__ ? G_MAXUINT : 1, 0, 64, 48 };
  fail_unless_equals_int (gst_harness_push (stage->harness, buffer), GST_FLOW_ERROR);
  g_autofree char *error = test_bus_pop (stage->bus, GST_MESSAGE_ERROR);
  fail_unless (strstr (error, "GstVideoCropMeta") != NULL, "%s", error);
}
GST_END_TEST;

GST_START_TEST (regions_that_look_like_fractions_draw_a_warning)
{
  g_autoptr (TestStage) at_start = test_stage_new ("regions=0.1,0.1,0.5,0.5");
  g_autoptr (TestStage) later = test_stage_new ("regions=5,0,1,1");

  fail_if (test_bus_pop (later->bus, GST_MESSAGE_WARNING));
  test_stage_set (later, "regions=0,0,1,1");
  g_autofree char *first = test_bus_pop (at_start->bus, GST_MESSAGE_WARNING);
  g_autofree char *second = test_bus_pop (later->bus, GST_MESSAGE_WARNING);
  fail_unless (first && strstr (first, "fractions") && second && strstr (second, "fractions"));
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, every_format_is_turned_every_way, 0, TEST_N_FORMATS);
  tcase_add_loop_test (tests, a_batch_that_fills_a_gpu_is_turned_every_way, 0, N_DIRECTIONS);
  tcase_add_loop_test (tests, crop_metadata_leaves_the_visible_part_of_every_format, 0,
                       TEST_N_FORMATS);
  tcase_add_loop_test (tests, every_mode_sees_the_picture_as_it_is_shown, 0, G_N_ELEMENTS (modes));
  tcase_add_loop_test (tests, angles_landmarks_and_corners_turn_with_the_picture, 0, N_DIRECTIONS);
  tcase_add_test (tests, wide_pixels_become_tall_ones_in_a_letterbox);
  tcase_add_test (tests, auto_follows_the_tag_until_the_next_stream);
  tcase_add_loop_test (tests, by_default_a_turning_tag_draws_one_warning_and_turns_nothing, 0,
                       N_DIRECTIONS);
  tcase_add_test (tests, a_custom_direction_is_refused);
  tcase_add_test (tests, the_visible_part_may_move_and_be_smaller_than_the_caps);
  tcase_add_loop_test (tests, crop_metadata_past_the_frame_is_an_error, 0, 2);
  tcase_add_test (tests, regions_that_look_like_fractions_draw_a_warning);
}

int
main (void)
{
  return test_main ("view", add_tests);
}
