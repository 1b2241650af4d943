/* cuda/driver.c as CUDA 12.4 would build it, against a driver that this program plays. */
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#undef CUDART_VERSION
#define CUDART_VERSION 12040
#define dlopen(name, flags) dlopen (NULL, flags)
#include "cuda/driver.c" /* NOLINT(bugprone-suspicious-include) */

static int driver_version = 12010;
static CUstreamCaptureMode thread_mode;

/* clang-format off */
CUresult cuInit (unsigned flags) { return 0; }
CUresult cuGetErrorString (CUresult error, const char **pStr) { return 0; }
CUresult cuDriverGetVersion (int *driverVersion) { *driverVersion = driver_version; return 0; }
CUresult cuDeviceGetCount (int *count) { *count = 1; return 0; }
CUresult cuDeviceGet (CUdevice *device, int ordinal) { return 0; }
CUresult cuDevicePrimaryCtxRetain (CUcontext *pctx, CUdevice dev) { return 0; }
CUresult cuEventRecord (CUevent hEvent, CUstream hStream) { return 0; }
CUresult cuCtxPushCurrent (CUcontext ctx) { return 0; }
CUresult cuCtxPopCurrent (CUcontext *pctx) { return 0; }
/* clang-format on */

CUresult
cuThreadExchangeStreamCaptureMode (CUstreamCaptureMode *mode)
{
  const CUstreamCaptureMode earlier = thread_mode;

  thread_mode = *mode;
  *mode = earlier;
  return 0;
}

static void
a_driver_without_large_kernel_arguments_is_refused (void)
{
  g_autoptr (GError) error = NULL;
  CcrDevice device = { 0 };

  driver_version = 12000; /* R525 */
  g_assert_false (ccr_cuda_driver_find (&device, &error));
  g_assert_nonnull (strstr (error->message, "is for CUDA 12.0, but this build needs CUDA 12.1"));
  driver_version = 12010; /* R530 */
  g_assert_true (ccr_cuda_driver_find (&device, NULL));
}

static void
our_calls_are_relaxed_and_the_callers_capture_mode_comes_back (void)
{
  CcrDevice device = { 0 };

  g_assert_true (ccr_cuda_driver_find (&device, NULL));
  thread_mode = CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
  ccr_cuda_enter (&device);
  ccr_cuda_enter (&device);
  ccr_cuda_leave (&device);
  g_assert_cmpint (thread_mode, ==, CU_STREAM_CAPTURE_MODE_RELAXED);
  ccr_cuda_leave (&device);
  g_assert_cmpint (thread_mode, ==, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/driver/version", a_driver_without_large_kernel_arguments_is_refused);
  g_test_add_func ("/driver/capture",
                   our_calls_are_relaxed_and_the_callers_capture_mode_comes_back);
  return g_test_run ();
}
