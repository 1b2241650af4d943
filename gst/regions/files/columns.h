/* What the columns of a CSV file mean, from the names in its header. */
#pragma once

#include "gst/regions/files/cells.h"

#define CCR_NO_COLUMN G_MAXUINT

/* The y of each pair follows its x, so that role + axis names either. */
typedef enum {
  CCR_COLUMN_FRAME,
  CCR_COLUMN_LEFT,
  CCR_COLUMN_TOP,
  CCR_COLUMN_RIGHT,
  CCR_COLUMN_BOTTOM,
  CCR_COLUMN_CENTRE_X,
  CCR_COLUMN_CENTRE_Y,
  CCR_COLUMN_WIDTH,
  CCR_COLUMN_HEIGHT,
  CCR_COLUMN_CONFIDENCE,
  CCR_COLUMN_TRACK,
  CCR_COLUMN_LABEL,
  CCR_COLUMN_ANGLE,
  CCR_N_ROLES,
} CcrRole;

typedef struct {
  guint number;    /* in its columns' names */
  guint column[2]; /* of x and y */
} CcrPointColumns;

typedef struct {
  /* The column of each role. Two roles at most are kept for each axis of the box, and none if it is
   * the points' hull. */
  guint of[CCR_N_ROLES];
  GArray *points; /* of CcrPointColumns, by number */
  guint n_known;  /* columns whose name means something */
  gboolean degrees;
  const char *missing; /* the first thing that no column gives, or NULL */
  guint twice[2];      /* two columns with an equal claim to one role, or CCR_NO_COLUMN */
  guint unpaired;      /* a point's column without its other axis, or CCR_NO_COLUMN */
} CcrColumns;

CcrColumns *ccr_columns_new (const CcrCells *header);
void ccr_columns_free (CcrColumns *columns);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrColumns, ccr_columns_free)

/* The line without the # that NumPy puts before a header. */
const char *ccr_header_of (const char *line);

/* Whether a name or a unit says that angles are in degrees. */
gboolean ccr_says_degrees (const char *text);
