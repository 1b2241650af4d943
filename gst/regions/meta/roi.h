/* One region as a GstVideoRegionOfInterestMeta. params.h makes its parameters. */
#pragma once

#include <gst/video/video.h>

#include "gst/regions/region.h"

/* Appends a region to a list that has those of the earlier ROIs. Its `parent` is the ROI's. */
void ccr_roi_read (CcrRegionList *list, const GstVideoRegionOfInterestMeta *roi, gint width,
                   gint height);

/* Mixes into `hash` all that their regions are read from. */
guint64 ccr_rois_hash (const GstVideoRegionOfInterestMeta *const *rois, guint count, guint64 hash);

/* A ROI's integer box, read as signed; and a ROI with no parameters, rounded and clipped. */
CcrBox ccr_roi_box (const GstVideoRegionOfInterestMeta *roi);
GstVideoRegionOfInterestMeta *ccr_roi_add (GstBuffer *buffer, GQuark label, const CcrBox *exact,
                                           gint width, gint height);

/* What a box becomes on its way into a ROI and back. */
CcrBox ccr_roi_box_as_read (const CcrBox *exact, gint width, gint height);

/* Takes the parameter, in place of any of the same name. */
void ccr_roi_set_param (GstVideoRegionOfInterestMeta *roi, GstStructure *param);
void ccr_roi_remove_param (GstVideoRegionOfInterestMeta *roi, const char *name);
