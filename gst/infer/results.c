#include "gst/infer/results.h"

#include <math.h>

#include "gst/crops/crops-private.h"
#include "gst/infer/result-tensors.h"
#include "gst/infer/track-memory.h"
#include "gst/regions/meta/anchor.h"
#include "gst/regions/meta/meta.h"
#include "gst/regions/view.h"

struct CcrResults {
  CcrTrackMemory *memory;
  CcrRegionList *regions; /* of the frame in hand */
};

CcrResults *
ccr_results_new (void)
{
  CcrResults *results = g_new (CcrResults, 1);

  *results = (CcrResults){ ccr_track_memory_new (), ccr_region_list_new () };
  return results;
}

void
ccr_results_free (CcrResults *results)
{
  ccr_track_memory_free (results->memory);
  ccr_region_list_unref (results->regions);
  g_free (results);
}

void
ccr_results_forget (CcrResults *results)
{
  ccr_track_memory_clear (results->memory);
}

/* Where an element has dropped the frame's regions, its size is all that tells what was done. */
static CcrAnchor *
find_anchor (GstBuffer *buffer, const GstCropsInfo *batch, const CcrView *view)
{
  CcrAnchor *anchor = ccr_anchor_find (buffer, batch->tensor_id);

  if (anchor == NULL) {
    const CcrSurvey survey = ccr_survey (buffer);

    anchor = ccr_anchor_add (&survey, batch->tensor_id, 0, NULL);
    anchor->ids_hold = FALSE;
    anchor->move = ccr_move_scale ((double) view->whole[0] / batch->frame_width,
                                   (double) view->whole[1] / batch->frame_height);
  }
  return anchor;
}

static CcrBox
move_box (const CcrMove *move, const CcrBox *box)
{
  const CcrPoint a = ccr_move_point (move, (CcrPoint){ box->x, box->y }, 4);
  const CcrPoint b = ccr_move_point (move, (CcrPoint){ box->x + box->w, box->y + box->h }, 4);

  return (CcrBox){ fmin (a.x, b.x), fmin (a.y, b.y), fabs (b.x - a.x), fabs (b.y - a.y) };
}

/* A batch's rows are all of the `regions` property, or none is. */
static gboolean
lacks_regions (const CcrAnchor *anchor, GstCrops *crops)
{
  return gst_crops_get_info (crops)->count > 0 &&
         ccr_crops_get_rows (crops)->rests->region_id < 0 && anchor->first_id < 0;
}

/* Takes the result's reference. */
static void
give (CcrRegionList *list, CcrRegion *region, GstCropsResult *result)
{
  ccr_region_set_result (list, region, result);
  if (result->n_points > 0 && result->n_points <= CCR_MAX_POINTS) {
    region->first_point = list->points->len;
    region->n_points = result->n_points;
    for (const GstCropsPoint *p = result->points; p < result->points + result->n_points; p++)
      g_array_append_vals (list->points, &(CcrPoint){ p->x, p->y }, 1);
  }
  ccr_result_unref (result);
}

/* A reference to a row's result as this frame carries it. */
static GstCropsResult *
for_this_frame (const GstCropsResult *result, const char *name, const CcrMove *move)
{
  GstCropsResult draft = *result;

  if (g_strcmp0 (result->name, name) == 0 && (result->n_points == 0 || !ccr_move_moves (move)))
    return ccr_result_ref (result);
  draft.name = name;
  return ccr_result_new_moved (&draft, move);
}

static void
give_rows (CcrResults *results, const CcrAnchor *anchor, GstCrops *crops, const char *name,
           GstCropsResult *const *rows)
{
  const gboolean adds = lacks_regions (anchor, crops);
  CcrRegionList *list = results->regions;

  for (guint i = 0; i < gst_crops_get_info (crops)->count; i++) {
    const CcrBox box =
        move_box (&anchor->move, &ccr_crops_get_rows (crops)->packed[i].placement.box);
    CcrRegion *region = adds ? ccr_region_list_add (list, &box)
                             : ccr_region_list_find (list, ccr_anchor_region_id (anchor, crops, i));

    if (region == NULL || rows[i] == NULL)
      continue;

    GstCropsResult *result = for_this_frame (rows[i], name, &anchor->move);
    if (region->track >= 0 && anchor->track_interval > 1)
      ccr_track_memory_store (results->memory, region, result);
    give (list, region, result);
  }
}

static guint
give_again (CcrResults *results, const GArray *resting, const char *name)
{
  guint count = 0;

  for (guint i = 0; resting != NULL && i < resting->len; i++) {
    CcrRegion *region = ccr_region_list_find (results->regions, g_array_index (resting, gint, i));
    GstCropsResult *result =
        region != NULL ? ccr_track_memory_recall (results->memory, region, name) : NULL;

    if (result != NULL) {
      give (results->regions, region, result);
      count++;
    }
  }
  return count;
}

guint
ccr_results_attach (CcrResults *results, GstBuffer *writable, const GstVideoInfo *info,
                    GstCrops *crops, const char *name, GstCropsResult *const *rows)
{
  const GstCropsInfo *batch = gst_crops_get_info (crops);
  CcrRegionList *list = results->regions;
  CcrView view;

  /* A crop meta that does not fit the frame leaves the size of the caps. */
  (void) ccr_view_init (&view, writable, info, (CcrTurn){ 0 }, NULL);

  CcrAnchor *anchor = find_anchor (writable, batch, &view);
  ccr_track_memory_advance (results->memory, anchor->track_interval);
  if (batch->count == 0 && anchor->resting == NULL)
    return 0;

  ccr_regions_read (list, writable, view.whole[0], view.whole[1]);

  const guint n_before = list->regions->len;
  give_rows (results, anchor, crops, name, rows);

  const guint n_reused = give_again (results, anchor->resting, name);
  ccr_regions_update (list, writable, view.whole[0], view.whole[1]);
  if (list->regions->len > n_before)
    anchor->first_id = g_array_index (list->regions, CcrRegion, n_before).id;
  ccr_region_list_clear (list);
  ccr_result_tensors_add (writable, name, rows, batch->count);
  return n_reused;
}
