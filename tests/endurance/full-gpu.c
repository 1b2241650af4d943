/* Takes all of the GPU's memory, so nothing else may run beside it. */
#include <dlfcn.h>

#include "tests/endurance/fixture.h"

#define SMALLEST_PIECE_BYTES ((gsize) 1 << 16)
#define N_REGIONS 64

/* 64 such crops are 48 MiB, far more than the scraps that a full GPU has left. */
#define LARGE "width=256 height=256 cuda-device-id=0"

/* The driver's functions return 0 for success. */
static struct {
  int (*retain_primary) (void **context, int device);
  int (*push) (void *context);
  int (*pop) (void **context);
  int (*alloc) (guint64 *address, gsize bytes);
  int (*free) (guint64 address);
  void *context;
} driver;

static GArray *ballast;

static void
load_driver (void)
{
  void *library = dlopen ("libcuda.so.1", RTLD_NOW);

  fail_unless (library != NULL, "%s", dlerror ());
  driver.retain_primary = dlsym (library, "cuDevicePrimaryCtxRetain");
  driver.push = dlsym (library, "cuCtxPushCurrent_v2");
  driver.pop = dlsym (library, "cuCtxPopCurrent_v2");
  driver.alloc = dlsym (library, "cuMemAlloc_v2");
  driver.free = dlsym (library, "cuMemFree_v2");
  fail_unless_equals_int (driver.retain_primary (&driver.context, 0), 0);
}

static void
fill_gpu (void)
{
  guint64 address;

  if (driver.context == NULL)
    load_driver ();
  ballast = g_array_new (FALSE, FALSE, sizeof address);
  fail_unless_equals_int (driver.push (driver.context), 0);
  for (gsize bytes = (gsize) 1 << 34; bytes >= SMALLEST_PIECE_BYTES; bytes /= 2)
    while (driver.alloc (&address, bytes) == 0)
      g_array_append_val (ballast, address);
  driver.pop (&driver.context);
  fail_unless (ballast->len > 0);
}

static void
empty_gpu (void)
{
  driver.push (driver.context);
  for (guint i = 0; i < ballast->len; i++)
    driver.free (g_array_index (ballast, guint64, i));
  driver.pop (&driver.context);
  g_array_unref (ballast);
}

static const TestRegion box = TEST_BOX (5, 7, 40, 30);

static gboolean
push_large_batch (TestStage *stage, const TestFrame *frame)
{
  TestRegion regions[N_REGIONS];

  for (gint i = 0; i < N_REGIONS; i++)
    regions[i] = (TestRegion) TEST_BOX (i, 7, 30, 30);
  return gst_harness_push (stage->harness, test_stage_buffer (stage, frame, regions, N_REGIONS)) ==
         GST_FLOW_OK;
}

static void
expect_error_then_recovery (TestStage *stage, const TestFrame *frame, gboolean ran,
                            const char *text)
{
  empty_gpu ();
  fail_if (ran, "a batch of 48 MiB fitted on a full GPU");
  endurance_expect_one_error (stage->bus, text, "on a full GPU");
  fail_unless (endurance_start (stage));
  test_stage_check (stage, frame, &box, 1);
}

GST_START_TEST (filling_up_in_mid_stream_gives_one_error_and_spares_earlier_crops)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 128, 64, 1);
  g_autoptr (TestStage) stage = test_stage_new (LARGE);
  g_autoptr (GstCrops) earlier = test_stage_crop (stage, frame, &box, 1);

  fill_gpu ();
  expect_error_then_recovery (stage, frame, push_large_batch (stage, frame), "memory");
  test_crops_check (earlier, &stage->settings, frame, &box, 1, "from before the GPU filled up");
}
GST_END_TEST

GST_START_TEST (starting_on_a_full_gpu_gives_one_error)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 128, 64, 2);
  g_autoptr (TestStage) stage = endurance_stage_new (LARGE);

  fill_gpu ();
  expect_error_then_recovery (stage, frame,
                              endurance_start (stage) && push_large_batch (stage, frame), "memory");
}
GST_END_TEST

/* cuDNN has several ways to say that it is out of memory, so any words will do. */
GST_START_TEST (starting_cudnn_on_a_full_gpu_gives_one_error)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 128, 64, 3);
  g_autoptr (TestStage) stage =
      endurance_stage_new (LARGE " conv-kernel=1,0,-1:2,1,0:0,-1,0 conv-method=whole");

  fill_gpu ();
  expect_error_then_recovery (stage, frame,
                              endurance_start (stage) && push_large_batch (stage, frame), "");
}
GST_END_TEST

static void
add_tests (TCase *tests)
{
  tcase_add_test (tests, filling_up_in_mid_stream_gives_one_error_and_spares_earlier_crops);
  tcase_add_test (tests, starting_on_a_full_gpu_gives_one_error);
  tcase_add_test (tests, starting_cudnn_on_a_full_gpu_gives_one_error);
}

int
main (void)
{
  g_setenv ("CCR_TEST_BACKEND", "cuda", TRUE);
  return endurance_main ("full-gpu", add_tests);
}
