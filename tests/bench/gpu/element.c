/* The element as users meet it, behind roiattach: from pushing a buffer until a consumer's stream
 * has the crops, and the time a frame when nobody waits. */
#include <glib/gstdio.h>
#include <gst/check/gstharness.h>

#include "gst/crops/crops.h"
#include "tests/bench/gpu/bench.h"

#define CALLS 300
/* So many frames get their regions ahead, and are then timed together. */
#define RUN 32

typedef enum {
  PAGEABLE,
  POOL,
  CUDA_MEMORY,
} Memory;

typedef struct {
  const Workload *work;
  GstHarness *harness, *attacher;
  GPtrArray *frames; /* of GstBuffer */
  GPtrArray *held;   /* of GstCrops, so that outputs take turns */
  GPtrArray *passed; /* of GstBuffer, whose regions are not the element's to free */
  gboolean waits;
  double ready_us;
} Stage;

static char *
caps_of (const Workload *work, Memory memory)
{
  return g_strdup_printf (
      "video/x-raw%s,format=NV12,width=%d,height=%d,colorimetry=bt601,framerate=25/1",
      memory == CUDA_MEMORY ? "(memory:CUDAMemory)" : "", work->what.width, work->what.height);
}

static GstBufferPool *
offered_pool (GstHarness *harness)
{
  g_autoptr (GstCaps) caps = gst_pad_get_current_caps (harness->srcpad);
  g_autoptr (GstQuery) query = gst_query_new_allocation (caps, TRUE);
  GstBufferPool *pool = NULL;

  g_assert_true (gst_pad_peer_query (harness->srcpad, query));
  gst_query_parse_nth_allocation_pool (query, 0, &pool, NULL, NULL, NULL);
  g_assert_true (gst_buffer_pool_set_active (pool, TRUE));
  return pool;
}

/* NULL where GStreamer has no CUDA elements. */
static GstHarness *
open_uploader (const Stage *stage)
{
  g_autoptr (GstContext) context =
      gst_element_get_context (stage->harness->element, "gst.cuda.context");
  GstElement *element = context ? gst_element_factory_make ("cudaupload", NULL) : NULL;
  g_autofree char *from = caps_of (stage->work, PAGEABLE);
  g_autofree char *to = caps_of (stage->work, CUDA_MEMORY);

  if (element == NULL)
    return NULL;
  gst_element_set_context (element, context);

  GstHarness *uploader = gst_harness_new_with_element (element, "sink", "src");
  gst_harness_set_caps_str (uploader, from, to);
  gst_object_unref (element);
  return uploader;
}

static void
make_frames (Stage *stage, Memory memory)
{
  const Workload *work = stage->work;
  g_autoptr (GstBufferPool) pool = memory == POOL ? offered_pool (stage->harness) : NULL;
  GstHarness *uploader = memory == CUDA_MEMORY ? open_uploader (stage) : NULL;

  for (gint i = 0; i < work->n_sources && (memory != CUDA_MEMORY || uploader != NULL); i++) {
    GstBuffer *frame = pool ? NULL : gst_buffer_new_allocate (NULL, work->source_bytes, NULL);
    GstMapInfo map;

    if (pool != NULL)
      CHECK (gst_buffer_pool_acquire_buffer (pool, &frame, NULL));
    g_assert_true (gst_buffer_map (frame, &map, GST_MAP_WRITE));
    CHECK (cudaMemcpy (map.data, workload_source (work, i), work->source_bytes,
                       cudaMemcpyDeviceToHost));
    gst_buffer_unmap (frame, &map);
    g_ptr_array_add (stage->frames, uploader ? gst_harness_push_and_pull (uploader, frame) : frame);
  }
  g_clear_pointer (&uploader, gst_harness_teardown);
  if (pool != NULL)
    gst_buffer_pool_set_active (pool, FALSE);
}

