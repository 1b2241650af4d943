/* Numbers in a property's text: lists separated by `,` and rows by `:`. */
#pragma once

#include <glib.h>

#define CCR_MAX_PROPERTY_BYTES (1 << 20)

/* Returns the doubles of all rows, which must be equally long, and that length in `columns`.
 * They may be NaN or infinite. An error quotes the text at fault. */
GArray *ccr_parse_rows (const char *text, guint *columns, GError **error);
