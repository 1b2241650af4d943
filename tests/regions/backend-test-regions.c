/* roiattach and roimerge in front of cudacropresize. */
#include "tests/regions/helpers.h"
#include "tests/support/stage.h"

static guint8 *
bytes_of (GstCrops *crops, gsize *size)
{
  GstMapInfo map;

  ck_assert (gst_memory_map (gst_crops_get_memory (crops), &map, GST_MAP_READ));
  guint8 *bytes = g_memdup2 (map.data, map.size);
  *size = map.size;
  gst_memory_unmap (gst_crops_get_memory (crops), &map);
  return bytes;
}

GST_START_TEST (box_from_a_stretched_detector_is_cropped_from_the_full_frame)
{
  GstElement *pipeline = test_pipeline_new (
      "videotestsrc num-buffers=2 pattern=snow ! video/x-raw,format=GRAY8,width=1920,height=1080 ! "
      "tee name=t "
      "t. ! queue ! merge.video t. ! queue ! videoscale ! video/x-raw,width=416,height=416 ! "
      "roiattach location=%s ! merge.regions "
      "roimerge name=merge timeout=1000000000000 ! cudacropresize backend=%s width=240 height=135 "
      "color=gray data-type=uint8 ! appsink name=sink sync=false",
      test_file ("d.txt", "1,-1,104,104,52,52\n2,-1,104,104,52,52\n"), test_backend_name ());

  for (guint i = 0; i < 2; i++) {
    g_autoptr (GstBuffer) frame = test_pipeline_pull (pipeline);
    g_autoptr (GstCrops) crops = gst_crops_from_buffer (frame, NULL);
    gsize size;

    ck_assert_uint_eq (gst_crops_get_info (crops)->count, 1);
    const double *box = gst_crops_get_row (crops, 0)->box;
    ck_assert (box[0] == 480 && box[1] == 270 && box[2] == 240 && box[3] == 135);
    g_autofree guint8 *pixels = bytes_of (crops, &size);
    ck_assert_uint_eq (size, (gsize) 240 * 135);
    for (gsize y = 0; y < 135; y++)
      ck_assert_int_eq (gst_buffer_memcmp (frame, (270 + y) * 1920 + 480, pixels + y * 240, 240),
                        0);
  }
  test_pipeline_free (pipeline);
  test_files_remove ();
}
GST_END_TEST

GST_START_TEST (row_from_a_file_becomes_one_crop_with_its_details)
{
  GstElement *pipeline =
      test_pipeline_new ("videotestsrc num-buffers=1 ! video/x-raw,format=NV12,width=64,height=48 "
                         "! roiattach location=%s ! "
                         "cudacropresize backend=%s width=8 height=8 convention=roi-align ! "
                         "appsink name=sink sync=false",
                         test_file ("d.csv", "frame,x,y,w,h,label,score,track\n0,nan,0,8,8,,,\n0,-"
                                             "2.5,40.25,20,10,car,0.9,7\n0,100,100,8,8,,,\n"),
                         test_backend_name ());
  g_autoptr (GstBuffer) frame = test_pipeline_pull (pipeline);
  g_autoptr (GstCrops) crops = gst_crops_from_buffer (frame, NULL);

  ck_assert_uint_eq (gst_crops_get_info (crops)->count, 1);
  const GstCropsRow *row = gst_crops_get_row (crops, 0);
  ck_assert_uint_eq (row->region, 1);
  ck_assert_str_eq (row->label, "car");
  ck_assert (row->confidence == 0.9 && row->track == 7);
  ck_assert (row->box[0] == -2.5 && row->box[1] == 40.25 && row->box[2] == 20 && row->box[3] == 10);
  test_pipeline_free (pipeline);
  test_files_remove ();
}
GST_END_TEST

static void
add_tests (TCase *tests)
{
  tcase_add_test (tests, box_from_a_stretched_detector_is_cropped_from_the_full_frame);
  tcase_add_test (tests, row_from_a_file_becomes_one_crop_with_its_details);
}

int
main (void)
{
  return test_main ("regions", add_tests);
}
