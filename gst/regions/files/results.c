/* A region's results, from the JSON that roiencode writes for them. */
#include "gst/regions/files/json.h"

/* What a draft points to, until the result has copied it. */
typedef GPtrArray Scratch;

static gpointer
allocate (Scratch *scratch, gsize count, gsize item_bytes)
{
  g_ptr_array_add (scratch, g_malloc0_n (count + 1, item_bytes));
  return scratch->pdata[scratch->len - 1];
}

static GstCropsClass
read_class (CcrReader *reader, JsonNode *object)
{
  return (GstCropsClass){ (gint) ccr_json_count (reader, object, "class", G_MAXINT),
                          ccr_json_string (reader, object, "label"),
                          ccr_json_real (reader, ccr_json_member (object, "confidence"),
                                         "confidence") };
}

static void
read_top (CcrReader *reader, JsonNode *array, GstCropsResult *draft, Scratch *scratch)
{
  GstCropsClass *top = allocate (scratch, draft->n_top = ccr_json_length (array), sizeof *top);

  for (guint i = 0; i < draft->n_top; i++) {
    if (!JSON_NODE_HOLDS_OBJECT (ccr_json_element (array, i)))
      ccr_refuse (reader, "\"top\" holds something other than objects with a class");
    top[i] = read_class (reader, ccr_json_element (array, i));
  }
  draft->top = top;
}

static void
read_embedding (CcrReader *reader, JsonNode *array, GstCropsResult *draft, Scratch *scratch)
{
  gfloat *values = allocate (scratch, draft->n_embedding = ccr_json_length (array), sizeof *values);

  for (guint i = 0; i < draft->n_embedding; i++)
    values[i] =
        (gfloat) ccr_json_real (reader, ccr_json_element (array, i), "an embedding's value");
  draft->embedding = values;
}

static void
read_points (CcrReader *reader, JsonNode *array, GstCropsResult *draft, Scratch *scratch)
{
  GstCropsPoint *points =
      allocate (scratch, draft->n_points = ccr_json_length (array), sizeof *points);
  double v[3];

  for (guint i = 0; i < draft->n_points; i++) {
    ccr_json_reals (reader, ccr_json_element (array, i), "a result's point", v, 3);
    points[i] = (GstCropsPoint){ v[0], v[1], v[2] };
  }
  draft->points = points;
}

/* Collects the values of nested arrays, which must all have the output's shape. */
static void
flatten (CcrReader *reader, JsonNode *node, const GstCropsOutput *output, guint depth,
         GPtrArray *values)
{
  const gboolean is_array = JSON_NODE_HOLDS_ARRAY (node);

  if (is_array != (depth < output->rank) ||
      (is_array && ccr_json_length (node) != output->dims[depth]))
    ccr_refuse (reader, "the output \"%s\" is not a tensor of up to 8 dimensions",
                ccr_excerpt (output->name).text);
  else if (!is_array)
    g_ptr_array_add (values, node);
  for (guint i = 0; i < ccr_json_length (node) && reader->text.error == NULL; i++)
    flatten (reader, ccr_json_element (node, i), output, depth + 1, values);
}

/* Some tools put 64-bit integers in quotes, so that JavaScript does not round them. */
static gboolean
read_integer (JsonNode *node, gint64 *integer)
{
  const GType type = json_node_get_value_type (node);

  if (type == G_TYPE_STRING)
    return g_ascii_string_to_signed (json_node_get_string (node), 10, G_MININT64, G_MAXINT64,
                                     integer, NULL);
  if (type == G_TYPE_INT64)
    *integer = json_node_get_int (node);
  return type == G_TYPE_INT64;
}

