#include "tests/support/stage.h"

#include <math.h>

#include "tests/support/compare.h"

#define FRAME_DURATION (GST_SECOND / 25)

static void
set_properties (GstElement *element, RefSettings *settings, const char *properties)
{
  g_auto (GStrv) list = g_strsplit (properties, " ", 0);

  for (char **item = list; *item != NULL; item++) {
    g_auto (GStrv) pair = g_strsplit (*item, "=", 2);
    g_auto (GValue) value = G_VALUE_INIT;

    if (pair[0] == NULL)
      continue;

    GParamSpec *spec = g_object_class_find_property (G_OBJECT_GET_CLASS (element), pair[0]);
    fail_unless (spec != NULL, "no property %s", pair[0]);
    fail_unless (gst_value_deserialize (g_value_init (&value, spec->value_type), pair[1]),
                 "cannot read %s", *item);
    g_object_set_property (G_OBJECT (element), pair[0], &value);
    if (settings != NULL)
      ref_settings_set (settings, pair[0], pair[1]);
  }
}

GstElement *
test_element_new (const char *properties)
{
  GstElement *element = gst_element_factory_make ("cudacropresize", NULL);

  fail_unless (element != NULL, "cudacropresize is not on GST_PLUGIN_PATH");
  gst_util_set_object_arg (G_OBJECT (element), "backend", test_backend_name ());
  set_properties (element, NULL, properties);
  return gst_object_ref_sink (element);
}

guint64
test_element_stat (GstElement *element, const char *name)
{
  g_autoptr (GstStructure) stats = NULL;
  guint64 count = 0;

  g_object_get (element, "stats", &stats, NULL);
  fail_unless (gst_structure_get_uint64 (stats, name, &count), "stats has no %s", name);
  return count;
}

char *
test_bus_pop (GstBus *bus, GstMessageType type)
{
  g_autoptr (GstMessage) message = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *details = NULL;

  /* gst_bus_pop_filtered() frees messages under its lock, and deadlocks if that frees a pad. */
  while ((message = gst_bus_pop (bus)) != NULL && !(GST_MESSAGE_TYPE (message) & type))
    gst_message_unref (message);
  if (message == NULL)
    return NULL;
  gst_structure_get (gst_message_get_structure (message), "gerror", G_TYPE_ERROR, &error, "debug",
                     G_TYPE_STRING, &details, NULL);
  return g_strdup_printf ("%s\n%s", error->message, details ? details : "");
}

char *
test_element_refusal (const char *properties)
{
  g_autoptr (GstElement) element = test_element_new (properties);
  g_autoptr (GstBus) bus = gst_bus_new ();

  gst_element_set_bus (element, bus);
  const GstStateChangeReturn result = gst_element_set_state (element, GST_STATE_PAUSED);
  char *error = test_bus_pop (bus, GST_MESSAGE_ERROR);
  gst_element_set_state (element, GST_STATE_NULL);
  gst_bus_set_flushing (bus, TRUE);

  fail_unless (result == GST_STATE_CHANGE_FAILURE && error != NULL, "%s started", properties);
  return g_strdelimit (error, "\n", '\0');
}

TestStage *
test_stage_new (const char *properties, ...)
{
  va_list arguments;

  va_start (arguments, properties);
  g_autofree char *text = g_strdup_vprintf (properties, arguments);
  va_end (arguments);
  return test_stage_new_in_context (NULL, text);
}

TestStage *
test_stage_new_in_context (GstContext *context, const char *properties)
{
  TestStage *stage = g_new0 (TestStage, 1);

  stage->properties = g_string_new (properties);
  stage->element = test_element_new ("");
  if (context != NULL)
    gst_element_set_context (stage->element, context);
  stage->bus = gst_bus_new ();
  gst_element_set_bus (stage->element, stage->bus);
  ref_settings_init (&stage->settings);
  gst_video_info_init (&stage->info);
  set_properties (stage->element, &stage->settings, stage->properties->str);
  if (gst_element_set_state (stage->element, GST_STATE_PAUSED) == GST_STATE_CHANGE_FAILURE)
    fail ("%s: %s", stage->properties->str, test_bus_pop (stage->bus, GST_MESSAGE_ERROR));
  stage->harness = gst_harness_new_with_element (stage->element, "sink", "src");
  return stage;
}

