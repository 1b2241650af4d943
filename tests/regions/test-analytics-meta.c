/* GstAnalytics detections, alone and beside ROIs. */
#include <gst/analytics/analytics.h>

#include "tests/regions/helpers.h"

static GstAnalyticsRelationMeta *
relations_of (GstBuffer *buffer)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  GstAnalyticsRelationMetaInitParams room = { 512, 65536 };

  return meta != NULL ? meta : gst_buffer_add_analytics_relation_meta_full (buffer, &room);
}

static guint
add_detection (GstBuffer *buffer, const char *label, gint x, gint y, gint w, gint h)
{
  GstAnalyticsODMtd detection;

  g_assert_true (gst_analytics_relation_meta_add_od_mtd (
      relations_of (buffer), g_quark_from_string (label), x, y, w, h, 0.5f, &detection));
  return detection.id;
}

static void
relate (GstBuffer *buffer, guint from, guint to)
{
  g_assert_true (gst_analytics_relation_meta_set_relation (
      relations_of (buffer), GST_ANALYTICS_REL_TYPE_RELATE_TO, from, to));
}

static guint
add_track (GstBuffer *buffer, guint64 id)
{
  GstAnalyticsTrackingMtd track;

  g_assert_true (
      gst_analytics_relation_meta_add_tracking_mtd (relations_of (buffer), id, 0, &track));
  return track.id;
}

static GstVideoRegionOfInterestMeta *
add_roi (GstBuffer *buffer, const char *label, guint x, guint y, guint w, guint h)
{
  return gst_buffer_add_video_region_of_interest_meta (buffer, label, x, y, w, h);
}

GST_START_TEST (each_detection_gets_its_own_track_whatever_their_order)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  const guint car = add_detection (buffer, "car", -5, 2, 30, 40);
  add_detection (buffer, "bus", 1, 2, 3, 4);
  const guint dog = add_detection (buffer, "dog", 9, 8, 7, 6);

  relate (buffer, dog, add_track (buffer, 11));
  add_track (buffer, 12);
  relate (buffer, car, add_track (buffer, 0));
  assert_regions (buffer, 100, 50,
                  "-5,2,30,40 car c0.5 t0; 1,2,3,4 bus c0.5; 9,8,7,6 dog c0.5 t11");
}
GST_END_TEST

GST_START_TEST (later_tracker_wins)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  const guint car = add_detection (buffer, "car", 1, 2, 30, 40);

  gst_video_region_of_interest_meta_add_param (add_roi (buffer, "car", 1, 2, 30, 40),
                                               gst_structure_from_string ("object_id,id=3", NULL));
  relate (buffer, car, add_track (buffer, 3));
  relate (buffer, car, add_track (buffer, 8));
  assert_regions (buffer, 100, 50, "1,2,30,40 car c0.5 t8");
}
GST_END_TEST

GST_START_TEST (best_class_labels_only_a_detection_without_a_type)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  gfloat levels[] = { 0.1f, 0.7f, 0.2f };
  GQuark names[] = { g_quark_from_string ("cat"), g_quark_from_string ("dog"),
                     g_quark_from_string ("cow") };
  GstAnalyticsClsMtd classes;

  ck_assert (
      gst_analytics_relation_meta_add_cls_mtd (relations_of (buffer), 3, levels, names, &classes));
  relate (buffer, add_detection (buffer, NULL, 1, 2, 3, 4), classes.id);
  relate (buffer, add_detection (buffer, "pet", 5, 6, 7, 8), classes.id);
  assert_regions (buffer, 100, 50, "1,2,3,4 dog c0.5; 5,6,7,8 pet c0.5");
}
GST_END_TEST

GST_START_TEST (object_in_both_kinds_is_one_region)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  add_roi (buffer, "bus", 60, 10, 5, 5);
  add_roi (buffer, NULL, 0, 20, 20, 30);
  add_roi (buffer, "car", 31, 4, 10, 10);
  relate (buffer, add_detection (buffer, "car", 32, 3, 10, 10), add_track (buffer, 1));
  add_detection (buffer, "cow", 80, 0, 9, 9);
  add_detection (buffer, "dog", -10, 20, 30, 60);
  assert_regions (buffer, 100, 50,
                  "60,10,5,5 bus; 0,20,20,30 dog c0.5; 31,4,10,10 car c0.5 t1; 80,0,9,9 cow c0.5");
}
GST_END_TEST

