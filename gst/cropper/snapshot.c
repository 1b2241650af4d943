#include "gst/cropper/snapshot.h"

#include "gst/cropper/parse.h"
#include "ops/geometry/taps.h"

static gboolean
init_fill (float fill[3], const char *text, const CcrSettings *settings, GError **error)
{
  const CcrNormalization *normalization = &settings->plan.normalization;
  const gboolean on_map = settings->plan.chain != NULL;
  double values[3];
  gboolean differ;

  if (g_str_equal (text, "mean")) {
    for (gint c = 0; c < 3; c++) {
      fill[c] = on_map ? 0 : normalization->mean[c];
      if (fill[c] < 0 || fill[c] > 255)
        return CCR_REFUSE (error, "fill=mean is level %g, outside 0 to 255", fill[c]);
    }
    return TRUE;
  }

  if (!ccr_parse_channels ("fill", text, normalization->color, values, &differ, error))
    return FALSE;
  if (differ && settings->features)
    return CCR_REFUSE (error,
                       "fill: give one number with conv-model, whose channels are no colours");
  for (gint c = 0; c < 3; c++) {
    if (!on_map && (values[c] < 0 || values[c] > 255))
      return CCR_REFUSE (error, "fill: %g is not a level from 0 to 255", values[c]);
    fill[c] = (float) values[c];
  }
  if (differ && normalization->color == CCR_GRAY)
    fill[0] = fill[1] = fill[2] =
        CCR_LUMA_R * fill[0] + CCR_LUMA_G * fill[1] + CCR_LUMA_B * fill[2];
  return TRUE;
}

/* A bad box among them is skipped with each frame, like any other. */
static gboolean
init_regions (CcrSnapshot *snapshot, const char *text, GError **error)
{
  snapshot->whole_frame = g_strcmp0 (text, "frame") == 0;
  if (!ccr_text_is_set (text) || snapshot->whole_frame)
    return TRUE;

  guint columns;
  g_autoptr (GArray) numbers = ccr_parse_rows ("regions", text, &columns, error);
  if (numbers == NULL)
    return FALSE;
  if (columns != 4)
    return CCR_REFUSE (error, "regions: a box has %u numbers; give x,y,w,h:x,y,w,h or frame",
                       columns);
  snapshot->boxes = g_array_new (FALSE, FALSE, sizeof (CcrBox));
  g_array_append_vals (snapshot->boxes, numbers->data, numbers->len / 4);
  return TRUE;
}

static gboolean
init_labels (CcrSelection *selection, const char *text, GError **error)
{
  if (!ccr_text_is_set (text))
    return TRUE;

  g_auto (GStrv) labels = g_strsplit (text, ",", -1);
  selection->labels = g_hash_table_new (NULL, NULL);
  for (gchar **label = labels; *label != NULL; label++)
    if (ccr_text_is_set (g_strstrip (*label)))
      g_hash_table_add (selection->labels, GUINT_TO_POINTER (g_quark_from_string (*label)));
  return g_hash_table_size (selection->labels) > 0 ||
         CCR_REFUSE (error, "labels names no label; unset it to crop every region");
}

CcrSnapshot *
ccr_snapshot_new (const CcrProperties *properties, const CcrSettings *settings, GError **error)
{
  g_autoptr (CcrSnapshot) snapshot = g_atomic_rc_box_new (CcrSnapshot);

  *snapshot = (CcrSnapshot){
    .selection = { .min_confidence = properties->min_confidence,
                   .min_width = properties->min_width,
                   .min_height = properties->min_height,
                   .track_interval = properties->track_interval },
    .fit = properties->fit,
    .shorter_side = properties->shorter_side,
    .edge = properties->edge,
    .margin = properties->margin,
  };
  if (!init_fill (snapshot->fill, properties->fill, settings, error) ||
      !init_regions (snapshot, properties->regions, error) ||
      !init_labels (&snapshot->selection, properties->labels, error))
    return NULL;
  for (gint c = 0; c < 3 && settings->plan.sampling.interpolation == CCR_BICUBIC_UINT8; c++)
    snapshot->fill[c] = ccr_round_level (snapshot->fill[c]);
  return g_steal_pointer (&snapshot);
}

const char *
ccr_snapshot_doubt (const CcrSnapshot *snapshot)
{
  if (snapshot->shorter_side > 0 && snapshot->fit != CCR_FIT_CENTER_CROP)
    return "shorter-side is set, but has no effect without fit=center-crop";
  for (guint i = 0; snapshot->boxes != NULL && i < snapshot->boxes->len; i++) {
    const CcrBox *box = &g_array_index (snapshot->boxes, CcrBox, i);

    if (box->w > 0 && box->h > 0 && MAX (MAX (box->x, box->y), MAX (box->w, box->h)) <= 1)
      return "regions has a box whose numbers are all 1 or less, as fractions of the frame would "
             "be; it is taken as pixels, so multiply by the frame's size, or set regions=frame";
  }
  return NULL;
}

static void
clear_snapshot (gpointer data)
{
  CcrSnapshot *snapshot = data;

  g_clear_pointer (&snapshot->boxes, g_array_unref);
  g_clear_pointer (&snapshot->selection.labels, g_hash_table_unref);
}

void
ccr_snapshot_unref (CcrSnapshot *snapshot)
{
  g_atomic_rc_box_release_full (snapshot, clear_snapshot);
}
