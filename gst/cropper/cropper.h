/* What cudacropresize holds from start to stop, and what it does with a frame. */
#pragma once

#include "gst/cropper/snapshot.h"
#include "gst/crops/crops.h"
#include "gst/regions/meta/survey.h"
#include "gst/regions/view.h"

GST_DEBUG_CATEGORY_EXTERN (ccr_cropper_debug);

typedef struct CcrCropper CcrCropper;

/* Opens a back end, which blocks, and posts on `element` why `auto` fell back. Both the element
 * and the settings must outlive it. */
CcrCropper *ccr_cropper_new (GstElement *element, const CcrSettings *settings, GError **error);
void ccr_cropper_free (CcrCropper *cropper);

/* Any thread may call these two. The stats of NULL are those of an element that never ran. */
GstStructure *ccr_cropper_stats (CcrCropper *cropper);
void ccr_cropper_propose_allocation (CcrCropper *cropper, GstQuery *query);

/* The rest is for the streaming thread. */

/* Does the start-up work for such frames. Blocks. */
gboolean ccr_cropper_set_caps (CcrCropper *cropper, GstCaps *caps, GError **error);

/* As ccr_regions_copy_buffer(), for a frame of the current caps. */
GstBuffer *ccr_cropper_copy_buffer (CcrCropper *cropper, GstBuffer *buffer);

/* Attaches the crops to a writable buffer. A GPU may still be reading the frame, but
 * then whoever writes to it next waits. */
gboolean ccr_cropper_process (CcrCropper *cropper, GstBuffer *buffer, const CcrSnapshot *snapshot,
                              GError **error);

/* The same in two steps, which attach nothing. The view lasts until the next frame. */
const CcrView *ccr_cropper_look (CcrCropper *cropper, const CcrSurvey *survey, GError **error);
GstCrops *ccr_cropper_crop (CcrCropper *cropper, const CcrSurvey *survey,
                            const CcrSnapshot *snapshot, GError **error);

/* Show it each serialised event. */
void ccr_cropper_follow (CcrCropper *cropper, GstEvent *event);
