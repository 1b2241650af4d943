#include "tests/endurance/fixture.h"

#include "tests/endurance/pretend.h"

static void (*add_own_tests) (TCase *tests);
static CcrBackend untouched;

guint64
endurance_setting (const char *variable, guint64 unset)
{
  const char *text = g_getenv (variable);

  return text ? g_ascii_strtoull (text, NULL, 10) : unset;
}

void
endurance_pretend_device (void)
{
  if (test_backend ()->has_device_memory)
    return;
  probe_remove ();
  pretend_to_be_a_device (test_backend ());
  probe_install ();
}

/* A GPU's device stays open between the tests, and would keep these for its next fences. */
static void
free_spare_events (void)
{
  if (!untouched.has_device_memory)
    return;

  g_autoptr (CcrDevice) device = ccr_device_get (test_backend (), -1, NULL);
  CCR_ENTER (device);
  while (device->spare_events->len > 0)
    device->backend->event_free (g_ptr_array_steal_index (device->spare_events, 0));
}

void
endurance_expect_nothing_held (const char *context)
{
  free_spare_events ();
  for (ProbeHolding i = 0; i < PROBE_N_HOLDINGS; i++)
    if (probe_held (i) != 0)
      fail ("%s: %" G_GINT64_FORMAT " %s are still held", context, probe_held (i),
            probe_holding_names[i]);
}

void
endurance_use_offered_memory (GstBuffer *buffer, GstPad *pad, const GstVideoInfo *info)
{
  g_autoptr (GstCaps) caps = gst_video_info_to_caps (info);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, FALSE);
  g_autoptr (GstAllocator) allocator = NULL;
  GstAllocationParams params;
  GstMapInfo map;

  if (!gst_pad_peer_query (pad, query) || gst_query_get_n_allocation_params (query) == 0)
    return;
  gst_query_parse_nth_allocation_param (query, 0, &allocator, &params);

  GstMemory *memory = gst_allocator_alloc (allocator, info->size, &params);
  if (memory == NULL)
    return;
  if (!gst_memory_map (memory, &map, GST_MAP_WRITE))
    g_error ("the offered memory cannot be written");
  gst_buffer_extract (buffer, 0, map.data, map.size);
  gst_memory_unmap (memory, &map);
  gst_buffer_replace_all_memory (buffer, memory);
}

void
endurance_expect_one_error (GstBus *bus, const char *text, const char *context)
{
  g_autofree char *first = test_bus_pop (bus, GST_MESSAGE_ERROR);
  g_autofree char *second = test_bus_pop (bus, GST_MESSAGE_ERROR);

  fail_unless (first != NULL, "%s: the stream stopped with no error", context);
  fail_unless (strstr (first, text) != NULL, "%s: the error is: %s", context, first);
  fail_unless (second == NULL, "%s: a second error: %s", context, second);
}

TestStage *
endurance_stage_new (const char *properties)
{
  TestStage *stage = test_stage_new ("%s", "");

  gst_element_set_state (stage->element, GST_STATE_NULL);
  test_stage_set (stage, "%s", properties);
  return stage;
}

gboolean
endurance_start (TestStage *stage)
{
  gst_element_set_state (stage->element, GST_STATE_NULL);
  if (gst_element_set_state (stage->element, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE)
    return FALSE;

  /* Stopping made the element forget the stream. */
  gst_pad_set_active (stage->harness->srcpad, FALSE);
  gst_pad_set_active (stage->harness->srcpad, TRUE);
  gst_harness_push_event (stage->harness, gst_event_new_stream_start ("again"));
  gst_video_info_init (&stage->info);
  return TRUE;
}

/* The types of the objects that the leak tracer sees alive, or NULL for none. */
static char *
list_live_objects (void)
{
  g_autolist (GstObject) tracers = gst_tracing_get_active_tracers ();
  g_autoptr (GstStructure) report = NULL;
  GString *types = g_string_new (NULL);

  fail_unless (tracers != NULL, "GStreamer's leak tracer is not installed");
  g_signal_emit_by_name (tracers->data, "get-live-objects", &report);

  const GValue *list = gst_structure_get_value (report, "live-objects-list");
  for (guint i = 0; i < gst_value_list_get_size (list); i++) {
    const GstStructure *entry = gst_value_get_structure (gst_value_list_get_value (list, i));
    GValue *object = (GValue *) gst_structure_get_value (entry, "object");

    g_string_append_printf (types, " %s", G_VALUE_TYPE_NAME (object));
    /* The report took no reference, but would drop one: that hides a leak, or frees what another
     * thread still uses. */
    object->data[0].v_pointer = NULL;
  }
  return g_string_free (types, types->len == 0);
}

static GRecMutex turn;

static void
enter_in_turn (CcrDevice *device)
{
  g_rec_mutex_lock (&turn);
  if (untouched.enter != NULL)
    untouched.enter (device);
}

static void
leave_in_turn (CcrDevice *device)
{
  if (untouched.leave != NULL)
    untouched.leave (device);
  g_rec_mutex_unlock (&turn);
}

void
endurance_take_turns (void)
{
  test_backend ()->enter = enter_in_turn;
  test_backend ()->leave = leave_in_turn;
}

static void
set_up (void)
{
  untouched = *test_backend ();
  free_spare_events ();
  /* compute-sanitizer's racecheck can lose a launch while another thread is in CUDA. */
  if (endurance_setting ("CCR_TEST_TAKE_TURNS", 0))
    endurance_take_turns ();
  probe_install ();
}

static void
tear_down (void)
{
  g_autofree char *alive = list_live_objects ();

  for (gint64 waited_us = 0; alive != NULL && waited_us < ENDURANCE_RELEASE_US;
       waited_us += 10000) {
    g_usleep (10000);
    g_free (alive);
    alive = list_live_objects ();
  }
  free_spare_events ();
  probe_remove ();
  *test_backend () = untouched;
  fail_unless (alive == NULL, "leaked:%s", alive);
  endurance_expect_nothing_held ("at the end");
}

static void
add_with_fixture (TCase *tests)
{
  /* GStreamer 1.22 never frees a running tracer's factory. This keeps it in LeakSanitizer's sight.
   */
  static GstPluginFeature *volatile factory;

  factory = gst_registry_lookup_feature (gst_registry_get (), "leaks");
  if (factory != NULL)
    gst_object_unref (factory);
  tcase_add_checked_fixture (tests, set_up, tear_down);
  add_own_tests (tests);
}

int
endurance_main (const char *name, void (*add_tests) (TCase *tests))
{
  g_setenv ("GST_TRACERS", "leaks", TRUE);
  add_own_tests = add_tests;
  return test_main (name, add_with_fixture);
}
