#include "gst/output/record.h"

#include <math.h>

#include "gst/crops/nicks.h"

#define FORMAT_VERSION 1

GString *
ccr_record_npy_header (const GstCropsInfo *info)
{
  static const char *const types[] = {
    [GST_CROPS_DATA_TYPE_FLOAT32] = G_BYTE_ORDER == G_LITTLE_ENDIAN ? "<f4" : ">f4",
    [GST_CROPS_DATA_TYPE_FLOAT16] = G_BYTE_ORDER == G_LITTLE_ENDIAN ? "<f2" : ">f2",
    [GST_CROPS_DATA_TYPE_UINT8] = "|u1",
  };
  /* The magic word, version 1.0, and two bytes for the length of what follows. */
  static const char lead[10] = { '\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, 0, 0 };

  GString *header = g_string_new_len (lead, sizeof lead);
  g_string_append_printf (
      header, "{'descr': '%s', 'fortran_order': False, 'shape': (%zu, %zu, %zu, %zu), }",
      types[info->data_type], info->dims[0], info->dims[1], info->dims[2], info->dims[3]);
  while (header->len % 64 != 63)
    g_string_append_c (header, ' ');
  g_string_append_c (header, '\n');
  const guint16 length = GUINT16_TO_LE (header->len - sizeof lead);
  return g_string_overwrite_len (header, sizeof lead - 2, (const char *) &length, 2);
}

/* Not by json-glib, whose 1.6 leaves U+001F bare, which no strict parser takes. Whatever else some
 * reader takes for the end of a line is escaped too. */
static void
append_text (GString *json, const char *bytes)
{
  if (bytes == NULL) {
    g_string_append (json, "null");
    return;
  }
  g_autofree char *text = g_utf8_make_valid (bytes, -1);
  g_string_append_c (json, '"');
  for (const char *at = text; *at != '\0'; at = g_utf8_next_char (at)) {
    const gunichar c = g_utf8_get_char (at);
    if (c == '"' || c == '\\')
      g_string_append_printf (json, "\\%c", *at);
    else if (g_unichar_iscntrl (c) || c == 0x2028 || c == 0x2029)
      g_string_append_printf (json, "\\u%04x", c);
    else
      g_string_append_unichar (json, c);
  }
  g_string_append_c (json, '"');
}

/* Reads back as the same number, in any locale. */
static void
append_number (GString *json, double value)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE] = "null";
  if (isfinite (value) &&
      g_ascii_strtod (g_ascii_formatd (digits, sizeof digits, "%.15g", value), NULL) != value)
    g_ascii_dtostr (digits, sizeof digits, value);
  g_string_append (json, digits);
}

static void
append_numbers (GString *json, const double *values, guint count)
{
  for (guint i = 0; i < count; i++) {
    g_string_append (json, i == 0 ? "[" : ", ");
    append_number (json, values[i]);
  }
  g_string_append_c (json, ']');
}

GString *
ccr_record_info (const GstCropsInfo *info)
{
  const CcrNicks nicks = ccr_crops_nicks (info);

  GString *json = g_string_new (NULL);
  g_string_append_printf (json, "{\n  \"format\": \"%s\",\n  \"version\": %d,\n  \"tensor_id\": ",
                          CCR_RECORD_FORMAT, FORMAT_VERSION);
  append_text (json, info->tensor_id);
  g_string_append_printf (json,
                          ",\n  \"data_type\": \"%s\",\n  \"layout\": \"%s\",\n  \"color\": \"%s\""
                          ",\n  \"features\": %s,\n  \"mean\": ",
                          nicks.data_type, nicks.layout, nicks.color,
                          info->features ? "true" : "false");
  append_numbers (json, info->mean, 3);
  g_string_append (json, ",\n  \"std\": ");
  append_numbers (json, info->std, 3);
  return g_string_append (json, "\n}\n");
}

static void
append_row (GString *json, const GstCropsRow *row)
{
  g_string_append_printf (json, "\"region\": %u, \"box\": ", row->region);
  append_numbers (json, row->box, 4);
  g_string_append (json, ", \"label\": ");
  append_text (json, row->label);
  g_string_append (json, ", \"confidence\": ");
  append_number (json, row->confidence);
  if (row->track == -1)
    g_string_append (json, ", \"track\": null");
  else
    g_string_append_printf (json, ", \"track\": %" G_GINT64_FORMAT, row->track);
  for (gsize i = 0; i < 3; i++) {
    g_string_append (json, i == 0 ? ", \"transform\": [" : ", ");
    append_numbers (json, row->transform + 3 * i, 3);
  }
  g_string_append_c (json, ']');
}

GString *
ccr_record_index (GstCrops *crops, guint64 frame, GstClockTime pts, const char *file)
{
  char time[24] = "null";
  if (GST_CLOCK_TIME_IS_VALID (pts))
    g_snprintf (time, sizeof time, "%" G_GUINT64_FORMAT, pts);

  GString *json = g_string_new (NULL);
  for (guint i = 0; i < gst_crops_get_info (crops)->count; i++) {
    g_string_append_printf (
        json, "{\"frame\": %" G_GUINT64_FORMAT ", \"pts\": %s, \"file\": \"%s\", \"row\": %u, ",
        frame, time, file, i);
    append_row (json, gst_crops_get_row (crops, i));
    g_string_append (json, "}\n");
  }
  return json;
}
