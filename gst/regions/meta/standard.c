#include "gst/regions/meta/standard.h"

#include "gst/regions/meta/analytics.h"
#include "gst/regions/meta/params.h"
#include "gst/regions/meta/roi.h"

typedef GstVideoRegionOfInterestMeta Roi;

static Roi *
next_roi (GstBuffer *buffer, gpointer *state)
{
  return (Roi *) gst_buffer_iterate_meta_filtered (buffer, state,
                                                   GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE);
}

static gboolean
holds_centre (const CcrBox *outer, const CcrBox *inner)
{
  const double x = inner->x + inner->w / 2 - outer->x, y = inner->y + inner->h / 2 - outer->y;

  return x >= 0 && x <= outer->w && y >= 0 && y <= outer->h;
}

/* From a standard id to one more than the place of its region, or to 0 if several have it. */
static GHashTable *
places_by_standard_id (const CcrRegion *regions, guint count)
{
  GHashTable *places = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < count; i++) {
    const gpointer id = GINT_TO_POINTER (regions[i].standard_id);

    g_hash_table_insert (places, id,
                         g_hash_table_contains (places, id) ? NULL : GUINT_TO_POINTER (i + 1));
  }
  return places;
}

/* Turns each ROI's parent_id into a place. It is 0 where nobody has set it, so that value counts
 * only if ROI 0 has had its own set, and lies around the child. */
static void
find_parents (CcrRegion *regions, guint count)
{
  g_autoptr (GHashTable) places = NULL;
  gboolean zero_is_meant = FALSE;

  for (guint i = 0; i < count; i++)
    zero_is_meant |= regions[i].standard_id == 0 && regions[i].parent != 0;
  for (CcrRegion *region = regions; region < regions + count; region++) {
    const gint id = region->parent;

    region->parent = -1;
    if (id < 0 || id == region->standard_id || (id == 0 && !zero_is_meant))
      continue;
    places = places != NULL ? places : places_by_standard_id (regions, count);

    const gint place = GPOINTER_TO_INT (g_hash_table_lookup (places, GINT_TO_POINTER (id))) - 1;
    if (place >= 0 && (id != 0 || holds_centre (&regions[place].box, &region->box)))
      region->parent = place;
  }
}

void
ccr_standard_read (CcrRegionList *list, GstBuffer *buffer, gint width, gint height)
{
  gpointer state = NULL;
  GstMeta *meta;

  for (const Roi *roi; (roi = next_roi (buffer, &state)) != NULL;)
    ccr_roi_read (list, roi, width, height);
  if (list->regions->len > 0)
    find_parents ((CcrRegion *) list->regions->data, list->regions->len);

  CcrMatching matching = ccr_matching_start (list, width, height);
  state = NULL;
  for (guint i = 0;
       (meta = gst_buffer_iterate_meta_filtered (buffer, &state, ccr_analytics_api ())); i++)
    ccr_analytics_read (&matching, meta, i == 0);
}

typedef struct {
  CcrRegionList *list;
  const CcrRegionList *before;
  GstBuffer *buffer;
  gint width, height;
  GPtrArray *rois;    /* the buffer's, in order */
  guint free_id;      /* no ROI has it, or a higher one */
  guint n_with_id_0;  /* which is also the id of a ROI that was given none */
  GstMeta *relations; /* once it is needed */
} Writer;

/* What a new ROI or detection stands for, before anything is added to it. */
static const CcrRegion bare = { .track = -1 };

static gboolean
has_new_points (const CcrRegion *region, const CcrRegion *was)
{
  return region->n_points != was->n_points ||
         (region->n_points > 0 && region->first_point != was->first_point);
}

static gboolean
has_changed (const CcrRegion *region, const CcrRegion *was)
{
  return region->track != was->track || has_new_points (region, was) ||
         region->first_result != was->first_result || region->n_results != was->n_results;
}

static void
write_detection (Writer *writer, CcrRegion *region, const CcrRegion *was)
{
  const gsize place = region - (CcrRegion *) writer->list->regions->data;

  if (writer->relations == NULL)
    writer->relations = ccr_analytics_prepare (writer->buffer, writer->list);
  if (writer->relations != NULL && region->detection == -1 && place < CCR_MAX_ANALYTICS_REGIONS) {
    region->detection = ccr_analytics_add_detection (writer->relations, region);
    was = &bare;
  }
  if (region->detection < 0)
    return;

  if (region->track != was->track)
    ccr_analytics_set_track (writer->relations, region->detection, region->track, was->track >= 0);
  for (guint i = 0; i < region->n_results; i++) {
    const GstCropsResult *result = ccr_region_result (writer->list, region, i);
    const GstCropsResult *old = ccr_region_find_result (writer->before, was, result->name);

    if (result != old)
      ccr_analytics_set_classes (writer->relations, region->detection, result, old);
  }
}

