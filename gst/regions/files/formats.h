/* One reader for each format. Each adds the rows of the reader's file, from its next line on. */
#pragma once

#include "gst/regions/files/reader.h"

/* The next line is the header. */
gboolean ccr_read_csv (CcrReader *reader, char separator, GError **error);
gboolean ccr_read_mot (CcrReader *reader, char separator, GError **error);
gboolean ccr_read_ssd (CcrReader *reader, char separator, GError **error);
gboolean ccr_read_dlstreamer (CcrReader *reader, GError **error);

/* Opens the files itself. `path` is a folder with a file for each frame, or one such file. */
gboolean ccr_read_yolo (CcrReader *reader, const char *path, gboolean pose, GError **error);
