/* What becomes of the frame, and how long its crops live. */
#include <gst/app/app.h>

#include "tests/support/compare.h"
#include "tests/support/stage.h"

#ifdef HAVE_TENSOR_META
#include <gst/analytics/analytics.h>
#endif

static const TestRegion boxes[] = { { 5, 6, 30, 20, .label = "cat", .confidence = 0.5, .track = 3 },
                                    TEST_BOX (50, 30, 24, 40) };

static GstHarness *
harness_for_two (const char *first, const char *second, const TestFrame *frame)
{
  g_autofree char *line = g_strdup_printf (
      "cudacropresize backend=%s regions=frame %s ! cudacropresize backend=%s regions=frame %s",
      test_backend_name (), first, test_backend_name (), second);
  GstHarness *harness = gst_harness_new_parse (line);

  gst_harness_set_src_caps (harness, gst_video_info_to_caps (&frame->info));
  return harness;
}

GST_START_TEST (the_frame_passes_as_the_same_memory_with_nothing_changed)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8");
  GstBuffer *in = test_stage_buffer (stage, frame, boxes, 2);
  g_autoptr (GstMemory) memory = gst_buffer_get_memory (in, 0);

  GST_BUFFER_PTS (in) = 123;
  GST_BUFFER_FLAG_SET (in, GST_BUFFER_FLAG_MARKER);
  g_autoptr (GstBuffer) shared = __i__ ? gst_buffer_ref (in) : NULL;
  g_autoptr (GstBuffer) out = test_stage_push (stage, in);

  fail_unless (gst_buffer_n_memory (out) == 1 && gst_buffer_peek_memory (out, 0) == memory);
  fail_unless (gst_buffer_memcmp (out, 0, frame->data, frame->info.size) == 0);
  fail_unless (GST_BUFFER_PTS (out) == 123 && GST_BUFFER_FLAG_IS_SET (out, GST_BUFFER_FLAG_MARKER));
  fail_unless_equals_int (gst_buffer_get_n_meta (out, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE),
                          2);
  fail_unless (gst_buffer_get_video_meta (out) == NULL);
  fail_unless (shared == NULL || gst_crops_from_buffer (shared, NULL) == NULL);
}
GST_END_TEST;

static GstBuffer *
pull (GstElement *pipeline, const char *name)
{
  g_autoptr (GstElement) sink = gst_bin_get_by_name (GST_BIN (pipeline), name);
  g_autoptr (GstSample) sample =
      gst_app_sink_try_pull_sample (GST_APP_SINK (sink), 60 * GST_SECOND);

  fail_unless (sample != NULL);
  return gst_buffer_ref (gst_sample_get_buffer (sample));
}

GST_START_TEST (after_a_tee_both_branches_hold_the_same_memory_and_crops_outlive_the_pipeline)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&frame->info);
  g_autofree char *line =
      g_strdup_printf ("appsrc name=source format=time ! tee name=t ! queue ! appsink name=plain "
                       "t. ! queue ! cudacropresize backend=%s ! appsink name=cropped",
                       test_backend_name ());
  GstElement *pipeline = gst_parse_launch (line, NULL);
  GstElement *source = gst_bin_get_by_name (GST_BIN (pipeline), "source");
  GstBuffer *in = test_frame_to_buffer (frame);
  RefSettings defaults;

  for (guint i = 0; i < 2; i++)
    test_region_attach (&boxes[i], in, 64, 48);
  gst_app_src_set_caps (GST_APP_SRC (source), caps);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  gst_app_src_push_buffer (GST_APP_SRC (source), in);
  GstBuffer *plain = pull (pipeline, "plain"), *cropped = pull (pipeline, "cropped");
  g_autoptr (GstCrops) crops = gst_crops_from_buffer (cropped, NULL);

  fail_unless (gst_buffer_peek_memory (plain, 0) == gst_buffer_peek_memory (cropped, 0));
  fail_unless (gst_crops_from_buffer (plain, NULL) == NULL);
  gst_buffer_unref (plain);
  gst_buffer_unref (cropped);
  gst_element_set_state (pipeline, GST_STATE_NULL);
  gst_object_unref (source);
  gst_object_unref (pipeline);

  ref_settings_init (&defaults);
  test_crops_check (crops, &defaults, frame, boxes, 2, "after the pipeline");
}
GST_END_TEST;

