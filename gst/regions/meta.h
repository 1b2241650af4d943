/* Regions to and from a buffer's standard metadata. Nothing here maps a frame.
 *
 * A GstVideoRegionOfInterestMeta gives a box, whose four numbers are read as signed, and a label.
 * Its parameters follow DL Streamer. Each is optional, as is each field:
 *
 *   detection   x_min, y_min, x_max, y_max   Double or float, fractions of the frame. They replace
 *                                            the integer box if, both clipped to the frame, the two
 *                                            agree within a pixel. Snapped to 1/65536 pixel.
 *               confidence                   Double or float.
 *               angle (or rotation)          Double or float, clockwise radians about the centre.
 *   object_id   id                           The track: any integer type.
 *   keypoints   data_buffer                  A GVariant of bytes ("ay") that holds float32 x, y
 *                                            pairs. A point is (box.x + x * box.w, box.y + y *
 * box.h). dims                         A GstValueArray of guint: < points, 2 >, or < points, 3 > if
 * a third number follows each pair. precision                    Int. 10 means float32; any other
 * is not read.
 *
 * A GstAnalytics detection gives a box, an angle, a label (its type, or else the best class of a
 * related classification), a confidence and a related track. One that describes the same object as
 * a ROI completes that region instead of adding another. */
#pragma once

#include <gst/video/video.h>

#include "gst/regions/region.h"

/* Appends the buffer's distinct regions, in order: ROIs, then the detections that are not among
 * them. The frame is width × height pixels. */
void ccr_regions_read (CcrRegionList *list, GstBuffer *buffer, gint width, gint height);

/* Adds each region to a writable buffer as a ROI and, where GStreamer has them, as an analytics
 * detection with the same id. A ROI's integer box is clipped to the frame, for the elements that
 * trust it; ccr_regions_read() gives back the exact one. */
void ccr_regions_write (const CcrRegionList *list, GstBuffer *buffer, gint width, gint height);

/* A writable buffer with the same memory and all the same metadata, which gst_buffer_copy() does
 * not give in every GStreamer release. `info` describes its frame. A pool's buffer stays out of
 * its pool for as long as the copy lives. */
GstBuffer *ccr_regions_copy_buffer (GstBuffer *buffer, const GstVideoInfo *info);
