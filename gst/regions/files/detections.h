/* The detections of a whole video, read from a file, a pipe or a folder and held in memory. */
#pragma once

#include <glib-object.h>

#include "gst/regions/files/rows.h"

GType ccr_format_get_type (void);

typedef struct {
  CcrFormat format;
  gint64 first_frame; /* below 0 leaves it to the format */
  const char *source; /* chooses among roiencode's lines; with NULL, they must all have the same */
  gboolean of_images; /* a set of them, and not a video */
} CcrReadParams;

/* Blocks until the file or the pipe ends. An error is a sentence that starts with the file's name
 * and, where there is one, the line. */
CcrDetections *ccr_detections_read (const char *path, CcrReadParams params, GError **error);
void ccr_detections_free (CcrDetections *detections);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CcrDetections, ccr_detections_free)

/* Whether rows carry stream times instead of frame numbers. */
static inline gboolean
ccr_detections_are_timed (const CcrDetections *detections)
{
  return detections->format == CCR_FORMAT_DLSTREAMER;
}

/* Fills an empty list with the regions whose `when` is the nearest to the given one, if it is
 * within `tolerance`, in the pixels of a frame of that size. Returns FALSE if the file speaks of a
 * picture that lies on its side, compared with that frame. */
gboolean ccr_detections_get (const CcrDetections *detections, gint64 when, gint64 tolerance,
                             gint width, gint height, CcrRegionList *list);