static gboolean
remove_crops (GstBuffer *buffer, GstMeta **meta, gpointer unused)
{
  static GType crops, tensors;

  if (crops == 0) {
    crops = gst_meta_get_info (GST_CROPS_META_NAME)->api;
    tensors = g_type_from_name ("GstTensorMetaAPI");
  }
  if ((*meta)->info->api == crops || (*meta)->info->api == tensors)
    *meta = NULL;
  return TRUE;
}

/* Stands in for the next element. */
static GstFlowReturn
consume (GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
  Stage *stage = pad->chaindata;
  cudaStream_t stream = stage->work->stream;
  GstCrops *crops = gst_crops_from_buffer (buffer, NULL);

  if (stage->waits && stage->work->what.count > 0) {
    g_assert_nonnull (gst_crops_acquire_device (crops, stream, NULL));
    CHECK (cudaStreamSynchronize (stream));
  }
  stage->ready_us = now_us ();

  if (stage->waits)
    gst_crops_release_device (crops, stream);
  gst_buffer_foreach_meta (buffer, remove_crops, NULL);
  g_ptr_array_add (stage->passed, buffer);
  g_ptr_array_add (stage->held, crops);
  if (stage->held->len > (guint) stage->work->n_outputs)
    g_ptr_array_remove_index (stage->held, 0);
  return GST_FLOW_OK;
}

/* A roiattach whose frame n has the workload's boxes of turn n. */
static GstHarness *
open_attacher (const Workload *work, const char *caps)
{
  g_autoptr (GString) rows = g_string_new ("frame,x,y,w,h,label,confidence\n");
  g_autofree char *path = NULL;

  for (gint turn = 0; turn < BOX_SETS; turn++) {
    for (gint i = 0; i < work->what.count; i++) {
      const CcrBox *box = &workload_outlines (work, turn)[i].box;
      g_string_append_printf (rows, "%d,%.17g,%.17g,%.17g,%.17g,person,0.9\n", turn, box->x, box->y,
                              box->w, box->h);
    }
  }
  g_close (g_file_open_tmp ("boxes-XXXXXX.csv", &path, NULL), NULL);
  g_assert_true (g_file_set_contents (path, rows->str, -1, NULL));

  g_autofree char *line = g_strdup_printf ("roiattach location=%s first-frame=0", path);
  GstHarness *attacher = gst_harness_new_parse (line);
  gst_harness_set_caps_str (attacher, caps, caps);
  g_remove (path);
  return attacher;
}

static GstBuffer *
frame_with_regions (Stage *stage, gint turn)
{
  GstBuffer *buffer = gst_buffer_copy (stage->frames->pdata[turn % stage->frames->len]);

  GST_BUFFER_PTS (buffer) = turn % BOX_SETS * (GST_SECOND / 25);
  return gst_harness_push_and_pull (stage->attacher, buffer);
}

/* Microseconds a frame for `count` from `turn` on, of which the consumer waits for the last. */
static double
push (Stage *stage, gint turn, gint count)
{
  GstBuffer *buffers[RUN];

  g_ptr_array_set_size (stage->passed, 0);
  for (gint i = 0; i < count; i++)
    buffers[i] = frame_with_regions (stage, turn + i);

  const double start = now_us ();
  for (gint i = 0; i < count; i++) {
    stage->waits = i == count - 1;
    CHECK (gst_pad_push (stage->harness->srcpad, buffers[i]));
  }
  return (stage->ready_us - start) / count;
}

static void
check (Stage *stage)
{
  const Workload *work = stage->work;
  CcrMap out = work->out;
  GstMapInfo map;

  push (stage, 0, 1);

  GstCrops *crops = stage->held->pdata[stage->held->len - 1];
  g_assert_cmpint (gst_crops_get_info (crops)->count, ==, work->what.count);
  if (work->what.count == 0)
    return;

  g_autofree guint8 *source = g_malloc (work->source_bytes);
  CHECK (cudaMemcpy (source, work->sources, work->source_bytes, cudaMemcpyDeviceToHost));
  g_assert_true (gst_memory_map (gst_crops_get_memory (crops), &map, GST_MAP_READ));
  out.data = map.data;
  g_autoptr (Values) actual = values_read (&out), expected = crop_on_cpu (work, source);
  /* The workload's colour matrix is rounded to three digits, and the element's is not. */
  assert_values (actual, expected, out.type, 0.5 / imagenet.std[0]);
  gst_memory_unmap (map.memory, &map);
}

