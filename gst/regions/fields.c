#include "gst/regions/fields.h"

/* Since GStreamer 1.26, a field's name is a string and not a quark. */
#if GST_CHECK_VERSION(1, 26, 0)
typedef const GstIdStr *Field;
#define name_of gst_id_str_as_str
#define for_each_field gst_structure_foreach_id_str
#else
typedef GQuark Field;
#define name_of g_quark_to_string
#define for_each_field gst_structure_foreach
#endif

void
ccr_fields_take (GstStructure *structure, CcrField field, GValue *value)
{
  static const char *const names[CCR_N_FIELDS] = {
    "x_min",      "x_max",  "y_min", "y_max",       "confidence",
    "angle",      "id",     "label", "label_id",    "model_name",
    "layer_name", "format", "dims",  "data_buffer", "precision",
  };
#if GST_CHECK_VERSION(1, 26, 0)
  gst_structure_take_value_static_str (structure, names[field], value);
#else
  static _Atomic GQuark quarks[CCR_N_FIELDS];

  if (quarks[field] == 0)
    quarks[field] = g_quark_from_static_string (names[field]);
  gst_structure_id_take_value (structure, quarks[field], value);
#endif
}

typedef struct {
  const char *const *names;
  const GValue **values;
  guint n_names, next;
} Search;

/* Starts after the last match, since fields mostly come in the order of the names. */
static gboolean
offer (Field field, const GValue *value, gpointer data)
{
  const char *name = name_of (field);
  Search *search = data;

  for (guint tried = 0, i = search->next; tried < search->n_names; tried++, i++) {
    if (i == search->n_names)
      i = 0;
    if (ccr_names_equal (search->names[i], name)) {
      search->values[i] = value;
      search->next = i + 1;
      break;
    }
  }
  return TRUE;
}

void
ccr_fields_find (const GstStructure *structure, const char *const *names, guint n_names,
                 const GValue **values)
{
  Search search = { .names = names, .values = values, .n_names = n_names };

  for (guint i = 0; i < n_names; i++)
    values[i] = NULL;
  for_each_field (structure, offer, &search);
}

typedef struct {
  GValue **next, **end;
} Listing;

static gboolean
list_value (Field field, const GValue *value, gpointer data)
{
  Listing *listing = data;

  *listing->next++ = (GValue *) value;
  return listing->next < listing->end;
}

guint
ccr_fields_list (const GstStructure *structure, GValue **values, guint most)
{
  Listing listing = { values, values + most };

  for_each_field (structure, list_value, &listing);
  return listing.next - values;
}

G_NO_INLINE static gboolean
mix_other (const GValue *value, guint64 *hash)
{
  GVariant *variant = G_VALUE_TYPE (value) == G_TYPE_VARIANT ? g_value_get_variant (value) : NULL;
  g_autoptr (GBytes) bytes = variant ? g_variant_get_data_as_bytes (variant) : NULL;

  *hash = ccr_hash_mix (*hash, bytes ? g_bytes_hash (bytes) : G_VALUE_TYPE (value));
  return TRUE;
}

static gboolean
mix_value (Field field, const GValue *value, gpointer hash)
{
  if (G_VALUE_TYPE (value) > G_TYPE_DOUBLE)
    return mix_other (value, hash);
  *(guint64 *) hash = ccr_hash_mix (*(guint64 *) hash, value->data[0].v_uint64);
  return TRUE;
}

void
ccr_fields_hash (const GstStructure *structure, guint64 *hash)
{
  for_each_field (structure, mix_value, hash);
}
