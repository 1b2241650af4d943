/* Many streams through one model. CCR_SOAK_FRAMES is the number of rows of the long test. */
#include <glib/gstdio.h>
#include <malloc.h>

#include "ops/model/onnxruntime/runtime.h"
#include "tests/endurance/fixture.h"
#include "tests/models/camera.h"
#include "tests/models/level-model.h"

#define N_CAMERAS 16
#define LONG_WAIT "batch-timeout=3600000000000"
/* What is in flight at any one moment varies, and so do the blocks that wait for reuse. */
#define SLACK_BYTES (8 << 20)

static char *model;

typedef struct {
  guint number;
  _Atomic guint64 n_rows;
  GThread *thread;
} Player;

static _Atomic gboolean done;

static void
fail_downstream (Camera *camera)
{
  camera->refuses = TRUE;
  while (camera_send (camera, 1, FALSE) == GST_FLOW_OK)
    g_thread_yield ();
  camera_flush (camera);
}

/* Sends frames at its own rate, and now and then does something else. */
static gpointer
play (gpointer data)
{
  Player *player = data;
  g_autoptr (GRand) rand = g_rand_new_with_seed (player->number);
  Camera *camera = camera_new (player->number, model, "");

  while (!done) {
    const gint chance = g_rand_int_range (rand, 0, 400);
    const guint n_regions = g_rand_int_range (rand, 0, (gint) player->number + 2);

    g_assert_cmpint (camera_send (camera, n_regions, FALSE), ==, GST_FLOW_OK);
    player->n_rows += n_regions;
    if (chance < 20)
      camera_mark (camera);
    else if (chance < 24)
      camera_flush (camera);
    else if (chance < 26)
      fail_downstream (camera);
    else if (chance == 26)
      camera_finish (camera);
    if (chance == 26 || chance == 27) {
      camera_free (camera);
      camera = camera_new (player->number, model,
                           chance == 26 ? "max-frames=1" : "batch-timeout=200000");
    }
    g_usleep ((gulong) (player->number % 4) * 100);
  }
  camera_finish (camera);
  camera_free (camera);
  return NULL;
}

static gint64
bytes_held (void)
{
  const struct mallinfo2 heap = mallinfo2 ();

  return (gint64) (heap.uordblks + heap.hblkhd) + probe_held (PROBE_HOST_BYTES) +
         probe_held (PROBE_DEVICE_BYTES);
}

GST_START_TEST (sixteen_streams_join_seek_stall_fail_and_stop)
{
  const guint64 n_rows = 10 * endurance_setting ("CCR_SOAK_FRAMES", 4000);
  static Player players[N_CAMERAS - 1];
  gint64 peaks[2] = { 0, 0 };

  if (__i__ == 1)
    endurance_pretend_device ();

  Camera *stalled = camera_new (N_CAMERAS - 1, model, "");
  stalled->stalls = TRUE;
  for (guint i = 0; i < 8; i++)
    camera_send (stalled, 3, FALSE);

  done = FALSE;
  for (guint i = 0; i < G_N_ELEMENTS (players); i++) {
    players[i] = (Player){ .number = i };
    players[i].thread = g_thread_new ("camera", play, &players[i]);
  }
  for (guint64 sent = 0; sent < n_rows; g_usleep (5000)) {
    sent = 0;
    for (guint i = 0; i < G_N_ELEMENTS (players); i++)
      sent += players[i].n_rows;
    peaks[sent > n_rows / 4] = MAX (peaks[sent > n_rows / 4], bytes_held ());
  }
  done = TRUE;
  for (guint i = 0; i < G_N_ELEMENTS (players); i++)
    g_thread_join (players[i].thread);

  fail_unless_equals_uint64 (stalled->n_rows, 0);
  stalled->stalls = FALSE;
  camera_finish (stalled);
  fail_unless_equals_uint64 (stalled->n_rows, 24);
  camera_free (stalled);
  g_print ("%" G_GUINT64_FORMAT " rows: at most %" G_GINT64_FORMAT
           " bytes held in the first quarter, %" G_GINT64_FORMAT " after\n",
           n_rows, peaks[0], peaks[1]);
  fail_unless (n_rows < 40000 || peaks[1] <= peaks[0] + SLACK_BYTES);
}
GST_END_TEST

