/* The crop op on maps, on each back end. */
#include <json-glib/json-glib.h>

#include "ops/crop.h"
#include "tests/support/backend.h"
#include "tests/unit/inputs.h"
#include "tests/unit/reference.h"

static CcrContext *context;

/* Runs a job that has shapes but no data yet. */
static Values *
run (CcrCropJob job, const Values *source, GError **error)
{
  g_autoptr (DeviceMap) in = device_map_new (context, job.map, source);
  g_autoptr (DeviceMap) out = device_map_new (context, job.out, NULL);
  g_autoptr (CcrBlock) scratch = scratch_new (context, ccr_crop_scratch_bytes (context, job.count));

  job.map = in->map;
  job.out = out->map;
  job.scratch = scratch ? scratch->data : NULL;
  if (ccr_crop_forward (context, &job, error))
    return device_map_read (out);
  g_assert_true (ccr_context_finish (context, NULL));
  return NULL;
}

static void
assert_job (const CcrCropJob *job, const Values *source, const Values *expected, double tolerance)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (Values) crops = run (*job, source, &error);

  g_assert_no_error (error);
  assert_values (crops, expected, job->out.type, tolerance);
}

/* One box for each crop of `expected`, which also gives their size. */
static void
assert_boxes (const Values *source, CcrSampling sampling, const CcrBox *boxes, float fill,
              const Values *expected, double tolerance)
{
  g_autofree CcrWindow *windows = g_new (CcrWindow, expected->batch);
  const CcrCropJob job = { .map = values_map (source, CCR_FLOAT32, CCR_NCHW),
                           .fill = { fill },
                           .windows = windows,
                           .count = expected->batch,
                           .out = values_map (expected, CCR_FLOAT32, CCR_NCHW) };

  sampling.crop_width = expected->width;
  sampling.crop_height = expected->height;
  for (gint i = 0; i < job.count; i++)
    g_assert_true (
        ccr_window_init (&windows[i], &sampling, &boxes[i], source->width, source->height));
  assert_job (&job, source, expected, tolerance);
}

/* What a convention makes of part of a line of samples. */
typedef struct {
  CcrConvention convention;
  CcrInterpolation interpolation;
  double begin, size;
  gint count;
  double expected[4];
} LineCase;

/* Runs each case along x and along y, with a fill of -1. */
static void
assert_lines (const double *line, gint length, const LineCase *cases, gsize n_cases)
{
  for (gsize i = 0; i < 2 * n_cases; i++) {
    const LineCase *one = &cases[i / 2];
    const gboolean down = i % 2;
    g_autoptr (Values) source = values_new (1, 1, down ? length : 1, down ? 1 : length);
    g_autoptr (Values) expected = values_new (1, 1, down ? one->count : 1, down ? 1 : one->count);
    const CcrBox box =
        down ? (CcrBox){ 0, one->begin, 1, one->size } : (CcrBox){ one->begin, 0, one->size, 1 };

    g_test_message ("case %zu along %s", i / 2, down ? "y" : "x");
    memcpy (source->data, line, length * sizeof (double));
    memcpy (expected->data, one->expected, one->count * sizeof (double));
    assert_boxes (source, (CcrSampling){ one->convention, one->interpolation, .sampling_ratio = 1 },
                  &box, -1, expected, 1e-3);
  }
}

static const double four_samples[] = { 0, 100, 200, 40 };

static void
conventions_enlarge_a_line_each_in_its_own_way (void)
{
  static const LineCase cases[] = {
    /* At 0.75, 1.25, 1.75 and 2.25: resizing stays in the box, and RoI align does not. */
    { CCR_CV2_RESIZE, CCR_BILINEAR, 1, 2, 4, { 100, 125, 175, 200 } },
    { CCR_PIL_RESIZE, CCR_BILINEAR, 1, 2, 4, { 100, 125, 175, 200 } },
    { CCR_ROI_ALIGN, CCR_BILINEAR, 1, 2, 4, { 75, 125, 175, 160 } },
    { CCR_CV2_RESIZE, CCR_NEAREST, 1, 2, 4, { 100, 100, 200, 200 } },
    /* The cubic weighs -27, 225, 67 and -9 in 256ths, and a map is not clipped. */
    { CCR_CV2_RESIZE, CCR_BICUBIC, 1, 2, 4, { 89.453125, 122.65625, 177.34375, 210.546875 } },
    /* Half a sample further on. */
    { CCR_ROI_ALIGN_LEGACY, CCR_BILINEAR, 1, 2, 4, { 125, 175, 160, 80 } },
    /* The middle third, from sample 1 to sample 2. */
    { CCR_CROP_AND_RESIZE, CCR_BILINEAR, 4. / 3, 4. / 3, 4, { 100, 400. / 3, 500. / 3, 200 } },
  };
  assert_lines (four_samples, 4, cases, G_N_ELEMENTS (cases));
}

