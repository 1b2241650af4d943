/* Pageable frames on their way to a device. The CPU back end pretends to be one. */
#include "tests/endurance/pretend.h"
#include "tests/support/stage.h"

GST_START_TEST (any_number_of_threads_stage_every_row_of_each_frame)
{
  /* The first is narrow and reads every row; the second makes the frame go in several pieces. */
  static const TestRegion boxes[] = { TEST_BOX (1900, 0, 20, 1080), TEST_BOX (0, 300, 1920, 780) };

  if (!test_backend ()->has_device_memory)
    pretend_to_be_a_device (test_backend ());

  g_autoptr (TestStage) stage = test_stage_new ("width=16 height=1080 n-threads=%d", __i__);
  for (guint i = 0; i < 4; i++) {
    g_autoptr (TestFrame) frame = test_frame_new_noise (i < 2 ? "NV12" : "Y444", 1920, 1080, i);

    test_stage_check (stage, frame, boxes, 2 - i % 2);
  }
  fail_unless (test_element_stat (stage->element, "bytes-uploaded") > 1920 * 780 * 9 / 2);
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, any_number_of_threads_stage_every_row_of_each_frame, 1, 5);
}

int
main (void)
{
  return test_main ("staging", add_tests);
}
