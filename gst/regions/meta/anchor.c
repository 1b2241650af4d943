#include "gst/regions/meta/anchor.h"

#include "gst/crops/crops-private.h"

typedef struct {
  GstMeta meta;
  CcrAnchor anchor;
} AnchorMeta;

static const GstMetaInfo *meta_info (void);

static gboolean
init_meta (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  ((AnchorMeta *) meta)->anchor = (CcrAnchor){ 0 };
  return TRUE;
}

static void
free_meta (GstMeta *meta, GstBuffer *buffer)
{
  g_clear_pointer (&((AnchorMeta *) meta)->anchor.resting, g_array_unref);
}

/* In `place`, or else in a new meta. Takes the reference to `resting`. */
static CcrAnchor *
put (GstBuffer *buffer, CcrAnchor *place, const CcrAnchor *anchor)
{
  if (place == NULL)
    place = &((AnchorMeta *) gst_buffer_add_meta (buffer, meta_info (), NULL))->anchor;
  g_clear_pointer (&place->resting, g_array_unref);
  *place = *anchor;
  return place;
}

static gboolean
transform_meta (GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
  CcrAnchor anchor = ((AnchorMeta *) meta)->anchor;
  CcrMove step;

  if (!ccr_move_from_transform (&step, type, data))
    return FALSE;
  anchor.move = ccr_move_then (&anchor.move, &step);
  anchor.resting = anchor.resting ? g_array_ref (anchor.resting) : NULL;
  put (to, ccr_anchor_find (to, anchor.tensor_id), &anchor);
  return TRUE;
}

static gpointer
register_meta (gpointer unused)
{
  static const gchar *tags[] = { GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_ORIENTATION_STR,
                                 GST_META_TAG_VIDEO_SIZE_STR, NULL };

  return (gpointer) gst_meta_register (gst_meta_api_type_register ("GstCropsAnchorMetaAPI", tags),
                                       "GstCropsAnchorMeta", sizeof (AnchorMeta), init_meta,
                                       free_meta, transform_meta);
}

static const GstMetaInfo *
meta_info (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, register_meta, NULL);
}

CcrAnchor *
ccr_anchor_add (const CcrSurvey *survey, const char *tensor_id, guint track_interval,
                const GArray *resting)
{
  const gboolean any = resting != NULL && resting->len > 0;
  CcrAnchor *old = ccr_survey_find (survey, meta_info ()->api)
                       ? ccr_anchor_find (survey->buffer, tensor_id)
                       : NULL;

  return put (survey->buffer, old,
              &(CcrAnchor){ tensor_id, TRUE, ccr_move_scale (1, 1), -1, track_interval,
                            any ? g_array_copy ((GArray *) resting) : NULL });
}

CcrAnchor *
ccr_anchor_find (GstBuffer *buffer, const char *tensor_id)
{
  const GType api = meta_info ()->api;
  gpointer state = NULL;

  /* This passes the ROIs in half the time. */
  if (gst_buffer_get_meta (buffer, api) == NULL)
    return NULL;
  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, api)) != NULL;)
    if (g_str_equal (((AnchorMeta *) meta)->anchor.tensor_id, tensor_id))
      return &((AnchorMeta *) meta)->anchor;
  return NULL;
}

GArray *
ccr_anchors_copy (GstBuffer *buffer)
{
  GArray *anchors = g_array_new (FALSE, FALSE, sizeof (CcrAnchor));
  const GType api = meta_info ()->api;
  gpointer state = NULL;

  for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered (buffer, &state, api)) != NULL;) {
    CcrAnchor anchor = ((AnchorMeta *) meta)->anchor;

    anchor.resting = NULL;
    g_array_append_val (anchors, anchor);
  }
  return anchors;
}

gint
ccr_anchor_region_id (const CcrAnchor *anchor, GstCrops *crops, guint row)
{
  if (anchor == NULL || row >= gst_crops_get_info (crops)->count)
    return -1;

  const gint id = ccr_crops_get_rows (crops)->rests[row].region_id;
  if (id >= 0)
    return anchor->ids_hold ? id : -1;
  return anchor->first_id >= 0 ? anchor->first_id + (gint) row : -1;
}