GST_START_TEST (neither_the_element_nor_the_crops_keep_the_frame)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 640, 480, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=64 height=64");
  GstBuffer *in = test_stage_buffer (stage, frame, boxes, 2);
  g_autoptr (GstMemory) memory = gst_buffer_get_memory (in, 0);
  g_autoptr (GstCrops) crops = test_stage_push_for_crops (stage, in);
  GstMapInfo map;

  fail_unless_equals_int (GST_MINI_OBJECT_REFCOUNT_VALUE (memory), 1);
  fail_unless (gst_memory_map (memory, &map, GST_MAP_WRITE));
  memset (map.data, 0, map.size);
  gst_memory_unmap (memory, &map);
  test_crops_check (crops, &stage->settings, frame, boxes, 2, "frame overwritten");
}
GST_END_TEST;

GST_START_TEST (held_crops_are_not_overwritten_by_later_frames)
{
  g_autoptr (TestStage) stage = test_stage_new ("width=16 height=16 prefetch=%d", __i__);
  GstCrops *held[12];

  for (guint i = 0; i < 2 * G_N_ELEMENTS (held); i++) {
    g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, i);
    g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, boxes, 2);

    if (i % 2 == 0)
      held[i / 2] = gst_crops_ref (crops);
  }
  for (guint i = 0; i < G_N_ELEMENTS (held); i++) {
    g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 2 * i);

    test_crops_check (held[i], &stage->settings, frame, boxes, 2, "held");
    gst_crops_unref (held[i]);
  }
}
GST_END_TEST;

GST_START_TEST (the_memory_is_read_only_and_outlives_its_crops)
{
  g_autoptr (TestFrame) frame = test_frame_new_gray (2, 1, (const guint8[]){ 7, 9 });
  TestStage *stage = test_stage_new ("width=2 height=1 color=gray data-type=uint8 regions=frame");
  GstCrops *crops = test_stage_crop (stage, frame, NULL, 0);
  g_autoptr (GstMemory) memory = gst_memory_ref (gst_crops_get_memory (crops));
  GstMapInfo map;

  gst_crops_unref (crops);
  test_stage_free (stage);
  fail_if (gst_memory_map (memory, &map, GST_MAP_WRITE));
  fail_unless (gst_memory_map (memory, &map, GST_MAP_READ));
  fail_unless (map.size == 2 && map.data[0] == 7 && map.data[1] == 9);
  gst_memory_unmap (memory, &map);

  g_autoptr (GstMemory) part = gst_memory_share (memory, 1, 1);
  fail_unless (gst_memory_map (part, &map, GST_MAP_READ));
  fail_unless (map.size == 1 && map.data[0] == 9);
  gst_memory_unmap (part, &map);
}
GST_END_TEST;

GST_START_TEST (crops_survive_copies_of_their_buffer)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8");
  GstBuffer *out = test_stage_push (stage, test_stage_buffer (stage, frame, boxes, 2));
  g_autoptr (GstBuffer) copy = __i__ ? gst_buffer_copy_deep (out) : gst_buffer_copy (out);

  gst_buffer_unref (out);
  g_autoptr (GstCrops) crops = gst_crops_from_buffer (copy, "crops");
  test_crops_check (crops, &stage->settings, frame, boxes, 2, "copied");
}
GST_END_TEST;

GST_START_TEST (crops_survive_scaling_and_keep_the_size_of_their_frame)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8");
  GstHarness *scaler = gst_harness_new_parse ("videoconvert ! videoscale");

  gst_harness_set_caps (scaler, gst_video_info_to_caps (&frame->info),
                        gst_caps_from_string ("video/x-raw,format=RGB,width=32,height=24"));
  g_autoptr (GstBuffer) out = gst_harness_push_and_pull (
      scaler, test_stage_push (stage, test_stage_buffer (stage, frame, boxes, 2)));
  g_autoptr (GstCrops) crops = gst_crops_from_buffer (out, NULL);

  test_crops_check (crops, &stage->settings, frame, boxes, 2, "scaled");
  gst_harness_teardown (scaler);
}
GST_END_TEST;

GST_START_TEST (tensor_ids_tell_two_elements_batches_apart)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  GstHarness *harness =
      harness_for_two ("width=5 tensor-id=reid", "width=9 tensor-id=\"2nd stage\"", frame);
  g_autoptr (GstBuffer) out = gst_harness_push_and_pull (harness, test_frame_to_buffer (frame));
  g_autoptr (GstCrops) narrow = gst_crops_from_buffer (out, NULL);
  g_autoptr (GstCrops) wide = gst_crops_from_buffer (out, "2nd stage");

  fail_unless_equals_string (gst_crops_get_info (narrow)->tensor_id, "reid");
  fail_unless_equals_int (gst_crops_get_info (narrow)->width, 5);
  fail_unless_equals_int (gst_crops_get_info (wide)->width, 9);
  fail_unless (gst_crops_from_buffer (out, "crops") == NULL);
  gst_harness_teardown (harness);
}
GST_END_TEST;

