#include "cuda/cudnn-library.h"

#include <dlfcn.h>

#include "ops/lock.h"

CcrCudnn ccr_cudnn;

static gboolean
refuse (GError **error)
{
  return ccr_fail (error, CCR_ERROR_UNAVAILABLE,
                   "convolution on the GPU needs cuDNN 9 on the library path (%s)", dlerror ());
}

gboolean
ccr_cudnn_load (GError **error)
{
  /* cuDNN loads its parts lazily, and aborts the process if one is missing, so they come first. */
  static const char *const names[] = {
    "libcudnn_graph.so.9",
    "libcudnn_ops.so.9",
    "libcudnn_cnn.so.9",
    "libcudnn_heuristic.so.9",
    "libcudnn_engines_precompiled.so.9",
    "libcudnn_engines_runtime_compiled.so.9",
    "libcudnn.so.9",
  };
  static CcrLock lock = PTHREAD_MUTEX_INITIALIZER;
  CCR_LOCK (&lock);
  void *library = NULL;

  if (ccr_cudnn.execute != NULL)
    return TRUE;
  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (!(library = dlopen (names[i], RTLD_LAZY)))
      return refuse (error);

  if (!(ccr_cudnn.create = dlsym (library, "cudnnCreate")) ||
      !(ccr_cudnn.destroy = dlsym (library, "cudnnDestroy")) ||
      !(ccr_cudnn.set_stream = dlsym (library, "cudnnSetStream")) ||
      !(ccr_cudnn.error_string = dlsym (library, "cudnnGetErrorString")) ||
      !(ccr_cudnn.create_descriptor = dlsym (library, "cudnnBackendCreateDescriptor")) ||
      !(ccr_cudnn.destroy_descriptor = dlsym (library, "cudnnBackendDestroyDescriptor")) ||
      !(ccr_cudnn.set = dlsym (library, "cudnnBackendSetAttribute")) ||
      !(ccr_cudnn.get = dlsym (library, "cudnnBackendGetAttribute")) ||
      !(ccr_cudnn.finalize = dlsym (library, "cudnnBackendFinalize")) ||
      !(ccr_cudnn.execute = dlsym (library, "cudnnBackendExecute")))
    return refuse (error);
  return TRUE;
}

gboolean
ccr_cudnn_check (cudnnStatus_t status, const char *action, GError **error)
{
  return status == CUDNN_STATUS_SUCCESS ||
         ccr_fail (error, CCR_ERROR_DEVICE, "cuDNN failed to %s: %s", action,
                   ccr_cudnn.error_string (status));
}