static void
only_antialiasing_sees_a_spike_between_outputs (void)
{
  static const double spike[] = { 0, 0, 0, 240, 0, 0, 0, 0 };
  static const LineCase cases[] = {
    { CCR_CV2_RESIZE, CCR_BILINEAR, 0, 8, 2, { 0, 0 } },
    { CCR_CV2_RESIZE, CCR_AREA, 0, 8, 2, { 60, 0 } },
    { CCR_PIL_RESIZE, CCR_AREA, 0, 8, 2, { 60, 0 } },
    /* Triangles of 5, 7, 7, 5, 3 and 1 eighths, and the reverse. */
    { CCR_PIL_RESIZE, CCR_BILINEAR, 0, 8, 2, { 240. * 5 / 28, 240. * 3 / 28 } },
  };
  assert_lines (spike, 8, cases, G_N_ELEMENTS (cases));
}

static void
crop_and_resize_mirrors_and_extrapolates (void)
{
  static const LineCase cases[] = {
    { CCR_CROP_AND_RESIZE, CCR_BILINEAR, 4, -4, 4, { 40, 200, 100, 0 } },
    { CCR_CROP_AND_RESIZE, CCR_BILINEAR, 4, -4, 3, { 40, 150, 0 } },
    { CCR_CROP_AND_RESIZE, CCR_NEAREST, 4, -4, 3, { 40, 200, 0 } },
    /* At -0.75, 1.5 and 3.75. */
    { CCR_CROP_AND_RESIZE, CCR_BILINEAR, -1, 6, 3, { -1, 150, -1 } },
    { CCR_CROP_AND_RESIZE, CCR_BILINEAR, 0, 4, 1, { 150 } },
  };
  assert_lines (four_samples, 4, cases, G_N_ELEMENTS (cases));
}

static void
each_box_reads_the_image_that_it_names (void)
{
  static const gint images[] = { 2, 0, 2, 1 };
  const CcrSampling sampling = { CCR_CROP_AND_RESIZE, .crop_width = 3, .crop_height = 2 };
  g_autoptr (Values) source = values_random (3, 5, 2, 3, CCR_FLOAT32);
  g_autoptr (Values) expected = values_new (4, 5, 2, 3);
  g_autoptr (GError) error = NULL;
  CcrWindow windows[4];
  const CcrCropJob job = { .map = values_map (source, CCR_FLOAT32, CCR_NCHW),
                           .windows = windows,
                           .count = 4,
                           .out = values_map (expected, CCR_FLOAT32, CCR_NCHW) };

  for (gint i = 0; i < 4; i++) {
    g_assert_true (ccr_window_init (&windows[i], &sampling, &(CcrBox){ 0, 0, 3, 2 }, 3, 2));
    windows[i].image = images[i];
    memcpy (values_at (expected, i, 0, 0, 0), values_at (source, images[i], 0, 0, 0),
            sizeof (double[5][2][3]));
  }
  assert_job (&job, source, expected, 1e-6);

  windows[3].image = 3;
  g_assert_null (run (job, source, &error));
  g_assert_error (error, CCR_ERROR, CCR_ERROR_INVALID);
}

