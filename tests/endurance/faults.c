/* Fails each call to the back end in turn. The result must be the right crops, or one error that
 * gives the cause; and after a restart, the right crops again. */
#include "tests/endurance/fixture.h"

#define KERNEL "conv-kernel=1,0,-1:2,1,0:0,-1,0"
#define MAX_REGIONS 24

/* Every start tunes cuDNN anew, so only this many calls of an entry are failed with it, unless
 * CCR_TEST_CUDNN_FAULTS says otherwise. */
#define CUDNN_FAULTS 2

static const char *const scenarios[] = {
  "",
  "prefetch=true data-type=float16 convention=pil-resize",
  KERNEL " conv-method=sampled",
  KERNEL " conv-method=whole data-type=float16",
  KERNEL " conv-method=auto",
};
#define FIRST_WITH_CUDNN 3

typedef struct {
  gint width, height;
  guint count;
  gboolean offered_memory;
} Step;

/* The batch grows, and then the frame. */
static const Step steps[] = {
  { 48, 32, 2, FALSE },
  { 48, 32, MAX_REGIONS, TRUE },
  { 48, 32, 0, FALSE },
  { 80, 40, 3, FALSE },
};

/* A reader has no bus: its map fails, and says whether the bytes can be had. */
static gboolean
can_map (GstCrops *crops)
{
  GstMemory *memory = gst_crops_get_memory (crops);
  GstMapInfo map;

  if (memory == NULL)
    return TRUE;
  if (!gst_memory_map (memory, &map, GST_MAP_READ))
    return FALSE;
  gst_memory_unmap (memory, &map);
  return TRUE;
}

/* Says whether the stream goes on. */
static gboolean
take_step (TestStage *stage, const Step *step, gboolean lasting, const char *context)
{
  /* No two frames are alike, so crops that are left over from another are wrong. */
  static guint32 seed;
  g_autoptr (TestFrame) frame = test_frame_new_noise ("NV12", step->width, step->height, ++seed);
  g_autoptr (GRand) rand = g_rand_new_with_seed (step->count);
  TestRegion regions[MAX_REGIONS];

  for (guint i = 0; i < step->count; i++)
    regions[i] = test_region_random (rand, step->width, step->height, 4, 20);

  GstBuffer *in = test_stage_buffer (stage, frame, regions, step->count);
  if (step->offered_memory)
    endurance_use_offered_memory (in, stage->harness->srcpad, &frame->info);

  const GstFlowReturn flow = gst_harness_push (stage->harness, in);
  g_autoptr (GstBuffer) out = gst_harness_try_pull (stage->harness);
  fail_unless ((flow == GST_FLOW_OK) == (out != NULL), "%s: %s", context, gst_flow_get_name (flow));
  if (out == NULL)
    return FALSE;

  g_autoptr (GstCrops) crops = gst_crops_from_buffer (out, NULL);
  g_autofree char *error = test_bus_pop (stage->bus, GST_MESSAGE_ERROR);
  fail_unless (crops != NULL, "%s: the frame has no crops meta", context);
  fail_unless (error == NULL, "%s: the stream went on after an error: %s", context, error);

  const guint failures = probe_failures ();
  const gboolean mapped = can_map (crops);
  fail_unless (mapped || probe_failures () > failures, "%s: the crops cannot be read", context);
  if (mapped || !lasting)
    test_crops_check (crops, &stage->settings, frame, regions, step->count, context);
  return TRUE;
}

/* Says whether the call was reached. */
static gboolean
run_with_fault (const char *properties, guint call, guint successes, gboolean lasting)
{
  g_autofree char *all = g_strconcat ("width=8 height=8 ", properties, NULL);
  g_autofree char *context =
      g_strdup_printf ("%s, with a %s fault at %s number %u", all, lasting ? "lasting" : "passing",
                       probe_call_names[call], successes + 1);
  TestStage *stage = endurance_stage_new (all);

  probe_arm (call, successes, lasting);
  gboolean running = endurance_start (stage);
  for (gsize i = 0; running && i < G_N_ELEMENTS (steps); i++)
    running = take_step (stage, &steps[i], lasting, context);
  if (!running)
    endurance_expect_one_error (stage->bus, PROBE_MESSAGE, context);
  gst_element_set_state (stage->element, GST_STATE_NULL);
  endurance_expect_nothing_held (context);

  const gboolean reached = probe_failures () > 0;
  probe_disarm ();
  if (!running)
    fail_unless (endurance_start (stage) && take_step (stage, &steps[0], FALSE, context),
                 "%s: the element does not work after a restart", context);
  test_stage_free (stage);
  return reached;
}

static void
fail_each_call (guint scenario, gboolean lasting)
{
  const gboolean slow = g_str_equal (test_backend_name (), "cuda") && scenario >= FIRST_WITH_CUDNN;
  const guint64 most = slow ? endurance_setting ("CCR_TEST_CUDNN_FAULTS", CUDNN_FAULTS) : G_MAXUINT;
  guint n_faults = 0;

  for (guint call = 0; call < PROBE_N_CALLS; call++)
    for (guint n = 0; n < most && run_with_fault (scenarios[scenario], call, n, lasting); n++)
      n_faults++;
  g_print ("%u %s faults: %s\n", n_faults, lasting ? "lasting" : "passing", scenarios[scenario]);
  fail_unless (n_faults >= 4);
}

GST_START_TEST (a_call_that_fails_once_gives_right_crops_or_one_error)
{
  fail_each_call (__i__, FALSE);
}
GST_END_TEST

GST_START_TEST (so_does_a_transfer_that_fails_once)
{
  endurance_pretend_device ();
  fail_each_call (__i__, FALSE);
}
GST_END_TEST

GST_START_TEST (so_does_a_device_that_is_lost)
{
  endurance_pretend_device ();
  fail_each_call (__i__, TRUE);
}
GST_END_TEST

static void
add_tests (TCase *tests)
{
  const gboolean real_device = test_backend ()->has_device_memory;
  const gint all = G_N_ELEMENTS (scenarios);

  tcase_add_loop_test (tests, a_call_that_fails_once_gives_right_crops_or_one_error, 0, all);
  if (!real_device)
    tcase_add_loop_test (tests, so_does_a_transfer_that_fails_once, 0, all);
  tcase_add_loop_test (tests, so_does_a_device_that_is_lost, 0,
                       real_device ? FIRST_WITH_CUDNN : all);
}

int
main (void)
{
  return endurance_main ("faults", add_tests);
}