void
test_stage_set (TestStage *stage, const char *properties, ...)
{
  va_list arguments;

  va_start (arguments, properties);
  g_autofree char *text = g_strdup_vprintf (properties, arguments);
  va_end (arguments);

  set_properties (stage->element, &stage->settings, text);
  if (stage->properties->len < 1000)
    g_string_append_printf (stage->properties, " %s", text);
}

void
test_stage_free (TestStage *stage)
{
  gst_harness_teardown (stage->harness);
  gst_element_set_state (stage->element, GST_STATE_NULL);
  gst_bus_set_flushing (stage->bus, TRUE);
  gst_object_unref (stage->element);
  gst_object_unref (stage->bus);
  g_string_free (stage->properties, TRUE);
  g_free (stage);
}

void
test_stage_negotiate (TestStage *stage, const GstVideoInfo *info)
{
  if (gst_video_info_is_equal (info, &stage->info))
    return;
  stage->info = *info;
  gst_harness_set_src_caps (stage->harness, gst_video_info_to_caps (info));
}

GstBuffer *
test_stage_buffer (TestStage *stage, const TestFrame *frame, const TestRegion *regions, guint count)
{
  GstBuffer *buffer = test_frame_to_buffer (frame);

  test_stage_negotiate (stage, &frame->info);
  for (guint i = 0; i < count; i++)
    test_region_attach (&regions[i], buffer, frame->info.width, frame->info.height);
  GST_BUFFER_PTS (buffer) = stage->n_pushed * FRAME_DURATION;
  GST_BUFFER_DURATION (buffer) = FRAME_DURATION;
  return buffer;
}

GstBuffer *
test_stage_push (TestStage *stage, GstBuffer *buffer)
{
  const GstFlowReturn flow = gst_harness_push (stage->harness, buffer);

  if (flow != GST_FLOW_OK)
    fail ("%s: %s: %s", stage->properties->str, gst_flow_get_name (flow),
          test_bus_pop (stage->bus, GST_MESSAGE_ERROR));
  stage->n_pushed++;
  buffer = gst_harness_try_pull (stage->harness);
  fail_unless (buffer != NULL, "the frame did not come out");
  return buffer;
}

GstCrops *
test_stage_push_for_crops (TestStage *stage, GstBuffer *buffer)
{
  g_autoptr (GstBuffer) out = test_stage_push (stage, buffer);
  GstCrops *crops = gst_crops_from_buffer (out, NULL);

  fail_unless (crops != NULL, "the frame has no crops meta");
  return crops;
}

GstCrops *
test_stage_crop (TestStage *stage, const TestFrame *frame, const TestRegion *regions, guint count)
{
  return test_stage_push_for_crops (stage, test_stage_buffer (stage, frame, regions, count));
}

void
test_stage_check (TestStage *stage, const TestFrame *frame, const TestRegion *regions, guint count)
{
  g_autoptr (GstCrops) crops = test_stage_crop (stage, frame, regions, count);

  test_crops_check (crops, &stage->settings, frame, regions, count, stage->properties->str);
}

void
test_stage_check_uint8_rounding (TestStage *stage, const TestFrame *frame,
                                 const TestRegion *regions, guint count)
{
  g_autoptr (TestStage) rounding =
      test_stage_new ("%s interpolation=bilinear-uint8", stage->properties->str);
  g_autoptr (GstCrops) plain = test_stage_crop (stage, frame, regions, count);
  g_autoptr (GstCrops) rounded = test_stage_crop (rounding, frame, regions, count);
  g_autofree double *expected = test_crops_values (plain), *values = test_crops_values (rounded);
  const gsize *dims = gst_crops_get_info (plain)->dims,
              n_values = dims[0] * dims[1] * dims[2] * dims[3];

  /* Half a level from rounding the source, and under one from OpenCV's arithmetic. */
  test_crops_expect (rounded, expected, n_values, 1.5);
  for (gsize i = 0; i < n_values; i++)
    g_assert_cmpfloat (values[i], ==, rint (values[i]));
}

int
test_main (const char *name, void (*add_tests) (TCase *tests))
{
  test_require_backend ();
  /* Without a holder, CUDA would stop and start again between any two elements. */
  g_autoptr (CcrContext) held = test_backend ()->has_device_memory ? test_context_new () : NULL;

  gst_check_init (NULL, NULL);
  Suite *suite = suite_create (name);
  TCase *tests = tcase_create (test_backend_name ());

  tcase_set_timeout (tests, 600);
  suite_add_tcase (suite, tests);
  add_tests (tests);
  return gst_check_run_suite (suite, name, name) == 0 ? 0 : 1;
}
