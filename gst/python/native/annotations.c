#include "gst/python/native/annotations.h"

CcrDetections *
ccr_annotations_read (const char *path, const char *format, gint64 first_frame, GError **error)
{
  g_autoptr (GTypeClass) formats = g_type_class_ref (ccr_format_get_type ());
  const GEnumValue *chosen = g_enum_get_value_by_nick (G_ENUM_CLASS (formats), format);
  g_autoptr (CcrDetections) annotations =
      chosen ? ccr_detections_read (
                   path, (CcrReadParams){ chosen->value, first_frame, .of_images = TRUE }, error)
             : NULL;

  if (chosen == NULL)
    ccr_fail (error, CCR_ERROR_INVALID,
              "there is no format \"%s\"; gst-inspect-1.0 roiattach lists them", format);
  else if (annotations != NULL && ccr_detections_are_timed (annotations))
    ccr_fail (
        error, CCR_ERROR_INVALID,
        "the annotations have times, not the names or numbers of images; give the video itself");
  else
    return g_steal_pointer (&annotations);
  return NULL;
}

void
ccr_annotations_free (CcrDetections *annotations)
{
  ccr_detections_free (annotations);
}

const char *
ccr_annotations_warning (const CcrDetections *annotations, guint index)
{
  return index < annotations->warnings->len ? annotations->warnings->pdata[index] : NULL;
}

gboolean
ccr_annotations_next (const CcrDetections *annotations, guint *cursor, CcrAnnotated *image)
{
  const GArray *rows = annotations->rows, *named = annotations->images;

  if (*cursor >= rows->len)
    return FALSE;

  const gint64 key = g_array_index (rows, CcrRow, *cursor).when;
  const CcrImage unnamed = { NULL, NAN, NAN };
  const CcrImage *known =
      (guint64) key < named->len ? &g_array_index (named, CcrImage, key) : &unnamed;
  while (*cursor < rows->len && g_array_index (rows, CcrRow, *cursor).when == key)
    ++*cursor;
  *image = (CcrAnnotated){ key, known->name, key - annotations->first_frame, known->width,
                           known->height };
  return TRUE;
}

GstCrops *
ccr_annotations_crop (const CcrDetections *annotations, gint64 key, const CcrArrayCall *call,
                      const CcrArrayLayout *layout, guint *n_invalid)
{
  CcrBatchMaker *maker = ccr_array_begin (call, layout);
  if (maker == NULL)
    return NULL;

  const guint64 before = maker->tallies[CCR_SKIPPED_INVALID];
  ccr_detections_get (annotations, key, 0, maker->view.size[0], maker->view.size[1],
                      maker->regions);

  GstCrops *crops = ccr_array_end (call, NULL);
  *n_invalid += (guint) (maker->tallies[CCR_SKIPPED_INVALID] - before);
  return crops;
}
