/* Regions to and from a buffer's standard metadata. Nothing here maps a frame. */
#pragma once

#include <gst/video/video.h>

#include "gst/regions/region.h"

/* Appends the buffer's distinct regions, in order. The frame is width × height pixels. */
void ccr_regions_read (CcrRegionList *list, GstBuffer *buffer, gint width, gint height);

/* A writable buffer with the same memory and all the same metadata, which gst_buffer_copy() does
 * not give in every GStreamer release. `info` describes its frame. */
GstBuffer *ccr_regions_copy_buffer (GstBuffer *buffer, const GstVideoInfo *info);
