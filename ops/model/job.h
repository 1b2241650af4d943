/* One frame's rows on their way through a model. */
#pragma once

#include "ops/memory/tensor.h"
#include "ops/model/port.h"
#include "ops/model/sieve.h"

typedef struct {
  CcrTensor *batch;
  CcrDataType type;
  gboolean at_device; /* the batch lies on the model's GPU, or the model is on the CPU */
  gint count;         /* of rows; at least 1 */
  guint64 wanted;     /* a bit for each output to bring back */
  CcrSieve sieve;     /* or, if it has heads, the candidates to bring back */
  guint64 timeout_ns; /* for which the rows may wait for others */
} CcrJobParams;

typedef struct {
  CcrJobParams params;

  /* To be read once it is done. */
  guint8 *outputs[CCR_MAX_PORTS]; /* the rows of each that was wanted */
  GBytes **candidates;            /* for each row */
  GError *error;
  /* A run that several jobs share counts for the first of them. */
  guint runs, padded_rows;
  _Atomic guint64 bytes_downloaded;

  /* The batcher's, under its lock. */
  gint n_taken, n_finished;
  gint64 deadline_us;
  gboolean cancelled;
  GCond changed;
} CcrJob;

/* Some rows of a job. */
typedef struct {
  CcrJob *job;
  gint first, count;
} CcrSlice;

/* `outputs` describes one row of each. Takes a reference to the batch. */
CcrJob *ccr_job_new (const CcrJobParams *params, const CcrPorts *outputs, GError **error);
#define ccr_job_ref(job) g_atomic_rc_box_acquire (job)
void ccr_job_unref (CcrJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrJob, ccr_job_unref)
