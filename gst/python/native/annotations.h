/* A file of annotations for a folder of images, for `gstcrops export`. */
#pragma once

#include "gst/python/native/arrays.h"
#include "gst/regions/files/detections.h"

/* An image that has regions. */
typedef struct {
  gint64 key;
  const char *name;     /* or NULL, if the file only numbers its pictures */
  gint64 frame;         /* that number, less the file's number for the first */
  double width, height; /* on which the regions were drawn, or NaN */
} CcrAnnotated;

/* `format` and `first_frame` are as roiattach has them. Blocks. Any thread may use the result. */
CCR_FOR_PYTHON CcrDetections *ccr_annotations_read (const char *path, const char *format,
                                                    gint64 first_frame, GError **error);
CCR_FOR_PYTHON void ccr_annotations_free (CcrDetections *annotations);

/* NULL past the last. */
CCR_FOR_PYTHON const char *ccr_annotations_warning (const CcrDetections *annotations, guint index);

/* Gives each image in turn, from a `*cursor` of 0. FALSE after the last. */
CCR_FOR_PYTHON gboolean ccr_annotations_next (const CcrDetections *annotations, guint *cursor,
                                              CcrAnnotated *image);

/* As ccr_array_crop(), with the regions of the image that has this key. Adds to `n_invalid` those
 * that cannot be cropped. */
CCR_FOR_PYTHON GstCrops *ccr_annotations_crop (const CcrDetections *annotations, gint64 key,
                                               const CcrArrayCall *call,
                                               const CcrArrayLayout *layout, guint *n_invalid);
