#include "ops/memory/fence.h"

/* Asking the device takes a microsecond, so fewer than this many are not weeded out. */
#define MANY_FENCES 8

struct CcrFence {
  CcrDevice *device;
  CcrEvent *event;         /* NULL if there is nothing to wait for */
  const CcrContext *queue; /* whose later work follows it anyway, or NULL; never dereferenced */
};

CcrFence *
ccr_fence_new_on (CcrDevice *device, gpointer stream, GError **error)
{
  const CcrBackend *backend = device->backend;
  g_autoptr (CcrFence) fence = g_atomic_rc_box_new (CcrFence);

  *fence = (CcrFence){ device, ccr_device_ref_with_event (device), NULL };
  if (!backend->has_device_memory)
    return g_steal_pointer (&fence);

  CCR_ENTER (device);
  if (fence->event == NULL)
    fence->event = backend->event_new (NULL);
  if (fence->event != NULL && backend->event_record (fence->event, stream, NULL))
    return g_steal_pointer (&fence);
  /* Without an event, only waiting now keeps the promise. */
  g_clear_pointer (&fence->event, backend->event_free);
  return backend->stream_finish (stream, error) ? g_steal_pointer (&fence) : NULL;
}

CcrFence *
ccr_fence_new (CcrContext *context, GError **error)
{
  CcrFence *fence = ccr_fence_new_on (context->device, context->work_stream, error);

  if (fence != NULL)
    fence->queue = context;
  return fence;
}

static void
clear_fence (gpointer data)
{
  CcrFence *fence = data;

  ccr_device_unref_with_event (fence->device, fence->event);
}

void
ccr_fence_unref (CcrFence *fence)
{
  g_atomic_rc_box_release_full (fence, clear_fence);
}

gboolean
ccr_fence_finish (CcrFence *fence, GError **error)
{
  CCR_ENTER (fence->device);
  return fence->event == NULL || fence->device->backend->event_finish (fence->event, error);
}

gboolean
ccr_fence_await (CcrFence *fence, gpointer stream, GError **error)
{
  CCR_ENTER (fence->device);
  return fence->event == NULL || fence->device->backend->stream_wait (stream, fence->event, error);
}

static gboolean
has_passed (CcrFence *fence)
{
  CCR_ENTER (fence->device);
  return fence->device->backend->event_is_done (fence->event);
}

static void
drop (CcrFences **link)
{
  ccr_fence_unref ((*link)->data);
  *link = g_slist_delete_link (*link, *link);
}

/* In the place of the link's, or at the list's end. */
static void
put (CcrFences **link, CcrFence *fence)
{
  CcrFence *old = *link != NULL ? (*link)->data : NULL;

  if (*link == NULL)
    *link = g_slist_alloc ();
  (*link)->data = ccr_fence_ref (fence);
  g_clear_pointer (&old, ccr_fence_unref);
}

void
ccr_fences_add (CcrFences **fences, CcrFence *fence)
{
  if (fence->event == NULL)
    return;
  if (g_slist_length (*fences) >= MANY_FENCES)
    ccr_fences_would_delay (fences, NULL);

  /* A context's work runs in order, so its latest fence stands for the earlier ones. */
  CcrFences **link = fences;
  while (*link != NULL && (!fence->queue || ((CcrFence *) (*link)->data)->queue != fence->queue))
    link = &(*link)->next;
  put (link, fence);
}

void
ccr_fences_replace (CcrFences **fences, CcrFence *fence)
{
  while (*fences != NULL && ((*fences)->next != NULL || fence->event == NULL))
    drop (fences);
  if (fence->event != NULL)
    put (fences, fence);
}

gboolean
ccr_fences_would_delay (CcrFences **fences, const CcrContext *context)
{
  gboolean delays = FALSE;

  while (*fences != NULL) {
    CcrFence *fence = (*fences)->data;
    const gboolean follows = context != NULL && fence->queue == context;

    if (!follows && has_passed (fence)) {
      drop (fences);
    } else {
      delays |= !follows;
      fences = &(*fences)->next;
    }
  }
  return delays;
}

gboolean
ccr_fences_await (CcrFences **fences, CcrContext *context, GError **error)
{
  for (; context == NULL && *fences != NULL; drop (fences))
    if (!ccr_fence_finish ((*fences)->data, error))
      return FALSE;

  /* They stay, for whoever gets the memory if the context never uses it. */
  for (const CcrFences *link = *fences; link != NULL; link = link->next)
    if (((CcrFence *) link->data)->queue != context &&
        !ccr_fence_await (link->data, context->work_stream, error))
      return FALSE;
  return TRUE;
}

void
ccr_fences_clear (CcrFences **fences)
{
  for (; *fences != NULL; drop (fences))
    ccr_fence_finish ((*fences)->data, NULL);
}
