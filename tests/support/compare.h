/* Reading crops, and holding them against the reference. A difference fails the test. */
#pragma once

#include "gst/crops/crops.h"
#include "tests/support/reference.h"

/* The whole tensor as [row][channel][y][x], whatever its layout and type, from g_malloc(). */
double *test_crops_values (GstCrops *crops);

/* The tensor starts with these values, in the order of test_crops_values(). */
void test_crops_expect (GstCrops *crops, const double *expected, gsize count, double tolerance);
#define TEST_EXPECT(crops, tolerance, ...)                                                         \
  test_crops_expect (crops, (const double[]){ __VA_ARGS__ },                                       \
                     sizeof ((const double[]){ __VA_ARGS__ }) / sizeof (double), tolerance)

/* The row is of this region, and has this box. */
void test_crops_expect_row (GstCrops *crops, guint row, guint region, double x, double y, double w,
                            double h);

/* The crops are those of every valid region, in order: shape, rows, transforms and padding, and
 * each value within 0.01 of a level and the rounding of its type. `context` goes in the message. */
void test_crops_check (GstCrops *crops, const RefSettings *settings, const TestFrame *frame,
                       const TestRegion *regions, guint count, const char *context);
