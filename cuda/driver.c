/* Finds the driver and a device's primary context. The driver is loaded by name, so that one
 * binary runs with it and without. */
#include <cuda.h>
#include <dlfcn.h>

#include "cuda/device.h"

#define MAX_DEVICES 256
/* A driver runs any toolkit of its major version, but kernel arguments over 4 KB came with 12.1. */
#define NEEDED_VERSION MAX (CUDART_VERSION / 1000 * 1000, 12010)

static struct {
  __typeof__ (cuInit) *init;
  __typeof__ (cuGetErrorString) *error_string;
  __typeof__ (cuDriverGetVersion) *version;
  __typeof__ (cuDeviceGetCount) *count;
  __typeof__ (cuDeviceGet) *device;
  __typeof__ (cuDevicePrimaryCtxRetain) *retain;
  __typeof__ (cuThreadExchangeStreamCaptureMode) *swap_capture_mode;
  __typeof__ (cuLaunchKernelEx) *launch;
  __typeof__ (cuEventRecord) *record;
  __typeof__ (cuCtxPushCurrent) *push;
  __typeof__ (cuCtxPopCurrent) *pop;
} driver;

static GMutex lock;

/* Retained until the process ends, as the CUDA runtime does: starting one takes 200 ms, and
 * decoders' frames in it may outlive every element. */
static CUcontext primaries[MAX_DEVICES];

static gboolean
load (GError **error)
{
  if (driver.pop != NULL)
    return TRUE;

  void *library = dlopen ("libcuda.so.1", RTLD_NOW);
  if (library == NULL)
    return ccr_fail (error, CCR_ERROR_UNAVAILABLE, "no NVIDIA driver is installed (%s)",
                     dlerror ());
  /* A driver without it is refused for its version, which says more. */
  driver.launch = dlsym (library, "cuLaunchKernelEx");
  if (!(driver.init = dlsym (library, "cuInit")) ||
      !(driver.error_string = dlsym (library, "cuGetErrorString")) ||
      !(driver.version = dlsym (library, "cuDriverGetVersion")) ||
      !(driver.count = dlsym (library, "cuDeviceGetCount")) ||
      !(driver.device = dlsym (library, "cuDeviceGet")) ||
      !(driver.retain = dlsym (library, "cuDevicePrimaryCtxRetain")) ||
      !(driver.swap_capture_mode = dlsym (library, "cuThreadExchangeStreamCaptureMode")) ||
      !(driver.record = dlsym (library, "cuEventRecord")) ||
      !(driver.push = dlsym (library, "cuCtxPushCurrent_v2")) ||
      !(driver.pop = dlsym (library, "cuCtxPopCurrent_v2")))
    return ccr_fail (error, CCR_ERROR_UNAVAILABLE, "the NVIDIA driver is too old (%s)", dlerror ());
  return TRUE;
}

static gboolean
check (CUresult result, GError **error)
{
  const char *reason = NULL;

  if (result == CUDA_SUCCESS)
    return TRUE;
  driver.error_string (result, &reason);
  return ccr_fail (error, CCR_ERROR_UNAVAILABLE, "the NVIDIA driver offers no GPU: %s (%d)",
                   reason ? reason : "it is only a stub", result);
}

gboolean
ccr_cuda_driver_find (CcrDevice *device, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  int version = 0, count = 0;
  CUdevice handle;

  if (!load (error) || !check (driver.init (0), error) ||
      !check (driver.version (&version), error) || !check (driver.count (&count), error))
    return FALSE;
  if (version < NEEDED_VERSION)
    return ccr_fail (error, CCR_ERROR_UNAVAILABLE,
                     "the NVIDIA driver is for CUDA %d.%d, but this build needs CUDA %d.%d; update "
                     "the driver%s",
                     version / 1000, version % 1000 / 10, NEEDED_VERSION / 1000,
                     NEEDED_VERSION % 1000 / 10,
                     version < 12010 ? "" : ", or build with an older toolkit");

  if (device->id >= MIN (count, MAX_DEVICES))
    return ccr_fail (error, CCR_ERROR_UNAVAILABLE,
                     "there is no GPU with cuda-device-id=%d; the driver sees %d", device->id,
                     count);
  if (primaries[device->id] == NULL &&
      (!check (driver.device (&handle, device->id), error) ||
       !check (driver.retain (&primaries[device->id], handle), error)))
    return FALSE;
  device->native = primaries[device->id];
  return TRUE;
}

/* The runtime would look the kernel up each time. Its errors have the driver's numbers. */
cudaError_t
ccr_cuda_launch_tiles (const CcrCropLaunch *launch, const cudaFunction_t *sizes,
                       CcrTiledBatch *batch)
{
  const CcrTiling *tiling = &batch->tiling;
  const gint count = batch->args.count;
  const guint rows = tiling->n_parts + (batch->args.out.batch - count) * CCR_PADDING_ROWS;
  const guint layers = (rows - 1) / CCR_MAX_LAUNCH_ROWS + 1;
  CUlaunchAttribute early = { .id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                              .value.programmaticStreamSerializationAllowed = 1 };
  const CUlaunchConfig config = {
    tiling->blocks_a_part, (rows - 1) / layers + 1, layers, CCR_TILE_THREADS,        1, 1,
    tiling->shared_bytes,  launch->stream,          &early, launch->gpu.starts_early
  };
  gint size = 0;

  while ((gsize) tiling->window_bytes > CCR_TILED_CAPACITY (size) * sizeof (CcrTiled))
    size++;
  return (cudaError_t) driver.launch (&config, sizes[size], (void *[]){ batch }, NULL);
}

cudaError_t
ccr_cuda_record (cudaEvent_t event, cudaStream_t stream)
{
  return (cudaError_t) driver.record (event, stream);
}

/* While the application captures a CUDA graph, an allocation or a wait on any thread spoils the
 * capture, unless that thread is in relaxed mode. Our streams are never part of the graph. */
static _Thread_local guint depth;
static _Thread_local CUstreamCaptureMode callers_mode;

void
ccr_cuda_enter (CcrDevice *device)
{
  driver.push (device->native);
  if (depth++ == 0) {
    callers_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    driver.swap_capture_mode (&callers_mode);
  }
}

void
ccr_cuda_leave (CcrDevice *device)
{
  CUcontext left;

  if (--depth == 0)
    driver.swap_capture_mode (&callers_mode);
  driver.pop (&left);
}
