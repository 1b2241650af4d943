#include "gst/batch/maker.h"

#include <string.h>

#include "gst/crops/crops-private.h"
#include "ops/crop.h"

CcrBatchMaker *
ccr_batch_maker_new (const CcrBackend *backend, const CcrSettings *settings, GError **error)
{
  g_autoptr (CcrContext) context = ccr_context_new (backend, &settings->device, error);
  CcrPlan *plan = context ? ccr_plan_new (context, &settings->plan, error) : NULL;
  if (plan == NULL)
    return NULL;

  CcrBatchMaker *maker = g_new0 (CcrBatchMaker, 1);
  maker->settings = settings;
  maker->context = g_steal_pointer (&context);
  maker->plan = plan;
  maker->tracks = ccr_tracks_new ();
  maker->regions = ccr_region_list_new ();
  maker->windows = g_array_new (FALSE, FALSE, sizeof (CcrWindow));
  return maker;
}

void
ccr_batch_maker_free (CcrBatchMaker *maker)
{
  g_free (maker->rows.packed);
  g_array_unref (maker->windows);
  ccr_region_list_unref (maker->regions);
  ccr_tracks_free (maker->tracks);
  ccr_plan_free (maker->plan);
  ccr_context_unref (maker->context);
  g_free (maker);
}

GstStructure *
ccr_batch_maker_stats (const CcrBatchMaker *maker)
{
  static const char *const tallies[CCR_N_TALLIES] = { "frames", "crops", "skipped-invalid",
                                                      "skipped-filtered", "skipped-overflow" };
  static const char *const counters[CCR_N_COUNTERS] = { "bytes-uploaded", "bytes-downloaded",
                                                        "bytes-copied", "allocations" };
  GstStructure *stats = gst_structure_new ("stats", "backend", G_TYPE_STRING,
                                           maker ? maker->context->backend->name : "none", NULL);

  for (gint i = 0; i < CCR_N_TALLIES; i++)
    gst_structure_set (stats, tallies[i], G_TYPE_UINT64, (guint64) (maker ? maker->tallies[i] : 0),
                       NULL);
  for (gint i = 0; i < CCR_N_COUNTERS; i++)
    gst_structure_set (stats, counters[i], G_TYPE_UINT64,
                       (guint64) (maker ? maker->context->counters[i] : 0), NULL);
  return stats;
}

gboolean
ccr_batch_maker_prepare (CcrBatchMaker *maker, const CcrFrame *format, CcrFramePlace place,
                         const CcrView *view, double pixel_aspect, GError **error)
{
  maker->view = (CcrView){ 0 };
  if (!ccr_plan_prepare (maker->plan, format, place, &maker->source, error))
    return FALSE;
  maker->source.pixel_aspect = pixel_aspect;
  maker->view = *view;
  return TRUE;
}

static gboolean
place_outline (const CcrGeometry *geometry, const CcrSource *source, const CcrRegionList *list,
               const CcrRegion *region, CcrWindow *window, CcrPlacement *placement)
{
  const CcrOutline outline = { region->box, region->angle,
                               region->n_points ? ccr_region_points (list, region) : NULL,
                               region->n_points };

  return ccr_place (geometry, source, &outline, window, placement);
}

static void
place_regions (CcrBatchMaker *maker, const CcrRegionList *list, const CcrSnapshot *snapshot)
{
  const CcrSettings *settings = maker->settings;
  const CcrSelection selection = snapshot->selection;
  const CcrGeometry geometry = { .sampling = settings->plan.sampling,
                                 .fit = snapshot->fit,
                                 .shorter_side = snapshot->shorter_side,
                                 .edge = snapshot->edge,
                                 .margin = snapshot->margin,
                                 .align = settings->align,
                                 .landmarks = &g_array_index (settings->landmarks, CcrPoint, 0),
                                 .n_landmarks = settings->landmarks->len };
  const CcrStretch stretch = ccr_stretch_new (&geometry, &maker->source);
  const gboolean selects = !ccr_selection_accepts_all (&selection);
  const gboolean moves = ccr_view_moves (&maker->view);
  const char *label = "";
  GQuark quark = 0;
  guint count = 0;

  g_array_set_size (maker->windows, list->regions->len);
  g_free (maker->rows.packed);
  maker->rows = ccr_rows_new (list->regions->len);

  const CcrRegion *region = (const CcrRegion *) list->regions->data;
  CcrWindow *windows = (CcrWindow *) maker->windows->data;
  const CcrRows rows = maker->rows;
  for (guint i = 0, n_regions = list->regions->len; i < n_regions; i++, region++) {
    CcrPackedRow *row = &rows.packed[count];
    CcrPlacement *placed = &row->placement;

    if (selects && !ccr_selection_accepts (&selection, maker->tracks, region)) {
      maker->tallies[CCR_SKIPPED_FILTERED]++;
    } else if (!ccr_stretch_place (&stretch, &region->box, &windows[count], placed) &&
               !place_outline (&geometry, &maker->source, list, region, &windows[count], placed)) {
      maker->tallies[CCR_SKIPPED_INVALID]++;
    } else {
      if (moves) {
        placed->box = ccr_view_store_box (&maker->view, &placed->box);
        ccr_view_store_transform (&maker->view, placed->transform);
      }
      if (region->label != quark)
        label = g_quark_to_string (quark = region->label) ?: "";
      row->region = i;
      row->track = region->track;
      row->confidence = region->confidence;
      rows.rests[count] =
          (CcrRowRest){ region->id,
                        geometry.fit == CCR_FIT_TEXT_LINE ? windows[count].length[0] : 0 };
      rows.labels[count++] = label;
    }
  }
  maker->count = count;
}

