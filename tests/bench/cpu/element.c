/* The element as bench_cpu.py calls it, through ctypes. */
#include "tests/support/stage.h"

typedef struct {
  GstHarness *harness;
  GstVideoInfo info;
  GQueue held; /* of GstCrops, so that outputs take turns */
  guint outputs;
} Element;

Element *
element_new (const char *line, const char *caps_text, guint outputs)
{
  gst_init (NULL, NULL);

  Element *element = g_new0 (Element, 1);
  GstCaps *caps = gst_caps_from_string (caps_text);
  g_assert_true (gst_video_info_from_caps (&element->info, caps));
  element->harness = gst_harness_new_parse (line);
  element->outputs = outputs;
  gst_harness_set_src_caps (element->harness, caps);
  return element;
}

void
element_free (Element *element)
{
  g_queue_clear_full (&element->held, (GDestroyNotify) gst_crops_unref);
  gst_harness_teardown (element->harness);
  g_free (element);
}

/* Pushes a frame with its boxes as metadata. Returns the crops, valid until the next run. */
const void *
element_run (Element *element, void *frame, const double (*boxes)[4], guint count)
{
  const GstVideoInfo *info = &element->info;
  GstBuffer *buffer = gst_buffer_new_wrapped_full (0, frame, info->size, 0, info->size, NULL, NULL);
  GstMapInfo map;

  if (element->held.length == element->outputs)
    gst_crops_unref (g_queue_pop_head (&element->held));
  for (guint i = 0; i < count; i++)
    test_region_attach (&(TestRegion) TEST_BOX (boxes[i][0], boxes[i][1], boxes[i][2], boxes[i][3]),
                        buffer, info->width, info->height);

  g_autoptr (GstBuffer) passed = gst_harness_push_and_pull (element->harness, buffer);
  GstCrops *crops = gst_crops_from_buffer (passed, NULL);
  g_queue_push_tail (&element->held, crops);
  g_assert_true (gst_memory_map (gst_crops_get_memory (crops), &map, GST_MAP_READ));

  /* Since GStreamer 1.28, unmapping clears the map. */
  const void *data = map.data;
  gst_memory_unmap (map.memory, &map);
  return data;
}
