/* Programs that read the crops on the device, on streams and threads of their own. */
#include <gmodule.h>

#include "tests/support/compare.h"
#include "tests/support/stage.h"

#define STREAM_NON_BLOCKING 1
#define POINTER_ATTRIBUTE_CONTEXT 1
#define N_BOXES 16
#define BATCH_BYTES ((gsize) N_BOXES * 3 * 224 * 224 * sizeof (float))

/* The few driver calls needed, declared here so that this builds without CUDA. Each returns 0. */
static struct {
  int (*retain_primary) (gpointer *context, int device);
  int (*create_context) (gpointer *context, unsigned flags, int device);
  int (*destroy_context) (gpointer context);
  int (*set_current) (gpointer context);
  int (*get_current) (gpointer *context);
  int (*create_stream) (gpointer *stream, unsigned flags);
  int (*finish_stream) (gpointer stream);
  int (*call_host) (gpointer stream, void (*function) (gpointer), gpointer data);
  int (*alloc_host) (gpointer *data, size_t bytes);
  int (*download) (gpointer to, gconstpointer from, size_t bytes, gpointer stream);
  int (*pointer_attribute) (gpointer value, int attribute, gconstpointer pointer);
} cu;

/* Made once, and kept to the end of the program. */
static gpointer primary, streams[2], copies[2];

static void
load (GModule *driver, const char *name, gpointer function)
{
  fail_unless (g_module_symbol (driver, name, function), "the driver lacks %s", name);
}

static void
open_driver (void)
{
  GModule *driver = g_module_open ("libcuda.so.1", G_MODULE_BIND_LOCAL);

  fail_unless (driver != NULL, "%s", g_module_error ());
  load (driver, "cuDevicePrimaryCtxRetain", &cu.retain_primary);
  load (driver, "cuCtxCreate_v2", &cu.create_context);
  load (driver, "cuCtxDestroy_v2", &cu.destroy_context);
  load (driver, "cuCtxSetCurrent", &cu.set_current);
  load (driver, "cuCtxGetCurrent", &cu.get_current);
  load (driver, "cuStreamCreate", &cu.create_stream);
  load (driver, "cuStreamSynchronize", &cu.finish_stream);
  load (driver, "cuLaunchHostFunc", &cu.call_host);
  load (driver, "cuMemAllocHost_v2", &cu.alloc_host);
  load (driver, "cuMemcpyDtoHAsync_v2", &cu.download);
  load (driver, "cuPointerGetAttribute", &cu.pointer_attribute);

  fail_unless_equals_int (cu.retain_primary (&primary, 0), 0);
  fail_unless_equals_int (cu.set_current (primary), 0);
  for (gint i = 0; i < 2; i++) {
    fail_unless_equals_int (cu.create_stream (&streams[i], STREAM_NON_BLOCKING), 0);
    fail_unless_equals_int (cu.alloc_host (&copies[i], BATCH_BYTES), 0);
  }
}

static TestStage *
stage_new (const char *properties)
{
  if (primary == NULL)
    open_driver ();
  return test_stage_new ("cuda-device-id=0 %s", properties);
}

static GstCrops *
crop_noise (TestStage *stage, guint32 seed)
{
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 320, 240, seed);
  TestRegion regions[N_BOXES];

  for (gint i = 0; i < N_BOXES; i++)
    regions[i] = (TestRegion) TEST_BOX (10 * i, 5 * i, 150, 160);
  return test_stage_crop (stage, frame, regions, N_BOXES);
}

static GBytes *
host_bytes (GstCrops *crops)
{
  GstMapInfo map;

  if (!gst_memory_map (gst_crops_get_memory (crops), &map, GST_MAP_READ))
    return g_bytes_new (NULL, 0);

  GBytes *bytes = g_bytes_new (map.data, map.size);
  gst_memory_unmap (gst_crops_get_memory (crops), &map);
  return bytes;
}

static GBytes *
expected_bytes (TestStage *stage, guint32 seed)
{
  g_autoptr (GstCrops) crops = crop_noise (stage, seed);

  return host_bytes (crops);
}

static void
sleep_on_stream (gpointer microseconds)
{
  g_usleep (GPOINTER_TO_UINT (microseconds));
}

/* Queues a copy of the crops behind a delay, and lets go of them. */
static void
queue_read (GstCrops *crops, gint reader, guint delay_us)
{
  gconstpointer data = gst_crops_acquire_device (crops, streams[reader], NULL);

  fail_unless (data != NULL);
  if (delay_us > 0)
    fail_unless_equals_int (
        cu.call_host (streams[reader], sleep_on_stream, GUINT_TO_POINTER (delay_us)), 0);
  fail_unless_equals_int (cu.download (copies[reader], data, BATCH_BYTES, streams[reader]), 0);
  gst_crops_release_device (crops, streams[reader]);
}

static void
expect_read (gint reader, GBytes *expected)
{
  g_autoptr (GBytes) read = g_bytes_new_static (copies[reader], BATCH_BYTES);

  fail_unless_equals_int (cu.finish_stream (streams[reader]), 0);
  fail_unless (g_bytes_equal (read, expected), "reader %d saw other bytes", reader);
  memset (copies[reader], 0, BATCH_BYTES);
}