static void
drop_overflow (CcrBatchMaker *maker, const CcrRegionList *list)
{
  const guint count = maker->count, most = maker->settings->max_crops;
  const CcrPackedRow *rows = maker->rows.packed;
  CcrWindow *windows = &g_array_index (maker->windows, CcrWindow, 0);
  g_autoptr (GArray) kept = g_array_sized_new (FALSE, FALSE, sizeof (guint), count);

  for (guint i = 0; i < count; i++)
    g_array_append_vals (kept, &(guint){ (guint) rows[i].region }, 1);
  ccr_select_most_confident (kept, list, most);
  for (guint from = 0, to = 0; to < most; from++) {
    if (rows[from].region == g_array_index (kept, guint, to)) {
      ccr_rows_copy (&maker->rows, to, &maker->rows, from, 1);
      windows[to++] = windows[from];
    }
  }
  maker->count = most;
  maker->tallies[CCR_SKIPPED_OVERFLOW] += count - most;
}

static void
shrink_rows (CcrBatchMaker *maker)
{
  const CcrRows fewer = ccr_rows_new (maker->count);

  ccr_rows_copy (&fewer, 0, &maker->rows, 0, maker->count);
  g_free (maker->rows.packed);
  maker->rows = fewer;
}

guint
ccr_batch_maker_select (CcrBatchMaker *maker, const CcrRegionList *list,
                        const CcrSnapshot *snapshot)
{
  ccr_tracks_advance (maker->tracks, &snapshot->selection);
  place_regions (maker, list, snapshot);

  const guint n_placed = maker->count;
  if (n_placed > maker->settings->max_crops)
    drop_overflow (maker, list);
  for (guint i = 0; snapshot->selection.track_interval > 1 && i < maker->count; i++)
    ccr_tracks_note (maker->tracks, &snapshot->selection, maker->rows.packed[i].track);
  if (maker->count < list->regions->len / 2)
    shrink_rows (maker);
  return n_placed - maker->count;
}

CcrRequest
ccr_batch_maker_request (const CcrBatchMaker *maker, const CcrSnapshot *snapshot,
                         const CcrFrame *frame, CcrFramePlace place)
{
  return (CcrRequest){ .frame = frame,
                       .place = place,
                       .windows = &g_array_index (maker->windows, CcrWindow, 0),
                       .count = (gint) maker->count,
                       .fill = { snapshot->fill[0], snapshot->fill[1], snapshot->fill[2] } };
}

G_STATIC_ASSERT ((int) GST_CROPS_DATA_TYPE_FLOAT16 == CCR_FLOAT16 &&
                 (int) GST_CROPS_DATA_TYPE_UINT8 == CCR_UINT8 &&
                 (int) GST_CROPS_LAYOUT_NHWC == CCR_NHWC && (int) GST_CROPS_COLOR_BGR == CCR_BGR &&
                 (int) GST_CROPS_COLOR_GRAY == CCR_GRAY);

GstCrops *
ccr_batch_maker_finish (CcrBatchMaker *maker, CcrTensor *batch)
{
  const CcrSettings *settings = maker->settings;
  const CcrMap map = ccr_plan_batch (maker->plan, (gint) maker->count);
  const CcrShape shape = ccr_map_shape (&map);
  GstCropsInfo info = { .tensor_id = settings->tensor_id,
                        .count = maker->count,
                        .channels = map.channels,
                        .height = map.height,
                        .width = map.width,
                        .data_type = (GstCropsDataType) map.type,
                        .layout = (GstCropsLayout) map.layout,
                        .color = (GstCropsColor) settings->plan.normalization.color,
                        .features = settings->features,
                        .frame_width = maker->view.whole[0],
                        .frame_height = maker->view.whole[1],
                        .device_id = maker->context->device->id };

  memcpy (info.dims, shape.dims, sizeof info.dims);
  memcpy (info.mean, settings->mean, sizeof info.mean);
  memcpy (info.std, settings->std, sizeof info.std);

  maker->tallies[CCR_FRAMES]++;
  maker->tallies[CCR_CROPS] += info.count;

  GstCrops *crops = ccr_crops_new (&info, maker->rows, batch);
  maker->rows = (CcrRows){ 0 };
  return crops;
}
