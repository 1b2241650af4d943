#include "gst/regions/meta/meta.h"

#include "gst/regions/meta/analytics.h"
#include "gst/regions/meta/box.h"
#include "gst/regions/meta/matching.h"
#include "gst/regions/meta/roi.h"
#include "gst/regions/meta/standard.h"

typedef struct {
  CcrRegionList *list; /* shared between a buffer's copies, and never changed */
  gint width, height;
  gint size_now[2];   /* the frame's, after whatever has converted it */
  guint64 hash;       /* of the standard metadata that the list stands for */
  gint next_id;       /* no region of this frame ever had it */
  gboolean converted; /* since then, by an element that strips a ROI's parameters */
  gboolean moved;     /* and scaled, cut or turned: the boxes are whole pixels of another frame */
} Carried;

typedef struct {
  GstMeta meta;
  Carried carried;
} RegionsMeta;

static const GstMetaInfo *meta_info (void);

static gboolean
init_meta (GstMeta *meta, gpointer params, GstBuffer *buffer)
{
  ((RegionsMeta *) meta)->carried = (Carried){ 0 };
  return TRUE;
}

static void
free_meta (GstMeta *meta, GstBuffer *buffer)
{
  g_clear_pointer (&((RegionsMeta *) meta)->carried.list, ccr_region_list_unref);
}

static Carried *
find_carried (GstBuffer *buffer)
{
  RegionsMeta *meta = (RegionsMeta *) gst_buffer_get_meta (buffer, meta_info ()->api);

  return meta ? &meta->carried : NULL;
}

/* Takes the list's reference. */
static void
carry (GstBuffer *buffer, Carried carried)
{
  Carried *place = find_carried (buffer);

  if (place == NULL)
    place = &((RegionsMeta *) gst_buffer_add_meta (buffer, meta_info (), NULL))->carried;
  g_clear_pointer (&place->list, ccr_region_list_unref);
  *place = carried;
}

/* Each release scales, cuts and turns a ROI in its own way, so the ROI's own function is asked. */
static CcrBox
move_like_roi (const CcrBox *box, const Carried *carried, GQuark type, gpointer data)
{
  g_autoptr (GstBuffer) from = gst_buffer_new (), to = gst_buffer_new ();
  GstMeta *before = &ccr_roi_add (from, 0, box, carried->moved ? G_MAXINT : carried->width,
                                  carried->moved ? G_MAXINT : carried->height)
                         ->meta;

  before->info->transform_func (to, before, from, type, data);
#if GST_CHECK_VERSION(1, 28, 0)
  /* A matrix refuses a box that touches the far edge, which videoscale then scales instead. */
  const GstVideoMetaTransformMatrix *matrix = data;
  if (GST_VIDEO_META_TRANSFORM_IS_MATRIX (type) && !gst_buffer_get_meta (to, before->info->api))
    before->info->transform_func (to, before, from, gst_video_meta_transform_scale_get_quark (),
                                  &(GstVideoMetaTransform){ (GstVideoInfo *) matrix->in_info,
                                                            (GstVideoInfo *) matrix->out_info });
#endif

  const GstVideoRegionOfInterestMeta *after = gst_buffer_get_video_region_of_interest_meta (to);
  return after ? ccr_roi_box (after) : (CcrBox){ NAN, NAN, NAN, NAN };
}

/* Whatever cuts a frame changes this box, which fills nearly all of it. */
static gboolean
cuts_boxes (const Carried *carried, GQuark type, gpointer data)
{
  const CcrBox box = { 1, 2, carried->width - 3, carried->height - 5 };
  const CcrBox moved = move_like_roi (&box, carried, type, data);

  return carried->moved || moved.x != 1 || moved.y != 2 || moved.w != box.w || moved.h != box.h;
}

static gboolean
transform_meta (GstBuffer *to, GstMeta *meta, GstBuffer *from, GQuark type, gpointer data)
{
  const Carried *old = &((RegionsMeta *) meta)->carried;
  Carried carried = *old;
  CcrMove move;

  if (!ccr_move_from_transform (&move, type, data))
    return FALSE;
  if (!GST_META_TRANSFORM_IS_COPY (type)) {
    carried.size_now[0] = ccr_transform_target (type, data)->width;
    carried.size_now[1] = ccr_transform_target (type, data)->height;
  }
  carried.converted |= !GST_META_TRANSFORM_IS_COPY (type);
  if (GST_META_TRANSFORM_IS_COPY (type) ||
      !(ccr_move_moves (&move) || cuts_boxes (old, type, data))) {
    ccr_region_list_ref (carried.list);
  } else {
    carried.list = ccr_region_list_assign (ccr_region_list_new (), old->list);
    carried.moved = TRUE;
    for (guint i = 0; i < carried.list->regions->len; i++) {
      CcrRegion *region = &g_array_index (carried.list->regions, CcrRegion, i);

      region->box = move_like_roi (&region->box, old, type, data);
      region->angle = 0;
    }
    ccr_region_list_move_points (carried.list, &move);
  }
  carry (to, carried);
  return TRUE;
}

