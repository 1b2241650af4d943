/* What the host's tiles promise to the upright kernels. It needs no GPU. */
#include "cuda/device.h"
#include "ops/geometry/taps.h"
#include "tests/unit/inputs.h"

static const CcrFrame frame = { .width = 1920, .height = 1080 };

static gint
tiles_over (gint outputs, gint size)
{
  return (outputs + size - 1) / size;
}

/* As a block finds it. */
static void
check_numbers (const CcrTiledBatch *batch)
{
  const CcrTiling *tiling = &batch->tiling;
  gboolean seen[CCR_MAX_TILED] = { FALSE };
  gint part = 0;

  for (gint i = 0; i < batch->args.count; i++) {
    const CcrTiled *tiled = &batch->windows[i];

    g_assert_cmpint (tiled->row, <, batch->args.count);
    g_assert_false (seen[tiled->row]);
    seen[tiled->row] = TRUE;
    g_assert_cmpint (tiled->first_part, ==, part);
    for (; part < tiled->end_part; part++) {
      g_assert_cmpint (part >> tiling->index_shift, <, CCR_INDEX_ENTRIES);
      g_assert_cmpint (tiling->index[part >> tiling->index_shift], <=, i);
    }
  }
  g_assert_cmpint (tiling->n_parts, ==, part);
}

static void
check_upright (const CcrTiling *tiling, const CcrTiled *tiled, const CcrWindow *window)
{
  const gint across = tiles_over (tiling->outputs[0], tiled->size[0]);

  g_assert_cmpint (tiled->end_part - tiled->first_part, ==,
                   across * 2 * CCR_STRIP_LINES / tiled->size[1]);
  if (tiled->reading == CCR_READS_UNSTAGED)
    return;

  const gint vectors = tiled->quads * CCR_QUAD_VECTORS + tiled->depths[0] * tiled->size[0] +
                       tiled->depths[1] * tiled->size[1];
  g_assert_cmpint (vectors, <=, tiling->shared_bytes / 16);
  for (gint first = 0; tiled->reading == CCR_READS_QUADS && first < tiling->outputs[0];
       first += tiled->size[0]) {
    const gint last = MIN (first + tiled->size[0], tiling->outputs[0]) - 1;
    const CcrSpan span = ccr_axis_span (window, 0, first, last, frame.width);

    g_assert_cmpint (span.last / 4 - span.first / 4, <, tiled->quads);
  }
}

static void
check_launch (const CcrSampling *sampling, const CcrWindow *windows, gint count)
{
  const gboolean is_cubic = windows[0].filter == CCR_FILTER_PIL_CUBIC;
  const CcrCropLaunch launch = {
    .args = { .pixels = { .packing = random_int (0, 3) ? CCR_SEMIPLANAR_8 : CCR_PACKED_24,
                          .width = frame.width,
                          .height = frame.height,
                          .step_bytes = { 1, 2 } },
              .out = { NULL, CCR_FLOAT16, CCR_NCHW, count, 3, sampling->crop_height,
                       sampling->crop_width },
              .count = count },
    .windows = windows,
    .gpu = { random_int (4, 150), random_int (0, 1) ? 64 << 10 : 227 << 10, 50 << 20 },
  };
  static CcrTiledBatch batch;
  const CcrTiling *tiling = &batch.tiling;

  memset (&batch, 0xff, sizeof batch);
  ccr_cuda_cut_tiles (&launch, &frame, is_cubic, &batch);
  check_numbers (&batch);
  g_assert_cmpint (tiling->shared_bytes + CCR_TILE_STATIC_BYTES, <=, launch.gpu.shared_bytes);
  for (const CcrTiled *tiled = batch.windows; tiled < batch.windows + count; tiled++) {
    const CcrWindow *window = &windows[tiled->row];

    g_assert_cmpint (tiled->step[0], ==, window->axes[0].step);
    g_assert_cmpint (tiled->step[1], ==, window->axes[1].step);
    g_assert_cmpint (tiled->rest_bytes == 0, ==, window->is_stretched);
    if (is_cubic)
      g_assert_cmpint (tiled->end_part - tiled->first_part, ==,
                       (gint64) tiles_over (tiling->outputs[0], tiled->size[0]) *
                           tiles_over (tiling->outputs[1], tiled->size[1]));
    else
      check_upright (tiling, tiled, window);
  }
}

static void
tiles_cover_each_crop_and_have_room_for_its_samples (void)
{
  g_autoptr (GArray) all = every_geometry ();
  const CcrSource source = plain_source (frame.width, frame.height);

  for (guint round = 0; round < 20 * all->len; round++) {
    CcrGeometry geometry = g_array_index (all, CcrGeometry, round % all->len);
    const gint count = random_int (1, CCR_MAX_TILED);

    geometry.sampling.crop_width = round % 3 ? random_int (1, 500) : 16 * random_int (1, 30);
    geometry.sampling.crop_height = random_int (1, 500);

    g_autofree CcrWindow *windows = random_windows (&geometry, &source, count);
    if (windows[0].mapping == CCR_UPRIGHT && windows[0].filter != CCR_FILTER_CV2_UINT8)
      check_launch (&geometry.sampling, windows, count);
  }
}

/* Narrow boxes share one shape of tile, which the widest of them must not outgrow by rounding. */
static void
a_box_of_any_width_may_join_a_narrow_one (void)
{
  for (gint side = 1; side <= 450; side++) {
    const CcrSampling sampling = { CCR_CV2_RESIZE, CCR_BILINEAR, 0, side, 64 };

    for (gint width = 1; width <= 700; width++) {
      CcrWindow windows[2];

      for (gint i = 0; i < 2; i++)
        g_assert_true (ccr_window_init (&windows[i], &sampling,
                                        &(CcrBox){ 3, 0, i ? width : 2, 50 }, frame.width,
                                        frame.height));
      check_launch (&sampling, windows, 2);
    }
  }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  ADD_CASE ("tiles", tiles_cover_each_crop_and_have_room_for_its_samples);
  ADD_CASE ("tiles", a_box_of_any_width_may_join_a_narrow_one);
  return g_test_run ();
}
