/* The fields that bindings read. Their structures are reused, so nothing of one batch may show in
 * another's. */
#include "tests/support/stage.h"

static const TestRegion boxes[] = { TEST_BOX (50, 30, 24, 40),
                                    { 5, 6, 30, 20, .label = "cat", .confidence = 0.5, .track = 3 },
                                    { 9, 2, 11, 12, .label = "dog" } };

static GstStructure *
all_of (GstBuffer *buffer)
{
  return gst_custom_meta_get_structure (gst_buffer_get_custom_meta (buffer, GST_CROPS_META_NAME));
}

static GstStructure *
fields_of (GstBuffer *buffer)
{
  return (GstStructure *) gst_value_get_structure (
      gst_structure_get_value (all_of (buffer), "crops"));
}

static guint
number (const GstStructure *fields, const char *name)
{
  return g_value_get_uint (gst_structure_get_value (fields, name));
}

static gpointer
boxed (const GstStructure *fields, const char *name)
{
  const GValue *value = gst_structure_get_value (fields, name);

  return value != NULL ? g_value_get_boxed (value) : NULL;
}

static const char *const settings[] = {
  "width=8 height=6 normalize=imagenet",
  "width=5 height=9 data-type=uint8 layout=nhwc color=bgr batch-size=4",
};

/* For the first `count` of the boxes, with these of the settings. */
static void
check_fields (const GstStructure *fields, guint which, guint count)
{
  const double *mean = g_bytes_get_data (boxed (fields, "mean"), NULL);
  const char *const *labels = boxed (fields, "labels");
  GstCrops *crops = boxed (fields, "crops");

  ck_assert_int_eq (gst_structure_n_fields (fields), count == 0 ? 13 : count == 1 ? 16 : 17);
  ck_assert_uint_eq (number (fields, "count"), count);
  ck_assert_uint_eq (gst_crops_get_info (crops)->count, count);
  ck_assert_uint_eq (number (fields, "width"), which ? 5 : 8);
  ck_assert_uint_eq (number (fields, "height"), which ? 9 : 6);
  ck_assert_uint_eq (number (fields, "frame-width"), 64);
  ck_assert_str_eq (gst_structure_get_string (fields, "data-type"), which ? "uint8" : "float32");
  ck_assert_str_eq (gst_structure_get_string (fields, "layout"), which ? "nhwc" : "nchw");
  ck_assert_str_eq (gst_structure_get_string (fields, "color"), which ? "bgr" : "rgb");
  ck_assert (ABS (mean[0] - (which ? 0 : 0.485 * 255)) < 1e-4);
  if (count == 0)
    return;
  ck_assert_uint_eq (number (fields, "batch"), which ? 4 : count);
  ck_assert_uint_eq (g_bytes_get_size (boxed (fields, "rows")), (gsize) 128 * count);
  ck_assert (gst_buffer_peek_memory (boxed (fields, "tensor"), 0) == gst_crops_get_memory (crops));
  for (guint i = 0; count > 1 && i <= count; i++)
    ck_assert_int_eq (g_strcmp0 (labels[i], i == count ? NULL : i ? boxes[i].label : ""), 0);
}

static GstBuffer *
push (TestStage *stage, guint count)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);

  return test_stage_push (stage, test_stage_buffer (stage, frame, boxes, count));
}

GST_START_TEST (each_batch_has_its_own_fields_whichever_came_before)
{
  g_autoptr (TestStage) one = test_stage_new ("%s", settings[0]);
  g_autoptr (TestStage) other = test_stage_new ("%s", settings[1]);
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  struct {
    GstBuffer *buffer;
    guint which, count;
  } held[12] = { 0 };

  for (gint round = 0; round < 400; round++) {
    const guint place = g_rand_int (rand) % G_N_ELEMENTS (held);
    const guint which = g_rand_int (rand) % 2, count = g_rand_int (rand) % 4;
    g_autoptr (GstBuffer) out = push (which ? other : one, count);

    if (held[place].buffer != NULL)
      check_fields (fields_of (held[place].buffer), held[place].which, held[place].count);
    gst_clear_buffer (&held[place].buffer);
    check_fields (fields_of (out), held[place].which = which, held[place].count = count);
    held[place].buffer = round % 3 ? gst_buffer_ref (out) : gst_buffer_copy (out);
  }
  for (gsize i = 0; i < G_N_ELEMENTS (held); i++)
    gst_clear_buffer (&held[i].buffer);
}
GST_END_TEST;