GST_START_TEST (default_id_does_not_join_different_boxes)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  add_roi (buffer, "car", 10, 10, 10, 10);
  ck_assert_uint_eq (add_detection (buffer, "car", 12, 10, 10, 10), 0);
  assert_regions (buffer, 100, 50, "10,10,10,10 car; 12,10,10,10 car c0.5");
}
GST_END_TEST

GST_START_TEST (objects_with_one_box_are_told_apart_by_label_and_id)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  add_roi (buffer, "cat", 1, 2, 3, 4);
  add_roi (buffer, "dog", 1, 2, 3, 4)->id = 4;
  add_roi (buffer, "dog", 1, 2, 3, 4)->id = 0;
  for (guint i = 0; i < 4; i++) {
    const guint id =
        add_detection (buffer, (const char *[]){ "dog", "cat", "dog", "cow" }[i], 1, 2, 3, 4);
    relate (buffer, id, add_track (buffer, i));
  }
  assert_regions (
      buffer, 100, 50,
      "1,2,3,4 cat c0.5 t1; 1,2,3,4 dog c0.5 t2; 1,2,3,4 dog c0.5 t0; 1,2,3,4 cow c0.5 t3");
}
GST_END_TEST

GST_START_TEST (thousand_objects_pair_up_in_reverse_order_without_ids)
{
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();

  for (gint i = 0; i < 1000; i++) {
    const gint other = 999 - i;
    add_roi (buffer, "a", i % 40 * 7 + 1, i / 40 * 7 + 1, 9, 9);
    const guint id =
        add_detection (buffer, "a", other % 40 * 7 + i % 3, other / 40 * 7 + i / 3 % 3, 9, 9);
    relate (buffer, id, add_track (buffer, other));
  }

  g_autoptr (CcrRegionList) list = test_regions_of (buffer, 640, 480);
  ck_assert_uint_eq (list->regions->len, 1000);
  for (guint i = 0; i < 1000; i++)
    g_assert_cmpint (test_region_at (list, i)->track, ==, i);
}
GST_END_TEST

static gboolean
drop_roi (GstBuffer *buffer, GstMeta **meta, gpointer data)
{
  if ((*meta)->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)
    *meta = NULL;
  return TRUE;
}

GST_START_TEST (written_detection_survives_a_copy_by_itself)
{
  const gboolean oriented = GST_CHECK_VERSION (1, 26, 0);
  g_autoptr (CcrRegionList) list = ccr_region_list_new ();
  g_autoptr (GstBuffer) buffer = gst_buffer_new ();
  CcrRegion *region = ccr_region_list_add (list, &(CcrBox){ -4.2, 2.8, 20, 10 });
  GstVideoInfo info;

  region->label = g_quark_from_static_string ("ship");
  region->confidence = 0.25;
  region->track = 6;
  region->angle = 0.5;
  ccr_region_list_add (list, &(CcrBox){ 50, 5, 6, 7 });
  ccr_regions_write (list, buffer, 100, 50);
  ck_assert_uint_eq (gst_buffer_get_video_region_of_interest_meta_id (buffer, 2)->x, 50);

  gst_video_info_set_format (&info, GST_VIDEO_FORMAT_GRAY8, 100, 50);
  g_autoptr (GstBuffer) copy = ccr_regions_copy_buffer (buffer, &info);
  gst_buffer_foreach_meta (copy, drop_roi, NULL);
  assert_regions (copy, 100, 50,
                  oriented ? "-4,3,20,10 ship c0.25 t6 a0.5; 50,5,6,7"
                           : "-4,3,20,10 ship c0.25 t6; 50,5,6,7");
}
GST_END_TEST

static void
add_tests (TCase *tests)
{
  tcase_add_test (tests, each_detection_gets_its_own_track_whatever_their_order);
  tcase_add_test (tests, later_tracker_wins);
  tcase_add_test (tests, best_class_labels_only_a_detection_without_a_type);
  tcase_add_test (tests, object_in_both_kinds_is_one_region);
  tcase_add_test (tests, default_id_does_not_join_different_boxes);
  tcase_add_test (tests, objects_with_one_box_are_told_apart_by_label_and_id);
  tcase_add_test (tests, thousand_objects_pair_up_in_reverse_order_without_ids);
  tcase_add_test (tests, written_detection_survives_a_copy_by_itself);
}

int
main (void)
{
  return test_run ("analytics-meta", add_tests);
}