/* On a GPU the sizes of a free batch are chosen by timing, so there the model fixes it. */
GST_START_TEST (rows_of_several_streams_share_a_run)
{
  g_autofree char *path = level_model_write (__i__ == 0 ? 16 : 0);
  Camera *cameras[4];
  guint64 runs = 0;

  for (guint i = 0; i < G_N_ELEMENTS (cameras); i++)
    cameras[i] = camera_new (i, path, "max-batch=16 " LONG_WAIT);
  for (guint i = 0; i < G_N_ELEMENTS (cameras); i++)
    camera_send (cameras[i], 4, FALSE);
  for (guint i = 0; i < G_N_ELEMENTS (cameras); i++) {
    while (cameras[i]->n_rows < 4)
      g_usleep (1000);
    runs += camera_count (cameras[i], "runs");
    fail_unless_equals_uint64 (camera_count (cameras[i], "rows"), 4);
    fail_unless_equals_uint64 (camera_count (cameras[i], "padded-rows"), 0);
    fail_unless_equals_uint64 (camera_count (cameras[i], "bytes-downloaded"),
                               test_backend ()->has_device_memory * sizeof (float[4][3]));
  }
  fail_unless_equals_uint64 (runs, 1);
  for (guint i = 0; i < G_N_ELEMENTS (cameras); i++)
    camera_free (cameras[i]);
  g_unlink (path);
}
GST_END_TEST

GST_START_TEST (the_end_a_flush_and_a_stop_do_not_wait_for_the_timeout)
{
  Camera *camera = camera_new (1, model, LONG_WAIT);

  camera_send (camera, 2, FALSE);
  camera_flush (camera);
  camera_send (camera, 3, FALSE);
  camera_finish (camera);
  fail_unless_equals_uint64 (camera->n_rows, 3);
  camera_flush (camera);
  camera_send (camera, 2, FALSE);
  camera_free (camera);
}
GST_END_TEST

GST_START_TEST (a_run_that_one_stream_spoils_fails_that_stream_alone)
{
  Camera *good = camera_new (1, model, "max-batch=4 " LONG_WAIT),
         *bad = camera_new (2, model, "max-batch=4 " LONG_WAIT);

  camera_send (bad, 2, TRUE);
  camera_send (good, 2, FALSE);
  camera_finish (good);
  fail_unless_equals_uint64 (good->n_rows, 2);
  while (camera_send (bad, 0, FALSE) == GST_FLOW_OK)
    g_usleep (1000);
  endurance_expect_one_error (bad->bus, "failed", "the poisoned stream");
  fail_unless_equals_uint64 (bad->n_expected, 0);
  camera_free (good);
  camera_free (bad);
}
GST_END_TEST

GST_START_TEST (a_property_that_is_set_while_playing_keeps_its_value)
{
  Camera *camera = camera_new (1, model, "");
  guint max_batch;

  g_object_set (camera->infer, "model", "other.onnx", "max-batch", 3, NULL);
  g_object_get (camera->infer, "max-batch", &max_batch, NULL);
  fail_unless_equals_int (max_batch, 64);

  g_autoptr (GstMessage) warning = gst_bus_pop_filtered (camera->bus, GST_MESSAGE_WARNING);
  fail_unless (warning != NULL);
  camera_send (camera, 2, FALSE);
  camera_finish (camera);
  camera_free (camera);
}
GST_END_TEST

static void
add_tests (TCase *tests)
{
  const gboolean on_cpu = g_str_equal (test_backend_name (), "cpu");

  tcase_add_loop_test (tests, sixteen_streams_join_seek_stall_fail_and_stop, 0, on_cpu ? 2 : 1);
  tcase_add_loop_test (tests, rows_of_several_streams_share_a_run, 0, on_cpu ? 2 : 1);
  tcase_add_test (tests, the_end_a_flush_and_a_stop_do_not_wait_for_the_timeout);
  tcase_add_test (tests, a_property_that_is_set_while_playing_keeps_its_value);
  if (on_cpu)
    tcase_add_test (tests, a_run_that_one_stream_spoils_fails_that_stream_alone);
}

int
main (void)
{
  g_autoptr (GError) error = NULL;

  test_require_backend ();
  if (ccr_runtime_get (NULL, &error) == NULL) {
    g_print ("skipped: %s\n", error->message);
    return 77;
  }
  /* That library's threads do not survive a fork. */
  g_setenv ("CK_FORK", "no", TRUE);
  model = level_model_write (0);

  const int status = endurance_main ("streams", add_tests);
  g_unlink (model);
  return status;
}
