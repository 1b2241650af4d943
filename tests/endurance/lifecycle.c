/* Starting, stopping and sharing. CCR_TEST_CYCLES shortens the longest test for slow tools. */
#include <pthread.h>

#include "tests/endurance/feed.h"

#define CROPPER "cudacropresize name=crop"
#define SMALL "width=8 height=6"

static void
check_next (Feed *feed, const RefSettings *settings)
{
  g_autoptr (GstBuffer) buffer = feed_pull (feed);

  feed_check (feed, buffer, NULL, settings);
}

static GstPadActivateModeFunction real_activate;

static gboolean
activate_and_linger (GstPad *pad, GstObject *parent, GstPadMode mode, gboolean active)
{
  const gboolean done = real_activate (pad, parent, mode, active);

  if (!active)
    g_usleep (2000);
  return done;
}

/* Lets the stream meet the element with one pad stopped, as it otherwise does only under load. */
static void
stop_slowly (GstElement *element)
{
  g_autoptr (GstPad) pad = gst_element_get_static_pad (element, "src");

  real_activate = GST_PAD_ACTIVATEMODEFUNC (pad);
  gst_pad_set_activatemode_function (pad, activate_and_linger);
}

GST_START_TEST (a_thousand_starts_and_stops_leave_nothing)
{
  const guint64 cycles = endurance_setting ("CCR_TEST_CYCLES", 1000);
  g_autoptr (Feed) feed = feed_new (CROPPER, 1);
  RefSettings settings;

  stop_slowly (feed_configure (feed, "crop", SMALL, &settings));
  for (guint64 i = 0; i < cycles; i++) {
    feed_set_state (feed, GST_STATE_PLAYING);
    /* With no pull, the stop meets the element in the middle of its first frame. */
    for (guint64 n = 0; n < i % 3; n++)
      check_next (feed, &settings);
    feed_stop (feed);
    if (i % 2)
      feed_set_state (feed, GST_STATE_NULL);
    /* Some versions of appsink keep the last frame, whose crops keep their device. */
    fail_unless (probe_held (PROBE_CONTEXTS) <= 1);
  }
}
GST_END_TEST

static void (*real_enter) (CcrDevice *device);
static guint n_entered;

static void
count_enter (CcrDevice *device)
{
  n_entered++;
  if (real_enter != NULL)
    real_enter (device);
}

/* Whatever reaches the device enters it first. */
GST_START_TEST (a_frame_without_regions_makes_no_call_to_the_device)
{
  endurance_pretend_device ();
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 32, 32, 1);
  g_autoptr (TestStage) stage = test_stage_new (SMALL);
  const TestRegion box = TEST_BOX (2, 3, 20, 10);

  test_stage_check (stage, frame, &box, 1);
  real_enter = test_backend ()->enter;
  test_backend ()->enter = count_enter;
  test_stage_check (stage, frame, NULL, 0);
  const guint without_regions = n_entered;
  test_stage_check (stage, frame, &box, 1);
  test_backend ()->enter = real_enter;

  fail_unless_equals_int (without_regions, 0);
  fail_unless (n_entered > 0);
}
GST_END_TEST

static GstPadProbeReturn
stop_element (GstPad *pad, GstPadProbeInfo *info, gpointer element)
{
  gst_element_set_state (element, GST_STATE_READY);
  return GST_PAD_PROBE_REMOVE;
}

/* A pipeline stops from its sink up, so upstream may still be asking when the element stops. */
GST_START_TEST (a_stop_during_an_allocation_query_is_survived)
{
  endurance_pretend_device ();
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", 32, 32, 1);
  g_autoptr (TestStage) stage = test_stage_new (SMALL);
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (&frame->info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);

  test_stage_check (stage, frame, &(TestRegion) FEED_FIRST_REGION, 1);
  gst_pad_add_probe (stage->harness->sinkpad,
                     GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH, stop_element,
                     stage->element, NULL);
  gst_pad_peer_query (stage->harness->srcpad, query);
  fail_unless_equals_int (GST_STATE (stage->element), GST_STATE_READY);
  fail_unless_equals_int (gst_query_get_n_allocation_pools (query), 0);
}
GST_END_TEST

GST_START_TEST (two_elements_in_series_each_attach_their_own_crops)
{
  endurance_pretend_device ();
  g_autoptr (Feed) feed =
      feed_new ("cudacropresize name=a ! queue max-size-buffers=2 ! cudacropresize name=b", 2);
  RefSettings first, second;

  feed_configure (feed, "a", SMALL " tensor-id=a normalize=imagenet", &first);
  feed_configure (feed, "b", "width=5 height=7 tensor-id=b data-type=uint8 layout=nhwc", &second);
  feed_set_state (feed, GST_STATE_PLAYING);
  for (gint i = 0; i < 200; i++) {
    g_autoptr (GstBuffer) buffer = feed_pull (feed);

    feed_check (feed, buffer, "a", &first);
    feed_check (feed, buffer, "b", &second);
  }
}
GST_END_TEST

/* The second time they take turns on a pretended GPU, as under racecheck, where locks in the wrong
 * order stop them. */
