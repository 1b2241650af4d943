/* What the readers of detections make, and their limits. */
#pragma once

#include "gst/regions/region.h"

#define CCR_MAX_FILE_BYTES ((guint64) 4 << 30)
#define CCR_MAX_LINE_BYTES (4u << 20) /* also of a JSON record, an XML tag or a quoted row */
#define CCR_MAX_DEPTH 64              /* of JSON and XML */
#define CCR_MAX_IMAGES 10000000       /* files in a folder, or images in a COCO file */
#define CCR_MAX_COLUMNS 4096
#define CCR_MAX_ROWS 20000000
#define CCR_MAX_ROWS_PER_FRAME 100000
#define CCR_MAX_FILE_POINTS 100000000
#define CCR_MAX_LABELS 100000 /* distinct ones; each becomes a quark, which is never freed */
#define CCR_MAX_LABEL_BYTES 256
#define CCR_MAX_RESULTS 64 /* of one region */
#define CCR_MAX_RESULT_BYTES ((guint64) 2 << 30)

/* Of the lines that roiencode writes. Members may be added within a version. */
#define CCR_JSONL_VERSION 1

typedef enum {
  CCR_FORMAT_AUTO,
  CCR_FORMAT_MOT,
  CCR_FORMAT_CSV,
  CCR_FORMAT_DLSTREAMER,
  CCR_FORMAT_YOLO,
  CCR_FORMAT_YOLO_POSE,
  CCR_FORMAT_SSD,
  CCR_FORMAT_COCO,
  CCR_FORMAT_CVAT,
  CCR_FORMAT_KITTI,
  CCR_FORMAT_VISDRONE,
  CCR_FORMAT_VATIC,
  CCR_FORMAT_JSONL,
  CCR_N_FORMATS,
} CcrFormat;

typedef enum {
  CCR_IN_PIXELS,
  CCR_IN_FRACTIONS,
  CCR_IN_CORNER_FRACTIONS, /* an oriented box, known by its four points alone */
} CcrUnits;

typedef struct {
  gint64 when; /* the frame's number in the file, or its stream time in nanoseconds */
  CcrUnits units : 2;
  guint details : 30; /* one more than their place in `details`, or 0 */
  GQuark label;       /* from here on, as in CcrRegion */
  CcrBox box;
  double angle, confidence;
  gint64 track;
  guint first_point, n_points;
} CcrRow;

/* What only roiencode's lines say of a row. */
typedef struct {
  gint id, parent;
  gint width, height; /* of the picture that it speaks of; not above 0 if they are not known */
  guint first_result, n_results;
} CcrRowDetails;

/* One of a set of images, which are not the frames of a video. */
typedef struct {
  char *name;           /* as it was written; in a folder of files, the file's own path */
  double width, height; /* on which the boxes were drawn, or NaN */
} CcrImage;

typedef struct {
  CcrFormat format;    /* never auto */
  gint64 first_frame;  /* the file's number for the video's first frame */
  GArray *rows;        /* of CcrRow, by `when` and then in the file's order */
  GArray *points;      /* of CcrPoint, in their row's units */
  GArray *details;     /* of CcrRowDetails */
  GPtrArray *results;  /* of GstCropsResult */
  GHashTable *names;   /* from the quark of a class's number to that of its name */
  GArray *images;      /* of CcrImage, if the file names any; a row's `when` is a place in it */
  GPtrArray *warnings; /* sentences for the user */
} CcrDetections;
