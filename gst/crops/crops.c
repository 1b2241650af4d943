#include "gst/crops/crops-private.h"

#include "gst/crops/memory.h"

struct _GstCrops {
  GstCropsInfo info;
  GstBuffer *buffer;
  GstMemory *memory;
  CcrTensor *batch; /* the memory's */
  GstCropsRow *rows;
  gboolean is_labelled;
  const char *labels[];
};

G_DEFINE_BOXED_TYPE (GstCrops, gst_crops, gst_crops_ref, gst_crops_unref)

const char **
ccr_crops_get_labels (GstCrops *crops)
{
  return crops->is_labelled ? crops->labels : NULL;
}

GstCrops *
ccr_crops_new (const GstCropsInfo *info, GstCropsRow *rows, CcrTensor *batch)
{
  const guint count = info->count;
  GstCrops *crops = g_atomic_rc_box_alloc (sizeof (GstCrops) + (count + 1) * sizeof (char *));
  gboolean is_labelled = FALSE;

  for (guint i = 0; i < count; i++) {
    crops->labels[i] = rows[i].label ? rows[i].label : "";
    is_labelled |= rows[i].label != NULL;
  }
  crops->labels[count] = NULL;
  crops->is_labelled = is_labelled;
  crops->info = *info;
  crops->rows = rows;
  crops->batch = batch;
  crops->memory = batch ? ccr_tensor_memory_new (batch) : NULL;
  crops->buffer = batch ? gst_buffer_new () : NULL;
  if (batch != NULL)
    gst_buffer_append_memory (crops->buffer, gst_memory_ref (crops->memory));
  return crops;
}

GstCrops *
gst_crops_ref (GstCrops *crops)
{
  g_return_val_if_fail (crops != NULL, NULL);
  return g_atomic_rc_box_acquire (crops);
}

static void
clear (gpointer data)
{
  GstCrops *crops = data;

  g_clear_pointer (&crops->buffer, gst_buffer_unref);
  g_clear_pointer (&crops->memory, gst_memory_unref);
  g_free (crops->rows);
}

void
gst_crops_unref (GstCrops *crops)
{
  g_return_if_fail (crops != NULL);
  g_atomic_rc_box_release_full (crops, clear);
}

const GstCropsInfo *
gst_crops_get_info (GstCrops *crops)
{
  g_return_val_if_fail (crops != NULL, NULL);
  return &crops->info;
}

const GstCropsRow *
gst_crops_get_row (GstCrops *crops, guint row)
{
  g_return_val_if_fail (crops != NULL, NULL);
  return row < crops->info.count ? &crops->rows[row] : NULL;
}

GstMemory *
gst_crops_get_memory (GstCrops *crops)
{
  g_return_val_if_fail (crops != NULL, NULL);
  return crops->memory;
}

CcrTensor *
ccr_crops_get_batch (GstCrops *crops)
{
  return crops->batch;
}

GstBuffer *
ccr_crops_get_buffer (GstCrops *crops)
{
  return crops->buffer;
}

gconstpointer
gst_crops_acquire_device (GstCrops *crops, gpointer stream, GError **error)
{
  g_return_val_if_fail (crops != NULL, NULL);

  if (crops->batch == NULL)
    ccr_fail (error, CCR_ERROR_INVALID, "this frame has no crops, so there is no tensor");
  else if (crops->info.device_id < 0)
    ccr_fail (error, CCR_ERROR_UNAVAILABLE,
              "these crops were made on the CPU; map their memory, or set backend=cuda");
  else
    return ccr_tensor_acquire (crops->batch, stream, error);
  return NULL;
}

void
gst_crops_release_device (GstCrops *crops, gpointer stream)
{
  g_autoptr (GError) error = NULL;

  g_return_if_fail (crops != NULL);
  if (crops->batch != NULL && !ccr_tensor_release (crops->batch, stream, &error))
    g_debug ("Releasing crops: %s", error->message);
}
