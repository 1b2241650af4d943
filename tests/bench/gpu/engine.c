/* Our engine, from boxes and a source at the device to a batch. */
#include "ops/crop.h"
#include "ops/geometry/align.h"
#include "tests/bench/gpu/bench.h"

typedef struct {
  const Workload *work;
  CcrContext *context;
  CcrPlan *plan; /* NULL for a map */
  CcrBlock *scratch;
  CcrSource source;
  CcrGeometry geometry;
  CcrPoint landmarks[5];
  CcrWindow *windows;
  CcrTensor **batches; /* held as a consumer would, so that outputs take turns */
} Engine;

static void
engine_init (Engine *engine, const Workload *work, CcrContext *context, CcrConvMethod method)
{
  const Case *what = &work->what;
  g_autoptr (CcrChain) chain = what->stem ? seeded_stem_new () : NULL;
  const CcrNormalization levels = { CCR_RGB, { 0, 0, 0 }, { 1, 1, 1 } };
  const CcrPlanParams params = { what->sampling, work->what.in_levels ? levels : imagenet,
                                 what->type,     what->layout,
                                 .chain = chain, .method = method };
  g_autoptr (GError) error = NULL;
  CcrFrame frame;

  *engine = (Engine){ .work = work,
                      .context = context,
                      .source = plain_source (what->width, what->height),
                      .geometry = { .sampling = what->sampling,
                                    .fit = what->fit,
                                    .edge = what->edge,
                                    .align = what->align,
                                    .landmarks = engine->landmarks,
                                    .n_landmarks = 5 },
                      .windows = g_new (CcrWindow, what->count),
                      .batches = g_new0 (CcrTensor *, work->n_outputs) };
  ccr_arcface_landmarks (work->out.width, work->out.height, engine->landmarks);
  if (what->map_channels > 0) {
    engine->scratch = scratch_new (context, ccr_crop_scratch_bytes (context, what->count));
    return;
  }
  workload_frame (work, NULL, &frame);
  engine->plan = ccr_plan_new (context, &params, &error);
  if (engine->plan != NULL)
    ccr_plan_prepare (engine->plan, &frame, CCR_FRAME_DEVICE, &engine->source, &error);
  g_assert_no_error (error);
}

static void
engine_clear (Engine *engine)
{
  for (gint i = 0; i < engine->work->n_outputs; i++)
    g_clear_pointer (&engine->batches[i], ccr_tensor_unref);
  g_clear_pointer (&engine->plan, ccr_plan_free);
  g_clear_pointer (&engine->scratch, ccr_block_free);
  g_free (engine->batches);
  g_free (engine->windows);
}

static void
crop_map (Engine *engine, const guint8 *source, CcrTensor **batch, GError **error)
{
  const Workload *work = engine->work;
  const CcrShape shape = ccr_map_shape (&work->out);
  CcrCropJob job = { .map = { (void *) source, CCR_FLOAT32, CCR_NCHW, 1, work->out.channels,
                              work->what.height, work->what.width },
                     .windows = engine->windows,
                     .count = work->what.count,
                     .out = work->out,
                     .scratch = engine->scratch ? engine->scratch->data : NULL };

  if (*batch == NULL)
    *batch = ccr_tensor_new (engine->context, work->out.type, &shape, NULL);
  job.out.data = ccr_tensor_write (*batch, CCR_DEVICE, NULL);
  ccr_crop_forward (engine->context, &job, error);

  g_autoptr (CcrFence) ready = ccr_fence_new (engine->context, NULL);
  ccr_tensor_set_ready (*batch, ready);
}

static CcrTensor *
engine_crop (Engine *engine, const guint8 *source, gint turn)
{
  const Workload *work = engine->work;
  const CcrOutline *outlines = workload_outlines (work, turn);
  const CcrStretch stretch = ccr_stretch_new (&engine->geometry, &engine->source);
  CcrTensor **batch = &engine->batches[turn % work->n_outputs];
  GError *error = NULL;
  CcrPlacement placement;
  CcrFrame frame;

  for (gint i = 0; i < work->what.count; i++)
    g_assert_true (
        ccr_stretch_place (&stretch, &outlines[i].box, &engine->windows[i], &placement) ||
        ccr_place (&engine->geometry, &engine->source, &outlines[i], &engine->windows[i],
                   &placement));
  if (engine->plan == NULL) {
    crop_map (engine, source, batch, &error);
  } else {
    const CcrRequest request = { &frame, CCR_FRAME_DEVICE, engine->windows,
                                 .count = work->what.count };
    g_autoptr (CcrFence) frame_read = NULL;

    workload_frame (work, source, &frame);
    g_clear_pointer (batch, ccr_tensor_unref);
    *batch = ccr_plan_submit (engine->plan, &request, &frame_read, &error);
  }
  g_assert_no_error (error);
  return *batch;
}

static Values *
first_crops (Engine *engine, const guint8 *source)
{
  CcrMap out = engine->work->out;

  out.data = (void *) ccr_tensor_read (engine_crop (engine, source, 0), CCR_HOST, NULL);
  return values_read (&out);
}

Values *
crop_on_cpu (const Workload *work, const guint8 *source)
{
  g_autoptr (CcrContext) cpu = ccr_context_new (ccr_cpu_backend (), &(CcrDeviceParams){ 0 }, NULL);
  Workload exact = *work;
  Engine engine;

  exact.what.type = exact.out.type = CCR_FLOAT32;
  engine_init (&engine, &exact, cpu, CCR_CONV_AUTO);
  Values *values = first_crops (&engine, source);
  engine_clear (&engine);
  return values;
}

static void
check (Engine *engine)
{
  const Workload *work = engine->work;
  g_autofree guint8 *source = g_malloc (work->source_bytes);

  CHECK (cudaMemcpy (source, work->sources, work->source_bytes, cudaMemcpyDeviceToHost));
  g_autoptr (Values) expected = crop_on_cpu (work, source);
  g_autoptr (Values) actual = first_crops (engine, work->sources);
  const gboolean half_map = work->what.stem && work->out.type == CCR_FLOAT16;

  assert_values (actual, expected, work->out.type,
                 (half_map ? 5e-3 : 1e-4) * values_largest (expected));
}

static void
run (gpointer state, gint turn)
{
  Engine *engine = state;

  engine_crop (engine, workload_source (engine->work, turn), turn);
}

void
bench_engine (const Workload *work, const char *who, CcrConvMethod method)
{
  Engine engine;

  engine_init (&engine, work, work->context, method);
  if (!work->what.brief)
    check (&engine);
  measure (work, who, run, &engine);
  engine_clear (&engine);
}
