/* GStreamer's own ioutracker between roiattach and cudacropresize. */
#include "tests/regions/helpers.h"
#include "tests/support/stage.h"

#define N_FRAMES 20

/* Two objects drift apart, and swap places in the file on every frame. */
static const char *
drifting_file (void)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint frame = 0; frame < N_FRAMES; frame++) {
    for (guint i = 0; i < 2; i++) {
      const guint x = (frame + i) % 2 == 0 ? 60 - frame : 160 + frame;
      g_string_append_printf (text, "%u,-1,%u.25,20,40,60,0.9\n", frame + 1, x);
    }
  }
  return test_file ("d.txt", text->str);
}

/* The sink that is never read keeps each buffer shared. */
static const char *const after_tracker[] = {
  "identity",
  "tee name=t t. ! queue ! appsink async=false wait-on-eos=false t. ! queue",
};

GST_START_TEST (crops_carry_the_trackers_ids)
{
  GstElement *pipeline = test_pipeline_new (
      "videotestsrc num-buffers=%d ! video/x-raw,format=NV12,width=320,height=120 ! roiattach "
      "location=%s ! ioutracker ! %s ! "
      "cudacropresize backend=%s width=8 height=8 convention=roi-align ! appsink name=sink "
      "sync=false",
      N_FRAMES, drifting_file (), after_tracker[__i__], test_backend_name ());
  gint64 tracks[2] = { -1, -1 };

  for (guint frame = 0; frame < N_FRAMES; frame++) {
    g_autoptr (GstBuffer) buffer = test_pipeline_pull (pipeline);
    g_autoptr (GstCrops) crops = gst_crops_from_buffer (buffer, NULL);
    g_autoptr (CcrRegionList) downstream = test_regions_of (buffer, 320, 120);

    ck_assert_uint_eq (gst_crops_get_info (crops)->count, 2);
    for (guint i = 0; i < 2; i++) {
      const GstCropsRow *row = gst_crops_get_row (crops, i);
      const guint object = (frame + i) % 2;
      if (frame == 0)
        tracks[object] = row->track;
      ck_assert (row->box[0] == (object == 0 ? 60.25 - frame : 160.25 + frame));
      ck_assert_int_eq (row->track, tracks[object]);
      ck_assert_int_eq (test_region_at (downstream, i)->track, tracks[object]);
    }
  }
  ck_assert (tracks[0] >= 0 && tracks[1] >= 0 && tracks[0] != tracks[1]);
  test_pipeline_free (pipeline);
  test_files_remove ();
}
GST_END_TEST

static void
add_tests (TCase *tests)
{
  tcase_add_loop_test (tests, crops_carry_the_trackers_ids, 0, G_N_ELEMENTS (after_tracker));
}

int
main (void)
{
  gst_init (NULL, NULL);
  g_autoptr (GstElementFactory) tracker = gst_element_factory_find ("ioutracker");
  if (tracker == NULL) {
    g_print ("skipped: there is no ioutracker, which GStreamer 1.28 has in tensordecoders\n");
    return 77;
  }
  return test_main ("tracker", add_tests);
}
