/* Regions to and from a buffer's standard metadata, laid out as docs/detections.md says. */
#pragma once

#include <gst/video/video.h>

#include "gst/regions/region.h"

/* Fills an empty list with the buffer's distinct regions, in order and without ids: ROIs, then the
 * detections that are not among them. A parent is given as a place in the list. */
void ccr_standard_read (CcrRegionList *list, GstBuffer *buffer, gint width, gint height);

/* The buffer's standard metadata stands for `before`. Makes it stand for `list`, which begins with
 * the same regions. One that is new or changed is then a ROI and, where GStreamer has them, an
 * analytics detection. */
void ccr_standard_update (CcrRegionList *list, const CcrRegionList *before, GstBuffer *buffer,
                          gint width, gint height);
