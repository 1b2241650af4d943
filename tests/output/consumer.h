/* An element that reads crops, in a GstHarness behind a cudacropresize. */
#pragma once

#include "tests/support/stage.h"

typedef struct {
  TestStage *stage;
  TestFrame *frame; /* 64×48 RGB noise, which a test may paint over */
  GstHarness *harness;
  GstBus *bus;
} TestConsumer;

/* `element` is a launch line of one element, and `crop_properties` go to cudacropresize. */
TestConsumer *test_consumer_new (const char *crop_properties, const char *element);
void test_consumer_free (TestConsumer *consumer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestConsumer, test_consumer_free)

/* Crops the frame, and passes it on without its pixels, under caps that say they are on a GPU. */
GstFlowReturn test_consumer_push (TestConsumer *consumer, const TestRegion *regions, guint count);

/* The next buffer that came out, which must be there, mapped for reading by the current caps. */
void test_consumer_pull (TestConsumer *consumer, GstVideoFrame *picture);

/* The bytes of one pixel. */
const guint8 *test_picture_pixel (const GstVideoFrame *picture, gint x, gint y);

/* The element has posted an error with these words in it. */
void test_consumer_expect_error (TestConsumer *consumer, const char *words);

/* What every such element does with a frame that lacks its crops. */
void test_consumer_check_missing_crops (const char *element);
