/* Crops of frames on the GPU against the CPU's, which test-cpu holds to float64, at the sizes that
 * decide how a kernel shares out its work. */
#include "ops/crop.h"
#include "tests/support/backend.h"
#include "tests/unit/inputs.h"

static CcrContext *gpu, *cpu;

/* Noise, at the host and at the device. */
typedef struct {
  CcrFrame frame[2]; /* by CcrSide */
  CcrTensor *tensor;
} Picture;

static void
picture_clear (Picture *picture)
{
  ccr_tensor_unref (picture->tensor);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Picture, picture_clear)

/* Most have aligned rows, and half are turned or cut. */
static Picture
picture_new (Format format, gint width, gint height)
{
  const gint alignment = random_int (0, 5) ? 16 : 2;
  gsize starts[3], bytes = 0;
  CcrFrame frame;

  describe_frame (&frame, format, width, height);
  if (g_random_boolean ()) {
    frame.turn = (CcrTurn){ { g_random_boolean (), g_random_boolean () }, g_random_boolean () };
    frame.hidden[0] = width > 1 && random_int (0, frame.components[1].x_shift);
    frame.hidden[1] = height > 1 && random_int (0, frame.components[1].y_shift);
  }
  for (gint p = 0; p < frame.n_planes; p++) {
    CcrPlane *plane = &frame.planes[p];

    plane->stride_bytes = (plane->row_bytes + alignment - 1) / alignment * alignment;
    starts[p] = bytes;
    bytes += (gsize) plane->stride_bytes * plane->rows;
  }

  Picture picture = { { frame, frame },
                      ccr_tensor_new (gpu, CCR_UINT8, &(CcrShape){ 1, { bytes } }, NULL) };
  guint16 *noise = ccr_tensor_write (picture.tensor, CCR_HOST, NULL);
  for (gsize i = 0; i < bytes / 2; i++)
    noise[i] = (guint16) g_random_int ();
  for (CcrSide side = CCR_HOST; side <= CCR_DEVICE; side++)
    for (gint p = 0; p < frame.n_planes; p++)
      picture.frame[side].planes[p].data =
          (const guint8 *) ccr_tensor_read (picture.tensor, side, NULL) + starts[p];
  return picture;
}

static Values *
crop_on (CcrContext *context, CcrCropJob job, const CcrFrame *frame)
{
  g_autoptr (DeviceMap) out = device_map_new (context, job.out, NULL);
  g_autoptr (CcrBlock) scratch = scratch_new (context, ccr_crop_scratch_bytes (context, job.count));
  g_autoptr (GError) error = NULL;

  job.frame = frame;
  job.out = out->map;
  job.scratch = scratch ? scratch->data : NULL;
  ccr_crop_forward (context, &job, &error);
  g_assert_no_error (error);
  return device_map_read (out);
}

/* In any type. With no tolerance, the crops are whole levels. */
static void
assert_alike_as (const Picture *picture, const CcrSampling *sampling, const CcrWindow *windows,
                 gint count, double tolerance_levels, CcrColor color, CcrLayout layout)
{
  const CcrNormalization levels = { CCR_RGB, { 0, 0, 0 }, { 1, 1, 1 } };
  const CcrDataType type = random_int (CCR_FLOAT32, CCR_UINT8);
  CcrCropJob job = {
    .normalization = type == CCR_UINT8 || tolerance_levels == 0 ? levels : imagenet,
    .fill = { 114, 7, 250 },
    .windows = windows,
    .count = count,
    .out = { NULL, type, layout, count + random_int (0, 1), ccr_color_channels (color),
             sampling->crop_height, sampling->crop_width }
  };

  job.normalization.color = color;
  g_test_message ("convention %d, interpolation %d, %d crops of %dx%d from %dx%d",
                  sampling->convention, sampling->interpolation, count, job.out.width,
                  job.out.height, picture->frame->width, picture->frame->height);
  g_autoptr (Values) actual = crop_on (gpu, job, &picture->frame[CCR_DEVICE]);
  job.out.type = CCR_FLOAT32;
  g_autoptr (Values) expected = crop_on (cpu, job, &picture->frame[CCR_HOST]);
  assert_values (actual, expected, type, tolerance_levels / job.normalization.std[1]);
}

/* In any colour and layout too. */
static void
assert_alike (const Picture *picture, const CcrSampling *sampling, const CcrWindow *windows,
              gint count, double tolerance_levels)
{
  const CcrColor color = random_int (0, 4) ? random_int (CCR_RGB, CCR_BGR) : CCR_GRAY;

  assert_alike_as (picture, sampling, windows, count, tolerance_levels, color,
                   random_int (CCR_NCHW, CCR_NHWC));
}