static gpointer
register_meta (gpointer unused)
{
  /* A ROI's tags, so that it goes wherever they go. */
  static const gchar *tags[] = { GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_ORIENTATION_STR,
                                 GST_META_TAG_VIDEO_SIZE_STR, NULL };

  return (gpointer) gst_meta_register (gst_meta_api_type_register ("GstCropsRegionsMetaAPI", tags),
                                       "GstCropsRegionsMeta", sizeof (RegionsMeta), init_meta,
                                       free_meta, transform_meta);
}

static const GstMetaInfo *
meta_info (void)
{
  static GOnce once = G_ONCE_INIT;

  return g_once (&once, register_meta, NULL);
}

static void
inherit (CcrRegionList *list, CcrRegion *region, const Carried *old, const CcrRegion *same)
{
  region->id = same->id;
  for (guint i = 0; i < same->n_results; i++) {
    const GstCropsResult *result = ccr_region_result (old->list, same, i);

    ccr_region_set_result (list, region, result);
    /* A detection without a label takes that of a classification, but not of one that we wrote. */
    if (same->label == 0 && region->label == ccr_analytics_class_of (result))
      region->label = 0;
  }
  if (!old->converted)
    return;

  region->box = old->moved ? region->box : same->box;
  ccr_region_complete (region, same);
  if (region->n_points == 0 && same->n_points > 0)
    ccr_region_set_points (list, region, ccr_region_points (old->list, same), same->n_points);
}

/* Turns each parent from a place into an id. Where the standard metadata names none, a region keeps
 * the one that it had, if that is still there. */
static void
name_parents (CcrRegionList *list, const Carried *old)
{
  CcrRegion *regions = (CcrRegion *) list->regions->data;

  for (guint i = 0; i < list->regions->len; i++)
    regions[i].parent = regions[i].parent >= 0 ? regions[regions[i].parent].id : -1;
  for (guint i = 0; old != NULL && i < old->list->regions->len; i++) {
    const CcrRegion *was = &g_array_index (old->list->regions, CcrRegion, i);
    CcrRegion *region = was->parent >= 0 ? ccr_region_list_find (list, was->id) : NULL;

    if (region != NULL && region->parent < 0 && ccr_region_list_find (list, was->parent) != NULL)
      region->parent = was->parent;
  }
}

/* Reads the standard metadata anew. */
static Carried
read_anew (const CcrSurvey *survey, gint width, gint height)
{
  GstBuffer *buffer = survey->buffer;
  const Carried *old = find_carried (buffer);
  Carried fresh = { ccr_region_list_new (), width,        height,
                    { width, height },      survey->hash, .next_id = old ? old->next_id : 0 };
  GArray *regions = fresh.list->regions;

  ccr_standard_read (fresh.list, buffer, width, height);

  CcrMatching matching = ccr_matching_start (fresh.list, width, height);
  for (guint i = 0; old != NULL && i < old->list->regions->len; i++) {
    const CcrRegion *same = &g_array_index (old->list->regions, CcrRegion, i);
    CcrRegion *region = ccr_matching_take (&matching, same);

    if (region != NULL)
      inherit (fresh.list, region, old, same);
  }
  for (guint i = 0; i < regions->len; i++)
    if (g_array_index (regions, CcrRegion, i).id < 0)
      g_array_index (regions, CcrRegion, i).id = fresh.next_id++;
  name_parents (fresh.list, old);
  return fresh;
}

static gboolean
is_current (const Carried *carried, const CcrSurvey *survey, gint width, gint height)
{
  return carried != NULL && !carried->converted && carried->hash == survey->hash &&
         carried->width == width && carried->height == height;
}

void
ccr_regions_prefetch (GstBuffer *buffer)
{
  const Carried *carried = find_carried (buffer);
  const GArray *regions = carried ? carried->list->regions : NULL;

  for (guint i = 0; regions != NULL && i < regions->len; i++) {
    const guintptr roi = (guintptr) g_array_index (regions, CcrRegion, i).roi_hint;

    /* GStreamer keeps the link to the next meta just before each. */
    __builtin_prefetch ((gconstpointer) (roi - 2 * sizeof (guint64)));
    __builtin_prefetch ((gconstpointer) (roi + offsetof (GstVideoRegionOfInterestMeta, params)));
  }
}

CcrRegionList *
ccr_regions_get (const CcrSurvey *survey, gint width, gint height)
{
  GstBuffer *buffer = survey->buffer;
  const Carried *carried = find_carried (buffer);

  if (is_current (carried, survey, width, height))
    return ccr_region_list_ref (carried->list);

  const Carried fresh = read_anew (survey, width, height);
  if (!gst_buffer_is_writable (buffer) || (carried == NULL && fresh.list->regions->len == 0))
    return fresh.list;
  carry (buffer, fresh);
  return ccr_region_list_ref (fresh.list);
}

