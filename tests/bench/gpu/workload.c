#include <stdlib.h>
#include <time.h>

#include "ops/geometry/align.h"
#include "tests/bench/gpu/bench.h"

#define ROTATED_BYTES (200 << 20)
#define ROUNDS 5
#define ROUND_US 10000
#define BRIEF_ROUND_US 1500

gsize
workload_frame (const Workload *work, const guint8 *data, CcrFrame *frame)
{
  const Case *what = &work->what;
  gsize bytes = 0;

  describe_frame (frame, what->format, what->turned ? what->height : what->width,
                  what->turned ? what->width : what->height);
  frame->turn = (CcrTurn){ { false, what->turned }, what->turned };
  for (gint p = 0; p < frame->n_planes; p++) {
    frame->planes[p].data = data ? data + bytes : NULL;
    frame->planes[p].stride_bytes = frame->planes[p].row_bytes;
    bytes += (gsize) frame->planes[p].row_bytes * frame->planes[p].rows;
  }
  return bytes;
}

/* A face as high as the box, tilted by up to 20 degrees. */
static void
add_landmarks (CcrOutline *outline, CcrPoint *points, GRand *rand)
{
  const CcrBox *box = &outline->box;
  const double angle = g_rand_double_range (rand, -0.35, 0.35), scale = box->h / 112;

  ccr_arcface_landmarks (112, 112, points);
  for (gint i = 0; i < 5; i++) {
    const double x = (points[i].x - 56) * scale, y = (points[i].y - 56) * scale;

    points[i] = (CcrPoint){ box->x + box->w / 2 + x * cos (angle) - y * sin (angle),
                            box->y + box->h / 2 + x * sin (angle) + y * cos (angle) };
  }
  outline->points = points;
  outline->n_points = 5;
}

static gint
draw_height (const Case *what, GRand *rand)
{
  const double least = what->least_height, most = what->most_height;

  return what->scene == CARS
             ? (gint) lrint (least * pow (most / least, g_rand_int (rand) * 0x1p-32))
             : g_rand_int_range (rand, what->least_height, what->most_height + 1);
}

static CcrBox
draw_box (const Case *what, gboolean is_odd, GRand *rand)
{
  const gint zoom = 1 << what->zoom_shift, width = what->width / zoom, height = what->height / zoom;
  const gint tall = draw_height (what, rand);
  const gint wide =
      what->box_width ? what->box_width : (gint) lrint ((what->scene == CARS ? 1.5 : 0.4) * tall);
  const gint w = MIN (is_odd ? what->odd_width : wide, width);
  const gint h = MIN (is_odd ? what->odd_width * 2 / 3 : tall, height);
  const gint x = (gint) (g_rand_int (rand) % (width - w + 1));
  const gint y = (gint) (g_rand_int (rand) % (height - h + 1));

  return (CcrBox){ zoom * x, zoom * y, zoom * w, zoom * h };
}

static void
make_boxes (Workload *work)
{
  const Case *what = &work->what;
  g_autoptr (GRand) rand = g_rand_new_with_seed (1), tilts = g_rand_new_with_seed (2);

  work->outlines = g_new0 (CcrOutline, (gsize) BOX_SETS * what->count);
  work->points = g_new (CcrPoint, (gsize) 5 * BOX_SETS * what->count);
  for (gint i = 0; i < BOX_SETS * what->count; i++) {
    /* The odd box has another place in each set. */
    const gboolean is_odd = what->odd_width && i % what->count == i / what->count * 2 % what->count;

    work->outlines[i].box = draw_box (what, is_odd, rand);
    add_landmarks (&work->outlines[i], work->points + (gsize) 5 * i, tilts);
  }
}

double
workload_covered (const Workload *work)
{
  const gsize width = work->what.width, area = width * work->what.height;
  gsize covered = 0;

  for (gint set = 0; set < BOX_SETS; set++) {
    g_autofree guint8 *under = g_malloc0 (area);

    for (gint i = 0; i < work->what.count; i++) {
      const CcrBox *box = &workload_outlines (work, set)[i].box;

      for (gsize row = (gsize) box->y; row < (gsize) (box->y + box->h); row++)
        memset (under + row * width + (gsize) box->x, 1, (gsize) box->w);
    }
    for (gsize i = 0; i < area; i++)
      covered += under[i];
  }
  return (double) covered / (double) area / BOX_SETS;
}

