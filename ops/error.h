/* The errors of ops/ and its back ends. A message is a sentence for the user. */
#pragma once

#include <glib.h>

#define CCR_ERROR (g_quark_from_static_string ("ccr-error"))

typedef enum {
  CCR_ERROR_INVALID,     /* a setting, an argument or a file's content */
  CCR_ERROR_UNAVAILABLE, /* no driver, device or library */
  CCR_ERROR_NO_MEMORY,
  CCR_ERROR_DEVICE, /* a call to the device failed */
} CcrError;

/* Sets `error` and returns FALSE. */
gboolean ccr_fail (GError **error, CcrError code, const char *format, ...) G_GNUC_PRINTF (3, 4)
    __attribute__ ((cold));
