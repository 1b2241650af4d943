#include "ops/model/job.h"

CcrJob *
ccr_job_new (const CcrJobParams *params, const CcrPorts *outputs, GError **error)
{
  g_autoptr (CcrJob) job = g_atomic_rc_box_new0 (CcrJob);

  job->params = *params;
  job->candidates = g_new0 (GBytes *, params->count);
  g_cond_init (&job->changed);
  ccr_tensor_ref (params->batch);
  for (guint i = 0; i < outputs->count; i++) {
    const gsize bytes = ccr_port_bytes (&outputs->at[i]);

    if (params->wanted >> i & 1 && !(job->outputs[i] = g_try_malloc_n (params->count, bytes))) {
      ccr_fail (error, CCR_ERROR_NO_MEMORY,
                "there is no memory for %d outputs of %zu bytes; lower max-crops", params->count,
                bytes);
      return NULL;
    }
  }
  return g_steal_pointer (&job);
}

static void
clear_job (gpointer data)
{
  CcrJob *job = data;

  for (guint i = 0; i < CCR_MAX_PORTS; i++)
    g_free (job->outputs[i]);
  for (gint row = 0; row < job->params.count; row++)
    g_clear_pointer (&job->candidates[row], g_bytes_unref);
  g_free (job->candidates);
  g_clear_error (&job->error);
  g_cond_clear (&job->changed);
  ccr_tensor_unref (job->params.batch);
}

void
ccr_job_unref (CcrJob *job)
{
  g_atomic_rc_box_release_full (job, clear_job);
}