/* The detection's, if that is free. */
static void
give_id (Writer *writer, CcrRegion *region, Roi *roi)
{
  writer->free_id = MAX (writer->free_id, (guint) MAX (region->detection, 0));
  region->standard_id = roi->id = (gint) writer->free_id++;
}

static void
add_roi (Writer *writer, CcrRegion *region)
{
  const gint width = writer->width, height = writer->height;
  Roi *roi = ccr_roi_add (writer->buffer, region->label, &region->box, width, height);

  roi->parent_id = -1;
  give_id (writer, region, roi);
  ccr_roi_set_param (roi, ccr_param_detection (region, width, height));
  region->roi = (gint) writer->rois->len;
  region->roi_hint = roi;
  g_ptr_array_add (writer->rois, roi);
}

static void
write_roi (Writer *writer, CcrRegion *region, const CcrRegion *was)
{
  if (region->roi < 0) {
    add_roi (writer, region);
    was = &bare;
  }

  Roi *roi = writer->rois->pdata[region->roi];
  if (region->track != was->track && region->track >= 0)
    ccr_roi_set_param (roi, ccr_param_object_id (region->track));
  else if (region->track != was->track)
    ccr_roi_remove_param (roi, "object_id");
  if (has_new_points (region, was))
    ccr_roi_set_param (roi, ccr_param_keypoints (writer->list, region));
  for (guint i = 0; i < region->n_results; i++) {
    const GstCropsResult *result = ccr_region_result (writer->list, region, i);

    if (result != ccr_region_find_result (writer->before, was, result->name))
      ccr_roi_set_param (roi, ccr_param_result (region, result));
  }
}

static void
write_region (Writer *writer, CcrRegion *region, const CcrRegion *was)
{
  write_detection (writer, region, was);
  write_roi (writer, region, was);
}

static void
write_parent (Writer *writer, CcrRegion *child, CcrRegion *parent)
{
  /* It gets the form that it lacks, and nothing else. */
  const CcrRegion as_it_is = { .track = parent->track,
                               .first_point = parent->first_point,
                               .n_points = parent->n_points };
  if (parent->roi < 0 || (parent->detection == -1 && child->detection >= 0))
    write_region (writer, parent, &as_it_is);

  Roi *roi = writer->rois->pdata[parent->roi];
  if (roi->id < 0 || (roi->id == 0 && (writer->n_with_id_0 > 1 || roi->parent_id == 0)))
    give_id (writer, parent, roi);
  ((Roi *) writer->rois->pdata[child->roi])->parent_id = roi->id;
  if (child->detection >= 0 && parent->detection >= 0)
    ccr_analytics_set_parent (writer->relations, child->detection, parent->detection);
}

void
ccr_standard_update (CcrRegionList *list, const CcrRegionList *before, GstBuffer *buffer,
                     gint width, gint height)
{
  const guint count = list->regions->len, n_old = before->regions->len;
  g_autoptr (GPtrArray) rois = g_ptr_array_sized_new (count);
  Writer writer = { list, before, buffer, width, height, .rois = rois };
  CcrRegion *regions = (CcrRegion *) list->regions->data;
  gpointer state = NULL;

  for (Roi *roi; (roi = next_roi (buffer, &state)) != NULL;) {
    g_ptr_array_add (rois, roi);
    writer.free_id = MAX (writer.free_id, (guint) MAX (roi->id, -1) + 1);
    writer.n_with_id_0 += roi->id == 0;
  }
  for (guint i = 0; i < count; i++) {
    const CcrRegion *was = i < n_old ? &g_array_index (before->regions, CcrRegion, i) : &bare;

    if (i >= n_old || has_changed (&regions[i], was))
      write_region (&writer, &regions[i], was);
  }
  for (guint i = n_old; i < count; i++) {
    CcrRegion *parent = ccr_region_list_find (list, regions[i].parent);

    if (parent != NULL && parent != &regions[i])
      write_parent (&writer, &regions[i], parent);
    else
      regions[i].parent = -1;
  }
}
