/* bench-results: the processor time that a frame's regions and results cost, from the detector's
 * list to roiencode's line. Each figure is the least of several rounds. */
#include <time.h>

#include "gst/crops/crops-private.h"
#include "gst/infer/results.h"
#include "gst/output/lines.h"
#include "gst/regions/meta/anchor.h"
#include "gst/regions/meta/meta.h"
#include "ops/crop.h"

#define WIDTH 1920
#define HEIGHT 1080
#define MAX_REGIONS 32
#define N_FRAMES 200
#define N_ROUNDS 15

typedef enum {
  DETECT,
  TRACK,
  ATTACH,
  ENCODE,
  FREE,
  N_STEPS
} Step;

typedef struct {
  guint count;
  GstCrops *crops;
  GstCropsResult *rows[MAX_REGIONS];
  CcrRegionList *list;
  CcrResults *results;
  GstVideoInfo info;
  GstBuffer *buffer;
} Case;

static double
now_us (void)
{
  struct timespec time;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &time);
  return (double) time.tv_sec * 1e6 + (double) time.tv_nsec / 1e3;
}

static void
detect (Case *c)
{
  c->buffer = gst_buffer_new ();
  ccr_regions_read (c->list, c->buffer, WIDTH, HEIGHT);
  for (guint i = 0; i < c->count; i++) {
    CcrRegion *region =
        ccr_region_list_add (c->list, &(CcrBox){ 51.3719 * i, 80.123, 47.7, 131.9 });

    region->label = g_quark_from_static_string ("person");
    region->confidence = 0.87654f;
  }
  ccr_regions_update (c->list, c->buffer, WIDTH, HEIGHT);
}

static void
track (Case *c)
{
  ccr_regions_read (c->list, c->buffer, WIDTH, HEIGHT);
  for (guint i = 0; i < c->count; i++)
    g_array_index (c->list->regions, CcrRegion, i).track = i;
  ccr_regions_update (c->list, c->buffer, WIDTH, HEIGHT);
}

static void
attach (Case *c)
{
  const CcrSurvey survey = ccr_survey (c->buffer);
  ccr_anchor_add (&survey, "crops", 1, NULL);
  ccr_results_attach (c->results, c->buffer, &c->info, c->crops, "model", c->rows);
}

static void
encode (Case *c)
{
  static gsize last_bytes;
  g_autoptr (GString) text = g_string_sized_new (last_bytes);

  ccr_regions_read (c->list, c->buffer, WIDTH, HEIGHT);
  ccr_lines_put_jsonl (text, &(CcrLineFrame){ "gate", 1000, GST_SECOND, WIDTH, HEIGHT, c->list });
  last_bytes = text->len;
}

static void
free_frame (Case *c)
{
  gst_buffer_unref (c->buffer);
}

static GstCropsResult *
new_result (gboolean embeds)
{
  GstCropsResult draft = ccr_result_draft ("model");
  gfloat values[512];

  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    values[i] = (gfloat) ((g_random_double () + g_random_double () - 1) * 0.11);
  if (embeds) {
    draft.embedding = values;
    draft.n_embedding = G_N_ELEMENTS (values);
  } else {
    draft =
        (GstCropsResult){ "model", .class_index = 12, .label = "Volvo", .confidence = 0.81234f };
  }
  return ccr_result_new (&draft);
}

static void
measure (Case *c, const char *kind)
{
  static void (*const steps[N_STEPS]) (Case *) = { detect, track, attach, encode, free_frame };
  double least[N_STEPS];

  for (gint round = 0; round < N_ROUNDS; round++) {
    double sums[N_STEPS] = { 0 };

    for (gint i = 0; i < N_FRAMES * N_STEPS; i++) {
      const double start = now_us ();

      steps[i % N_STEPS](c);
      sums[i % N_STEPS] += (now_us () - start) / N_FRAMES;
    }
    for (gint step = 0; step < N_STEPS; step++)
      least[step] = round == 0 ? sums[step] : MIN (least[step], sums[step]);
  }
  g_print ("%2u regions, %-16s us a frame: detect %.1f, track %.1f, attach %.1f, encode %.1f, "
           "free %.1f\n",
           c->count, kind, least[DETECT], least[TRACK], least[ATTACH], least[ENCODE], least[FREE]);
}

static GstCrops *
new_crops (guint count)
{
  g_autoptr (CcrContext) context =
      ccr_context_new (ccr_cpu_backend (), &(CcrDeviceParams){ 0 }, NULL);
  g_autoptr (CcrTensor) batch = NULL;
  const CcrRows rows = ccr_rows_new (count);

  ccr_tensor_new_zeros (&batch, context, CCR_UINT8, count, NULL);
  for (guint i = 0; i < count; i++) {
    rows.packed[i] = (CcrPackedRow){ .region = i };
    rows.rests[i] = (CcrRowRest){ .region_id = (gint) i };
    rows.labels[i] = "";
  }
  return ccr_crops_new (&(GstCropsInfo){ "crops", .count = count }, rows, batch);
}

int
main (void)
{
  g_autoptr (CcrRegionList) list = ccr_region_list_new ();
  g_autoptr (CcrResults) results = ccr_results_new ();

  gst_init (NULL, NULL);
  for (gint i = 0; i < 4; i++) {
    Case c = { i % 2 ? MAX_REGIONS : 5, .list = list, .results = results };

    gst_video_info_set_format (&c.info, GST_VIDEO_FORMAT_NV12, WIDTH, HEIGHT);
    c.crops = new_crops (c.count);
    for (guint row = 0; row < c.count; row++)
      c.rows[row] = new_result (i >= 2);
    measure (&c, i >= 2 ? "embedding of 512" : "a class");
    for (guint row = 0; row < c.count; row++)
      ccr_result_unref (c.rows[row]);
    gst_crops_unref (c.crops);
  }
  return 0;
}
