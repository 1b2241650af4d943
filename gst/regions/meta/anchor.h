/* Ties a batch to its frame's regions. Crops pass through any element unchanged, but regions move
 * when the frame is scaled, and some elements drop them, after which ids start again. An anchor is
 * a meta that shares the regions' fate. */
#pragma once

#include "gst/regions/meta/survey.h"
#include "gst/regions/move.h"
#include "gst/regions/region.h"

typedef struct {
  const char *tensor_id; /* interned */
  gboolean ids_hold;     /* whether the rows' ids are still those of the frame's regions */
  CcrMove move;          /* from the frame that was cropped to this one */
  gint first_id;         /* of the regions given to rows that had none, in order; or -1 */
  guint track_interval;
  GArray *resting; /* of gint: the regions that track-interval left out; or NULL */
} CcrAnchor;

/* For a batch that has just been cropped from a writable buffer. Copies `resting`, if any. */
CcrAnchor *ccr_anchor_add (const CcrSurvey *survey, const char *tensor_id, guint track_interval,
                           const GArray *resting);

/* NULL if the frame has lost its regions since it was cropped. */
CcrAnchor *ccr_anchor_find (GstBuffer *buffer, const char *tensor_id);

/* All of the buffer's, as CcrAnchor without `resting`. */
GArray *ccr_anchors_copy (GstBuffer *buffer);

/* The id that the region of a batch's row has on the anchor's frame, or -1. `anchor` may be NULL.
 */
gint ccr_anchor_region_id (const CcrAnchor *anchor, GstCrops *crops, guint row);