/* It holds integers if no number has a point. */
static GstCropsOutput
read_output (CcrReader *reader, const char *name, JsonNode *tensor, Scratch *scratch)
{
  GstCropsOutput output = { .name = name };
  const guint most_rank = G_N_ELEMENTS (output.dims);
  g_autoptr (GPtrArray) values = g_ptr_array_new ();

  for (JsonNode *node = tensor; node && JSON_NODE_HOLDS_ARRAY (node) && output.rank != most_rank;) {
    output.dims[output.rank++] = ccr_json_length (node);
    node = ccr_json_length (node) > 0 ? ccr_json_element (node, 0) : NULL;
  }
  flatten (reader, tensor, &output, 0, values);

  gpointer data = allocate (scratch, values->len, sizeof (gint64));
  gboolean whole = values->len > 0;
  for (guint i = 0; whole && i < values->len; i++)
    whole = read_integer (values->pdata[i], (gint64 *) data + i);
  for (guint i = 0; !whole && i < values->len; i++)
    ((gfloat *) data)[i] = (gfloat) ccr_json_real (reader, values->pdata[i], "an output's value");
  output.type = whole ? GST_CROPS_VALUE_INT64 : GST_CROPS_VALUE_FLOAT32;
  output.data = data;
  return output;
}

static void
read_outputs (CcrReader *reader, JsonNode *node, GstCropsResult *draft, Scratch *scratch)
{
  JsonObject *object = json_node_get_object (node);
  GstCropsOutput *outputs = allocate (scratch, json_object_get_size (object), sizeof *outputs);
  JsonObjectIter iter;
  const char *name;

  json_object_iter_init_ordered (&iter, object);
  for (JsonNode *tensor; json_object_iter_next_ordered (&iter, &name, &tensor);)
    outputs[draft->n_outputs++] = read_output (reader, name, tensor, scratch);
  draft->outputs = outputs;
}

static void
read_result (CcrReader *reader, const char *name, JsonNode *object)
{
  static const struct {
    const char *key;
    JsonNodeType type;
    void (*read) (CcrReader *reader, JsonNode *node, GstCropsResult *draft, Scratch *scratch);
  } parts[] = { { "top", JSON_NODE_ARRAY, read_top },
                { "embedding", JSON_NODE_ARRAY, read_embedding },
                { "points", JSON_NODE_ARRAY, read_points },
                { "outputs", JSON_NODE_OBJECT, read_outputs } };
  g_autoptr (GPtrArray) scratch = g_ptr_array_new_with_free_func (g_free);
  const GstCropsClass best = read_class (reader, object);
  JsonNode *reused = ccr_json_member (object, "reused");
  GstCropsResult draft = { .name = name,
                           .class_index = best.index,
                           .label = best.label,
                           .confidence = best.confidence,
                           .text = ccr_json_string (reader, object, "text") };

  if (reused != NULL && json_node_get_value_type (reused) != G_TYPE_BOOLEAN)
    ccr_refuse (reader, "\"reused\" is neither true nor false");
  else
    draft.reused = reused != NULL && json_node_get_boolean (reused);
  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++) {
    JsonNode *part = ccr_json_typed (reader, object, parts[i].key, parts[i].type);

    if (part != NULL)
      parts[i].read (reader, part, &draft, scratch);
  }
  if (reader->text.error != NULL)
    return;

  GstCropsResult *result = ccr_result_new (&draft);
  g_ptr_array_add (reader->detections->results, result);
  if ((reader->result_bytes += g_atomic_rc_box_get_size (result)) > CCR_MAX_RESULT_BYTES)
    ccr_refuse (reader,
                "the results take more than the limit of 2 GiB; split the file and the video");
}

void
ccr_results_read (CcrReader *reader, JsonNode *object)
{
  JsonObjectIter iter;
  const char *name;

  if (object == NULL)
    return;
  if (json_object_get_size (json_node_get_object (object)) > CCR_MAX_RESULTS)
    ccr_refuse (reader, "a region has more than the limit of %d results", CCR_MAX_RESULTS);
  json_object_iter_init_ordered (&iter, json_node_get_object (object));
  for (JsonNode *result;
       reader->text.error == NULL && json_object_iter_next_ordered (&iter, &name, &result);) {
    if (JSON_NODE_HOLDS_OBJECT (result))
      read_result (reader, name, result);
    else if (!JSON_NODE_HOLDS_NULL (result))
      ccr_refuse (reader, "the result \"%s\" is not an object", ccr_excerpt (name).text);
  }
}