void
ccr_regions_read (CcrRegionList *list, GstBuffer *buffer, gint width, gint height)
{
  const CcrSurvey survey = ccr_survey (buffer);
  g_autoptr (CcrRegionList) shared = ccr_regions_get (&survey, width, height);

  ccr_region_list_assign (list, shared);
}

CcrRegionList *
ccr_regions_peek (GstBuffer *buffer)
{
  const Carried *carried = find_carried (buffer);
  const CcrSurvey survey = ccr_survey (buffer);
  const GstVideoMeta *video = gst_buffer_get_video_meta (buffer);
  /* No fraction of so large a frame agrees with a ROI, which then keeps its whole pixels. */
  const gint width = carried ? carried->size_now[0] : video ? (gint) video->width : G_MAXINT;
  const gint height = carried ? carried->size_now[1] : video ? (gint) video->height : G_MAXINT;

  return is_current (carried, &survey, width, height) ? ccr_region_list_ref (carried->list)
                                                      : read_anew (&survey, width, height).list;
}

/* Appends a copy of another list's region, with its id and its parent's raised by `first_id`. */
static void
append_copy (CcrRegionList *list, const CcrRegionList *other, const CcrRegion *from, gint first_id)
{
  CcrRegion *region = ccr_region_list_add (list, &from->box);

  ccr_region_complete (region, from);
  region->id = from->id >= 0 ? first_id + from->id : -1;
  region->parent = from->parent >= 0 ? first_id + from->parent : -1;
  if (from->n_points > 0)
    ccr_region_set_points (list, region, ccr_region_points (other, from), from->n_points);
  for (guint i = 0; i < from->n_results; i++)
    ccr_region_set_result (list, region, ccr_region_result (other, from, i));
}

/* Makes the new regions of the list what they would be if they were read from the buffer, and gives
 * them ids. Returns the next one. */
static gint
admit (CcrRegionList *list, const Carried *before)
{
  CcrRegion *regions = (CcrRegion *) list->regions->data;
  gint next_id = before->next_id;

  for (guint i = before->list->regions->len; i < list->regions->len; i++)
    next_id = MAX (next_id, regions[i].id + 1);
  for (guint i = before->list->regions->len; i < list->regions->len; i++) {
    regions[i].id = regions[i].id >= 0 ? regions[i].id : next_id++;
    regions[i].label = ccr_label_or_none (regions[i].label);
    regions[i].box = ccr_roi_box_as_read (&regions[i].box, before->width, before->height);
    regions[i].roi = regions[i].detection = -1;
  }
  return next_id;
}

/* Takes the list's reference. */
static void
replace_list (GstBuffer *buffer, Carried *carried, CcrRegionList *list)
{
  carried->next_id = admit (list, carried);
  ccr_standard_update (list, carried->list, buffer, carried->width, carried->height);
  carried->hash = ccr_survey (buffer).hash;
  ccr_region_list_unref (carried->list);
  carried->list = list;
}

void
ccr_regions_write (const CcrRegionList *list, GstBuffer *buffer, gint width, gint height)
{
  if (list->regions->len == 0)
    return;

  const CcrSurvey survey = ccr_survey (buffer);
  if (!is_current (find_carried (buffer), &survey, width, height))
    carry (buffer, read_anew (&survey, width, height));

  Carried *carried = find_carried (buffer);
  CcrRegionList *all = ccr_region_list_assign (ccr_region_list_new (), carried->list);
  for (guint i = 0; i < list->regions->len; i++)
    append_copy (all, list, &g_array_index (list->regions, CcrRegion, i), carried->next_id);
  replace_list (buffer, carried, all);
}

void
ccr_regions_update (CcrRegionList *list, GstBuffer *buffer, gint width, gint height)
{
  if (list->regions->len == 0)
    return;
  if (find_carried (buffer) == NULL) {
    const CcrSurvey survey = ccr_survey (buffer);
    carry (buffer, read_anew (&survey, width, height));
  }

  Carried *carried = find_carried (buffer);
  const guint n_old = carried->list->regions->len;
  g_return_if_fail (!carried->converted && list->regions->len >= n_old);

  for (guint i = n_old; i < list->regions->len; i++)
    g_array_index (list->regions, CcrRegion, i).id = -1;
  replace_list (buffer, carried, ccr_region_list_assign (ccr_region_list_new (), list));
  memcpy (list->regions->data, carried->list->regions->data,
          list->regions->len * sizeof (CcrRegion));
}

GstBuffer *
ccr_regions_copy_buffer (GstBuffer *buffer, const GstVideoInfo *info)
{
  GstBuffer *copy = gst_buffer_copy (buffer);

  ccr_analytics_restore (copy, buffer, info);
  /* A pool throws away a buffer that comes back while its memory is still shared. */
  if (buffer->pool != NULL)
    gst_buffer_add_parent_buffer_meta (copy, buffer);
  return copy;
}
