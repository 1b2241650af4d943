#include "tests/support/backend.h"

#include <stdlib.h>

static const CcrDeviceParams any_device = { .device_id = -1 };

const char *
test_backend_name (void)
{
  return g_strcmp0 (g_getenv ("CCR_TEST_BACKEND"), "cuda") == 0 ? "cuda" : "cpu";
}

CcrBackend *
test_backend (void)
{
  return g_str_equal (test_backend_name (), "cuda") ? ccr_cuda_backend () : ccr_cpu_backend ();
}

void
test_require_backend (void)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (CcrContext) context = ccr_context_new (test_backend (), &any_device, &error);

  if (context == NULL) {
    g_print ("skipped: %s\n", error->message);
    exit (77);
  }
  if (test_backend ()->has_device_memory)
    g_setenv ("CK_FORK", "no", TRUE);
}

CcrContext *
test_context_new (void)
{
  g_autoptr (GError) error = NULL;
  CcrContext *context = ccr_context_new (test_backend (), &any_device, &error);

  g_assert_no_error (error);
  return context;
}

char *
test_data_path (const char *name)
{
  const char *folder = g_getenv ("CCR_TEST_DATA");
  g_autofree char *path = folder ? g_build_filename (folder, name, NULL) : NULL;

  return path && g_file_test (path, G_FILE_TEST_EXISTS) ? g_steal_pointer (&path) : NULL;
}
