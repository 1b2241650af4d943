/* The element where CUDA is not built in, has no driver, or sees no device. */
#include "tests/support/compare.h"
#include "tests/support/stage.h"

GST_START_TEST (auto_runs_on_the_cpu_and_says_why)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 64, 48, 1);
  g_autoptr (TestStage) stage =
      test_stage_new ("backend=auto width=8 height=8 %s", __i__ ? "conv-kernel=1,2,3" : "");
  g_autofree char *reason = test_bus_pop (stage->bus, GST_MESSAGE_INFO | GST_MESSAGE_WARNING);
  g_autoptr (GstStructure) stats = NULL;

  test_stage_check (stage, frame, &(TestRegion) TEST_BOX (5, 6, 30, 20), 1);
  g_object_get (stage->element, "stats", &stats, NULL);
  fail_unless_equals_string (gst_structure_get_string (stats, "backend"), "cpu");
  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-uploaded"), 0);
  fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-downloaded"), 0);
  fail_unless (reason != NULL && strstr (reason, "CUDA") != NULL, "%s", reason);
}
GST_END_TEST;

GST_START_TEST (cuda_fails_at_start_and_says_what_is_missing)
{
  g_autofree char *error = test_element_refusal ("backend=cuda");

  fail_unless (g_regex_match_simple ("driver|device|GPU|buil[dt]", error, 0, 0), "%s", error);
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, auto_runs_on_the_cpu_and_says_why, 0, 2);
  tcase_add_test (tests, cuda_fails_at_start_and_says_what_is_missing);
}

int
main (void)
{
  g_setenv ("CCR_TEST_BACKEND", "cpu", TRUE);
  g_setenv ("CUDA_VISIBLE_DEVICES", "-1", TRUE);
  return test_main ("no_gpu", add_tests);
}
