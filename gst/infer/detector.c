#include "gst/infer/detector.h"

#include "gst/cropper/parse.h"
#include "gst/crops/crops-private.h"
#include "gst/infer/answers.h"
#include "ops/model/detectors/tiling.h"

#define GST_CAT_DEFAULT (infer->category)

struct CcrDetector {
  CcrDetectorParams params;
  CcrModel *model;
  CcrDetectorLayout layout;
  GArray *labels;     /* a quark for each class that has a name */
  GHashTable *wanted; /* a set of classes, or NULL for all */
};

static gboolean
has_planes (const CcrPort *picture)
{
  return picture->dims[1] == 1 || picture->dims[1] == 3 ||
         (picture->dims[3] != 1 && picture->dims[3] != 3);
}

gboolean
ccr_detector_suits_any_frame (const CcrModelFile *file, const CcrDetectorParams *params)
{
  const CcrFamily *family = params->family ?: ccr_family_of_file (file);
  const CcrPort *picture = ccr_model_file_picture (file, TRUE, NULL);

  return picture == NULL || family == NULL || !family->follows_frame || picture->dims[2] > 0 ||
         (params->width > 0 && params->height > 0);
}

static gboolean
choose_size (CcrDetectorParams *params, const CcrModelFile *file, double frame_aspect,
             CcrRunnerParams *running, GError **error)
{
  const CcrPort *picture = running->picture;
  const gboolean planar = has_planes (picture);
  const gint64 channels = picture->dims[planar ? 1 : 3], *fixed = picture->dims + (planar ? 2 : 1);
  g_autofree char *shape = ccr_port_describe (picture);

  if ((channels > 0 && channels != 1 && channels != 3) ||
      MAX (fixed[0], fixed[1]) > CCR_MAX_CROP_SIDE)
    return CCR_REFUSE (error, "%s takes %s, which is no picture", file->name, shape);
  if ((fixed[0] > 0 && params->height > 0 && fixed[0] != params->height) ||
      (fixed[1] > 0 && params->width > 0 && fixed[1] != params->width))
    return CCR_REFUSE (error,
                       "%s takes %s alone; unset width and height, or export it for that size",
                       file->name, shape);

  params->height = fixed[0] > 0 ? (gint) fixed[0] : params->height;
  params->width = fixed[1] > 0 ? (gint) fixed[1] : params->width;
  ccr_family_usual_size (params->family, file, frame_aspect, &params->width, &params->height);
  running->dims[planar ? 0 : 2] = channels == 1 ? 1 : 3;
  running->dims[planar ? 1 : 0] = params->height;
  running->dims[planar ? 2 : 1] = params->width;
  return TRUE;
}

static gboolean
name_classes (CcrDetector *detector, const CcrModelFile *file, GError **error)
{
  const CcrLabels *labels = detector->params.labels;
  const char *only = labels->names->len == 0 ? detector->params.family->only_label : NULL;
  g_autoptr (GPtrArray) names =
      ccr_labels_for_classes (labels, (guint) detector->layout.n_classes ?: labels->names->len);

  if (names == NULL)
    return CCR_REFUSE (error,
                       "labels-file: %s has %u names, but %s has %d classes; give that model's own "
                       "names, one on each line",
                       labels->file, ccr_labels_count (labels), file->name,
                       detector->layout.n_classes);
  for (guint i = 0; i < names->len; i++)
    g_array_append_vals (detector->labels,
                         &(GQuark){ g_quark_from_string (only ?: names->pdata[i]) }, 1);
  return TRUE;
}

/* By name or by number. */
static gboolean
want_class (CcrDetector *detector, const char *label)
{
  const guint n_classes = detector->labels->len;
  gboolean is_known = FALSE;
  guint64 number;

  for (guint i = 0; i < n_classes; i++) {
    if (g_array_index (detector->labels, GQuark, i) == g_quark_try_string (label)) {
      g_hash_table_add (detector->wanted, GUINT_TO_POINTER (i));
      is_known = TRUE;
    }
  }
  if (is_known || !g_ascii_string_to_unsigned (label, 10, 0, n_classes ? n_classes - 1 : G_MAXINT,
                                               &number, NULL))
    return is_known;
  g_hash_table_add (detector->wanted, GUINT_TO_POINTER (number));
  return TRUE;
}