static guint64
allocations (const Stage *stage)
{
  g_autoptr (GstStructure) stats = NULL;
  guint64 count = 0;

  g_object_get (stage->harness->element, "stats", &stats, NULL);
  gst_structure_get_uint64 (stats, "allocations", &count);
  return count;
}

static void
time_stage (Stage *stage, const char *who)
{
  double waited[CALLS], queued[CALLS];

  check (stage);
  for (gint i = 0; i < 2 * stage->work->n_sources; i += RUN)
    push (stage, i, RUN);

  const guint64 before = allocations (stage);
  for (gint i = 0; i < CALLS; i++)
    waited[i] = push (stage, i, 1);
  for (gint i = 0; i < CALLS; i++)
    queued[i] = push (stage, i * RUN, RUN);
  report (stage->work, who, median (waited, CALLS), median (queued, CALLS));
  g_print ("{\"case\": \"%s\", \"who\": \"%s\", \"allocations\": %" G_GUINT64_FORMAT "}\n",
           stage->work->name, who, allocations (stage) - before);
}

static void
upload (gpointer state, gint turn)
{
  const Stage *stage = state;
  GstBuffer *frame = stage->frames->pdata[turn % stage->frames->len];
  GstMapInfo map;

  gst_buffer_map (frame, &map, GST_MAP_READ);
  CHECK (cudaMemcpyAsync (workload_source (stage->work, turn), map.data, stage->work->source_bytes,
                          cudaMemcpyHostToDevice, stage->work->stream));
  gst_buffer_unmap (frame, &map);
}

void
bench_element (const Workload *work, gboolean also_from_host)
{
  static const char *const names[][2] = { { "element, pageable", "bare upload, pageable" },
                                          { "element, pinned", "bare upload, pinned" },
                                          { "element, CUDAMemory", NULL } };
  const Case *what = &work->what;
  g_autofree char *line = g_strdup_printf (
      "cudacropresize backend=cuda width=%d height=%d data-type=float16 normalize=imagenet "
      "convention=%s interpolation=%s fit=%s",
      work->out.width, work->out.height,
      what->sampling.convention == CCR_PIL_RESIZE ? "pil-resize" : "cv2-resize",
      what->sampling.interpolation == CCR_BICUBIC ? "bicubic" : "bilinear",
      what->fit == CCR_FIT_LETTERBOX ? "letterbox" : "stretch");

  for (Memory memory = also_from_host ? PAGEABLE : CUDA_MEMORY; memory <= CUDA_MEMORY; memory++) {
    g_autoptr (GstElement) element = gst_parse_launch (line, NULL);
    g_autofree char *caps = caps_of (work, memory);
    g_autoptr (GPtrArray) frames =
        g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
    g_autoptr (GPtrArray) held = g_ptr_array_new_with_free_func ((GDestroyNotify) gst_crops_unref);
    g_autoptr (GPtrArray) passed =
        g_ptr_array_new_with_free_func ((GDestroyNotify) gst_buffer_unref);
    Stage stage = { work,
                    gst_harness_new_with_element (element, "sink", "src"),
                    open_attacher (work, caps),
                    frames,
                    held,
                    .passed = passed };

    gst_pad_set_chain_function_full (stage.harness->sinkpad, consume, &stage, NULL);

    gst_harness_set_caps_str (stage.harness, caps, caps);
    make_frames (&stage, memory);
    if (frames->len > 0)
      time_stage (&stage, names[memory][0]);
    else
      g_printerr ("%s: GStreamer has no CUDA memory here\n", work->name);
    if (names[memory][1] != NULL && work->what.count > 0)
      measure (work, names[memory][1], upload, &stage);
    gst_harness_teardown (stage.attacher);
    gst_harness_teardown (stage.harness);
  }
}
