#include "ops/memory/device.h"

#include <pthread.h>

/* Held while a device starts or ends, but never for a frame. */
static GMutex devices_lock;
static GSList *devices;

/* A forked child has none of the parent's threads, so it starts devices of its own. It may still
 * let go of the parent's tensors, which must neither wait for a lock nor end their device. */
static void
abandon_devices (void)
{
  for (const GSList *link = g_steal_pointer (&devices); link != NULL; link = link->next) {
    CcrDevice *device = link->data;

    g_mutex_init (&device->recycling);
    g_mutex_init (&device->lock);
    device->n_references++;
  }
  g_mutex_init (&devices_lock);
}

__attribute__ ((constructor)) static void
watch_forks (void)
{
  pthread_atfork (NULL, NULL, abandon_devices);
}

CcrDevice *
ccr_device_get (const CcrBackend *backend, gint id, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&devices_lock);
  id = backend->has_device_memory ? MAX (id, 0) : -1;

  for (const GSList *link = devices; link != NULL; link = link->next) {
    CcrDevice *known = link->data;
    if (known->backend == backend && known->id == id)
      return ccr_device_ref (known);
  }

  g_autofree CcrDevice *device = g_new (CcrDevice, 1);
  *device = (CcrDevice){ backend, id, .n_references = 1 };
  if (!backend->open (device, error))
    return NULL;
  g_mutex_init (&device->recycling);
  g_mutex_init (&device->lock);
  device->threads = ccr_threads_new ();
  device->spare_events = g_ptr_array_new_with_free_func ((GDestroyNotify) backend->event_free);
  devices = g_slist_prepend (devices, device);
  return g_steal_pointer (&device);
}

CcrDevice *
ccr_device_ref (CcrDevice *device)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->lock);
  device->n_references++;
  return device;
}

CcrEvent *
ccr_device_ref_with_event (CcrDevice *device)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->lock);
  GPtrArray *spare = device->spare_events;

  device->n_references++;
  return spare->len > 0 ? g_ptr_array_steal_index_fast (spare, spare->len - 1) : NULL;
}

/* FALSE for the last one, which stays. */
static gboolean
drop_reference (CcrDevice *device, CcrEvent *spare)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&device->lock);

  if (spare != NULL)
    g_ptr_array_add (device->spare_events, spare);
  return device->n_references > 1 && device->n_references--;
}

void
ccr_device_unref (CcrDevice *device)
{
  ccr_device_unref_with_event (device, NULL);
}

void
ccr_device_unref_with_event (CcrDevice *device, CcrEvent *spare)
{
  if (drop_reference (device, spare))
    return;

  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&devices_lock);
  /* Somebody may have got it in the meantime. */
  if (drop_reference (device, NULL))
    return;
  devices = g_slist_remove (devices, device);
  {
    CCR_ENTER (device);
    g_ptr_array_unref (device->spare_events);
  }
  ccr_threads_free (device->threads);
  g_mutex_clear (&device->recycling);
  g_mutex_clear (&device->lock);
  g_free (device->state);
  g_free (device);
}

/* The device that this thread is inside, if that is known. It is not entered again. */
static _Thread_local CcrDevice *innermost;

CcrEntered *
ccr_device_enter (CcrDevice *device)
{
  if (device == innermost)
    return NULL;
  if (device->backend->enter)
    device->backend->enter (device);
  innermost = device;
  return device;
}

void
ccr_device_leave (CcrEntered *device)
{
  innermost = NULL;
  if (device->backend->leave)
    device->backend->leave (device);
}
