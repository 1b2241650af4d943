/* Frames that are already on the GPU, made by cudaupload. */
#include <gmodule.h>
#include <stdlib.h>

#include "tests/support/compare.h"
#include "tests/support/stage.h"

#define CONTEXT_TYPE "gst.cuda.context"
#define CUDA_CAPS "video/x-raw(memory:CUDAMemory)"
#define POINTER_ATTRIBUTE_CONTEXT 1

static const TestRegion boxes[] = { TEST_BOX (0, 0, 400, 300), TEST_BOX (3, 5, 21, 17),
                                    TEST_BOX (300.25, 220.5, 60, 60) };

static gboolean
has_caps (const char *factory_name, const char *description)
{
  g_autoptr (GstElementFactory) factory = gst_element_factory_find (factory_name);
  g_autoptr (GstCaps) caps = gst_caps_from_string (description);

  return factory != NULL && gst_element_factory_can_src_any_caps (factory, caps);
}

/* With no context, it makes its own. */
static GstHarness *
uploader_new (GstContext *context)
{
  g_autoptr (GstElement) element =
      gst_object_ref_sink (gst_element_factory_make ("cudaupload", NULL));

  if (context != NULL)
    gst_element_set_context (element, context);

  GstHarness *uploader = gst_harness_new_with_element (element, "sink", "src");
  gst_harness_set_sink_caps_str (uploader, CUDA_CAPS);
  return uploader;
}

static GstHarness *
uploader_for (TestStage *stage)
{
  g_autoptr (GstContext) ours = gst_element_get_context (stage->element, CONTEXT_TYPE);

  fail_unless (ours != NULL, "the element shares no context");
  return uploader_new (ours);
}

static GstCrops *
check_upload (TestStage *stage, GstHarness *uploader, const TestFrame *frame)
{
  gst_harness_set_src_caps (uploader, gst_video_info_to_caps (&frame->info));
  fail_unless (gst_harness_push (uploader, test_frame_to_buffer (frame)) == GST_FLOW_OK,
               "cudaupload refuses %s", GST_VIDEO_INFO_NAME (&frame->info));

  GstBuffer *buffer = gst_buffer_make_writable (gst_harness_pull (uploader));
  fail_unless (gst_memory_is_type (gst_buffer_peek_memory (buffer, 0), "gst.cuda.memory"));
  for (guint i = 0; i < G_N_ELEMENTS (boxes); i++)
    test_region_attach (&boxes[i], buffer, frame->info.width, frame->info.height);
  gst_harness_set_src_caps (stage->harness, gst_pad_get_current_caps (uploader->sinkpad));
  gst_video_info_init (&stage->info);

  GstCrops *crops = test_stage_push_for_crops (stage, buffer);
  test_crops_check (crops, &stage->settings, frame, boxes, G_N_ELEMENTS (boxes),
                    stage->properties->str);
  return crops;
}

static void
check_every_format (TestStage *stage, GstHarness *uploader, gboolean odd)
{
  guint n_checked = 0;

  for (guint i = 0; i < TEST_N_FORMATS; i++) {
    g_autofree char *caps = g_strdup_printf (CUDA_CAPS ",format=%s", test_formats[i]);
    /* Of a packed 4:2:2 row of odd width, GStreamer's frame copies leave out the last chroma. */
    const gboolean paired =
        g_str_equal (test_formats[i], "YUY2") || g_str_equal (test_formats[i], "UYVY");

    /* cudaupload itself fails on NV21 of odd size. */
    if (odd && g_str_equal (test_formats[i], "NV21"))
      continue;
    for (guint seed = 0; seed < 2 && has_caps ("cudaupload", caps); seed++) {
      g_autoptr (TestFrame) frame =
          test_frame_new_noise (test_formats[i], 320 + (odd && !paired), 240 + odd, 2 * i + seed);

      gst_crops_unref (check_upload (stage, uploader, frame));
      n_checked++;
    }
  }
  fail_unless (n_checked >= 20);
}

static void
expect_in_primary_context (GstCrops *crops)
{
  GModule *driver = g_module_open ("libcuda.so.1", G_MODULE_BIND_LOCAL);
  int (*retain_primary) (gpointer * context, int device) = NULL;
  int (*pointer_attribute) (gpointer value, int attribute, gconstpointer pointer) = NULL;
  gpointer primary = NULL, owner = NULL;

  g_assert_true (
      g_module_symbol (driver, "cuDevicePrimaryCtxRetain", (gpointer *) &retain_primary));
  g_assert_true (
      g_module_symbol (driver, "cuPointerGetAttribute", (gpointer *) &pointer_attribute));
  fail_unless_equals_int (retain_primary (&primary, gst_crops_get_info (crops)->device_id), 0);
  gconstpointer address = gst_crops_acquire_device (crops, NULL, NULL);
  fail_unless_equals_int (pointer_attribute (&owner, POINTER_ATTRIBUTE_CONTEXT, address), 0);
  gst_crops_release_device (crops, NULL);
  fail_unless (owner == primary);
}

