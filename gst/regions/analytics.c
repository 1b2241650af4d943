#include "gst/regions/analytics.h"

#include "gst/regions/box.h"
#include "gst/regions/oriented.h"

/* Roughly what one detection or track takes in a relation meta. */
#define ENTRY_BYTES 96
/* Scalers multiply a detection's numbers by the frame's size in 32 bits. */
#define MAX_EDGE (G_MAXINT / CCR_MAX_FRAME_SIDE / 2)

/* Asking for an entry's relations costs a pass over all entries, so a reader first learns which
 * questions are worth asking. */
typedef struct {
  GstAnalyticsRelationMeta *meta;
  GstAnalyticsMtdType track_type;
  guint n_detections, n_tracks, n_classifications;
  gpointer track_cursor;
} Reader;

GType
ccr_analytics_api (void)
{
  return GST_ANALYTICS_RELATION_META_API_TYPE;
}

static guint
count_entries (GstAnalyticsRelationMeta *meta, GstAnalyticsMtdType type)
{
  GstAnalyticsMtd entry;
  gpointer state = NULL;
  guint count = 0;

  while (gst_analytics_relation_meta_iterate (meta, &state, type, &entry))
    count++;
  return count;
}

/* Producers mostly add tracks in the order of their detections. */
static gboolean
next_track_fits (Reader *reader, guint detection, GstAnalyticsMtd *track)
{
  gpointer cursor = reader->track_cursor;

  if (!gst_analytics_relation_meta_iterate (reader->meta, &cursor, reader->track_type, track) ||
      gst_analytics_relation_meta_get_relation (reader->meta, detection, track->id) ==
          GST_ANALYTICS_REL_TYPE_NONE)
    return FALSE;
  reader->track_cursor = cursor;
  return TRUE;
}

/* Of several tracks, the last is that of the tracker nearest to us. */
static gboolean
find_last_track (const Reader *reader, guint detection, GstAnalyticsMtd *track)
{
  GstAnalyticsMtd related;
  gpointer state = NULL;
  gboolean found = FALSE;

  while (gst_analytics_relation_meta_get_direct_related (
      reader->meta, detection, GST_ANALYTICS_REL_TYPE_ANY, reader->track_type, &state, &related)) {
    *track = related;
    found = TRUE;
  }
  return found;
}

static gint64
track_of (Reader *reader, guint detection)
{
  const gboolean one_each = reader->n_tracks <= reader->n_detections;
  GstAnalyticsMtd track;
  GstClockTime first_seen, last_seen;
  gboolean lost;
  guint64 id;

  if (reader->n_tracks == 0)
    return -1;
  if (!(one_each && next_track_fits (reader, detection, &track)) &&
      !find_last_track (reader, detection, &track))
    return -1;
  if (!gst_analytics_tracking_mtd_get_info (&track, &id, &first_seen, &last_seen, &lost))
    return -1;
  return (gint64) (id & G_MAXINT64);
}

static GQuark
best_class_of (const Reader *reader, guint detection)
{
  GstAnalyticsClsMtd classes;
  GQuark best = 0;
  gfloat best_level = -INFINITY;

  if (reader->n_classifications == 0 || !gst_analytics_relation_meta_get_direct_related (
                                            reader->meta, detection, GST_ANALYTICS_REL_TYPE_ANY,
                                            gst_analytics_cls_mtd_get_mtd_type (), NULL, &classes))
    return 0;

  for (gsize i = 0; i < gst_analytics_cls_mtd_get_length (&classes); i++) {
    const gfloat level = gst_analytics_cls_mtd_get_level (&classes, i);
    if (level > best_level) {
      best = gst_analytics_cls_mtd_get_quark (&classes, i);
      best_level = level;
    }
  }
  return ccr_label_or_none (best);
}

