/* The objects of a JSON file, one at a time. The accessors take NULL for a missing node. */
#pragma once

#include <json-glib/json-glib.h>

#include "gst/regions/files/reader.h"

#define CCR_JSON_CUT_SHORT "the JSON record is cut short; complete it or remove it"

/* Calls `func` for each object, whether they follow one another or are in an array. With
 * `in_sections`, the file is one object, and `func` gets those within it and their member's name.
 */
typedef void (*CcrRecordFunc) (CcrReader *reader, JsonNode *record, const char *section,
                               gpointer data);
void ccr_json_read (CcrReader *reader, gboolean in_sections, CcrRecordFunc func, gpointer data);

/* Whether the first object from the reader's place has this member, as far as the window shows. */
gboolean ccr_json_starts_with (const CcrReader *reader, const char *key);

/* NULL if it is missing or null. Letter case does not matter. */
JsonNode *ccr_json_member (JsonNode *object, const char *key);
guint ccr_json_length (JsonNode *array); /* 0 for anything else */
#define ccr_json_element(array, index) json_array_get_element (json_node_get_array (array), index)

/* A value as a table's cell would hold it, so that the same checks serve. */
typedef struct {
  char text[2 * CCR_MAX_LABEL_BYTES];
} CcrJsonCell;
CcrJsonCell ccr_json_cell (JsonNode *node);
#define ccr_json_text(object, key) (ccr_json_cell (ccr_json_member (object, key)).text)
#define ccr_json_number(reader, node, what)                                                        \
  ccr_read_number (reader, ccr_json_cell (node).text, what)

/* These refuse a value of another kind. For one that is missing or null, they give NULL, NULL, -1
 * and NaN. */
JsonNode *ccr_json_typed (CcrReader *reader, JsonNode *object, const char *key, JsonNodeType type);
const char *ccr_json_string (CcrReader *reader, JsonNode *object, const char *key);
gint64 ccr_json_count (CcrReader *reader, JsonNode *object, const char *key, gint64 most);
double ccr_json_real (CcrReader *reader, JsonNode *node, const char *what);

/* An array of just so many numbers. */
void ccr_json_reals (CcrReader *reader, JsonNode *array, const char *what, double *values,
                     guint count);

/* Appends to the detections' results one for each member of the object, which may be NULL. */
void ccr_results_read (CcrReader *reader, JsonNode *object);