static void
assert_random_boxes (const Picture *picture, const CcrGeometry *geometry, gint count,
                     double tolerance_levels)
{
  const CcrSource source =
      plain_source (ccr_frame_side (picture->frame, 0), ccr_frame_side (picture->frame, 1));
  g_autofree CcrWindow *windows = random_windows (geometry, &source, count);

  assert_alike (picture, &geometry->sampling, windows, count, tolerance_levels);
}

/* Half are multiples of 4, which are stored differently. */
static gint
random_side (gint most)
{
  const gint side = random_int (1, g_random_boolean () ? most : MIN (most, 40));

  return g_random_boolean () ? side : (side + 3) / 4 * 4;
}

static void
every_format_and_geometry_matches_at_any_size (void)
{
  g_autoptr (GArray) geometries = every_geometry ();

  for (Format format = 0; format < N_FORMATS; format++) {
    for (guint i = 0; i < geometries->len; i++) {
      g_auto (Picture) picture = picture_new (format, random_side (900), random_side (500));
      CcrGeometry geometry = g_array_index (geometries, CcrGeometry, i);

      geometry.sampling.crop_width = random_side (320);
      geometry.sampling.crop_height = random_side (150);
      assert_random_boxes (&picture, &geometry, random_int (1, 4), 0.01);
    }
  }
}

static const CcrSampling filters[] = {
  { .convention = CCR_CV2_RESIZE }, { .convention = CCR_CV2_RESIZE, CCR_AREA },
  { .convention = CCR_PIL_RESIZE }, { .convention = CCR_PIL_RESIZE, CCR_BICUBIC },
  { .convention = CCR_ROI_ALIGN },
};

static void
any_number_of_boxes_keep_their_order (void)
{
  static const gint counts[] = { 32, 33, 64, 65, 118, 119, 256, 257, 1100 };

  for (gsize i = 0; i < G_N_ELEMENTS (counts) * G_N_ELEMENTS (filters); i++) {
    g_auto (Picture) picture = picture_new (FORMAT_NV12, 320, 120);
    CcrGeometry geometry = { .sampling = filters[i % G_N_ELEMENTS (filters)] };

    geometry.sampling.crop_width = random_side (24);
    geometry.sampling.crop_height = random_side (24);
    assert_random_boxes (&picture, &geometry, counts[i / G_N_ELEMENTS (filters)], 0.01);
  }
}

/* Such windows take less room among a kernel's arguments. */
static void
any_number_of_stretched_boxes_keep_their_order (void)
{
  static const gint counts[] = { 32, 33, 70, 71, 256 };

  for (gsize i = 0; i < 2 * G_N_ELEMENTS (counts); i++) {
    g_auto (Picture) picture = picture_new (FORMAT_NV12, 200, 200);
    const CcrSampling sampling = { CCR_PIL_RESIZE, i % 2 ? CCR_BICUBIC : CCR_BILINEAR, 0,
                                   random_side (24), random_side (24) };
    g_autofree CcrWindow *windows = g_new (CcrWindow, counts[i / 2]);

    for (gint k = 0; k < counts[i / 2]; k++) {
      const CcrBox box = { random_int (-20, 150), random_int (-20, 150), random_int (30, 90),
                           random_int (30, 90) };

      g_assert_true (ccr_window_init (&windows[k], &sampling, &box,
                                      ccr_frame_side (picture.frame, 0),
                                      ccr_frame_side (picture.frame, 1)));
      g_assert_true (windows[k].is_stretched);
    }
    assert_alike (&picture, &sampling, windows, counts[i / 2], 0.01);
  }
}

/* Their rows end inside a sector of memory, so they are cut and stored in ways of their own. */
static void
wide_crops_of_any_width_have_every_column (void)
{
  for (gint round = 0; round < 32; round++) {
    g_auto (Picture) picture = picture_new (FORMAT_NV12, 4 * random_int (8, 300), 120);
    CcrGeometry geometry = { .sampling = filters[round % 4 ? 0 : 3] };

    geometry.sampling.crop_width = random_int (193, 330);
    geometry.sampling.crop_height = random_int (33, 70);
    assert_random_boxes (&picture, &geometry, round % 4 ? random_int (60, 90) : 8, 0.01);
  }
}

/* Threads store each other's values where a row starts at an odd place. Small boxes get wide tiles
 * among large ones, and the last boxes get short tiles. */
static void
bicubic_crops_of_small_and_large_boxes_have_every_value (void)
{
  enum {
    COUNT = 48
  };

  for (gint round = 0; round < 24; round++) {
    g_auto (Picture) picture = picture_new (FORMAT_NV12, 600, 600);
    const CcrSampling sampling = { CCR_PIL_RESIZE, CCR_BICUBIC, 0,
                                   4 * random_int (32, 70) + round % 4, random_int (130, 200) };
    CcrWindow windows[COUNT];

    for (gint i = 0; i < COUNT; i++) {
      const gint least = i % 2 ? 8 : 300, most = i % 2 ? 60 : 590;
      const CcrBox box = { random_int (-5, 50), random_int (-5, 50), random_int (least, most),
                           random_int (least, most) };

      g_assert_true (ccr_window_init (&windows[i], &sampling, &box,
                                      ccr_frame_side (picture.frame, 0),
                                      ccr_frame_side (picture.frame, 1)));
    }
    assert_alike (&picture, &sampling, windows, COUNT, 0.01);
  }
}

