/* Tells from a file's first lines what it holds, and where. */
#pragma once

#include "gst/regions/files/reader.h"

typedef struct {
  CcrFormat format;
  char separator;
  gboolean empty; /* nothing but blank lines and comments */
} CcrDialect;

/* Opens the file in the reader, and leaves it before the header or the first row, past any titles.
 * `format` is kept unless it is auto. */
gboolean ccr_sniff (CcrReader *reader, const char *path, CcrFormat format, CcrDialect *dialect,
                    GError **error);
