/* Reads and sets a structure's fields without a lookup in the table of quarks, which takes a global
 * lock. */
#pragma once

#include <gst/gst.h>

/* The fields that are written. */
typedef enum {
  CCR_FIELD_X_MIN,
  CCR_FIELD_X_MAX,
  CCR_FIELD_Y_MIN,
  CCR_FIELD_Y_MAX,
  CCR_FIELD_CONFIDENCE,
  CCR_FIELD_ANGLE,
  CCR_FIELD_ID,
  CCR_FIELD_LABEL,
  CCR_FIELD_LABEL_ID,
  CCR_FIELD_MODEL_NAME,
  CCR_FIELD_LAYER_NAME,
  CCR_FIELD_FORMAT,
  CCR_FIELD_DIMS,
  CCR_FIELD_DATA_BUFFER,
  CCR_FIELD_PRECISION,
  CCR_N_FIELDS,
} CcrField;

/* Takes what the value holds. */
void ccr_fields_take (GstStructure *structure, CcrField field, GValue *value);

/* Sets values[i] to the field called names[i], or to NULL. The structure owns the values. */
void ccr_fields_find (const GstStructure *structure, const char *const *names, guint n_names,
                      const GValue **values);

/* Sets `values` to those of the first fields, up to `most`, which is not 0. Returns how many. */
guint ccr_fields_list (const GstStructure *structure, GValue **values, guint most);

/* Mixes into `hash` the values that a region is read from: numbers, and variants.
 * A copy of the structure gives the same. */
void ccr_fields_hash (const GstStructure *structure, guint64 *hash);

static inline guint64
ccr_hash_mix (guint64 hash, guint64 bits)
{
  hash = (hash ^ bits) * 0x9e3779b97f4a7c15;
  return hash << 29 | hash >> 35;
}

/* Names are so short that this is done before a call to strcmp() would have begun. */
static inline gboolean
ccr_names_equal (const char *a, const char *b)
{
#pragma GCC unroll 8
  for (; *a == *b; a++, b++) {
    if (*a == '\0')
      return TRUE;
  }
  return FALSE;
}