void
ccr_analytics_read (CcrTwins *twins, GstMeta *meta)
{
  const GstAnalyticsMtdType detection_type = gst_analytics_od_mtd_get_mtd_type ();
  Reader reader = { .meta = (GstAnalyticsRelationMeta *) meta,
                    .track_type = gst_analytics_tracking_mtd_get_mtd_type () };
  const gsize n_entries = gst_analytics_relation_get_length (reader.meta);
  GstAnalyticsODMtd detection;
  gpointer state = NULL;

  reader.n_detections = count_entries (reader.meta, detection_type);
  if (n_entries > reader.n_detections)
    reader.n_tracks = count_entries (reader.meta, reader.track_type);
  if (n_entries > reader.n_detections + reader.n_tracks)
    reader.n_classifications = count_entries (reader.meta, gst_analytics_cls_mtd_get_mtd_type ());

  while (gst_analytics_relation_meta_iterate (reader.meta, &state, detection_type, &detection)) {
    const CcrOriented place = ccr_oriented_get (&detection);
    const GQuark type = ccr_label_or_none (gst_analytics_od_mtd_get_obj_type (&detection));
    const CcrRegion region = {
      .box = { place.box.x, place.box.y, place.box.w, place.box.h },
      .angle = place.angle,
      .label = type != 0 ? type : best_class_of (&reader, detection.id),
      .confidence = place.confidence == -1 ? NAN : place.confidence,
      .track = track_of (&reader, detection.id),
    };
    ccr_twins_add (twins, &region, detection.id);
  }
}

GstMeta *
ccr_analytics_prepare (GstBuffer *buffer, const CcrRegionList *list)
{
  GstAnalyticsRelationMeta *meta = gst_buffer_get_analytics_relation_meta (buffer);
  const guint n_regions = MIN (list->regions->len, CCR_MAX_ANALYTICS_REGIONS);
  gsize n_entries = n_regions;

  if (meta != NULL)
    return (GstMeta *) meta;

  for (guint i = 0; i < n_regions; i++)
    n_entries += g_array_index (list->regions, CcrRegion, i).track >= 0;
  /* The size is also the step by which the meta grows, and a pool keeps it for later frames. */
  n_entries = MAX (n_entries, 16);

  GstAnalyticsRelationMetaInitParams room = { n_entries, n_entries * ENTRY_BYTES };
  return (GstMeta *) gst_buffer_add_analytics_relation_meta_full (buffer, &room);
}

static gint
pixel_of (double edge)
{
  return (gint) rint (CLAMP (edge, -MAX_EDGE, MAX_EDGE));
}

guint
ccr_analytics_write (GstMeta *meta, const CcrRegion *region)
{
  GstAnalyticsRelationMeta *relations = (GstAnalyticsRelationMeta *) meta;
  const CcrBox box = ccr_box_is_finite (&region->box) ? region->box : (CcrBox){ 0 };
  const gint x = pixel_of (box.x), y = pixel_of (box.y);
  const CcrOriented place = {
    .box = { x, y, pixel_of (box.x + MAX (box.w, 0)) - x, pixel_of (box.y + MAX (box.h, 0)) - y },
    .angle = (gfloat) region->angle,
    .confidence = isnan (region->confidence) ? -1 : (gfloat) region->confidence,
  };
  const GstAnalyticsODMtd detection = ccr_oriented_add (relations, region->label, &place);
  GstAnalyticsTrackingMtd track;

  if (region->track >= 0 &&
      gst_analytics_relation_meta_add_tracking_mtd (relations, (guint64) region->track, 0, &track))
    gst_analytics_relation_meta_set_relation (relations, GST_ANALYTICS_REL_TYPE_RELATE_TO,
                                              detection.id, track.id);
  return detection.id;
}

static gboolean
copying_erases_detections (void)
{
  guint major, minor, micro, nano;

  gst_version (&major, &minor, &micro, &nano);
  return major == 1 && minor == 28 && micro <= 2;
}

void
ccr_analytics_restore (GstBuffer *copy, GstBuffer *original, const GstVideoInfo *info)
{
  GstMeta *meta = NULL, *damaged = NULL;

  if (!copying_erases_detections () ||
      (meta = gst_buffer_get_meta (original, ccr_analytics_api ())) == NULL)
    return;
  if ((damaged = gst_buffer_get_meta (copy, ccr_analytics_api ())) != NULL)
    gst_buffer_remove_meta (copy, damaged);

  /* Scaling keeps them. From one pixel to one pixel, it cannot overflow either. */
  GstVideoInfo unit = *info;
  unit.width = unit.height = 1;
  GstVideoMetaTransform scale = { &unit, &unit };
  meta->info->transform_func (copy, meta, original, gst_video_meta_transform_scale_get_quark (),
                              &scale);
}