GST_START_TEST (frames_in_the_context_that_we_share_are_read_where_they_lie)
{
  g_autoptr (TestStage) stage = test_stage_new ("width=24 height=20");
  GstHarness *uploader = uploader_for (stage);

  check_every_format (stage, uploader, __i__);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-uploaded"), 0);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-copied"), 0);
  gst_harness_teardown (uploader);
}
GST_END_TEST;

GST_START_TEST (frames_in_the_producers_own_context_are_copied_on_the_device)
{
  g_autoptr (TestStage) stage = test_stage_new ("width=24 height=20");
  GstHarness *uploader = uploader_new (NULL);

  check_every_format (stage, uploader, __i__);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-uploaded"), 0);
  fail_unless (test_element_stat (stage->element, "bytes-copied") > 0);
  gst_harness_teardown (uploader);
}
GST_END_TEST;

GST_START_TEST (given_the_applications_context_crops_are_still_in_the_primary_one)
{
  GstHarness *uploader = uploader_new (NULL);
  GstContext *theirs = gst_element_get_context (uploader->element, CONTEXT_TYPE);
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 320, 240, 1);

  fail_unless (theirs != NULL);
  TestStage *stage = test_stage_new_in_context (theirs, "width=24 height=20");
  g_autoptr (GstCrops) crops = check_upload (stage, uploader, frame);

  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-uploaded"), 0);
  test_stage_free (stage);
  gst_context_unref (theirs);
  gst_harness_teardown (uploader);
  expect_in_primary_context (crops);
}
GST_END_TEST;

GST_START_TEST (a_convolution_reads_frames_of_either_context)
{
  g_autoptr (TestStage) stage =
      test_stage_new ("width=24 height=20 conv-kernel=1,0,-2:0,3,0:1,1,0 conv-method=%s",
                      __i__ % 2 ? "sampled" : "whole");
  GstHarness *uploader = __i__ / 2 ? uploader_new (NULL) : uploader_for (stage);
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 320, 240, 1);

  gst_crops_unref (check_upload (stage, uploader, frame));
  gst_harness_teardown (uploader);
}
GST_END_TEST;

GST_START_TEST (the_cpu_back_end_downloads_the_frame_and_counts_it)
{
  g_autoptr (TestStage) stage = test_stage_new ("backend=cpu width=24 height=20");
  GstHarness *uploader = uploader_new (NULL);
  g_autoptr (TestFrame) frame = test_frame_new_noise ("I420", 320, 240, 1);

  gst_crops_unref (check_upload (stage, uploader, frame));
  fail_unless (test_element_stat (stage->element, "bytes-downloaded") >= frame->info.size);
  gst_harness_teardown (uploader);
}
GST_END_TEST;

GST_START_TEST (a_stream_switches_between_cuda_and_system_memory)
{
  g_autoptr (TestStage) stage = test_stage_new ("width=24 height=20");
  GstHarness *uploader = uploader_for (stage);

  for (guint i = 0; i < 5; i++) {
    g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 320, 240, i);
    const guint64 before = test_element_stat (stage->element, "bytes-uploaded");

    if (i % 2 == 0)
      gst_crops_unref (check_upload (stage, uploader, frame));
    else
      test_stage_check (stage, frame, boxes, G_N_ELEMENTS (boxes));
    fail_unless_equals_int (test_element_stat (stage->element, "bytes-uploaded") > before, i % 2);
  }
  gst_harness_teardown (uploader);
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  if (!has_caps ("cudaupload", CUDA_CAPS) || !has_caps ("cudacropresize", CUDA_CAPS)) {
    g_print ("skipped: needs cudaupload, and a build with GStreamer's CUDA library\n");
    exit (77);
  }
  tcase_add_loop_test (tests, frames_in_the_context_that_we_share_are_read_where_they_lie, 0, 2);
  tcase_add_loop_test (tests, frames_in_the_producers_own_context_are_copied_on_the_device, 0, 2);
  tcase_add_test (tests, given_the_applications_context_crops_are_still_in_the_primary_one);
  tcase_add_loop_test (tests, a_convolution_reads_frames_of_either_context, 0, 4);
  tcase_add_test (tests, the_cpu_back_end_downloads_the_frame_and_counts_it);
  tcase_add_test (tests, a_stream_switches_between_cuda_and_system_memory);
}

int
main (void)
{
  g_setenv ("CCR_TEST_BACKEND", "cuda", TRUE);
  return test_main ("cuda_memory", add_tests);
}
