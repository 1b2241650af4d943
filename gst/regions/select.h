/* Choosing among a frame's regions. */
#pragma once

#include <math.h>

#include "gst/regions/region.h"

typedef struct {
  GHashTable *labels; /* a set of quarks, or NULL for any */
  double min_confidence;
  guint min_width, min_height;
  guint track_interval; /* in frames */
} CcrSelection;

/* Beyond this many, the track cropped longest ago is forgotten, and so is due again. */
#define CCR_MAX_TRACKS 65536

/* The tracks that were cropped within the interval. */
typedef struct CcrTracks CcrTracks;

CcrTracks *ccr_tracks_new (void);
void ccr_tracks_free (CcrTracks *tracks);
void ccr_tracks_clear (CcrTracks *tracks);

/* Begins a frame: forgets the tracks that are due again. */
void ccr_tracks_advance (CcrTracks *tracks, const CcrSelection *selection);

/* Notes that a track, or -1 for none, is cropped in this frame. */
void ccr_tracks_note (CcrTracks *tracks, const CcrSelection *selection, gint64 track);

/* The ids, as gint, of this frame's regions that were refused only because their track is not due.
 */
const GArray *ccr_tracks_resting (const CcrTracks *tracks);

/* Whether a region has a wanted label, and its track is due. */
gboolean ccr_selection_is_due (const CcrSelection *selection, CcrTracks *tracks,
                               const CcrRegion *region);

static inline gboolean
ccr_selection_accepts_all (const CcrSelection *selection)
{
  return selection->labels == NULL && selection->min_confidence == -INFINITY &&
         selection->min_width == 0 && selection->min_height == 0 && selection->track_interval <= 1;
}

/* All that the selection asks, after ccr_tracks_advance(). */
static inline gboolean
ccr_selection_accepts (const CcrSelection *selection, CcrTracks *tracks, const CcrRegion *region)
{
  /* Producers hold confidences in float32, where 0.9 is just below the 0.9 that a user types. */
  if ((float) region->confidence < (float) selection->min_confidence)
    return FALSE;
  /* A box with no size is invalid rather than small, and is counted so. */
  if ((region->box.w < selection->min_width || region->box.h < selection->min_height) &&
      region->box.w > 0 && region->box.h > 0)
    return FALSE;
  return (selection->labels == NULL && selection->track_interval <= 1) ||
         ccr_selection_is_due (selection, tracks, region);
}

/* Cuts an array of guint, rising places in `list`, down to its `count` most confident, still
 * rising. Regions without a confidence come last, and of equals the earlier first. */
void ccr_select_most_confident (GArray *places, const CcrRegionList *list, guint count);
