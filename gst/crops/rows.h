/* A batch's rows, as they are made and kept: in the form that its description needs, so that no
 * frame has to convert them. Not installed. */
#pragma once

#include <glib.h>

#include "ops/geometry/geometry.h"

/* What a description's `rows` has, since a structure for each would cost more than cropping it. */
typedef struct {
  gint64 region, track;
  gdouble confidence;
  CcrPlacement placement;
} CcrPackedRow;

G_STATIC_ASSERT (sizeof (CcrPackedRow) == 128);

/* The other numbers of a GstCropsRow. */
typedef struct {
  gint region_id;
  guint text_width;
} CcrRowRest;

/* Three arrays in one allocation, which g_free() of `packed` ends. */
typedef struct {
  CcrPackedRow *packed;
  CcrRowRest *rests;
  const char *
      *labels; /* "" for none. They live for ever, as interned ones do. One place is spare */
} CcrRows;

/* Room for so many, with any content. */
CcrRows ccr_rows_new (guint most);

/* The two may overlap. */
void ccr_rows_copy (const CcrRows *to, guint at, const CcrRows *from, guint first, guint count);