static void
maps_of_any_channel_count_type_and_layout_match_in_every_geometry (void)
{
  static const gint channel_counts[] = { 1, 3, 4, 7, 33, 64 };
  g_autoptr (GArray) geometries = every_geometry ();

  for (gsize round = 0; round < 4 * G_N_ELEMENTS (channel_counts); round++) {
    const CcrDataType type = round % 2;
    g_autoptr (Values) source = values_random (2, channel_counts[round / 4], 21, 38, type);
    CcrCropJob job = { .map = values_map (source, type, round / 2 % 2), .fill = { -3, 0.5F, 2 } };

    for (guint i = 0; i < geometries->len; i++) {
      g_autofree CcrWindow *windows G_GNUC_UNUSED =
          aim_at_random (&job, g_array_index (geometries, CcrGeometry, i), source, 20);
      g_autoptr (Values) expected = reference_crop (&job, source);

      assert_job (&job, source, expected, 4e-5);
    }
  }
}

static void
thousands_of_boxes_keep_their_order (void)
{
  const CcrGeometry geometry = { .sampling = { CCR_ROI_ALIGN, CCR_BILINEAR, 2, 3, 2 } };
  const CcrSource whole = plain_source (50, 40);
  g_autoptr (Values) source = values_random (1, 2, 40, 50, CCR_FLOAT32);
  g_autofree CcrWindow *windows = random_windows (&geometry, &whole, 3001);
  const CcrCropJob job = { .map = values_map (source, CCR_FLOAT32, CCR_NCHW),
                           .windows = windows,
                           .count = 3001,
                           .out = { NULL, CCR_FLOAT32, CCR_NCHW, 3008, 2, 2, 3 } };
  g_autoptr (Values) expected = reference_crop (&job, source);

  assert_job (&job, source, expected, 1e-5);
}

/* Skips the case if the file is absent. */
static JsonObject *
load_vectors (const char *name)
{
  g_autofree char *path = test_data_path (name);
  g_autoptr (JsonParser) parser = json_parser_new ();

  if (path == NULL) {
    g_test_skip_printf ("CCR_TEST_DATA does not hold %s", name);
    return NULL;
  }
  g_assert_true (json_parser_load_from_file (parser, path, NULL));
  return json_node_dup_object (json_parser_get_root (parser));
}

static double *
flatten (double *to, JsonNode *node)
{
  if (!JSON_NODE_HOLDS_ARRAY (node)) {
    *to = json_node_get_double (node);
    return to + 1;
  }
  for (guint i = 0; i < json_array_get_length (json_node_get_array (node)); i++)
    to = flatten (to, json_array_get_element (json_node_get_array (node), i));
  return to;
}

/* Of nested arrays: [image][y][x], or [y][x]. */
static Values *
member_values (JsonObject *object, const char *name)
{
  JsonNode *root = json_object_get_member (object, name);
  gint sizes[3] = { 1, 1, 1 };

  for (JsonNode *node = root; JSON_NODE_HOLDS_ARRAY (node);
       node = json_array_get_element (json_node_get_array (node), 0)) {
    memmove (sizes, sizes + 1, 2 * sizeof (gint));
    sizes[2] = (gint) json_array_get_length (json_node_get_array (node));
  }

  Values *values = values_new (sizes[0], 1, sizes[1], sizes[2]);
  g_assert_true (flatten (values->data, root) == values->data + values->count);
  return values;
}

static void
assert_tensorflow_case (JsonObject *one, const Values *image, const Values *expected)
{
  const gboolean nearest = g_str_equal (json_object_get_string_member (one, "method"), "nearest");
  g_autoptr (Values) corners = member_values (one, "boxes");
  g_autofree CcrBox *boxes = g_new (CcrBox, corners->height);

  g_test_message ("%s", json_object_get_string_member (one, "name"));
  g_assert_cmpint (corners->height, ==, expected->batch);
  for (gint i = 0; i < corners->height; i++) {
    const double *yx = values_at (corners, 0, 0, i, 0);
    boxes[i] = (CcrBox){ yx[1] * image->width, yx[0] * image->height,
                         (yx[3] - yx[1]) * image->width, (yx[2] - yx[0]) * image->height };
  }
  assert_boxes (
      image,
      (CcrSampling){ CCR_CROP_AND_RESIZE, .interpolation = nearest ? CCR_NEAREST : CCR_BILINEAR },
      boxes, (float) json_object_get_double_member_with_default (one, "extrapolation_value", 0),
      expected, 1e-6 * values_largest (expected));
}