static gboolean
choose_classes (CcrDetector *detector, const CcrModelFile *file, GError **error)
{
  const GArray *labels = detector->labels;

  if (!ccr_text_is_set (detector->params.wanted))
    return TRUE;

  g_auto (GStrv) each = g_strsplit (detector->params.wanted, ",", -1);
  detector->wanted = g_hash_table_new (NULL, NULL);
  for (char **label = each; *label != NULL; label++) {
    if (!ccr_text_is_set (g_strstrip (*label)) || want_class (detector, *label))
      continue;
    if (detector->params.labels->names->len == 0 && detector->params.family->only_label == NULL)
      return CCR_REFUSE (
          error,
          "labels: %s has no class \"%s\", and no names; give a class's number, or set labels-file",
          file->name, *label);
    return CCR_REFUSE (error,
                       "labels: %s has no class \"%s\"; its classes run from \"%s\" to \"%s\"",
                       file->name, *label, g_quark_to_string (g_array_index (labels, GQuark, 0)),
                       g_quark_to_string (g_array_index (labels, GQuark, labels->len - 1)));
  }
  return g_hash_table_size (detector->wanted) > 0 ||
         CCR_REFUSE (error, "labels names no label; unset it to find every class");
}

CcrDetector *
ccr_detector_new (GstCropsInfer *infer, const CcrDetectorParams *given, double frame_aspect,
                  gint device_id, GError **error)
{
  const CcrModelFile *file = infer->file;
  g_autoptr (CcrDetector) detector = g_atomic_rc_box_new0 (CcrDetector);
  CcrRunnerParams running = { .picture = ccr_model_file_picture (file, TRUE, error) };
  CcrDetectorParams *params = &detector->params;

  detector->labels = g_array_new (FALSE, FALSE, sizeof (GQuark));
  *params = *given;
  params->family = params->family ?: ccr_family_of_file (file);
  if (running.picture == NULL || !choose_size (params, file, frame_aspect, &running, error) ||
      !ccr_answers_choose_outputs (file, NULL, &running.outputs, error) ||
      (detector->model = ccr_infer_open (infer, &running, device_id, error)) == NULL)
    return NULL;

  const CcrClues clues = { file,           &detector->model->outputs,  params->width,
                           params->height, params->labels->names->len, params->family != NULL };
  params->family = ccr_family_find (params->family, &clues, &detector->layout, error);
  if (params->family == NULL || !name_classes (detector, file, error) ||
      !choose_classes (detector, file, error))
    return NULL;
  if (detector->layout.n_points > CCR_MAX_POINTS) {
    CCR_REFUSE (error, "%s gives %d points, and the limit is %d", file->name,
                detector->layout.n_points, CCR_MAX_POINTS);
    return NULL;
  }
  /* A model that pads its list does so with zeros. */
  detector->layout.sieve.least_score = MAX ((float) params->min_confidence, G_MINFLOAT);
  GST_INFO_OBJECT (infer, "%s is of family %s, and sees %d×%d pixels", file->name,
                   params->family->nick, params->width, params->height);
  return g_steal_pointer (&detector);
}

static void
clear_detector (gpointer data)
{
  CcrDetector *detector = data;

  g_array_unref (detector->labels);
  g_clear_pointer (&detector->wanted, g_hash_table_unref);
  g_clear_pointer (&detector->model, ccr_model_unref);
}

void
ccr_detector_unref (CcrDetector *detector)
{
  g_atomic_rc_box_release_full (detector, clear_detector);
}

void
ccr_detector_describe_input (const CcrDetector *detector, CcrProperties *properties)
{
  static const CcrNormalize ranges[] = { [CCR_LEVELS] = CCR_NORMALIZE_NONE,
                                         [CCR_UNIT_RANGE] = CCR_NORMALIZE_UNIT,
                                         [CCR_IMAGENET_RANGE] = CCR_NORMALIZE_IMAGENET };
  const CcrRunnerParams *running = &detector->model->params.runner;
  const CcrFamily *family = detector->params.family;
  const gboolean planar = has_planes (running->picture);
  const gint type = running->picture->type;

  properties->width = detector->params.width;
  properties->height = detector->params.height;
  properties->layout = planar ? CCR_NCHW : CCR_NHWC;
  properties->color = running->dims[planar ? 0 : 2] == 1 ? CCR_GRAY : (gint) family->color;
  properties->data_type = type == CCR_VALUE_UINT8     ? CCR_UINT8
                          : type == CCR_VALUE_FLOAT16 ? CCR_FLOAT16
                                                      : CCR_FLOAT32;
  properties->normalize =
      type == CCR_VALUE_UINT8 ? CCR_NORMALIZE_NONE : (gint) ranges[family->range];
  properties->fit = family->fit;
  /* Ultralytics resizes for every model as OpenCV does. */
  properties->convention =
      1 + (family->antialiases && !ccr_metadata_is (running->file, "author", "Ultralytics")
               ? CCR_PIL_RESIZE
               : CCR_CV2_RESIZE);
  properties->edge = CCR_EDGE_CLIP;
  g_free (properties->fill);
  properties->fill = g_strdup (family->fill);
}

