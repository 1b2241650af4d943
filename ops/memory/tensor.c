#include "ops/memory/tensor.h"

#include <stdatomic.h>
#include <string.h>

struct CcrTensor {
  CcrContext *context;
  CcrRecycler *recycler; /* or NULL */
  gsize bytes;

  GMutex lock;
  CcrBlock *blocks[2]; /* by CcrSide, as is the next */
  gboolean fresh[2];
  CcrFence *ready; /* of the device side */
};

CcrTensor *
ccr_tensor_new (CcrContext *context, CcrDataType type, const CcrShape *shape, GError **error)
{
  gboolean fits = shape->rank >= 1 && shape->rank <= CCR_MAX_RANK;
  gsize bytes = ccr_data_type_bytes (type);

  for (guint i = 0; fits && i < shape->rank; i++)
    fits = g_size_checked_mul (&bytes, bytes, shape->dims[i]);
  if (!fits || bytes == 0 || bytes > G_MAXSSIZE) {
    ccr_fail (error, CCR_ERROR_INVALID, "a tensor's shape is empty or too large");
    return NULL;
  }

  CcrTensor *tensor = g_atomic_rc_box_new (CcrTensor);
  *tensor = (CcrTensor){ ccr_context_ref (context), .bytes = bytes };
  g_mutex_init (&tensor->lock);
  return tensor;
}

void *
ccr_tensor_new_zeros (CcrTensor **tensor, CcrContext *context, CcrDataType type, gsize count,
                      GError **error)
{
  *tensor = ccr_tensor_new (context, type, &(CcrShape){ 1, { count } }, error);

  void *host = *tensor ? ccr_tensor_write (*tensor, CCR_HOST, error) : NULL;
  return host ? memset (host, 0, (*tensor)->bytes) : NULL;
}

CcrTensor *
ccr_tensor_take (CcrRecycler *recycler, guint64 max_bytes, CcrDataType type, const CcrShape *shape,
                 GError **error)
{
  g_autoptr (CcrTensor) tensor = ccr_tensor_new (recycler->context, type, shape, error);
  if (tensor == NULL)
    return NULL;

  const guint64 bytes = tensor->bytes;
  const guint64 others = atomic_fetch_add (&recycler->tensor_bytes, bytes);
  tensor->recycler = g_atomic_rc_box_acquire (recycler);
  if (max_bytes == 0 || others + bytes <= max_bytes)
    return g_steal_pointer (&tensor);

  ccr_fail (error, CCR_ERROR_NO_MEMORY,
            "a batch of %" G_GUINT64_FORMAT " bytes, with the %" G_GUINT64_FORMAT
            " still held downstream, exceeds max-memory=%" G_GUINT64_FORMAT "; %s",
            bytes, others, max_bytes,
            bytes > max_bytes
                ? "lower max-crops or the crop size, or raise max-memory"
                : "bound the queues downstream (max-size-buffers, max-buffers), or raise it");
  return NULL;
}

static void
clear_tensor (gpointer data)
{
  CcrTensor *tensor = data;

  g_mutex_clear (&tensor->lock);
  g_clear_pointer (&tensor->ready, ccr_fence_unref);
  g_clear_pointer (&tensor->blocks[CCR_HOST], ccr_recycler_give);
  g_clear_pointer (&tensor->blocks[CCR_DEVICE], ccr_recycler_give);
  if (tensor->recycler != NULL) {
    tensor->recycler->tensor_bytes -= tensor->bytes;
    ccr_recycler_unref (tensor->recycler);
  }
  ccr_context_unref (tensor->context);
}

void
ccr_tensor_unref (CcrTensor *tensor)
{
  g_atomic_rc_box_release_full (tensor, clear_tensor);
}

gsize
ccr_tensor_bytes (const CcrTensor *tensor)
{
  return tensor->bytes;
}

/* Where the host is the device, one side serves for both. */
static CcrSide
real_side (const CcrTensor *tensor, CcrSide side)
{
  return tensor->context->backend->has_device_memory ? side : CCR_DEVICE;
}

