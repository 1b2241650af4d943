#include "tests/output/consumer.h"

TestConsumer *
test_consumer_new (const char *crop_properties, const char *element)
{
  TestConsumer *consumer = g_new (TestConsumer, 1);
  consumer->stage = test_stage_new ("%s", crop_properties);
  consumer->frame = test_frame_new_noise ("RGB", 64, 48, 1);
  consumer->bus = gst_bus_new ();

  g_autoptr (GstElement) made = gst_object_ref_sink (gst_parse_launch (element, NULL));
  gst_element_set_bus (made, consumer->bus);
  consumer->harness = gst_harness_new_with_element (made, "sink", made->numsrcpads ? "src" : NULL);
  gst_harness_set_src_caps_str (
      consumer->harness,
      "video/x-raw(memory:CUDAMemory),format=NV12,width=64,height=48,framerate=25/1");
  return consumer;
}

void
test_consumer_free (TestConsumer *consumer)
{
  gst_element_set_bus (consumer->harness->element, NULL);
  gst_harness_teardown (consumer->harness);
  gst_object_unref (consumer->bus);
  test_frame_free (consumer->frame);
  test_stage_free (consumer->stage);
  g_free (consumer);
}

GstFlowReturn
test_consumer_push (TestConsumer *consumer, const TestRegion *regions, guint count)
{
  TestStage *stage = consumer->stage;
  GstBuffer *buffer = gst_buffer_make_writable (
      test_stage_push (stage, test_stage_buffer (stage, consumer->frame, regions, count)));
  gst_buffer_remove_all_memory (buffer);
  return gst_harness_push (consumer->harness, buffer);
}

void
test_consumer_pull (TestConsumer *consumer, GstVideoFrame *picture)
{
  g_autoptr (GstBuffer) buffer = gst_harness_try_pull (consumer->harness);
  ck_assert (buffer != NULL);
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (consumer->harness->sinkpad);
  GstVideoInfo info;
  ck_assert (gst_video_info_from_caps (&info, caps));
  ck_assert (gst_video_frame_map (picture, &info, buffer, GST_MAP_READ));
}

const guint8 *
test_picture_pixel (const GstVideoFrame *picture, gint x, gint y)
{
  return (const guint8 *) GST_VIDEO_FRAME_PLANE_DATA (picture, 0) +
         (gssize) y * GST_VIDEO_FRAME_PLANE_STRIDE (picture, 0) +
         (gssize) x * GST_VIDEO_FRAME_COMP_PSTRIDE (picture, 0);
}

void
test_consumer_expect_error (TestConsumer *consumer, const char *words)
{
  g_autofree char *said = test_bus_pop (consumer->bus, GST_MESSAGE_ERROR);
  ck_assert_msg (said != NULL && strstr (said, words) != NULL, "\"%s\" is not in: %s", words,
                 GST_STR_NULL (said));
}

void
test_consumer_check_missing_crops (const char *element)
{
  g_autofree char *choosy = g_strconcat (element, " tensor-id=plates", NULL);
  g_autoptr (TestConsumer) consumer = test_consumer_new ("tensor-id=faces", choosy);

  ck_assert_int_eq (gst_harness_push (consumer->harness, gst_buffer_new ()), GST_FLOW_ERROR);
  test_consumer_expect_error (consumer, "put cudacropresize before");
  ck_assert_int_eq (test_consumer_push (consumer, NULL, 0), GST_FLOW_ERROR);
  test_consumer_expect_error (consumer, "\"plates\"; set tensor-id to one that is there, such as "
                                        "\"faces\"");
}
