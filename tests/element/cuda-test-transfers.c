/* What crosses the bus, and the pinned memory offered upstream. */
#include "tests/support/compare.h"
#include "tests/support/stage.h"

#define BATCH_BYTES (2 * 3 * 16 * 16 * 4)

static const TestRegion boxes[] = { TEST_BOX (5, 6, 30, 20), TEST_BOX (50, 30, 24, 40) };

GST_START_TEST (a_frame_without_crops_uploads_nothing)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=16 height=16");

  test_stage_check (stage, frame, NULL, 0);
  test_stage_check (stage, frame, &(TestRegion) TEST_BOX (100, 100, 8, 8), 1);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-uploaded"), 0);
  test_stage_check (stage, frame, boxes, 2);
  fail_unless (test_element_stat (stage->element, "bytes-uploaded") > 0);
}
GST_END_TEST;

GST_START_TEST (two_small_boxes_upload_a_small_part_of_the_frame)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 1920, 1080, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=16 height=16");

  test_stage_check (stage, frame, boxes, 2);
  fail_unless (test_element_stat (stage->element, "bytes-uploaded") < frame->info.size / 10);
}
GST_END_TEST;

GST_START_TEST (crops_are_downloaded_only_when_mapped_and_only_once)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=16 height=16");

  for (gint i = 0; i < 10; i++)
    gst_crops_unref (test_stage_crop (stage, frame, boxes, 2));
  g_autoptr (GstBuffer) out = test_stage_push (stage, test_stage_buffer (stage, frame, boxes, 2));
  g_autoptr (GstBuffer) copy = gst_buffer_copy (out);
  g_autoptr (GstCrops) crops = gst_crops_from_buffer (copy, NULL);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-downloaded"), 0);

  for (gint i = 0; i < 2; i++)
    test_crops_check (crops, &stage->settings, frame, boxes, 2, "mapped");
  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-downloaded"), BATCH_BYTES);
}
GST_END_TEST;

GST_START_TEST (prefetch_downloads_before_anybody_maps_and_not_again)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage = test_stage_new ("width=16 height=16 prefetch=true");
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, boxes, 2);

  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-downloaded"), BATCH_BYTES);
  test_crops_check (crops, &stage->settings, frame, boxes, 2, "prefetched");
  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-downloaded"), BATCH_BYTES);
}
GST_END_TEST;

static GstQuery *
ask_for_allocation (TestStage *stage, const TestFrame *frame)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&frame->info);
  GstQuery *query = gst_query_new_allocation (caps, TRUE);

  test_stage_negotiate (stage, &frame->info);
  fail_unless (gst_pad_peer_query (stage->harness->srcpad, query));
  fail_unless (gst_query_get_n_allocation_params (query) > 0);
  fail_unless (gst_query_get_n_allocation_pools (query) > 0);
  return query;
}

static GstAllocator *
offered_allocator (GstQuery *query)
{
  g_autoptr (GstAllocator) ordinary = gst_allocator_find (NULL);
  GstAllocator *allocator = NULL;

  gst_query_parse_nth_allocation_param (query, 0, &allocator, NULL);
  fail_unless (allocator != NULL && allocator != ordinary);
  return allocator;
}

/* Overwrites the frame as soon as it is out, as its producer may. */
static void
check_buffer (TestStage *stage, GRand *rand, TestFrame *frame, GstBuffer *buffer, guint count)
{
  g_autofree TestRegion *regions = g_new (TestRegion, count);

  test_frame_fill_noise (frame, g_rand_int (rand));
  fail_unless_equals_uint64 (gst_buffer_fill (buffer, 0, frame->data, frame->info.size),
                             frame->info.size);
  for (guint i = 0; i < count; i++) {
    regions[i] =
        test_region_random (rand, frame->info.width, frame->info.height, count > 100 ? 60 : 4, 200);
    test_region_attach (&regions[i], buffer, frame->info.width, frame->info.height);
  }
  g_autoptr (GstBuffer) out = test_stage_push (stage, buffer);
  g_autoptr (GstCrops) crops = gst_crops_from_buffer (out, NULL);

  gst_buffer_memset (out, 0, 0, frame->info.size);
  test_crops_check (crops, &stage->settings, frame, regions, count, stage->properties->str);
}

GST_START_TEST (frames_from_the_offered_pool_and_from_elsewhere_mix)
{
  static const guint counts[] = { 300, 2, 1, 20, 300, 3, 40, 2, 2 };
  g_autoptr (GRand) rand = g_rand_new_with_seed (__i__);
  g_autoptr (TestFrame) frame = test_frame_new (test_formats[__i__], __i__ % 2 ? 1283 : 1280,
                                                __i__ % 2 ? 719 : 720, NULL, NULL);
  g_autoptr (TestStage) stage = test_stage_new (
      "width=8 height=6 %s", __i__ % 3 ? "" : "convention=roi-align sampling-ratio=2");
  g_autoptr (GstQuery) query = ask_for_allocation (stage, frame);
  g_autoptr (GstAllocator) allocator = offered_allocator (query);
  g_autoptr (GstBufferPool) pool = NULL;

  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  fail_unless (pool != NULL && gst_buffer_pool_set_active (pool, TRUE));
  for (guint i = 0; i < G_N_ELEMENTS (counts); i++) {
    GstBuffer *buffer = NULL;

    if (i % 3 == 1) {
      buffer = gst_buffer_new_allocate (NULL, frame->info.size, NULL);
    } else {
      fail_unless_equals_int (gst_buffer_pool_acquire_buffer (pool, &buffer, NULL), GST_FLOW_OK);
      fail_unless (gst_buffer_peek_memory (buffer, 0)->allocator == allocator);
    }
    check_buffer (stage, rand, frame, buffer, counts[i]);
  }
  fail_unless (gst_buffer_pool_set_active (pool, FALSE));
}
GST_END_TEST;

