/* The CUDA table, with its memory, streams and events. */
#include "config.h"

#include "cuda/device.h"
#include "cuda/kernels/launch.h"
#include "cuda/model/model.h"

gboolean
ccr_cuda_check (cudaError_t result, const char *action, GError **error)
{
  if (result == cudaSuccess)
    return TRUE;
  cudaGetLastError ();
  return ccr_fail (error,
                   result == cudaErrorMemoryAllocation ? CCR_ERROR_NO_MEMORY : CCR_ERROR_DEVICE,
                   "CUDA failed to %s: %s", action, cudaGetErrorString (result));
}

static gboolean
open_device (CcrDevice *device, GError **error)
{
  CcrGpu gpu;

  if (!ccr_cuda_driver_find (device, error))
    return FALSE;

  CCR_ENTER (device);
  if (!ccr_cuda_check (ccr_load_kernels (device->id, &gpu),
                       "load the kernels that -Dcuda-archs chose", error))
    return FALSE;
  device->state = g_memdup2 (&gpu, sizeof gpu);
  return TRUE;
}

static gboolean
make_stream (gpointer *stream, GError **error)
{
  return ccr_cuda_check (cudaStreamCreateWithFlags ((cudaStream_t *) stream, cudaStreamNonBlocking),
                         "make a stream", error);
}

static gboolean
start (CcrContext *context, GError **error)
{
  context->state = g_new0 (CcrCudaState, 1);
  return make_stream (&context->own_stream, error) &&
         make_stream (&context->download_stream, error);
}

/* Failures here and in the other frees are those of a process that is ending, or were reported. */
static void
stop (CcrContext *context)
{
  ccr_cuda_conv_unload (context);
  g_clear_pointer (&context->own_stream, cudaStreamDestroy);
  g_clear_pointer (&context->download_stream, cudaStreamDestroy);
  g_free (context->state);
}

static void *
alloc (CcrDevice *device, CcrSide side, gsize bytes, GError **error)
{
  void *data = NULL;
  /* Portable, since the frames that one element offers memory for may reach another GPU's. */
  const cudaError_t result =
      side == CCR_HOST ? cudaHostAlloc (&data, bytes, cudaHostAllocPortable | cudaHostAllocMapped)
                       : cudaMalloc (&data, bytes);
  if (result == cudaSuccess)
    return data;

  g_autofree char *action = g_strdup_printf (side == CCR_HOST ? "lock %zu bytes for GPU %d"
                                                              : "allocate %zu bytes on GPU %d",
                                             bytes, device->id);
  ccr_cuda_check (result, action, error);
  return NULL;
}

static void
free_memory (CcrSide side, void *data)
{
  (side == CCR_HOST ? cudaFreeHost : cudaFree) (data);
}

static gboolean
copy (const CcrCopy *c, gpointer on, GError **error)
{
  const gboolean dense = c->to_stride_bytes == c->row_bytes && c->from_stride_bytes == c->row_bytes;

  return ccr_cuda_check (
      dense ? cudaMemcpyAsync (c->to, c->from, c->row_bytes * c->rows, cudaMemcpyDefault, on)
            : cudaMemcpy2DAsync (c->to, c->to_stride_bytes, c->from, c->from_stride_bytes,
                                 c->row_bytes, c->rows, cudaMemcpyDefault, on),
      "copy memory", error);
}

static gboolean
gather (const CcrGatherJob *job, gpointer on, GError **error)
{
  return ccr_cuda_check (ccr_launch_gather (job, on), "upload a frame", error);
}

static gboolean
stream_finish (gpointer on, GError **error)
{
  return ccr_cuda_check (cudaStreamSynchronize (on), "finish its work", error);
}

static gboolean
stream_wait (gpointer on, CcrEvent *event, GError **error)
{
  return ccr_cuda_check (cudaStreamWaitEvent (on, (cudaEvent_t) event, 0), "make a stream wait",
                         error);
}

static CcrEvent *
event_new (GError **error)
{
  cudaEvent_t event;

  return ccr_cuda_check (cudaEventCreateWithFlags (&event, cudaEventDisableTiming), "make an event",
                         error)
             ? (CcrEvent *) event
             : NULL;
}

static void
event_free (CcrEvent *event)
{
  cudaEventDestroy ((cudaEvent_t) event);
}

static gboolean
event_record (CcrEvent *event, gpointer on, GError **error)
{
  return ccr_cuda_check (ccr_cuda_record ((cudaEvent_t) event, on), "record an event", error);
}

static gboolean
event_finish (CcrEvent *event, GError **error)
{
  return ccr_cuda_check (cudaEventSynchronize ((cudaEvent_t) event), "finish its work", error);
}

static gboolean
event_is_done (CcrEvent *event)
{
  return cudaEventQuery ((cudaEvent_t) event) == cudaSuccess;
}

CcrBackend *
ccr_cuda_backend (void)
{
  static CcrBackend backend = {
    .name = "cuda",
    .open = open_device,
    .enter = ccr_cuda_enter,
    .leave = ccr_cuda_leave,
    .start = start,
    .stop = stop,
    .alloc = alloc,
    .free = free_memory,
    .crop_scratch_bytes = ccr_cuda_crop_scratch_bytes,
    .crop = ccr_cuda_crop,
    .crop_sampled = ccr_cuda_crop_sampled,
    .conv_load = ccr_cuda_conv_load,
#ifdef HAVE_CUDNN
    .conv_new = ccr_cuda_conv_new,
    .conv_run = ccr_cuda_conv_run,
    .conv_free = ccr_cuda_conv_free,
#endif
    .activates_taps = TRUE,
    .cast = ccr_cuda_cast,
    .sift = ccr_cuda_sift,
    .has_device_memory = TRUE,
    .copy = copy,
    .gather = gather,
    .stream_finish = stream_finish,
    .stream_wait = stream_wait,
    .event_new = event_new,
    .event_free = event_free,
    .event_record = event_record,
    .event_finish = event_finish,
    .event_is_done = event_is_done,
    .free_bytes = ccr_cuda_free_bytes,
    .graph_start = ccr_cuda_graph_start,
    .graph_end = ccr_cuda_graph_end,
    .graph_launch = ccr_cuda_graph_launch,
    .graph_free = ccr_cuda_graph_free,
  };
  return &backend;
}
