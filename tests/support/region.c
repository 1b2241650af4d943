/* DL Streamer keeps a tensor's dimensions in a GValueArray. */
#define GLIB_DISABLE_DEPRECATION_WARNINGS

#include "tests/support/region.h"

#include <math.h>

static guint
clipped_edge (double edge, gint size)
{
  return (guint) rint (fmin (fmax (edge, 0), size));
}

static GstStructure *
keypoints_new (const TestRegion *region)
{
  const guint sizes[] = { region->n_points, 2 };
  GValueArray *dims = g_value_array_new (2);
  GVariant *bytes = g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, region->points,
                                               region->n_points * sizeof region->points[0], 1);

  for (guint i = 0; i < 2; i++) {
    g_auto (GValue) size = G_VALUE_INIT;

    g_value_set_uint (g_value_init (&size, G_TYPE_UINT), sizes[i]);
    g_value_array_append (dims, &size);
  }
  GstStructure *keypoints =
      gst_structure_new ("keypoints", "data_buffer", G_TYPE_VARIANT, bytes, "dims",
                         G_TYPE_VALUE_ARRAY, dims, "precision", G_TYPE_INT, 10, NULL);
  g_value_array_free (dims);
  return keypoints;
}

void
test_region_attach (const TestRegion *region, GstBuffer *buffer, gint width, gint height)
{
  const double right = region->x + region->w, bottom = region->y + region->h;
  const gboolean finite = isfinite (right) && isfinite (bottom);
  const guint x0 = clipped_edge (region->x, width), x1 = clipped_edge (right, width);
  const guint y0 = clipped_edge (region->y, height), y1 = clipped_edge (bottom, height);
  GstVideoRegionOfInterestMeta *roi = gst_buffer_add_video_region_of_interest_meta_id (
      buffer, g_quark_from_string (region->label), x0, y0, finite && x1 > x0 ? x1 - x0 : 0,
      finite && y1 > y0 ? y1 - y0 : 0);
  GstStructure *detection = gst_structure_new (
      "detection", "x_min", G_TYPE_DOUBLE, region->x / width, "x_max", G_TYPE_DOUBLE, right / width,
      "y_min", G_TYPE_DOUBLE, region->y / height, "y_max", G_TYPE_DOUBLE, bottom / height, NULL);

  if (region->confidence != 0)
    gst_structure_set (detection, "confidence", G_TYPE_DOUBLE, region->confidence, NULL);
  if (region->angle != 0)
    gst_structure_set (detection, "angle", G_TYPE_DOUBLE, region->angle, NULL);
  gst_video_region_of_interest_meta_add_param (roi, detection);
  if (region->track != 0)
    gst_video_region_of_interest_meta_add_param (
        roi, gst_structure_new ("object_id", "id", G_TYPE_INT, region->track, NULL));
  if (region->n_points != 0)
    gst_video_region_of_interest_meta_add_param (roi, keypoints_new (region));
}

static void
random_span (GRand *rand, gint size, double shortest, double longest, double grid, double *start,
             double *length)
{
  const double wanted = shortest * pow (longest / shortest, g_rand_double (rand));

  *length = ceil (wanted * grid) / grid;
  *start =
      floor (g_rand_double_range (rand, -*length / 4, size - MIN (*length, size) * 3 / 4) * grid) /
      grid;
  if (*start + *length <= 0)
    *start = 0;
}

TestRegion
test_region_random (GRand *rand, gint width, gint height, double shortest, double longest)
{
  const double grid = g_rand_int_range (rand, 0, 3) == 0 ? 1 : 65536;
  TestRegion region = { 0 };

  random_span (rand, width, shortest, longest, grid, &region.x, &region.w);
  random_span (rand, height, shortest, longest, grid, &region.y, &region.h);
  return region;
}
