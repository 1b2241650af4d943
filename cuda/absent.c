/* The CUDA table of a build without CUDA. */
#include "ops/backend.h"

static CcrDevice *
refuse (const CcrDeviceParams *params, GError **error)
{
  ccr_fail (error, CCR_ERROR_UNAVAILABLE,
            "this build has no CUDA back end; install the CUDA toolkit and build again");
  return NULL;
}

CcrBackend *
ccr_cuda_backend (void)
{
  static CcrBackend backend = { .name = "cuda", .open = refuse };
  return &backend;
}
