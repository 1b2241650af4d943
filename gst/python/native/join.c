#include "gst/python/native/join.h"

#include <string.h>

#include "gst/crops/crops-private.h"

struct CcrJoiner {
  CcrContext *context;
  CcrRecycler *batches;
};

CcrJoiner *
ccr_joiner_new (gint device_id, GError **error)
{
  CcrContext *context = ccr_context_new (device_id < 0 ? ccr_cpu_backend () : ccr_cuda_backend (),
                                         &(CcrDeviceParams){ .device_id = device_id }, error);

  return context
             ? g_memdup2 (&(CcrJoiner){ context, ccr_recycler_new (context) }, sizeof (CcrJoiner))
             : NULL;
}

void
ccr_joiner_free (CcrJoiner *joiner)
{
  ccr_recycler_free (joiner->batches);
  ccr_context_unref (joiner->context);
  g_free (joiner);
}

static gboolean
copy_on_host (const CcrJoinPart *part, gsize row_bytes, guint8 *to, GError **error)
{
  GstMemory *memory = gst_crops_get_memory (part->crops);
  GstMapInfo map;

  if (!gst_memory_map (memory, &map, GST_MAP_READ))
    return ccr_fail (error, CCR_ERROR_DEVICE, "the crops could not be read; the log says why");
  memcpy (to, map.data + part->first * row_bytes, part->count * row_bytes);
  gst_memory_unmap (memory, &map);
  return TRUE;
}

static gboolean
copy_at_device (CcrContext *context, const CcrJoinPart *part, gsize row_bytes, guint8 *to,
                GError **error)
{
  const guint8 *from = gst_crops_acquire_device (part->crops, context->work_stream, error);
  const gsize bytes = part->count * row_bytes;
  if (from == NULL)
    return FALSE;

  const CcrCopy copy = { to, from + part->first * row_bytes, bytes, bytes, bytes, 1 };
  const gboolean queued = context->backend->copy (&copy, context->work_stream, error);
  gst_crops_release_device (part->crops, context->work_stream);
  return queued;
}

static gboolean
fill (CcrContext *context, CcrTensor *batch, gsize row_bytes, const CcrJoinPart *parts,
      guint n_parts, GError **error)
{
  guint8 *to = ccr_tensor_write (batch, CCR_DEVICE, error);
  if (to == NULL)
    return FALSE;

  for (const CcrJoinPart *part = parts; part < parts + n_parts; to += part++->count * row_bytes)
    if (!(context->backend->has_device_memory ? copy_at_device (context, part, row_bytes, to, error)
                                              : copy_on_host (part, row_bytes, to, error)))
      return FALSE;

  g_autoptr (CcrFence) ready = ccr_fence_new (context, error);
  if (ready != NULL)
    ccr_tensor_set_ready (batch, ready);
  return ready != NULL;
}

static CcrRows
join_rows (const CcrJoinPart *parts, guint n_parts, guint count)
{
  const CcrRows rows = ccr_rows_new (count);

  for (guint i = 0, at = 0; i < n_parts; at += parts[i++].count)
    ccr_rows_copy (&rows, at, ccr_crops_get_rows (parts[i].crops), parts[i].first, parts[i].count);
  return rows;
}

GstCrops *
ccr_join (CcrJoiner *joiner, const CcrJoinPart *parts, guint n_parts, GError **error)
{
  CCR_ENTER (joiner->context->device);
  GstCropsInfo info = *gst_crops_get_info (parts[0].crops);

  info.count = parts[0].count;
  for (guint i = 1; i < n_parts; i++)
    info.count += parts[i].count;
  info.dims[0] = info.count;

  const CcrShape shape = { 4, { info.dims[0], info.dims[1], info.dims[2], info.dims[3] } };
  g_autoptr (CcrTensor) batch =
      ccr_tensor_take (joiner->batches, 0, (CcrDataType) info.data_type, &shape, error);
  if (batch != NULL &&
      fill (joiner->context, batch, ccr_tensor_bytes (batch) / info.count, parts, n_parts, error))
    return ccr_crops_new (&info, join_rows (parts, n_parts, info.count), batch);

  /* Some copies may be under way, with no fence after them. */
  ccr_context_finish (joiner->context, NULL);
  return NULL;
}