Workload *
workload_new (CcrContext *context, const char *name, const Case *what)
{
  Workload *work = g_new (Workload, 1);
  const gint channels = what->map_channels ? what->map_channels : what->stem ? 64 : 3;
  CcrFrame frame;

  *work = (Workload){ .name = name,
                      .what = *what,
                      .context = context,
                      .stream = context->work_stream,
                      .out = { NULL, what->type, what->layout, what->count, channels,
                               what->sampling.crop_height, what->sampling.crop_width } };
  work->source_bytes = what->map_channels ? sizeof (float) * channels * what->width * what->height
                                          : workload_frame (work, NULL, &frame);
  work->out_bytes = ccr_map_bytes (&work->out);
  work->n_sources = (gint) (ROTATED_BYTES / MAX (work->source_bytes, 1) + 1);
  work->n_outputs = (gint) MIN (ROTATED_BYTES / MAX (work->out_bytes, 1) + 1, 64);
  CHECK (cudaMalloc ((void **) &work->sources, work->n_sources * work->source_bytes));
  CHECK (cudaMalloc ((void **) &work->outputs, work->n_outputs * work->out_bytes));
  launch_noise (work->sources, work->n_sources * work->source_bytes, what->map_channels > 0,
                work->stream);
  CHECK (cudaStreamSynchronize (work->stream));
  make_boxes (work);
  return work;
}

void
workload_free (Workload *work)
{
  CHECK (cudaFree (work->sources));
  CHECK (cudaFree (work->outputs));
  g_free (work->outlines);
  g_free (work->points);
  g_free (work);
}

guint8 *
workload_source (const Workload *work, gint turn)
{
  return work->sources + turn % work->n_sources * work->source_bytes;
}

guint8 *
workload_output (const Workload *work, gint turn)
{
  return work->outputs + turn % work->n_outputs * work->out_bytes;
}

const CcrOutline *
workload_outlines (const Workload *work, gint turn)
{
  return work->outlines + (gsize) (turn % BOX_SETS) * work->what.count;
}

double
now_us (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return 1e6 * (double) now.tv_sec + 1e-3 * (double) now.tv_nsec;
}

static int
by_value (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

double
median (double *values, gint count)
{
  qsort (values, count, sizeof *values, by_value);
  return values[count / 2];
}

void
report (const Workload *work, const char *who, double waited_us, double queued_us)
{
  g_print ("{\"case\": \"%s\", \"who\": \"%s\"", work->name, who);
  if (!isnan (waited_us))
    g_print (", \"waited_us\": %.2f", waited_us);
  g_print (", \"queued_us\": %.2f}\n", queued_us);
}

static double
time_calls (const Workload *work, Contender run, gpointer state, gint *turn, gint calls)
{
  const double start = now_us ();

  for (gint i = 0; i < calls; i++)
    run (state, (*turn)++);
  CHECK (cudaStreamSynchronize (work->stream));
  return (now_us () - start) / calls;
}

void
measure (const Workload *work, const char *who, Contender run, gpointer state)
{
  gint turn = 0;

  time_calls (work, run, state, &turn, work->n_outputs + 1);

  const double guess_us = time_calls (work, run, state, &turn, BOX_SETS);
  const double round_us = work->what.brief ? BRIEF_ROUND_US : ROUND_US;
  const gint calls = BOX_SETS * (gint) (round_us / guess_us / BOX_SETS + 1);
  g_autofree double *waited = g_new (double, calls);
  double queued[ROUNDS];
  for (gint round = 0; round < ROUNDS; round++)
    queued[round] = time_calls (work, run, state, &turn, calls);
  for (gint i = 0; i < calls && !work->what.brief; i++)
    waited[i] = time_calls (work, run, state, &turn, 1);
  report (work, who, work->what.brief ? NAN : median (waited, calls), median (queued, ROUNDS));
}
