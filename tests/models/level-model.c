/* Protocol buffers by hand; the numbers are those of the fields in onnx.proto. */
#include "tests/models/level-model.h"

#include <unistd.h>

static GString *
add_varint (GString *message, guint64 value)
{
  for (; value >= 128; value >>= 7)
    g_string_append_c (message, (char) (value | 128));
  return g_string_append_c (message, (char) value);
}

static GString *
number (GString *message, guint field, guint64 value)
{
  return add_varint (add_varint (message ?: g_string_new (NULL), field << 3), value);
}

/* Frees the part. */
static GString *
nest (GString *message, guint field, GString *part)
{
  message = add_varint (add_varint (message ?: g_string_new (NULL), field << 3 | 2), part->len);
  g_string_append_len (message, part->str, (gssize) part->len);
  g_string_free (part, TRUE);
  return message;
}

static GString *
text (GString *message, guint field, const char *value)
{
  return nest (message, field, g_string_new (value));
}

/* N×3×side×side float32. */
static GString *
port (const char *name, guint batch, guint side)
{
  GString *shape = nest (NULL, 1, batch ? number (NULL, 1, batch) : text (NULL, 2, "N"));

  for (guint d = 0; d < 3; d++)
    nest (shape, 1, number (NULL, 1, d == 0 ? 3 : side));
  return nest (text (NULL, 1, name), 2, nest (NULL, 1, nest (number (NULL, 1, 1), 2, shape)));
}

static GString *
node (GString *inputs, const char *operator, const char * output)
{
  return text (text (inputs, 2, output), 4, operator);
}

char *
level_model_write (guint batch)
{
  GString *to_int64 = number (number (text (NULL, 1, "to"), 3, 7), 20, 2);
  GString *graph = text (NULL, 2, "levels"), *table = g_string_new (NULL);
  char *path;

  for (gint level = 0; level < LEVEL_MODEL_LIMIT; level++)
    g_string_append_len (table, (const char *) &(float){ (float) level }, sizeof (float));
  nest (graph, 1, node (text (NULL, 1, "x"), "GlobalMaxPool", "most"));
  nest (graph, 1, nest (node (text (NULL, 1, "most"), "Cast", "place"), 5, to_int64));
  nest (graph, 1, node (text (text (NULL, 1, "table"), 1, "place"), "Gather", "y"));
  nest (graph, 5,
        nest (text (number (number (NULL, 1, LEVEL_MODEL_LIMIT), 2, 1), 8, "table"), 9, table));
  nest (nest (graph, 11, port ("x", batch, 4)), 12, port ("y", batch, 1));

  g_autoptr (GString) model = nest (nest (number (NULL, 1, 8), 7, graph), 8, number (NULL, 2, 13));
  close (g_file_open_tmp ("levels-XXXXXX.onnx", &path, NULL));
  g_assert_true (g_file_set_contents (path, model->str, (gssize) model->len, NULL));
  return path;
}
