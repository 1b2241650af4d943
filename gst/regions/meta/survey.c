#include "gst/regions/meta/survey.h"

#include "gst/regions/fields.h"
#include "gst/regions/meta/analytics.h"
#include "gst/regions/meta/roi.h"

typedef GstVideoRegionOfInterestMeta Roi;

/* Parameters lie scattered, often in another core's cache, and come sooner all at once. */
static const Roi *
prefetch_params (const Roi *roi)
{
  for (gsize line = 0; roi->params != NULL && line < 5; line++)
    __builtin_prefetch ((const char *) roi->params->data + 64 * line);
  return roi;
}

static void
note_other (CcrSurvey *survey, GstMeta *meta)
{
  /* An analytics entry cannot be changed or removed once it is added. */
  if (meta->info->api == ccr_analytics_api ())
    survey->hash = ccr_hash_mix (survey->hash, ccr_analytics_count (meta));
  if (survey->n_others < G_N_ELEMENTS (survey->others))
    survey->others[survey->n_others++] = meta;
}

CcrSurvey
ccr_survey (GstBuffer *buffer)
{
  const GType roi_api = GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE;
  guint64 of_rois = 0;
  gpointer state = NULL;
  CcrSurvey survey;

  survey.buffer = buffer;
  survey.hash = 1;
  survey.n_others = 0;
  for (GstMeta *meta = gst_buffer_iterate_meta (buffer, &state); meta != NULL;) {
    const Roi *rois[32];
    guint count = 0;

    for (; meta != NULL && count < G_N_ELEMENTS (rois);
         meta = gst_buffer_iterate_meta (buffer, &state)) {
      if (meta->info->api == roi_api)
        rois[count++] = prefetch_params ((const Roi *) meta);
      else
        note_other (&survey, meta);
    }
    of_rois = ccr_rois_hash (rois, count, of_rois);
  }
  survey.hash = ccr_hash_mix (survey.hash, of_rois);
  return survey;
}

GstMeta *
ccr_survey_find (const CcrSurvey *survey, GType api)
{
  for (guint i = 0; i < survey->n_others; i++)
    if (survey->others[i]->info->api == api)
      return survey->others[i];
  return survey->n_others < G_N_ELEMENTS (survey->others)
             ? NULL
             : gst_buffer_get_meta (survey->buffer, api);
}
