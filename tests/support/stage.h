/* A cudacropresize in a GstHarness, on the back end under test. Any surprise fails the test. */
#pragma once

#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>

#include "gst/crops/crops.h"
#include "tests/support/backend.h"
#include "tests/support/reference.h"

typedef struct {
  GstElement *element;
  GstHarness *harness;
  GstBus *bus;
  RefSettings settings; /* follows the properties */
  GString *properties;  /* all that were set, for messages */
  GstVideoInfo info;    /* of the caps last sent */
  guint64 n_pushed;
} TestStage;

/* Properties are `name=value`, separated by spaces, as a printf format. */
TestStage *test_stage_new (const char *properties, ...) G_GNUC_PRINTF (1, 2);
/* Likewise, but gives the element this context before it starts. */
TestStage *test_stage_new_in_context (GstContext *context, const char *properties);
void test_stage_set (TestStage *stage, const char *properties, ...) G_GNUC_PRINTF (2, 3);
void test_stage_free (TestStage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (TestStage, test_stage_free)

/* An element with these properties, not started. Returns a full reference. */
GstElement *test_element_new (const char *properties);
/* The text of the error with which such an element fails to start, without its details. */
char *test_element_refusal (const char *properties);
/* A counter of the element's `stats`. */
guint64 test_element_stat (GstElement *element, const char *name);
/* The text and details of the next message of this type, or NULL. Drops the messages before it. */
char *test_bus_pop (GstBus *bus, GstMessageType type);

/* Sends caps, if they differ from the last. */
void test_stage_negotiate (TestStage *stage, const GstVideoInfo *info);
/* Negotiates for the frame, and returns a new buffer of it with the regions and the next time. */
GstBuffer *test_stage_buffer (TestStage *stage, const TestFrame *frame, const TestRegion *regions,
                              guint count);
/* Takes a buffer, and returns the one that came out. */
GstBuffer *test_stage_push (TestStage *stage, GstBuffer *buffer);
/* Likewise, but returns only its crops. */
GstCrops *test_stage_push_for_crops (TestStage *stage, GstBuffer *buffer);
GstCrops *test_stage_crop (TestStage *stage, const TestFrame *frame, const TestRegion *regions,
                           guint count);
/* Crops, and checks the result as test_crops_check() does. */
void test_stage_check (TestStage *stage, const TestFrame *frame, const TestRegion *regions,
                       guint count);
/* Checks that interpolation=bilinear-uint8 gives whole levels near those of a stage that is
 * bilinear, with float32 and normalize=none. */
void test_stage_check_uint8_rounding (TestStage *stage, const TestFrame *frame,
                                      const TestRegion *regions, guint count);

/* Runs a program's one test case on the back end under test, and returns its exit status. */
int test_main (const char *name, void (*add_tests) (TCase *tests));
