/* Making and freeing a structure's fields takes several times as long as changing their values, and
 * about as long as placing all of a frame's boxes. So a few descriptions are kept, empty. */
#include "gst/crops/description.h"

#include <stdatomic.h>
#include <string.h>

#include "gst/crops/crops-private.h"
#include "gst/crops/nicks.h"
#include "gst/regions/fields.h"

#define N_SPARES 8

/* A description ends before BATCH if there are no crops, and before LABELS if none has a label. */
enum {
  CROPS,
  COUNT,
  CHANNELS,
  HEIGHT,
  WIDTH,
  FRAME_WIDTH,
  FRAME_HEIGHT,
  DATA_TYPE,
  LAYOUT,
  COLOR,
  FEATURES,
  MEAN,
  STD,
  BATCH,
  TENSOR,
  ROWS,
  LABELS,
  N_FIELDS
};

static GstStructure *_Atomic spares[N_FIELDS + 1][N_SPARES]; /* by their number of fields */
static GType types[N_FIELDS];

void
ccr_description_init (void)
{
  for (gint i = 0; i < N_FIELDS; i++)
    types[i] = i >= DATA_TYPE && i <= COLOR ? G_TYPE_STRING : G_TYPE_UINT;
  types[CROPS] = GST_TYPE_CROPS;
  types[FEATURES] = G_TYPE_BOOLEAN;
  types[MEAN] = types[STD] = types[ROWS] = G_TYPE_BYTES;
  types[TENSOR] = GST_TYPE_BUFFER;
  types[LABELS] = G_TYPE_STRV;
}

static GstStructure *
take_empty (guint n_fields)
{
  static const char *const names[N_FIELDS] = { "crops",  "count",       "channels",     "height",
                                               "width",  "frame-width", "frame-height", "data-type",
                                               "layout", "color",       "features",     "mean",
                                               "std",    "batch",       "tensor",       "rows",
                                               "labels" };
  GstStructure *empty;

  for (gint i = 0; i < N_SPARES; i++)
    if (spares[n_fields][i] != NULL && (empty = atomic_exchange (&spares[n_fields][i], NULL)))
      return empty;
  empty = gst_structure_new_empty ("crops");
  for (guint i = 0; i < n_fields; i++)
    gst_structure_take_value (empty, names[i], &(GValue){ .g_type = types[i] });
  return empty;
}

static void
set_levels (GValue *value, const gdouble levels[3])
{
  GBytes *bytes = value->data[0].v_pointer;
  gsize size = 0;
  gconstpointer old = bytes != NULL ? g_bytes_get_data (bytes, &size) : NULL;

  if (size != 3 * sizeof *levels || memcmp (old, (gconstpointer) levels, size) != 0)
    g_value_take_boxed (value, g_bytes_new (levels, 3 * sizeof *levels));
}

GstStructure *
ccr_description_new (GstCrops *crops)
{
  const GstCropsInfo *info = gst_crops_get_info (crops);
  const char **labels = ccr_crops_get_labels (crops);
  const guint n_fields = info->count == 0 ? BATCH : labels == NULL ? LABELS : N_FIELDS;
  const CcrNicks nicks = ccr_crops_nicks (info);
  GstStructure *description = take_empty (n_fields);
  GValue *values[N_FIELDS];

  ccr_fields_list (description, values, n_fields);
  values[CROPS]->data[0].v_pointer = gst_crops_ref (crops);
  values[COUNT]->data[0].v_uint = info->count;
  values[CHANNELS]->data[0].v_uint = info->channels;
  values[HEIGHT]->data[0].v_uint = info->height;
  values[WIDTH]->data[0].v_uint = info->width;
  values[FRAME_WIDTH]->data[0].v_uint = info->frame_width;
  values[FRAME_HEIGHT]->data[0].v_uint = info->frame_height;
  g_value_set_interned_string (values[DATA_TYPE], nicks.data_type);
  g_value_set_interned_string (values[LAYOUT], nicks.layout);
  g_value_set_interned_string (values[COLOR], nicks.color);
  g_value_set_boolean (values[FEATURES], info->features);
  set_levels (values[MEAN], info->mean);
  set_levels (values[STD], info->std);
  if (n_fields > BATCH) {
    values[BATCH]->data[0].v_uint = (guint) info->dims[0];
    values[TENSOR]->data[0].v_pointer = gst_buffer_ref (ccr_crops_get_buffer (crops));
    values[ROWS]->data[0].v_pointer = ccr_crops_ref_packed (crops);
  }
  /* The structure holds the crops, and a copy of it copies these. */
  if (n_fields > LABELS)
    g_value_set_static_boxed (values[LABELS], labels);
  return description;
}

static void
let_go (GValue *value, GDestroyNotify unref)
{
  if (value->data[0].v_pointer != NULL && !(value->data[1].v_uint & G_VALUE_NOCOPY_CONTENTS))
    unref (value->data[0].v_pointer);
  *value = (GValue){ .g_type = value->g_type };
}

void
ccr_description_free (GstStructure *description)
{
  const guint n_fields = gst_structure_n_fields (description);
  gboolean fits = n_fields == BATCH || n_fields == LABELS || n_fields == N_FIELDS;
  GValue *values[N_FIELDS];

  if (fits)
    ccr_fields_list (description, values, n_fields);
  for (guint i = 0; fits && i < n_fields; i++)
    fits = G_VALUE_TYPE (values[i]) == types[i];
  if (fits && n_fields > LABELS)
    let_go (values[LABELS], (GDestroyNotify) g_strfreev);
  if (fits && n_fields > BATCH) {
    let_go (values[ROWS], (GDestroyNotify) g_bytes_unref);
    let_go (values[TENSOR], (GDestroyNotify) gst_mini_object_unref);
  }
  if (fits)
    let_go (values[CROPS], (GDestroyNotify) gst_crops_unref);
  for (gint i = 0; fits && i < N_SPARES; i++)
    if (spares[n_fields][i] == NULL &&
        atomic_compare_exchange_strong (&spares[n_fields][i], &(GstStructure *){ NULL },
                                        description))
      return;
  gst_structure_free (description);
}
