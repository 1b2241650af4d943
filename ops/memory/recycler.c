#include "ops/memory/recycler.h"

/* With this many idle blocks still in use by readers, wait for one instead of allocating: a reader
 * that only ever queues work must slow the stream, not fill the device. */
#define MAX_IN_USE 4

CcrRecycler *
ccr_recycler_new (CcrContext *context)
{
  CcrRecycler *recycler = g_atomic_rc_box_new0 (CcrRecycler);
  CcrDevice *device = context->device;

  recycler->context = ccr_context_ref (context);

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->recycling);
  device->recyclers = g_slist_append (device->recyclers, recycler);
  return recycler;
}

static void
clear_recycler (gpointer data)
{
  ccr_context_unref (((CcrRecycler *) data)->context);
}

void
ccr_recycler_unref (CcrRecycler *recycler)
{
  g_atomic_rc_box_release_full (recycler, clear_recycler);
}

void
ccr_recycler_free (CcrRecycler *recycler)
{
  ccr_recycler_close (recycler);
  ccr_recycler_unref (recycler);
}

static CcrBlock *
remove_idle (GList *link)
{
  CcrBlock *block = link->data;

  block->recycler->idle_bytes[block->side] -= block->bytes;
  g_queue_unlink (&block->recycler->idle[block->side], link);
  return block;
}

static gboolean
has_excess (const CcrRecycler *recycler, CcrSide side)
{
  const guint n = recycler->idle[side].length;

  return recycler->closed ? n > 0 : n > 2 && recycler->idle_bytes[side] > CCR_MAX_IDLE_BYTES;
}

static CcrBlock *
remove_excess (CcrRecycler *recycler, CcrSide side)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&recycler->context->device->recycling);

  return has_excess (recycler, side) ? remove_idle (recycler->idle[side].tail) : NULL;
}

/* Freeing can block, so it happens outside the lock. */
static void
trim (CcrRecycler *recycler, CcrSide side)
{
  for (CcrBlock *block; (block = remove_excess (recycler, side)) != NULL;)
    ccr_block_free (block);
}

void
ccr_recycler_close (CcrRecycler *recycler)
{
  CcrDevice *device = recycler->context->device;

  g_mutex_lock (&device->recycling);
  recycler->closed = TRUE;
  device->recyclers = g_slist_remove (device->recyclers, recycler);
  g_mutex_unlock (&device->recycling);
  trim (recycler, CCR_HOST);
  trim (recycler, CCR_DEVICE);
}

void
ccr_recycler_give (CcrBlock *block)
{
  CcrRecycler *recycler = block->recycler;
  CcrDevice *device = block->device;
  const CcrSide side = block->side;

  if (recycler == NULL) {
    ccr_block_free (block);
    return;
  }
  g_mutex_lock (&device->recycling);
  block->link.data = block;
  g_queue_push_head_link (&recycler->idle[side], &block->link);
  recycler->idle_bytes[side] += block->bytes;
  const gboolean is_excess = has_excess (recycler, side);
  g_mutex_unlock (&device->recycling);
  if (is_excess)
    trim (recycler, side);
  ccr_recycler_unref (recycler);
}

/* Whose turn must come after a block's users: the context's work, or the host for NULL. */
static CcrContext *
next_user (const CcrRecycler *recycler, CcrSide side)
{
  return side == CCR_DEVICE ? recycler->context : NULL;
}

typedef struct {
  GList *free, *oldest_in_use, *too_small;
  guint n_in_use;
} Choice;

static Choice
survey (const CcrRecycler *owner, const CcrRecycler *taker, CcrSide side, gsize least_bytes,
        gsize most_bytes)
{
  /* The oldest is the likeliest to be free, but for the CPU the newest is still in its cache. */
  const gboolean by_age = taker->context->backend->has_device_memory;
  Choice choice = { 0 };

  for (GList *link = by_age ? owner->idle[side].tail : owner->idle[side].head; link != NULL;
       link = by_age ? link->prev : link->next) {
    CcrBlock *block = link->data;

    if (block->bytes < least_bytes) {
      choice.too_small = link;
    } else if (block->bytes <= most_bytes &&
               ccr_fences_would_delay (&block->users, next_user (taker, side))) {
      if (choice.n_in_use++ == 0)
        choice.oldest_in_use = link;
    } else if (block->bytes <= most_bytes) {
      choice.free = link;
      most_bytes = block->bytes - 1;
    }
  }
  return choice;
}

/* Its smallest free block that fits; else one in use, if many are; else one that is too small, to
 * be replaced, so that blocks grow to the largest batch and their number stays that in flight;
 * else another recycler's that is free and not much too large. */
static CcrBlock *
remove_best (CcrRecycler *recycler, CcrSide side, gsize bytes)
{
  CcrDevice *device = recycler->context->device;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->recycling);
  const Choice own = survey (recycler, recycler, side, bytes, G_MAXSIZE);
  GList *best = own.free                     ? own.free
                : own.n_in_use >= MAX_IN_USE ? own.oldest_in_use
                                             : own.too_small;

  for (const GSList *other = device->recyclers; best == NULL && other != NULL; other = other->next)
    if (other->data != recycler)
      best = survey (other->data, recycler, side, bytes, 2 * bytes).free;
  return best ? remove_idle (best) : NULL;
}

/* Powers of two, and halfway between them. */
static gsize
size_class (gsize bytes)
{
  if (bytes > G_MAXSSIZE)
    return bytes;

  const gsize step = (gsize) 1 << (g_bit_storage (MAX (bytes, 4096) - 1) - 2);
  return (bytes + step - 1) / step * step;
}

CcrBlock *
ccr_recycler_take (CcrRecycler *recycler, CcrSide side, gsize bytes, GError **error)
{
  /* Once, and before the lock, under which it may be asked about many fences. */
  CCR_ENTER (recycler->context->device);
  bytes = size_class (bytes);
  g_autoptr (CcrBlock) block = remove_best (recycler, side, bytes);

  if (!ccr_block_reserve (&block, recycler->context, side, bytes, error) ||
      !ccr_fences_await (&block->users, next_user (recycler, side), error))
    return NULL;
  block->recycler = g_atomic_rc_box_acquire (recycler);
  return g_steal_pointer (&block);
}