GST_START_TEST (the_offered_allocator_recycles_its_blocks_and_honours_a_prefix)
{
  const GstAllocationParams params = { .prefix = 3, .padding = 5 };
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);
  g_autoptr (TestFrame) frame = test_frame_new ("I420", 640, 360, NULL, NULL);
  g_autoptr (TestStage) stage = test_stage_new ("width=8 height=6");
  g_autoptr (GstQuery) query = ask_for_allocation (stage, frame);
  g_autoptr (GstAllocator) allocator = offered_allocator (query);
  guint64 warm = 0;

  for (gint i = 0; i < 20; i++) {
    check_buffer (
        stage, rand, frame,
        gst_buffer_new_allocate (allocator, frame->info.size, (GstAllocationParams *) &params), 3);
    if (i == 9)
      warm = test_element_stat (stage->element, "allocations");
  }
  fail_unless_equals_uint64 (test_element_stat (stage->element, "allocations"), warm);
}
GST_END_TEST;

GST_START_TEST (pinned_memory_outlives_the_element)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  TestStage *stage = test_stage_new ("width=8 height=6");
  GstQuery *query = ask_for_allocation (stage, frame);
  GstAllocator *allocator = offered_allocator (query);
  g_autoptr (GstBuffer) buffer = gst_buffer_new_allocate (allocator, frame->info.size, NULL);

  gst_buffer_fill (buffer, 0, frame->data, frame->info.size);
  gst_object_unref (allocator);
  gst_query_unref (query);
  test_stage_free (stage);
  g_autoptr (GstBuffer) part = gst_buffer_copy_region (buffer, GST_BUFFER_COPY_MEMORY, 10, 100);
  g_autoptr (GstBuffer) copy = gst_buffer_copy_deep (buffer);

  fail_unless (gst_buffer_memcmp (part, 0, frame->data + 10, 100) == 0);
  fail_unless (gst_buffer_memcmp (copy, 0, frame->data, frame->info.size) == 0);
}
GST_END_TEST;

static GstPadProbeReturn
note_allocator (GstPad *pad, GstPadProbeInfo *probe, gpointer pinned)
{
  g_autoptr (GstAllocator) ordinary = gst_allocator_find (NULL);
  const GstMemory *memory = gst_buffer_peek_memory (GST_PAD_PROBE_INFO_BUFFER (probe), 0);

  g_atomic_int_set ((gint *) pinned, memory->allocator != ordinary);
  return GST_PAD_PROBE_OK;
}

GST_START_TEST (a_stock_source_takes_the_offer_even_with_a_converter_downstream)
{
  g_autofree char *line =
      g_strdup_printf ("videotestsrc num-buffers=1 ! video/x-raw,format=NV12 ! cudacropresize "
                       "name=crop backend=cuda regions=frame ! %s fakesink",
                       __i__ ? "videoconvert ! video/x-raw,format=RGB !" : "");
  g_autoptr (GstElement) pipeline = gst_parse_launch (line, NULL);
  g_autoptr (GstElement) element = gst_bin_get_by_name (GST_BIN (pipeline), "crop");
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "sink");
  gint pinned = FALSE;

  gst_pad_add_probe (pad, GST_PAD_PROBE_TYPE_BUFFER, note_allocator, &pinned, NULL);
  gst_element_set_state (pipeline, GST_STATE_PAUSED);
  const GstStateChangeReturn result = gst_element_get_state (pipeline, NULL, NULL, 60 * GST_SECOND);
  gst_element_set_state (pipeline, GST_STATE_NULL);

  fail_unless_equals_int (result, GST_STATE_CHANGE_SUCCESS);
  fail_unless (g_atomic_int_get (&pinned));
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  tcase_add_test (tests, a_frame_without_crops_uploads_nothing);
  tcase_add_test (tests, two_small_boxes_upload_a_small_part_of_the_frame);
  tcase_add_test (tests, crops_are_downloaded_only_when_mapped_and_only_once);
  tcase_add_test (tests, prefetch_downloads_before_anybody_maps_and_not_again);
  tcase_add_loop_test (tests, frames_from_the_offered_pool_and_from_elsewhere_mix, 0,
                       TEST_N_FORMATS);
  tcase_add_test (tests, the_offered_allocator_recycles_its_blocks_and_honours_a_prefix);
  tcase_add_test (tests, pinned_memory_outlives_the_element);
  tcase_add_loop_test (tests, a_stock_source_takes_the_offer_even_with_a_converter_downstream, 0,
                       2);
}

int
main (void)
{
  g_setenv ("CCR_TEST_BACKEND", "cuda", TRUE);
  return test_main ("transfers", add_tests);
}
