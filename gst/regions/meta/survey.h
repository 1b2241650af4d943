/* One walk over a buffer's metas. They are a linked list in which each ROI is a link, so every
 * search for a meta that is missing costs about as much. */
#pragma once

#include <gst/gst.h>

/* It holds until a meta is removed, or one is added that is then looked for. */
typedef struct {
  GstBuffer *buffer;
  guint64 hash; /* changes whenever the regions in the standard metadata may have */
  guint n_others;
  GstMeta *others[16]; /* the first that are no ROIs */
} CcrSurvey;

CcrSurvey ccr_survey (GstBuffer *buffer);

/* As gst_buffer_get_meta(), for any meta but a ROI. */
GstMeta *ccr_survey_find (const CcrSurvey *survey, GType api);
