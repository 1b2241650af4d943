/* The GPU benchmark: a workload, and the contenders that are timed on it. */
#pragma once

#include "ops/plan.h"
#include "tests/bench/gpu/kernels.h"
#include "tests/unit/inputs.h"

#define BOX_SETS 16
#define CHECK(call) g_assert_cmpint ((call), ==, 0)

typedef struct {
  gint width, height;
  Format format;
  gint map_channels; /* a float32 map instead of a frame */
  gboolean stem;     /* convolve first */
  gint count, least_height, most_height;
  CcrSampling sampling;
  CcrAlign align;
  gboolean in_levels; /* instead of ImageNet-normalised */
  CcrDataType type;
  CcrLayout layout;
} Case;

/* Enough sources and outputs take turns that none stays in cache. */
typedef struct {
  const char *name;
  Case what;
  CcrContext *context;
  cudaStream_t stream;
  CcrMap out; /* without data */
  gsize source_bytes, out_bytes;
  gint n_sources, n_outputs;
  guint8 *sources, *outputs; /* at the device, end to end */
  CcrOutline *outlines;      /* BOX_SETS times `count` */
  CcrPoint *points;
  double covered; /* the share of the frame under the boxes, on average */
} Workload;

Workload *workload_new (CcrContext *context, const char *name, const Case *what);
void workload_free (Workload *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (Workload, workload_free)

guint8 *workload_source (const Workload *work, gint turn);
guint8 *workload_output (const Workload *work, gint turn);
const CcrOutline *workload_outlines (const Workload *work, gint turn);

/* The frame whose planes lie end to end at `data`. Returns its bytes. */
gsize workload_frame (const Workload *work, const guint8 *data, CcrFrame *frame);

/* Queues one call's work on the workload's stream. */
typedef void (*Contender) (gpointer state, gint turn);

double now_us (void);
double median (double *values, gint count);

/* Prints a line of JSON. A time that was not taken is NaN. */
void report (const Workload *work, const char *who, double waited_us, double queued_us);

/* Times a contender, waited and queued, and reports it. */
void measure (const Workload *work, const char *who, Contender run, gpointer state);

/* What the CPU back end makes of a source on the host and the first set of boxes. */
Values *crop_on_cpu (const Workload *work, const guint8 *source);

/* Each checks its output, then measures. */
void bench_engine (const Workload *work, const char *who, CcrConvMethod method);
void bench_npp (const Workload *work);
void bench_element (const Workload *work);