GST_START_TEST (a_readers_stream_waits_for_the_crops_and_nothing_is_downloaded)
{
  g_autoptr (TestStage) stage = stage_new ("convention=pil-resize interpolation=bicubic");

  for (guint i = 0; i < 10; i++) {
    g_autoptr (GstCrops) crops = crop_noise (stage, i);

    queue_read (crops, 0, 0);
    fail_unless_equals_uint64 (test_element_stat (stage->element, "bytes-downloaded"),
                               i * BATCH_BYTES);
    g_autoptr (GBytes) expected = host_bytes (crops);
    expect_read (0, expected);
  }
}
GST_END_TEST;

GST_START_TEST (readers_that_let_go_with_work_queued_never_see_their_crops_overwritten)
{
  const gint n_readers = 1 + __i__;
  g_autoptr (TestStage) stage = stage_new ("");
  g_autoptr (GBytes) expected = expected_bytes (stage, 0);
  GstCrops *crops = crop_noise (stage, 0);

  /* The slowest lets go first, so that remembering only the last release would not do. */
  for (gint i = 0; i < n_readers; i++)
    queue_read (crops, i, i == 0 ? 300000 : 0);
  gst_crops_unref (crops);
  for (guint i = 1; i <= 8; i++)
    gst_crops_unref (crop_noise (stage, i));
  for (gint i = 0; i < n_readers; i++)
    expect_read (i, expected);
}
GST_END_TEST;

GST_START_TEST (queued_work_is_safe_when_the_element_goes_too)
{
  TestStage *stage = stage_new ("");
  g_autoptr (GBytes) expected = expected_bytes (stage, 0);
  GstCrops *crops = crop_noise (stage, 0);

  test_stage_free (stage);
  queue_read (crops, 0, 200000);
  gst_crops_unref (crops);

  g_autoptr (TestStage) next = stage_new ("");
  gst_crops_unref (crop_noise (next, 1));
  expect_read (0, expected);
}
GST_END_TEST;

typedef struct {
  gboolean makes_a_context;
  GstCrops *crops; /* the last reference */
  gpointer own, afterwards, owner;
  GBytes *bytes;
} Visit;

static gpointer
visit_crops (gpointer data)
{
  Visit *visit = data;

  if (visit->makes_a_context)
    cu.create_context (&visit->own, 0, 0);

  gconstpointer address = gst_crops_acquire_device (visit->crops, streams[0], NULL);
  cu.pointer_attribute (&visit->owner, POINTER_ATTRIBUTE_CONTEXT, address);
  gst_crops_release_device (visit->crops, streams[0]);
  visit->bytes = host_bytes (visit->crops);
  gst_crops_unref (visit->crops);
  cu.get_current (&visit->afterwards);
  if (visit->own != NULL)
    cu.destroy_context (visit->own);
  return NULL;
}

GST_START_TEST (any_thread_may_read_and_keeps_the_context_that_it_had)
{
  TestStage *stage = stage_new ("");
  g_autoptr (GBytes) expected = expected_bytes (stage, 0);
  Visit visit = { .makes_a_context = __i__, .crops = crop_noise (stage, 0) };

  test_stage_free (stage);
  g_thread_join (g_thread_new ("reader", visit_crops, &visit));
  g_autoptr (GBytes) read = visit.bytes;

  fail_unless (g_bytes_equal (read, expected));
  fail_unless (visit.owner == primary);
  fail_unless_equals_int (visit.own != NULL, visit.makes_a_context);
  fail_unless (visit.afterwards == visit.own);
}
GST_END_TEST;

GST_START_TEST (crops_land_in_the_primary_context_whichever_is_current)
{
  g_autoptr (TestStage) usual = stage_new ("");
  g_autoptr (GBytes) expected = expected_bytes (usual, 0);
  gpointer other = NULL, afterwards = NULL;

  fail_unless_equals_int (cu.create_context (&other, 0, 0), 0);
  g_autoptr (TestStage) stage = stage_new ("");
  g_autoptr (GstCrops) crops = crop_noise (stage, 0);
  cu.get_current (&afterwards);
  cu.destroy_context (other);
  cu.set_current (primary);

  fail_unless (afterwards == other);
  queue_read (crops, 0, 0);
  expect_read (0, expected);
}
GST_END_TEST;

GST_START_TEST (a_device_that_is_not_there_is_named)
{
  g_autofree char *error = test_element_refusal ("cuda-device-id=99");

  fail_unless (strstr (error, "99") != NULL, "%s", error);
}
GST_END_TEST;

static void
add_tests (TCase *tests)
{
  tcase_add_test (tests, a_readers_stream_waits_for_the_crops_and_nothing_is_downloaded);
  tcase_add_loop_test (
      tests, readers_that_let_go_with_work_queued_never_see_their_crops_overwritten, 0, 2);
  tcase_add_test (tests, queued_work_is_safe_when_the_element_goes_too);
  tcase_add_loop_test (tests, any_thread_may_read_and_keeps_the_context_that_it_had, 0, 2);
  tcase_add_test (tests, crops_land_in_the_primary_context_whichever_is_current);
  tcase_add_test (tests, a_device_that_is_not_there_is_named);
}

int
main (void)
{
  g_setenv ("CCR_TEST_BACKEND", "cuda", TRUE);
  return test_main ("readers", add_tests);
}
