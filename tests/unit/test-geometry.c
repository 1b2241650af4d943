/* What windows promise to the kernels and to the upload, which the CPU's crops would not show. */
#include "ops/geometry/place.h"
#include "ops/geometry/taps.h"
#include "tests/unit/inputs.h"

static void
check_span (const CcrWindow *window, gint a, gint outputs, gint size)
{
  for (gint i = 0; i < outputs; i++) {
    const CcrTaps taps = ccr_axis_taps (window, a, i, size);
    const CcrSpan span = ccr_axis_span (window, a, i, i, size);

    for (gint k = 0; k < taps.count; k++) {
      const CcrTap tap = ccr_tap (&taps, k);

      if (tap.index != CCR_OUTSIDE && tap.weight != 0)
        g_assert_true (tap.index >= span.first && tap.index <= span.last);
    }
  }
}

static void
a_span_holds_every_tap (void)
{
  g_autoptr (GArray) all = every_geometry ();
  const CcrSource source = plain_source (301, 203);

  for (guint g = 0; g < all->len; g++) {
    CcrGeometry geometry = g_array_index (all, CcrGeometry, g);

    geometry.sampling.crop_width = random_int (1, 60);
    geometry.sampling.crop_height = random_int (1, 60);
    g_autofree CcrWindow *windows = random_windows (&geometry, &source, 200);
    for (gint i = 0; i < 200 && geometry.align == CCR_ALIGN_NONE; i++) {
      check_span (&windows[i], 0, geometry.sampling.crop_width, source.width);
      check_span (&windows[i], 1, geometry.sampling.crop_height, source.height);
    }
  }
}

static CcrWindow
place_frame (const CcrGeometry *geometry, gint width, gint height)
{
  const CcrSource source = plain_source (width, height);
  const CcrOutline outline = { .box = { 0, 0, width, height } };
  CcrPlacement placement;
  CcrWindow window;

  g_assert_true (ccr_place (geometry, &source, &outline, &window, &placement));
  return window;
}

static void
a_centre_crop_is_bounded_by_what_it_reads (void)
{
  const CcrGeometry geometry = { { CCR_PIL_RESIZE, .crop_width = 100, .crop_height = 100 },
                                 .fit = CCR_FIT_CENTER_CROP };
  const CcrWindow window = place_frame (&geometry, 200, 1000);

  /* Rows 400 to 599 are shown, and a triangle over a step of 2 reaches one further. */
  g_assert_cmpint (window.axes[1].lo, >=, 398);
  g_assert_cmpint (window.axes[1].hi, <=, 601);
}

static void
yoloxs_letterbox_rounds_down (void)
{
  const CcrGeometry geometry = { { .crop_width = 416, .crop_height = 416 },
                                 .fit = CCR_FIT_LETTERBOX_TRUNCATED };
  const CcrWindow window = place_frame (&geometry, 1000, 700);
  const CcrWindow other = place_frame (&geometry, 600, 1000);

  /* Of 291.2 and 249.6. */
  g_assert_cmpint (window.length[1], ==, 291);
  g_assert_cmpint (other.length[0], ==, 249);
  g_assert_cmpint (other.length[1], ==, 416);
  g_assert_cmpint (window.offset[1] + other.offset[0], ==, 0);
}

/* Such boxes are placed by code of their own. Quarters of a pixel make ties. */
static void
a_box_inside_the_frame_gets_the_window_that_any_box_would (void)
{
  const CcrSource source = plain_source (301, 203);

  for (gint round = 0; round < 20000; round++) {
    const CcrGeometry geometry = { .sampling = { round % 2 ? CCR_PIL_RESIZE : CCR_CV2_RESIZE,
                                                 random_int (CCR_BILINEAR, CCR_AREA), 0,
                                                 random_int (1, 99), random_int (1, 99) },
                                   .margin = random_int (0, 1) / 8.0 };
    const CcrBox box = { random_int (100, 400) / 4.0, random_int (60, 200) / 4.0,
                         random_int (1, 700) / 4.0, random_int (1, 400) / 4.0 };
    const double dx = box.w * geometry.margin, dy = box.h * geometry.margin;
    const CcrBox grown = { box.x - dx, box.y - dy, box.w + 2 * dx, box.h + 2 * dy };
    const CcrStretch stretch = ccr_stretch_new (&geometry, &source);
    CcrWindow placed, plain;
    CcrPlacement placement;

    memset (&placed, 0xff, sizeof placed);
    g_assert_true (
        ccr_stretch_place (&stretch, &box, &placed, &placement) ||
        ccr_place (&geometry, &source, &(CcrOutline){ .box = box }, &placed, &placement));
    g_assert_true (ccr_window_init (&plain, &geometry.sampling, &grown, 301, 203));
    g_assert_cmpmem (&placed, sizeof placed, &plain, sizeof plain);
  }
}

/* Also at and past the edges, and with the placement. */
static void
the_quick_way_places_a_box_as_the_general_one_does (void)
{
  const CcrSource source = plain_source (301, 203);
  gint n_quick = 0;

  for (gint round = 0; round < 20000; round++) {
    const CcrGeometry geometry = { .sampling = { round % 2 ? CCR_PIL_RESIZE : CCR_CV2_RESIZE,
                                                 random_int (CCR_BILINEAR, CCR_AREA), 0,
                                                 random_int (1, 99), random_int (1, 99) },
                                   .fit = round % 10 ? CCR_FIT_STRETCH : CCR_FIT_LETTERBOX,
                                   .margin = random_int (0, 1) / 8.0 };
    const CcrBox box = { random_int (-20, 800) / 4.0, random_int (-20, 500) / 4.0,
                         random_int (-20, 700) / 4.0, random_int (-20, 400) / 4.0 };
    const CcrStretch stretch = ccr_stretch_new (&geometry, &source);
    CcrWindow windows[2];
    CcrPlacement placements[2];

    memset (windows, 0xff, sizeof windows);
    memset (placements, 0xff, sizeof placements);
    if (!ccr_stretch_place (&stretch, &box, &windows[0], &placements[0]))
      continue;
    n_quick++;
    g_assert_true (
        ccr_place (&geometry, &source, &(CcrOutline){ .box = box }, &windows[1], &placements[1]));
    g_assert_cmpmem (&windows[0], sizeof windows[0], &windows[1], sizeof windows[1]);
    g_assert_cmpmem (&placements[0], sizeof placements[0], &placements[1], sizeof placements[1]);
  }
  g_assert_cmpint (n_quick, >, 5000);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_CASE ("geometry", a_span_holds_every_tap);
  ADD_CASE ("geometry", a_centre_crop_is_bounded_by_what_it_reads);
  ADD_CASE ("geometry", a_box_inside_the_frame_gets_the_window_that_any_box_would);
  ADD_CASE ("geometry", the_quick_way_places_a_box_as_the_general_one_does);
  ADD_CASE ("geometry", yoloxs_letterbox_rounds_down);
  return g_test_run ();
}