GST_START_TEST (a_second_element_leaves_a_shared_buffers_meta_alone)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) first = test_stage_new ("width=8 height=8");
  g_autoptr (TestStage) second = test_stage_new ("width=5 height=5 tensor-id=small");
  g_autoptr (GstBuffer) shared =
      test_stage_push (first, test_stage_buffer (first, frame, boxes, 2));

  test_stage_negotiate (second, &frame->info);
  g_autoptr (GstBuffer) out = test_stage_push (second, gst_buffer_ref (shared));
  g_autoptr (GstCrops) large = gst_crops_from_buffer (out, "crops");
  g_autoptr (GstCrops) small = gst_crops_from_buffer (out, "small");

  fail_unless (gst_crops_from_buffer (shared, "small") == NULL);
  test_crops_check (large, &first->settings, frame, boxes, 2, "first");
  test_crops_check (small, &second->settings, frame, boxes, 2, "second");
}
GST_END_TEST;

static void
expect_error (TestStage *stage, GstBuffer *buffer, const char *naming)
{
  fail_unless_equals_int (gst_harness_push (stage->harness, buffer), GST_FLOW_ERROR);
  g_autofree char *error = test_bus_pop (stage->bus, GST_MESSAGE_ERROR);
  fail_unless (error != NULL && strstr (error, naming) != NULL, "%s", error);
}

GST_START_TEST (a_duplicate_tensor_id_is_an_error)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8");

  expect_error (stage, test_stage_push (stage, test_stage_buffer (stage, frame, boxes, __i__)),
                "tensor-id");
}
GST_END_TEST;

GST_START_TEST (max_memory_bounds_the_batches_alive_and_not_those_let_go)
{
  /* A batch is 2 * 3 * 64 * 64 * 4 = 98304 bytes, so four fit. */
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=64 height=64 max-memory=400000");
  g_autoptr (GPtrArray) held = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_crops_unref);

  for (gint i = 0; i < 30; i++)
    gst_crops_unref (test_stage_crop (stage, frame, boxes, 2));
  for (gint i = 0; i < 4; i++)
    g_ptr_array_add (held, test_stage_crop (stage, frame, boxes, 2));
  expect_error (stage, test_stage_buffer (stage, frame, boxes, 2), "queue");
  test_crops_check (held->pdata[3], &stage->settings, frame, boxes, 2, "after the error");
}
GST_END_TEST;

GST_START_TEST (a_batch_of_terabytes_is_refused_at_once)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (GstElement) element =
      test_element_new ("width=16384 height=16384 batch-size=1024 regions=frame");
  g_autoptr (GstBus) bus = gst_bus_new ();

  gst_element_set_bus (element, bus);
  if (gst_element_set_state (element, GST_STATE_PAUSED) != GST_STATE_CHANGE_FAILURE) {
    GstHarness *harness = gst_harness_new_with_element (element, "sink", "src");

    gst_harness_set_src_caps (harness, gst_video_info_to_caps (&frame->info));
    fail_if (gst_harness_push (harness, test_frame_to_buffer (frame)) == GST_FLOW_OK);
    gst_harness_teardown (harness);
  }
  g_autofree char *error = test_bus_pop (bus, GST_MESSAGE_ERROR);
  fail_unless (error != NULL && strstr (error, "max-memory") != NULL, "%s", error);
  gst_element_set_state (element, GST_STATE_NULL);
  gst_bus_set_flushing (bus, TRUE);
}
GST_END_TEST;

GST_START_TEST (a_steady_stream_with_a_varying_count_allocates_nothing)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage =
      test_stage_new ("width=16 height=16 %s", __i__ ? "conv-kernel=1,2,3 conv-method=whole" : "");
  TestRegion regions[40];
  guint64 warm = 0;

  for (gint i = 0; i < 40; i++)
    regions[i] = (TestRegion) TEST_BOX (i, i, 20, 20);
  for (guint i = 0; i < 4 * 40; i++) {
    g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, regions, 1 + i * 7 % 40);

    g_free (test_crops_values (crops));
    if (i == 2 * 40)
      warm = test_element_stat (stage->element, "allocations");
  }
  fail_unless (warm > 0);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "allocations"), warm);
}
GST_END_TEST;

