/* What the readers of all formats share: the text, the rows so far, and the checks on values.
 * A check that fails sets the text's error, which calls the value by `what`, and returns something
 * harmless. The text then ends, so a reader need not test each call. */
#pragma once

#include "gst/regions/files/number.h"
#include "gst/regions/files/rows.h"
#include "gst/regions/files/table.h"
#include "gst/regions/files/text.h"

typedef struct {
  CcrDetections *detections;
  CcrText text;
  const char *path;   /* of the file being read */
  const char *source; /* of the lines that are wanted, or NULL */
  CcrCells *cells;    /* of the row being read */
  char separator;
  GHashTable *labels; /* from a label as written to its quark */
  guint64 result_bytes;
  gint64 lowest_frame; /* of all that the file names, with or without a box */
  /* For each decimal mark: whether a number shows that it is one, and the error for the first that
   * leaves it open. */
  gboolean mark_is_certain[CCR_N_MARKS];
  GError *doubt[CCR_N_MARKS];

  /* Where frames are known by the names of files. */
  GHashTable *images; /* NULL for a video; else from any name to its "frame", as an image's place */
  gboolean in_folder;
  gint64 file_frame; /* of the file being read, or -1 */
  char *first_name;
  gboolean named_as_cvat_does, exported_by_cvat;
  guint numbers_per_point; /* of YOLO's keypoints, or 0 while that is not known */
} CcrReader;

#define ccr_refuse(reader, ...) ccr_text_fail (&(reader)->text, __VA_ARGS__)
#define ccr_row_at(detections, index) (&g_array_index ((detections)->rows, CcrRow, index))

/* The sentence goes on from the file's name. Each is given once. */
void ccr_warn (CcrReader *reader, const char *sentence);

double ccr_read_number (CcrReader *reader, const char *text, const char *what);
gint64 ccr_read_whole (CcrReader *reader, const char *text, const char *what);
gint64 ccr_read_frame (CcrReader *reader, const char *text);

/* For an absent value, these return NaN, -1 and 0. */
double ccr_read_confidence (CcrReader *reader, const char *text);
gint64 ccr_read_track (CcrReader *reader, const char *text);
GQuark ccr_read_label (CcrReader *reader, const char *text);

/* Rows of this class get the name as their label, whether they are read earlier or later. */
void ccr_name_class (CcrReader *reader, gint64 number, const char *name);

/* A row of which no more is known yet. Its points must be added before the next row's. */
CcrRow ccr_start_row (const CcrReader *reader, gint64 when, CcrUnits units);
void ccr_add_point (CcrReader *reader, CcrRow *row, double x, double y);
void ccr_add_row (CcrReader *reader, const CcrRow *row);

/* Grows a box, which starts at NaN as a new row's does, to hold a point unless that is NaN. */
void ccr_box_include (CcrBox *box, double x, double y);

/* What a column holds. The y of each pair follows its x, so that role + axis names either. */
typedef enum {
  CCR_UNUSED,
  CCR_FRAME,
  CCR_LEFT,
  CCR_TOP,
  CCR_RIGHT,
  CCR_BOTTOM,
  CCR_CENTRE_X,
  CCR_CENTRE_Y,
  CCR_WIDTH,
  CCR_HEIGHT,
  CCR_CONFIDENCE,
  CCR_TRACK,
  CCR_LABEL,
  CCR_ANGLE, /* left to the caller */
  CCR_N_ROLES,
} CcrRole;

/* A row from `n` of the reader's cells, from `first` on. */
CcrRow ccr_read_cells (CcrReader *reader, const CcrRole *roles, guint first, guint n,
                       CcrUnits units);
