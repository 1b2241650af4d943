/* A frame's regions, each with an identity. They are read from the standard metadata once, and then
 * carried in a meta of ours. If another element changes the standard metadata, that wins, and the
 * regions that it left in place keep their ids. Nothing here maps a frame. */
#pragma once

#include <gst/video/video.h>

#include "gst/regions/meta/survey.h"
#include "gst/regions/region.h"

/* Makes the list the buffer's distinct regions, in order: ROIs, then the detections that are not
 * among them. The frame is width × height pixels. A writable buffer carries them from then on. */
void ccr_regions_read (CcrRegionList *list, GstBuffer *buffer, gint width, gint height);

/* A reference to the same, which must not be changed. */
CcrRegionList *ccr_regions_get (const CcrSurvey *survey, gint width, gint height);

/* Likewise for a caller that does not know the frame's size. It leaves the buffer as it is. */
CcrRegionList *ccr_regions_peek (GstBuffer *buffer);

/* Asks for the buffer's ROIs all at once. A survey of its metas would otherwise wait for
 * one after the other, as they are a linked list, and often in another core's cache. */
void ccr_regions_prefetch (GstBuffer *buffer);

/* Adds each region to a writable buffer, as a ROI and, where GStreamer has them, as an analytics
 * detection. Ids and parents are those of the list, raised past all that the frame has had. A ROI's
 * integer box is clipped to the frame, for the elements that trust it; ccr_regions_read() gives
 * back the exact one. */
void ccr_regions_write (const CcrRegionList *list, GstBuffer *buffer, gint width, gint height);

/* Takes a list that ccr_regions_read() has just given for this writable buffer, and makes the
 * buffer carry it, in the standard metadata too. Its regions may have been given results, points or
 * a track, but no other change, and none may be removed or reordered. Regions may be appended, with
 * anything set; their `parent` is an earlier id. They get their own here, in rising order. */
void ccr_regions_update (CcrRegionList *list, GstBuffer *buffer, gint width, gint height);

/* A writable buffer with the same memory and all the same metadata, which gst_buffer_copy() does
 * not give in every GStreamer release. `info` describes its frame. A pool's buffer stays out of
 * its pool for as long as the copy lives. */
GstBuffer *ccr_regions_copy_buffer (GstBuffer *buffer, const GstVideoInfo *info);