GST_START_TEST (the_allocation_query_is_forwarded_and_gains_no_video_meta)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 66, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8");
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&frame->info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);

  gst_harness_add_propose_allocation_meta (stage->harness,
                                           GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE, NULL);
  test_stage_negotiate (stage, &frame->info);
  fail_unless (gst_pad_peer_query (stage->harness->srcpad, query));
  fail_if (gst_query_find_allocation_meta (query, GST_VIDEO_META_API_TYPE, NULL));
  fail_unless (
      gst_query_find_allocation_meta (query, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE, NULL));
}
GST_END_TEST;

GST_START_TEST (only_crops_on_a_gpu_have_a_device_address)
{
  const gboolean on_gpu = __i__ > 0 && test_backend ()->has_device_memory;
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=8");
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, boxes, __i__);
  g_autoptr (GError) error = NULL;

  fail_unless_equals_int (gst_crops_acquire_device (crops, NULL, &error) != NULL, on_gpu);
  fail_unless_equals_int (error == NULL, on_gpu);
  if (on_gpu)
    gst_crops_release_device (crops, NULL);
  if (__i__ > 0)
    fail_unless_equals_int (gst_crops_get_info (crops)->device_id >= 0, on_gpu);
}
GST_END_TEST;

#ifdef HAVE_TENSOR_META
GST_START_TEST (tensor_meta_holds_the_same_memory_and_is_absent_without_crops)
{
  const gsize dims[] = { 4, 6, 8, 3 };
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new (
      "width=8 height=6 layout=nhwc data-type=float16 batch-size=4 tensor-id=faces");
  g_autoptr (GstBuffer) out = test_stage_push (stage, test_stage_buffer (stage, frame, boxes, 2));
  g_autoptr (GstBuffer) empty = test_stage_push (stage, test_stage_buffer (stage, frame, boxes, 0));
  g_autoptr (GstCrops) crops = gst_crops_from_buffer (out, NULL);
  GstTensorMeta *meta = gst_buffer_get_tensor_meta (out);

  fail_unless (meta != NULL && meta->num_tensors == 1);
  const GstTensor *tensor = gst_tensor_meta_get (meta, 0);
  fail_unless_equals_string (g_quark_to_string (tensor->id), "faces");
  fail_unless_equals_int (tensor->data_type, GST_TENSOR_DATA_TYPE_FLOAT16);
  fail_unless_equals_int (tensor->dims_order, GST_TENSOR_DIM_ORDER_ROW_MAJOR);
  fail_unless (tensor->num_dims == 4 && memcmp (tensor->dims, dims, sizeof dims) == 0);
  fail_unless (gst_buffer_peek_memory (tensor->data, 0) == gst_crops_get_memory (crops));
  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-downloaded"), 0);
  fail_unless (gst_buffer_get_tensor_meta (empty) == NULL);
}
GST_END_TEST;
#endif

static void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, the_frame_passes_as_the_same_memory_with_nothing_changed, 0, 2);
  tcase_add_test (tests,
                  after_a_tee_both_branches_hold_the_same_memory_and_crops_outlive_the_pipeline);
  tcase_add_test (tests, neither_the_element_nor_the_crops_keep_the_frame);
  tcase_add_loop_test (tests, held_crops_are_not_overwritten_by_later_frames, 0, 2);
  tcase_add_test (tests, the_memory_is_read_only_and_outlives_its_crops);
  tcase_add_loop_test (tests, crops_survive_copies_of_their_buffer, 0, 2);
  tcase_add_test (tests, crops_survive_scaling_and_keep_the_size_of_their_frame);
  tcase_add_test (tests, tensor_ids_tell_two_elements_batches_apart);
  tcase_add_test (tests, a_second_element_leaves_a_shared_buffers_meta_alone);
  tcase_add_loop_test (tests, a_duplicate_tensor_id_is_an_error, 0, 2);
  tcase_add_test (tests, max_memory_bounds_the_batches_alive_and_not_those_let_go);
  tcase_add_test (tests, a_batch_of_terabytes_is_refused_at_once);
  tcase_add_loop_test (tests, a_steady_stream_with_a_varying_count_allocates_nothing, 0, 2);
  tcase_add_test (tests, the_allocation_query_is_forwarded_and_gains_no_video_meta);
  tcase_add_loop_test (tests, only_crops_on_a_gpu_have_a_device_address, 0, 2);
#ifdef HAVE_TENSOR_META
  tcase_add_test (tests, tensor_meta_holds_the_same_memory_and_is_absent_without_crops);
#endif
}

int
main (void)
{
  return test_main ("buffers", add_tests);
}
