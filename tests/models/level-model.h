/* An ONNX model for C tests. It gives the highest level of each of a crop's three channels, by
 * looking it up in a table, which on the CPU fails for levels from LEVEL_MODEL_LIMIT on. */
#pragma once

#include <glib.h>

#define LEVEL_MODEL_LIMIT 250

/* Returns the path of a new file. The model takes so many rows, or any number for 0. */
char *level_model_write (guint batch);
