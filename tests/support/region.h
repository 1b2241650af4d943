/* Regions for tests, attached as a detector would. */
#pragma once

#include <gst/video/video.h>

#define TEST_MAX_POINTS 5

/* Zero means absent in every field after the box. */
typedef struct {
  double x, y, w, h; /* pixels; multiples of 1/65536 reach the element unchanged */
  const char *label;
  double confidence;
  double angle;
  gint track;
  guint n_points;
  float points[TEST_MAX_POINTS][2]; /* fractions of the box */
} TestRegion;

#define TEST_BOX(left, top, width, height)                                                         \
  {                                                                                                \
    .x = (left), .y = (top), .w = (width), .h = (height)                                           \
  }

/* Adds GstVideoRegionOfInterestMeta with the box clipped to a frame of this size, and the rest in
 * its `detection`, `object_id` and `keypoints` parameters. */
void test_region_attach (const TestRegion *region, GstBuffer *buffer, gint width, gint height);

/* A box of `shortest` to `longest` pixels a side that overlaps the frame, and may cross its edge.
 * One in three is whole pixels. */
TestRegion test_region_random (GRand *rand, gint width, gint height, double shortest,
                               double longest);
