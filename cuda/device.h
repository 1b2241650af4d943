/* The entries of the CUDA table, which ops/backend.h describes. */
#pragma once

#include <cuda_runtime_api.h>

#include "cuda/kernels/launch.h"
#include "ops/memory/context.h"

/* A context's `state`. A device's is its CcrGpu. */
typedef struct {
  gpointer cudnn;            /* its handle, made on first need */
  cudaStream_t cudnn_stream; /* the one that the handle queues on */
} CcrCudaState;

/* Turns a failure into an error: "CUDA failed to `action`: why". */
gboolean ccr_cuda_check (cudaError_t result, const char *action, GError **error);

/* driver.c */
gboolean ccr_cuda_driver_find (CcrDevice *device, GError **error);
void ccr_cuda_enter (CcrDevice *device);
void ccr_cuda_leave (CcrDevice *device);
cudaError_t ccr_cuda_launch_tiles (const CcrCropLaunch *launch, const cudaFunction_t *sizes,
                                   CcrTiledBatch *batch);
cudaError_t ccr_cuda_record (cudaEvent_t event, cudaStream_t stream);

/* crop.c */
gsize ccr_cuda_crop_scratch_bytes (gint count);
gboolean ccr_cuda_crop (CcrContext *context, const CcrCropJob *job, GError **error);
gboolean ccr_cuda_crop_sampled (CcrContext *context, const CcrSampledJob *job, GError **error);

/* tiles/cut.c. Fills in the batch from a launch whose windows are all upright. */
void ccr_cuda_cut_tiles (const CcrCropLaunch *launch, const CcrFrame *frame, gboolean is_cubic,
                         CcrTiledBatch *batch);

/* conv.c, or conv-absent.c */
gboolean ccr_cuda_conv_load (CcrContext *context, GError **error);
void ccr_cuda_conv_unload (CcrContext *context);
CcrPreparedConv *ccr_cuda_conv_new (CcrContext *context, const CcrConvShape *shape,
                                    gsize *scratch_bytes, GError **error);
gboolean ccr_cuda_conv_run (CcrContext *context, CcrPreparedConv *conv, const CcrConvJob *job,
                            GError **error);
void ccr_cuda_conv_free (CcrPreparedConv *conv);
