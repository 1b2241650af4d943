#include "ops/error.h"

GQuark
ccr_error_quark (void)
{
  return g_quark_from_static_string ("ccr-error");
}

gboolean
ccr_fail (GError **error, CcrError code, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_propagate_error (error, g_error_new_valist (CCR_ERROR, (gint) code, format, args));
  va_end (args);
  return FALSE;
}
