/* What the readers of all formats share: the file, the rows so far, and the checks on values.
 * Each function that fails names the current line, and calls the value by `what`. */
#pragma once

#include "gst/regions/files/detections.h"
#include "gst/regions/files/lines.h"
#include "gst/regions/files/number.h"

typedef struct {
  CcrDetections *detections;
  CcrLines *lines;     /* the file being read */
  GHashTable *labels;  /* from a label as written to its quark */
  gint64 lowest_frame; /* of all that the file names, with or without a box */
  /* For each decimal mark: whether a number shows that it is one, and the error for the first that
   * leaves it open. */
  gboolean mark_is_certain[CCR_N_MARKS];
  GError *doubt[CCR_N_MARKS];
} CcrReader;

CcrReader *ccr_reader_new (void);
void ccr_reader_free (CcrReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrReader, ccr_reader_free)

/* Starts on a file, or on the same one again. */
gboolean ccr_reader_open (CcrReader *reader, const char *path, GError **error);

gboolean ccr_reader_number (CcrReader *reader, const char *text, const char *what, double *value,
                            GError **error);

/* A number that is a share of the frame, and so cannot be far from 0..1. */
gboolean ccr_reader_fraction (CcrReader *reader, const char *text, const char *what, double *value,
                              GError **error);

gboolean ccr_reader_frame (CcrReader *reader, const char *text, gint64 *frame, GError **error);

/* These leave the region as it is if the value is absent. */
gboolean ccr_reader_confidence (CcrReader *reader, const char *text, CcrRegion *region,
                                GError **error);
gboolean ccr_reader_track (CcrReader *reader, const char *text, CcrRegion *region, GError **error);
gboolean ccr_reader_label (CcrReader *reader, const char *text, CcrRegion *region, GError **error);

/* A row of which nothing is known yet. Its points must be added before the next row's. */
CcrRow ccr_reader_start_row (const CcrReader *reader, CcrUnits units);
gboolean ccr_reader_add_point (CcrReader *reader, CcrRow *row, CcrPoint point, GError **error);
gboolean ccr_reader_add_row (CcrReader *reader, const CcrRow *row, GError **error);

/* After the last row: fails if a number could be read in two ways. */
gboolean ccr_reader_check_marks (CcrReader *reader, GError **error);

void ccr_reader_warn (CcrReader *reader, const char *format, ...) G_GNUC_PRINTF (2, 3);
