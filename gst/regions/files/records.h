/* The JSON objects of a file, one at a time: one on each line, or pretty-printed, or in an array.
 */
#pragma once

#include <json-glib/json-glib.h>

#include "gst/regions/files/lines.h"

/* `record` lasts for the call, during which `lines` is on its last line. */
typedef gboolean (*CcrRecordFunc) (JsonObject *record, gpointer data, GError **error);

gboolean ccr_records_foreach (CcrLines *lines, CcrRecordFunc func, gpointer data, GError **error);
