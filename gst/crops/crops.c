#include "gst/crops/crops-private.h"

#include <stdatomic.h>
#include <string.h>

#include "gst/crops/memory.h"

struct _GstCrops {
  GstCropsInfo info;
  GstBuffer *buffer;
  GstMemory *memory; /* the buffer's */
  CcrTensor *batch;  /* the memory's */
  CcrRows rows;
  GBytes *packed;                /* it owns the rows */
  GstCropsRow *_Atomic unpacked; /* once they are asked for */
};

G_DEFINE_BOXED_TYPE (GstCrops, gst_crops, gst_crops_ref, gst_crops_unref)

const char **
ccr_crops_get_labels (GstCrops *crops)
{
  for (const char **label = crops->rows.labels; *label != NULL; label++)
    if (**label != '\0')
      return crops->rows.labels;
  return NULL;
}

GstCrops *
ccr_crops_new (const GstCropsInfo *info, CcrRows rows, CcrTensor *batch)
{
  GstCrops *crops = g_atomic_rc_box_new (GstCrops);

  rows.labels[info->count] = NULL;
  crops->info = *info;
  crops->rows = rows;
  crops->packed = g_bytes_new_with_free_func (rows.packed, info->count * sizeof (CcrPackedRow),
                                              g_free, rows.packed);
  atomic_init (&crops->unpacked, NULL);
  crops->batch = batch;
  crops->memory = batch ? ccr_tensor_memory_new (batch) : NULL;
  crops->buffer = batch ? gst_buffer_new () : NULL;
  if (batch != NULL)
    gst_buffer_append_memory (crops->buffer, crops->memory);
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
  g_bytes_unref (crops->packed);
  g_free (crops->unpacked);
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

static GstCropsRow *
unpack_rows (const CcrRows *rows, guint count)
{
  GstCropsRow *all = g_new (GstCropsRow, count);

  for (guint i = 0; i < count; i++) {
    const CcrPackedRow *packed = &rows->packed[i];

    all[i] = (GstCropsRow){ .region = (guint) packed->region,
                            .label = rows->labels[i][0] != '\0' ? rows->labels[i] : NULL,
                            .confidence = packed->confidence,
                            .track = packed->track,
                            .region_id = rows->rests[i].region_id,
                            .text_width = rows->rests[i].text_width };
    memcpy (all[i].box, &packed->placement.box, sizeof all->box);
    memcpy (all[i].transform, packed->placement.transform, sizeof all->transform);
  }
  return all;
}

const GstCropsRow *
gst_crops_get_row (GstCrops *crops, guint row)
{
  g_return_val_if_fail (crops != NULL, NULL);

  if (row >= crops->info.count)
    return NULL;
  if (crops->unpacked == NULL) {
    GstCropsRow *rows = unpack_rows (&crops->rows, crops->info.count);

    /* Another thread may have been first. */
    if (!atomic_compare_exchange_strong (&crops->unpacked, &(GstCropsRow *){ NULL }, rows))
      g_free (rows);
  }
  return &crops->unpacked[row];
}

const CcrRows *
ccr_crops_get_rows (GstCrops *crops)
{
  return &crops->rows;
}

GBytes *
ccr_crops_ref_packed (GstCrops *crops)
{
  return g_bytes_ref (crops->packed);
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
