/* Each format is a file in this folder. To add one, describe it there, append it to CcrFormat, and
 * list it in detections.c. */
#pragma once

#include "gst/regions/files/reader.h"

#define CCR_ADD_A_HEADER "add a header such as frame,x,y,w,h"

typedef enum {
  CCR_SYNTAX_NONE,
  CCR_SYNTAX_ROWS, /* a table without a header */
  CCR_SYNTAX_HEADER,
  CCR_SYNTAX_JSON,
  CCR_SYNTAX_XML,
} CcrSyntax;

/* One of the first rows of a table without a header. */
typedef struct {
  guint n;               /* of cells */
  double v[10];          /* NaN where there is no number */
  gboolean has_decimals; /* anywhere in the table */
} CcrSample;

typedef struct {
  enum {
    CCR_NO,
    CCR_YES,
    CCR_PROBABLY, /* read, with the doubt as a warning */
    CCR_UNCLEAR,  /* refused, with the doubt as the error */

  } answer;
  const char *doubt;
} CcrFit;

typedef struct {
  CcrSyntax syntax;
  int first_frame; /* 0 or 1, or -1 if files differ */
  /* Whether the text, which has the format's syntax, is of this format. For CCR_SYNTAX_ROWS it is
   * asked of each of the first rows, and most of them decide. NULL means yes. */
  CcrFit (*fits) (const CcrReader *reader, const CcrSample *row);
  void (*read) (CcrReader *reader);   /* a file; for CCR_SYNTAX_ROWS, the row in its cells */
  void (*finish) (CcrReader *reader); /* after the last file; or NULL */
  guint n_columns;                    /* the fewest that a row has */
  gboolean even;                      /* whether all rows must have as many as the first */
  const char *marker;                 /* what comes once with each detection; NULL for a line end */
} CcrFileFormat;

#define CCR_FIT_IF(condition) ((CcrFit){ (condition) ? CCR_YES : CCR_NO, NULL })

extern const CcrFileFormat ccr_coco, ccr_csv, ccr_cvat, ccr_dlstreamer, ccr_jsonl, ccr_kitti,
    ccr_mot, ccr_ssd, ccr_vatic, ccr_visdrone, ccr_yolo;

/* Whether `count` of the row's numbers, from `first` on, lie from `low` to `high`. */
gboolean ccr_within (const CcrSample *row, guint first, guint count, double low, double high);

/* Moves the text past any titles to its content, which must have the wanted syntax if one is given.
 * Sets the reader's separator. Returns CCR_SYNTAX_NONE if there is no content. */
CcrSyntax ccr_find_content (CcrReader *reader, CcrSyntax wanted);

/* Whether the content is of the format. It gives the warning or the error for a doubt. */
gboolean ccr_recognise (CcrReader *reader, const CcrFileFormat *format);

/* Fails, with the way out, if the text that was just opened is of a format that we do not read. */
void ccr_refuse_foreign (CcrText *text);

/* A `finish` for formats in pixels whose files are sometimes in fractions. */
void ccr_settle_units (CcrReader *reader);

/* Some formats have a file or an image for each frame, and know it by the number in its name. */

/* The number before the name's extension, or -1. Sets `stem_bytes` to the length before it. */
gint64 ccr_number_in_name (const char *name, gsize *stem_bytes);

/* An image's place among the detections' images, where it is added if it is new. */
gint64 ccr_add_image (CcrReader *reader, const char *name, const char *width, const char *height);

/* That place, or the name's number taken as a frame, if all the names are of one video. */
gint64 ccr_frame_of_name (CcrReader *reader, const char *name);

/* The frame of the file being read. One without a number gets `first`, and a warning. */
gint64 ccr_frame_of_file (CcrReader *reader, gint64 first);

/* Calls `read_file` with each frame's file in the reader's `path`. */
void ccr_folder_read (CcrReader *reader, const char *folder, void (*read_file) (CcrReader *));

/* Reads the names of YOLO's classes, and the shape of its keypoints, from beside its file. */
void ccr_names_read (CcrReader *reader);