/* Gives the side a block that the host, or for the device side the context's work, may write. */
static gboolean
open_side (CcrTensor *tensor, CcrSide side, GError **error)
{
  CcrBlock **block = &tensor->blocks[side];

  if (*block != NULL)
    return ccr_fences_await (&(*block)->users, side == CCR_HOST ? NULL : tensor->context, error);
  *block = tensor->recycler ? ccr_recycler_take (tensor->recycler, side, tensor->bytes, error)
                            : ccr_block_new (tensor->context, side, tensor->bytes, error);
  return *block != NULL;
}

void
ccr_tensor_set_ready (CcrTensor *tensor, CcrFence *ready)
{
  g_clear_pointer (&tensor->ready, ccr_fence_unref);
  tensor->ready = ccr_fence_ref (ready);
  ccr_fences_replace (&tensor->blocks[CCR_DEVICE]->users, ready);
}

/* Starts the copy that a stale side needs. */
static gboolean
refresh (CcrTensor *tensor, CcrSide side, GError **error)
{
  CcrContext *context = tensor->context;
  const gsize bytes = tensor->bytes;

  if (tensor->fresh[side])
    return TRUE;
  if (!tensor->fresh[!side])
    return ccr_fail (error, CCR_ERROR_INVALID, "a tensor was read before it was written");

  CCR_ENTER (context->device);
  gpointer stream = side == CCR_HOST ? context->download_stream : context->work_stream;
  if (!open_side (tensor, side, error) ||
      (side == CCR_HOST && !ccr_fence_await (tensor->ready, stream, error)))
    return FALSE;

  CcrBlock *to = tensor->blocks[side], *from = tensor->blocks[!side];
  const CcrCopy copy = { to->data, from->data, bytes, bytes, bytes, 1 };
  g_autoptr (CcrFence) copied = context->backend->copy (&copy, stream, error)
                                    ? ccr_fence_new_on (context->device, stream, error)
                                    : NULL;
  if (copied == NULL)
    return FALSE;
  ccr_fences_add (&from->users, copied);
  if (side == CCR_DEVICE) {
    ccr_tensor_set_ready (tensor, copied);
  } else {
    ccr_fences_add (&to->users, copied);
    context->counters[CCR_BYTES_DOWNLOADED] += bytes;
  }
  return tensor->fresh[side] = TRUE;
}

const void *
ccr_tensor_read (CcrTensor *tensor, CcrSide side, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&tensor->lock);

  side = real_side (tensor, side);
  if (!refresh (tensor, side, error) || (side == CCR_HOST && !open_side (tensor, side, error)))
    return NULL;
  return tensor->blocks[side]->data;
}

void *
ccr_tensor_write (CcrTensor *tensor, CcrSide side, GError **error)
{
  side = real_side (tensor, side);
  if (!open_side (tensor, side, error))
    return NULL;
  tensor->fresh[side] = TRUE;
  tensor->fresh[!side] = FALSE;
  return tensor->blocks[side]->data;
}

gboolean
ccr_tensor_prefetch (CcrTensor *tensor, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&tensor->lock);

  return refresh (tensor, real_side (tensor, CCR_HOST), error);
}

const void *
ccr_tensor_acquire (CcrTensor *tensor, gpointer stream, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&tensor->lock);

  if (!refresh (tensor, CCR_DEVICE, error) ||
      (tensor->ready != NULL && !ccr_fence_await (tensor->ready, stream, error)))
    return NULL;
  return tensor->blocks[CCR_DEVICE]->data;
}

gboolean
ccr_tensor_release (CcrTensor *tensor, gpointer stream, GError **error)
{
  g_autoptr (CcrFence) read = ccr_fence_new_on (tensor->context->device, stream, error);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&tensor->lock);

  if (read != NULL && tensor->blocks[CCR_DEVICE] != NULL)
    ccr_fences_add (&tensor->blocks[CCR_DEVICE]->users, read);
  return read != NULL;
}