gboolean
ccr_detector_submit (CcrDetector *detector, GstCropsInfer *infer, CcrPassenger *passenger,
                     GError **error)
{
  passenger->reader = ccr_detector_ref (detector);
  passenger->free_reader = (GDestroyNotify) ccr_detector_unref;
  return ccr_infer_submit (infer, passenger, detector->model,
                           (CcrJobParams){ .sieve = detector->layout.sieve }, error);
}

/* Appends the findings of one row, without its doubles. */
static guint
read_area (const CcrDetector *detector, GBytes *candidates, const CcrArea *areas, guint row,
           GArray *all)
{
  const CcrDetectorLayout *layout = &detector->layout;
  g_autoptr (GArray) found = g_array_new (FALSE, FALSE, sizeof (CcrFinding));
  gsize bytes;
  const guint8 *data = g_bytes_get_data (candidates, &bytes);
  guint n_invalid = 0;

  for (gsize at = 0; at < bytes; at += ccr_candidate_bytes (&layout->sieve)) {
    const CcrCandidate *candidate = (const CcrCandidate *) (data + at);
    CcrFinding finding;

    if (!ccr_finding_place (&finding, layout, candidate, &areas[row])) {
      n_invalid++;
    } else if (detector->wanted == NULL ||
               g_hash_table_contains (detector->wanted, GINT_TO_POINTER (finding.class_index))) {
      finding.area = row;
      g_array_append_val (found, finding);
    }
  }
  if (layout->has_doubles)
    ccr_findings_suppress (found, detector->params.iou_threshold, layout->is_oriented,
                           detector->params.max_detections);
  for (guint i = 0; i < found->len; i++)
    if (ccr_finding_clip (&g_array_index (found, CcrFinding, i), &areas[row]))
      g_array_append_val (all, g_array_index (found, CcrFinding, i));
  return n_invalid;
}

static void
add_region (const CcrDetector *detector, const CcrFinding *finding, const CcrArea *area,
            gint parent, CcrRegionList *list)
{
  CcrRegion *region = ccr_region_list_add (list, &finding->box);
  CcrPoint points[CCR_MAX_POINTS];
  char number[16];

  g_snprintf (number, sizeof number, "%d", finding->class_index);
  region->label = (guint) finding->class_index < detector->labels->len
                      ? g_array_index (detector->labels, GQuark, finding->class_index)
                      : g_quark_from_string (number);
  region->class_index = finding->class_index;
  region->confidence = finding->confidence;
  region->angle = finding->angle;
  region->parent = parent;
  ccr_finding_points (finding, &detector->layout, area, points);
  ccr_region_set_points (list, region, points, detector->layout.n_points);
}

guint
ccr_detector_collect (const CcrDetector *detector, const CcrPassenger *passenger,
                      CcrRegionList *list)
{
  const guint count = gst_crops_get_info (passenger->crops)->count;
  const CcrPackedRow *rows = ccr_crops_get_rows (passenger->crops)->packed;
  const CcrRowRest *rests = ccr_crops_get_rows (passenger->crops)->rests;
  g_autoptr (GArray) all = g_array_new (FALSE, FALSE, sizeof (CcrFinding));
  g_autofree CcrArea *areas = g_new (CcrArea, count);
  guint n_invalid = 0;

  for (guint i = 0; i < count; i++) {
    areas[i] = (CcrArea){ rows[i].placement.box, rows[i].placement.transform };
    n_invalid += read_area (detector, passenger->job->candidates[i], areas, i, all);
  }
  if (detector->params.has_tiles && count > 1)
    ccr_tiling_merge (all, areas, count, detector->params.iou_threshold,
                      detector->layout.is_oriented);
  ccr_findings_keep_best (all, detector->params.max_detections);
  for (guint i = 0; i < all->len; i++) {
    const CcrFinding *finding = &g_array_index (all, CcrFinding, i);

    add_region (detector, finding, &areas[finding->area], rests[finding->area].region_id, list);
  }
  return n_invalid;
}