/* Their wide tiles take lines that are 16 apart, or 2 at the end, and each channel starts its pairs
 * at another column. With many boxes, the tiles are tall. */
static void
crops_of_odd_widths_have_every_value_at_any_height (void)
{
  for (gint height = 1; height <= 130; height++) {
    g_auto (Picture) picture = picture_new (FORMAT_NV12, 400, 100);
    const CcrSource source =
        plain_source (ccr_frame_side (picture.frame, 0), ccr_frame_side (picture.frame, 1));
    const CcrGeometry geometry = { .sampling = { .crop_width = 2 * random_int (96, 210) + 1,
                                                 .crop_height = height },
                                   .fit = height % 3 ? CCR_FIT_STRETCH : CCR_FIT_LETTERBOX,
                                   .edge = CCR_EDGE_FILL };
    const gint count = height > 64 && height % 16 == 1 ? 150 : 3;
    g_autofree CcrWindow *windows = random_windows (&geometry, &source, count);

    assert_alike_as (&picture, &geometry.sampling, windows, count, 0.01, CCR_RGB, CCR_NCHW);
  }
}

/* With so many, a block makes two strips of lines, of which the second may be short or absent. */
static void
many_tall_crops_have_every_line (void)
{
  for (gint round = 0; round < 40; round++) {
    g_auto (Picture) picture = picture_new (FORMAT_NV12, 4 * random_int (8, 150), 120);
    const CcrGeometry geometry = { .sampling = { .crop_width = 16 * random_int (1, 5),
                                                 .crop_height = random_int (33, 150) },
                                   .fit = round % 2 ? CCR_FIT_LETTERBOX : CCR_FIT_STRETCH,
                                   .edge = CCR_EDGE_FILL };

    assert_random_boxes (&picture, &geometry, random_int (150, 255), 0.01);
  }
}

/* Somewhere on the way, an output's taps outgrow shared memory. */
static void
a_box_may_shrink_by_any_factor (void)
{
  for (gsize i = 0; i < 2 * G_N_ELEMENTS (filters); i++) {
    g_auto (Picture) picture = picture_new (FORMAT_NV12, i % 2 ? 4000 : 60, i % 2 ? 60 : 4000);
    const gint width = ccr_frame_side (picture.frame, 0),
               height = ccr_frame_side (picture.frame, 1);

    for (gint side = 1; side < 300; side += side / 2 + 1) {
      CcrSampling sampling = filters[i / 2];
      CcrWindow window;

      sampling.crop_width = width > height ? side : 5;
      sampling.crop_height = width > height ? 5 : side;
      g_assert_true (
          ccr_window_init (&window, &sampling, &(CcrBox){ -9, 0, width, height }, width, height));
      assert_alike (&picture, &sampling, &window, 1, 0.01);
    }
  }
}

static void
bilinear_uint8_is_equal_to_the_level (void)
{
  const CcrGeometry geometry = { .sampling = { CCR_CV2_RESIZE, CCR_BILINEAR_UINT8, 0, 224, 224 } };

  /* YUV9 has the CPU's portable loops, whose products need not fuse. */
  for (gint round = 0; round < 3 * FORMAT_YUV9; round++) {
    g_auto (Picture) picture = picture_new (round % FORMAT_YUV9, 640, 360);

    assert_random_boxes (&picture, &geometry, 4, 0);
  }
}

int
main (int argc, char **argv)
{
  test_require_backend ();
  g_test_init (&argc, &argv, NULL);
  g_autoptr (CcrContext) owned G_GNUC_UNUSED = gpu = test_context_new ();
  g_autoptr (CcrContext) also G_GNUC_UNUSED = cpu =
      ccr_context_new (ccr_cpu_backend (), &(CcrDeviceParams){ 0 }, NULL);

  ADD_CASE ("frames", every_format_and_geometry_matches_at_any_size);
  ADD_CASE ("frames", any_number_of_boxes_keep_their_order);
  ADD_CASE ("frames", any_number_of_stretched_boxes_keep_their_order);
  ADD_CASE ("frames", wide_crops_of_any_width_have_every_column);
  ADD_CASE ("frames", bicubic_crops_of_small_and_large_boxes_have_every_value);
  ADD_CASE ("frames", crops_of_odd_widths_have_every_value_at_any_height);
  ADD_CASE ("frames", many_tall_crops_have_every_line);
  ADD_CASE ("frames", a_box_may_shrink_by_any_factor);
  ADD_CASE ("frames", bilinear_uint8_is_equal_to_the_level);
  return g_test_run ();
}