GST_START_TEST (what_a_program_changes_reaches_no_later_batch_and_keeps_no_tensor)
{
  g_autoptr (TestStage) stage = test_stage_new ("%s", settings[0]);
  GstBuffer *out = push (stage, 3);
  GstStructure *fields = fields_of (out);
  g_autoptr (GstMemory) memory = gst_memory_ref (gst_crops_get_memory (boxed (fields, "crops")));

  if (__i__ == 0)
    gst_structure_remove_field (all_of (out), "crops");
  else if (__i__ == 1)
    gst_structure_set (all_of (out), "note", G_TYPE_INT, 1, NULL);
  else if (__i__ == 2)
    gst_structure_set (fields, "layout", G_TYPE_STRING, "other", "width", G_TYPE_UINT, 99, NULL);
  else if (__i__ == 3)
    gst_structure_set (fields, "count", G_TYPE_STRING, "three", NULL);
  else
    gst_structure_remove_field (fields, __i__ == 4 ? "labels" : "height");
  gst_buffer_unref (out);
  ASSERT_MINI_OBJECT_REFCOUNT (memory, "memory", 1);

  for (guint count = 1; count <= 3; count++) {
    g_autoptr (GstBuffer) next = push (stage, count);

    check_fields (fields_of (next), 0, count);
  }
}
GST_END_TEST;

GST_START_TEST (packed_rows_outlive_their_batch_and_keep_no_tensor)
{
  g_autoptr (TestStage) stage = test_stage_new ("%s", settings[0]);
  GstBuffer *out = push (stage, 3);
  g_autoptr (GBytes) rows = g_bytes_ref (boxed (fields_of (out), "rows"));
  g_autoptr (GstMemory) memory =
      gst_memory_ref (gst_crops_get_memory (boxed (fields_of (out), "crops")));

  gst_buffer_unref (out);
  ASSERT_MINI_OBJECT_REFCOUNT (memory, "memory", 1);
  gst_buffer_unref (push (stage, 3));

  const struct {
    gint64 region, track;
    double confidence, box[4], transform[9];
  } *packed = g_bytes_get_data (rows, NULL);
  ck_assert (packed[1].region == 1 && packed[1].track == 3 && packed[1].confidence == 0.5);
  ck_assert (packed[2].box[0] == 9 && packed[2].box[3] == 12 && packed[2].transform[4] == 12 / 6.0);
}
GST_END_TEST;

static gpointer
get_second_row (gpointer crops)
{
  return (gpointer) gst_crops_get_row (crops, 1);
}

GST_START_TEST (threads_that_ask_at_once_get_the_same_row)
{
  g_autoptr (TestStage) stage = test_stage_new ("%s", settings[0]);

  for (gint round = 0; round < 50; round++) {
    g_autoptr (GstBuffer) out = push (stage, 3);
    g_autoptr (GstCrops) crops = gst_crops_from_buffer (out, NULL);
    GThread *others[2] = { g_thread_new (NULL, get_second_row, crops),
                           g_thread_new (NULL, get_second_row, crops) };
    const GstCropsRow *row = get_second_row (crops);

    ck_assert (g_thread_join (others[0]) == row && g_thread_join (others[1]) == row);
    ck_assert_str_eq (row->label, "cat");
    ck_assert (gst_crops_get_row (crops, 0)->label == NULL);
  }
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  tcase_add_test (tests, each_batch_has_its_own_fields_whichever_came_before);
  tcase_add_loop_test (tests, what_a_program_changes_reaches_no_later_batch_and_keeps_no_tensor, 0,
                       6);
  tcase_add_test (tests, packed_rows_outlive_their_batch_and_keep_no_tensor);
  tcase_add_test (tests, threads_that_ask_at_once_get_the_same_row);
}

int
main (void)
{
  return test_main ("description", add_tests);
}