static void
tensorflows_vectors_pass (void)
{
  g_autoptr (JsonObject) file = load_vectors ("vectors/tf-crop-and-resize.json");
  if (file == NULL)
    return;

  JsonArray *cases = json_object_get_array_member (file, "cases");
  g_assert_cmpuint (json_array_get_length (cases), >=, 14);
  for (guint i = 0; i < json_array_get_length (cases); i++) {
    JsonObject *one = json_array_get_object_element (cases, i);
    /* A frame without boxes never reaches the op. */
    if (json_array_get_length (json_object_get_array_member (one, "boxes")) == 0)
      continue;

    g_autoptr (Values) image = member_values (one, "image");
    g_autoptr (Values) expected = member_values (one, "expected");
    assert_tensorflow_case (one, image, expected);
  }
}

static void
tensorflows_ramp_passes (void)
{
  g_autoptr (JsonObject) file = load_vectors ("vectors/tf-crop-and-resize.json");
  if (file == NULL)
    return;

  JsonObject *one = json_object_get_object_member (file, "generated_case");
  g_autoptr (Values) image = values_new (1, 1, 999, 999);
  g_autoptr (Values) expected = values_new (2, 1, 500, 500);

  g_assert_cmpstr (json_object_get_string_member (one, "name"), ==, "ramp_999");
  for (gsize i = 0; i < image->count; i++)
    image->data[i] = (double) (i % 999);
  for (gsize i = 0; i < expected->count; i++)
    expected->data[i] = (double) (i % 500) + (i < expected->count / 2 ? 0 : 499);
  assert_tensorflow_case (one, image, expected);
}

static void
onnxs_roi_align_vectors_pass (void)
{
  g_autoptr (JsonObject) file = load_vectors ("vectors/onnx-roialign.json");
  if (file == NULL)
    return;

  JsonArray *cases = json_object_get_array_member (file, "cases");
  g_assert_cmpuint (json_array_get_length (cases), >=, 2);
  for (guint i = 0; i < json_array_get_length (cases); i++) {
    JsonObject *one = json_array_get_object_element (cases, i);
    const CcrSampling sampling = {
      json_object_get_boolean_member (one, "aligned") ? CCR_ROI_ALIGN : CCR_ROI_ALIGN_LEGACY,
      .sampling_ratio = (gint) json_object_get_int_member (one, "sampling_ratio"),
    };
    g_autoptr (Values) image = member_values (one, "image");
    g_autoptr (Values) expected = member_values (one, "expected");
    g_autoptr (Values) corners = member_values (one, "rois");
    g_autofree CcrBox *boxes = g_new (CcrBox, expected->batch);

    for (gint k = 0; k < expected->batch; k++) {
      const double *xy = values_at (corners, 0, 0, k, 0);
      boxes[k] = (CcrBox){ xy[0], xy[1], xy[2] - xy[0], xy[3] - xy[1] };
    }
    assert_boxes (image, sampling, boxes, 0, expected, 1e-4);
  }
}

int
main (int argc, char **argv)
{
  test_require_backend ();
  g_test_init (&argc, &argv, NULL);
  g_autoptr (CcrContext) owned G_GNUC_UNUSED = context = test_context_new ();

  ADD_CASE ("crop", conventions_enlarge_a_line_each_in_its_own_way);
  ADD_CASE ("crop", only_antialiasing_sees_a_spike_between_outputs);
  ADD_CASE ("crop", crop_and_resize_mirrors_and_extrapolates);
  ADD_CASE ("crop", each_box_reads_the_image_that_it_names);
  ADD_CASE ("crop", tensorflows_vectors_pass);
  ADD_CASE ("crop", tensorflows_ramp_passes);
  ADD_CASE ("crop", onnxs_roi_align_vectors_pass);
  ADD_CASE ("crop", thousands_of_boxes_keep_their_order);
  ADD_CASE ("crop", maps_of_any_channel_count_type_and_layout_match_in_every_geometry);
  return g_test_run ();
}