GST_START_TEST (thirty_two_pipelines_keep_their_crops_apart)
{
  if (__i__ == 1) {
    endurance_pretend_device ();
    endurance_take_turns ();
  }

  Feed *feeds[32];
  RefSettings settings;

  for (guint i = 0; i < G_N_ELEMENTS (feeds); i++) {
    feeds[i] = feed_new (CROPPER, 100 + i);
    feed_configure (feeds[i], "crop", SMALL, &settings);
    feed_set_state (feeds[i], GST_STATE_PLAYING);
  }
  /* They end one by one, while the others run on. */
  for (guint ended = 0; ended < G_N_ELEMENTS (feeds); feed_free (feeds[ended++]))
    for (guint i = 0; i < 3 * (G_N_ELEMENTS (feeds) - ended); i++)
      check_next (feeds[ended + i / 3], &settings);
}
GST_END_TEST

#define N_READERS 4
#define N_SHARED 120

typedef struct {
  GstCrops *crops[N_SHARED];
  guint hashes[N_SHARED];
  pthread_barrier_t *together;
  pthread_t thread;
} Reader;

/* 0 if there are no bytes to read. */
static guint
hash_crops (GstCrops *crops)
{
  GstMemory *memory = gst_crops_get_memory (crops);
  GstMapInfo map;
  guint hash = 1;

  if (memory == NULL || !gst_memory_map (memory, &map, GST_MAP_READ))
    return 0;
  for (gsize i = 0; i < map.size; i++)
    hash = hash * 31 + map.data[i];
  gst_memory_unmap (memory, &map);
  return hash;
}

static void *
read_and_let_go (void *data)
{
  Reader *reader = data;

  for (gint i = 0; i < N_SHARED; i++) {
    pthread_barrier_wait (reader->together);

    g_autoptr (GstCrops) crops = reader->crops[i];
    const gboolean at_device = gst_crops_acquire_device (crops, NULL, NULL) != NULL;
    reader->hashes[i] = hash_crops (crops);
    if (at_device)
      gst_crops_release_device (crops, NULL);
  }
  return NULL;
}

/* Readers race for the first map and the last unref of crops that nobody has read yet. */
static void
read_from_threads (gboolean after_the_pipeline)
{
  endurance_pretend_device ();
  g_autoptr (Feed) checked = feed_new (CROPPER, 3);
  g_autoptr (Feed) shared = feed_new (CROPPER, 3);
  Reader readers[N_READERS];
  guint expected[N_SHARED];
  pthread_barrier_t together;
  RefSettings settings;

  feed_configure (checked, "crop", SMALL, &settings);
  feed_configure (shared, "crop", SMALL, &settings);
  feed_set_state (checked, GST_STATE_PLAYING);
  feed_set_state (shared, GST_STATE_PLAYING);
  for (gint i = 0; i < N_SHARED; i++) {
    g_autoptr (GstBuffer) twin = feed_pull (checked);
    g_autoptr (GstBuffer) buffer = feed_pull (shared);
    g_autoptr (GstCrops) crops = gst_crops_from_buffer (twin, NULL);

    feed_check (checked, twin, NULL, &settings);
    expected[i] = hash_crops (crops);
    for (gint r = 0; r < N_READERS; r++)
      readers[r].crops[i] = gst_crops_from_buffer (buffer, NULL);
  }
  if (after_the_pipeline)
    g_clear_pointer (&shared, feed_free);

  pthread_barrier_init (&together, NULL, N_READERS);
  for (gint r = 0; r < N_READERS; r++) {
    readers[r].together = &together;
    pthread_create (&readers[r].thread, NULL, read_and_let_go, &readers[r]);
  }
  /* Meanwhile the element takes up the blocks that the readers give back. */
  for (gint i = 0; shared != NULL && i < N_SHARED; i++)
    check_next (shared, &settings);
  for (gint r = 0; r < N_READERS; r++)
    pthread_join (readers[r].thread, NULL);
  pthread_barrier_destroy (&together);

  for (gint r = 0; r < N_READERS; r++)
    fail_unless (memcmp (readers[r].hashes, expected, sizeof expected) == 0);
}

GST_START_TEST (threads_read_the_same_crops_while_the_stream_runs)
{
  read_from_threads (FALSE);
}
GST_END_TEST

GST_START_TEST (threads_read_the_same_crops_after_the_pipeline_is_gone)
{
  read_from_threads (TRUE);
}
GST_END_TEST

static void
add_tests (TCase *tests)
{
  tcase_add_test (tests, a_thousand_starts_and_stops_leave_nothing);
  tcase_add_test (tests, a_stop_during_an_allocation_query_is_survived);
  tcase_add_test (tests, a_frame_without_regions_makes_no_call_to_the_device);
  tcase_add_test (tests, two_elements_in_series_each_attach_their_own_crops);
  tcase_add_loop_test (tests, thirty_two_pipelines_keep_their_crops_apart, 0,
                       test_backend ()->has_device_memory ? 1 : 2);
  tcase_add_test (tests, threads_read_the_same_crops_while_the_stream_runs);
  tcase_add_test (tests, threads_read_the_same_crops_after_the_pipeline_is_gone);
}

int
main (void)
{
  return endurance_main ("lifecycle", add_tests);
}
